//! Networks on disk: safetensors of 16-bit weights, gzipped or not.

use std::{
    collections::HashMap,
    fs::File,
    io::{self, Read, Write},
    path::{Path, PathBuf},
    sync::LazyLock,
};

use flate2::{Compression, read::MultiGzDecoder, write::GzEncoder};
use safetensors::{Dtype, SafeTensors, tensor::TensorView};

use super::network::{Network, from_steps, to_steps};

/// The longest network file, before and after decompression.
pub const MAX_FILE_BYTES: u64 = 16 << 20;
/// The kind of file and its version share one entry, since several would be written in no fixed order.
const FORMAT: &str = "opposition-policy 1";

/// Why a network file was refused.
#[derive(Debug, thiserror::Error)]
#[error("{}: {problem}; give a file written by `train policy` or `policy teach`", path.display())]
pub struct FileError {
    pub path: PathBuf,
    pub problem: String,
}

impl Network {
    /// The network that is compiled in. It is unpacked on first use.
    pub fn built_in() -> &'static Network {
        static BUILT_IN: LazyLock<Network> = LazyLock::new(|| {
            Network::read(&include_bytes!("../../networks/policy.safetensors.gz")[..]).expect("the built-in is sound")
        });
        &BUILT_IN
    }

    pub fn load(path: &Path) -> Result<Network, FileError> {
        let network = File::open(path).map_err(|error| error.to_string()).and_then(Network::read);
        network.map_err(|problem| FileError { path: path.into(), problem })
    }

    fn read(source: impl Read) -> Result<Network, String> {
        let mut bytes = read_bounded(source)?;
        if bytes.starts_with(&[0x1F, 0x8B, 8]) {
            bytes = read_bounded(MultiGzDecoder::new(&bytes[..]))?;
        }
        let unreadable = |error| format!("not a whole safetensors file ({error})");
        let (_, header) = SafeTensors::read_metadata(&bytes).map_err(unreadable)?;
        match header.metadata().as_ref().and_then(|entries| entries.get("format")) {
            Some(format) if format == FORMAT => {}
            Some(format) if format.starts_with("opposition-policy ") => {
                return Err("a move predictor of another version".into());
            }
            _ => return Err("not a move predictor".into()),
        }

        let tensors = SafeTensors::deserialize(&bytes).map_err(unreadable)?;
        let mut network = Network::zeroed();
        let layout: Vec<_> = network.tables().into_iter().map(|(name, width, _)| (name, width)).collect();
        for ((name, width), table) in layout.into_iter().zip(network.tables_mut()) {
            let shape = [table.len() / width, width];
            let tensor = tensors.tensor(name).ok().filter(|t| t.dtype() == Dtype::I16 && t.shape() == shape);
            let tensor = tensor.ok_or_else(|| format!("no table `{name}` of {shape:?} 16-bit integers"))?;
            for (weight, &pair) in table.iter_mut().zip(tensor.data().as_chunks().0) {
                *weight = from_steps(i16::from_le_bytes(pair));
            }
        }
        if network.keeps_constraints() { Ok(network) } else { Err("an output breaks a > 0 or T < Σ w".into()) }
    }

    /// The contents of a file. Weights that were [rounded](Network::round) read back exactly.
    pub fn to_bytes(&self) -> Vec<u8> {
        let encode = |&weight: &f32| to_steps(weight).to_le_bytes();
        let tables = self.tables();
        let data: Vec<Vec<u8>> = tables.iter().map(|(_, _, table)| table.iter().flat_map(encode).collect()).collect();
        let views = tables.iter().zip(&data).map(|(&(name, width, table), data)| {
            (name, TensorView::new(Dtype::I16, vec![table.len() / width, width], data).expect("the shape fits"))
        });
        let metadata = HashMap::from([("format".to_owned(), FORMAT.to_owned())]);
        safetensors::serialize(views, Some(metadata)).expect("the tables are well formed")
    }

    /// Writes [`to_bytes`](Network::to_bytes), gzipped or not.
    pub fn write(&self, mut out: impl Write, gzip: bool) -> io::Result<()> {
        if !gzip {
            return out.write_all(&self.to_bytes());
        }
        let mut encoder = GzEncoder::new(out, Compression::default());
        encoder.write_all(&self.to_bytes())?;
        encoder.finish().map(drop)
    }

    /// The weights that differ from `base`'s: their places in all tables together, and their stored values.
    pub fn patch_from(&self, base: &Network) -> Vec<(u32, i16)> {
        let (mut patch, mut start) = (Vec::new(), 0);
        for ((_, _, own), (_, _, theirs)) in self.tables().into_iter().zip(base.tables()) {
            let changed = (0..own.len()).filter(|&index| own[index] != theirs[index]);
            patch.extend(changed.map(|index| ((start + index) as u32, to_steps(own[index]))));
            start += own.len();
        }
        patch
    }

    /// A copy with the result of [`patch_from`](Network::patch_from) applied, if that makes a valid network.
    pub fn patched(&self, patch: &[(u32, i16)]) -> Option<Network> {
        let mut network = self.clone();
        let mut tables = network.tables_mut();
        for &(place, steps) in patch {
            *tables.iter_mut().flat_map(|table| table.iter_mut()).nth(place as usize)? = from_steps(steps);
        }
        network.keeps_constraints().then_some(network)
    }
}

fn read_bounded(source: impl Read) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    source.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes).map_err(|error| error.to_string())?;
    if bytes.len() as u64 > MAX_FILE_BYTES { Err(format!("longer than {MAX_FILE_BYTES} bytes")) } else { Ok(bytes) }
}
