//! The options of every command that plays games on this machine.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use opposition_play::uci::EngineLog;

use crate::failure::bad_input;
use crate::globals::thread_count;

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
