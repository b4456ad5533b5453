//! `worker`: lends this machine to a coordinator, or plays the data folder's queue.

use anyhow::Result;
use clap::Args;
use opposition_proto::Address;
use opposition_worker::Config;
use serde_json::json;

use crate::failure::bad_input;
use crate::globals::{Globals, threads_or_all};
use crate::output::emit;
use crate::signals::Signals;
use crate::worker_options::WorkerOptions;

const EXAMPLES: &str = "Examples:
  opposition worker
  opposition worker --coordinator 127.0.0.1:7171 --threads 4
  opposition worker --coordinator HOST:7171 --token-file worker.token --allow-engines";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct WorkerArgs {
    #[command(flatten)]
    options: WorkerOptions,
    /// Download, build and run the engines that the coordinator's authors and admins submit
    #[arg(long, env = "OPPOSITION_ALLOW_ENGINES", value_parser = clap::builder::BoolishValueParser::new())]
    allow_engines: bool,
    /// Play only runs that have no clock, as on a machine whose speed is uneven
    #[arg(long, env = "OPPOSITION_NO_TIMED_GAMES", value_parser = clap::builder::BoolishValueParser::new())]
    no_timed_games: bool,
    /// What status and SQL call this worker [default: HOST-PID]
    #[arg(long, env = "OPPOSITION_NAME")]
    name: Option<String>,
    /// Compete with the machine's other work, instead of yielding to it
    #[arg(long, env = "OPPOSITION_NORMAL_PRIORITY", value_parser = clap::builder::BoolishValueParser::new())]
    normal_priority: bool,
    #[cfg(feature = "coordinator")]
    #[command(flatten)]
    pages: crate::listen::PagesOption,
}

impl WorkerArgs {
    fn config(&self, globals: &Globals, coordinator: Address) -> Result<Config> {
        Ok(Config {
            coordinator,
            moves: None,
            name: self.name.clone().unwrap_or_else(opposition_worker::default_name),
            threads: threads_or_all(self.options.threads),
            allow_engines: self.allow_engines,
            refuses_timed_games: self.no_timed_games,
            cache_dir: globals.cache_folder()?,
            engine_log: self.options.open_engine_log()?,
            syzygy_path: self.options.syzygy_path.clone(),
            only_runs: Vec::new(),
            low_priority: !self.normal_priority,
        })
    }
}

pub(crate) async fn run(globals: &Globals, args: WorkerArgs) -> Result<()> {
    args.name.as_deref().map(opposition_model::check_name).transpose().map_err(bad_input)?;
    let Some(coordinator) = globals.remote()? else { return without_coordinator(globals, args).await };
    let config = args.config(globals, coordinator)?;
    let signals = Signals::listen()?;
    let summary = opposition_worker::run(config, signals.first, signals.second).await?;
    emit(globals, &json!({ "pairs": summary.pairs }), |_| String::new())
}

#[cfg(feature = "coordinator")]
async fn without_coordinator(globals: &Globals, args: WorkerArgs) -> Result<()> {
    let own_globals = globals.clone();
    crate::foreground::play_queue(globals, args.pages, move |address| args.config(&own_globals, address)).await
}

#[cfg(not(feature = "coordinator"))]
async fn without_coordinator(_: &Globals, _: WorkerArgs) -> Result<()> {
    Err(bad_input("this build is only a worker, and needs --coordinator HOST:PORT"))
}
