//! Builds engines from git, as OpenBench does: `make EXE=`, then `bench`.

mod repository;
mod tool;

use std::env::consts::EXE_EXTENSION;
use std::ffi::OsString;
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use opposition_proto::{Artefact, Git};
pub use repository::resolve;
use repository::{REPOSITORY_VARIABLES, Repository, is_commit_id};

use crate::SetupError;
use crate::cache::{Cache, Entry, hash_file};
use crate::error::refuse;
use crate::os::STOP_CHECK_INTERVAL;
use crate::uci::NEVER_STOP;

const MAKE_TIMEOUT: Duration = Duration::from_secs(3600);
const BENCH_TIMEOUT: Duration = Duration::from_secs(300);
/// A relative name, since Makefiles break on paths with spaces, and one that no source folder has.
const EXE: &str = "engine-under-test";
const BENCH_FILE: &str = "bench";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Built {
    pub program: PathBuf,
    /// The node count that `bench` printed.
    pub bench: u64,
}

/// Builds a revision, or finds it in the cache, and checks its bench count unless `git.bench` is 0.
pub fn build(git: &Git, network: Option<&Path>, cache_dir: &Path) -> Result<Built, SetupError> {
    let git = Git { revision: resolve(&git.url, &git.revision)?, ..git.clone() };
    Ok(build_commit(&git, network, &Cache::open(cache_dir)?, &NEVER_STOP)?.0)
}

pub(crate) fn build_commit(
    git: &Git,
    network: Option<&Path>,
    cache: &Cache,
    stop: &AtomicBool,
) -> Result<(Built, Entry), SetupError> {
    let Git { url, revision, bench } = git;
    if !is_commit_id(revision) {
        refuse!("the revision {revision:?} of {url} is not a full commit id");
    }
    let unreadable = |path: &Path, error| SetupError(format!("cannot read the network {}: {error}", path.display()));
    let network_hash = match network {
        Some(path) => hash_file(path).map_err(|error| unreadable(path, error))?.sha256,
        None => String::new(),
    };
    // Machines of different kinds may share a cache.
    let identity = [url, revision, &network_hash, std::env::consts::ARCH, std::env::consts::OS].join("\n");
    let key = format!("build-{}", Artefact::of(identity.as_bytes()).sha256);
    let (built, entry) = match cached(cache, &key) {
        Some(found) => found,
        None => {
            let _turn = await_turn(cache, stop)?;
            cached(cache, &key).map_or_else(|| build_afresh(git, network, cache, &key, stop), Ok)?
        }
    };
    if *bench != 0 && built.bench != *bench {
        refuse!(
            "{url} at {revision:.12} benches {} nodes, not {bench}; correct `bench=`, or make the search deterministic",
            built.bench
        );
    }
    Ok((built, entry))
}

fn cached(cache: &Cache, key: &str) -> Option<(Built, Entry)> {
    let entry = cache.get(key)?;
    let program = entry.folder.join(EXE);
    match fs::read_to_string(entry.folder.join(BENCH_FILE)).ok().and_then(|text| text.parse().ok()) {
        Some(bench) if program.is_file() => Some((Built { program, bench }, entry)),
        _ => {
            cache.discard(&entry.folder);
            None
        }
    }
}

/// One build at a time for each cache: a build takes every core, and a neighbour may be making the same one.
fn await_turn(cache: &Cache, stop: &AtomicBool) -> Result<File, SetupError> {
    let lock = cache.build_lock()?;
    while matches!(lock.try_lock(), Err(TryLockError::WouldBlock)) {
        if stop.load(Ordering::Relaxed) {
            refuse!("the build was interrupted");
        }
        std::thread::sleep(STOP_CHECK_INTERVAL);
    }
    Ok(lock)
}

