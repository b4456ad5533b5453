//! Decides which pools there should be: for each member the fullest that it could be in, where that repays its builds.
//!
//! A pool is built only once it is played, so one that is never the best choice costs nothing.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

use opposition_model::status::Parted;
use opposition_model::{Change, Parts};

use super::cliques::{self, Set};
use super::member::Member;
use super::state::Pools;
use crate::scheduler::ids::{RunId, Time};
use crate::scheduler::run::LoadedRun;

/// Every further member may disturb the others a little, and the builds double from here on.
const MOST_MEMBERS: u32 = 16;
/// What a pool would save changes slowly as games are played.
const FORMING_INTERVAL: Duration = Duration::from_secs(60);
/// A pool is likely to be replaced when its members are this far on their way to a verdict.
const LIFE_OF_A_POOL: f64 = 0.5;

pub(crate) struct NewPool {
    pub members: Vec<RunId>,
    /// The member whose base all are merged onto.
    pub newest: RunId,
}

impl Pools {
    /// Empty unless there is news, or some time has passed.
    pub(in crate::scheduler) fn plan(&mut self, now: Time, runs: &mut BTreeMap<RunId, LoadedRun>) -> Vec<NewPool> {
        if now < self.next_forming {
            return Vec::new();
        }
        self.next_forming = now + FORMING_INTERVAL;
        let free = self.members.iter().filter(|(_, member)| member.free_since.is_some());
        let free: Vec<(RunId, &Member)> = free.map(|(&id, member)| (id, member)).take(Set::BITS as usize).collect();
        let fits = self.compare(&free, runs);

        let fullest_so_far = |&(id, _): &(RunId, _)| {
            self.of_member(id).filter(|(_, pool)| !pool.is_retiring).map(|(_, pool)| pool.size()).max().unwrap_or(1)
        };
        let mut sizes: Vec<usize> = free.iter().map(fullest_so_far).collect();
        let ready = (0..free.len()).filter(|&place| !self.waits_for_a_trial(free[place].1, runs));
        let mut wishes: Vec<Set> = ready.map(|place| cliques::around(place, &fits, MOST_MEMBERS)).collect();
        wishes.sort_by_key(|wish| Reverse(wish.count_ones()));

        let mut new_pools = Vec::new();
        for wish in wishes {
            let members = || cliques::places(wish).map(|place| (free[place].1, &runs[&free[place].0], sizes[place]));
            if !repays_its_builds(&members().collect::<Vec<_>>()) {
                continue;
            }
            let newest = members().max_by_key(|(member, ..)| member.candidate.base_age()).expect("no set is empty");
            new_pools.push(NewPool { members: members().map(|(_, run, _)| run.id).collect(), newest: newest.1.id });
            for place in cliques::places(wish) {
                sizes[place] = sizes[place].max(wish.count_ones() as usize);
            }
        }
        new_pools
    }

    /// For each, the others that it could share with. It also notes in their standings who is parted from whom.
    fn compare(&self, free: &[(RunId, &Member)], runs: &mut BTreeMap<RunId, LoadedRun>) -> Vec<Set> {
        let mut fits: Vec<Set> = vec![0; free.len()];
        for (place, (id, member)) in free.iter().enumerate() {
            let mut parted = Vec::new();
            for (other_place, (other_id, other)) in free.iter().enumerate() {
                if other_id == id || !member.candidate.is_like(&other.candidate) {
                    continue;
                }
                match self.clashes.between(&member.candidate, &other.candidate) {
                    Some((cause, is_of_base)) => parted.push(Parted { run: other_id.0, cause, is_of_base }),
                    None => fits[place] |= 1 << other_place,
                }
            }
            if let Some(standing) = runs.get_mut(id).and_then(|run| run.standing.as_mut()) {
                standing.parted = parted;
            }
        }
        fits
    }

    /// Tests that are queued together end their trials at nearly the same time, and one pool does for all of them.
    /// It waits for none that came later, or that is held up.
    fn waits_for_a_trial(&self, waiting: &Member, runs: &BTreeMap<RunId, LoadedRun>) -> bool {
        self.members.iter().any(|(id, other)| {
            let run = &runs[id];
            let is_on_trial =
                run.standing.as_ref().is_some_and(|standing| standing.is_on_trial && standing.alone.is_none());
            is_on_trial
                && Some(other.loaded_at) <= waiting.free_since
                && run.state().is_active()
                && run.waiting().is_none()
                && waiting.candidate.is_like(&other.candidate)
        })
    }

    pub(in crate::scheduler) fn changes_of(&self, members: &[RunId]) -> Vec<Change> {
        members.iter().map(|id| self.members[id].candidate.change.clone()).collect()
    }

    /// The pools that have nothing to offer beside another, and so should end.
    pub(in crate::scheduler) fn superseded(&self) -> Vec<RunId> {
        let active = || self.open.iter().filter(|(_, pool)| !pool.is_retiring);
        let superseded = active().filter(|&(id, pool)| {
            // One that is being played goes on while its successor is built. Of equals the older stays.
            let successors = || {
                active().filter(|&(other_id, other)| {
                    (other.is_proven() || !pool.is_proven())
                        && (other.size(), other.is_proven(), Reverse(other_id))
                            > (pool.size(), pool.is_proven(), Reverse(id))
                })
            };
            let has_a_successor = |run| {
                successors().any(|(_, other)| other.size() > pool.size() && other.members().any(|member| member == run))
            };
            let has_a_twin = successors().any(|(_, other)| other.members().eq(pool.members()));
            pool.size() < 2 || has_a_twin || pool.members().all(has_a_successor)
        });
        superseded.map(|(&id, _)| id).collect()
    }
}

/// Each member comes with the size of the fullest pool that it has so far.
fn repays_its_builds(members: &[(&Member, &LoadedRun, usize)]) -> bool {
    let size = members.len();
    let saving_of = |&(member, run, so_far): &(&Member, &LoadedRun, usize)| {
        if so_far < size { member.cost_left(run) * (1.0 / so_far as f64 - 1.0 / size as f64) } else { 0.0 }
    };
    let saving = LIFE_OF_A_POOL * members.iter().map(saving_of).sum::<f64>();

    let matchups = Parts::matchups_for(size);
    let workers = members[0].1.eligibility().workers();
    // In a large fleet, each worker keeps to about three matchups.
    let built_matchups = (workers * matchups).min(2 * matchups + 3 * workers);
    let build_seconds = members.iter().map(|(member, ..)| member.build_seconds).sum::<f64>() / size as f64;
    saving > 2.0 * built_matchups as f64 * build_seconds
}
