//! What pools promise, with workers that play each batch at once.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use opposition_model::stats::Pentanomial;
use opposition_model::status::{Alone, Standing, State};
use opposition_model::*;
use opposition_proto::{Built, LeaseRequest, ReleaseRequest, ReportRequest, RunRefusal};

use super::SECOND;
use super::world::{game, offer, play};
use crate::scheduler::simulation::{Settings, stage};
use crate::scheduler::*;

/// Is given the tips in each player, and may change the result or refuse.
type Script = dyn Fn(&[Vec<String>; 2], &mut PairResult) -> Option<Refusal>;

pub(crate) struct Table {
    pub scheduler: Scheduler,
    pub now: Time,
    pub on_commit: Box<dyn FnMut(&Changes)>,
    pub counted: Vec<Counted>,
    pub script: Box<Script>,
    builds: Vec<Built>,
    records: BTreeMap<u64, RunRecord>,
    /// The pairs that each run or pool has had played.
    played: BTreeMap<RunId, u64>,
    bases: BTreeSet<String>,
}

/// A stage of so many games, whose commit is its number.
pub(crate) fn branch(number: u64, games: u64) -> Run {
    Run { games, kind: Kind::Match(Match::default()), ..stage(&Settings::default(), number as usize, 0, number) }
}

impl Table {
    pub(crate) fn new() -> Self {
        let mut scheduler = Scheduler::new(Time::ZERO, 1, Vec::new());
        scheduler.join(Time::ZERO, offer(1, 2)).unwrap();
        Self {
            scheduler,
            now: Time::ZERO,
            on_commit: Box::new(|_| {}),
            counted: Vec::new(),
            script: Box::new(|_, _| None),
            builds: Vec::new(),
            records: BTreeMap::new(),
            played: BTreeMap::new(),
            bases: BTreeSet::new(),
        }
    }

    fn with(branches: u64, games: u64) -> Self {
        let mut table = Self::new();
        (1..=branches).for_each(|number| table.add(number, branch(number, games), "ann"));
        table
    }

    pub(crate) fn add(&mut self, number: u64, run: Run, owner: &str) {
        let steering = Steering { priority: run.priority, ..Steering::of_new_run(RunId(number), run.games) };
        let stored = StoredRun::new(RunId(number), Arc::new(run));
        self.scheduler.load(self.now, StoredRun { owner: Some(owner.to_owned()), ..stored });
        self.scheduler.steer(self.now, steering);
    }

    /// One batch of one worker.
    pub(crate) fn step(&mut self, worker: u64) {
        self.now += SECOND / 4;
        self.scheduler.tick(self.now);
        let ticket = self.scheduler.ask_for_work(self.now, LeaseRequest { worker, skip_runs: Vec::new() }).unwrap();
        for (_, batch) in self.scheduler.answer_waiters(self.now, |other| other != ticket) {
            let Some(run) = self.scheduler.runs.get(&RunId(batch.run)) else { continue };
            let sources =
                run.definition.matchup(batch.matchup_id()).players.map(|player| player.git().unwrap().clone());
            self.bases.extend(run.id.is_pool().then(|| sources[0].commit.clone()));
            let tips =
                sources.map(|git| git.patches.iter().map(|patch| patch.tip().to_owned()).chain([git.commit]).collect());
            let mut results: Vec<_> = batch.read_pairs().unwrap().iter().map(play_level).collect();
            if let Some(refusal) = results.iter_mut().find_map(|result| (self.script)(&tips, result)) {
                let refusal = Some(RunRefusal::new(batch.run, &refusal));
                self.scheduler
                    .release(self.now, ReleaseRequest { worker, leases: vec![batch.lease], refusal, leaving: false });
                continue;
            }
            *self.played.entry(RunId(batch.run)).or_default() += results.len() as u64;
            let (play_micros, results) = (250_000 * results.len() as u64, results.iter().map(Into::into).collect());
            let report =
                ReportRequest { worker, lease: batch.lease, results, play_micros, builds: self.builds.clone() };
            self.scheduler.report(self.now, report).unwrap();
        }
        self.commit();
    }

