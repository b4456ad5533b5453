//! Where a matchup's programs and data are on this machine.

use std::path::{Path, PathBuf};

use opposition_core::Tablebases;

/// The default is enough for built-in players without a network of their own.
#[derive(Clone, Default)]
pub struct LocalFiles {
    pub players: [PlayerFiles; 2],
    /// Needed for Syzygy adjudication.
    pub tablebases: Option<Tablebases>,
}

#[derive(Clone, Default)]
pub struct PlayerFiles {
    program: Option<PathBuf>,
    pub(crate) network: Option<PathBuf>,
    original: Option<Original>,
}

impl PlayerFiles {
    /// `program` is a UCI engine, and `network` the file that `Player.network` names.
    pub fn new(program: Option<&Path>, network: Option<&Path>) -> Self {
        Self { program: program.map(Path::to_owned), network: network.map(Path::to_owned), original: None }
    }

    /// Runs the program from where its author keeps it, so that it finds the files beside it.
    #[must_use]
    pub fn preferring(self, original: Option<Original>) -> Self {
        Self { original, ..self }
    }

    /// The author's own file until it is rebuilt, and then our copy.
    pub(crate) fn program_to_start(&self) -> Option<&Path> {
        let unchanged =
            self.original.as_ref().filter(|original| Original::note(&original.path).as_ref() == Some(original));
        unchanged.map(|original| original.path.as_path()).or(self.program.as_deref())
    }
}

/// A program where its author keeps it, as it was when we checked its hash.
#[derive(Clone, PartialEq, Eq)]
pub struct Original {
    path: PathBuf,
    stamp: [u64; 4],
}

impl Original {
    pub fn note(path: &Path) -> Option<Self> {
        Some(Self { path: path.to_owned(), stamp: crate::os::stamp(&path.metadata().ok()?) })
    }
}
