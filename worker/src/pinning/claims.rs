//! Claims on cores, which all workers of a machine see, whatever their accounts and cache folders.
//!
//! A claim is a name among Linux's abstract sockets. Only one process can hold it, and it ends with that process.

use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram};

pub(super) const OF_WORKERS: &str = "opposition-core";

pub(super) struct Claim {
    pub core: usize,
    _name: UnixDatagram,
}

/// The first `count` of the cores that nobody holds, if there are so many.
pub(super) fn take(name: &str, cores: Vec<usize>, count: usize) -> Option<Vec<Claim>> {
    let claim = |core| {
        let address = SocketAddr::from_abstract_name(format!("{name}-{core}")).ok()?;
        Some(Claim { core, _name: UnixDatagram::bind_addr(&address).ok()? })
    };
    Some(cores.into_iter().filter_map(claim).take(count).collect()).filter(|claims: &Vec<_>| claims.len() == count)
}
