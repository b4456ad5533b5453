//! Builds and tries engines on the machine that submits a run.

use std::cell::{OnceCell, RefCell};
use std::path::{Path, PathBuf};

use opposition_model::{Git, Refusal};
use opposition_play::Cache;
use opposition_play::git;
use opposition_play::preflight::{Candidate, Memory, Report};
use opposition_play::uci::{EngineLog, Launch};

use super::book::{BookSource, BookText};
use super::engines::{Built, Conditions, Declarations, Engines, Examination, Subject, usual_reference_nps};
use crate::{Draft, SpecError};

/// Where a [`Draft`](crate::Draft) has its engines built and tried.
pub struct Machine {
    cache_folder: PathBuf,
    engine_log: Option<EngineLog>,
    /// Of the worker that this machine runs. `None` is one on every core.
    threads: Option<usize>,
    announce_build: fn(&Git),
    /// Many tests may have one base.
    builds: Known<(Git, Option<PathBuf>), Built>,
    /// Each with the warnings about it.
    books: Known<Option<BookSource>, (Option<BookText>, Vec<String>)>,
    reference_nps: OnceCell<u64>,
    trials: Memory,
    /// Engines that have been identified, and wait for their trial. Starting one often takes longer than trying it.
    started: RefCell<Vec<(Launch, Candidate)>>,
}

/// Answers and refusals that take long to work out, by their questions.
type Known<Question, Answer> = RefCell<Vec<(Question, Result<Answer, SpecError>)>>;

fn recall<Q: PartialEq, A: Clone>(
    known: &Known<Q, A>,
    question: Q,
    work_out: impl FnOnce() -> Result<A, SpecError>,
) -> Result<A, SpecError> {
    if let Some((_, answer)) = known.borrow().iter().find(|(earlier, _)| *earlier == question) {
        return answer.clone();
    }
    let answer = work_out();
    known.borrow_mut().push((question, answer.clone()));
    answer
}

impl Machine {
    /// Builds are kept in `cache_folder`, where a worker of this machine finds them.
    pub fn new(cache_folder: PathBuf) -> Self {
        Self {
            cache_folder,
            engine_log: None,
            threads: None,
            announce_build: |_| {},
            builds: Known::default(),
            books: Known::default(),
            reference_nps: OnceCell::new(),
            trials: Memory::default(),
            started: RefCell::default(),
        }
    }

    #[must_use]
    pub fn with_engine_log(self, engine_log: Option<EngineLog>) -> Self {
        Self { engine_log, ..self }
    }

    /// Clocks are then meant for this machine with so many cores busy, so that a worker here plays them as they are.
    #[must_use]
    pub fn playing_on(self, threads: usize) -> Self {
        Self { threads: Some(threads), ..self }
    }

    /// As [`Cache::announcing_builds`].
    #[must_use]
    pub fn announcing_builds(self, announce_build: fn(&Git)) -> Self {
        Self { announce_build, ..self }
    }

    fn build_or_find(&self, source: &Git, network: Option<&Path>) -> Result<Built, SpecError> {
        let cache = Cache::open(&self.cache_folder).map_err(SpecError::from_other)?;
        let cache = self.threads.into_iter().fold(cache, Cache::building_on).announcing_builds(self.announce_build);
        let build = git::build_in(source, network, &cache).map_err(|error| self.keep_log(&source.commit, &error))?;
        Ok(Built {
            program: build.program,
            bench: build.bench,
            bench_in_message: build.bench_in_message,
            subject: Some(build.subject),
            committed_network_hash: build.committed_network_hash,
        })
    }

    /// The cause is short. The log, which may have thousands of lines, goes to a file.
    fn keep_log(&self, commit: &str, refusal: &Refusal) -> SpecError {
        let file = self.cache_folder.join(format!("failed-{commit:.10}.log"));
        if refusal.log.is_empty() || std::fs::write(&file, &refusal.log).is_err() {
            return SpecError::from_other(refusal);
        }
        SpecError::new(format!("{refusal}; the whole log is in {}", file.display()))
    }

    fn start(&self, launch: &Launch) -> Result<Candidate, SpecError> {
        let mut launch = launch.clone();
        launch.log.clone_from(&self.engine_log);
        Candidate::start(launch).map_err(SpecError::from_other)
    }

    /// With one, the engine's process is left to answer for the next stage or test.
    fn earlier_report(&self, subject: &Subject, conditions: &Conditions) -> Option<Report> {
        let Conditions { ranges: [], cheaper_limits: [], needs_scores: false, chess960 } = *conditions else {
            return None;
        };
        let started = self.started.borrow();
        let (_, candidate) = started.iter().find(|(launch, _)| is_same_process(launch, subject.launch))?;
        self.trials.report_on(candidate, subject.player, subject.limit, subject.network, chess960)
    }

    fn take_or_start(&self, launch: &Launch) -> Result<Candidate, SpecError> {
        let mut started = self.started.borrow_mut();
        match started.iter().position(|(earlier, _)| is_same_process(earlier, launch)) {
            Some(index) => Ok(started.remove(index).1),
            None => self.start(launch),
        }
    }
}

