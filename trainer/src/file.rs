//! Writes a file whole or not at all.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::error::WriteError;

/// A file's new contents, which take its place only on [`finish`](Replacement::finish).
///
/// A link is followed, and a device or a pipe is only written to.
pub struct Replacement(Sink);

enum Sink {
    File { temporary: NamedTempFile, path: PathBuf },
    Device(File),
}

impl Replacement {
    pub fn begin(path: &Path) -> io::Result<Self> {
        let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
            return File::create(path).map(|file| Self(Sink::Device(file)));
        }
        #[cfg_attr(not(unix), expect(unused_mut))]
        let mut builder = tempfile::Builder::new();
        // The umask then decides, as for any new file.
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        Ok(Self(Sink::File { temporary: builder.tempfile_in(folder_of(&path))?, path }))
    }

    pub fn file(&mut self) -> &mut File {
        match &mut self.0 {
            Sink::File { temporary, .. } => temporary.as_file_mut(),
            Sink::Device(file) => file,
        }
    }

    /// When this returns, the new file survives a power cut.
    pub fn finish(self) -> io::Result<()> {
        if let Sink::File { temporary, path } = self.0 {
            if let Ok(replaced) = path.metadata() {
                temporary.as_file().set_permissions(replaced.permissions())?;
            }
            temporary.as_file().sync_all()?;
            temporary.persist(&path)?;
            // Not every system can sync a folder.
            let _ = File::open(folder_of(&path)).and_then(|folder| folder.sync_all());
        }
        Ok(())
    }
}

pub(crate) fn replace(path: &Path, write: impl FnOnce(&mut File) -> io::Result<()>) -> Result<(), WriteError> {
    let written = Replacement::begin(path).and_then(|mut replacement| {
        write(replacement.file())?;
        replacement.finish()
    });
    written.map_err(WriteError::of(path))
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(Path::new("."))
}
