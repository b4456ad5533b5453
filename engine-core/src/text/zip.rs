//! Streams the one file of a zip archive.
//!
//! The `zip` crate reads the index. Its own readers borrow the archive, so they could not be returned as a stream.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};

use flate2::{CrcReader, read::DeflateDecoder};
use zip::{CompressionMethod, ZipArchive};

use super::excerpt;

pub(crate) const MAGIC: &[u8] = b"PK\x03\x04";

pub(crate) struct OnlyFile {
    content: CrcReader<Box<dyn Read + Send>>,
    checksum: u32,
}

impl OnlyFile {
    pub(crate) fn open(file: File) -> io::Result<OnlyFile> {
        let mut archive = ZipArchive::new(BufReader::new(file))?;
        let name = only_name(archive.file_names())?;
        // This refuses an entry that has a password, or is neither stored nor deflated.
        let entry = archive.by_name(&name)?;
        let start = entry.data_start().ok_or_else(damaged)?;
        let (length, checksum) = (entry.compressed_size(), entry.crc32());
        let is_stored = entry.compression() == CompressionMethod::Stored;
        drop(entry);

        let mut file = archive.into_inner();
        file.seek(SeekFrom::Start(start))?;
        let packed = file.take(length);
        let content: Box<dyn Read + Send> =
            if is_stored { Box::new(packed) } else { Box::new(DeflateDecoder::new(packed)) };
        Ok(OnlyFile { content: CrcReader::new(content), checksum })
    }
}

impl Read for OnlyFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.content.read(buffer)?;
        let is_at_end = count == 0 && !buffer.is_empty();
        if is_at_end && self.content.crc().sum() != self.checksum { Err(damaged()) } else { Ok(count) }
    }
}

/// Folders do not count, nor do the hidden files that macOS adds.
fn only_name<'a>(names: impl Iterator<Item = &'a str>) -> io::Result<String> {
    let is_content =
        |name: &&str| name.rsplit('/').next().is_some_and(|file| !file.is_empty() && !file.starts_with('.'));
    match names.filter(is_content).collect::<Vec<_>>()[..] {
        [name] => Ok(name.to_owned()),
        [] => Err(io::Error::other("the zip archive holds no file")),
        ref names => Err(io::Error::other(format!(
            "the zip archive holds {} files ({}), so unpack the one that is meant",
            names.len(),
            excerpt(&names.join(", "))
        ))),
    }
}

fn damaged() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, "the zip archive is cut short or damaged")
}
