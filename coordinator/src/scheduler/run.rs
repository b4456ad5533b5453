//! One run in memory: its plan, and the pairs that are asked and not yet settled.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Duration;

use opposition_proto::Pair;

use super::changes::{Changes, Counted, Extension, LeaseRecord, Play, RunRecord};
use super::pace::Pace;
use super::roster::{Roster, Worker};
use super::{LeaseId, RunId, Time, WorkerId};
use crate::openings::Openings;
use crate::plan::{Job, Phase, Plan};
use crate::spec::Spec;
use crate::status::{State, UNSERVED};

const LEAST_CHECKPOINT_INTERVAL: u64 = 1024;
/// Unless the spec asks for all, one pair in this many keeps its moves.
const KEPT_GAMES_INTERVAL: u64 = 50;
/// A run pauses when over a tenth of at least this many games end in a fault.
const GAMES_TO_JUDGE_FAULTS: u64 = 40;

/// All that the store knows of a run.
pub(crate) struct StoredRun {
    pub id: RunId,
    pub spec: Spec,
    pub book: Option<String>,
    pub checkpoint: Option<Plan>,
    pub extensions: Vec<Extension>,
    /// Every counted pair from the checkpoint on.
    pub scores: BTreeMap<u64, u8>,
    pub queue: Vec<Pair>,
    pub held: Vec<Play>,
    pub leases: Vec<LeaseRecord>,
    /// Each worker's lost, level and won pairs.
    pub shares: BTreeMap<WorkerId, [u64; 3]>,
    pub games: u64,
    pub faults: [u64; 2],
    pub seconds: f64,
}

/// A pair that is not counted yet, or that is being played again.
pub(super) struct Slot {
    pub work: Pair,
    pub holders: Vec<LeaseId>,
    pub plays: Vec<Play>,
    pub is_counted: bool,
    /// It is to be played again even though its worker is trusted.
    pub is_sampled: bool,
}

impl Slot {
    pub fn was_played_by(&self, worker: WorkerId) -> bool {
        self.plays.iter().any(|play| play.worker == worker)
    }
}

/// The active workers that can serve a run.
#[derive(Default)]
pub(super) struct Crew {
    pub workers: usize,
    pub seats: usize,
    pub roster_revision: Option<u64>,
}

#[derive(Default)]
struct FaultWatch {
    games: u64,
    faults: u64,
    latest: String,
}

pub(super) struct Run {
    pub id: RunId,
    pub spec: Spec,
    pub cores_per_game: u32,
    openings: Openings,
    pub plan: Plan,
    extensions: VecDeque<Extension>,
    /// Counted, and waiting for an earlier pair before they are told.
    scores: BTreeMap<u64, u8>,

    pub slots: BTreeMap<u64, Slot>,
    /// Nobody has played or holds these.
    pub free: BTreeSet<u64>,
    /// These need another worker's play, and nobody holds them.
    pub replays: BTreeSet<u64>,
    /// Every holder of these is late.
    pub stragglers: BTreeSet<u64>,
    pub leases: BTreeSet<LeaseId>,
    pub last_granted: Time,
    /// Set when pairs were given up, until the scheduler has ended the run's leases.
    pub leases_are_void: bool,

    pub crew: Crew,
    pub refusals: BTreeMap<WorkerId, String>,
    pub shares: BTreeMap<WorkerId, [u64; 3]>,
    /// Whether two plays of a pair must agree.
    pub is_deterministic: bool,
    /// For each new worker, the faults that did not happen to others.
    pub lone_faults: BTreeMap<WorkerId, u32>,

    pub steered: i64,
    pub is_halted: bool,
    message: Option<String>,
    notice: Option<String>,
    games: u64,
    faults: [u64; 2],
    fault_watch: FaultWatch,
    pub pace: Pace,
    pub is_unsaved: bool,
}

