//! Syzygy endgame tablebases.

#[cfg_attr(not(any(target_arch = "x86_64", target_vendor = "apple")), path = "syzygy/unsupported.rs")]
mod prober;

use std::{
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
};

use prober::Prober;

use crate::{Board, Move};

/// The result of perfect play, for the side to move. Greater is better.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Wdl {
    Loss,
    /// This includes wins and losses that the fifty-move rule would spoil.
    Draw,
    Win,
}

/// Why tablebases could not be opened.
#[derive(Debug, thiserror::Error)]
pub enum TablebaseError {
    #[error("{}: {cause}; name a readable folder of Syzygy files", path.display())]
    Unreadable { path: PathBuf, cause: io::Error },
    #[error("{}: not a whole Syzygy file; download it again", .0.display())]
    Damaged(PathBuf),
    #[error("no Syzygy files (.rtbw) in `{0}`; name the folder that holds them")]
    Empty(String),
    #[error("{}: a tablebase path cannot hold a colon; leave out the drive, or use a relative path", .0.display())]
    Colon(PathBuf),
    #[error("the tablebases in `{0}` are in use, and a process can hold only one set; use the same path")]
    InUse(String),
    #[error("tablebases are not supported on this platform; run without them")]
    Unsupported,
}

/// A handle to the process's tablebases. Clones share them, and any thread may probe.
#[derive(Clone)]
pub struct Tablebases(Arc<Loaded>);

struct Loaded {
    paths: String,
    max_pieces: u32,
    prober: Prober,
}

/// A root move with its outcome.
pub(crate) struct RatedMove {
    pub mv: Move,
    /// With the position's fifty-move counter taken into account.
    pub wdl: Wdl,
    /// Plies until the next capture, pawn move or mate.
    pub distance: u16,
}

impl Tablebases {
    /// Opens the folders in `paths`, which are separated as in the `PATH` variable.
    ///
    /// A process holds one set at a time: the same `paths` may be opened many times, but others only after every
    /// handle is dropped.
    pub fn open(paths: &str) -> Result<Tablebases, TablebaseError> {
        // The prober keeps its tables in global variables.
        static CURRENT: Mutex<Option<Arc<Loaded>>> = Mutex::new(None);

        let folders: Vec<PathBuf> = std::env::split_paths(paths).filter(|path| !path.as_os_str().is_empty()).collect();
        let max_pieces = folders.iter().try_fold(0, |most, folder| inspect_folder(folder).map(|n| n.max(most)))?;
        if max_pieces == 0 {
            return Err(TablebaseError::Empty(paths.into()));
        }
        let mut current = CURRENT.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(loaded) = current.as_ref().filter(|loaded| Arc::strong_count(loaded) > 1) {
            let same = (loaded.paths == paths).then(|| Tablebases(loaded.clone()));
            return same.ok_or_else(|| TablebaseError::InUse(loaded.paths.clone()));
        }
        *current = None;
        let folders: Vec<_> = folders.iter().map(|folder| folder.to_string_lossy()).collect();
        let prober = Prober::new(&folders.join(":")).ok_or(TablebaseError::Unsupported)?;
        Ok(Tablebases(current.insert(Arc::new(Loaded { paths: paths.into(), max_pieces, prober })).clone()))
    }

    /// The most pieces, kings included, in any table.
    pub fn max_pieces(&self) -> u32 {
        self.0.max_pieces
    }

    /// The result of perfect play, or `None` if the tables cannot tell.
    ///
    /// They assume that the fifty-move counter is zero, so a win or a loss is given only right after a capture or a
    /// pawn move. A draw is given at any time.
    pub fn probe(&self, board: &Board) -> Option<Wdl> {
        let wdl = self.covers(board).then(|| self.0.prober.wdl(board))??;
        (wdl == Wdl::Draw || board.halfmove_clock() == 0).then_some(wdl)
    }

    /// Rates every legal move. It needs the distance tables (`.rtbz`) as well.
    pub(crate) fn rate_moves(&self, board: &Board) -> Option<Vec<RatedMove>> {
        self.covers(board).then(|| self.0.prober.rate_moves(board))?
    }

    fn covers(&self, board: &Board) -> bool {
        board.occupied().count() <= self.0.max_pieces && board.castling_rooks().is_empty()
    }
}

/// The most pieces in any table of a folder. Every file is checked here, since the prober trusts what it maps.
fn inspect_folder(folder: &Path) -> Result<u32, TablebaseError> {
    let unreadable = |path: &Path, cause| TablebaseError::Unreadable { path: path.into(), cause };
    if folder.to_string_lossy().contains(':') {
        return Err(TablebaseError::Colon(folder.into()));
    }
    let mut max_pieces = 0;
    for entry in fs::read_dir(folder).map_err(|cause| unreadable(folder, cause))? {
        let path = entry.map_err(|cause| unreadable(folder, cause))?.path();
        let name = path.file_name().and_then(|name| name.to_str()).and_then(|name| name.split_once('.'));
        let Some((material, extension)) = name.filter(|(material, _)| material.starts_with('K')) else { continue };
        let magic = match extension {
            "rtbw" => [0x71, 0xE8, 0x23, 0x5D],
            "rtbz" => [0xD7, 0x66, 0x0C, 0xA5],
            _ => continue,
        };
        if !is_whole(&path, magic).map_err(|cause| unreadable(&path, cause))? {
            return Err(TablebaseError::Damaged(path));
        }
        if extension == "rtbw" {
            max_pieces = max_pieces.max(material.matches(['K', 'Q', 'R', 'B', 'N', 'P']).count().min(7) as u32);
        }
    }
    Ok(max_pieces)
}

/// A table is blocks of 64 bytes followed by a checksum of 16.
fn is_whole(path: &Path, magic: [u8; 4]) -> io::Result<bool> {
    let mut file = File::open(path)?;
    let length = file.metadata()?.len();
    let mut start = [0; 4];
    Ok(length > 64 && length % 64 == 16 && file.read_exact(&mut start).map(|()| start == magic)?)
}
