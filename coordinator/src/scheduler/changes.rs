//! What the scheduler has decided and the store must commit before anyone is answered.

use opposition_optimiser::stats::Pentanomial;
use opposition_proto::{JoinRequest, Offer, PairDetails, PairResult};
use opposition_spec::status::{Claim, Fault, RungStatus, State};

use super::audit::AuditRecord;
use super::{LeaseId, PackedPair, RunId, WorkerId};
use crate::plan::{Milestone, Plan, Purpose};

/// To be applied in the order of the fields, in one transaction.
#[derive(Default)]
pub(crate) struct Changes {
    /// Runs that gave up their pairs from a number on.
    pub given_up: Vec<(RunId, u64)>,
    pub queued: Vec<(RunId, PackedPair)>,
    pub held: Vec<(RunId, Play)>,
    pub counted: Vec<Counted>,
    pub faults: Vec<PairFaults>,
    pub granted: Vec<LeaseRecord>,
    pub ended: Vec<LeaseId>,
    /// Each with the number of pairs told.
    pub milestones: Vec<(RunId, u64, Milestone)>,
    pub extensions: Vec<(RunId, Extension)>,
    pub checkpoints: Vec<(RunId, String)>,
    /// Checkpoints that only shorten a replay. Each may be stored later, but never after a newer one of its run.
    pub spare_plans: Vec<(RunId, Plan)>,
    pub logs: Vec<LogRecord>,
    pub workers: Vec<WorkerRecord>,
    pub runs: Vec<RunRecord>,
}

impl Changes {
    pub fn is_empty(&self) -> bool {
        // Every other kind of change also changes its run.
        self.runs.is_empty()
            && self.workers.is_empty()
            && self.granted.is_empty()
            && self.ended.is_empty()
            && self.logs.is_empty()
            && self.checkpoints.is_empty()
    }

    pub fn quarantines(&self) -> bool {
        self.workers.iter().any(|worker| worker.state == WorkerState::Quarantined)
    }

    /// Whether the store may queue, halt or open runs because of them.
    pub fn may_change_verdicts(&self) -> bool {
        self.quarantines() || self.runs.iter().any(|run| run.state == State::Finished)
    }

    /// Forgets what has not been stored yet of a run's pairs from `from` on.
    pub(super) fn forget_from(&mut self, run: RunId, from: u64) {
        self.queued.retain(|(of, pair)| *of != run || pair.number < from);
        self.held.retain(|(of, play)| *of != run || play.result.number < from);
        self.counted.retain(|counted| counted.run != run || counted.play.result.number < from);
    }
}

/// One worker's result for a pair.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Play {
    pub worker: WorkerId,
    pub result: PairResult,
    /// Only for a pair that was timed or had a fault, and only from a worker that sends them.
    pub details: Option<Box<PairDetails>>,
}

impl Play {
    /// None is known to repeat.
    pub fn faults(&self) -> impl Iterator<Item = Fault> {
        let faulty_games = self.result.games().filter(|game| game.termination().is_fault());
        faulty_games.map(|game| Fault { player: game.loser(), termination: game.termination(), is_repeated: false })
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Counted {
    pub run: RunId,
    pub purpose: Purpose,
    pub keeps_moves: bool,
    pub play: Play,
}

/// It replaces all that is stored of the faults in a pair.
pub(crate) struct PairFaults {
    pub run: RunId,
    pub pair: u64,
    pub found: Option<FaultyPlay>,
}

pub(crate) struct FaultyPlay {
    pub play: Play,
    /// The pair as it was asked, with its values.
    pub work: PackedPair,
    /// Those of its games, in their order.
    pub faults: Vec<Fault>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct LeaseRecord {
    pub id: LeaseId,
    pub run: RunId,
    pub worker: WorkerId,
    pub pairs: Vec<u64>,
}

/// A larger budget, and how many pairs had been told when it took effect.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Extension {
    pub told: u64,
    pub pairs: u64,
}

/// Something that a worker has said about a run, for its author to read.
#[derive(Clone, Debug)]
pub(crate) struct LogRecord {
    pub run: RunId,
    pub worker: WorkerId,
    pub kind: LogKind,
    /// One line.
    pub summary: String,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LogKind {
    /// The worker cannot play the run. The text is that of the build, if that failed.
    Refusal,
    /// An engine did something wrong without losing by it.
    Warning,
}

impl LogKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Refusal => "refusal",
            Self::Warning => "warning",
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct WorkerRecord {
    /// It has an introduction.
    pub offer: Offer,
    pub state: WorkerState,
    /// How many of its results another worker's play has matched.
    pub confirmed: u64,
    /// Why it is quarantined.
    pub reason: Option<String>,
}

impl WorkerRecord {
    pub fn introduction(&self) -> &JoinRequest {
        self.offer.introduction.as_ref().expect("an offer without an introduction is rejected")
    }

    pub fn id(&self) -> WorkerId {
        WorkerId(self.introduction().worker)
    }
}

/// What a worker offers that only introduces itself, as those of the first release do.
pub(crate) fn plain_offer(introduction: JoinRequest) -> Offer {
    let mut offer = Offer::default();
    offer.introduction = Some(introduction);
    offer.arbiters = vec![1];
    offer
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
    /// The state and the message apply only if no command has steered the run since.
    pub steered: i64,
    pub state: State,
    /// Why the scheduler has paused or failed it.
    pub message: Option<String>,
    /// What holds it up.
    pub notice: Option<String>,
    /// The same, if that keeps all of its games from being played.
    pub waiting: Option<String>,
    pub audit: AuditRecord,
    pub generation: u64,
    /// These games, and the speed, are counted by their cost in games at the run's own limit.
    pub games: u64,
    pub games_left: u64,
    pub games_per_second: f64,
    /// Of the match or of each verification.
    pub claims: Vec<Claim>,
    pub rungs: Vec<RungStatus>,
    pub faults: [u64; 2],
    pub seconds: f64,
}

impl RunRecord {
    /// Of the match, or of the verification at the run's own limit.
    pub fn results(&self) -> Pentanomial {
        self.claims.first().map(|claim| Pentanomial(claim.rating.pentanomial)).unwrap_or_default()
    }
}