impl Run {
    /// Brings the plan up to date with the stored results. Held plays and leases are left to the caller.
    pub fn restore(now: Time, stored: StoredRun, changes: &mut Changes) -> Self {
        let plan = stored.checkpoint.unwrap_or_else(|| Plan::new(&stored.spec));
        let games_played = 2 * (plan.told() + stored.scores.len() as u64);
        let mut run = Self {
            id: stored.id,
            cores_per_game: stored.spec.cores_per_game(),
            openings: Openings::new(&stored.spec, stored.book),
            extensions: stored.extensions.into_iter().filter(|extension| extension.pairs > plan.budget()).collect(),
            plan,
            scores: stored.scores,
            slots: BTreeMap::new(),
            free: BTreeSet::new(),
            replays: BTreeSet::new(),
            stragglers: BTreeSet::new(),
            leases: BTreeSet::new(),
            last_granted: Time::ZERO,
            leases_are_void: false,
            crew: Crew::default(),
            refusals: BTreeMap::new(),
            shares: stored.shares,
            is_deterministic: stored.spec.deterministic,
            lone_faults: BTreeMap::new(),
            spec: stored.spec,
            steered: 0,
            is_halted: false,
            message: None,
            notice: None,
            games: stored.games,
            faults: stored.faults,
            fault_watch: FaultWatch::default(),
            pace: Pace::new(now, Duration::from_secs_f64(stored.seconds), games_played),
            is_unsaved: true,
        };
        for work in stored.queue {
            run.add_slot(work);
        }
        run.drive(Mode::Replay, changes);
        run.checkpoint(changes);
        run
    }

    pub fn can_be_served_by(&self, worker: &Worker) -> bool {
        worker.is_active()
            && worker.wants(self.id)
            && worker.obstacle(&self.spec).is_none()
            && !self.refusals.contains_key(&worker.id())
    }

    pub fn extend_to(&mut self, pairs: u64, changes: &mut Changes) {
        if pairs > self.extensions.back().map_or(self.plan.budget(), |extension| extension.pairs) {
            let told = self.extensions.back().map_or(self.plan.told(), |extension| extension.told);
            self.extensions.push_back(Extension { told, pairs });
            changes.extensions.push((self.id, Extension { told, pairs }));
            self.advance(changes);
        }
    }

    pub fn set_halted(&mut self, is_halted: bool) {
        if self.is_halted && !is_halted {
            self.message = None;
            self.fault_watch = FaultWatch::default();
        }
        self.is_halted = is_halted;
    }

    pub fn pause(&mut self, why: String) {
        if !self.is_halted {
            (self.is_halted, self.message, self.is_unsaved) = (true, Some(why), true);
        }
    }

    /// Counts a play of a pair that has not been counted. [`Self::advance`] then tells it.
    pub fn count(&mut self, play: Play, keeps_moves: bool, changes: &mut Changes) {
        let (number, score) = (play.result.number, play.result.score());
        let phase = self.plan.phase(number).expect("a pair that is not counted is still in flight");
        self.scores.insert(number, score);
        self.games += if phase == Phase::Tune { 2 } else { 0 };
        if phase != Phase::Progress {
            self.shares.entry(play.worker).or_default()[share_column(score)] += 1;
        }
        self.pace.count_pair();
        self.watch_faults(&play);
        self.is_unsaved = true;
        changes.counted.push(Counted { run: self.id, phase, keeps_moves, play });
    }

    fn watch_faults(&mut self, play: &Play) {
        let watch = &mut self.fault_watch;
        watch.games += 2;
        for game in play.result.games().filter(|game| game.termination().is_fault()) {
            let side = usize::from(game.score > 0);
            let player = self.spec.players().nth(side).map_or("", |player| &player.name);
            self.faults[side] += 1;
            watch.faults += 1;
            watch.latest = format!("{} by {player} ({})", game.termination().describe(), game.fault);
        }
        if watch.games >= GAMES_TO_JUDGE_FAULTS && 10 * watch.faults > watch.games {
            let FaultWatch { games, faults, latest } = watch;
            let why = format!(
                "{faults} of {games} games ended in an engine's fault, the latest: {latest}; \
                 mend the engine or its limit, or resume to play on"
            );
            self.pause(why);
        }
    }

    /// Tells the plan every result that is next in line, and queues what it asks for.
    pub fn advance(&mut self, changes: &mut Changes) {
        self.drive(Mode::Live, changes);
    }

    fn drive(&mut self, mode: Mode, changes: &mut Changes) {
        loop {
            for job in self.plan.ask(&self.spec) {
                self.enqueue(job, changes);
            }
            let asked = self.plan.asked();
            let is_due = |next: &mut Extension| next.told <= self.plan.told() || self.plan.is_finished();
            let mut needs_checkpoint = true;
            if let Some(extension) = self.extensions.pop_front_if(is_due) {
                self.plan.extend(extension.pairs);
            } else if let Some(score) = self.scores.remove(&self.plan.told()) {
                let milestone = self.plan.tell(&self.spec, score);
                if let (Some(milestone), Mode::Live) = (milestone, mode) {
                    changes.milestones.push((self.id, self.plan.told(), milestone));
                }
                needs_checkpoint =
                    self.plan.told().is_multiple_of(self.checkpoint_interval()) || self.plan.is_finished();
            } else {
                return;
            }
            self.is_unsaved = true;
            if self.plan.asked() < asked {
                self.give_up_from(self.plan.asked(), mode, changes);
            }
            if needs_checkpoint && mode == Mode::Live {
                self.checkpoint(changes);
            }
        }
    }