    pub(crate) fn commit(&mut self) {
        let changes = self.scheduler.take_changes(self.now);
        (self.on_commit)(&changes);
        self.counted.extend(changes.counted);
        self.records.extend(changes.runs.into_iter().map(|record| (record.id.0, record)));
    }

    pub(crate) fn play_until(&mut self, is_done: impl Fn(&Self) -> bool) {
        let deadline = self.now + 5000 * SECOND;
        while !is_done(self) {
            assert!(self.now < deadline, "the tests are stuck");
            self.step(1);
        }
    }

    pub(crate) fn play_all(&mut self) {
        self.step(1);
        self.play_until(|table| table.records.values().all(|record| !record.state.is_active()));
    }

    /// A player that has all of these crashes in every game.
    pub(crate) fn crash_with(&mut self, together: &'static [&str]) {
        self.script = Box::new(move |tips, result| {
            result.games[0] = Game::new(2 * side_with(tips, together)? as u8, Termination::Crash, 0);
            result.games[1] = result.games[0].clone();
            None
        });
    }

    pub(crate) fn shared(&self, run: u64) -> usize {
        self.counted.iter().filter(|pair| pair.run.0 == run && pair.shared.is_some()).count()
    }

    fn have_shared(&self, one: u64, other: u64) -> bool {
        let pairs_of =
            |run: u64| self.counted.iter().filter(move |pair| pair.run.0 == run).filter_map(|pair| pair.shared);
        !pairs_of(one).collect::<BTreeSet<_>>().is_disjoint(&pairs_of(other).collect())
    }

    fn standing(&self, run: u64) -> &Standing {
        self.records[&run].standing.as_ref().unwrap()
    }

    fn assert_all_finished_without_faults(&self, games: u64) {
        for record in self.records.values() {
            assert_eq!((record.state, record.claims[0].games, record.faults), (State::Finished, games, [0, 0]));
        }
    }
}

/// Over any five pairs, the two players score alike.
fn play_level(pair: &Pair) -> PairResult {
    let score = (pair.number % 5) as u8;
    PairResult { games: [game(score / 2), game(score.div_ceil(2))], ..play(pair) }
}

fn with_sources(mut run: Run, change: impl Fn(&mut Git)) -> Run {
    for player in &mut run.players {
        let Source::Git(git) = &mut player.uci_mut().unwrap().source else { unreachable!() };
        change(git);
    }
    run
}

fn side_with(tips: &[Vec<String>; 2], wanted: &[&str]) -> Option<usize> {
    tips.iter().position(|side| wanted.iter().all(|tip| side.iter().any(|own| own == tip)))
}

fn is_pool(tips: &[Vec<String>; 2]) -> bool {
    tips.concat().len() > 2
}

#[test]
fn each_pair_counts_once_for_each_member_from_its_side_and_the_others_cancel() {
    let mut table = Table::with(5, 2000);
    // Branch 3 wins one pair in eight, and all else is level.
    table.script = Box::new(|tips, result| {
        let winner = side_with(tips, &["3"]).filter(|_| result.number / 8 % 8 == 7);
        result.games = winner.map_or([game(2), game(0)], |side| [game(2 - 2 * side as u8), game(2 - 2 * side as u8)]);
        if result.number / 8 % 2 == 0 {
            result.games = if result.number / 16 % 2 == 0 { [game(2), game(2)] } else { [game(0), game(0)] };
        }
        None
    });
    table.play_all();
    table.assert_all_finished_without_faults(2000);
    let plays: BTreeSet<_> =
        table.counted.iter().map(|pair| (pair.run, pair.shared.ok_or(pair.play.result.number))).collect();
    assert_eq!((plays.len(), table.counted.len()), (5000, 5000));
    for run in 1..=5 {
        let Pentanomial([lost, _, _, _, won]) = table.records[&run].results();
        let (lead, expected) = (won as i64 - lost as i64, if run == 3 { 125 } else { 0 });
        assert!((lead - expected).abs() <= 32, "{run} leads by {lead}");
    }
    assert!(table.played.values().sum::<u64>() < 2500, "{:?}", table.played);
}

