//! Builds engines from git, as OpenBench does: `make EXE=`, then `bench`.

pub(crate) mod cached_build;
mod commit;
mod compile;
mod compiler;
// For `opposition-spec`, and free to change with it.
#[doc(hidden)]
pub mod lookup;
mod repository;

use std::path::{Path, PathBuf};

use opposition_proto::{Git, PlayerTerms};
pub use repository::resolve;

use crate::SetupError;
use crate::cache::Cache;
use crate::os::NEVER_STOP;

/// An engine in the cache, and what is known of its source.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Build {
    pub program: PathBuf,
    /// The full id of the commit.
    pub commit: String,
    /// The first line of the commit's message.
    pub subject: String,
    /// The node count that `bench` printed, if it printed one.
    pub bench: Option<u64>,
    /// The node count that the commit's message promises, as in `Bench: 6,035,984`.
    pub bench_in_message: Option<u64>,
    /// The output of the build. Beyond 1 MiB, the middle is left out.
    pub log: String,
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

/// The part of a [`Build`] that [`build`] returns.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Built {
    pub program: PathBuf,
    /// The node count that `bench` printed.
    pub bench: u64,
}

/// Like [`build_with`], for an engine that needs no `dir` or `make`, and that has a bench.
pub fn build(git: &Git, network: Option<&Path>, cache_dir: &Path) -> Result<Built, SetupError> {
    let build = build_with(git, &PlayerTerms::default(), network, cache_dir)?;
    let bench = build.bench.ok_or_else(|| cached_build::no_bench(git, &build))?;
    Ok(Built { program: build.program, bench })
}
