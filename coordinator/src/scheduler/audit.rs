//! Decides when a play counts, when a pair is played again, and who is to blame when plays differ.
//!
//! Stored: the [`AuditRecord`]. Trust and quarantine are kept with the [`Workers`].

use std::collections::BTreeMap;
use std::sync::Arc;

use opposition_model::stats::{Agreement, Pentanomial};
use opposition_model::{MatchupId, PairResult, Run};
use serde::{Deserialize, Serialize};

use super::eligibility::Eligibility;
use super::ids::{RunId, WorkerId};
use super::play::Play;
use super::tally::Share;
use super::window::{Next, OpenPair};
use super::workers::Workers;

/// In standard deviations. The test is repeated all through a run, so a p-value of 0.001 would blame the honest.
const CONCLUSIVE_RESIDUAL: f64 = 7.0;
/// An engine that fails often enough to reach this by luck has paused its run long before.
const MOST_LONE_FAULTS: u32 = 20;

/// What audits have learnt about a run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct AuditRecord {
    /// The preflight took the engine for deterministic, but honest workers have played a pair differently.
    is_engine_erratic: bool,
    /// For each new worker, the pairs in which it reported a fault that another worker did not meet.
    lone_faults: BTreeMap<WorkerId, u32>,
}

pub(super) struct Audit {
    run: RunId,
    definition: Arc<Run>,
    record: AuditRecord,
}

/// What is to happen to a pair, given its plays.
#[expect(clippy::large_enum_variant, reason = "nearly every ruling counts a play, and none is kept")]
pub(super) enum Ruling {
    /// Its one play is a new worker's, and counts only when another matches it.
    Hold,
    /// The play counts, and the pair then needs another or not.
    Count(Play, Next),
    /// The plays differ, and another worker is to decide.
    Disputed,
    /// The plays differ, and no other worker is there. This says so to the user.
    Deadlocked(String),
}

/// What the plays of one pair say together.
enum Comparison {
    /// There is one play, or the plays need not agree.
    NotMade,
    /// The play at this index is matched by another.
    Agreed(usize),
    Disputed,
}

impl Audit {
    pub(super) fn new(run: RunId, definition: Arc<Run>, record: AuditRecord) -> Self {
        Self { run, definition, record }
    }

    pub(super) fn record(&self) -> &AuditRecord {
        &self.record
    }

    /// Whether two honest plays of a pair of this matchup agree.
    pub(super) fn is_deterministic_at(&self, matchup: MatchupId) -> bool {
        self.definition.is_deterministic_at(matchup) && !self.record.is_engine_erratic
    }

    /// `pair` has at least one play.
    pub(super) fn judge(&mut self, pair: &mut OpenPair, eligibility: &Eligibility, workers: &mut Workers) -> Ruling {
        if !self.is_deterministic_at(pair.purpose.matchup) {
            return Ruling::Count(pair.plays[0].clone(), Next::Settled);
        }
        self.drop_doubtful_faults(pair, workers);
        let has_witness = eligibility.has_witness(pair, workers);
        let has_chance_fault = pair.plays.iter().any(|play| self.has_chance_fault(play));
        let comparison = if has_chance_fault { Comparison::NotMade } else { compare(&pair.plays) };
        match comparison {
            Comparison::NotMade => {
                let first = &pair.plays[0];
                let can_be_checked = has_witness && pair.plays.len() == 1;
                if can_be_checked && !pair.is_counted && !workers.is_trusted(first.worker) {
                    return Ruling::Hold;
                }
                let is_replayed = can_be_checked && !has_chance_fault && pair.is_sampled;
                Ruling::Count(first.clone(), if is_replayed { Next::NeedsPlay } else { Next::Settled })
            }
            Comparison::Agreed(index) => {
                self.reward_and_blame(pair, index, workers);
                // The matter is closed, so a play that is still under way has nothing to add.
                Ruling::Count(std::mem::take(&mut pair.plays).swap_remove(index), Next::Settled)
            }
            Comparison::Disputed if pair.plays.len() > 2 && self.runs_engines() => {
                self.record.is_engine_erratic = true;
                Ruling::Count(pair.plays[0].clone(), Next::Settled)
            }
            Comparison::Disputed if has_witness => Ruling::Disputed,
            Comparison::Disputed => {
                let names: Vec<_> = pair.plays.iter().map(|play| workers.name(play.worker)).collect();
                Ruling::Deadlocked(format!(
                    "workers {} disagree about pair {}; start another worker to decide, then resume",
                    names.join(" and "),
                    pair.work.number
                ))
            }
        }
    }

