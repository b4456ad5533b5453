//! Keeps the queue full, and moves tests from stage to stage as the store does.

use std::collections::BTreeMap;
use std::sync::Arc;

use opposition_model::stats::{Model, Sprt, Verdict};
use opposition_model::status::{Alone, Claim, State};
use opposition_model::*;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;

use super::branches::{Branch, commit};
use super::settings::{Branches, Findings, Settings};
use crate::scheduler::ids::{RunId, Time};
use crate::scheduler::state::Scheduler;
use crate::scheduler::stored::{Steering, StoredRun};

/// Of a game of each stage.
const COSTS: [u64; 2] = [1, 5];

pub(super) struct Queue {
    settings: Settings,
    pub branches: Vec<Branch>,
    pub findings: Findings,
    /// By the run of their present stage.
    open: BTreeMap<RunId, Test>,
    last_run: u64,
    steps: u64,
    random: Pcg64,
}

struct Test {
    branch: usize,
    family: RunId,
    stage: usize,
    may_share: bool,
    queued_at: Time,
    /// Of its stages that have ended.
    core_seconds_alone: f64,
}

impl Queue {
    pub(super) fn new(settings: &Settings) -> Self {
        Self {
            settings: settings.clone(),
            branches: vec![Branch::default()],
            findings: Findings::default(),
            open: BTreeMap::new(),
            last_run: 0,
            steps: 0,
            random: Pcg64::seed_from_u64(settings.seed),
        }
    }

    pub(super) fn advance(&mut self, now: Time, scheduler: &mut Scheduler) {
        self.steps += 1;
        self.restart_suspects(now, scheduler);
        // Records take long to work out, and only those of ended runs are read.
        if self.steps.is_multiple_of(256) || self.open.keys().any(|run| !scheduler.runs[run].state().is_active()) {
            for record in scheduler.take_changes(now).runs.into_iter().filter(|record| !record.state.is_active()) {
                scheduler.unload(now, record.id);
                if let Some(test) = self.open.remove(&record.id) {
                    self.end_stage(now, test, &record.claims[0], scheduler);
                }
            }
        }
        while self.open.len() < self.settings.open_tests {
            let test = Test {
                branch: self.branches.len(),
                family: RunId(self.last_run + 1),
                stage: 0,
                may_share: self.settings.is_pooled,
                queued_at: now,
                core_seconds_alone: self.settings.seconds_of_a_build,
            };
            self.branches.push(Branch::draw(&self.settings, &mut self.random));
            self.begin_stage(now, test, scheduler);
        }
    }

    /// One that is suspected of crashes in shared games starts again alone.
    fn restart_suspects(&mut self, now: Time, scheduler: &mut Scheduler) {
        let is_suspect = |run: &RunId, test: &mut Test| {
            let alone = scheduler.runs[run].standing.as_ref().and_then(|standing| standing.alone.as_ref());
            test.may_share && alone == Some(&Alone::BreaksDownInPools)
        };
        for (run, test) in self.open.extract_if(.., is_suspect).collect::<Vec<_>>() {
            scheduler.unload(now, run);
            self.begin_stage(now, Test { may_share: false, ..test }, scheduler);
        }
    }

    fn begin_stage(&mut self, now: Time, test: Test, scheduler: &mut Scheduler) {
        self.last_run += 1;
        let (run, mut definition) =
            (RunId(self.last_run), stage(&self.settings, test.branch, test.stage, self.random.next_u64()));
        definition.pooling.take_if(|_| !test.may_share);
        let games_total = definition.games;
        let stored = StoredRun::new(run, Arc::new(definition));
        scheduler.load(now, StoredRun { family: Some(test.family), ..stored });
        scheduler.steer(now, Steering::of_new_run(run, games_total));
        self.open.insert(run, test);
    }

    fn end_stage(&mut self, now: Time, mut test: Test, claim: &Claim, scheduler: &mut Scheduler) {
        test.core_seconds_alone += self.cost(&test, claim.games);
        let has_passed = claim.verdict() == Some(Verdict::H1);
        if has_passed && test.stage == 0 && self.settings.branches == Branches::Usual {
            return self.begin_stage(now, Test { stage: 1, ..test }, scheduler);
        }
        let Settings { workers, cores_of_a_worker, open_tests, upper_bound, .. } = self.settings;
        let own_cores = workers as f64 * f64::from(cores_of_a_worker) / open_tests as f64;
        let wait = (now - test.queued_at).as_secs_f64() / (test.core_seconds_alone / own_cores);
        let (findings, branch) = (&mut self.findings, self.branches[test.branch]);
        findings.verdicts += 1;
        findings.core_seconds_alone += test.core_seconds_alone;
        findings.longest_wait = findings.longest_wait.max(wait);
        if branch.chance_to_crash > 0.0 {
            findings.broken += 1;
            findings.broken_passed += u64::from(has_passed);
            return;
        }
        findings.wrongly_blamed += u64::from(claim.fails_by_faults);
        if let Some(bound) = [0.0, upper_bound].iter().position(|&bound| bound == branch.strength) {
            findings.at_bounds[bound] += 1;
            findings.wrong[bound] += u64::from(has_passed != (bound == 1));
        }
    }

    fn cost(&self, test: &Test, games: u64) -> f64 {
        (games * COSTS[test.stage]) as f64 * self.settings.seconds_of_a_game
    }

    /// The tests that are still open have had their part of the CPU time too.
    pub(super) fn finish(mut self, scheduler: &Scheduler) -> Findings {
        for (run, test) in &self.open {
            let so_far = self.cost(test, 2 * scheduler.runs[run].results().pairs());
            self.findings.core_seconds_alone += test.core_seconds_alone + so_far;
        }
        self.findings
    }
}

/// Its time for a move stands for the cost of its games.
pub(in crate::scheduler) fn stage(settings: &Settings, branch: usize, stage: usize, seed: u64) -> Run {
    let player = |branch: usize| {
        let git = Git { url: "engine".to_owned(), commit: commit(branch), ..Git::default() };
        Player::new(commit(branch), Engine::Uci(Uci::new(Source::Git(git))))
    };
    let sprt = Sprt::new(0.0, settings.upper_bound, Model::Normalised).expect("the settings have a valid bound");
    Run {
        format: Run::FORMAT,
        name: commit(branch),
        seed,
        priority: 0,
        games: MAX_GAMES,
        players: [player(branch), player(0)],
        limit: Limit { move_time_ms: Some(COSTS[stage] as u32), ..Limit::default() },
        rules: Rules::default(),
        arbiter_version: ARBITER,
        openings: Openings::Generated,
        deterministic: false,
        keep_all_games: false,
        kind: Kind::Match(Match { sprt: Some(sprt) }),
        pooling: Some(Pooling::default()),
        origin: Origin::default(),
    }
}

impl Steering {
    pub(in crate::scheduler) fn of_new_run(run: RunId, games_total: u64) -> Self {
        let state = State::Queued;
        Self { run, state, games_total, steered: 0, redo: false, needs_replay: false, priority: 0, is_cut_short: false }
    }
}
