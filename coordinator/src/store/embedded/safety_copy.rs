//! The backup that is made before a migration, with which an older build can have its runs back.
//!
//! A migration may remove secrets, which the backup then still holds. So it is for its owner alone, and is deleted
//! after a while.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use flate2::Compression;
use flate2::write::GzEncoder;
use tempfile::NamedTempFile;

use super::failure;
use crate::store::error::{Result, StoreError};

const FOLDER: &str = "before-migration";
const KEPT_DAYS: u64 = 14;

pub(in crate::store) struct SafetyCopy {
    /// Only its owner can read a temporary file.
    writer: BufWriter<GzEncoder<NamedTempFile>>,
    path: PathBuf,
}

impl SafetyCopy {
    pub(super) fn begin(database_folder: &Path, schema: i64) -> Result<Self> {
        let folder = database_folder.join(FOLDER);
        let path = folder.join(format!("schema-{schema}.gz"));
        let file = std::fs::create_dir_all(&folder).and_then(|()| NamedTempFile::new_in(&folder));
        let file = file.map_err(|error| unwritable(&path, &error))?;
        Ok(Self { writer: BufWriter::new(GzEncoder::new(file, Compression::fast())), path })
    }

    pub(crate) fn writer(&mut self) -> &mut impl Write {
        &mut self.writer
    }

    /// Returns once the whole copy is on disk.
    pub(crate) fn keep(self) -> Result<()> {
        let Self { writer, path } = self;
        let finish = || -> io::Result<()> {
            let file = writer.into_inner()?.finish()?;
            file.as_file().sync_all()?;
            file.persist(&path)?;
            Ok(())
        };
        finish().map_err(|error| unwritable(&path, &error))?;
        tracing::warn!(
            "migrating the database to this build; for {KEPT_DAYS} days, an older one can `restore` {}",
            path.display()
        );
        Ok(())
    }
}

/// Deletes the copies whose time is up, and what a killed process has left of one.
pub(super) fn delete_expired(database_folder: &Path) {
    let kept = Duration::from_secs(KEPT_DAYS * 24 * 60 * 60);
    for entry in database_folder.join(FOLDER).read_dir().into_iter().flatten().flatten() {
        let age = entry.metadata().and_then(|file| file.modified()).ok().and_then(|time| time.elapsed().ok());
        let is_whole = entry.path().extension().is_some_and(|extension| extension == "gz");
        if !is_whole || age.is_some_and(|age| age > kept) {
            let _ = std::fs::remove_file(entry.path());
        }
    }
}

fn unwritable(path: &Path, error: &io::Error) -> StoreError {
    failure(format!("it is not migrated without a backup, and {} cannot be written: {error}", path.display()))
}
