//! Whether an engine keeps to its limit, and how long its games will take.

use std::ops::RangeInclusive;
use std::time::{Duration, Instant};

use opposition_proto::{Clock, Limit};

use super::probe::{Mishap, Probe, Search};
use super::{Findings, PreflightError};
use crate::play::Budget;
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

/// Engines look at their node count only now and then, so they may pass it by half and by this many more.
const NODE_TOLERANCE: u64 = 4096;
/// What a busy machine may add to a timed search.
const TIME_TOLERANCE: Duration = Duration::from_secs(2);

const NO_MOVE: [&str; 3] = ["(none)", "0000", ""];

/// The limits under which the remaining checks search.
const QUICK_NODES: u64 = 5000;
const QUICK_DEPTH: u32 = 5;

/// Returns an untimed limit for quick searches, unless the engine is too unsteady for more checks.
pub(super) fn check(engine: &mut Probe, findings: &mut Findings) -> Result<Option<Limit>, PreflightError> {
    let (name, limit) = (engine.subject.name, engine.subject.player.limit.unwrap_or_default());
    if limit == Limit::default() {
        return Err(PreflightError::new(format!("{name} has no limit; give it --nodes, --depth or --tc")));
    }
    let tried = shortened(&limit);
    let mut searches = Vec::new();
    let sampled = sample(engine, &tried, &mut searches);
    let remedy = if limit.is_timed() { "use --depth or --nodes instead" } else { other_limits(&limit) };
    match &sampled {
        Err(Mishap::Engine(EngineError::Timeout)) if searches.is_empty() => {
            let message = format!("{name} gave no move at {tried}, so it hangs or ignores that limit; {remedy}");
            return Err(PreflightError::new(message));
        }
        Err(Mishap::IllegalMove { played, fen }) if limit.nodes > 0 && NO_MOVE.contains(&played.as_str()) => {
            return Err(PreflightError::new(format!("{name} finds no move within {tried} in {fen}; {remedy}")));
        }
        Err(mishap) if searches.is_empty() => {
            return Err(PreflightError::new(format!(
                "in its first search, {name} {mishap}; mend the engine or its options"
            )));
        }
        Err(mishap) => {
            findings.warnings.push(format!("in a trial game, {name} {mishap}; each such fault loses a game"))
        }
        Ok(()) => {}
    }
    if let Some(how) = disobedience(&tried, &searches) {
        return Err(PreflightError::new(format!("{name} does not keep to {tried}: it {how}; {remedy}")));
    }
    findings.warnings.extend(looseness(&tried, &searches).map(|how| format!("at {tried}, {name} {how}")));
    findings.seconds_per_game = seconds_per_game(&limit, &tried, &searches);
    let depth = if limit.nodes == 0 && limit.depth == 0 { QUICK_DEPTH } else { limit.depth.min(QUICK_DEPTH) };
    Ok(sampled.is_ok().then_some(Limit { nodes: limit.nodes.min(QUICK_NODES), depth, ..Limit::default() }))
}

fn other_limits(limit: &Limit) -> &'static str {
    if limit.nodes > 0 {
        "limit it by a depth (--depth 6) or a clock (--tc 1+0.01) instead"
    } else {
        "limit it by nodes (--nodes 5000) or a clock (--tc 1+0.01) instead"
    }
}

fn shortened(limit: &Limit) -> Limit {
    Limit {
        nodes: limit.nodes.min(MOST_NODES),
        depth: limit.depth.min(GREATEST_DEPTH),
        move_time_ms: limit.move_time_ms.min(LONGEST_MOVE_MS),
        clock: limit.clock.map(|clock| Clock {
            base_ms: clock.base_ms.min(LONGEST_CLOCK_MS),
            increment_ms: clock.increment_ms.min(LONGEST_CLOCK_MS / 100),
            ..clock
        }),
    }
}

