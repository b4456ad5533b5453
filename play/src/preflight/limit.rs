//! Whether an engine keeps to its limit, and how long its games will take.

use std::ops::RangeInclusive;
use std::time::{Duration, Instant};

use opposition_model::{Clock, Limit};
use serde::{Deserialize, Serialize};

use super::probe::{Probe, ProbeFault, Search, Subject, opening};
use super::{Findings, PreflightError};
use crate::budget::Budget;
use crate::error::one_line;
use crate::uci::{EngineError, SearchReport};

const TYPICAL_PLIES: f64 = 130.0;
/// No further search starts after this long.
const SAMPLING_TIME: Duration = Duration::from_millis(700);
/// Small node limits go wrong only in some positions, so a busy machine must not cut their sample short.
const SMALL_NODE_LIMITS: RangeInclusive<u64> = 1..=5000;
const SMALL_LIMIT_SAMPLING_TIME: Duration = Duration::from_secs(3);
const OPENINGS: u64 = 6;
const PLIES: usize = 10;

/// Larger limits are tried at these, and the time extrapolated.
const MOST_NODES: u64 = 200_000;
const GREATEST_DEPTH: u32 = 9;
const LONGEST_MOVE_MS: u32 = 100;
const LONGEST_CLOCK_MS: u64 = 1000;
const TIME_FACTOR_PER_PLY: f64 = 1.8;

/// Engines look at their node count only now and then, so any of them may pass it by this many.
const NODE_TOLERANCE: u64 = 4096;
/// An engine with a soft limit finishes the depth that it is in. It usually stays within this multiple of the limit.
const SOFT_LIMIT_FACTOR: u64 = 4;
/// An engine that reports this many depths beyond its node limit is not going to stop.
const DEPTHS_BEYOND_LIMIT: u32 = 3;

const NO_MOVE: [&str; 3] = ["(none)", "0000", ""];

/// The limits under which the remaining checks search.
const QUICK_NODES: u64 = 5000;
const QUICK_DEPTH: u32 = 5;

/// The searches by which the limit was checked.
pub(super) struct Sample {
    /// The run's limit, or a shorter one of its kind.
    pub limit: Limit,
    pub reports: Vec<SearchReport>,
    pub pace: Pace,
    /// The engine is too unsteady for more checks.
    pub had_fault: bool,
}

#[derive(Default)]
struct Observations {
    searches: Vec<Search>,
    new_game_times: Vec<Duration>,
    /// How a search went past the limit so far that we ended it.
    runaway: Option<String>,
}

pub(super) fn check(subject: &Subject, probe: &mut Probe, findings: &mut Findings) -> Result<Sample, PreflightError> {
    let name = subject.name();
    let limit = subject.limit;
    if !limit.is_given() {
        return Err(PreflightError::new(format!("{name} has no limit; give it --nodes, --depth or --tc")));
    }
    let tried = shortened(&limit);
    let mut seen = Observations::default();
    let sampled = observe(subject, probe, &tried, &mut seen);
    let remedy = if limit.is_timed() { "use --depth or --nodes instead" } else { other_limits(&limit) };
    match &sampled {
        Err(ProbeFault::Engine(EngineError::Timeout)) if seen.searches.is_empty() => {
            let message = format!("{name} gave no move at {tried}, so it hangs or ignores that limit; {remedy}");
            return Err(PreflightError::new(message));
        }
        Err(ProbeFault::IllegalMove { played, fen }) if limit.nodes.is_some() && NO_MOVE.contains(&played.as_str()) => {
            return Err(PreflightError::new(format!("{name} finds no move within {tried} in {fen}; {remedy}")));
        }
        Err(fault) if seen.searches.is_empty() => {
            let message = format!("in its first search, {name} {fault}; mend the engine or its options");
            return Err(PreflightError::new(message));
        }
        Err(fault) => findings.warnings.push(format!("in a trial game, {name} {fault}; each such fault loses a game")),
        Ok(()) => {}
    }
    if let Some(how) = seen.runaway.take().or_else(|| disobedience(&tried, &seen.searches)) {
        return Err(PreflightError::new(format!("{name} does not keep to {tried}: it {how}; {remedy}")));
    }
    findings.warnings.extend(looseness(&tried, &seen.searches).map(|how| format!("at {tried}, {name} {how}")));
    if let Some(line) = probe.stray_move() {
        let line = one_line(line, 30);
        findings.warnings.push(format!("{name} sent `{line}` without being asked; such a move is dropped"));
    }
    let pace = Pace::of(&seen);
    findings.seconds_per_game = pace.seconds_per_game(&limit);
    let reports = seen.searches.into_iter().map(|search| search.report).collect();
    Ok(Sample { limit: tried, reports, pace, had_fault: sampled.is_err() })
}

