//! The folder of the embedded database: its format, and what a killed process or a copy may have done to it.

use std::path::Path;
use std::{fs, io};

use super::failure;
use crate::store::error::Result;

/// The version of the data folder: its layout, and the PostgreSQL major version that can open it.
const FORMAT: &str = "1";
const FORMAT_FILE: &str = "format";
pub(super) const DATA: &str = "postgres";
pub(super) const SNAPSHOTS: &str = "snapshots";
/// Within [`DATA`]. The library moves the cluster here when it is whole, and then writes its own description.
pub(super) const CLUSTER: &str = "pgdata";
const DESCRIPTION: &str = ".oliphaunt.json";
/// Within [`CLUSTER`]. PostgreSQL needs them, but git, object stores and some archivers do not copy an empty folder.
const OFTEN_EMPTY: [&str; 13] = [
    "pg_commit_ts",
    "pg_dynshmem",
    "pg_logical/mappings",
    "pg_logical/snapshots",
    "pg_notify",
    "pg_replslot",
    "pg_serial",
    "pg_snapshots",
    "pg_stat",
    "pg_stat_tmp",
    "pg_tblspc",
    "pg_twophase",
    "pg_wal/archive_status",
];

pub(super) fn prepare(folder: &Path) -> Result<()> {
    let in_folder = |error: io::Error| failure(format!("{}: {error}", folder.display()));
    fs::create_dir_all(folder).map_err(in_folder)?;
    // A copy of the folder may have lost its permissions. Where they cannot be set, the socket goes elsewhere.
    #[cfg(unix)]
    let _ = fs::set_permissions(folder, std::os::unix::fs::PermissionsExt::from_mode(0o700));

    let format = stated_format(folder);
    if !format.is_empty() && format != FORMAT {
        return Err(failure(format!(
            "{} has format {format} and this build reads format {FORMAT}; upgrade opposition",
            folder.display()
        )));
    }
    if was_left_unmade(folder).map_err(in_folder)? {
        fs::remove_dir_all(folder.join(DATA)).map_err(in_folder)?;
    }
    let cluster = folder.join(DATA).join(CLUSTER);
    if cluster.is_dir() {
        OFTEN_EMPTY.iter().try_for_each(|name| fs::create_dir_all(cluster.join(name))).map_err(in_folder)?;
    }
    let _ = fs::remove_dir_all(folder.join(SNAPSHOTS));
    fs::create_dir_all(folder.join(SNAPSHOTS)).map_err(in_folder)
}

/// Called before anything is stored, so a folder without a format has nothing to lose.
pub(super) fn mark_as_made(folder: &Path) -> Result<()> {
    if stated_format(folder).is_empty() {
        let file = folder.join(FORMAT_FILE);
        fs::write(&file, format!("{FORMAT}\n")).map_err(|error| failure(format!("{}: {error}", file.display())))?;
    }
    Ok(())
}

fn stated_format(folder: &Path) -> String {
    fs::read_to_string(folder.join(FORMAT_FILE)).unwrap_or_default().trim().to_owned()
}

/// Whether the very first start was cut short. The library refuses what that leaves.
fn was_left_unmade(folder: &Path) -> io::Result<bool> {
    let data = folder.join(DATA);
    let has_cluster = data.join(CLUSTER).try_exists()?;
    let has_served = data.join(DESCRIPTION).try_exists()? || folder.join(FORMAT_FILE).try_exists()?;
    Ok(data.try_exists()? && !(has_cluster && has_served))
}
