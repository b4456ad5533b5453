//! The data folder: one process holds it, and tells the others how to reach its coordinator.

use std::fmt;
use std::fs::{self, File, TryLockError};
use std::path::PathBuf;

use anyhow::{Context, Result};
use opposition_coordinator::{Database, LocalAddress};
use serde::{Deserialize, Serialize};

use crate::failure::bad_input;

const LOCK_FILE: &str = "lock";
const ADDRESS_FILE: &str = "coordinator.json";
const DATABASE: &str = "database";

pub(crate) struct DataFolder(PathBuf);

/// What the process that holds the folder tells the others.
#[derive(Serialize, Deserialize)]
pub(crate) struct Holder {
    #[serde(flatten)]
    pub address: LocalAddress,
    /// Whether it listens for workers.
    #[serde(default)]
    pub serves_fleet: bool,
}

/// The system lets go of the lock when its process ends, however that happens.
pub(crate) struct FolderLock {
    folder: PathBuf,
    _file: File,
}

impl DataFolder {
    pub(crate) fn create(path: PathBuf) -> Result<Self> {
        fs::create_dir_all(&path).map_err(|error| {
            bad_input(format!("cannot make the data folder {}: {error}; give another --data-dir", path.display()))
        })?;
        Ok(Self(path))
    }

    pub(crate) fn try_lock(&self) -> Result<Option<FolderLock>> {
        let cannot_lock = || format!("cannot lock the data folder {self}; give another --data-dir");
        let file = File::options().create(true).append(true).open(self.0.join(LOCK_FILE)).with_context(cannot_lock)?;
        match file.try_lock() {
            Ok(()) => {
                let lock = FolderLock { folder: self.0.clone(), _file: file };
                lock.withdraw();
                Ok(Some(lock))
            }
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error).with_context(cannot_lock),
        }
    }

    /// `None` while the holder is still starting.
    pub(crate) fn holder(&self) -> Option<Holder> {
        serde_json::from_slice(&fs::read(self.0.join(ADDRESS_FILE)).ok()?).ok()
    }

    /// The error for a command that cannot share the folder.
    pub(crate) fn held(&self) -> anyhow::Error {
        let holder =
            self.holder().map(|Holder { address, .. }| format!("process {} on {}", address.process, address.host));
        let holder = holder.as_deref().unwrap_or("another process");
        anyhow::anyhow!("the data folder {self} is held by {holder}; stop that, or give another --data-dir")
    }

    pub(crate) fn database(&self) -> Result<Database> {
        let query_command = vec![std::env::current_exe()?.into(), "query-snapshot".into()];
        Ok(Database::Embedded { folder: self.0.join(DATABASE), query_command })
    }
}

impl fmt::Display for DataFolder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.display().fmt(f)
    }
}

impl FolderLock {
    /// The file holds a token, and a temporary file is for its owner's eyes only.
    pub(crate) fn publish(&self, holder: &Holder) -> Result<()> {
        let file = tempfile::NamedTempFile::new_in(&self.folder)?;
        serde_json::to_writer(&file, holder)?;
        file.persist(self.folder.join(ADDRESS_FILE))?;
        Ok(())
    }

    fn withdraw(&self) {
        let _ = fs::remove_file(self.folder.join(ADDRESS_FILE));
    }
}

impl Drop for FolderLock {
    fn drop(&mut self) {
        self.withdraw();
    }
}

/// The embedded database unpacks itself into the account's cache, and only a variable can move that. So where that
/// cache cannot be written, this points the variable into the data folder. It must be called before any thread starts.
#[cfg(all(feature = "embedded", target_os = "linux"))]
pub(crate) fn find_room_to_unpack_database(globals: &crate::globals::Globals) {
    let can_write = |folder: PathBuf| fs::create_dir_all(&folder).and_then(|()| tempfile::tempfile_in(folder)).is_ok();
    if !dirs::cache_dir().is_some_and(can_write)
        && let Ok(cache) = globals.cache_folder().and_then(|cache| Ok(std::path::absolute(cache)?))
    {
        // SAFETY: no other thread exists that could read the environment.
        unsafe { std::env::set_var("XDG_CACHE_HOME", cache) };
    }
}
