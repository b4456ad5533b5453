//! Builds each commit or merge once, and keeps the result in the cache.

use std::env::consts::{ARCH, OS};
use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use opposition_model::{Artefact, Git, Refusal};
use tempfile::TempDir;

use super::commit::Commit;
use super::compile::{EXE, compile};
use super::merge::Merger;
use super::patch_set::{PatchSet, refusal_for};
use super::repository::{Repository, missing_commit, temporary_folder};
use super::signature::Signature;
use super::toolchain::Mentions;
use super::{Build, network, turn};
use crate::cache::{Cache, CacheEntry, hash_file};
use crate::cpu;

/// The files of a build's entry, beside the program and its signature.
const BUILD_LOG_FILE: &str = "build.log";
const MESSAGE_FILE: &str = "message";
const CORE_TIME_FILE: &str = "core-microseconds";
const NETWORK_HASH_FILE: &str = "network.sha256";
/// The one file of a source's entry. With it, the key of a build can be worked out without fetching the source.
const MENTIONS_FILE: &str = "mentions";

/// Builds a full commit id with its patches, or finds that in the cache, and checks its bench. The program stays there
/// while the entry lives.
pub fn build_commit(
    git: &Git,
    network: Option<&Path>,
    cache: &Cache,
    stop: &AtomicBool,
) -> Result<(Build, CacheEntry), Refusal> {
    build_from_set(&PatchSet::of(git), git, network, cache, stop)
}

/// The patches of `git` are among those of the `set`.
pub(super) fn build_from_set(
    set: &PatchSet,
    git: &Git,
    network: Option<&Path>,
    cache: &Cache,
    stop: &AtomicBool,
) -> Result<(Build, CacheEntry), Refusal> {
    let git = &fast_forwarded(git);
    let network_hash = match network {
        Some(path) => hash_file(path).map_err(|error| network::unreadable(path, &error))?.sha256,
        None => String::new(),
    };
    let [committed_network, dir] = [&git.committed_network, &git.dir].map(|path| path.as_deref().unwrap_or_default());
    let mut source = format!("{:?}", (&git.url, &git.commit, network_hash, committed_network, dir, &git.make));
    let mut name = format!("{} at {:.12}", git.url, git.commit);
    for patch in &git.patches {
        source.extend(patch.0.iter().map(|step| format!(" {}..{}", step.from, step.to)));
        name.push_str(&format!(" + {:.7}", patch.tip()));
    }
    let task = Task { set, git, network, cache, stop, source, name };
    let found = match task.cached()? {
        Some(found) => found,
        None => {
            let _claim = turn::claim(cache, &key("source", &task.source), stop)?;
            // A neighbour may have made this very build while we waited.
            task.cached()?.map_or_else(|| task.build(), Ok)?
        }
    };
    if let Some(bench) = git.bench {
        found.signature.require(bench, &task.name)?;
    }
    let read = |file| fs::read_to_string(found.entry.folder.join(file)).ok();
    let build = Build {
        program: found.entry.folder.join(EXE),
        bench: found.signature.nodes(),
        bench_in_message: found.commit.bench,
        subject: found.commit.subject,
        committed_network_hash: read(NETWORK_HASH_FILE),
        core_time: Duration::from_micros(read(CORE_TIME_FILE).and_then(|text| text.parse().ok()).unwrap_or(0)),
    };
    Ok((build, found.entry))
}

/// Where each step begins at the end of the one before, the merge is the last step's own commit.
fn fast_forwarded(git: &Git) -> Git {
    let mut steps = git.patches.iter().flat_map(|patch| &patch.0);
    match steps.try_fold(&git.commit, |commit, step| (*commit == step.from).then_some(&step.to)) {
        Some(commit) => Git { commit: commit.clone(), patches: Vec::new(), ..git.clone() },
        None => git.clone(),
    }
}

struct Task<'a> {
    set: &'a PatchSet,
    git: &'a Git,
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
    entry: CacheEntry,
    commit: Commit,
    signature: Signature,
}

