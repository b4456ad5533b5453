//! What the scheduler is given by the store. Whatever it needs after a crash must be here.

use std::collections::BTreeMap;
use std::sync::Arc;

use opposition_spec::definition::Definition;
use opposition_spec::status::{Fault, State};

use super::audit::AuditRecord;
use super::changes::{Extension, LeaseRecord, Play};
use super::tally::Share;
use super::{PackedPair, RunId, WorkerId};
use crate::plan::{BookTexts, PairScore, Plan};

/// What commands have asked of a run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Steering {
    pub run: RunId,
    pub state: State,
    pub games_total: u64,
    /// Counts the commands, so that the scheduler never overwrites one that it has not seen.
    pub steered: i64,
    pub redo: bool,
    /// Its match or its verifications are to be played again wherever a pair is missing or a quarantined worker's.
    pub needs_replay: bool,
    pub priority: i32,
    /// `finish` has been asked of this tune.
    pub is_cut_short: bool,
}

pub(crate) struct StoredRun {
    pub id: RunId,
    pub definition: Arc<Definition>,
    pub owner: Option<String>,
    pub plan: StoredPlan,
    /// The pairs that are asked and not counted.
    pub queue: Vec<PackedPair>,
    /// Their plays that wait for an audit.
    pub held: Vec<Play>,
    pub leases: Vec<LeaseRecord>,
    pub audit: AuditRecord,
    pub tally: StoredTally,
}

pub(crate) struct StoredPlan {
    pub books: BookTexts,
    /// `None` if the run has to be replayed from its start.
    pub checkpoint: Option<Plan>,
    pub extensions: Vec<Extension>,
    /// The score of every counted pair from the checkpoint on.
    pub scores: BTreeMap<u64, PairScore>,
}

#[derive(Debug, PartialEq)]
pub(crate) struct StoredTally {
    pub shares: BTreeMap<WorkerId, Share>,
    /// By the number of their pair.
    pub faults: BTreeMap<u64, Vec<Fault>>,
    pub seconds: f64,
}
