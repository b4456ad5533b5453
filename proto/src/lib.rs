//! The gRPC protocol between coordinator, workers and commands.
//!
//! A message that stands for a type of [`opposition_model`] converts from it with `From`, and back with `TryFrom`,
//! which checks it. [`stored`] has the bytes that the database holds.

mod connection;
mod convert;
mod protocol;
pub mod stored;

pub use connection::{
    Account, Address, AddressError, Connection, Distrust, Fingerprint, Identity, Trust, is_transient, read_or_create,
    tls_provider, token_for,
};
pub use convert::{MAX_THREADS, Malformed};
pub use generated::*;
pub use protocol::{PROTOCOL, check_command_protocol, check_worker_protocol, protocol_mismatch};

/// The largest message that either side sends or accepts. Files travel in chunks.
pub const MAX_MESSAGE_BYTES: usize = 16 << 20;

/// The size of the pieces in which an artefact is sent and stored.
pub const CHUNK_BYTES: usize = 1 << 20;

/// The protocol's own description, for gRPC reflection.
pub const FILE_DESCRIPTOR_SET: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/descriptors.bin"));

mod generated {
    tonic::include_proto!("opposition.v1");
}
