//! What the scheduler is given by the store. Whatever it needs after a crash must be here.

use std::collections::BTreeMap;
use std::sync::Arc;

use opposition_model::Run;
use opposition_model::status::{Standing, State};

use super::audit::AuditRecord;
use super::changes::LeaseRecord;
use super::ids::RunId;
use super::packed_pair::PackedPair;
use super::play::Play;
use super::tally::StoredTally;
use crate::plan::{BookTexts, JournalEntry, PairScore, Plan};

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
    pub definition: Arc<Run>,
    pub owner: Option<String>,
    /// The number of its test or its gauntlet.
    pub family: Option<RunId>,
    pub standing: Option<Standing>,
    pub plan: StoredPlan,
    /// The pairs that are asked and not counted.
    pub queue: Vec<PackedPair>,
    /// Their plays that wait for an audit.
    pub held: Vec<Play>,
    pub leases: Vec<LeaseRecord>,
    pub audit: AuditRecord,
    pub tally: StoredTally,
}

#[derive(Default)]
pub(crate) struct StoredPlan {
    pub books: BookTexts,
    /// `None` if the run has to be replayed from its start.
    pub checkpoint: Option<Plan>,
    /// All of it, the oldest entry first.
    pub journal: Vec<JournalEntry>,
    /// The score of every counted pair from the checkpoint on.
    pub scores: BTreeMap<u64, PairScore>,
}

impl StoredRun {
    /// A run that has not begun, and has no family and no book.
    pub(crate) fn new(id: RunId, definition: Arc<Run>) -> Self {
        Self {
            id,
            definition,
            owner: None,
            family: None,
            standing: None,
            plan: StoredPlan::default(),
            queue: Vec::new(),
            held: Vec::new(),
            leases: Vec::new(),
            audit: AuditRecord::default(),
            tally: StoredTally::default(),
        }
    }
}