#[test]
fn two_that_clash_are_parted_and_both_share_with_the_rest() {
    let mut table = Table::with(4, 1200);
    table.script = Box::new(|tips, _| {
        side_with(tips, &["1", "2"])?;
        let clashes = vec![Clash { tip: "2".into(), other: Some("1".into()), cause: ClashCause::Build }];
        Some(Refusal { clashes, ..Refusal::of_run("undeclared") })
    });
    table.play_until(|table| table.shared(3) > 0);
    assert_eq!(table.standing(1).parted[0].run, 2);
    table.play_all();
    table.assert_all_finished_without_faults(1200);
    assert!(!table.have_shared(1, 2) && table.have_shared(1, 3) && table.have_shared(2, 3));
}

#[test]
fn two_that_crash_together_go_on_alone_and_nobody_has_a_fault() {
    let mut table = Table::with(6, 1200);
    table.crash_with(&["2", "5"]);
    table.play_all();
    table.assert_all_finished_without_faults(1200);
    for run in 1..=6 {
        let is_culprit = [2, 5].contains(&run);
        assert_eq!(table.standing(run).alone == Some(Alone::BreaksDownInPools), is_culprit, "{run}");
        assert_eq!(table.shared(run) == 0, is_culprit, "{run}");
    }
}

#[test]
fn one_that_is_far_off_or_crashes_alone_shares_nothing() {
    let mut table = Table::with(4, 1000);
    table.script = Box::new(|tips, result| {
        match tips[0][0].as_str() {
            "1" => result.games[0] = game(0),
            "2" if result.number == 3 => result.games[0] = Game::new(0, Termination::Crash, 0),
            _ => {}
        }
        None
    });
    table.play_all();
    assert_eq!([1, 2].map(|run| table.standing(run).alone.clone()), [Some(Alone::FarOff), Some(Alone::BreaksDown)]);
    assert!(table.shared(1) + table.shared(2) == 0 && table.have_shared(3, 4));
}

#[test]
fn a_pool_that_cannot_be_played_fails_no_test() {
    for blame in [Blame::Run, Blame::Worker] {
        let mut table = Table::with(3, 1000);
        table.script = Box::new(move |tips, _| is_pool(tips).then(|| Refusal::new(blame, "no")));
        table.play_all();
        table.assert_all_finished_without_faults(1000);
    }
}

#[test]
fn workers_that_disagree_about_a_merge_end_its_pool() {
    let mut table = Table::new();
    for number in 1..=2 {
        table.add(number, with_sources(branch(number, 1000), |git| git.bench = Some(1)), "ann");
    }
    table.builds = vec![Built { bench: Some(7), core_seconds: 0.0 }];
    table.play_until(|table| table.shared(1) > 0);
    table.builds[0].bench = Some(8);
    let shared = table.shared(1);
    table.play_all();
    assert!(matches!(&table.standing(1).alone, Some(Alone::PoolFailed(why)) if why.contains("bench")));
    assert_eq!(table.shared(1), shared);
}

#[test]
fn no_pool_is_built_that_would_cost_more_than_it_saves() {
    let mut table = Table::with(2, 400);
    table.builds = vec![Built { bench: None, core_seconds: 60.0 }];
    table.play_all();
    assert_eq!(table.shared(1), 0);
}

#[test]
fn a_stopped_branch_leaves_the_builds_and_the_others_go_on_together() {
    let mut table = Table::with(4, 2000);
    table.play_until(|table| (1..=4).all(|run| table.shared(run) > 50));
    table
        .scheduler
        .steer(table.now, Steering { state: State::Stopped, steered: 1, ..Steering::of_new_run(RunId(2), 2000) });
    (0..20).for_each(|_| table.step(1));
    table.script = Box::new(|tips, _| side_with(tips, &["2"]).map(|_| panic!("the stopped branch is still played")));
    table.play_all();
    table.records.remove(&2);
    table.assert_all_finished_without_faults(2000);
    assert!([1, 3, 4].iter().all(|&run| table.shared(run) > 800));
}