/// An untimed limit of the run's kind, for the checks that compare many searches.
pub(super) fn quick(limit: &Limit) -> Limit {
    let nodes = limit.nodes.map(|nodes| nodes.min(QUICK_NODES));
    let depth = match (nodes, limit.depth) {
        (None, None) => Some(QUICK_DEPTH),
        (_, depth) => depth.map(|depth| depth.min(QUICK_DEPTH)),
    };
    Limit { nodes, depth, ..Limit::default() }
}

fn other_limits(limit: &Limit) -> &'static str {
    if limit.nodes.is_some() {
        "limit it by a depth (--depth 6) or a clock (--tc 1+0.01) instead"
    } else {
        "limit it by nodes (--nodes 5000) or a clock (--tc 1+0.01) instead"
    }
}

pub(super) fn shortened(limit: &Limit) -> Limit {
    Limit {
        nodes: limit.nodes.map(|nodes| nodes.min(MOST_NODES)),
        depth: limit.depth.map(|depth| depth.min(GREATEST_DEPTH)),
        move_time_ms: limit.move_time_ms.map(|time_ms| time_ms.min(LONGEST_MOVE_MS)),
        clock: limit.clock.map(|clock| Clock {
            base_ms: clock.base_ms.min(LONGEST_CLOCK_MS),
            increment_ms: clock.increment_ms.min(LONGEST_CLOCK_MS / 100),
            ..clock
        }),
    }
}

fn observe(subject: &Subject, probe: &mut Probe, limit: &Limit, seen: &mut Observations) -> Result<(), ProbeFault> {
    let is_small = limit.nodes.is_some_and(|nodes| SMALL_NODE_LIMITS.contains(&nodes));
    let deadline = Instant::now() + if is_small { SMALL_LIMIT_SAMPLING_TIME } else { SAMPLING_TIME };
    for index in 0..OPENINGS {
        let started = Instant::now();
        probe.new_game(&subject.start_values())?;
        seen.new_game_times.push(started.elapsed());
        probe.set_up(opening(index));
        for _ in 0..PLIES {
            let mut watch = RunawayWatch::default();
            let gives_up = |report: &SearchReport| {
                seen.runaway = watch.judge(limit, report);
                seen.runaway.is_some()
            };
            let Some(search) = probe.play_watched(limit, gives_up)? else { break };
            seen.searches.push(search);
            if seen.runaway.is_some() || Instant::now() > deadline {
                return Ok(());
            }
        }
    }
    Ok(())
}

/// Follows one search, to tell a soft limit from one that is ignored.
#[derive(Default)]
struct RunawayWatch {
    last_depth: u32,
    depths_beyond_limit: u32,
}

impl RunawayWatch {
    fn judge(&mut self, limit: &Limit, report: &SearchReport) -> Option<String> {
        let is_beyond_limit = limit.nodes.is_some_and(|nodes| report.nodes > nodes * 3 / 2 + NODE_TOLERANCE);
        self.depths_beyond_limit += u32::from(is_beyond_limit && report.depth > self.last_depth);
        self.last_depth = report.depth;
        if self.depths_beyond_limit >= DEPTHS_BEYOND_LIMIT {
            Some(format!("searched {} nodes or more", report.nodes))
        } else if limit.depth.is_some_and(|depth| report.depth > 2 * depth + 2) {
            Some(format!("went on to depth {}", report.depth))
        } else {
            None
        }
    }
}

