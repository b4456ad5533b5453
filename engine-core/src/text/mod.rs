//! The one place where users' text files are read.
//!
//! Whatever way a file was saved, the rest of the program sees UTF-8 with `\n` line ends and no byte-order mark.

mod encoding;
mod zip;
mod zstd;

use std::{
    fs::File,
    io::{self, BufRead, Cursor, Read},
    path::{Path, PathBuf},
};

use encoding::Decoder;
use flate2::read::MultiGzDecoder;

/// Why a file could not be read.
#[derive(Debug, thiserror::Error)]
pub enum TextError {
    #[error("{}: {cause}; check that it is a whole, readable text file", path.display())]
    Unreadable { path: PathBuf, cause: io::Error },
    #[error("{}: longer than the limit of {max_bytes} bytes; check that it is the right file", path.display())]
    TooLong { path: PathBuf, max_bytes: u64 },
}

/// Opens a file for streaming. It may be gzip, zstd or a zip archive of one file, and in UTF-8, UTF-16 or a code page
/// such as Latin-1, with any line ends.
pub fn open(path: &Path) -> Result<impl BufRead + Send + use<>, TextError> {
    let text = File::open(path).and_then(unzipped).and_then(decode);
    text.map_err(|cause| TextError::Unreadable { path: path.into(), cause })
}

/// The file inside a zip archive, or any other file as it is.
fn unzipped(mut file: File) -> io::Result<Box<dyn Read + Send>> {
    let (magic, _) = peek(&mut file, 4)?;
    // An archive's index is at its end, which a pipe cannot skip to.
    if magic == zip::MAGIC && file.metadata()?.is_file() {
        return Ok(Box::new(zip::OnlyFile::open(file)?));
    }
    Ok(Box::new(Cursor::new(magic).chain(file)))
}

/// Reads a whole file as [`open`] does, unless its text is longer than `max_bytes`.
pub fn read(path: &Path, max_bytes: u64) -> Result<String, TextError> {
    let mut text = Vec::new();
    let read = open(path)?.take(max_bytes.saturating_add(1)).read_to_end(&mut text);
    if read.map_err(|cause| TextError::Unreadable { path: path.into(), cause })? as u64 > max_bytes {
        return Err(TextError::TooLong { path: path.into(), max_bytes });
    }
    Ok(String::from_utf8_lossy(&text).into_owned())
}

/// Does for any stream what [`open`] does for a file, but for zip archives.
pub fn decode<R: Read + Send + 'static>(source: R) -> io::Result<impl BufRead + Send + use<R>> {
    let (magic, source) = peek(source, 4)?;
    let source: Box<dyn Read + Send> = match magic[..] {
        [0x1F, 0x8B, ..] => Box::new(MultiGzDecoder::new(source)),
        [0x28, 0xB5, 0x2F, 0xFD] | [0x50..=0x5F, 0x2A, 0x4D, 0x18] => Box::new(zstd::Frames::new(source)),
        [b'P', b'K', 3, 4] | [b'7', b'z', 0xBC, 0xAF] | [0xFD, b'7', b'z', b'X'] | [b'B', b'Z', b'h', b'1'..=b'9'] => {
            return Err(io::Error::other(
                "only gzip, zstd and zip files are read directly, so unpack this archive first",
            ));
        }
        _ => Box::new(source),
    };
    let (head, source) = peek(source, 256)?;
    Ok(Decoder::new(encoding::missing_utf16_mark(&head).chain(source)))
}

/// The first bytes of a stream, and the whole stream.
fn peek(mut source: impl Read, count: u64) -> io::Result<(Vec<u8>, impl Read)> {
    let mut head = Vec::new();
    source.by_ref().take(count).read_to_end(&mut head)?;
    Ok((head.clone(), Cursor::new(head).chain(source)))
}

/// What [`read_line`] found.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum LineRead {
    Line,
    /// The rest of the line is still unread.
    TooLong,
    End,
}

/// Replaces `line` with the next line, holding no more than `max_bytes` of it in memory.
pub(crate) fn read_line(input: &mut dyn BufRead, line: &mut String, max_bytes: usize) -> io::Result<LineRead> {
    let mut bytes = std::mem::take(line).into_bytes();
    bytes.clear();
    let count = input.take(max_bytes as u64 + 1).read_until(b'\n', &mut bytes)?;
    if count > max_bytes && bytes.last() != Some(&b'\n') {
        return Ok(LineRead::TooLong);
    }
    *line = String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned());
    Ok(if count == 0 { LineRead::End } else { LineRead::Line })
}

/// The start of a user's text, short and printable enough to quote in a message.
pub fn excerpt(text: &str) -> String {
    let mut characters = text.chars().map(|c| if c.is_control() { char::REPLACEMENT_CHARACTER } else { c });
    let mut excerpt: String = characters.by_ref().take(80).collect();
    excerpt.extend(characters.next().map(|_| '…'));
    excerpt
}

/// The known name that a misspelt one is most like, whatever their case; `None` if it is like none of them.
///
/// ```
/// use opposition_core::text::nearest;
///
/// assert_eq!(nearest("Knigth", ["king", "knight"]), Some("knight"));
/// assert_eq!(nearest("dir", ["net", "git"]), None);
/// ```
pub fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = excerpt(name).to_lowercase();
    let likely = known.into_iter().filter_map(|known| Some((known, edits_if_alike(&name, &known.to_lowercase())?)));
    likely.min_by_key(|&(_, edits)| edits).map(|(known, _)| known)
}

/// Two names are alike if at most a third of the letters differ, or if one is a word within the other.
fn edits_if_alike(one: &str, other: &str) -> Option<usize> {
    const SHORTEST_WORD: usize = 4;
    let edits = strsim::damerau_levenshtein(one, other);
    let letters = one.chars().count().max(other.chars().count());
    let is_within = |part: &str, whole: &str| part.len() >= SHORTEST_WORD && whole.contains(part);
    (3 * edits <= letters || is_within(one, other) || is_within(other, one)).then_some(edits)
}
