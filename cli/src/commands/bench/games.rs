//! `bench games`: what the coordinator, the database and gRPC cost a tune.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::Args;
use opposition_coordinator::Listeners;
use opposition_core::Preset;
use opposition_optimiser::Tuner;
use opposition_proto::Pair;
use opposition_proto::pair::Opening;
use opposition_spec::status::QueryResult;
use opposition_spec::{Draft, Spec};
use opposition_worker::LocalFiles;
use serde::Serialize;

use crate::foreground::{self, Start};
use crate::globals::{Globals, threads_or_all};
use crate::output::emit;
use crate::run_options::resolve;
use crate::session::{Purpose, Session};
use crate::worker::WorkerOptions;

#[derive(Args)]
pub struct GamesArgs {
    /// The tune's games
    #[arg(long, value_name = "N", default_value_t = 4000)]
    games: u64,
    /// Nodes a move
    #[arg(long, value_name = "N", default_value_t = 1000)]
    nodes: u64,
    #[arg(long, default_value = "material")]
    preset: Preset,
    #[command(flatten)]
    worker: WorkerOptions,
}

#[derive(Serialize)]
struct GamesReport {
    games: u64,
    threads: usize,
    nodes: u64,
    /// From the run's submission until the command has seen it finish.
    games_per_second: f64,
    bare_games_per_second: f64,
    ratio: f64,
}

pub async fn run(globals: &Globals, args: GamesArgs) -> Result<()> {
    let mut draft = Draft::default();
    (draft.name, draft.preset) = (Some("bench games".to_owned()), Some(args.preset));
    (draft.games, draft.verify, draft.limit.nodes) = (Some(args.games), Some(0), Some(args.nodes));
    let resolved = resolve(globals, draft, &args.worker)?;
    let spec = resolved.spec.clone();

    let tune = async |session: &mut Session| {
        let started = Instant::now();
        let status =
            foreground::run(session, globals, Start::New(resolved.into()), &args.worker, foreground::ignore_progress)
                .await?
                .status;
        let seconds = started.elapsed().as_secs_f64();
        foreground::require_end(globals, &status.progress)?;
        let query =
            format!("select opening, 2 * score from game_pairs where run = {} order by pair", status.progress.run);
        Ok((seconds, session.query(&query).await?))
    };
    let (seconds, played) = Session::with(globals, Purpose::Schedule(Listeners::default()), tune).await?;

    let (pairs, threads) = (same_pairs(&spec, &played)?, threads_or_all(args.worker.threads));
    let bare_seconds = bare_loop(&spec, &pairs, threads)?;
    let report = GamesReport {
        games: spec.games,
        threads,
        nodes: args.nodes,
        games_per_second: spec.games as f64 / seconds,
        bare_games_per_second: spec.games as f64 / bare_seconds,
        ratio: bare_seconds / seconds,
    };
    emit(globals, &report, |report| {
        format!(
            "tune: {:.1} games/s; bare loop over the same games: {:.1} games/s; ratio {:.3}\n",
            report.games_per_second, report.bare_games_per_second, report.ratio
        )
    })
}

/// The tune's pairs with their scores, found again by telling a new tuner the same results.
fn same_pairs(spec: &Spec, played: &QueryResult) -> Result<Vec<(Pair, u8)>> {
    let mut tuner = Tuner::new(spec.tuner_config().context("the run is a tune")?);
    let mut trials = std::collections::VecDeque::new();
    let mut pairs = Vec::new();
    for row in &played.rows {
        trials.extend(std::iter::from_fn(|| tuner.ask()));
        let trial = trials.pop_front().context("more pairs were played than asked")?;
        let (opening, score) = row[0].as_str().zip(row[1].as_f64()).context("a pair has no result")?;
        tuner.tell(trial.pair, score as u8)?;
        let opening = Some(Opening::Fen(opening.to_owned()));
        let pair = Pair { opening, ..Pair::default() }.with_values(&trial.first, &trial.second);
        pairs.push((pair, score as u8));
    }
    Ok(pairs)
}

fn bare_loop(spec: &Spec, pairs: &[(Pair, u8)], threads: usize) -> Result<f64> {
    let (next, started) = (AtomicUsize::new(0), Instant::now());
    let play = || {
        let mut table = opposition_worker::Table::new(&spec.rules, &LocalFiles::default())?;
        while let Some((pair, score)) = pairs.get(next.fetch_add(1, Ordering::Relaxed)) {
            ensure!(table.play(pair)?.score() == *score, "the bare loop did not play the tune's games");
        }
        Ok(())
    };
    std::thread::scope(|scope| {
        let players: Vec<_> = (0..threads).map(|_| scope.spawn(play)).collect();
        players.into_iter().try_for_each(|player| player.join().expect("playing does not panic"))
    })?;
    Ok(started.elapsed().as_secs_f64())
}
