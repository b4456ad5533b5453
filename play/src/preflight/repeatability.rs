//! Whether an engine makes the same searches when it is asked again.

use opposition_model::Limit;

use super::probe::{Probe, ProbeFault, Subject, opening};
use super::trace::Trace;
use crate::uci::EngineError;

/// What an engine keeps from its last search may show only now and then, so this many games are begun.
const GAME_STARTS: u64 = 8;

/// Where the sets of values differ, the first of these that any of them found stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Repeatability {
    /// Something outlives `ucinewgame`.
    OnlyInNewProcesses,
    /// It is random or has a fault, with some of the values at least.
    Unreliable,
    Always,
}

/// Compares `used`, a process that has played before, with new ones: at the start values and at both extremes.
///
/// Also returns the searches at the start values, if a new process repeats them.
pub(super) fn check(
    subject: &Subject,
    used: &mut Probe,
    limit: &Limit,
    warnings: &mut Vec<String>,
) -> (Repeatability, Option<Trace>) {
    let name = subject.name();
    let mut value_sets = vec![("start values", subject.start_values())];
    if !subject.parameters.is_empty() {
        value_sets.push(("lowest values", subject.values(|range| range.min)));
        value_sets.push(("highest values", subject.values(|range| range.max)));
    }
    let mut overall = Repeatability::Always;
    let mut start_trace = None;
    for (which, values) in value_sets {
        let (repeatability, trace) = compare(subject, used, &values, limit).unwrap_or_else(|fault| {
            warnings.push(match fault {
                ProbeFault::Engine(EngineError::Timeout) if subject.limit.is_timed() => {
                    format!("{name} gave no move at {limit} with its {which}, so that is unchecked")
                }
                fault => format!("at {limit} with its {which}, {name} {fault}; each such fault loses a game"),
            });
            (Repeatability::Unreliable, None)
        });
        overall = overall.min(repeatability);
        start_trace = start_trace.or(trace);
        if start_trace.is_none() {
            break;
        }
    }
    (overall, start_trace)
}

fn compare(
    subject: &Subject,
    used: &mut Probe,
    values: &[f64],
    limit: &Limit,
) -> Result<(Repeatability, Option<Trace>), ProbeFault> {
    let mut new = Probe::new(subject.setup.clone());
    let trace = Trace::record(&mut new, values, limit)?;
    if trace.is_repeated_by(used, values, limit)? && starts_alike(&trace, subject, used, values, limit)? {
        return Ok((Repeatability::Always, Some(trace)));
    }
    new.restart();
    if !subject.setup.restarts() && trace.is_repeated_by(&mut new, values, limit)? {
        return Ok((Repeatability::OnlyInNewProcesses, Some(trace)));
    }
    Ok((Repeatability::Unreliable, None))
}

/// Whether a game's first search is the same, whatever was searched last in the game before.
fn starts_alike(
    trace: &Trace,
    subject: &Subject,
    used: &mut Probe,
    values: &[f64],
    limit: &Limit,
) -> Result<bool, ProbeFault> {
    if subject.setup.restarts() {
        return Ok(true);
    }
    for index in 0..GAME_STARTS {
        used.set_up(opening(index));
        used.play(limit)?;
        if !trace.start().is_repeated_by(used, values, limit)? {
            return Ok(false);
        }
    }
    Ok(true)
}
