//! Decides when a play counts, when a pair is played again, and who is to blame when plays differ.

use opposition_optimiser::stats::{Agreement, Pentanomial};
use opposition_proto::PairResult;

use super::WorkerId;
use super::changes::{Changes, Play};
use super::roster::Roster;
use super::run::{Run, Slot};

/// In standard deviations. The test is repeated all through a run, so a p-value of 0.001 would blame the honest.
const CONCLUSIVE_RESIDUAL: f64 = 7.0;
/// An engine that fails often enough to reach this by luck has paused its run long before.
const MOST_LONE_FAULTS: u32 = 20;

/// What the plays of one pair say together.
enum Finding {
    /// A single play, or several that cannot be compared.
    Unchecked,
    /// The play at this index is matched by another.
    Agreed(usize),
    Disputed,
}

impl Run {
    /// Moves a pair on after its plays or holders have changed.
    pub(super) fn settle(&mut self, number: u64, roster: &mut Roster, changes: &mut Changes) {
        let Some(mut slot) = self.slots.remove(&number) else { return };
        for numbers in [&mut self.free, &mut self.replays, &mut self.stragglers] {
            numbers.remove(&number);
        }
        slot.plays.retain(|play| !roster.is_quarantined(play.worker));
        let needs_play = if slot.plays.is_empty() { !slot.is_counted } else { self.judge(&mut slot, roster, changes) };
        if needs_play && slot.holders.is_empty() {
            (if slot.plays.is_empty() { &mut self.free } else { &mut self.replays }).insert(number);
        }
        if needs_play || !slot.holders.is_empty() {
            self.slots.insert(number, slot);
        }
    }

    /// Settles every pair that has been played, after a change in who is there or trusted.
    pub(super) fn review(&mut self, roster: &mut Roster, changes: &mut Changes) {
        let played = self.slots.iter().filter(|(_, slot)| !slot.plays.is_empty());
        for number in played.map(|(&number, _)| number).collect::<Vec<_>>() {
            self.settle(number, roster, changes);
        }
        self.advance(changes);
    }

    /// Counts the pair if its plays allow it, and says whether it needs another.
    fn judge(&mut self, slot: &mut Slot, roster: &mut Roster, changes: &mut Changes) -> bool {
        self.weigh_faults(slot, roster);
        let has_fault = slot.plays.iter().any(|play| self.has_chance_fault(play));
        let is_comparable = self.is_deterministic && !has_fault;
        let has_witness =
            self.is_deterministic && (is_comparable || slot.plays.len() == 1) && self.has_witness(slot, roster);
        match if is_comparable { compare(&slot.plays) } else { Finding::Unchecked } {
            Finding::Unchecked if has_witness && !slot.is_counted && !roster.is_trusted(slot.plays[0].worker) => true,
            Finding::Unchecked => {
                self.count_once(slot, 0, changes);
                is_comparable && has_witness && slot.is_sampled
            }
            Finding::Agreed(index) => {
                self.count_once(slot, index, changes);
                self.reward_and_blame(slot, index, roster);
                // The matter is closed, so a play that is still under way has nothing to add.
                slot.plays.clear();
                false
            }
            Finding::Disputed if slot.plays.len() > 2 && self.spec.has_foreign_engine() => {
                self.is_deterministic = false;
                self.count_once(slot, 0, changes);
                false
            }
            Finding::Disputed => {
                if !has_witness {
                    let names: Vec<_> = slot.plays.iter().map(|play| roster.name(play.worker)).collect();
                    self.pause(format!(
                        "workers {} disagree about pair {}; start another worker to decide, then resume",
                        names.join(" and "),
                        slot.work.number
                    ));
                }
                true
            }
        }
    }

    /// A foreign engine's crash or hang is a matter of luck, so such a play cannot be compared with another.
    fn has_chance_fault(&self, play: &Play) -> bool {
        self.spec.has_foreign_engine() && play.result.faults() != [0, 0]
    }

    /// Drops a new worker's fault where another has played the pair without one, lest faults be a way past audits.
    fn weigh_faults(&mut self, slot: &mut Slot, roster: &mut Roster) {
        if !self.is_deterministic || slot.plays.iter().all(|play| self.has_chance_fault(play)) {
            return;
        }
        let is_doubtful = |play: &mut Play| self.has_chance_fault(play) && !roster.is_trusted(play.worker);
        for play in slot.plays.extract_if(.., is_doubtful).collect::<Vec<_>>() {
            let faults = self.lone_faults.entry(play.worker).or_default();
            *faults += 1;
            if *faults >= MOST_LONE_FAULTS {
                let reason = format!("it reports faults in {faults} pairs of run {} that others play without", self.id);
                roster.quarantine(play.worker, reason);
            }
        }
    }

    /// Whether some worker that has not played this pair could.
    fn has_witness(&self, slot: &Slot, roster: &Roster) -> bool {
        let players = slot.plays.iter().filter_map(|play| roster.get(play.worker));
        self.crew.workers > players.filter(|worker| self.can_be_served_by(worker)).count()
    }

    fn count_once(&mut self, slot: &mut Slot, index: usize, changes: &mut Changes) {
        if !std::mem::replace(&mut slot.is_counted, true) {
            self.count(slot.plays[index].clone(), slot.work.keep_moves, changes);
        }
    }

    fn reward_and_blame(&mut self, slot: &Slot, truth: usize, roster: &mut Roster) {
        let (right, wrong): (Vec<_>, Vec<_>) =
            slot.plays.iter().partition(|play| agree(&play.result, &slot.plays[truth].result));
        for play in &right {
            roster.confirm(play.worker);
        }
        for play in wrong {
            // A worker that has matched others before points to an engine that is only mostly deterministic.
            if self.spec.has_foreign_engine() && roster.is_trusted(play.worker) {
                self.is_deterministic = false;
                continue;
            }
            let reason = format!(
                "its result for pair {} of run {} differs from those of {} and {}",
                slot.work.number,
                self.id,
                roster.name(right[0].worker),
                roster.name(right[1].worker)
            );
            roster.quarantine(play.worker, reason);
        }
    }

    /// The worker whose results stand out from the others' beyond doubt, in a run that replays cannot check.
    pub(super) fn outlier(&self, roster: &Roster) -> Option<WorkerId> {
        if self.is_deterministic {
            return None;
        }
        let shares = self.shares.iter().filter(|(worker, _)| !roster.is_quarantined(**worker));
        let (workers, results): (Vec<WorkerId>, Vec<_>) =
            shares.map(|(worker, &[lost, level, won])| (worker, Pentanomial([lost, 0, level, 0, won]))).unzip();
        // Two workers that differ stand out equally.
        let agreement = Agreement::of(&results).filter(|agreement| agreement.residuals.iter().flatten().count() > 2)?;
        let suspect = agreement.suspect()?;
        (agreement.residuals[suspect]? > CONCLUSIVE_RESIDUAL).then_some(workers[suspect])
    }
}

fn compare(plays: &[Play]) -> Finding {
    let is_matched = |index: &usize| plays[index + 1..].iter().any(|other| agree(&plays[*index].result, &other.result));
    match (0..plays.len()).find(is_matched) {
        Some(index) => Finding::Agreed(index),
        None if plays.len() == 1 => Finding::Unchecked,
        None => Finding::Disputed,
    }
}

fn agree(one: &PairResult, other: &PairResult) -> bool {
    let outcomes = |result: &PairResult| result.games().map(|game| (game.score, game.termination)).collect::<Vec<_>>();
    one.digest == other.digest && one.opening == other.opening && outcomes(one) == outcomes(other)
}
