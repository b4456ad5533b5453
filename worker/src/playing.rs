//! The game threads.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering;
use std::time::Instant;

use opposition_model::Termination::{Hang, TimeLoss};
use opposition_model::{Blame, PairResult, Refusal, run_or_pool};
use opposition_play::{PairPlayer, lower_thread_priority, measure_clock_scale};
use tracing::{info, warn};

use crate::matchups::Key;
use crate::prepare::ReadyMatchup;
use crate::queue::{Job, JobEnd};
use crate::worker::Worker;

pub(crate) fn play_until_closed(worker: &Worker) {
    if worker.config.low_priority {
        lower_thread_priority();
    }
    while let Some(job) = worker.queue.take() {
        let taken = Instant::now();
        // Were the thread to die, heartbeats would keep its pair from everyone for ever.
        let outcome = catch_unwind(AssertUnwindSafe(|| play(worker, &job))).unwrap_or_else(|_| {
            let message = format!("a bug made pair {} panic; see the worker's log", job.pair.number);
            Err(Refusal::new(Blame::Worker, message))
        });
        let end = match outcome {
            Ok(end) => end,
            Err(_) if job.unwanted.load(Ordering::Relaxed) || worker.departure.has_begun() => JobEnd::BrokenOff,
            Err(_) if worker.pulse.has_stood_still_since(taken) => JobEnd::BrokenOff,
            Err(refusal) => {
                worker.matchups.refuse(Key { run: job.matchup.run, matchup: job.pair.matchup }, &refusal);
                JobEnd::Refused(refusal)
            }
        };
        worker.queue.finish(&job, end);
    }
}

fn play(worker: &Worker, job: &Job) -> Result<JobEnd, Refusal> {
    let clock_scale = clock_scale(worker, job)?;
    let started = Instant::now();
    let engines = &job.matchup.engines;
    let mut players = match worker.idle_players.take(engines) {
        Some(players) => players,
        None => engines.players()?,
    };
    players.set_limits(job.matchup.limits);
    players.set_clock_scale(clock_scale);
    players.set_departure(worker.departure.clone());
    let result = play_in_place(&mut players, job)?;
    worker.idle_players.put(engines.clone(), players, &job.matchup.limits);
    let Some(result) = result else { return Ok(JobEnd::BrokenOff) };
    let was_late = result.games.iter().any(|game| matches!(game.termination, Hang | TimeLoss));
    if was_late && worker.pulse.has_stood_still_since(started) {
        warn!(
            "{}: an engine was late while this worker stood still, so its pair is played again",
            run_or_pool(job.matchup.run)
        );
        return Ok(JobEnd::BrokenOff);
    }
    if let Some(warning) = result.warnings.first()
        && !job.matchup.run_state.has_warned.swap(true, Ordering::Relaxed)
    {
        warn!("{}: {warning}", run_or_pool(job.matchup.run));
    }
    Ok(JobEnd::Played(Box::new((&result).into()), started.elapsed()))
}

/// On Linux, a pair with a clock gets cores of its own.
fn play_in_place(players: &mut PairPlayer, job: &Job) -> Result<Option<PairResult>, Refusal> {
    #[cfg(target_os = "linux")]
    if job.matchup.limits.iter().any(opposition_model::Limit::is_timed) {
        let engines = players.process_ids();
        let play = || players.play_unless_stopped(&job.pair, &job.unwanted);
        return crate::pinning::on_own_cores(job.matchup.cores, &engines, play);
    }
    players.play_unless_stopped(&job.pair, &job.unwanted)
}

/// What to multiply this pair's times by. When that is due to be measured, it is measured in this pair's seat.
fn clock_scale(worker: &Worker, job: &Job) -> Result<f64, Refusal> {
    let ReadyMatchup { run, cores, engines, is_scaled, run_state, .. } = &*job.matchup;
    if !is_scaled {
        return Ok(1.0);
    }
    let started = Instant::now();
    if let Some(scale) = run_state.clock_scale().current(started) {
        return Ok(scale);
    }
    // The other seats are playing or are filled with benches too, so that the machine is as busy as in the games.
    let free_cores = worker.queue.borrow_free_cores();
    let measured = measure_clock_scale(&engines.matchup, &engines.files, cores + free_cores.count, &job.unwanted)?;
    let scale = run_state.clock_scale().record(measured, started, Instant::now());
    info!("{}: its clocks are multiplied by {scale:.2} on this machine", run_or_pool(*run));
    Ok(scale)
}
