//! Which pairs a run plays, as a pure function of its spec and of the results so far.
//!
//! Pairs are numbered as they are asked and told in that order, so neither the fleet nor a crash can change a run.

use std::collections::VecDeque;

use opposition_optimiser::stats::Pentanomial;
use opposition_optimiser::{Answer, Archived, Member, Tuner};
use serde::{Deserialize, Serialize};

use crate::openings::Opening;
use crate::spec::{Spec, Tuning};

/// Pairs of a match or verification in flight. Unlike a tune's window, it has no effect on the result.
const MATCH_WINDOW: usize = 4096;
/// The most generations of a budget whose answer and population are stored.
const SNAPSHOTS: u64 = 100;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Plan {
    tuner: Option<Tuner>,
    told: u64,
    /// What each pair from `told` on was asked for.
    pending: VecDeque<Purpose>,
    fresh_openings: u64,
    progress_is_due: bool,
    progress: Pentanomial,
    test: Test,
}

/// The games that make a run's claim: a tune's verification, or all of a match.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Test {
    most_pairs: u64,
    asked: u64,
    results: Pentanomial,
    is_decided: bool,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
enum Purpose {
    Tune,
    Progress { after_games: u64, is_last: bool },
    Verify,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Phase {
    Tune,
    Progress,
    Verify,
}

impl Phase {
    pub fn name(self) -> &'static str {
        match self {
            Self::Tune => "tune",
            Self::Progress => "progress",
            Self::Verify => "verify",
        }
    }
}

/// A pair to be played.
pub(crate) struct Job {
    pub number: u64,
    pub opening: Opening,
    pub first: Vec<f64>,
    pub second: Vec<f64>,
}

/// Something worth storing that a result brought about.
#[derive(Clone, Debug)]
pub(crate) enum Milestone {
    Generation(Snapshot),
    ProgressMatch { after_games: u64, results: Pentanomial },
}

#[derive(Clone, Debug)]
pub(crate) struct Snapshot {
    pub generation: u64,
    pub games: u64,
    pub answer: Vec<Answer>,
    pub population: Vec<Member>,
    pub archive: Vec<Archived>,
    pub forecast: Option<f64>,
}

impl Plan {
    pub fn new(spec: &Spec) -> Self {
        let most_pairs = spec.tuning.as_ref().map_or(spec.games, |tuning| tuning.verify_games) / 2;
        Self {
            tuner: spec.tuner_config().map(Tuner::new),
            told: 0,
            pending: VecDeque::new(),
            fresh_openings: 0,
            progress_is_due: false,
            progress: Pentanomial::default(),
            test: Test { most_pairs, ..Test::default() },
        }
    }

    /// A plan that takes over the answer and the history of `earlier`.
    pub fn continuing(spec: &Spec, earlier: &Self) -> Result<Self, String> {
        let (config, earlier) = spec.tuner_config().zip(earlier.tuner.as_ref()).ok_or("it is not a tune")?;
        let tuner = Tuner::continuing(config, earlier).map_err(|error| error.to_string())?;
        Ok(Self { tuner: Some(tuner), ..Self::new(spec) })
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a plan is plain data")
    }

    pub fn told(&self) -> u64 {
        self.told
    }

    /// The tuning pairs of a tune, or the most pairs of a match.
    pub fn budget(&self) -> u64 {
        self.tuner.as_ref().map_or(self.test.most_pairs, |tuner| tuner.config().pairs)
    }

    pub fn generation(&self) -> u64 {
        self.tuner.as_ref().map_or(0, Tuner::generation)
    }

    pub fn test_results(&self) -> Pentanomial {
        self.test.results
    }

    pub fn is_tuning(&self) -> bool {
        self.tuner.as_ref().is_some_and(|tuner| tuner.told() < tuner.config().pairs)
    }

    pub fn is_finished(&self) -> bool {
        !self.is_tuning() && self.pending.is_empty() && self.test_pairs_left() == 0
    }

    pub fn pairs_left(&self) -> u64 {
        self.tuner.as_ref().map_or(0, |tuner| tuner.config().pairs - tuner.told()) + self.test_pairs_left()
    }

    fn test_pairs_left(&self) -> u64 {
        if self.test.is_decided { 0 } else { self.test.most_pairs - self.test.results.pairs() }
    }

    /// The number that the next pair will get.
    pub fn asked(&self) -> u64 {
        self.told + self.pending.len() as u64
    }

    /// The phase of a pair that is asked and not yet told.
    pub fn phase(&self, number: u64) -> Option<Phase> {
        let purpose = self.pending.get(usize::try_from(number.checked_sub(self.told)?).ok()?)?;
        Some(match purpose {
            Purpose::Tune => Phase::Tune,
            Purpose::Progress { .. } => Phase::Progress,
            Purpose::Verify => Phase::Verify,
        })
    }

