//! Keeps the dependencies that cargo has compiled, for the next commit of the same engine.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use opposition_model::Refusal;
use tempfile::TempDir;
use walkdir::WalkDir;

use crate::cache::Cache;

const FOLDER: &str = "target";
/// More than the clocks of machines that share a cache can differ by.
const FAR_AHEAD: Duration = Duration::from_secs(366 * 24 * 3600);

/// A target folder that no other build can see until it is given back.
pub(super) struct CargoTarget<'a> {
    cache: &'a Cache,
    key: &'a str,
    draft: TempDir,
}

impl<'a> CargoTarget<'a> {
    /// Moves the folder out of the cache. If another build has it, this one starts from nothing.
    pub(super) fn take(cache: &'a Cache, key: &'a str, source: &Path) -> Result<Self, Refusal> {
        let target = Self { cache, key, draft: cache.draft()? };
        if let Some(entry) = cache.get(key) {
            let _ = fs::rename(entry.folder.join(FOLDER), target.path());
            cache.discard(&entry.folder);
        }
        date_ahead(source).map_err(|error| cache.error(error))?;
        Ok(target)
    }

    pub(super) fn path(&self) -> PathBuf {
        self.draft.path().join(FOLDER)
    }

    pub(super) fn give_back(self) {
        // Without it the next build is only slower.
        let _ = self.cache.publish(self.draft, self.key);
    }
}

/// Cargo knows a changed file only by its date, and would take another commit's output for this one's if that is newer.
fn date_ahead(source: &Path) -> io::Result<()> {
    let date = SystemTime::now() + FAR_AHEAD;
    for entry in WalkDir::new(source).into_iter().filter_entry(|entry| entry.file_name() != ".git") {
        let entry = entry?;
        if entry.file_type().is_file() {
            File::options().write(true).open(entry.path())?.set_modified(date)?;
        }
    }
    Ok(())
}
