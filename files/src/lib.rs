//! Writes a file whole or not at all.

use std::fs::{File, Metadata};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// A file's new contents, which take its place only on [`finish`](Replacement::finish).
///
/// The file keeps its owner, its permissions and its links. A device or a pipe is only written to.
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
                if !can_stand_in_for(temporary.as_file(), &replaced) {
                    return overwrite(&path, temporary);
                }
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

/// Gives the new file the old one's owner. That may be forbidden, and no new file can take over hard links.
#[cfg(unix)]
fn can_stand_in_for(new: &File, old: &Metadata) -> bool {
    use std::os::unix::fs::{MetadataExt, fchown};
    let has_same_owner = new.metadata().is_ok_and(|new| (new.uid(), new.gid()) == (old.uid(), old.gid()));
    old.nlink() == 1 && (has_same_owner || fchown(new, Some(old.uid()), Some(old.gid())).is_ok())
}

#[cfg(not(unix))]
fn can_stand_in_for(_: &File, _: &Metadata) -> bool {
    true
}

/// The new contents stay in their own file until the copy is whole, so a crash on the way loses nothing.
fn overwrite(path: &Path, contents: NamedTempFile) -> io::Result<()> {
    let mut file = File::options().write(true).open(path)?;
    let length = io::copy(&mut contents.reopen()?, &mut file)?;
    file.set_len(length)?;
    file.sync_all()
}

/// Replaces the file at `path` by what `write` writes. If that fails, the file stays as it was.
pub fn replace(path: &Path, write: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    let mut replacement = Replacement::begin(path)?;
    write(replacement.file())?;
    replacement.finish()
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(Path::new("."))
}
