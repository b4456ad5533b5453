//! `bench games`: what the coordinator, the database and gRPC cost a tune.

use std::time::Instant;

use anyhow::{Context, Result};
use clap::Args;
use opposition_bench::bare_loop;
use opposition_coordinator::offline::OfflineRun;
use opposition_core::Preset;
use opposition_model::Limit;
use opposition_spec::{Draft, TuneDraft};
use serde::Serialize;

use crate::foreground::{self, Start};
use crate::globals::{Globals, threads_or_all};
use crate::output::emit;
use crate::resolve::resolve;
use crate::session::{Purpose, Session};
use crate::worker_options::WorkerOptions;

#[derive(Args)]
pub(crate) struct GamesArgs {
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

pub(crate) async fn run(globals: &Globals, args: GamesArgs) -> Result<()> {
    let mut draft = Draft::of_tune(TuneDraft { preset: Some(args.preset), verify: Some(0), ..TuneDraft::default() });
    draft.name = Some("bench games".to_owned());
    draft.games = Some(args.games);
    draft.limit = Some(Limit::of_nodes(args.nodes));
    let resolved = resolve(globals, draft, &args.worker)?;
    let games = resolved.run.games;
    let same_run = OfflineRun::new(&resolved)?;

    let tune = async |session: &mut Session| {
        let started = Instant::now();
        let status =
            foreground::run(session, globals, Start::New(resolved.into()), &args.worker, foreground::ignore_progress)
                .await?;
        let seconds = started.elapsed().as_secs_f64();
        foreground::require_end(globals, &status)?;
        let query = format!("select (2 * score)::integer from game_pairs where run = {} order by pair", status.run);
        Ok((seconds, session.query(&query).await?))
    };
    let (seconds, played) = Session::with(globals, Purpose::play(), tune).await?;

    let scores: Option<Vec<u8>> = played.rows.iter().map(|row| u8::try_from(row[0].as_u64()?).ok()).collect();
    let threads = threads_or_all(args.worker.threads);
    let bare_seconds = bare_loop::time(same_run, &scores.context("a pair has no result")?, threads)?.as_secs_f64();
    let report = GamesReport {
        games,
        threads,
        nodes: args.nodes,
        games_per_second: games as f64 / seconds,
        bare_games_per_second: games as f64 / bare_seconds,
        ratio: bare_seconds / seconds,
    };
    emit(globals, &report, |report| {
        format!(
            "tune: {:.1} games/s; bare loop over the same games: {:.1} games/s; ratio {:.3}\n",
            report.games_per_second, report.bare_games_per_second, report.ratio
        )
    })
}
