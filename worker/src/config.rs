//! How a worker is set up.

use std::path::PathBuf;

use opposition_play::uci::EngineLog;
use opposition_proto::Address;
use tokio::sync::watch;

#[derive(Clone)]
pub struct Config {
    pub coordinator: Address,
    /// Where the coordinator is, if commands on this machine take turns at being it. Its absences are then no news.
    pub moves: Option<watch::Receiver<Address>>,
    /// Shown in `worker_stats`.
    pub name: String,
    /// The cores to use.
    pub threads: usize,
    /// Whether to download, build and run the engines that runs name.
    pub allow_engines: bool,
    /// For a machine whose speed is too uneven for clocks.
    pub refuses_timed_games: bool,
    /// Holds downloads and builds. Workers may share it.
    pub cache_dir: PathBuf,
    /// Folders of Syzygy tables, separated as in `PATH`.
    pub syzygy_path: Option<String>,
    /// Serve only these runs, and the runs of the families with these numbers. Without any, serve all.
    pub only_runs: Vec<u64>,
    /// Lower the priority of games, engines and builds.
    pub low_priority: bool,
    /// Records both sides of the conversation with every UCI engine.
    pub engine_log: Option<EngineLog>,
}

/// The host's name and this process's id.
pub fn default_name() -> String {
    format!("{}-{}", host_name(), std::process::id())
}

pub fn host_name() -> String {
    opposition_play::host_name().unwrap_or_else(|| "worker".to_owned())
}
