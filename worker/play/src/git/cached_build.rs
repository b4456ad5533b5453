//! Builds each commit once, and keeps the result in the cache.

use std::env::consts::{ARCH, OS};
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};

use opposition_proto::{Artefact, Blame, Git, PlayerTerms};
use tempfile::TempDir;

use super::compile::{EXE, compile};
use super::repository::{Repository, is_commit_id};
use super::{Build, commit};
use crate::bench::{Bench, no_node_count};
use crate::cache::{Cache, Entry, hash_file};
use crate::error::refuse;
use crate::os::STOP_CHECK_INTERVAL;
use crate::{SetupError, cpu};

/// The files of an entry, beside the program. The first holds the node count, or nothing.
const BENCH_FILE: &str = "bench";
const BENCH_LOG_FILE: &str = "bench.log";
const BUILD_LOG_FILE: &str = "build.log";
const MESSAGE_FILE: &str = "message";

/// Builds a full commit id, or finds it in the cache. The program stays there while the entry lives.
pub fn build_commit(
    git: &Git,
    terms: &PlayerTerms,
    network: Option<&Path>,
    cache: &Cache,
    stop: &AtomicBool,
) -> Result<(Build, Entry), SetupError> {
    if !is_commit_id(&git.revision) {
        refuse!(Run, "the revision {:?} of {} is not a full commit id", git.revision, git.url);
    }
    let network_hash = match network {
        Some(path) => hash_file(path).map_err(|error| unreadable_network(path, &error))?.sha256,
        None => String::new(),
    };
    let key = key(git, terms, &network_hash, &cpu::present());
    let (build, entry) = match cached(cache, &key, git) {
        Some(found) => found,
        None => {
            let _turn = await_turn(cache, stop)?;
            // A neighbour may have made this very build while we waited.
            match cached(cache, &key, git) {
                Some(found) => found,
                None => {
                    let entry = cache.publish(build_afresh(git, terms, network, cache, stop)?, &key)?;
                    (read_entry(&entry.folder, git).map_err(|error| cache.error(error))?, entry)
                }
            }
        }
    };
    check_bench(git, &build)?;
    Ok((build, entry))
}

/// All that makes one build differ from another. Unlike machines may share a cache, and most engines build natively.
fn key(git: &Git, terms: &PlayerTerms, network_hash: &str, cpu_features: &[&str]) -> String {
    let source = (&git.url, &git.revision, network_hash, &terms.dir, &terms.make);
    let machine = (ARCH, OS, cpu_features);
    format!("build-2-{}", Artefact::of(format!("{source:?} {machine:?}").as_bytes()).sha256)
}

fn describe(git: &Git) -> String {
    format!("{} at {:.12}", git.url, git.revision)
}

fn unreadable_network(path: &Path, error: &std::io::Error) -> SetupError {
    SetupError::new(Blame::Passing, format!("cannot read the network {}: {error}", path.display()))
}

fn check_bench(git: &Git, build: &Build) -> Result<(), SetupError> {
    match build.bench {
        _ if git.bench == 0 => Ok(()),
        Some(bench) if bench == git.bench => Ok(()),
        Some(bench) => {
            let remedy = "correct `bench=` or the commit's message, or make the search deterministic";
            let message = format!("{} benches {bench} nodes, not {}; {remedy}", describe(git), git.bench);
            Err(SetupError::of_run(message).with_log(bench_log(build)))
        }
        None => Err(no_bench(git, build)),
    }
}

pub(super) fn no_bench(git: &Git, build: &Build) -> SetupError {
    no_node_count(&describe(git), &bench_log(build))
}

fn bench_log(build: &Build) -> String {
    fs::read_to_string(build.program.with_file_name(BENCH_LOG_FILE)).unwrap_or_default()
}

/// A damaged entry is removed.
fn cached(cache: &Cache, key: &str, git: &Git) -> Option<(Build, Entry)> {
    let entry = cache.get(key)?;
    let build = read_entry(&entry.folder, git).inspect_err(|_| cache.discard(&entry.folder)).ok()?;
    Some((build, entry))
}