    fn enqueue(&mut self, job: Job, changes: &mut Changes) {
        if self.scores.contains_key(&job.number) || self.slots.contains_key(&job.number) {
            return;
        }
        let opening = Some(self.openings.allot(job.opening));
        let keep_moves = self.spec.keep_all_games || job.number.is_multiple_of(KEPT_GAMES_INTERVAL);
        let work =
            Pair { number: job.number, opening, keep_moves, ..Pair::default() }.with_values(&job.first, &job.second);
        changes.queued.push((self.id, work.clone()));
        self.add_slot(work);
    }

    fn add_slot(&mut self, work: Pair) {
        self.free.insert(work.number);
        let slot = Slot { work, holders: Vec::new(), plays: Vec::new(), is_counted: false, is_sampled: false };
        self.slots.insert(slot.work.number, slot);
    }

    /// Drops the pairs that the plan no longer wants. Their numbers may be used again.
    fn give_up_from(&mut self, from: u64, mode: Mode, changes: &mut Changes) {
        self.slots.split_off(&from);
        for numbers in [&mut self.free, &mut self.replays, &mut self.stragglers] {
            numbers.split_off(&from);
        }
        changes.forget_from(self.id, from);
        // In a replay, the stored pairs with these numbers are the ones that took their place.
        if mode == Mode::Live {
            self.scores.split_off(&from);
            self.leases_are_void = true;
            changes.given_up.push((self.id, from));
        }
    }

    /// Pairs between checkpoints, and so the most that a restart replays. A checkpoint's size grows with the window.
    fn checkpoint_interval(&self) -> u64 {
        self.spec.tuning.as_ref().map_or(0, |tuning| 2 * tuning.window).max(LEAST_CHECKPOINT_INTERVAL)
    }

    fn checkpoint(&self, changes: &mut Changes) {
        changes.checkpoints.retain(|(run, _)| *run != self.id);
        changes.checkpoints.push((self.id, self.plan.to_json()));
    }

    pub fn recount_crew(&mut self, roster: &Roster) {
        let crew = roster.active().filter(|worker| self.can_be_served_by(worker));
        let (workers, seats) =
            crew.fold((0, 0), |(n, seats), worker| (n + 1, seats + worker.seats(self.cores_per_game)));
        self.crew = Crew { workers, seats, roster_revision: Some(roster.revision()) };
        let notice = self.explain_crew(roster);
        self.is_unsaved |= notice != self.notice;
        self.notice = notice;
    }

    fn explain_crew(&self, roster: &Roster) -> Option<String> {
        if self.crew.workers > 0 {
            let (window, seats) = (self.spec.tuning.as_ref()?.window, self.crew.seats);
            return (window < seats as u64).then(|| {
                format!("the window of {window} pairs limits this run, whose workers could play {seats} at once")
            });
        }
        let Some(worker) = roster.active().find(|worker| worker.wants(self.id)) else {
            return Some("waiting for a worker".to_owned());
        };
        let why = worker.obstacle(&self.spec).or(self.refusals.get(&worker.id()).map(String::as_str))?;
        Some(format!("{UNSERVED}; {}: {why}", worker.name()))
    }

    pub fn state(&self) -> State {
        if self.is_halted {
            State::Paused
        } else if self.plan.is_finished() {
            State::Finished
        } else if self.spec.tuning.is_some() && !self.plan.is_tuning() {
            State::Verifying
        } else if self.leases.is_empty() && self.pace.seconds() == 0.0 {
            State::Queued
        } else {
            State::Running
        }
    }

    pub fn record(&self) -> RunRecord {
        let (state, results) = (self.state(), self.plan.test_results());
        RunRecord {
            id: self.id,
            steered: self.steered,
            state,
            message: self.message.clone(),
            notice: self.notice.clone(),
            generation: self.plan.generation(),
            games: if self.spec.tuning.is_some() { self.games } else { 2 * results.pairs() },
            games_left: 2 * self.plan.pairs_left().saturating_sub(self.scores.len() as u64),
            results,
            faults: self.faults,
            seconds: self.pace.seconds(),
            games_per_second: if state.is_active() { self.pace.recent_speed() } else { self.pace.overall_speed() },
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Live,
    /// What these results brought about was committed along with them.
    Replay,
}

/// The place of a pair's half-points among lost, level and won pairs.
pub(crate) fn share_column(score: u8) -> usize {
    usize::from(score >= 2) + usize::from(score > 2)
}
