//! Engines from git: finds the commits that are meant, and builds them as OpenBench does, by `make EXE=` and `bench`.

pub(crate) mod cached_build;
mod commit;
mod compile;
mod compiler;
mod credentials;
mod fork;
mod history;
mod network;
mod remote;
mod repository;
mod signature;
mod toolchain;
mod work_tree;

use std::path::{Path, PathBuf};

pub use commit::Commit;
pub use credentials::{set_credentials_aside, without_credentials};
pub use fork::ForkPoint;
pub use history::History;
pub use network::is_lfs_pointer;
use opposition_proto::{Git, PlayerTerms};
pub use remote::{branches, commit_at, resolve};
pub use work_tree::{Tip, WorkTree};

use crate::SetupError;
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
}

/// Builds a revision, or finds it in the cache, and checks its bench count unless `git.bench` is 0.
///
/// The player's `dir` and `make` say how to build it.
pub fn build_with(
    git: &Git,
    terms: &PlayerTerms,
    network: Option<&Path>,
    cache_dir: &Path,
) -> Result<Build, SetupError> {
    let git = Git { revision: resolve(&git.url, &git.revision)?, ..git.clone() };
    let (build, _) = cached_build::build_commit(&git, terms, network, &Cache::open(cache_dir)?, &NEVER_STOP)?;
    Ok(build)
}
