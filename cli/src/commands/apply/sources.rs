//! Finds and reads the source files that `apply` searches.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use opposition_apply::{SourceFile, is_source};
use opposition_play::git::WorkTree;

use crate::failure::bad_input;

const MAX_SOURCE_BYTES: u64 = 64 << 20;

/// The files that are named, and the sources in the folders that are.
pub(super) fn named(paths: &[PathBuf]) -> Result<Vec<SourceFile>> {
    let mut files = Vec::new();
    for path in paths {
        if path.is_dir() {
            files.extend(sources_in(path)?);
        } else {
            files.push(path.clone());
        }
    }
    read_all(files)
}

/// The sources among these files, which may have been deleted.
pub(super) fn among(mut files: Vec<PathBuf>) -> Result<Vec<SourceFile>> {
    files.retain(|file| is_worth_a_search(file));
    read_all(files)
}

/// All that the repository around this folder tracks, by the paths that lead there from here.
pub(super) fn tracked_files() -> Result<Vec<PathBuf>> {
    let here = std::env::current_dir()?;
    let clone = WorkTree::open(&here).map_err(bad_input)?;
    let clone =
        clone.ok_or_else(|| bad_input("this folder is in no git repository; name the source files or folders"))?;
    let from_here = |file: PathBuf| {
        let full = clone.top().join(file);
        full.strip_prefix(&here).unwrap_or(&full).to_owned()
    };
    Ok(clone.tracked_files()?.into_iter().map(from_here).collect())
}

/// It passes over hidden folders, linked ones and caches such as cargo's, which would only hold copies.
fn sources_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = folder.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut entries: Vec<PathBuf> =
        entries.map_err(|error| bad_input(format!("{}: {error}; name the source files", folder.display())))?;
    entries.sort();
    let mut sources = Vec::new();
    for path in entries {
        let is_hidden = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        if is_worth_a_search(&path) {
            sources.push(path);
        } else if path.is_dir() && !(is_hidden || path.is_symlink() || path.join("CACHEDIR.TAG").exists()) {
            sources.extend(sources_in(&path)?);
        }
    }
    Ok(sources)
}

/// A larger one is a network that is written as an array.
fn is_worth_a_search(file: &Path) -> bool {
    is_source(file) && file.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() <= MAX_SOURCE_BYTES)
}

fn read_all(mut files: Vec<PathBuf>) -> Result<Vec<SourceFile>> {
    // A file that is named twice would seem to define everything twice.
    let mut seen = HashSet::new();
    files.retain(|file| seen.insert(file.canonicalize().unwrap_or_else(|_| file.clone())));
    files.into_iter().map(read).collect()
}

pub(super) fn read(path: PathBuf) -> Result<SourceFile> {
    let refuse = |why: String| bad_input(format!("{}: {why}; name a source file", path.display()));
    let metadata = path.metadata().map_err(|error| refuse(error.to_string()))?;
    if !metadata.is_file() {
        return Err(refuse("this is not a plain file".into()));
    }
    if metadata.len() > MAX_SOURCE_BYTES {
        return Err(refuse(format!("it is over {} MiB", MAX_SOURCE_BYTES >> 20)));
    }
    let bytes = std::fs::read(&path).map_err(|error| refuse(error.to_string()))?;
    Ok(SourceFile { path, bytes })
}
