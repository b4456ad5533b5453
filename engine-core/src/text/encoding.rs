//! Turns a stream of bytes into clean UTF-8.

use std::io::{self, BufRead, Read};

const CHUNK_BYTES: u64 = 64 * 1024;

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

pub struct Decoder<R> {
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
    /// `head` is a copy of the first bytes of `source`.
    pub fn new(source: R, head: &[u8]) -> Decoder<R> {
        let encoding = Encoding::guess(head);
        Decoder { source, encoding, raw: Vec::new(), text: String::new(), consumed: 0, after_return: false }
    }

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
