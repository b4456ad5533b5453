//! What the scheduler has decided and the store must commit before anyone is answered.

use std::sync::Arc;

use opposition_model::Run;
use opposition_model::stats::Pentanomial;
use opposition_model::status::{Claim, LogKind, RungStatus, Standing, State, Waiting};

use super::audit::AuditRecord;
use super::ids::{LeaseId, RunId, WorkerId};
use super::packed_pair::PackedPair;
use super::play::{Counted, PairFaults, Play};
use super::workers::{WorkerRecord, WorkerState};
use crate::plan::{JournalEntry, Milestone, Plan};

/// To be applied in the order of the fields, in one transaction.
#[derive(Default)]
pub(crate) struct Changes {
    pub pools: Vec<PoolChange>,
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
    pub journal: Vec<(RunId, JournalEntry)>,
    pub checkpoints: Vec<(RunId, String)>,
    /// Checkpoints that only shorten a replay. Each may be stored later, but never after a newer one of its run.
    pub spare_plans: Vec<(RunId, Plan)>,
    pub logs: Vec<LogRecord>,
    pub workers: Vec<WorkerRecord>,
    pub runs: Vec<RunRecord>,
    /// They stay with the scheduler, until it counts them for the members.
    pub(super) counted_in_pools: Vec<Counted>,
}

impl Changes {
    pub(crate) fn is_empty(&self) -> bool {
        // Every other kind of change comes with a record of its run.
        self.runs.is_empty()
            && self.workers.is_empty()
            && self.pools.is_empty()
            && self.held.is_empty()
            && self.faults.is_empty()
            && self.granted.is_empty()
            && self.ended.is_empty()
            && self.logs.is_empty()
            && self.journal.is_empty()
            && self.checkpoints.is_empty()
    }

    pub(crate) fn quarantines(&self) -> bool {
        self.workers.iter().any(|worker| worker.state == WorkerState::Quarantined)
    }

    /// Whether the store may queue, halt or open runs because of them.
    pub(crate) fn may_change_verdicts(&self) -> bool {
        self.quarantines() || self.runs.iter().any(|run| run.state == State::Finished)
    }

    /// A pool is played as a run is, but nothing of that is stored.
    pub(super) fn forget_pools(&mut self) {
        self.queued.retain(|(run, _)| !run.is_pool());
        self.held.retain(|(run, _)| !run.is_pool());
        self.faults.retain(|faults| !faults.run.is_pool());
        self.granted.retain(|lease| !lease.run.is_pool());
        self.checkpoints.retain(|(run, _)| !run.is_pool());
        self.spare_plans.retain(|(run, _)| !run.is_pool());
        self.logs.retain(|log| !log.run.is_pool());
        self.runs.retain(|run| !run.id.is_pool());
    }

    /// Forgets what has not been stored yet of a run's pairs from `from` on.
    pub(super) fn forget_from(&mut self, run: RunId, from: u64) {
        self.queued.retain(|(of, pair)| *of != run || pair.number < from);
        self.held.retain(|(of, play)| *of != run || play.result.number < from);
        self.counted.retain(|counted| counted.run != run || counted.play.result.number < from);
    }
}

pub(crate) enum PoolChange {
    Formed { pool: RunId, definition: Arc<Run>, members: Vec<RunId> },
    Left { pool: RunId, member: RunId },
    Ended { pool: RunId },
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct LeaseRecord {
    pub id: LeaseId,
    pub run: RunId,
    pub worker: WorkerId,
    pub pairs: Vec<u64>,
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
    pub waiting: Option<Waiting>,
    /// It has been waiting for so long that webhooks are told.
    pub is_overdue: bool,
    pub audit: AuditRecord,
    pub standing: Option<Standing>,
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
    pub(crate) fn results(&self) -> Pentanomial {
        self.claims.first().map(|claim| claim.pentanomial).unwrap_or_default()
    }
}
