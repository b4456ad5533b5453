//! Chooses the run and the pairs for a worker that asks.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::time::Duration;

use opposition_model::MatchupId;
use opposition_proto::MAX_MESSAGE_BYTES;

use super::ids::{LeaseId, RunId, Time};
use super::lease::Leases;
use super::run::LoadedRun;
use super::state::Scheduler;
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
/// Workers report about this often.
const REPORT_DELAY: Duration = Duration::from_secs(1);

/// Pairs of one run, all of one matchup, so that a report tells how long such a pair takes.
pub(super) struct Choice {
    pub run: RunId,
    pub turn_of: RunId,
    /// Empty if the worker holds enough already.
    pub pairs: Vec<u64>,
}

/// `None` if no run has pairs for this worker.
pub(super) fn choose<'a>(scheduler: &'a Scheduler, now: Time, worker: &'a Worker, skip_runs: &[u64]) -> Option<Choice> {
    let Scheduler { runs, pools, leases, accounts, .. } = scheduler;
    let is_playable = |run: &&LoadedRun| {
        run.state().is_active() && !skip_runs.contains(&run.id.0) && run.eligibility().includes(worker)
    };
    let playable: Vec<&LoadedRun> = runs.values().filter(is_playable).collect();
    // A pool has no turns of its own. It is played in those of its members.
    let (of_pools, mut open): (Vec<&LoadedRun>, Vec<_>) = playable.iter().partition(|run| run.id.is_pool());
    // A priority orders only its owner's runs. Of equals, the run with the fewest turns under way goes first, then the
    // one that has waited longest.
    open.sort_by_key(|run| (Reverse(run.priority), run.turns));
    open.sort_by(|one, other| accounts.used_by(&one.owner).total_cmp(&accounts.used_by(&other.owner)));
    let has_several_owners = open.iter().any(|run| run.owner != open[0].owner);
    let has_rival = |run: &LoadedRun| {
        has_several_owners || open.iter().take(2).any(|top| top.id != run.id && top.priority >= run.priority)
    };
    let candidate = |run: &'a LoadedRun, turn_of: &LoadedRun| {
        // No pair of a pool counts until each of its matchups has had a batch.
        let is_short = has_rival(turn_of) || run.id.is_pool();
        Candidate {
            run,
            turn_of: turn_of.id,
            worker,
            leases,
            batch_time: if is_short { SHARED_BATCH_TIME } else { BATCH_TIME },
        }
    };

    // A replay holds up its own run and a worker's trust, so it goes before all new work.
    let replays = open.iter().chain(&of_pools).find_map(|run| candidate(run, run).replays());
    let uses = pools.uses(now, runs, worker, &playable);
    let mut uses = open.iter().flat_map(|run| uses.of(run).into_iter().map(|used| candidate(used, run)));
    replays.or_else(|| uses.find_map(|candidate| candidate.copies().or_else(|| candidate.new_pairs())))
}

/// A run that the worker could be given.
struct Candidate<'a> {
    run: &'a LoadedRun,
    turn_of: RunId,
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
            let is_slow =
                self.own_pair_time(matchup).is_some_and(|time| time > 2 * self.run.expected_pair_time(matchup));
            if is_slow { 0 } else { self.idle_seats().min(self.batch_size(matchup)) }
        };
        self.pick(self.new_to_worker(self.run.window().stragglers()), size).filter(|choice| !choice.pairs.is_empty())
    }

    /// The choice may be empty, which keeps a busy worker from taking a lesser run's pairs.
    fn new_pairs(&self) -> Option<Choice> {
        let (free, matchup) = (self.run.window().free(), self.cheapest_to_begin());
        let pairs =
            self.open_pairs(free).skip_while(|pair| matchup.is_some_and(|matchup| pair.purpose.matchup != matchup));
        self.pick(pairs, |matchup| self.batch_size(matchup))
    }

    /// Each matchup of a pool takes two builds, so a worker keeps to those that it has until another falls behind by two
    /// rounds of the fleet. Workers begin with different ones.
    fn cheapest_to_begin(&self) -> Option<MatchupId> {
        let parts = self.run.definition.parts()?;
        let due = || {
            let mut free = self.run.window().free().iter().copied().peekable();
            let end = free.peek().map_or(0, |first| first + 2 * self.run.eligibility().seats() as u64);
            free.take_while(move |&number| number < end).map(|number| parts.matchup_of_pair(number))
        };
        if self.run.definition.matchup_ids().all(|matchup| self.own_pair_time(matchup).is_none()) {
            return due().find(|&matchup| matchup == parts.matchup_of_pair(self.worker.id().0));
        }
        due().find(|&matchup| self.own_pair_time(matchup).is_some())
    }

    /// The first of `pairs`, and those after it of the same matchup, up to the size for that matchup.
    fn pick(&self, pairs: impl Iterator<Item = &'a OpenPair>, size: impl Fn(MatchupId) -> usize) -> Option<Choice> {
        let mut pairs = pairs.peekable();
        let matchup = pairs.peek()?.purpose.matchup;
        // The search is cut off, since a window can hold a million pairs.
        let of_matchup = pairs.take(4 * MAX_BATCH).filter(|pair| pair.purpose.matchup == matchup);
        let pairs = of_matchup.take(size(matchup)).map(|pair| pair.work.number).collect();
        Some(Choice { run: self.run.id, turn_of: self.turn_of, pairs })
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

/// The uncounted pairs whose every holder has taken half as long again as it should, and that can take another.
pub(super) fn late_pairs(now: Time, run: &LoadedRun, leases: &Leases) -> BTreeSet<u64> {
    let is_late = |id: &LeaseId| {
        let lease = &leases[id];
        now > lease.granted_at + REPORT_DELAY + run.expected_pair_time(lease.matchup).mul_f64(1.5 * lease.rounds as f64)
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