impl Engines for Machine {
    fn reference_nps(&self) -> u64 {
        *self.reference_nps.get_or_init(|| self.threads.map_or_else(usual_reference_nps, opposition_play::measure_nps))
    }

    fn pin(&self, url: &str, revision: &str) -> Result<String, SpecError> {
        git::resolve(url, revision).map_err(SpecError::from_other)
    }

    fn book(&self, draft: &Draft, warnings: &mut Vec<String>) -> Result<Option<BookText>, SpecError> {
        let read = || {
            let mut warnings = Vec::new();
            BookText::of_file(draft, &mut warnings).map(|book| (book, warnings))
        };
        let (book, about_it) = recall(&self.books, BookText::source(draft), read)?;
        warnings.extend(about_it);
        Ok(book)
    }

    fn build(&self, source: &Git, network: Option<&Path>) -> Result<Built, SpecError> {
        recall(&self.builds, (source.clone(), network.map(Path::to_owned)), || self.build_or_find(source, network))
    }

    fn identify(&self, launch: &Launch) -> Result<Declarations, SpecError> {
        if !self.started.borrow().iter().any(|(earlier, _)| is_same_process(earlier, launch)) {
            let candidate = self.start(launch)?;
            self.started.borrow_mut().push((launch.clone(), candidate));
        }
        let started = self.started.borrow();
        let (_, candidate) =
            started.iter().find(|(earlier, _)| is_same_process(earlier, launch)).expect("it has started");
        let identity = candidate.identity().clone();
        let names = identity.options.iter().map(|option| &option.name);
        let real_ranges = names.filter_map(|name| Some((name.clone(), candidate.real_range(name)?))).collect();
        Ok(Declarations { identity, real_ranges })
    }

    fn examine(&self, subjects: &[Subject], conditions: &Conditions) -> Result<Examination, SpecError> {
        let distinct = match subjects {
            [first, second] if is_same_player(first, second) => &subjects[..1],
            _ => subjects,
        };
        let is_subject = |launch: &Launch| subjects.iter().any(|subject| is_same_process(launch, subject.launch));
        self.started.borrow_mut().retain(|(launch, _)| is_subject(launch));
        let trial_of = |subject: &Subject| match self.earlier_report(subject, conditions) {
            Some(report) => Ok(Trial::Made(Box::new(report))),
            None => self.take_or_start(subject.launch).map(|candidate| Trial::Due(Box::new(candidate))),
        };
        let trials = distinct.iter().map(trial_of).collect::<Result<Vec<_>, _>>()?;
        let memory = &self.trials;
        let results = std::thread::scope(|scope| {
            let trials = trials.into_iter().zip(distinct);
            let threads: Vec<_> = trials
                .map(|(trial, subject)| scope.spawn(move || try_out(trial, subject, conditions, memory)))
                .collect();
            threads
                .into_iter()
                .map(|thread| thread.join().expect("a trial does not panic"))
                .collect::<Result<Vec<_>, _>>()
        })?;
        let (reports, sensible_limits): (Vec<Report>, Vec<usize>) = results.into_iter().unzip();
        let both = reports.first().zip(reports.last()).filter(|_| subjects.len() == 2);
        Ok(Examination {
            warning: both.and_then(|(first, second)| first.warning_if_alike(second)),
            // Two subjects that are the same player share one trial.
            findings: reports.iter().cycle().take(subjects.len()).map(|report| report.findings.clone()).collect(),
            sensible_limits: sensible_limits.into_iter().min().unwrap_or(0),
        })
    }
}

enum Trial {
    Made(Box<Report>),
    Due(Box<Candidate>),
}

/// Also returns at how many of the cheaper limits the engine plays sensibly.
fn try_out(
    trial: Trial,
    subject: &Subject,
    conditions: &Conditions,
    memory: &Memory,
) -> Result<(Report, usize), SpecError> {
    let candidate = match trial {
        Trial::Made(report) => return Ok((*report, 0)),
        Trial::Due(candidate) => candidate,
    };
    let trial =
        candidate.into_trial(subject.player, subject.limit, subject.network, conditions.ranges, conditions.chess960);
    let mut trial = trial.map_err(SpecError::from_other)?;
    let report = memory.examine(&mut trial).map_err(SpecError::from_other)?;
    if conditions.needs_scores && report.lacks_scores() {
        return Err(SpecError::new(format!(
            "{} prints no scores, so its games cannot be training data; have it print `info score cp N` before each \
             `bestmove`",
            subject.player.name
        )));
    }
    Ok((report, conditions.cheaper_limits.iter().take_while(|limit| trial.plays_sensibly_at(limit)).count()))
}

fn is_same_process(one: &Launch, other: &Launch) -> bool {
    one.program == other.program && one.args == other.args && one.dir == other.dir
}

fn is_same_player(one: &Subject, other: &Subject) -> bool {
    is_same_process(one.launch, other.launch)
        && one.network == other.network
        && one.player.options == other.player.options
        && one.limit == other.limit
}
