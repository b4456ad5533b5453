//! What can go wrong in either trainer.

use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};

/// Why labelling or training stopped. Each message comes with its remedy.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A setting, or a file that one names, is wrong.
    #[error("{0}")]
    Input(String),
    /// Something failed on the way.
    #[error("{0}")]
    Failed(String),
}

impl Error {
    pub(crate) fn in_file(path: &Path, problem: impl Display) -> Error {
        Error::Input(format!("{}: {problem}", path.display()))
    }

    pub(crate) fn reading(path: &Path) -> impl Fn(io::Error) -> Error {
        move |cause| Error::in_file(path, format_args!("{cause}; check that it is a whole, readable file"))
    }
}

/// A file could not be written.
#[derive(Debug)]
pub(crate) struct WriteError {
    pub path: PathBuf,
    pub cause: io::Error,
}

impl WriteError {
    pub fn of(path: &Path) -> impl Fn(io::Error) -> WriteError {
        move |cause| WriteError { path: path.into(), cause }
    }
}

impl From<WriteError> for Error {
    fn from(WriteError { path, cause }: WriteError) -> Error {
        Error::Failed(format!("cannot write {}: {cause}; check its folder and disk", path.display()))
    }
}
