//! The files of one run in a folder of training data, which may hold others too.
//!
//! A hidden ledger names each file before it is written, so that after any crash the run's own files are known. One
//! that a trainer must not read is moved beside the ledger. It is deleted only when no shard can need it again.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use crate::failure::bad_input;

const HIDDEN_FOLDER: &str = ".opposition";
/// Each further line has a file's name, and how many pairs of quarantined workers were left out of it.
const LEDGER_HEADER: &str = "opposition data files 1";

pub(super) struct ShardFolder {
    folder: PathBuf,
    /// The run's own folder within the hidden one.
    hidden: PathBuf,
    /// Locked for as long as it is open.
    ledger: File,
    pairs_left_out: HashMap<String, u64>,
}

impl ShardFolder {
    /// `identity` tells the run from all others, also from those of other databases.
    pub(super) fn open(folder: &Path, identity: &str) -> Result<Self> {
        let hidden = folder.join(HIDDEN_FOLDER).join(identity);
        let path = hidden.join("ledger");
        let open = || File::options().create(true).read(true).append(true).open(&path);
        let mut ledger = fs::create_dir_all(&hidden).and_then(|()| open()).with_context(|| cannot_write(&hidden))?;
        // Some network file systems have no locks. The database still lists each game once.
        if let Err(TryLockError::WouldBlock) = ledger.try_lock() {
            bail!("another command is writing this run to {}; wait for it, or end it", folder.display());
        }
        let text = io::read_to_string(&ledger).with_context(|| format!("cannot read {}", path.display()))?;
        match text.lines().next() {
            None => ledger.write_all(LEDGER_HEADER.as_bytes()).with_context(|| cannot_write(&path))?,
            Some(LEDGER_HEADER) => {}
            Some(_) => {
                return Err(bad_input(format!("{} is of an unknown format; upgrade opposition", path.display())));
            }
        }
        let pairs_left_out = text.lines().skip(1).filter_map(read_entry).collect();
        Ok(Self { folder: folder.to_owned(), hidden, ledger, pairs_left_out })
    }

