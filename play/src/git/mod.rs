//! Engines from git: finds the commits that are meant, and builds them as OpenBench does, by `make EXE=` and `bench`.

mod cached_build;
mod cargo_target;
mod commit;
mod compile;
mod compiler;
mod credentials;
mod fork;
mod history;
mod labels;
mod line;
mod merge;
mod names;
mod network;
mod new_branch;
mod patch_set;
mod remote;
mod repository;
mod signature;
mod survey;
mod toolchain;
mod turn;
mod work_tree;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

pub use cached_build::build_commit;
pub use commit::Commit;
pub use credentials::set_credentials_aside;
pub use fork::ForkPoint;
pub use history::History;
pub use line::Line;
pub use merge::Merger;
pub use network::is_lfs_pointer;
pub use new_branch::CommitDraft;
use opposition_model::{Git, Refusal};
pub use patch_set::PatchSet;
pub use remote::{branches, commit_at, default_branch, resolve};
pub use work_tree::{Tip, WorkTree};

use crate::bench::{Bench, no_node_count};
use crate::cache::Cache;
use crate::os::NEVER_STOP;

/// An engine in the cache, and what is known of its source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Build {
    /// The output of its build lies beside it, in `build.log`.
    pub program: PathBuf,
    /// The first line of the commit's message.
    pub subject: String,
    /// The node count that `bench` prints, if it prints one and always the same.
    pub bench: Option<u64>,
    /// The node count that the commit's message promises, as in `Bench: 6,035,984`.
    pub bench_in_message: Option<u64>,
    /// The SHA-256 of the commit's own network, if the build was given that.
    pub committed_network_hash: Option<String>,
    /// What its compiling and its bench took here, summed over the cores. Zero if that is not known.
    pub core_time: Duration,
}

impl Build {
    /// Runs its bench once, after these arguments, and returns the nodes a second. `name` names it in messages.
    pub fn measure_speed(&self, args: &[String], name: &str) -> Result<f64, Refusal> {
        let mut engine = Command::new(&self.program);
        engine.args(args);
        let bench = Bench::run(engine, name, &NEVER_STOP)?;
        bench.nps().ok_or_else(|| no_node_count(name, &bench.output))
    }
}

/// Like [`build_commit`], where `git.commit` may be any revision, and the program need not stay in the cache.
pub fn build_in(git: &Git, network: Option<&Path>, cache: &Cache) -> Result<Build, Refusal> {
    let git = Git { commit: resolve(&git.url, &git.commit)?, ..git.clone() };
    let (build, _) = build_commit(&git, network, cache, &NEVER_STOP)?;
    Ok(build)
}
