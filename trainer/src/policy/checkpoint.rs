//! An unfinished training on disk: a line of JSON, then the weights and Adam's averages as 32-bit floats.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::path::Path;

use opposition_core::policy::Network;
use serde::{Deserialize, Serialize};

use super::adam::Adam;
use super::{Error, replace_file};

const FORMAT: &str = "opposition-policy-checkpoint 1";
const MAX_HEADER_BYTES: u64 = 1 << 20;

#[derive(Serialize, Deserialize)]
struct Header {
    format: String,
    /// Everything that must be the same for the training to carry on.
    plan: serde_json::Value,
    blocks: u64,
}

pub(super) fn save(path: &Path, plan: &serde_json::Value, blocks: u64, adam: &Adam) -> Result<(), Error> {
    replace_file(path, |file| {
        let mut out = BufWriter::new(file);
        serde_json::to_writer(&mut out, &Header { format: FORMAT.into(), plan: plan.clone(), blocks })?;
        out.write_all(b"\n")?;
        for (_, _, table) in [&adam.network, &adam.means, &adam.squares].into_iter().flat_map(Network::tables) {
            table.iter().try_for_each(|number| out.write_all(&number.to_le_bytes()))?;
        }
        out.flush()
    })
}

/// The state of the training, and the number of blocks that it has learnt.
pub(super) fn load(path: &Path, plan: &serde_json::Value) -> Result<(Adam, u64), Error> {
    let read = || -> io::Result<(Adam, u64)> {
        let mut input = BufReader::new(File::open(path)?);
        let mut line = Vec::new();
        input.by_ref().take(MAX_HEADER_BYTES).read_until(b'\n', &mut line)?;
        let header = serde_json::from_slice::<Header>(&line).ok().filter(|header| header.format == FORMAT);
        let header = header.ok_or_else(|| io::Error::other("not a checkpoint of this version"))?;
        if header.plan != *plan {
            return Err(io::Error::other("it was made with other games or options"));
        }
        let mut adam = Adam::new(Network::zeroed());
        for table in [&mut adam.network, &mut adam.means, &mut adam.squares].into_iter().flat_map(Network::tables_mut) {
            for number in table {
                let mut bytes = [0; 4];
                input.read_exact(&mut bytes)?;
                *number = f32::from_le_bytes(bytes);
            }
        }
        Ok((adam, header.blocks))
    };
    read().map_err(|error| {
        Error::Input(format!("{}: {error}; repeat the first command, or leave out --resume", path.display()))
    })
}