    pub(super) fn path_of(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    /// Where the files lie that are set aside.
    pub(super) fn hidden_path(&self) -> &Path {
        &self.hidden
    }

    pub(super) fn pairs_left_out_of(&self, name: &str) -> u64 {
        self.pairs_left_out.get(name).copied().unwrap_or(0)
    }

    /// When this returns, the file is whole and survives a power cut.
    pub(super) fn write(&mut self, name: &str, contents: &[u8], pairs_left_out: u64) -> Result<()> {
        let (incoming, path) = (self.hidden.join("incoming"), self.path_of(name));
        // The name is a hash, so a file that is there already has the same games, and stays another run's.
        if !path.exists() || pairs_left_out > self.pairs_left_out_of(name) {
            self.enter(name, pairs_left_out)?;
        }
        let written =
            File::create(&incoming).and_then(|mut file| file.write_all(contents).and_then(|()| file.sync_all()));
        written.and_then(|()| fs::rename(&incoming, &path)).with_context(|| cannot_write(&path))?;
        // Not every system can sync a folder.
        let _ = File::open(&self.folder).and_then(|folder| folder.sync_all());
        Ok(())
    }

    /// Takes a file that the database lists for the run's own, whoever wrote it.
    pub(super) fn adopt(&mut self, name: &str) -> Result<()> {
        if self.pairs_left_out.contains_key(name) || !self.path_of(name).exists() {
            Ok(())
        } else {
            self.enter(name, 0)
        }
    }

    /// Of the run's own files, these stay in view or come back, and all others are set aside.
    pub(super) fn show_only(&self, good: &HashSet<String>) -> Result<()> {
        for name in self.pairs_left_out.keys() {
            let (in_view, aside) = (self.path_of(name), self.aside_path_of(name));
            let (from, to) = if good.contains(name) { (aside, in_view) } else { (in_view, aside) };
            unless_missing(fs::rename(&from, to)).with_context(|| format!("cannot move {}", from.display()))?;
        }
        Ok(())
    }

    /// Deletes the files that are set aside, but for these.
    pub(super) fn clear_out(&self, kept: &HashSet<String>) -> Result<()> {
        for path in self.pairs_left_out.keys().filter(|&name| !kept.contains(name)).map(|name| self.aside_path_of(name))
        {
            unless_missing(fs::remove_file(&path)).with_context(|| format!("cannot delete {}", path.display()))?;
        }
        Ok(())
    }

    /// It has another ending, so that no search for data files finds it.
    fn aside_path_of(&self, name: &str) -> PathBuf {
        self.hidden.join(format!("{name}.aside"))
    }

    fn enter(&mut self, name: &str, pairs_left_out: u64) -> Result<()> {
        // The line end comes first, so that an entry that a crash has cut short spoils no other.
        let entered = self.ledger.write_all(format!("\n{name} {pairs_left_out}").as_bytes());
        entered.and_then(|()| self.ledger.sync_data()).with_context(|| cannot_write(&self.hidden))?;
        self.pairs_left_out.insert(name.to_owned(), pairs_left_out);
        Ok(())
    }
}

fn read_entry(line: &str) -> Option<(String, u64)> {
    let (name, pairs_left_out) = line.split_once(' ').filter(|(name, _)| !name.contains(['/', '\\']))?;
    Some((name.to_owned(), pairs_left_out.parse().ok()?))
}

fn unless_missing(result: io::Result<()>) -> io::Result<()> {
    result.or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(names: &[&str]) -> HashSet<String> {
        names.iter().map(|&name| name.to_owned()).collect()
    }

    fn in_view(folder: &Path) -> HashSet<String> {
        let names = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
        names.filter(|name| name != HIDDEN_FOLDER).collect()
    }

    #[test]
    fn a_ledger_of_format_1_still_names_its_file() {
        const FILE: &str = "b11a763211cacc325d45b83185b0ad572a39fd4b5a95fe0be94d4c36f346d1f1.data";
        let place = tempfile::tempdir().unwrap();
        let hidden = place.path().join(".opposition/run");
        fs::create_dir_all(&hidden).unwrap();
        fs::write(hidden.join("ledger"), include_str!("../../../tests/formats/ledger-1")).unwrap();
        for name in [FILE, "users.data"] {
            fs::write(place.path().join(name), "").unwrap();
        }
        ShardFolder::open(place.path(), "run").unwrap().show_only(&names(&[])).unwrap();
        assert_eq!(in_view(place.path()), names(&["users.data"]));
    }

    #[test]
    fn only_the_runs_own_files_are_set_aside_and_they_can_come_back() {
        let place = tempfile::tempdir().unwrap();
        let folder = place.path();
        fs::write(folder.join("users.vf"), "kept").unwrap();
        ShardFolder::open(folder, "other").unwrap().write("shared.vf", b"both", 0).unwrap();
        let mut killed = ShardFolder::open(folder, "run").unwrap();
        for name in ["listed.vf", "late.vf", "stale.vf", "shared.vf"] {
            killed.write(name, name.as_bytes(), 0).unwrap();
        }
        killed.ledger.write_all(b"\ncut-sho").unwrap();
        assert!(ShardFolder::open(folder, "run").is_err(), "two commands write at once");
        drop(killed);

        let resumed = ShardFolder::open(folder, "run").unwrap();
        resumed.show_only(&names(&["listed.vf"])).unwrap();
        assert_eq!(in_view(folder), names(&["users.vf", "shared.vf", "listed.vf"]));
        // The killed command's last call may reach the database after all.
        let listed = names(&["listed.vf", "late.vf"]);
        resumed.show_only(&listed).unwrap();
        resumed.clear_out(&listed).unwrap();
        assert_eq!(fs::read(folder.join("late.vf")).unwrap(), b"late.vf");
        assert_eq!(in_view(resumed.hidden_path()), names(&["ledger"]));
    }
}
