//! Chooses the run and the pairs for a worker that asks.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use opposition_model::MatchupId;
use opposition_proto::MAX_MESSAGE_BYTES;

use super::accounts::Accounts;
use super::ids::{LeaseId, RunId, Time};
use super::lease::Leases;
use super::run::LoadedRun;
use super::window::OpenPair;
use super::workers::Worker;

const BATCH_TIME: Duration = Duration::from_secs(5);
/// While another run wants the same workers, batches are short. A run with a narrow window can take only a few pairs
/// at each turn, and would starve behind another's long batches.
const SHARED_BATCH_TIME: Duration = Duration::from_millis(500);
/// With their moves, this many results fit in one report.
const MAX_BATCH: usize = 1024;
/// Replays come in small batches: once a few match, the worker is trusted and the rest need none.
const REPLAY_BATCH: usize = 3;
/// The most workers that play one pair at once.
const MAX_HOLDERS: usize = 3;
/// Stands in for the time of a pair until the first is reported.
const UNKNOWN_PAIR_TIME: Duration = Duration::from_secs(2);
/// Workers report about this often.
const REPORT_DELAY: Duration = Duration::from_secs(1);

/// Pairs of one run, all of one matchup, so that a report tells how long such a pair takes.
pub(super) struct Choice {
    pub run: RunId,
    /// Empty if the worker holds enough already.
    pub pairs: Vec<u64>,
}

/// `None` if no run has pairs for this worker.
pub(super) fn choose(
    runs: &BTreeMap<RunId, LoadedRun>,
    leases: &Leases,
    accounts: &Accounts,
    worker: &Worker,
    skip_runs: &[u64],
) -> Option<Choice> {
    let is_open = |run: &&LoadedRun| {
        run.state().is_active() && !skip_runs.contains(&run.id.0) && run.eligibility().includes(worker)
    };
    let mut open: Vec<&LoadedRun> = runs.values().filter(is_open).collect();
    // A priority orders only its owner's runs. Of equals, the run with the fewest leases goes first, then the one that
    // has waited longest.
    open.sort_by_key(|run| (Reverse(run.priority), run.leases().len(), run.last_granted()));
    open.sort_by(|one, other| accounts.used_by(&one.owner).total_cmp(&accounts.used_by(&other.owner)));
    let has_several_owners = open.iter().any(|run| run.owner != open[0].owner);
    let has_rival = |run: &LoadedRun| {
        has_several_owners || open.iter().take(2).any(|top| top.id != run.id && top.priority >= run.priority)
    };
    let candidates = || {
        open.iter().map(|run| {
            let batch_time = if has_rival(run) { SHARED_BATCH_TIME } else { BATCH_TIME };
            Candidate { run, worker, leases, batch_time }
        })
    };

    // A replay holds up its own run and a worker's trust, so it goes before all new work.
    let replays = candidates().find_map(|candidate| candidate.replays());
    replays.or_else(|| candidates().find_map(|candidate| candidate.copies().or_else(|| candidate.new_pairs())))
}

/// A run that the worker could be given.
struct Candidate<'a> {
    run: &'a LoadedRun,
    worker: &'a Worker,
    leases: &'a Leases,
    batch_time: Duration,
}

impl<'a> Candidate<'a> {
    fn replays(&self) -> Option<Choice> {
        let size = |matchup| self.batch_size(matchup).min(self.seats().max(REPLAY_BATCH));
        self.pick(self.new_to_worker(self.run.window().replays()), size).filter(|choice| !choice.pairs.is_empty())
    }

    /// When new pairs are about to run out, an idle worker plays a copy of a pair that another worker is late with.
    fn copies(&self) -> Option<Choice> {
        // A copy takes a round to play, so with two rounds of new pairs left there is still time.
        if self.run.window().free().len() >= 2 * self.run.eligibility().seats() {
            return None;
        }
        let size = |matchup| {
            let is_slow = self.own_pair_time(matchup).is_some_and(|time| time > 2 * pair_time(self.run, matchup));
            if is_slow { 0 } else { self.idle_seats().min(self.batch_size(matchup)) }
        };
        self.pick(self.new_to_worker(self.run.window().stragglers()), size).filter(|choice| !choice.pairs.is_empty())
    }

