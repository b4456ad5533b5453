//! What can go wrong in either trainer.

use std::fmt::Display;
use std::io;
use std::path::Path;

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

    pub(crate) fn writing(path: &Path) -> impl Fn(io::Error) -> Error {
        move |cause| Error::Failed(format!("cannot write {}: {cause}; check its folder and disk", path.display()))
    }
}
