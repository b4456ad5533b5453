//! Result files, which are written whole or not at all.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use opposition_trainer::Replacement;

use crate::failure::bad_input;

/// A file that is known to be writable before the work begins, and is replaced only once it is whole.
pub struct OutFile(PathBuf);

impl OutFile {
    pub fn check(path: &Path) -> Result<Self> {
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

    pub fn write(&self, text: &str) -> Result<()> {
        let mut writer = self.open()?;
        writer.append(text)?;
        writer.finish()
    }

    pub fn open(&self) -> Result<OutWriter<'_>> {
        let replacement = Replacement::begin(&self.0).with_context(|| cannot_write(&self.0))?;
        Ok(OutWriter { path: &self.0, replacement })
    }
}

pub struct OutWriter<'a> {
    path: &'a Path,
    replacement: Replacement,
}

impl OutWriter<'_> {
    pub fn file(&mut self) -> &mut std::fs::File {
        self.replacement.file()
    }

    pub fn append(&mut self, text: &str) -> Result<()> {
        self.file().write_all(text.as_bytes()).with_context(|| cannot_write(self.path))
    }

    pub fn finish(self) -> Result<()> {
        self.replacement.finish().with_context(|| cannot_write(self.path))
    }
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}
