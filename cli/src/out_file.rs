//! Result files, which are written whole or not at all.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

use crate::failure::bad_input;

/// A file that is known to be writable before the work begins, and is replaced only once it is whole.
pub struct OutFile(PathBuf);

impl OutFile {
    pub fn check(path: &Path) -> Result<Self> {
        let file = Self(path.canonicalize().unwrap_or_else(|_| path.to_owned()));
        if path.is_dir() {
            return Err(bad_input(format!("{} is a folder; name a file", path.display())));
        }
        if !file.is_device() {
            file.temporary().map_err(|error| {
                bad_input(format!("cannot write {}: {}; check its folder", path.display(), error.kind()))
            })?;
        }
        Ok(file)
    }

    pub fn write(&self, text: &str) -> Result<()> {
        let mut writer = self.open()?;
        writer.append(text)?;
        writer.finish()
    }

    pub fn open(&self) -> Result<OutWriter<'_>> {
        let sink = if self.is_device() {
            std::fs::File::create(&self.0).map(Sink::Device)
        } else {
            self.temporary().map(Sink::File)
        };
        Ok(OutWriter { path: &self.0, sink: sink.with_context(|| cannot_write(&self.0))? })
    }

    /// Such as `/dev/null` or a pipe, which must not be replaced.
    fn is_device(&self) -> bool {
        self.0.metadata().is_ok_and(|metadata| !metadata.is_file())
    }

    fn temporary(&self) -> std::io::Result<NamedTempFile> {
        #[cfg_attr(not(unix), expect(unused_mut))]
        let mut builder = tempfile::Builder::new();
        // The umask then decides, as for any new file.
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        builder.tempfile_in(self.0.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new(".")))
    }
}

pub struct OutWriter<'a> {
    path: &'a Path,
    sink: Sink,
}

enum Sink {
    File(NamedTempFile),
    Device(std::fs::File),
}

impl OutWriter<'_> {
    pub fn file(&mut self) -> &mut std::fs::File {
        match &mut self.sink {
            Sink::File(file) => file.as_file_mut(),
            Sink::Device(file) => file,
        }
    }

    pub fn append(&mut self, text: &str) -> Result<()> {
        self.file().write_all(text.as_bytes()).with_context(|| cannot_write(self.path))
    }

    pub fn finish(self) -> Result<()> {
        if let Sink::File(file) = self.sink {
            file.as_file().sync_all().with_context(|| cannot_write(self.path))?;
            file.persist(self.path).with_context(|| cannot_write(self.path))?;
        }
        Ok(())
    }
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}