    /// The choice may be empty, which keeps a busy worker from taking a lesser run's pairs.
    fn new_pairs(&self) -> Option<Choice> {
        self.pick(self.open_pairs(self.run.window().free()), |matchup| self.batch_size(matchup))
    }

    /// The first of `pairs`, and those after it of the same matchup, up to the size for that matchup.
    fn pick(&self, pairs: impl Iterator<Item = &'a OpenPair>, size: impl Fn(MatchupId) -> usize) -> Option<Choice> {
        let mut pairs = pairs.peekable();
        let matchup = pairs.peek()?.purpose.matchup;
        // The search is cut off, since a window can hold a million pairs.
        let of_matchup = pairs.take(4 * MAX_BATCH).filter(|pair| pair.purpose.matchup == matchup);
        Some(Choice { run: self.run.id, pairs: of_matchup.take(size(matchup)).map(|pair| pair.work.number).collect() })
    }

    fn open_pairs(&self, numbers: &'a BTreeSet<u64>) -> impl Iterator<Item = &'a OpenPair> + use<'a> {
        let window = self.run.window();
        numbers.iter().filter_map(|&number| window.get(number))
    }

    /// Those that the worker has neither played nor is playing.
    fn new_to_worker(&self, numbers: &'a BTreeSet<u64>) -> impl Iterator<Item = &'a OpenPair> + use<'a> {
        let (worker, leases) = (self.worker.id(), self.leases);
        self.open_pairs(numbers).filter(move |pair| {
            !pair.was_played_by(worker) && pair.holders.iter().all(|lease| leases[lease].worker != worker)
        })
    }

    /// The most pairs that the worker should take now.
    fn batch_size(&self, matchup: MatchupId) -> usize {
        let (seats, window) = (self.seats(), self.run.window());
        // Pairs longer than a batch are not fetched ahead: that would save nothing, and fill the window.
        let rounds = self.own_pair_time(matchup).map_or(0, |time| self.batch_time.div_duration_f64(time) as usize);
        let own_part_of = |pairs: usize| (pairs * seats).div_ceil(self.run.eligibility().seats().max(seats));
        // Half its share, so that the next batch can be fetched before this one ends.
        let share = own_part_of(window.len()).div_ceil(2).min(own_part_of(window.free().len()).max(1));
        let ahead = rounds.saturating_mul(seats).min(share);
        let has_room = self.worker.outstanding <= seats + 2 * ahead;

        let bytes_of_a_pair = 16 * self.run.definition.parameters().len() + 128;
        let most = MAX_BATCH.min(MAX_MESSAGE_BYTES / 2 / bytes_of_a_pair);
        self.idle_seats().max(if has_room { ahead } else { 0 }).min(most)
    }

    fn seats(&self) -> usize {
        self.worker.seats(self.run.cores_per_game())
    }

    fn idle_seats(&self) -> usize {
        self.seats().saturating_sub(self.worker.outstanding)
    }

    fn own_pair_time(&self, matchup: MatchupId) -> Option<Duration> {
        self.worker.pair_times.get(&(self.run.id, matchup)).copied()
    }
}

/// Until a pair of this matchup has been reported, its time is guessed from the run's own.
pub(super) fn pair_time(run: &LoadedRun, matchup: MatchupId) -> Duration {
    let guess = || run.pair_time(MatchupId::FIRST).map(|own| own.mul_f64(run.definition.cost(matchup).min(1e6)));
    run.pair_time(matchup).or_else(guess).unwrap_or(UNKNOWN_PAIR_TIME)
}

/// The uncounted pairs whose every holder has taken half as long again as it should, and that can take another.
pub(super) fn late_pairs(now: Time, run: &LoadedRun, leases: &Leases) -> BTreeSet<u64> {
    let is_late = |id: &LeaseId| {
        let lease = &leases[id];
        now > lease.granted_at + REPORT_DELAY + pair_time(run, lease.matchup).mul_f64(1.5 * lease.rounds as f64)
    };
    let is_straggler = |number: &u64| {
        let pair = run.window().get(*number);
        pair.is_some_and(|pair| {
            !pair.is_counted && pair.holders.len() < MAX_HOLDERS && pair.holders.iter().all(is_late)
        })
    };
    let of_late_leases = run.leases().iter().filter(|id| is_late(id)).flat_map(|id| &leases[id].pairs);
    of_late_leases.copied().filter(is_straggler).collect()
}
