//! Whether searches repeat, and whether the parameters change them.

use std::time::{Duration, Instant};

use opposition_proto::Limit;

use super::Findings;
use super::probe::{Mishap, Probe};
use crate::play::threads;
use crate::uci::{EngineError, SearchReport};

/// Each comparison plays this many short games, or as many as fit in its time.
const OPENINGS: u64 = 4;
const FEWEST_OPENINGS: u64 = 2;
const PLIES: usize = 8;
const COMPARISON_TIME: Duration = Duration::from_millis(400);
/// The time for trying parameters one by one.
const SINGLES_TIME: Duration = Duration::from_millis(1500);
const NAMED_PARAMETERS: usize = 10;

pub(super) fn check(engine: &mut Probe, limit: &Limit, findings: &mut Findings) {
    let subject = engine.subject;
    let (name, is_timed) = (subject.name, subject.player.limit.is_some_and(|limit| limit.is_timed()));
    if threads(subject.player) > 1 || (is_timed && subject.parameters.is_empty()) {
        return;
    }
    let mut stage = "start values";
    let checked = Comparer { engines: [engine, &mut subject.engine()], limit }.run(&mut stage, &mut findings.warnings);
    match checked {
        Ok(repeats) => findings.deterministic = repeats && !is_timed,
        Err(Mishap::Engine(EngineError::Timeout)) if is_timed => {
            findings.warnings.push(format!("{name} gave no move at {limit}, so its parameters' effect is unchecked"));
        }
        Err(mishap) => {
            findings
                .warnings
                .push(format!("at {limit} with its {stage}, {name} {mishap}; each such fault loses a game"));
        }
    }
}

/// Two processes with different pasts, so that state which survives `ucinewgame` shows as a difference.
struct Comparer<'a, 'b> {
    engines: [&'a mut Probe<'b>; 2],
    limit: &'a Limit,
}

impl Comparer<'_, '_> {
    /// Returns whether searches repeat. Keeps `stage` up to date, for the message if the engine fails.
    fn run(&mut self, stage: &mut &'static str, warnings: &mut Vec<String>) -> Result<bool, Mishap> {
        let subject = self.engines[0].subject;
        let start = subject.values(|range| range.start);
        let [lowest, highest] = [subject.values(|range| range.min), subject.values(|range| range.max)];
        let stages = [("start values", &start), ("lowest values", &lowest), ("highest values", &highest)];
        for (name, values) in stages.into_iter().take(if subject.parameters.is_empty() { 1 } else { 3 }) {
            *stage = name;
            if self.differ([values, values])? {
                warnings.extend(self.kept_state(values)?);
                // When searches differ anyway, a difference says nothing about the parameters.
                return Ok(false);
            }
        }
        if subject.parameters.is_empty() {
            return Ok(true);
        }
        *stage = "parameters at their extremes";
        let (name, limit) = (subject.name, self.limit);
        if !self.differ([&lowest, &highest])? {
            warnings.push(format!(
                "{name} seems to ignore its parameters: the lowest and the highest values give the same search \
                 at {limit}; unless they only manage time, check that `setoption` reaches them"
            ));
        } else if subject.parameters.len() > 1 {
            warnings.extend(self.idle_parameters(&start)?);
        }
        Ok(true)
    }

    /// Tells an engine that remembers earlier games from one that is random.
    fn kept_state(&self, values: &[f64]) -> Result<Option<String>, Mishap> {
        let subject = self.engines[0].subject;
        if subject.uci().restart {
            return Ok(None);
        }
        let [mut one, mut other] = [(); 2].map(|()| subject.restarting_engine());
        let is_random = Comparer { engines: [&mut one, &mut other], limit: self.limit }.differ([values, values])?;
        Ok((!is_random).then(|| {
            format!(
                "{} keeps state from game to game despite `ucinewgame`, perhaps scores cached under earlier values; \
                 set `restart` for it, or clear that state",
                subject.name
            )
        }))
    }

    fn idle_parameters(&mut self, start: &[f64]) -> Result<Option<String>, Mishap> {
        let parameters = self.engines[0].subject.parameters;
        let (started, mut tried, mut idle) = (Instant::now(), 0, Vec::new());
        for (index, range) in parameters.iter().enumerate().take_while(|_| started.elapsed() < SINGLES_TIME) {
            let (mut low, mut high) = (start.to_vec(), start.to_vec());
            (low[index], high[index]) = (range.min, range.max);
            tried += 1;
            if !self.differ([&low, &high])? {
                idle.push(format!("`{}`", range.name));
            }
        }
        if idle.is_empty() {
            return Ok(None);
        }
        let mut names = idle[..idle.len().min(NAMED_PARAMETERS)].join(", ");
        if idle.len() > NAMED_PARAMETERS {
            names += &format!(" and {} more", idle.len() - NAMED_PARAMETERS);
        }
        Ok(Some(format!(
            "the extremes of {names} give the same search in openings at {} ({tried} of {} parameters tried); \
             that is expected only of what matters deeper, in endings or on a clock",
            self.limit,
            parameters.len()
        )))
    }

    /// Whether the two processes, given these values, ever disagree on a move, score, depth or node count.
    fn differ(&mut self, values: [&[f64]; 2]) -> Result<bool, Mishap> {
        let started = Instant::now();
        for opening in
            (0..OPENINGS).take_while(|&opening| opening < FEWEST_OPENINGS || started.elapsed() < COMPARISON_TIME)
        {
            for (engine, values) in self.engines.iter_mut().zip(values) {
                engine.new_game(opening, values)?;
            }
            for _ in 0..PLIES {
                if self.play(0)? != self.play(1)? {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    fn play(&mut self, engine: usize) -> Result<Option<SearchReport>, Mishap> {
        let engine = &mut self.engines[engine];
        Ok(engine.play(self.limit, engine.patience(), |_| false)?.map(|search| search.report))
    }
}