    fn runs_engines(&self) -> bool {
        self.definition.players.iter().any(|player| player.uci().is_some())
    }

    /// An author's engine crashes or hangs by luck, so such a play cannot be compared with another.
    fn has_chance_fault(&self, play: &Play) -> bool {
        self.runs_engines() && play.result.has_fault()
    }

    /// Drops a new worker's fault where another has played the pair without one.
    /// Otherwise a worker could escape every audit by reporting faults.
    fn drop_doubtful_faults(&mut self, pair: &mut OpenPair, workers: &mut Workers) {
        if pair.plays.iter().all(|play| self.has_chance_fault(play)) {
            return;
        }
        let is_doubtful = |play: &mut Play| self.has_chance_fault(play) && !workers.is_trusted(play.worker);
        for play in pair.plays.extract_if(.., is_doubtful).collect::<Vec<_>>() {
            let faults = self.record.lone_faults.entry(play.worker).or_default();
            *faults += 1;
            if *faults >= MOST_LONE_FAULTS {
                let reason = format!("it reports faults in {faults} pairs of {:#} that others play without", self.run);
                workers.quarantine(play.worker, reason);
            }
        }
    }

    /// `truth` is the index of a play that another matches.
    fn reward_and_blame(&mut self, pair: &OpenPair, truth: usize, workers: &mut Workers) {
        let (right, wrong): (Vec<_>, Vec<_>) =
            pair.plays.iter().partition(|play| agree(&play.result, &pair.plays[truth].result));
        for play in &right {
            workers.confirm(play.worker);
        }
        for play in wrong {
            // When a worker that has matched others before differs, the engine is the likelier cause.
            if self.runs_engines() && workers.is_trusted(play.worker) {
                self.record.is_engine_erratic = true;
                continue;
            }
            let reason = format!(
                "its result for pair {} of {:#} differs from those of {} and {}",
                pair.work.number,
                self.run,
                workers.name(right[0].worker),
                workers.name(right[1].worker)
            );
            workers.quarantine(play.worker, reason);
        }
    }

    /// In a run that replays cannot check, quarantines a worker whose results differ from the others' beyond doubt.
    pub(super) fn quarantine_outlier(&self, shares: &BTreeMap<WorkerId, Share>, workers: &mut Workers) {
        if !self.is_deterministic_at(MatchupId::FIRST)
            && let Some(worker) = outlier(shares, workers)
        {
            let reason = format!("its results in {:#} fail the chi-squared test against the others'", self.run);
            workers.quarantine(worker, reason);
        }
    }
}

fn outlier(shares: &BTreeMap<WorkerId, Share>, workers: &Workers) -> Option<WorkerId> {
    let shares = shares.iter().filter(|(worker, _)| !workers.is_quarantined(**worker));
    let (ids, results): (Vec<WorkerId>, Vec<_>) =
        shares.map(|(worker, share)| (worker, Pentanomial([share.lost, 0, share.level, 0, share.won]))).unzip();
    // Two workers that differ stand out equally, so it takes a third to tell which is wrong.
    let agreement = Agreement::of(&results).filter(|agreement| agreement.residuals.iter().flatten().count() > 2)?;
    let suspect = agreement.suspect()?;
    (agreement.residuals[suspect]? > CONCLUSIVE_RESIDUAL).then_some(ids[suspect])
}

fn compare(plays: &[Play]) -> Comparison {
    let is_matched = |index: &usize| plays[index + 1..].iter().any(|other| agree(&plays[*index].result, &other.result));
    match (0..plays.len()).find(is_matched) {
        Some(index) => Comparison::Agreed(index),
        None if plays.len() == 1 => Comparison::NotMade,
        None => Comparison::Disputed,
    }
}

fn agree(one: &PairResult, other: &PairResult) -> bool {
    one.digest == other.digest && one.opening == other.opening && one.ends_like(other)
}
