//! Which engine this build embeds, how fast the machine is, and what that does to clocks.

use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use opposition_core::{Evaluator, Game, Limits, Params, Searcher, bench, openings};
use opposition_model::{Blame, Core, Engine, Matchup, Player, Refusal};

use crate::bench::{Bench, no_node_count};
use crate::error::refuse;
use crate::pair::evaluator;
use crate::uci::Launch;
use crate::{LocalFiles, PlayerFiles};

const MEASURING_TIME: Duration = Duration::from_millis(100);
/// Speeds from [`measure_nps`] within this ratio count as equal, since so short a measurement is noisy.
const DEAD_BAND: f64 = 1.15;
/// One bad measurement must not make games absurdly short or long.
const GREATEST_SCALE: f64 = 10.0;

/// Workers with equal cores play the same games.
pub fn core() -> Core {
    Core { version: env!("CARGO_PKG_VERSION").to_owned(), signature: bench::signature() }
}

/// The nodes a second of one thread of the classical engine, while `threads` of them search. Takes about 0.1 s.
pub fn measure_nps(threads: usize) -> u64 {
    measure_nps_for(threads, MEASURING_TIME)
}

/// Like [`measure_nps`], in the time given.
pub fn measure_nps_for(threads: usize, time: Duration) -> u64 {
    let nps = mean_on_threads(threads, || Ok(classical_nps(time)));
    (nps.unwrap_or(0.0) as u64).max(1)
}

/// What to multiply a matchup's times by, so that its engines search as many nodes here as at the stated speed.
///
/// Both players get one factor. If each had its own, a change that only makes the engine faster would gain nothing.
pub fn measure_clock_scale(
    matchup: &Matchup,
    files: &LocalFiles,
    seats: usize,
    stop: &AtomicBool,
) -> Result<f64, Refusal> {
    let mut ratios = Vec::new();
    for (player, files) in matchup.players.iter().zip(&files.players) {
        if let Some(stated_nps) = player.nps {
            let own_nps = mean_on_threads(seats, || player_nps(player, files, stop))?;
            ratios.push(stated_nps as f64 / own_nps);
        }
    }
    let scale = match (ratios.len(), matchup.rules.reference_nps) {
        (0, None) => 1.0,
        (0, Some(reference_nps)) => ratio_beyond_noise(reference_nps, measure_nps(seats)),
        (count, _) => ratios.iter().sum::<f64>() / count as f64,
    };
    Ok(scale.clamp(1.0 / GREATEST_SCALE, GREATEST_SCALE))
}

fn ratio_beyond_noise(reference_nps: u64, own_nps: u64) -> f64 {
    let ratio = reference_nps as f64 / own_nps as f64;
    if (1.0 / DEAD_BAND..=DEAD_BAND).contains(&ratio) { 1.0 } else { ratio }
}

fn player_nps(player: &Player, files: &PlayerFiles, stop: &AtomicBool) -> Result<f64, Refusal> {
    match (&player.engine, files.program_to_start()) {
        (Engine::Uci(_), Some(program)) => bench_nps(&Launch::of_player(program, player), stop),
        (&Engine::Builtin { evaluator: kind, .. }, _) => {
            Ok(bench::run(evaluator(player, kind, files)?).nodes_per_second() as f64)
        }
        _ => refuse!(Run, "{} has no bench to scale clocks by; leave its `nps` out", player.name),
    }
}

fn bench_nps(engine: &Launch, stop: &AtomicBool) -> Result<f64, Refusal> {
    let bench = Bench::run(engine.command(), &engine.name, stop)?;
    bench.nps().ok_or_else(|| no_node_count(&engine.name, &bench.output))
}

/// The mean of a measurement that several threads take at once.
fn mean_on_threads(threads: usize, measure: impl Fn() -> Result<f64, Refusal> + Sync) -> Result<f64, Refusal> {
    let threads = threads.max(1);
    std::thread::scope(|scope| {
        let spawn = |_| std::thread::Builder::new().stack_size(Searcher::STACK_BYTES).spawn_scoped(scope, &measure);
        let started: Vec<_> = (0..threads).map(spawn).collect();
        let mut total = 0.0;
        for thread in started {
            let thread =
                thread.map_err(|error| Refusal::new(Blame::Passing, format!("cannot start a thread: {error}")))?;
            total += thread.join().expect("measuring does not panic")?;
        }
        Ok(total / threads as f64)
    })
}

/// The median of searches so short that few are interrupted, so a program that runs for a moment changes nothing.
fn classical_nps(time: Duration) -> f64 {
    let limits = Limits { nodes: Some(1_000), ..Limits::default() };
    let mut searcher = Searcher::new(&Params::default(), Evaluator::Classical, Searcher::hash_kib_for(&limits));
    let games: Vec<_> = (0..8).map(|index| Game::new(openings::generate(0, index))).collect();
    let started = Instant::now();
    let mut speeds = Vec::new();
    for game in games.iter().cycle() {
        searcher.new_game();
        let began = Instant::now();
        speeds.push(searcher.search(game, &limits).nodes as f64 / began.elapsed().as_secs_f64());
        if started.elapsed() >= time {
            break;
        }
    }
    speeds.sort_by(f64::total_cmp);
    speeds[speeds.len() / 2]
}

#[cfg(test)]
mod tests {
    use super::ratio_beyond_noise;

    #[test]
    fn a_slow_machine_gets_more_time_and_noise_gets_none() {
        let ratios = [2000, 500, 1100].map(|reference_nps| ratio_beyond_noise(reference_nps, 1000));
        assert_eq!(ratios, [2.0, 0.5, 1.0]);
    }
}