fn sample(engine: &mut Probe, limit: &Limit, searches: &mut Vec<Search>) -> Result<(), Mishap> {
    let values = engine.subject.values(|range| range.start);
    let timeout = Budget::new(limit, 0, 1.0).allowance().map_or(engine.patience(), |time| time + TIME_TOLERANCE);
    let is_small = SMALL_NODE_LIMITS.contains(&limit.nodes);
    let deadline = Instant::now() + if is_small { SMALL_LIMIT_SAMPLING_TIME } else { SAMPLING_TIME };
    for opening in 0..OPENINGS {
        engine.new_game(opening, &values)?;
        for _ in 0..PLIES {
            let Some(search) = engine.play(limit, timeout, |report| overshoot(limit, report).is_some())? else { break };
            let is_enough = overshoot(limit, &search.report).is_some() || Instant::now() > deadline;
            searches.push(search);
            if is_enough {
                return Ok(());
            }
        }
    }
    Ok(())
}

fn overshoot(limit: &Limit, report: &SearchReport) -> Option<String> {
    if limit.nodes > 0 && report.nodes > limit.nodes * 3 / 2 + NODE_TOLERANCE {
        Some(format!("searched {} nodes or more", report.nodes))
    } else if limit.depth > 0 && report.depth > 2 * limit.depth + 2 {
        Some(format!("went on to depth {}", report.depth))
    } else {
        None
    }
}

fn disobedience(limit: &Limit, searches: &[Search]) -> Option<String> {
    let only_nodes = *limit == Limit { nodes: limit.nodes, ..Limit::default() };
    // An engine that does not know `go nodes` may take it for a search without time.
    let most_nodes = searches.iter().map(|search| search.report.nodes).max()?;
    let is_shallow = searches.iter().all(|search| search.report.depth == 1);
    let falls_short = only_nodes && is_shallow && (1..limit.nodes / 2).contains(&most_nodes);
    let overshot = searches.iter().find_map(|search| overshoot(limit, &search.report));
    overshot.or_else(|| falls_short.then(|| format!("always stopped after depth 1 and at most {most_nodes} nodes")))
}

/// What is worth a warning, but may be meant.
fn looseness(limit: &Limit, searches: &[Search]) -> Option<String> {
    let allowance = Budget::new(limit, 0, 1.0).allowance();
    let longest = searches.iter().map(|search| search.time).max()?;
    let most_nodes = searches.iter().map(|search| search.report.nodes).max()?;
    if allowance.is_some_and(|allowance| longest > allowance) {
        Some(format!("took {} ms over a move, which would lose on time", longest.as_millis()))
    } else if limit.nodes > 0 && most_nodes > limit.nodes * 3 / 2 {
        Some(format!("searched up to {most_nodes} nodes; if that matters, {}", other_limits(limit)))
    } else {
        None
    }
}

fn seconds_per_game(limit: &Limit, tried: &Limit, searches: &[Search]) -> f64 {
    let per_move = searches.iter().map(|search| search.time.as_secs_f64()).sum::<f64>() / searches.len().max(1) as f64;
    let by_nodes = (limit.nodes > 0).then(|| per_move * limit.nodes as f64 / tried.nodes as f64);
    let by_depth =
        (limit.depth > 0).then(|| per_move * TIME_FACTOR_PER_PLY.powi((limit.depth - tried.depth).min(40) as i32));
    let by_move_time = (limit.move_time_ms > 0).then(|| f64::from(limit.move_time_ms) / 1000.0);
    let by_clock = limit.clock.map(|clock| {
        let moves_per_base = if clock.moves > 0 { f64::from(clock.moves) } else { TYPICAL_PLIES / 2.0 };
        (clock.base_ms as f64 / moves_per_base + clock.increment_ms as f64) / 1000.0
    });
    TYPICAL_PLIES * [by_nodes, by_depth, by_move_time, by_clock].into_iter().flatten().fold(f64::MAX, f64::min)
}
