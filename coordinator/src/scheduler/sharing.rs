//! Opens and ends pools, and hands their games to their members.

use std::sync::Arc;

use opposition_model::status::{Alone, Forfeit, LogKind, State};
use opposition_model::{MatchupId, POOL_NUMBERING, Patch, Player, Refusal};
use opposition_proto::Built;

use super::changes::{LogRecord, PoolChange};
use super::ids::{RunId, Time, WorkerId};
use super::play::Play;
use super::pools::{Cycle, NewPool, Pool};
use super::run::LoadedRun;
use super::state::Scheduler;

impl Scheduler {
    /// `last` is the highest number that a pool of this database has had.
    pub(crate) fn number_pools_after(&mut self, last: u64) {
        self.pools.last_number = last;
    }

    /// Draws the consequences of the members' games so far, and of their coming and going.
    pub(super) fn follow_members(&mut self, now: Time) {
        self.share_out(now);
        self.pools.judge(now, &mut self.runs);
        let members: Vec<RunId> = self.pools.open.values().flat_map(Pool::members).collect();
        for member in members {
            if !self.pools.may_share(member) {
                self.leave_pools(now, member);
            }
        }
        for id in self.pools.open.keys().copied().collect::<Vec<_>>() {
            let run = &self.runs[&id];
            if let Some(why) = run.why_halted().map(str::to_owned) {
                self.give_up_pool(now, id, &why);
            } else if run.state() == State::Finished {
                self.end_pool(now, id);
            }
        }
        for new in self.pools.plan(now, &mut self.runs) {
            self.open_pool(now, &new);
        }
        for id in self.pools.superseded() {
            self.retire_pool(now, id);
        }
        self.note_who_shares(now);
    }

    fn open_pool(&mut self, now: Time, NewPool { members, newest }: &NewPool) {
        self.pools.last_number += 1;
        let id = RunId(POOL_NUMBERING + self.pools.last_number);
        let (newest, of_members): (_, Vec<_>) = (&self.runs[newest], members.iter().map(|id| &self.runs[id]).collect());
        let definitions: Vec<_> = of_members.iter().map(|member| &*member.definition).collect();
        let changes = self.pools.changes_of(members);
        let definition = Arc::new(newest.definition.pool_of(&definitions, changes));
        let run = LoadedRun::of_pool(now, id, Arc::clone(&definition), newest, &of_members);
        let mut sources = definitions.iter().flat_map(|member| &member.players).filter_map(Player::git);
        let has_steady_benches = sources.all(|git| git.bench.is_some());

        let parts = definition.parts().expect("a pool's run has parts");
        self.pools.open.insert(id, Pool::new(members, parts, has_steady_benches));
        self.runs.insert(id, run);
        self.changes.pools.push(PoolChange::Formed { pool: id, definition, members: members.clone() });
    }

    /// Its branch stays in their builds only if it has finished, and looks harmless. It must still be loaded.
    pub(super) fn leave_pools(&mut self, now: Time, member: RunId) {
        for id in self.pools.of_member(member).map(|(id, _)| id).collect::<Vec<_>>() {
            let run = &self.runs[&member];
            let is_sound = run.standing.as_ref().is_some_and(|standing| standing.alone.is_none());
            let (is_harmless, has_finished) = (is_sound && self.pools.is_harmless(run), run.state() == State::Finished);
            let pool = self.pools.open.get_mut(&id).expect("it was just listed");
            pool.remove(member);
            self.changes.pools.push(PoolChange::Left { pool: id, member });
            let payers: Vec<_> = pool.members().map(|member| self.runs[&member].owner.clone()).collect();
            if !is_harmless || payers.is_empty() {
                self.end_pool(now, id);
                continue;
            }
            self.runs.get_mut(&id).expect("an open pool is loaded").payers = payers;
            if !has_finished {
                self.retire_pool(now, id);
            }
        }
    }

    /// It completes the cycles that it has begun, unless that would take builds.
    fn retire_pool(&mut self, now: Time, id: RunId) {
        self.pools.note_news();
        let (Some(pool), Some(run)) = (self.pools.open.get_mut(&id), self.runs.get_mut(&id)) else { return };
        pool.is_retiring = true;
        run.end_before(pool.begun_until());
        if run.state() == State::Finished || !pool.is_proven() {
            self.end_pool(now, id);
        }
    }

    /// The cycles that are not whole are dropped.
    fn end_pool(&mut self, now: Time, id: RunId) {
        self.pools.open.remove(&id);
        self.pools.note_news();
        self.unload(now, id);
        self.changes.pools.push(PoolChange::Ended { pool: id });
    }

    /// Nobody is known to be the cause, so the same would happen in the next pool.
    fn give_up_pool(&mut self, now: Time, id: RunId, why: &str) {
        for member in self.pools.open[&id].members() {
            if let Some(standing) = self.runs.get_mut(&member).and_then(|run| run.standing.as_mut()) {
                standing.alone = Some(Alone::PoolFailed(why.to_owned()));
            }
        }
        self.end_pool(now, id);
    }