impl Task<'_> {
    fn cached(&self) -> Result<Option<Found>, Refusal> {
        let Some(mentions) = self.read_entry(&key("source", &self.source), read_mentions) else { return Ok(None) };
        let Some(mut found) =
            self.read_entry(&self.build_key(&self.machine(&mentions)), |entry| self.read_build(entry))
        else {
            return Ok(None);
        };
        // One bad reading, as on a machine that was short of memory, must not condemn the build for good.
        if self.git.bench.is_some() && found.signature.nodes() != self.git.bench {
            found.signature = self.sign(&found.entry.folder, &found.commit)?;
        }
        Ok(Some(found))
    }

    /// A damaged entry is removed.
    fn read_entry<T>(&self, key: &str, read: impl FnOnce(CacheEntry) -> io::Result<T>) -> Option<T> {
        let entry = self.cache.get(key)?;
        let folder = entry.folder.clone();
        read(entry).inspect_err(|_| self.cache.discard(&folder)).ok()
    }

    fn read_build(&self, entry: CacheEntry) -> io::Result<Found> {
        entry.folder.join(EXE).metadata()?;
        let commit = Commit::from_message(&self.git.commit, &fs::read_to_string(entry.folder.join(MESSAGE_FILE))?);
        Ok(Found { signature: Signature::read(&entry.folder)?, commit, entry })
    }

    /// Unlike machines may share a cache, and most engines build for the processor that they find.
    fn machine(&self, mentions: &Mentions) -> String {
        format!("{:?}", (ARCH, OS, cpu::present(), mentions.toolchain(self.stop)))
    }

    fn build_key(&self, machine: &str) -> String {
        key("build", &format!("{} {machine}", self.source))
    }

    fn build(&self) -> Result<Found, Refusal> {
        let Self { git, cache, stop, name, .. } = self;
        let of_cache = |error| cache.error(error);
        tracing::info!("building {name}");
        (cache.announce_build)(git);
        let workspace = plain_folder(cache)?;
        let source = workspace.path().join("source");
        fs::create_dir(&source).map_err(of_cache)?;
        let repository = Repository::new(&git.url, &source, stop)?;
        let (commit, _borrowed) = self.obtain(&repository)?;
        repository.check_out(&commit)?;
        let message = repository.message(&commit)?;
        let mentions = Mentions::find(&repository, &git.make)?;
        let machine = self.machine(&mentions);
        let network = network::for_build(&repository, git, self.network, workspace.path(), name)?;
        let lane = turn::await_lane(cache, turn::PATIENCE, stop)?;
        let dependencies_key = key("dependencies", &format!("{} {machine}", git.url));
        let compiled = compile(&source, git, network.as_deref(), cache, &dependencies_key, name, stop)?;
        drop(lane);

        let draft = cache.draft()?;
        let program = draft.path().join(EXE);
        // Windows syncs only what is open for writing.
        let sync = |_| File::options().read(true).write(cfg!(windows)).open(&program)?.sync_all();
        fs::copy(&compiled.program, &program).and_then(sync).map_err(of_cache)?;
        if let Some(committed) = network.filter(|_| git.committed_network.is_some()) {
            let hash = hash_file(&committed).map_err(|error| network::unreadable(&committed, &error))?.sha256;
            fs::write(draft.path().join(NETWORK_HASH_FILE), hash).map_err(of_cache)?;
        }
        // Games are played without the source, so the bench must do without it too.
        drop(workspace);
        let bench_began = Instant::now();
        self.sign(draft.path(), &Commit::from_message(&commit, &message))?;
        let core_time = compiled.core_time + bench_began.elapsed();
        fs::write(draft.path().join(CORE_TIME_FILE), core_time.as_micros().to_string()).map_err(of_cache)?;
        fs::write(draft.path().join(BUILD_LOG_FILE), compiled.log).map_err(of_cache)?;
        fs::write(draft.path().join(MESSAGE_FILE), message).map_err(of_cache)?;
        let entry = cache.publish(draft, &self.build_key(&machine))?;

        let draft = cache.draft()?;
        fs::write(draft.path().join(MENTIONS_FILE), mentions.to_text()).map_err(of_cache)?;
        cache.publish(draft, &key("source", &self.source))?;
        self.read_build(entry).map_err(of_cache)
    }

    /// Fetches or makes the commit to be built, and returns its id. The `repository` needs the entry while it is used.
    fn obtain(&self, repository: &Repository) -> Result<(String, Option<CacheEntry>), Refusal> {
        let Git { commit, patches, .. } = self.git;
        if self.set.is_empty() {
            let is_fetched = repository.fetch(commit)?;
            return if is_fetched { Ok((commit.clone(), None)) } else { Err(missing_commit(repository.url(), commit)) };
        }
        let commits = self.set.fetched(self.cache, self.stop)?;
        repository.borrow_from(&commits.folder, commit)?;
        if patches.is_empty() {
            return Ok((commit.clone(), Some(commits)));
        }
        let merger = Merger::within(repository, self.stop)?;
        match merger.merge(commit, patches)? {
            Some(merged) => Ok((merger.commit(&merged, commit)?, Some(commits))),
            None => Err(refusal_for(self.git, merger.survey(commit, patches)?)),
        }
    }

    /// Runs the bench of the program in `folder`, and keeps the result there.
    fn sign(&self, folder: &Path, commit: &Commit) -> Result<Signature, Refusal> {
        let expected = self.git.bench.or(commit.bench);
        // Nobody has promised a merge's bench, and a pool has many merges.
        let is_in_doubt = |nodes| self.git.patches.is_empty() && Some(nodes) != expected;
        let signature = Signature::measure(&folder.join(EXE), is_in_doubt, &self.name, self.stop)?;
        if signature.varies() {
            tracing::warn!("the bench of {} varies from run to run, so it is not used to check builds", self.name);
        }
        signature.write(folder).map_err(|error| self.cache.error(error))?;
        Ok(signature)
    }
}

/// The number is the version of the entries' layout.
pub(super) fn key(kind: &str, what: &str) -> String {
    format!("{kind}-4-{}", Artefact::of(what.as_bytes()).sha256)
}

fn read_mentions(entry: CacheEntry) -> io::Result<Mentions> {
    fs::read_to_string(entry.folder.join(MENTIONS_FILE)).map(|text| Mentions::from_text(&text))
}

/// A folder to build in: within the cache, unless a space or the like in its path would break the Makefile.
fn plain_folder(cache: &Cache) -> Result<TempDir, Refusal> {
    let draft = cache.draft()?;
    if network::is_plain(draft.path()) { Ok(draft) } else { temporary_folder() }
}
