//! Which engine this worker embeds, and how fast the machine runs it.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use opposition_core::{Evaluator, Game, Limits, Params, Searcher, bench, openings};
use opposition_proto::Core;

const MEASURING_TIME: Duration = Duration::from_millis(100);
/// Speeds within this ratio count as equal, since so short a measurement is noisy.
const DEAD_BAND: f64 = 1.15;
/// One bad measurement must not make games absurdly short or long.
const GREATEST_SCALE: f64 = 10.0;

/// Workers with equal cores play the same games.
pub fn core() -> Core {
    static BENCH_NODES: LazyLock<u64> = LazyLock::new(bench::signature);
    Core { version: env!("CARGO_PKG_VERSION").to_owned(), bench_nodes: *BENCH_NODES }
}

/// The nodes a second of one thread of the classical engine, while `threads` of them search. Takes about 0.1 s.
pub fn measure_nps(threads: usize) -> u64 {
    std::thread::scope(|scope| {
        let spawn =
            |_| std::thread::Builder::new().stack_size(Searcher::STACK_BYTES).spawn_scoped(scope, thread_nps).ok();
        let threads: Vec<_> = (0..threads.max(1)).filter_map(spawn).collect();
        let count = threads.len().max(1) as f64;
        let total: f64 = threads.into_iter().map(|thread| thread.join().expect("searching does not panic")).sum();
        ((total / count) as u64).max(1)
    })
}

/// The median of searches so short that few are interrupted, so a program that runs for a moment changes nothing.
fn thread_nps() -> f64 {
    let limits = Limits { nodes: Some(1_000), ..Limits::default() };
    let mut searcher = Searcher::new(&Params::default(), Evaluator::Classical, Searcher::hash_kib_for(&limits));
    let games: Vec<_> = (0..8).map(|index| Game::new(openings::generate(0, index))).collect();
    let (started, mut speeds) = (Instant::now(), Vec::new());
    for game in games.iter().cycle() {
        searcher.new_game();
        let began = Instant::now();
        speeds.push(searcher.search(game, &limits).nodes as f64 / began.elapsed().as_secs_f64());
        if started.elapsed() >= MEASURING_TIME {
            break;
        }
    }
    speeds.sort_by(f64::total_cmp);
    speeds[speeds.len() / 2]
}

/// What to multiply a run's times by, so that this machine searches as many nodes as the reference.
pub(crate) fn clock_scale(reference_nps: u64, own_nps: u64) -> f64 {
    let ratio = reference_nps as f64 / own_nps.max(1) as f64;
    if reference_nps == 0 || (1.0 / DEAD_BAND..=DEAD_BAND).contains(&ratio) {
        return 1.0;
    }
    ratio.clamp(1.0 / GREATEST_SCALE, GREATEST_SCALE)
}

#[cfg(test)]
mod tests {
    use super::clock_scale;

    #[test]
    fn a_slow_machine_gets_more_time_and_noise_gets_none() {
        assert_eq!(
            [(2000, 1000), (500, 1000), (1100, 1000), (0, 1000), (9000, 1)].map(|(a, b)| clock_scale(a, b)),
            [2.0, 0.5, 1.0, 1.0, 10.0]
        );
    }
}
