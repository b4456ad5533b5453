//! `worker`: lends this machine to a coordinator.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use opposition_play::uci::EngineLog;
use serde_json::json;

use crate::failure::bad_input;
use crate::globals::{Globals, thread_count, threads_or_all};
use crate::output::emit;
use crate::signals::Signals;

const EXAMPLES: &str = "Examples:
  opposition worker --coordinator 127.0.0.1:7171 --threads 4
  opposition worker --coordinator HOST:7171 --token-file worker.token --allow-engines";

#[derive(Args, Clone, Default)]
pub(crate) struct WorkerOptions {
    /// Cores to play on [default: all]
    #[arg(long, value_name = "N", env = "OPPOSITION_THREADS", value_parser = thread_count())]
    pub threads: Option<u16>,
    /// Folders of Syzygy tables, separated as in PATH
    #[arg(long, value_name = "DIRS", env = "OPPOSITION_SYZYGY_PATH")]
    pub syzygy_path: Option<String>,
    /// Add both sides of the conversation with every UCI engine of this machine to a file
    #[arg(long, value_name = "FILE")]
    pub engine_log: Option<PathBuf>,
}

impl WorkerOptions {
    pub(crate) fn open_engine_log(&self) -> Result<Option<EngineLog>> {
        let open = |path: &PathBuf| {
            EngineLog::open(path)
                .map_err(|error| bad_input(format!("cannot write {}: {error}; check its folder", path.display())))
        };
        self.engine_log.as_ref().map(open).transpose()
    }
}

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct WorkerArgs {
    #[command(flatten)]
    options: WorkerOptions,
    /// Download, build and run the engines that the coordinator's authors and admins submit
    #[arg(long, env = "OPPOSITION_ALLOW_ENGINES", value_parser = clap::builder::BoolishValueParser::new())]
    allow_engines: bool,
    /// What status and SQL call this worker [default: HOST-PID]
    #[arg(long, env = "OPPOSITION_NAME")]
    name: Option<String>,
    /// Compete with the machine's other work, instead of yielding to it
    #[arg(long, env = "OPPOSITION_NORMAL_PRIORITY", value_parser = clap::builder::BoolishValueParser::new())]
    normal_priority: bool,
}

pub(crate) async fn run(globals: &Globals, args: WorkerArgs) -> Result<()> {
    let coordinator = globals.remote()?.ok_or_else(|| bad_input("a worker needs --coordinator HOST:PORT"))?;
    let name = args.name.unwrap_or_else(opposition_worker::default_name);
    opposition_model::check_name(&name).map_err(bad_input)?;
    let config = opposition_worker::Config {
        coordinator,
        name,
        threads: threads_or_all(args.options.threads),
        allow_engines: args.allow_engines,
        cache_dir: globals.cache_folder()?,
        engine_log: args.options.open_engine_log()?,
        syzygy_path: args.options.syzygy_path,
        only_run: None,
        low_priority: !args.normal_priority,
    };
    let signals = Signals::listen()?;
    let summary = opposition_worker::run(config, signals.first, signals.second).await?;
    emit(globals, &json!({ "pairs": summary.pairs }), |_| String::new())
}