#[test]
fn a_pool_has_the_newest_base_unless_a_member_has_named_its_own() {
    let mut table = Table::new();
    for (number, base, base_time, base_branch) in
        [(1, "old", 1, Some("main")), (2, "new", 2, Some("main")), (3, "tag", 3, None)]
    {
        let mut run = branch(number, 600);
        run.pooling = Some(Pooling { base_branch: base_branch.map(str::to_owned), base_time });
        let Source::Git(git) = &mut run.players[1].uci_mut().unwrap().source else { unreachable!() };
        git.commit = base.to_owned();
        table.add(number, run, "ann");
    }
    table.play_all();
    assert!(table.have_shared(1, 2) && table.shared(3) == 0);
    assert_eq!(table.bases, BTreeSet::from(["new".to_owned()]));
}

#[test]
fn a_worker_that_serves_some_runs_plays_only_pools_of_those_or_of_its_own_clone() {
    let cases = [
        ("host:engine", "ann", vec![1], false),
        ("host:engine", "ben", vec![1, 2], true),
        ("/engine", "ann", vec![1], true),
        ("/engine", "ben", vec![1], false),
    ];
    for (url, second_owner, only_runs, shares) in cases {
        let mut table = Table::new();
        table.add(1, with_sources(branch(1, 2000), |git| git.url = url.to_owned()), "ann");
        table.add(2, with_sources(branch(2, 2000), |git| git.url = url.to_owned()), second_owner);
        table.play_until(|table| table.shared(1) > 0);
        table.scheduler.join(table.now, Offer { only_runs, ..offer(2, 2) }).unwrap();
        let before = table.shared(2);
        (0..40).for_each(|_| table.step(2));
        assert_eq!(table.shared(2) > before, shares);
    }
}

#[test]
fn a_pools_time_is_charged_to_its_owners_in_equal_parts_and_priorities_hold() {
    let mut table = Table::with(1, 8000);
    table.add(2, branch(2, 8000), "ben");
    table.add(3, Run { pooling: None, ..branch(3, MAX_GAMES) }, "cat");
    table.add(4, Run { pooling: None, priority: -1, ..branch(4, MAX_GAMES) }, "ann");
    table.play_until(|table| table.shared(1) > 0);
    table.played.clear();
    (0..300).for_each(|_| table.step(1));
    let of_pools: u64 = table.played.iter().filter(|(run, _)| run.is_pool()).map(|(_, pairs)| pairs).sum();
    let ratio = of_pools as f64 / table.played[&RunId(3)] as f64;
    assert!((1.8..2.2).contains(&ratio) && !table.played.contains_key(&RunId(4)), "{:?}", table.played);
}

#[test]
fn a_second_pool_of_the_same_members_repeats_no_opening() {
    let mut table = Table::with(2, 2000);
    table.play_until(|table| table.shared(1) > 100);
    table.scheduler.leave_pools(table.now, RunId(1));
    table.play_all();
    let shared = table.counted.iter().filter(|pair| pair.run == RunId(1) && pair.shared.is_some());
    let pools: BTreeSet<_> = shared.clone().map(|pair| pair.shared.unwrap().0).collect();
    // The digest follows from the matchup and the opening.
    let games: BTreeSet<_> = shared.map(|pair| pair.play.result.digest).collect();
    assert_eq!((pools.len(), games.len()), (2, table.shared(1)));
}

#[test]
fn a_member_whose_own_pairs_are_all_out_takes_no_part_of_a_cycle() {
    let mut table = Table::with(4, 20_000);
    table.play_until(|table| table.shared(1) > 0);
    // This worker takes all but two of the member's window, and reports nothing.
    let held: Vec<u64> = table.scheduler.runs[&RunId(1)].window().free().iter().copied().skip(2).collect();
    table.scheduler.join(table.now, offer(2, 1)).unwrap();
    let lease = LeaseRecord { id: LeaseId(1), run: RunId(1), worker: WorkerId(2), pairs: held };
    table.scheduler.open_lease(table.now, &lease, RunId(1), table.now + 60 * SECOND);
    let before = [1, 2].map(|run| table.shared(run));
    (0..20).for_each(|_| table.step(1));
    assert!(table.shared(1) == before[0] && table.shared(2) > before[1]);
}