fn build_afresh(
    git: &Git,
    network: Option<&Path>,
    cache: &Cache,
    key: &str,
    stop: &AtomicBool,
) -> Result<(Built, Entry), SetupError> {
    let what = format!("{} at {:.12}", git.url, git.revision);
    tracing::info!("building {what}");
    let (source, draft) = (cache.draft()?, cache.draft()?);
    Repository::new(&git.url, source.path(), stop)?.check_out(&git.revision)?;
    let made = make(source.path(), network, &what, stop)?;
    let program = draft.path().join(EXE);
    // Windows syncs only what is open for writing.
    let sync = |_| File::options().read(true).write(cfg!(windows)).open(&program)?.sync_all();
    fs::copy(made, &program).and_then(sync).map_err(|error| cache.error(error))?;
    // Games are played without the source, so the bench must do without it too.
    drop(source);
    let bench = bench(&program, &what, stop)?;
    fs::write(draft.path().join(BENCH_FILE), bench.to_string()).map_err(|error| cache.error(error))?;
    let entry = cache.publish(draft, key)?;
    Ok((Built { program: entry.folder.join(EXE), bench }, entry))
}

fn make(source: &Path, network: Option<&Path>, what: &str, stop: &AtomicBool) -> Result<PathBuf, SetupError> {
    let has_makefile =
        |folder: &PathBuf| ["GNUmakefile", "makefile", "Makefile"].iter().any(|name| folder.join(name).is_file());
    let Some(folder) = [source.to_owned(), source.join("src")].into_iter().find(has_makefile) else {
        refuse!("{what} has no Makefile at its top or in src/; add one that builds the engine as $(EXE)");
    };
    let jobs = std::thread::available_parallelism().map_or(1, usize::from);
    let mut command = Command::new("make");
    command.current_dir(&folder).arg(format!("-j{jobs}")).arg(format!("EXE={EXE}"));
    if let Some(network) = network {
        let mut argument = OsString::from("EVALFILE=");
        argument.push(std::path::absolute(network).unwrap_or_else(|_| network.to_owned()));
        command.arg(argument);
    }
    // A Makefile that wraps cargo looks for the binary in its own target folder.
    for variable in ["MAKEFLAGS", "CARGO_TARGET_DIR"].into_iter().chain(REPOSITORY_VARIABLES) {
        command.env_remove(variable);
    }
    tool::run(command, &format!("build {what}"), MAKE_TIMEOUT, stop)?;
    let places = [folder.join(EXE), source.join(EXE)].map(|path| [path.with_extension(EXE_EXTENSION), path]);
    match places.into_iter().flatten().find(|program| program.is_file()) {
        Some(program) => Ok(program),
        None => refuse!("`make EXE={EXE}` left no such file in {what}; have the default target write to $(EXE)"),
    }
}

fn bench(program: &Path, what: &str, stop: &AtomicBool) -> Result<u64, SetupError> {
    let mut command = Command::new(program);
    command.arg("bench");
    let output = tool::run(command, &format!("run `bench` of {what}"), BENCH_TIMEOUT, stop)?;
    output.lines().rev().find_map(node_count).ok_or_else(|| {
        let said = tool::last_lines(&output);
        SetupError(format!(
            "`bench` of {what} gave no node count; end it with a line like `4812345 nodes`. It said: {said}"
        ))
    })
}

/// Reads `4812345 nodes`, `Nodes searched : 4812345` or `Nodes: 4812345`.
fn node_count(line: &str) -> Option<u64> {
    let line = line.to_ascii_lowercase().replace([':', '='], " ");
    let words: Vec<_> = line.split_whitespace().map(|word| word.trim_matches([',', '.', '|'])).collect();
    // In `info depth 9 nodes 1234`, the number before the word is something else.
    if words.first() == Some(&"info") && words.get(1) != Some(&"string") {
        return None;
    }
    let at = words.iter().rposition(|&word| word == "nodes")?;
    let before = words[..at].last();
    let after = words[at + 1..].iter().find(|&&word| word != "searched");
    before.and_then(|word| word.parse().ok()).or_else(|| after?.parse().ok())
}

#[cfg(test)]
mod tests {
    use super::node_count;

    #[test]
    fn bench_lines_read_as_engines_write_them() {
        for line in [
            "4812345 nodes 1500000 nps",
            "Nodes searched  : 4812345",
            "OVERALL: 4812345 nodes, 9 nps",
            "Nodes: 4812345",
        ] {
            assert_eq!(node_count(line), Some(4_812_345), "{line}");
        }
        for line in ["Nodes/second    : 1500000", "info depth 9 nodes 1234", "nodes", "Nodes per second: 9", ""] {
            assert_eq!(node_count(line), None, "{line}");
        }
    }
}