fn read_entry(folder: &Path, git: &Git) -> std::io::Result<Build> {
    let program = folder.join(EXE);
    program.metadata()?;
    let message = fs::read_to_string(folder.join(MESSAGE_FILE))?;
    Ok(Build {
        program,
        commit: git.revision.clone(),
        subject: commit::subject(&message),
        bench: fs::read_to_string(folder.join(BENCH_FILE))?.parse().ok(),
        bench_in_message: commit::promised_bench(&message),
        log: fs::read_to_string(folder.join(BUILD_LOG_FILE))?,
    })
}

/// One build at a time for each cache, since a build takes every core.
fn await_turn(cache: &Cache, stop: &AtomicBool) -> Result<File, SetupError> {
    let lock = cache.build_lock()?;
    while matches!(lock.try_lock(), Err(TryLockError::WouldBlock)) {
        if stop.load(Ordering::Relaxed) {
            refuse!(Passing, "the build was interrupted");
        }
        std::thread::sleep(STOP_CHECK_INTERVAL);
    }
    Ok(lock)
}

/// Returns the folder to publish.
fn build_afresh(
    git: &Git,
    terms: &PlayerTerms,
    network: Option<&Path>,
    cache: &Cache,
    stop: &AtomicBool,
) -> Result<TempDir, SetupError> {
    let name = describe(git);
    tracing::info!("building {name}");
    let workspace = plain_folder(cache)?;
    let source = workspace.path().join("source");
    fs::create_dir(&source).map_err(|error| cache.error(error))?;
    let repository = Repository::new(&git.url, &source, stop)?;
    repository.check_out(&git.revision)?;
    let message = repository.message(&git.revision)?;
    let network = network.map(|network| at_plain_path(network, workspace.path())).transpose()?;
    let compiled = compile(&source, terms, network.as_deref(), &name, stop)?;

    let draft = cache.draft()?;
    let program = draft.path().join(EXE);
    // Windows syncs only what is open for writing.
    let sync = |_| File::options().read(true).write(cfg!(windows)).open(&program)?.sync_all();
    fs::copy(&compiled.program, &program).and_then(sync).map_err(|error| cache.error(error))?;
    // Games are played without the source, so the bench must do without it too.
    drop(workspace);
    let bench = Bench::run(Command::new(&program), &name, stop)?;
    let nodes = bench.nodes().map(|nodes| nodes.to_string()).unwrap_or_default();
    let files =
        [(BENCH_FILE, nodes), (BENCH_LOG_FILE, bench.output), (BUILD_LOG_FILE, compiled.log), (MESSAGE_FILE, message)];
    for (file, text) in files {
        fs::write(draft.path().join(file), text).map_err(|error| cache.error(error))?;
    }
    Ok(draft)
}

/// Whether a Makefile can put the path in a command without quoting it, as most do.
fn is_plain(path: &Path) -> bool {
    let is_plain_character =
        |c: char| c.is_alphanumeric() || "/._-+".contains(c) || (cfg!(windows) && ":\\".contains(c));
    path.to_str().is_some_and(|text| text.chars().all(is_plain_character))
}

/// A folder to build in: within the cache, unless a space or the like in its path would break the Makefile.
fn plain_folder(cache: &Cache) -> Result<TempDir, SetupError> {
    let draft = cache.draft()?;
    if is_plain(draft.path()) { Ok(draft) } else { super::repository::temporary_folder() }
}

fn at_plain_path(network: &Path, workspace: &Path) -> Result<PathBuf, SetupError> {
    let network = std::path::absolute(network).map_err(|error| unreadable_network(network, &error))?;
    if is_plain(&network) {
        return Ok(network);
    }
    let copy = workspace.join("network");
    fs::copy(&network, &copy).map_err(|error| unreadable_network(&network, &error))?;
    Ok(copy)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn machines_with_unlike_processors_do_not_share_a_build() {
        let key_on = |cpu_features| key(&Git::default(), &PlayerTerms::default(), "", cpu_features);
        assert_ne!(key_on(&["popcnt", "avx2"]), key_on(&["popcnt"]));
    }
}
