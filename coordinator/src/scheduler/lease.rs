//! A batch of pairs that one worker owes.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use opposition_model::MatchupId;

use super::ids::{LeaseId, RunId, Time, WorkerId};

/// How long a lease, or a worker, outlives its last sign of life.
pub(super) const LEASE_LIFE: Duration = Duration::from_secs(20);
pub(super) const HEARTBEAT: Duration = Duration::from_secs(5);
/// In a large fleet most calls would be heartbeats. At this interval a lease still survives the loss of one.
const SLOW_HEARTBEAT: Duration = Duration::from_secs(8);
const LARGE_FLEET: usize = 1000;

pub(super) type Leases = BTreeMap<LeaseId, Lease>;

pub(super) struct Lease {
    pub run: RunId,
    /// The run whose turn it was. A member of pools may spend its turn on another.
    pub turn_of: RunId,
    pub worker: WorkerId,
    /// Those not reported yet.
    pub pairs: BTreeSet<u64>,
    pub matchup: MatchupId,
    /// What its owner has been charged for each of those, in core-seconds.
    pub charge: f64,
    pub granted_at: Time,
    /// How many pairs each of the worker's seats had to play before this lease could be done.
    pub rounds: usize,
    pub expires_at: Time,
    /// From then on, a heartbeat that leaves it out shows that it never reached the worker.
    pub arrives_by: Time,
}

pub(super) fn heartbeat_among(workers: usize) -> Duration {
    if workers < LARGE_FLEET { HEARTBEAT } else { SLOW_HEARTBEAT }
}
