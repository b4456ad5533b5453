//! The one place where users' text files are read.
//!
//! Whatever way a file was saved, the rest of the program sees UTF-8 with `\n` line ends and no byte-order mark.

use std::{
    fs::File,
    io::{self, BufRead, Cursor, Read},
    path::{Path, PathBuf},
};

use flate2::read::MultiGzDecoder;

const CHUNK_BYTES: u64 = 64 * 1024;

/// Why a file could not be read.
#[derive(Debug, thiserror::Error)]
pub enum TextError {
    #[error("{}: {cause}; check that it is a whole, readable text file", path.display())]
    Unreadable { path: PathBuf, cause: io::Error },
    #[error("{}: longer than the limit of {max_bytes} bytes; check that it is the right file", path.display())]
    TooLong { path: PathBuf, max_bytes: u64 },
}

/// Opens a file for streaming. It may be gzipped, and in UTF-8, UTF-16 or Latin-1 with any line ends.
pub fn open(path: &Path) -> Result<impl BufRead + Send + use<>, TextError> {
    File::open(path).and_then(decode).map_err(|cause| TextError::Unreadable { path: path.into(), cause })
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

/// Does for any stream what [`open`] does for a file.
pub fn decode<R: Read + Send + 'static>(source: R) -> io::Result<impl BufRead + Send + use<R>> {
    let (magic, source) = peek(source, 2)?;
    let source: Box<dyn Read + Send> = match magic[..] {
        [0x1F, 0x8B] => Box::new(MultiGzDecoder::new(source)),
        _ => Box::new(source),
    };
    let (head, source) = peek(source, 256)?;
    let encoding = Encoding::guess(&head);
    Ok(Decoder { source, encoding, raw: Vec::new(), text: String::new(), consumed: 0, after_return: false })
}

/// The first bytes of a stream, and the whole stream.
fn peek(mut source: impl Read, count: u64) -> io::Result<(Vec<u8>, impl Read)> {
    let mut head = Vec::new();
    source.by_ref().take(count).read_to_end(&mut head)?;
    Ok((head.clone(), Cursor::new(head).chain(source)))
}

#[derive(Clone, Copy)]
enum Encoding {
    /// Bytes that are not valid UTF-8 are taken as Latin-1, so files that mix the two read properly.
    Utf8OrLatin1,
    /// With the function that makes a code unit of two bytes.
    Utf16(fn([u8; 2]) -> u16),
}

impl Encoding {
    fn guess(head: &[u8]) -> Encoding {
        // Without a mark, UTF-16 shows in the zero halves of its ASCII characters.
        let zeros = |offset| head.iter().skip(offset).step_by(2).filter(|&&byte| byte == 0).count();
        match head {
            [0xFF, 0xFE, ..] => Encoding::Utf16(u16::from_le_bytes),
            [0xFE, 0xFF, ..] => Encoding::Utf16(u16::from_be_bytes),
            _ if zeros(1) > zeros(0) + head.len() / 32 => Encoding::Utf16(u16::from_le_bytes),
            _ if zeros(0) > zeros(1) + head.len() / 32 => Encoding::Utf16(u16::from_be_bytes),
            _ => Encoding::Utf8OrLatin1,
        }
    }

    /// How many bytes of `raw` can be decoded without seeing what follows.
    fn complete_prefix(self, raw: &[u8]) -> usize {
        match self {
            Encoding::Utf8OrLatin1 => {
                (raw.len().saturating_sub(3)..raw.len()).rfind(|&i| raw[i] >= 0xC0).unwrap_or(raw.len())
            }
            Encoding::Utf16(unit) => {
                let pairs = raw.as_chunks().0;
                let is_cut = pairs.last().is_some_and(|&pair| (0xD800..0xDC00).contains(&unit(pair)));
                2 * (pairs.len() - usize::from(is_cut))
            }
        }
    }

    fn decode(self, raw: &[u8], text: &mut String) {
        match self {
            Encoding::Utf8OrLatin1 => {
                for chunk in raw.utf8_chunks() {
                    text.push_str(chunk.valid());
                    text.extend(chunk.invalid().iter().map(|&byte| char::from(byte)));
                }
            }
            Encoding::Utf16(unit) => {
                let characters = char::decode_utf16(raw.as_chunks().0.iter().map(|&pair| unit(pair)));
                text.extend(characters.map(|character| character.unwrap_or(char::REPLACEMENT_CHARACTER)));
            }
        }
    }
}

struct Decoder<R> {
    source: R,
    encoding: Encoding,
    /// Bytes that are read but not yet decoded.
    raw: Vec<u8>,
    text: String,
    consumed: usize,
    /// Whether the last chunk ended in a carriage return, whose line feed may start this one.
    after_return: bool,
}

impl<R: Read> Decoder<R> {
    /// Decodes the next chunk. False at the end of the stream.
    fn refill(&mut self) -> io::Result<bool> {
        let has_more = self.source.by_ref().take(CHUNK_BYTES).read_to_end(&mut self.raw)? > 0;
        let usable = if has_more { self.encoding.complete_prefix(&self.raw) } else { self.raw.len() };
        self.text.clear();
        self.encoding.decode(&self.raw[..usable], &mut self.text);
        self.raw.drain(..usable);

        self.consumed = usize::from(self.after_return && self.text.starts_with('\n'));
        self.after_return = self.text.ends_with('\r');
        if self.text.contains('\r') {
            self.text = self.text.replace("\r\n", "\n").replace('\r', "\n");
        }
        // Files that were joined together have marks in the middle too.
        if !self.text.is_ascii() {
            self.text.retain(|character| character != '\u{FEFF}');
        }
        Ok(has_more)
    }
}

impl<R: Read> BufRead for Decoder<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.consumed == self.text.len() && self.refill()? {}
        Ok(&self.text.as_bytes()[self.consumed..])
    }

    fn consume(&mut self, count: usize) {
        self.consumed = (self.consumed + count).min(self.text.len());
    }
}

impl<R: Read> Read for Decoder<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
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
pub(crate) fn excerpt(text: &str) -> String {
    let mut characters = text.chars().map(|c| if c.is_control() { char::REPLACEMENT_CHARACTER } else { c });
    let mut excerpt: String = characters.by_ref().take(80).collect();
    excerpt.extend(characters.next().map(|_| '…'));
    excerpt
}