    /// A refusal without a clash keeps only that worker away, as from any run, and the pool fails once all have refused.
    pub(super) fn follow_refusal_of_pool(&mut self, now: Time, id: RunId, worker: WorkerId, refusal: &Refusal) {
        let (Some(pool), Some(run)) = (self.pools.open.get(&id), self.runs.get(&id)) else { return };
        let definition = Arc::clone(&run.definition);
        let (Some(parts), Some(base)) = (definition.parts(), definition.players[0].git()) else { return };
        let tip_at = |place: usize| parts.changes[place].patch.as_ref().map(Patch::tip);
        let is_named = |place: usize| {
            let mut named = refusal.clashes.iter().flat_map(|clash| [Some(clash.tip.as_str()), clash.other.as_deref()]);
            refusal.clashes.is_empty() || named.any(|tip| tip.is_some() && tip == tip_at(place))
        };
        for (_, member) in pool.places().filter(|&(place, _)| is_named(place)) {
            let (summary, text) = (format!("in {id:#}, which fails no test: {}", refusal.reason), refusal.log.clone());
            self.changes.logs.push(LogRecord { run: member, worker, kind: LogKind::Warning, summary, text });
        }

        let is_merged = |tip: &str| (0..parts.changes.len()).any(|place| tip_at(place) == Some(tip));
        let mut is_explained = false;
        for clash in &refusal.clashes {
            if is_merged(&clash.tip)
                && clash.other.as_deref().is_none_or(|other| other != clash.tip && is_merged(other))
            {
                self.pools.clashes.add(clash.clone(), &base.commit);
                is_explained = true;
            }
        }
        if is_explained {
            self.end_pool(now, id);
            for other in self.pools.clashing() {
                self.end_pool(now, other);
            }
        }
    }

    /// What a worker has reported of the two builds of a matchup.
    pub(super) fn note_builds(&mut self, now: Time, id: RunId, matchup: MatchupId, builds: &[Built]) {
        let seconds = builds.iter().map(|built| built.core_seconds).filter(|seconds| seconds.is_finite());
        self.pools.note_build_time(id, seconds.fold(0.0, f64::max));
        let Some(pool) = self.pools.open.get_mut(&id) else { return };
        if !pool.note_benches(matchup, builds.iter().map(|built| built.bench).collect()) {
            self.give_up_pool(now, id, "workers disagree about the bench of a merge");
        }
    }

    /// Takes the pairs that pools have counted out of the changes, and gives each whole cycle to the members.
    pub(super) fn share_out(&mut self, now: Time) {
        for counted in self.changes.counted_in_pools.drain(..) {
            if let Some(pool) = self.pools.open.get_mut(&counted.run) {
                pool.add(counted.play);
            }
        }
        for id in self.pools.open.keys().copied().collect::<Vec<_>>() {
            while let Some(cycle) = self.pools.open.get_mut(&id).and_then(Pool::take_cycle) {
                self.share_cycle(now, id, &cycle);
            }
        }
    }

    fn share_cycle(&mut self, now: Time, id: RunId, cycle: &Cycle) {
        if cycle.0.iter().any(|play| self.workers.is_quarantined(play.worker)) {
            return;
        }
        if cycle.0.iter().any(|play| play.forfeits().any(|fault| fault.is_breakdown())) {
            return self.drop_broken_cycle(now, id, cycle);
        }
        let mut leavers = Vec::new();
        for (place, member) in self.pools.open[&id].places().collect::<Vec<_>>() {
            let run = self.runs.get_mut(&member).expect("a member is loaded");
            self.pools.note_games(member, cycle.0.len() as f64 * run.core_seconds_of_a_pair());
            if run.state().is_active() {
                run.take_shared(id, cycle.seen_from(place), &mut self.changes);
            }
            leavers.extend((!run.state().is_active()).then_some(member));
        }
        for member in leavers {
            self.leave_pools(now, member);
        }
    }

    /// A forfeit may be a neighbour's, so it is in nobody's score. Whoever would fail by such faults alone starts again alone,
    /// where the truth comes out. A sound member has its neighbour's faults as often against it as on its side.
    fn drop_broken_cycle(&mut self, now: Time, id: RunId, cycle: &Cycle) {
        let mut suspects = Vec::new();
        for (place, member) in self.pools.open[&id].places() {
            let Some(standing) = self.runs.get_mut(&member).and_then(|run| run.standing.as_mut()) else { continue };
            let plays = cycle.seen_from(place);
            standing.shared_faults.extend(plays.iter().flat_map(|play| play.forfeits()).filter(Forfeit::is_breakdown));
            if standing.shared_faults.fail_the_first_player() {
                standing.alone = Some(Alone::BreaksDownInPools);
                self.changes.logs.extend(plays.iter().find_map(|play| log_of_fault(id, member, play)));
                suspects.push(member);
            }
        }
        let is_hopeless = self.pools.open.get_mut(&id).is_some_and(Pool::note_dropped_cycle);
        if is_hopeless && suspects.is_empty() {
            self.give_up_pool(now, id, "its merges crash, hang or move illegally too often");
        }
        for member in suspects {
            self.leave_pools(now, member);
        }
    }

    /// A member is being played while one of its pools is.
    fn note_who_shares(&mut self, now: Time) {
        let busy = self.pools.open.iter().filter(|(id, _)| !self.runs[id].leases().is_empty());
        let sharing: Vec<RunId> = busy.flat_map(|(_, pool)| pool.members()).collect();
        for run in self.runs.values_mut().filter(|run| run.standing.is_some()) {
            run.set_sharing(now, sharing.contains(&run.id));
        }
    }
}

/// Tells a member's author of the first fault on its side in this play, if there is one.
fn log_of_fault(pool: RunId, member: RunId, play: &Play) -> Option<LogRecord> {
    let game = play.result.games.iter().find(|game| game.termination.is_fault() && game.loser() == 0)?;
    let summary = format!("in {pool:#}, a merge with this branch lost by {}", game.cause_of_fault()?);
    let text = game.fault.as_ref().map(|fault| [&fault.standard_error[..], &fault.commands].join("\n"));
    Some(LogRecord {
        run: member,
        worker: play.worker,
        kind: LogKind::Warning,
        summary,
        text: text.unwrap_or_default(),
    })
}
