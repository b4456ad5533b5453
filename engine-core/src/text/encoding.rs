//! Turns a stream of bytes into clean UTF-8.
//!
//! `encoding_rs_io` decodes what has a byte-order mark. `chardetng` names the encoding of the rest, for each line on its
//! own, because collections of games are often joined from files that were saved in different ways.

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, Cursor, Read};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

const CHUNK_BYTES: u64 = 64 * 1024;
/// The detector's hint is a country's domain. One of western Europe makes Latin-1 its answer when in doubt.
const WESTERN_EUROPE: &[u8] = b"de";

pub(crate) struct Decoder<R> {
    source: BufReader<DecodeReaderBytes<R, Vec<u8>>>,
    text: Cursor<String>,
}

impl<R: Read> Decoder<R> {
    pub(crate) fn new(source: R) -> Decoder<R> {
        let source = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source);
        Decoder { source: BufReader::new(source), text: Cursor::default() }
    }

    /// Empty at the end of the stream.
    fn read_chunk(&mut self) -> io::Result<Vec<u8>> {
        let mut chunk = Vec::new();
        self.source.by_ref().take(CHUNK_BYTES).read_to_end(&mut chunk)?;
        // Read on to a space, a line end or punctuation, which no encoding uses within a character.
        for byte in self.source.by_ref().take(CHUNK_BYTES).bytes() {
            let byte = byte?;
            chunk.push(byte);
            if byte < b'0' {
                break;
            }
        }
        if chunk.ends_with(b"\r") && self.source.fill_buf()?.starts_with(b"\n") {
            self.source.consume(1);
        }
        Ok(chunk)
    }
}

/// The byte-order mark that UTF-16 text beginning with `head` lacks; nothing for any other text.
///
/// The decoding libraries do not look for UTF-16 without a mark. It shows in the zero halves of its ASCII characters.
pub(crate) fn missing_utf16_mark(head: &[u8]) -> &'static [u8] {
    let zeros = |offset| head.iter().skip(offset).step_by(2).filter(|&&byte| byte == 0).count();
    match head {
        [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] => &[],
        _ if zeros(1) > zeros(0) + head.len() / 32 => &[0xFF, 0xFE],
        _ if zeros(0) > zeros(1) + head.len() / 32 => &[0xFE, 0xFF],
        _ => &[],
    }
}

fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes, true);
    detector.guess(Some(WESTERN_EUROPE), Utf8Detection::Allow).decode_without_bom_handling(bytes).0
}

fn clean_text(chunk: &[u8]) -> String {
    let lines = chunk.split_inclusive(|byte| b"\r\n".contains(byte));
    let text: String = if chunk.is_ascii() { decode(chunk).into() } else { lines.map(decode).collect() };
    // Files that were joined together have marks in the middle too.
    text.replace("\r\n", "\n").replace('\r', "\n").replace('\u{FEFF}', "")
}

impl<R: Read> BufRead for Decoder<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.text.fill_buf()?.is_empty() {
            let chunk = self.read_chunk()?;
            if chunk.is_empty() {
                break;
            }
            self.text = Cursor::new(clean_text(&chunk));
        }
        self.text.fill_buf()
    }

    fn consume(&mut self, count: usize) {
        self.text.consume(count);
    }
}

impl<R: Read> Read for Decoder<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}
