//! Reads a whole Zstandard file, where `ruzstd` reads one frame.

use std::io::{self, BufRead, BufReader, Read};

use ruzstd::decoding::{
    BlockDecodingStrategy, FrameDecoder,
    errors::{FrameDecoderError, ReadFrameHeaderError},
};

pub(crate) struct Frames<R> {
    source: BufReader<R>,
    /// `None` between frames.
    frame: Option<FrameDecoder>,
}

impl<R: Read> Frames<R> {
    pub(crate) fn new(source: R) -> Frames<R> {
        Frames { source: BufReader::new(source), frame: None }
    }

    fn begin_frame(&mut self) -> io::Result<()> {
        let mut frame = FrameDecoder::new();
        match frame.init(&mut self.source) {
            Ok(()) => self.frame = Some(frame),
            // Parallel compressors put frames of their own notes between the frames of data.
            Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame { length, .. })) => {
                if io::copy(&mut self.source.by_ref().take(length.into()), &mut io::sink())? < length.into() {
                    return Err(damaged());
                }
            }
            Err(_) => return Err(damaged()),
        }
        Ok(())
    }
}

impl<R: Read> Read for Frames<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match &mut self.frame {
                None if self.source.fill_buf()?.is_empty() => return Ok(0),
                None => self.begin_frame()?,
                Some(frame) if frame.can_collect() > 0 => return frame.read(buffer),
                Some(frame) if frame.is_finished() => {
                    if frame.get_checksum_from_data().is_some_and(|sum| Some(sum) != frame.get_calculated_checksum()) {
                        return Err(damaged());
                    }
                    self.frame = None;
                }
                Some(frame) => {
                    frame
                        .decode_blocks(&mut self.source, BlockDecodingStrategy::UptoBlocks(1))
                        .map_err(|_| damaged())?;
                }
            }
        }
    }
}

fn damaged() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, "the zstd data is cut short or damaged")
}
