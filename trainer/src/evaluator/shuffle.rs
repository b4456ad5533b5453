//! Streams records in a seeded order, in bounded memory, and holds some out.
//!
//! Each pass shuffles the order of the blocks, then reads them a window at a time and shuffles the records within it.

use std::ops::Range;

use opposition_core::record::Record;
use rand::{SeedableRng, seq::SliceRandom};
use rand_pcg::Pcg64Mcg;

use super::{DataFile, Error, data::Packed};

const BLOCK: u64 = 1024;
/// In blocks; 128 MiB of records.
const WINDOW: usize = 4096;
/// Whole blocks are held out, so that the positions of a game are seldom on both sides.
const HELD_OUT_EVERY: usize = 64;
const MOST_HELD_OUT_BLOCKS: usize = 256;

#[derive(Clone)]
struct Block {
    file: usize,
    records: Range<u64>,
}

pub(super) struct DataSet {
    files: Vec<DataFile>,
    training: Vec<Block>,
    held_out: Vec<Block>,
}

impl DataSet {
    pub(crate) fn new(files: Vec<DataFile>) -> Result<DataSet, Error> {
        let blocks_of = |(file, data): (usize, &DataFile)| {
            let end = data.records();
            (0..end).step_by(BLOCK as usize).map(move |start| Block { file, records: start..end.min(start + BLOCK) })
        };
        let blocks: Vec<Block> = files.iter().enumerate().flat_map(blocks_of).collect();
        let records = size(&blocks);
        if records < 2 * BLOCK {
            return Err(Error::Input(format!(
                "{records} records are too few to train on; label {} or more",
                2 * BLOCK
            )));
        }
        let stride = HELD_OUT_EVERY.max(blocks.len().div_ceil(MOST_HELD_OUT_BLOCKS));
        let mut set = DataSet { files, training: Vec::new(), held_out: Vec::new() };
        for (index, block) in blocks.into_iter().enumerate() {
            if index % stride == 0 { &mut set.held_out } else { &mut set.training }.push(block);
        }
        Ok(set)
    }

    pub(crate) fn training_records(&self) -> u64 {
        size(&self.training)
    }

    pub(crate) fn held_out(&self) -> Result<Vec<Record>, Error> {
        self.held_out.iter().flat_map(|block| self.files[block.file].read(block.records.clone())).collect()
    }

    /// Names the record that did not unpack. Shuffled records no longer know their file.
    pub(crate) fn find_damage(&self) -> Error {
        let found = self.files.iter().flat_map(DataFile::iter).find_map(Result::err);
        found.unwrap_or_else(|| Error::Failed("a file of records changed while it was read; run this again".into()))
    }

    /// The stream of all passes, from its record number `position` on.
    pub(crate) fn stream(&self, seed: u64, position: u64) -> Stream<'_> {
        Stream { set: self, seed, position, window: Vec::new(), unread: 0 }
    }
}

fn size(blocks: &[Block]) -> u64 {
    blocks.iter().map(|block| block.records.end - block.records.start).sum()
}

pub(super) struct Stream<'a> {
    set: &'a DataSet,
    seed: u64,
    position: u64,
    window: Vec<Packed>,
    unread: usize,
}

impl Stream<'_> {
    /// Replaces `batch` with the next `count` records.
    pub(crate) fn read(&mut self, count: usize, batch: &mut Vec<Packed>) -> Result<(), Error> {
        batch.clear();
        while batch.len() < count {
            if self.unread == 0 {
                self.load_window()?;
            }
            let taken = self.unread.min(count - batch.len());
            batch.extend_from_slice(&self.window[self.window.len() - self.unread..][..taken]);
            self.unread -= taken;
            self.position += taken as u64;
        }
        Ok(())
    }

    /// Depends on the seed and the position alone, which is what lets training resume.
    fn load_window(&mut self) -> Result<(), Error> {
        let total = self.set.training_records();
        let (pass, mut offset) = (self.position / total, self.position % total);
        let mut random = Pcg64Mcg::seed_from_u64(self.seed ^ (pass + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15));
        let mut blocks = self.set.training.clone();
        blocks.shuffle(&mut random);
        for window in blocks.chunks(blocks.len().div_ceil(blocks.len().div_ceil(WINDOW))) {
            let mut random = Pcg64Mcg::from_rng(&mut random);
            if offset >= size(window) {
                offset -= size(window);
                continue;
            }
            self.window.clear();
            for block in window {
                self.set.files[block.file].read_packed(block.records.clone(), &mut self.window)?;
            }
            self.window.shuffle(&mut random);
            self.unread = self.window.len() - offset as usize;
            break;
        }
        Ok(())
    }
}
