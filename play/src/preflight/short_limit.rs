//! Whether a limit is long enough for an engine to play real chess.

use opposition_model::{Clock, Limit};

use super::limit::{median, shortened};
use super::probe::{Probe, ProbeFault, Search, Subject, opening};
use crate::budget::Budget;

const SENSIBLE_DEPTH: u32 = 4;
const OPENINGS: u64 = 3;
const PLIES: usize = 4;
/// A clock is tried with this part of its base time, which is about what is left late in a game.
const LATE_GAME_DIVISOR: u64 = 5;

pub(super) fn is_sensible(subject: &Subject, probe: &mut Probe, limit: &Limit) -> bool {
    let late_clock = limit.clock.map(|clock| Clock { base_ms: clock.base_ms / LATE_GAME_DIVISOR, ..clock });
    let tried = shortened(&Limit { clock: late_clock, ..*limit });
    let Ok(searches) = sample(subject, probe, &tried) else { return false };
    let allowance = Budget::unscaled(&tried).allowance();
    let is_in_time = searches.iter().all(|search| allowance.is_none_or(|allowance| search.time < allowance));
    // An engine that reports no depths gets the benefit of the doubt.
    let depth = median(searches.iter().map(|search| search.report.depth)).filter(|&depth| depth > 0);
    is_in_time && depth.is_none_or(|depth| depth >= SENSIBLE_DEPTH)
}

fn sample(subject: &Subject, probe: &mut Probe, limit: &Limit) -> Result<Vec<Search>, ProbeFault> {
    let mut searches = Vec::new();
    probe.new_game(&subject.start_values())?;
    for index in 0..OPENINGS {
        probe.set_up(opening(index));
        for _ in 0..PLIES {
            searches.extend(probe.play(limit)?);
        }
    }
    Ok(searches)
}
