//! Result files, which are written whole or not at all.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use opposition_files::Replacement;

use crate::failure::bad_input;

/// A file that is known to be writable before the work begins, and is replaced only once it is whole.
pub(crate) struct OutFile(PathBuf);

impl OutFile {
    pub(crate) fn check(path: &Path) -> Result<Self> {
        if path.is_dir() {
            return Err(bad_input(format!("{} is a folder; name a file", path.display())));
        }
        // Opening a pipe twice would end its reader's input.
        if path.metadata().map_or(true, |metadata| metadata.is_file()) {
            Replacement::begin(path).map_err(|error| {
                bad_input(format!("cannot write {}: {}; check its folder", path.display(), error.kind()))
            })?;
        }
        Ok(Self(path.to_owned()))
    }

    pub(crate) fn path(&self) -> &Path {
        &self.0
    }

    pub(crate) fn must_not_replace<'a>(&self, inputs: impl IntoIterator<Item = &'a Path>) -> Result<()> {
        must_not_replace(&self.0, inputs)
    }

    /// The new file begins with the old one's content.
    pub(crate) fn open_to_append(&self) -> Result<OutWriter<'_>> {
        let mut writer = self.open()?;
        if self.0.is_file() {
            std::io::copy(&mut File::open(&self.0)?, writer.file()).with_context(|| cannot_write(&self.0))?;
            // The old file may lack its last empty line.
            writer.append("\n\n")?;
        }
        Ok(writer)
    }

    pub(crate) fn write(&self, text: &str) -> Result<()> {
        let mut writer = self.open()?;
        writer.append(text)?;
        writer.finish()
    }

    pub(crate) fn open(&self) -> Result<OutWriter<'_>> {
        let replacement = Replacement::begin(&self.0).with_context(|| cannot_write(&self.0))?;
        Ok(OutWriter { path: &self.0, replacement })
    }
}

pub(crate) struct OutWriter<'a> {
    path: &'a Path,
    replacement: Replacement,
}

impl OutWriter<'_> {
    pub(crate) fn file(&mut self) -> &mut std::fs::File {
        self.replacement.file()
    }

    pub(crate) fn append(&mut self, text: &str) -> Result<()> {
        self.file().write_all(text.as_bytes()).with_context(|| cannot_write(self.path))
    }

    /// Like [`Self::finish`]. Unless the new file begins with all of the old one, that is kept under another name,
    /// which is returned.
    pub(crate) fn finish_keeping_what_is_lost(self) -> Result<Option<PathBuf>> {
        let path = self.path;
        if !path.is_file() {
            return self.finish().map(|()| None);
        }
        let kept = unused_name_beside(path);
        std::fs::copy(path, &kept).with_context(|| cannot_write(&kept))?;
        self.finish()?;
        if begins_with(path, &kept)? {
            return std::fs::remove_file(&kept).map(|()| None).map_err(Into::into);
        }
        Ok(Some(kept))
    }

    pub(crate) fn finish(self) -> Result<()> {
        self.replacement.finish().with_context(|| cannot_write(self.path))
    }
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

/// Refuses an output that is one of the command's inputs, under whatever name.
pub(crate) fn must_not_replace<'a>(output: &Path, inputs: impl IntoIterator<Item = &'a Path>) -> Result<()> {
    let Ok(real_output) = output.canonicalize() else { return Ok(()) };
    match inputs
        .into_iter()
        .find(|input| input.is_file() && input.canonicalize().is_ok_and(|input| input == real_output))
    {
        Some(input) => Err(bad_input(format!(
            "{} is read by this command, and would be lost; write to another file",
            input.display()
        ))),
        None => Ok(()),
    }
}

/// `games.1.pgn` for `games.pgn`, or the first such name that is free.
fn unused_name_beside(path: &Path) -> PathBuf {
    let extension = path.extension().map(|extension| format!(".{}", extension.display())).unwrap_or_default();
    let mut names = (1_u64..).map(|number| path.with_extension(format!("{number}{extension}")));
    names.find(|name| !name.exists()).expect("some number is free")
}

fn begins_with(file: &Path, beginning: &Path) -> Result<bool> {
    let mut lines = BufReader::new(File::open(file)?).split(b'\n');
    for expected in BufReader::new(File::open(beginning)?).split(b'\n') {
        if lines.next().transpose()? != Some(expected?) {
            return Ok(false);
        }
    }
    Ok(true)
}
