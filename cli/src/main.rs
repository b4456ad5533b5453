//! The `opposition` command: arguments in, the parts wired together, results out.

// These macros panic on a closed stream; `output` has what to use.
#![warn(clippy::print_stdout, clippy::print_stderr)]

mod cli;
mod failure;
mod globals;
mod output;
mod secrets;
mod signals;
mod worker;
mod worker_options;

// A worker-only build does without these.
#[cfg(feature = "coordinator")]
mod commands;
#[cfg(feature = "coordinator")]
mod foreground;
#[cfg(feature = "coordinator")]
mod listen;
#[cfg(feature = "coordinator")]
mod out_file;
#[cfg(feature = "coordinator")]
mod progress;
#[cfg(feature = "coordinator")]
mod render;
#[cfg(feature = "coordinator")]
mod resolve;
#[cfg(feature = "coordinator")]
mod run_options;
#[cfg(feature = "coordinator")]
mod session;

use std::process::ExitCode;

use anyhow::Result;
use cli::{Cli, Command};
use globals::Globals;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

/// Games run on threads of their own, so the network and the database need few.
const RUNTIME_THREADS: usize = 2;
/// Commands and the board search on these threads.
const STACK_BYTES: usize = opposition_core::Searcher::STACK_BYTES;

/// With thousands of connections, the system's allocator strands much of the memory that they free.
#[cfg(feature = "coordinator")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let Cli { globals, command } = Cli::from_arguments();
    #[cfg(feature = "coordinator")]
    globals.database_url.iter().for_each(|url| opposition_play::secrets::keep(url));
    #[cfg(all(feature = "embedded", target_os = "linux"))]
    session::find_room_to_unpack_database(&globals);
    start_logging(&globals, command.is_coordinator() || matches!(command, Command::Worker(_)));
    // Windows gives the main thread a stack of only 1 MiB.
    let outcome = std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
        let running = thread.spawn_scoped(scope, || run_to_the_end(&globals, command))?;
        running.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    });
    outcome.map_or_else(|error| failure::report(&error, globals.json), |()| ExitCode::SUCCESS)
}

fn run_to_the_end(globals: &Globals, command: Command) -> Result<()> {
    let mut builder = tokio::runtime::Builder::new_multi_thread();
    if !command.is_coordinator() {
        builder.worker_threads(RUNTIME_THREADS);
    }
    let runtime = builder.thread_stack_size(STACK_BYTES).enable_all().build()?;
    let outcome = runtime.block_on(run(globals, command));
    runtime.shutdown_background();
    outcome
}

async fn run(globals: &Globals, command: Command) -> Result<()> {
    opposition_core::moe::Backend::chosen().map_err(failure::bad_input)?;
    match command {
        #[cfg(feature = "coordinator")]
        Command::Full(command) => commands::run(globals, command).await,
        Command::Worker(args) => worker::run(globals, args).await,
        Command::Completions { shell } => cli::print_completions(shell),
    }
}

/// Services tell what they do; other commands only what goes wrong.
fn start_logging(globals: &Globals, is_service: bool) {
    let level = globals.log_level.unwrap_or(if is_service { Level::INFO } else { Level::WARN });
    let filter = Targets::new().with_target("opposition", level);
    let layer =
        tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false).log_internal_errors(false);
    let layer = match (globals.log_json, is_service) {
        (true, _) => layer.json().flatten_event(true).boxed(),
        (false, true) => layer.boxed(),
        (false, false) => layer.without_time().boxed(),
    };
    tracing_subscriber::registry().with(layer).with(filter).init();
}
