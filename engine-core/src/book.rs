//! Opening books: EPD, FEN or PGN, told apart by their content.

use std::{
    fs::File,
    io::{self, BufRead, Cursor, Read},
    path::{Path, PathBuf},
};

use crate::{
    Board, Game,
    notation::epd,
    pgn,
    text::{self, LineRead, TextError},
};

/// The most positions that a book may hold.
pub const MAX_POSITIONS: usize = 5_000_000;
/// The most text that a book may hold, after decompression.
pub const MAX_BYTES: u64 = 1 << 30;
/// The longest line of a book.
pub const MAX_LINE_BYTES: usize = pgn::MAX_LINE_BYTES;

/// Why a book was refused.
#[derive(Debug, thiserror::Error)]
pub enum BookError {
    #[error(transparent)]
    Text(#[from] TextError),
    /// The problem comes with its remedy.
    #[error("{}:{line}: {problem}", path.display())]
    Invalid { path: PathBuf, line: u64, problem: String },
}

/// A problem, before the file's name is attached.
enum Fault {
    Io(io::Error),
    At(u64, String),
}

/// A file of openings.
#[derive(Clone, Debug, Default)]
pub struct Book {
    /// In file order: each line of EPD or FEN, or the end of each PGN game's main line.
    pub openings: Vec<Board>,
    /// Where the first opening begins whose castling rights only Chess960 allows.
    pub first_chess960_line: Option<u64>,
}

impl Book {
    /// The book is refused if it is empty, or if any opening is illegal or already over.
    pub fn read(path: &Path) -> Result<Book, BookError> {
        let mut input = text::open(path)?.take(MAX_BYTES + 1);
        let book = read_openings(&mut input);
        if input.limit() == 0 {
            return Err(TextError::TooLong { path: path.into(), max_bytes: MAX_BYTES }.into());
        }
        book.map_err(|fault| match fault {
            Fault::Io(cause) => TextError::Unreadable { path: path.into(), cause }.into(),
            Fault::At(..) if is_polyglot(path) => {
                let problem = "this is a Polyglot book, which lists moves and no openings; give EPD, FEN or PGN";
                BookError::Invalid { path: path.into(), line: 1, problem: problem.into() }
            }
            Fault::At(line, problem) => BookError::Invalid { path: path.into(), line, problem },
        })
    }

    fn add(&mut self, game: &Game, line: u64) -> Result<(), Fault> {
        if let Some(ending) = game.ending() {
            return Err(Fault::At(line, format!("the opening is already over by {ending}; remove it")));
        }
        if self.openings.len() == MAX_POSITIONS {
            return Err(Fault::At(line, format!("the book has more than {MAX_POSITIONS} openings; use a part of it")));
        }
        if game.board().is_chess960() {
            self.first_chess960_line.get_or_insert(line);
        }
        self.openings.push(*game.board());
        Ok(())
    }
}

/// The openings of [`Book::read`].
pub fn read(path: &Path) -> Result<Vec<Board>, BookError> {
    Book::read(path).map(|book| book.openings)
}

/// A Polyglot book has no header. It is binary, and its entries are sorted by the position's key that each begins with.
fn is_polyglot(path: &Path) -> bool {
    const ENTRY_BYTES: usize = 16;
    const KEY_BYTES: usize = 8;
    /// Text is not sorted by chance over this many entries.
    const CONVINCING_ENTRIES: usize = 64;

    if !path.metadata().is_ok_and(|file| file.is_file() && file.len().is_multiple_of(ENTRY_BYTES as u64)) {
        return false;
    }
    let mut head = Vec::new();
    let head_bytes = (CONVINCING_ENTRIES * ENTRY_BYTES) as u64;
    let read = File::open(path).and_then(|file| file.take(head_bytes).read_to_end(&mut head));
    let keys: Vec<&[u8]> = head.chunks_exact(ENTRY_BYTES).map(|entry| &entry[..KEY_BYTES]).collect();
    let is_long = keys.len() == CONVINCING_ENTRIES && keys.first() != keys.last();
    let is_named_so = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("bin"));
    read.is_ok() && head.contains(&0) && keys.is_sorted() && (is_long || is_named_so)
}

fn read_openings(input: &mut dyn BufRead) -> Result<Book, Fault> {
    let mut book = Book::default();
    let mut line = String::new();
    for number in 1.. {
        match text::read_line(input, &mut line, MAX_LINE_BYTES).map_err(Fault::Io)? {
            LineRead::End => break,
            LineRead::TooLong => return Err(Fault::At(number, pgn::Problem::LineTooLong.to_string())),
            LineRead::Line => {}
        }
        let content = line.trim();
        if content.is_empty() || content.starts_with(['#', ';', '%']) || content.starts_with("//") {
            continue;
        }
        if book.openings.is_empty() && !epd::starts_with_board(content) {
            read_games(&mut Cursor::new(&line).chain(input), number - 1, &mut book)?;
            break;
        }
        let opening = epd::parse(content).map_err(|problem| Fault::At(number, problem))?;
        book.add(&opening, number)?;
    }
    if book.openings.is_empty() {
        return Err(Fault::At(1, "the book has no openings; add EPD or FEN lines, or PGN games".into()));
    }
    Ok(book)
}

fn read_games(input: &mut dyn BufRead, lines_before: u64, book: &mut Book) -> Result<(), Fault> {
    for record in pgn::Reader::new(input) {
        let record = record.map_err(|error| match error.problem {
            pgn::Problem::Io(cause) => Fault::Io(cause),
            problem => Fault::At(lines_before + error.line, problem.to_string()),
        })?;
        let line = lines_before + record.line;
        let game = record.game().ok_or_else(|| Fault::At(line, "the opening has a null move; remove it".into()))?;
        book.add(&game, line)?;
    }
    Ok(())
}
