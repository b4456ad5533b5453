//! What the scheduler has decided and the store must commit before anyone is answered.

use opposition_optimiser::stats::Pentanomial;
use opposition_proto::{JoinRequest, Pair, PairResult};

use super::{LeaseId, RunId, WorkerId};
use crate::plan::{Milestone, Phase};
use crate::status::State;

/// To be applied in the order of the fields, in one transaction.
#[derive(Default)]
pub(crate) struct Changes {
    /// Runs that gave up their pairs from a number on.
    pub given_up: Vec<(RunId, u64)>,
    pub queued: Vec<(RunId, Pair)>,
    pub held: Vec<(RunId, Play)>,
    pub counted: Vec<Counted>,
    pub granted: Vec<LeaseRecord>,
    pub ended: Vec<LeaseId>,
    /// Each with the number of pairs told.
    pub milestones: Vec<(RunId, u64, Milestone)>,
    pub extensions: Vec<(RunId, Extension)>,
    pub checkpoints: Vec<(RunId, String)>,
    pub workers: Vec<WorkerRecord>,
    pub runs: Vec<RunRecord>,
}

impl Changes {
    pub fn is_empty(&self) -> bool {
        // Every other kind of change also changes its run.
        self.runs.is_empty() && self.workers.is_empty() && self.granted.is_empty() && self.ended.is_empty()
    }

    /// Forgets what has not been stored yet of a run's pairs from `from` on.
    pub(super) fn forget_from(&mut self, run: RunId, from: u64) {
        self.queued.retain(|(of, pair)| *of != run || pair.number < from);
        self.held.retain(|(of, play)| *of != run || play.result.number < from);
        self.counted.retain(|counted| counted.run != run || counted.play.result.number < from);
    }
}

/// One worker's result for a pair.
#[derive(Clone, Debug)]
pub(crate) struct Play {
    pub worker: WorkerId,
    pub result: PairResult,
}

#[derive(Clone, Debug)]
pub(crate) struct Counted {
    pub run: RunId,
    pub phase: Phase,
    pub keeps_moves: bool,
    pub play: Play,
}

#[derive(Clone, Debug)]
pub(crate) struct LeaseRecord {
    pub id: LeaseId,
    pub run: RunId,
    pub worker: WorkerId,
    pub pairs: Vec<u64>,
}

/// A larger budget, and how many pairs had been told when it took effect.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Extension {
    pub told: u64,
    pub pairs: u64,
}

#[derive(Clone, Debug)]
pub(crate) struct WorkerRecord {
    pub introduction: JoinRequest,
    pub state: WorkerState,
    /// How many of its results another worker's play has matched.
    pub confirmed: u64,
    /// Why it is quarantined.
    pub reason: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WorkerState {
    Active,
    Lost,
    Left,
    Quarantined,
}

impl WorkerState {
    pub fn name(self) -> &'static str {
        match self {
            Self::Active => "active",
            Self::Lost => "lost",
            Self::Left => "left",
            Self::Quarantined => "quarantined",
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct RunRecord {
    pub id: RunId,
    /// The state applies only if no command has steered the run since.
    pub steered: i64,
    pub state: State,
    pub message: Option<String>,
    pub notice: Option<String>,
    pub generation: u64,
    pub games: u64,
    pub games_left: u64,
    pub results: Pentanomial,
    pub faults: [u64; 2],
    pub seconds: f64,
    pub games_per_second: f64,
}
