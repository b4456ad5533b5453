//! All that is known of the pools and of the stages that could be in one.

use std::collections::BTreeMap;
use std::time::Duration;

use super::clashes::Clashes;
use super::member::Member;
use super::pool::Pool;
use crate::scheduler::ids::{RunId, Time};
use crate::scheduler::run::LoadedRun;

/// What is known of a test is kept this long after its stage has gone, for the next stage.
const MEMORY: Duration = Duration::from_secs(60);

#[derive(Default)]
pub(crate) struct Pools {
    pub(in crate::scheduler) open: BTreeMap<RunId, Pool>,
    pub(in crate::scheduler) clashes: Clashes,
    pub(in crate::scheduler) last_number: u64,
    /// The loaded stages that ask to share, whether or not they do.
    pub(super) members: BTreeMap<RunId, Member>,
    /// Those that are no longer loaded, and since when.
    departed: Vec<(Time, Member)>,
    /// When to look whether other pools would be better. Any news brings that forward.
    pub(super) next_forming: Time,
}

impl Pools {
    /// Does nothing for a run that plays alone by its spec.
    pub(in crate::scheduler) fn admit(&mut self, now: Time, run: &mut LoadedRun) {
        let Some(mut member) = Member::new(now, run) else { return };
        if let Some((_, earlier)) = self.departed.iter().rfind(|(_, earlier)| earlier.test == member.test) {
            member.credit = earlier.credit;
        }
        member.judge(now, run);
        self.members.insert(run.id, member);
        self.note_news();
    }

    pub(in crate::scheduler) fn dismiss(&mut self, now: Time, run: RunId) {
        let Some(member) = self.members.remove(&run) else { return };
        self.departed.retain(|(since, _)| now < *since + MEMORY);
        self.departed.push((now, member));
        let known = self.members.values().chain(self.departed.iter().map(|(_, member)| member));
        self.clashes.keep_those_of(&known.filter_map(|member| member.candidate.tip()).collect());
        self.note_news();
    }

    /// Brings each member's standing up to date with its games.
    pub(in crate::scheduler) fn judge(&mut self, now: Time, runs: &mut BTreeMap<RunId, LoadedRun>) {
        for (id, member) in &mut self.members {
            if member.judge(now, runs.get_mut(id).expect("a member is loaded")) {
                self.next_forming = Time::ZERO;
            }
        }
    }

    pub(in crate::scheduler) fn note_news(&mut self) {
        self.next_forming = Time::ZERO;
    }

    /// Whether its games may come from pools now.
    pub(in crate::scheduler) fn may_share(&self, run: RunId) -> bool {
        self.members.get(&run).is_some_and(|member| member.free_since.is_some())
    }

    /// Whether a stage that has finished may stay in the builds of its pools.
    pub(in crate::scheduler) fn is_harmless(&self, run: &LoadedRun) -> bool {
        self.members.get(&run.id).is_some_and(|member| !member.is_far_off(&run.results(), 0.0))
    }

    pub(in crate::scheduler) fn note_build_time(&mut self, played: RunId, core_seconds: f64) {
        for run in self.open.get(&played).map_or_else(|| vec![played], |pool| pool.members().collect()) {
            self.members.entry(run).and_modify(|member| member.build_seconds = core_seconds);
        }
    }

    /// The pools that are yet to be built, and have two members that are known to clash.
    pub(in crate::scheduler) fn clashing(&self) -> Vec<RunId> {
        let clash = |one, other| self.clashes.between(&self.members[&one].candidate, &self.members[&other].candidate);
        let has_clash = |pool: &Pool| {
            pool.members().any(|one| pool.members().any(|other| one < other && clash(one, other).is_some()))
        };
        self.open.iter().filter(|(_, pool)| !pool.is_proven() && has_clash(pool)).map(|(&id, _)| id).collect()
    }

    pub(in crate::scheduler) fn of_member(&self, run: RunId) -> impl Iterator<Item = (RunId, &Pool)> {
        self.open
            .iter()
            .filter(move |(_, pool)| pool.members().any(|member| member == run))
            .map(|(&id, pool)| (id, pool))
    }
}
