//! Chooses the run and the pairs for a worker that asks.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

use opposition_proto::MAX_MESSAGE_BYTES;

use super::roster::Worker;
use super::run::Run;
use super::{Lease, LeaseId, RunId, Time};

const BATCH_TIME: Duration = Duration::from_secs(5);
/// For a worker that another run will want back in a moment. A run with a narrow window gets one turn for each batch.
const SPARE_BATCH_TIME: Duration = Duration::from_millis(500);
/// With their moves, this many results fit in one report.
const MAX_BATCH: usize = 1024;
/// Replays come in small batches: once a few match, the rest need none.
const REPLAY_BATCH: usize = 3;
const MAX_HOLDERS: usize = 3;
/// Stands in for a run's time for a pair until its first report.
const UNKNOWN_PAIR_TIME: Duration = Duration::from_secs(2);
/// Workers report about this often.
const REPORT_DELAY: Duration = Duration::from_secs(1);

type Leases = BTreeMap<LeaseId, Lease>;

/// The pairs that a worker should get now: none if no run has any for it, and an empty batch if it holds enough.
pub(super) fn choose(
    runs: &BTreeMap<RunId, Run>,
    leases: &Leases,
    worker: &Worker,
    skip_runs: &[u64],
) -> Option<(RunId, Vec<u64>)> {
    let is_open =
        |run: &&Run| run.state().is_active() && !skip_runs.contains(&run.id.0) && run.can_be_served_by(worker);
    let mut open: Vec<&Run> = runs.values().filter(is_open).collect();
    // Equals share the fleet: the run with the fewest leases goes first, then the one that has waited longest.
    open.sort_by_key(|run| (Reverse(run.spec.priority), run.leases.len(), run.last_granted));
    let has_rival =
        |run: &Run| open.iter().take(2).any(|top| top.id != run.id && top.spec.priority >= run.spec.priority);
    let offers = || open.iter().map(|run| Offer::new(run, worker, has_rival(run)));

    // A replay holds up its own run and a worker's trust, so it goes before all new work.
    let replays = offers().find_map(|offer| offer.replays(leases));
    replays.or_else(|| offers().find_map(|offer| offer.copies(leases).or_else(|| offer.new_pairs())))
}

struct Offer<'a> {
    run: &'a Run,
    worker: &'a Worker,
    seats: usize,
    idle_seats: usize,
    /// The most pairs that the worker should take.
    size: usize,
}

impl<'a> Offer<'a> {
    fn new(run: &'a Run, worker: &'a Worker, is_spare: bool) -> Self {
        let seats = worker.seats(run.cores_per_game);
        let idle_seats = seats.saturating_sub(worker.outstanding);
        let batch_time = if is_spare { SPARE_BATCH_TIME } else { BATCH_TIME };
        // Pairs longer than a batch are not fetched ahead: that would save nothing, and fill the window.
        let rounds = worker.pair_times.get(&run.id).map_or(0, |&time| batch_time.div_duration_f64(time) as usize);
        let part_of = |pairs: usize| (pairs * seats).div_ceil(run.crew.seats.max(seats));
        // Half its share, so that the next batch can be fetched before this one ends.
        let share = part_of(run.slots.len()).div_ceil(2).min(part_of(run.free.len()).max(1));
        let batch = rounds.saturating_mul(seats).min(share);
        let has_room = worker.outstanding <= seats + 2 * batch;
        let values_bytes = 16 * run.spec.parameters().len() + 128;
        let most = MAX_BATCH.min(MAX_MESSAGE_BYTES / 2 / values_bytes);
        let size = idle_seats.max(if has_room { batch } else { 0 }).min(most);
        Self { run, worker, seats, idle_seats, size }
    }

    fn replays(&self, leases: &Leases) -> Option<(RunId, Vec<u64>)> {
        self.unplayed(self.run.replays.iter(), self.size.min(self.seats.max(REPLAY_BATCH)), leases)
    }

    /// Others' late pairs, once the window has under two rounds left: a copy takes one to play.
    fn copies(&self, leases: &Leases) -> Option<(RunId, Vec<u64>)> {
        let own_time = self.worker.pair_times.get(&self.run.id);
        let is_slow = own_time.is_some_and(|&time| time > 2 * self.run.pair_time());
        if is_slow || self.run.free.len() >= 2 * self.run.crew.seats {
            return None;
        }
        self.unplayed(self.run.stragglers.iter(), self.idle_seats.min(self.size), leases)
    }

    /// An empty batch keeps a busy worker from taking a lesser run's pairs.
    fn new_pairs(&self) -> Option<(RunId, Vec<u64>)> {
        (!self.run.free.is_empty()).then(|| (self.run.id, self.run.free.iter().copied().take(self.size).collect()))
    }

    fn unplayed(
        &self,
        numbers: impl Iterator<Item = &'a u64>,
        most: usize,
        leases: &Leases,
    ) -> Option<(RunId, Vec<u64>)> {
        let id = self.worker.id();
        let is_new_to_worker = |number: &u64| {
            let slot = &self.run.slots[number];
            !slot.was_played_by(id) && slot.holders.iter().all(|lease| leases[lease].worker != id)
        };
        let pairs: Vec<u64> = numbers.copied().filter(is_new_to_worker).take(most).collect();
        (!pairs.is_empty()).then_some((self.run.id, pairs))
    }
}

impl Run {
    fn pair_time(&self) -> Duration {
        self.pace.pair_time.unwrap_or(UNKNOWN_PAIR_TIME)
    }

    pub(super) fn has_pairs_to_give(&self) -> bool {
        !self.is_halted && [&self.free, &self.replays, &self.stragglers].iter().any(|pairs| !pairs.is_empty())
    }

    /// Other runs get no copies: the first of two different plays to end would favour short games.
    pub(super) fn find_stragglers(&mut self, now: Time, leases: &Leases) {
        if !self.is_deterministic {
            return self.stragglers.clear();
        }
        let pair_time = self.pair_time();
        let is_late = |id: &LeaseId| {
            let lease = &leases[id];
            now > lease.granted_at + REPORT_DELAY + pair_time.mul_f64(1.5 * lease.rounds as f64)
        };
        let is_straggler = |number: &u64| {
            self.slots.get(number).is_some_and(|slot| {
                !slot.is_counted && slot.holders.len() < MAX_HOLDERS && slot.holders.iter().all(is_late)
            })
        };
        let late_pairs = self.leases.iter().filter(|id| is_late(id)).flat_map(|id| &leases[id].pairs);
        self.stragglers = late_pairs.copied().filter(is_straggler).collect();
    }
}
