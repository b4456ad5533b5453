//! The gRPC protocol between coordinator, workers and commands.

mod artefact;
mod connection;
pub mod feature;
mod limit;
mod name;
mod result;
mod values;

pub use artefact::{CHUNK_BYTES, MAX_ARTEFACT_BYTES};
pub use connection::{
    Account, Address, AddressError, Connection, Distrust, Fingerprint, Identity, Trust, is_transient, read_or_create,
    tls_provider, token_for,
};
pub use generated::*;
pub use limit::ClockError;
pub use name::{NameError, check_name, check_one_line};

/// The largest message that either side sends or accepts. Files travel in chunks.
pub const MAX_MESSAGE_BYTES: usize = 16 << 20;

/// The protocol's own description, for gRPC reflection.
pub const FILE_DESCRIPTOR_SET: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/descriptors.bin"));

mod generated {
    tonic::include_proto!("opposition.v1");
}
