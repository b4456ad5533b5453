//! Lets only its owner into the embedded database, which asks nobody for a password.
//!
//! On Unix it listens on a socket in a private folder. Windows has only a loopback port, which any account can reach,
//! so there the one database of the cluster gets a secret name, without which no session starts.

use std::fs;
use std::io::Write;
use std::path::Path;

use oliphaunt_pgwire_server::ServerListen;
use sqlx::PgPool;
use tempfile::{NamedTempFile, TempDir};

use super::failure;
use crate::store::error::Result;

/// Beside the cluster. A folder that has it keeps that name on any system.
pub(super) const NAME_FILE: &str = "name";
/// The system takes about 100 bytes for a socket's path, and its file name needs some of them.
#[cfg(unix)]
const LONGEST_SOCKET_FOLDER: usize = 80;

pub(super) struct Entrance {
    pub listen: ServerListen,
    /// Holds the socket, where the database's own folder cannot.
    _socket_folder: Option<TempDir>,
}

impl Entrance {
    #[cfg(any(not(unix), test))]
    pub(crate) fn port() -> Self {
        Self { listen: ServerListen::tcp(), _socket_folder: None }
    }

    #[cfg(not(unix))]
    pub(crate) fn to(_folder: &Path) -> Result<Self> {
        Ok(Self::port())
    }

    #[cfg(unix)]
    pub(crate) fn to(folder: &Path) -> Result<Self> {
        use std::os::unix::fs::PermissionsExt;

        let is_short = |path: &Path| path.to_str().is_some_and(|path| path.len() <= LONGEST_SOCKET_FOLDER);
        // The library refuses a link, and some file systems keep no permissions.
        let is_private = |path: &Path| path.symlink_metadata().is_ok_and(|file| file.permissions().mode() & 0o77 == 0);
        if is_short(folder) && is_private(folder) {
            let _ = fs::remove_file(folder.join(".s.PGSQL.5432"));
            return Ok(Self { listen: ServerListen::unix(folder), _socket_folder: None });
        }
        let mut builder = tempfile::Builder::new();
        builder.prefix("opposition-").permissions(fs::Permissions::from_mode(0o700));
        let mut candidates = [std::env::temp_dir(), "/tmp".into()].into_iter();
        let socket_folder = candidates
            .find_map(|parent| builder.tempdir_in(parent).ok().filter(|made| is_short(made.path())))
            .ok_or_else(|| failure("no private folder has a path short enough for its socket; set TMPDIR to one"))?;
        Ok(Self { listen: ServerListen::unix(socket_folder.path()), _socket_folder: Some(socket_folder) })
    }

    pub(crate) fn is_open_to_all(&self) -> bool {
        matches!(self.listen, ServerListen::Tcp { .. })
    }
}

/// `None` if the database has its usual name.
pub(super) fn secret_name(folder: &Path) -> Option<String> {
    fs::read_to_string(folder.join(NAME_FILE)).ok()
}

/// The name is on disk before the database has it, so a crash in between locks nobody out.
pub(super) async fn give_secret_name(pool: &PgPool, folder: &Path) -> Result<String> {
    let name = match secret_name(folder) {
        Some(name) => name,
        None => write_new_name(folder).map_err(failure)?,
    };
    // `alter database` refuses to rename the one that it is connected to.
    let rename = "update pg_database set datname = $1 where datname = current_database() and datname <> $1";
    sqlx::query(rename).bind(&name).execute(pool).await?;
    Ok(name)
}

fn write_new_name(folder: &Path) -> std::io::Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(std::io::Error::other)?;
    let name = hex::encode(bytes);
    let mut file = NamedTempFile::new_in(folder)?;
    file.write_all(name.as_bytes())?;
    file.as_file().sync_all()?;
    file.persist(folder.join(NAME_FILE))?;
    Ok(name)
}
