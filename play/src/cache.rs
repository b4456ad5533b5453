//! Downloads and builds on disk, shared safely between workers.
//!
//! Each entry is a folder that appears whole, by a rename, and that its users hold.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use opposition_model::{Artefact, Blame, Git, Refusal};
use sha2::{Digest, Sha256};
use tempfile::TempDir;

use crate::os::{hold_folder, unless_held};

/// The number is the version of the layout.
const FOLDER: &str = "engines-v1";
const DRAFT_PREFIX: &str = "draft-";
/// Beyond this, entries that nobody holds are deleted, least recently used first.
const CAPACITY_BYTES: u64 = 4 << 30;
/// Longer than any download or build, so a draft this old belongs to a dead process.
const DRAFT_LIFE: Duration = Duration::from_secs(24 * 3600);

#[derive(Clone)]
pub struct Cache {
    root: PathBuf,
    /// For building what it lacks.
    pub(crate) build_threads: usize,
    pub(crate) announce_build: fn(&Git),
}

/// An entry that stays on disk for as long as this lives.
pub struct CacheEntry {
    pub folder: PathBuf,
    _lock: File,
}

impl Cache {
    pub fn open(cache_dir: &Path) -> Result<Self, Refusal> {
        let build_threads = std::thread::available_parallelism().map_or(1, usize::from);
        let cache = Self { root: cache_dir.join(FOLDER), build_threads, announce_build: |_| {} };
        // Git and make cannot read the `\\?\` that the standard library puts before a path on Windows.
        let root = fs::create_dir_all(&cache.root).and_then(|()| dunce::canonicalize(&cache.root));
        Ok(Self { root: root.map_err(|error| cache.error(error))?, ..cache })
    }

    /// Without this, a build takes every core.
    #[must_use]
    pub fn building_on(self, threads: usize) -> Self {
        Self { build_threads: threads.max(1), ..self }
    }

    /// `announce_build` is called before what it lacks is built, which can take minutes.
    #[must_use]
    pub fn announcing_builds(self, announce_build: fn(&Git)) -> Self {
        Self { announce_build, ..self }
    }

    pub fn error(&self, error: io::Error) -> Refusal {
        let root = self.root.display();
        let message = format!("cannot use the cache in {root}: {error}; free some space or change --data-dir");
        Refusal::new(Blame::Passing, message)
    }

    pub fn get(&self, key: &str) -> Option<CacheEntry> {
        let folder = self.root.join(key);
        let lock = hold_folder(&folder).ok()?;
        let _ = lock.set_modified(SystemTime::now());
        folder.exists().then_some(CacheEntry { folder, _lock: lock })
    }

    /// An empty folder to fill and publish. It is deleted when dropped.
    pub fn draft(&self) -> Result<TempDir, Refusal> {
        tempfile::Builder::new().prefix(DRAFT_PREFIX).tempdir_in(&self.root).map_err(|error| self.error(error))
    }

    /// If another worker was quicker, its entry stands.
    pub fn publish(&self, draft: TempDir, key: &str) -> Result<CacheEntry, Refusal> {
        let renamed = fs::rename(draft.path(), self.root.join(key));
        let entry = self.get(key).ok_or_else(|| self.error(renamed.err().unwrap_or(io::ErrorKind::NotFound.into())))?;
        self.prune(CAPACITY_BYTES);
        Ok(entry)
    }

    /// Removes an entry in one step, so that nobody sees half of it.
    pub fn discard(&self, folder: &Path) {
        if let Ok(bin) = self.draft() {
            let _ = fs::rename(folder, bin.path().join("discarded"));
        }
    }

    /// Where all who share the cache find the lock of this name.
    pub(crate) fn lock_path(&self, name: &str) -> PathBuf {
        self.root.join(format!("{name}.lock"))
    }

    fn prune(&self, capacity: u64) {
        let mut entries: Vec<_> = children(&self.root)
            .filter(|(_, metadata)| metadata.is_dir())
            .filter_map(|(folder, metadata)| Some((metadata.modified().ok()?.elapsed().unwrap_or_default(), folder)))
            .collect();
        entries.sort();
        let mut total = 0;
        for (age, folder) in entries {
            if folder.file_name().is_some_and(|name| name.to_string_lossy().starts_with(DRAFT_PREFIX)) {
                if age > DRAFT_LIFE {
                    self.discard(&folder);
                }
                continue;
            }
            total += bytes_in(&folder);
            if total > capacity {
                unless_held(&folder, || self.discard(&folder));
            }
        }
    }
}

fn bytes_in(folder: &Path) -> u64 {
    children(folder).map(|(child, metadata)| if metadata.is_dir() { bytes_in(&child) } else { metadata.len() }).sum()
}

fn children(folder: &Path) -> impl Iterator<Item = (PathBuf, fs::Metadata)> {
    fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(|child| Some((child.path(), child.metadata().ok()?)))
}

/// The hash and size of a file, which is never held in memory whole.
pub fn hash_file(path: &Path) -> io::Result<Artefact> {
    let mut file = File::open(path)?;
    let mut hash = Sha256::new();
    let mut size = 0;
    let mut chunk = vec![0; 64 << 10];
    loop {
        match file.read(&mut chunk)? {
            0 => return Ok(Artefact { sha256: hex::encode(hash.finalize()), size }),
            count => {
                hash.update(&chunk[..count]);
                size += count as u64;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn publish(cache: &Cache, key: &str, content: &str, age_seconds: u64) -> CacheEntry {
        let draft = cache.draft().unwrap();
        fs::write(draft.path().join("file"), content).unwrap();
        let entry = cache.publish(draft, key).unwrap();
        hold_folder(&entry.folder).unwrap().set_modified(SystemTime::now() - Duration::from_secs(age_seconds)).unwrap();
        entry
    }

    #[test]
    fn the_first_to_publish_wins() {
        let dir = tempfile::tempdir().unwrap();
        let cache = Cache::open(dir.path()).unwrap();
        publish(&cache, "key", "first", 0);
        let entry = publish(&cache, "key", "second", 0);
        assert_eq!(fs::read_to_string(entry.folder.join("file")).unwrap(), "first");
        assert_eq!(children(&cache.root).count(), 1);
    }

    #[test]
    fn pruning_spares_the_recent_and_the_held() {
        let dir = tempfile::tempdir().unwrap();
        let cache = Cache::open(dir.path()).unwrap();
        let _held = publish(&cache, "held", "12345", 300);
        publish(&cache, "old", "12345", 200);
        publish(&cache, "recent", "12345", 100);
        cache.prune(8);
        assert_eq!(["held", "old", "recent"].map(|key| cache.get(key).is_some()), [true, false, true]);
    }
}
