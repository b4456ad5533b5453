//! The `opposition` command: arguments in, the parts wired together, results out.

mod args;
mod checker;
mod commands;
mod failure;
mod foreground;
mod output;
mod render;
mod run_options;
mod session;
mod signals;
mod study;

use std::process::ExitCode;

use anyhow::Result;
use args::{Bench, Cli, Command, Globals};
use clap::Parser;
use commands::{backup, bench, chess, export, network, play, policy, runs, serve, sql, tokens};
use opposition_proto::steer_request::Action;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

/// Games run on threads of their own, so the network and the database need few.
const RUNTIME_THREADS: usize = 2;

fn main() -> ExitCode {
    let Cli { globals, command } = Cli::parse();
    start_logging(&globals, matches!(command, Command::Coordinator(_) | Command::Worker(_)));
    let mut runtime = tokio::runtime::Builder::new_multi_thread();
    if !matches!(command, Command::Coordinator(_)) {
        runtime.worker_threads(RUNTIME_THREADS);
    }
    let outcome = runtime.enable_all().build().map_err(Into::into).and_then(|runtime| {
        let outcome = runtime.block_on(run(&globals, command));
        runtime.shutdown_background();
        outcome
    });
    outcome.map_or_else(|error| failure::report(&error, globals.json), |()| ExitCode::SUCCESS)
}

async fn run(globals: &Globals, command: Command) -> Result<()> {
    opposition_core::moe::Backend::chosen().map_err(failure::bad_input)?;
    match command {
        Command::Tune(args) => play::tune(globals, args).await,
        Command::Match(args) => play::play_match(globals, args).await,
        Command::Coordinator(args) => serve::coordinator(globals, args).await,
        Command::Worker(args) => serve::worker(globals, args).await,
        Command::Submit(options) => runs::submit(globals, options).await,
        Command::Status(args) => runs::status(globals, args).await,
        Command::Pause { run } => runs::steer(globals, run, Action::Pause, None).await,
        Command::Resume { run, games } => runs::steer(globals, run, Action::Resume, games).await,
        Command::Stop { run } => runs::steer(globals, run, Action::Stop, None).await,
        Command::Redo { run } => runs::steer(globals, run, Action::Redo, None).await,
        Command::Export(args) => export::export(globals, args).await,
        Command::Report(args) => commands::report::report(globals, args).await,
        Command::Sql { query } => sql::query(globals, query).await,
        Command::Token(command) => tokens::run(globals, command).await,
        Command::Backup { file } => backup::backup(globals, &file).await,
        Command::Restore { file } => backup::restore(globals, &file).await,
        Command::Params { preset } => chess::params(globals, preset),
        Command::Init { file } => chess::init(globals, &file),
        Command::Stats(args) => chess::stats(globals, &args),
        Command::Book { file } => chess::book(globals, &file),
        Command::Perft(args) => chess::perft(globals, &args),
        Command::Bench(Bench::Games(args)) => bench::games::run(globals, args).await,
        Command::Bench(Bench::Optimisers(args)) => output::emit(globals, &study::run(args)?, ToString::to_string),
        Command::Bench(Bench::Fleet(args)) => bench::fleet::run(globals, args).await,
        Command::Bench(Bench::SimulatedWorkers) => bench::simulated_workers::run(globals),
        Command::Bench(Bench::Eval(args)) => network::inspect::bench(globals, &args),
        Command::Eval(args) => network::inspect::eval(globals, &args),
        Command::Data(command) => network::data::run(globals, command).await,
        Command::Train(args::Train::Eval(args)) => network::train::eval(globals, args),
        Command::Train(args::Train::Wdl(args)) => network::train::wdl(globals, &args),
        Command::Play(args) => policy::play::run(globals, args).await,
        Command::Policy(command) => policy::run(globals, command),
        Command::Train(args::Train::Policy(args)) => policy::train::run(globals, &args),
        Command::Completions { shell } => args::print_completions(shell),
        #[cfg(feature = "embedded")]
        Command::QuerySnapshot { snapshot } => sql::query_snapshot(&snapshot).await,
    }
}

/// Services tell what they do; other commands only what goes wrong.
fn start_logging(globals: &Globals, is_service: bool) {
    let level = globals.log_level.unwrap_or(if is_service { Level::INFO } else { Level::WARN });
    let filter = Targets::new().with_target("opposition", level);
    let layer = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false);
    let layer = match (globals.log_json, is_service) {
        (true, _) => layer.json().flatten_event(true).boxed(),
        (false, true) => layer.boxed(),
        (false, false) => layer.without_time().boxed(),
    };
    tracing_subscriber::registry().with(layer).with(filter).init();
}
