//! Builds each commit once, and keeps the result in the cache.

use std::env::consts::{ARCH, OS};
use std::fs::{self, File, TryLockError};
use std::io;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use opposition_proto::{Artefact, Git, PlayerTerms};
use tempfile::TempDir;

use super::commit::Commit;
use super::compile::{EXE, compile};
use super::repository::{Repository, is_commit_id, temporary_folder};
use super::signature::Signature;
use super::toolchain::Mentions;
use super::{Build, network};
use crate::cache::{Cache, Entry, hash_file};
use crate::error::refuse;
use crate::os::STOP_CHECK_INTERVAL;
use crate::{SetupError, cpu};

/// The files of a build's entry, beside the program and its signature.
const BUILD_LOG_FILE: &str = "build.log";
const MESSAGE_FILE: &str = "message";
/// The one file of a source's entry. With it, the key of a build can be worked out without fetching the source.
const MENTIONS_FILE: &str = "mentions";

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
        Some(path) => hash_file(path).map_err(|error| network::unreadable(path, &error))?.sha256,
        None => String::new(),
    };
    let source =
        format!("{:?}", (&git.url, &git.revision, network_hash, &terms.committed_network, &terms.dir, &terms.make));
    let name = format!("{} at {:.12}", git.url, git.revision);
    let task = Task { git, terms, network, cache, stop, source, name };
    let found = match task.cached()? {
        Some(found) => found,
        None => {
            let _turn = await_turn(cache, stop)?;
            // A neighbour may have made this very build while we waited.
            task.cached()?.map_or_else(|| task.build(), Ok)?
        }
    };
    if git.bench != 0 {
        found.signature.require(git.bench, &task.name)?;
    }
    let build = Build {
        program: found.entry.folder.join(EXE),
        bench: found.signature.nodes(),
        bench_in_message: found.commit.bench,
        subject: found.commit.subject,
    };
    Ok((build, found.entry))
}

struct Task<'a> {
    git: &'a Git,
    terms: &'a PlayerTerms,
    network: Option<&'a Path>,
    cache: &'a Cache,
    stop: &'a AtomicBool,
    /// All that the run says about the build.
    source: String,
    /// For messages.
    name: String,
}

/// A build in the cache.
struct Found {
    entry: Entry,
    commit: Commit,
    signature: Signature,
}

impl Task<'_> {
    fn cached(&self) -> Result<Option<Found>, SetupError> {
        let Some(mentions) = self.read_entry(&key("source", &self.source), read_mentions) else { return Ok(None) };
        let Some(mut found) = self.read_entry(&self.build_key(&mentions), |entry| self.read_build(entry)) else {
            return Ok(None);
        };
        // One bad reading, as on a machine that was short of memory, must not condemn the build for good.
        if self.git.bench != 0 && found.signature.nodes() != Some(self.git.bench) {
            found.signature = self.sign(&found.entry.folder, &found.commit)?;
        }
        Ok(Some(found))
    }

    /// A damaged entry is removed.
    fn read_entry<T>(&self, key: &str, read: impl FnOnce(Entry) -> io::Result<T>) -> Option<T> {
        let entry = self.cache.get(key)?;
        let folder = entry.folder.clone();
        read(entry).inspect_err(|_| self.cache.discard(&folder)).ok()
    }

    fn read_build(&self, entry: Entry) -> io::Result<Found> {
        entry.folder.join(EXE).metadata()?;
        let commit = Commit::from_message(&self.git.revision, &fs::read_to_string(entry.folder.join(MESSAGE_FILE))?);
        Ok(Found { signature: Signature::read(&entry.folder)?, commit, entry })
    }

    /// Unlike machines may share a cache, and most engines build for the processor that they find.
    fn build_key(&self, mentions: &Mentions) -> String {
        let machine = (ARCH, OS, cpu::present(), mentions.toolchain(self.stop));
        key("build", &format!("{} {machine:?}", self.source))
    }

    fn build(&self) -> Result<Found, SetupError> {
        let Self { git, terms, cache, stop, name, .. } = self;
        let of_cache = |error| cache.error(error);
        tracing::info!("building {name}");
        let workspace = plain_folder(cache)?;
        let source = workspace.path().join("source");
        fs::create_dir(&source).map_err(of_cache)?;
        let repository = Repository::new(&git.url, &source, stop)?;
        repository.check_out(&git.revision)?;
        let message = repository.message(&git.revision)?;
        let mentions = Mentions::find(&repository, &terms.make)?;
        let build_key = self.build_key(&mentions);
        let network = network::for_build(&repository, terms, self.network, workspace.path(), name)?;
        let compiled = compile(&source, terms, network.as_deref(), name, stop)?;

        let draft = cache.draft()?;
        let program = draft.path().join(EXE);
        // Windows syncs only what is open for writing.
        let sync = |_| File::options().read(true).write(cfg!(windows)).open(&program)?.sync_all();
        fs::copy(&compiled.program, &program).and_then(sync).map_err(of_cache)?;
        // Games are played without the source, so the bench must do without it too.
        drop(workspace);
        self.sign(draft.path(), &Commit::from_message(&git.revision, &message))?;
        fs::write(draft.path().join(BUILD_LOG_FILE), compiled.log).map_err(of_cache)?;
        fs::write(draft.path().join(MESSAGE_FILE), message).map_err(of_cache)?;
        let entry = cache.publish(draft, &build_key)?;

        let draft = cache.draft()?;
        fs::write(draft.path().join(MENTIONS_FILE), mentions.to_text()).map_err(of_cache)?;
        cache.publish(draft, &key("source", &self.source))?;
        self.read_build(entry).map_err(of_cache)
    }

    /// Runs the bench of the program in `folder`, and keeps the result there.
    fn sign(&self, folder: &Path, commit: &Commit) -> Result<Signature, SetupError> {
        let expected = Some(self.git.bench).filter(|&bench| bench != 0).or(commit.bench);
        let signature = Signature::measure(&folder.join(EXE), expected, &self.name, self.stop)?;
        if signature.varies() {
            tracing::warn!("the bench of {} varies from run to run, so it is not used to check builds", self.name);
        }
        signature.write(folder).map_err(|error| self.cache.error(error))?;
        Ok(signature)
    }
}

/// The number is the version of the entries' layout.
fn key(kind: &str, what: &str) -> String {
    format!("{kind}-3-{}", Artefact::of(what.as_bytes()).sha256)
}

fn read_mentions(entry: Entry) -> io::Result<Mentions> {
    fs::read_to_string(entry.folder.join(MENTIONS_FILE)).map(|text| Mentions::from_text(&text))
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

/// A folder to build in: within the cache, unless a space or the like in its path would break the Makefile.
fn plain_folder(cache: &Cache) -> Result<TempDir, SetupError> {
    let draft = cache.draft()?;
    if network::is_plain(draft.path()) { Ok(draft) } else { temporary_folder() }
}