    /// Every pair that can be asked before another result is told.
    pub fn ask(&mut self, spec: &Spec) -> Vec<Job> {
        let mut jobs = Vec::new();
        if let Some(tuning) = &spec.tuning {
            self.ask_progress_match(spec, tuning, &mut jobs);
        }
        while let Some(trial) = self.tuner.as_mut().and_then(Tuner::ask) {
            jobs.push(self.job(Purpose::Tune, Opening::Tuning(trial.pair), (trial.first, trial.second)));
        }
        if !self.is_tuning() && !self.test.is_decided {
            let room = MATCH_WINDOW.saturating_sub(self.pending.len()) as u64;
            let pairs = room.min(self.test.most_pairs - self.test.asked);
            self.test.asked += pairs;
            self.ask_against_start(spec, (0..pairs).map(|_| Purpose::Verify), &mut jobs);
        }
        jobs
    }

    fn ask_progress_match(&mut self, spec: &Spec, tuning: &Tuning, jobs: &mut Vec<Job>) {
        let (true, Some(tuner)) = (std::mem::take(&mut self.progress_is_due), &self.tuner) else { return };
        let (after_games, pairs) = (2 * tuner.told(), tuning.progress_pairs);
        let purposes = (1..=pairs).map(|nth| Purpose::Progress { after_games, is_last: nth == pairs });
        self.ask_against_start(spec, purposes, jobs);
    }

    fn ask_against_start(&mut self, spec: &Spec, purposes: impl Iterator<Item = Purpose>, jobs: &mut Vec<Job>) {
        let mut players = None;
        for purpose in purposes {
            let players = players.get_or_insert_with(|| self.answer_and_start(spec)).clone();
            self.fresh_openings += 1;
            jobs.push(self.job(purpose, Opening::Fresh(self.fresh_openings - 1), players));
        }
    }

    fn answer_and_start(&self, spec: &Spec) -> (Vec<f64>, Vec<f64>) {
        let answer = self.tuner.as_ref().map(Tuner::answer).unwrap_or_default();
        let players = spec.parameters().iter().zip(answer);
        players.map(|(parameter, answer)| (crate::spec::playable(parameter, answer.value), parameter.start)).unzip()
    }

    fn job(&mut self, purpose: Purpose, opening: Opening, (first, second): (Vec<f64>, Vec<f64>)) -> Job {
        let number = self.asked();
        self.pending.push_back(purpose);
        Job { number, opening, first, second }
    }

    /// Takes the half-points of the oldest pair in flight. An SPRT's verdict gives up all later ones.
    pub fn tell(&mut self, spec: &Spec, score: u8) -> Option<Milestone> {
        let purpose = self.pending.pop_front().expect("only a pair that was asked has a result");
        self.told += 1;
        match purpose {
            Purpose::Tune => self.tell_tuner(spec, score),
            Purpose::Progress { after_games, is_last } => {
                self.progress.add(score);
                is_last.then(|| Milestone::ProgressMatch { after_games, results: std::mem::take(&mut self.progress) })
            }
            Purpose::Verify => {
                self.test.results.add(score);
                if spec.sprt.is_some_and(|sprt| sprt.verdict(&self.test.results).is_some()) {
                    self.test.is_decided = true;
                    self.pending.clear();
                }
                None
            }
        }
    }

    fn tell_tuner(&mut self, spec: &Spec, score: u8) -> Option<Milestone> {
        let (tuner, tuning) = self.tuner.as_mut().zip(spec.tuning.as_ref())?;
        tuner.tell(tuner.told(), score).expect("results are checked, and told in order");
        let (told, budget, step) = (tuner.told(), tuner.config().pairs, tuning.method.step());
        self.progress_is_due = told < budget && told % Tuning::progress_interval(budget) == 0;

        let generation = tuner.generation();
        let stride = (budget / step).div_ceil(SNAPSHOTS);
        let is_stored = told % step == 0 && (generation == 1 || generation % stride == 0 || told == budget);
        is_stored.then(|| {
            Milestone::Generation(Snapshot {
                generation,
                games: 2 * told,
                answer: tuner.answer(),
                population: tuner.population(),
                archive: tuner.archive(),
                forecast: tuner.forecast(told),
            })
        })
    }

    /// Raises the budget. A tune gives up its verification, since the answer is about to change.
    pub fn extend(&mut self, pairs: u64) {
        let was_tuning = self.is_tuning();
        let Some(tuner) = &mut self.tuner else {
            self.test.most_pairs = pairs;
            return;
        };
        tuner.extend(pairs);
        if !was_tuning {
            self.test = Test { most_pairs: self.test.most_pairs, ..Test::default() };
            self.pending.retain(|purpose| !matches!(purpose, Purpose::Verify));
        }
    }
}