fn disobedience(limit: &Limit, searches: &[Search]) -> Option<String> {
    let nodes = limit.nodes?;
    let node_counts = || searches.iter().map(|search| search.report.nodes);
    let usual_nodes = median(node_counts())?;
    if usual_nodes > SOFT_LIMIT_FACTOR * nodes + NODE_TOLERANCE {
        return Some(format!("usually searched {usual_nodes} nodes or more"));
    }
    // An engine that does not know `go nodes` may take it for a search without time.
    let only_nodes = *limit == Limit::of_nodes(nodes);
    let most_nodes = node_counts().max()?;
    let is_shallow = searches.iter().all(|search| search.report.depth == 1);
    let falls_short = only_nodes && is_shallow && (1..nodes / 2).contains(&most_nodes);
    falls_short.then(|| format!("always stopped after depth 1 and at most {most_nodes} nodes"))
}

/// What is worth a warning, but may be meant.
fn looseness(limit: &Limit, searches: &[Search]) -> Option<String> {
    let allowance = Budget::unscaled(limit).allowance();
    let longest = searches.iter().map(|search| search.time).max()?;
    let most_nodes = searches.iter().map(|search| search.report.nodes).max()?;
    if allowance.is_some_and(|allowance| longest > allowance) {
        Some(format!("took {} ms over a move, which would lose on time", longest.as_millis()))
    } else if limit.nodes.is_some_and(|nodes| most_nodes > nodes * 3 / 2) {
        Some(format!(
            "searched up to {most_nodes} nodes, as under a soft limit; if that matters, {}",
            other_limits(limit)
        ))
    } else {
        None
    }
}

/// The seconds that the engine takes under its [`shortened`] limit.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Pace {
    per_move: f64,
    per_new_game: f64,
}

impl Pace {
    fn of(seen: &Observations) -> Self {
        // Medians, since the first searches warm the engine up and a busy machine delays a few of the others.
        let per_move = median(seen.searches.iter().map(|search| search.time)).unwrap_or_default().as_secs_f64();
        let per_new_game = median(seen.new_game_times.iter().copied()).unwrap_or_default().as_secs_f64();
        Self { per_move, per_new_game }
    }

    pub(super) fn seconds_per_game(self, limit: &Limit) -> f64 {
        let (Self { per_move, per_new_game }, tried) = (self, shortened(limit));
        let by_nodes = limit.nodes.zip(tried.nodes).map(|(nodes, tried)| per_move * nodes as f64 / tried as f64);
        let further_plies = limit.depth.zip(tried.depth).map(|(depth, tried)| (depth - tried).min(40));
        let by_depth = further_plies.map(|plies| per_move * TIME_FACTOR_PER_PLY.powi(plies as i32));
        let by_move_time = limit.move_time_ms.map(|time_ms| f64::from(time_ms) / 1000.0);
        let by_clock = limit.clock.map(|clock| {
            let moves_per_base = clock.moves.map_or(TYPICAL_PLIES / 2.0, f64::from);
            (clock.base_ms as f64 / moves_per_base + clock.increment_ms as f64) / 1000.0
        });
        let per_ply = [by_nodes, by_depth, by_move_time, by_clock].into_iter().flatten().fold(f64::MAX, f64::min);
        TYPICAL_PLIES * per_ply + 2.0 * per_new_game
    }
}

pub(super) fn median<T: Ord + Copy>(values: impl Iterator<Item = T>) -> Option<T> {
    let mut values: Vec<T> = values.collect();
    values.sort();
    values.get(values.len() / 2).copied()
}
