//! Files of training records: a header, then records of a fixed size.
//!
//! The header counts the records, and is rewritten only once they are on disk. So a file is whole at any moment, can
//! be read while it grows, and survives the death of its writer.

use std::{
    fs::{File, TryLockError},
    io::{self, Read, Seek, SeekFrom, Write},
    ops::Range,
    path::{Path, PathBuf},
};

use opposition_core::record::{self, Record};

use crate::error::Error;

const MAGIC: [u8; 8] = *b"OPPODATA";
const VERSION: u64 = 1;
const HEADER_BYTES: usize = 64;

pub(super) type Packed = [u8; record::BYTES];

/// After the magic and the version, each as 8 little-endian bytes; the rest is zero.
#[derive(Clone, Copy)]
struct Header {
    records: u64,
    /// A hash of the settings that the file is made with.
    job: u64,
    /// How far the writer has got through its input.
    consumed: u64,
}

impl Header {
    fn read(file: &mut File, path: &Path) -> Result<Header, Error> {
        let mut bytes = Vec::new();
        file.take(HEADER_BYTES as u64).read_to_end(&mut bytes).map_err(Error::reading(path))?;
        if bytes.len() < HEADER_BYTES || !bytes.starts_with(&MAGIC) {
            return Err(Error::in_file(path, "not a file of training records; `opposition data label` makes one"));
        }
        let [version, records, job, consumed] = [1, 2, 3, 4].map(|at| u64::from_le_bytes(bytes.as_chunks().0[at]));
        if version != VERSION {
            let problem = format!("its format is version {version}, and this program reads {VERSION}; update it");
            return Err(Error::in_file(path, problem));
        }
        let length = file.metadata().map_err(Error::reading(path))?.len();
        let present = length.saturating_sub(HEADER_BYTES as u64) / record::BYTES as u64;
        if present < records {
            return Err(Error::in_file(path, format!("cut off after {present} of {records} records; copy it again")));
        }
        Ok(Header { records, job, consumed })
    }

    fn to_bytes(self) -> Vec<u8> {
        let fields = [u64::from_le_bytes(MAGIC), VERSION, self.records, self.job, self.consumed, 0, 0, 0];
        fields.map(u64::to_le_bytes).concat()
    }

    fn write(&self, file: &mut File) -> io::Result<()> {
        file.rewind()?;
        file.write_all(&self.to_bytes())
    }
}

fn offset_of(record: u64) -> u64 {
    HEADER_BYTES as u64 + record * record::BYTES as u64
}

/// A file of records, as long as it was when it was opened. It holds no descriptor, so there may be any number.
#[derive(Clone, Debug)]
pub struct DataFile {
    path: PathBuf,
    records: u64,
    job: u64,
}

impl DataFile {
    pub fn open(path: &Path) -> Result<DataFile, Error> {
        let mut file = File::open(path).map_err(Error::reading(path))?;
        let Header { records, job, .. } = Header::read(&mut file, path)?;
        Ok(DataFile { path: path.into(), records, job })
    }

    /// Equal for files with the same records, wherever they are.
    pub(super) fn identity(&self) -> (u64, u64) {
        (self.job, self.records)
    }

    pub fn records(&self) -> u64 {
        self.records
    }

    /// Appends some of the records to `packed`.
    pub(super) fn read_packed(&self, range: Range<u64>, packed: &mut Vec<Packed>) -> Result<(), Error> {
        let first = packed.len();
        packed.resize(first + (range.end - range.start) as usize, [0; record::BYTES]);
        let mut read = || {
            let mut file = File::open(&self.path)?;
            file.seek(SeekFrom::Start(offset_of(range.start)))?;
            file.read_exact(packed[first..].as_flattened_mut())
        };
        read().map_err(Error::reading(&self.path))
    }

    /// Every record, in order.
    pub fn iter(&self) -> impl Iterator<Item = Result<Record, Error>> {
        self.read(0..self.records)
    }

    pub(super) fn read(&self, range: Range<u64>) -> impl Iterator<Item = Result<Record, Error>> {
        const AT_ONCE: u64 = 4096;
        range.clone().step_by(AT_ONCE as usize).flat_map(move |start| {
            let mut packed = Vec::new();
            if let Err(error) = self.read_packed(start..range.end.min(start + AT_ONCE), &mut packed) {
                return vec![Err(error)];
            }
            let damaged =
                |number| Error::in_file(&self.path, format!("record {number} is damaged; copy the file again"));
            (start + 1..)
                .zip(&packed)
                .map(|(number, bytes)| Record::from_bytes(bytes).ok_or_else(|| damaged(number)))
                .collect()
        })
    }
}

pub(super) struct DataWriter {
    path: PathBuf,
    file: File,
    header: Header,
}

impl DataWriter {
    /// Starts a file, or carries on with one that the same `job` has started.
    pub(crate) fn open(path: &Path, job: u64) -> Result<DataWriter, Error> {
        let opened = File::options().read(true).write(true).create(true).truncate(false).open(path);
        let mut file =
            opened.map_err(|cause| Error::in_file(path, format!("{cause}; name a file that can be written")))?;
        if !file.metadata().is_ok_and(|metadata| metadata.is_file()) {
            return Err(Error::in_file(path, "not a plain file; name one"));
        }
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            return Err(Error::in_file(path, "another command is writing it; wait for it, or name another file"));
        }
        let mut header = Header { records: 0, job, consumed: 0 };
        if file.metadata().map_err(Error::reading(path))?.len() == 0 {
            header.write(&mut file).map_err(Error::writing(path))?;
        } else {
            let taken =
                |_| Error::in_file(path, "it holds something else than whole training records; name another file");
            header = Header::read(&mut file, path).map_err(taken)?;
        }
        if header.job != job {
            return Err(Error::in_file(path, "it was begun with other inputs or settings; use those, or a new file"));
        }
        Ok(DataWriter { path: path.into(), file, header })
    }

    pub(crate) fn records(&self) -> u64 {
        self.header.records
    }

    pub(crate) fn consumed(&self) -> u64 {
        self.header.consumed
    }

    /// Adds the records that came of the next `consumed` items of the input.
    pub(crate) fn append(&mut self, records: &[Record], consumed: u64) -> Result<(), Error> {
        let packed: Vec<Packed> = records.iter().map(Record::to_bytes).collect();
        let mut write = || {
            self.file.seek(SeekFrom::Start(offset_of(self.header.records)))?;
            self.file.write_all(packed.as_flattened())?;
            self.file.sync_data()?;
            self.header.records += records.len() as u64;
            self.header.consumed += consumed;
            self.header.write(&mut self.file)
        };
        write().map_err(Error::writing(&self.path))
    }
}

/// A whole file of these records. Their own hash stands in for that of a job.
pub(super) fn file_of(records: &[Packed]) -> Vec<u8> {
    let header = Header { records: records.len() as u64, job: fingerprint(records.as_flattened()), consumed: 0 };
    [&header.to_bytes(), records.as_flattened()].concat()
}

/// FNV-1a, which tells one job's settings from another's on any machine.
pub(super) fn fingerprint(settings: &(impl AsRef<[u8]> + ?Sized)) -> u64 {
    settings
        .as_ref()
        .iter()
        .fold(0xCBF2_9CE4_8422_2325, |hash, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01B3))
}
