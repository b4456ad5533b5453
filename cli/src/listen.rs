//! The addresses at which a coordinator of this process listens.

use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use opposition_coordinator::{Coordinator, Listeners};

use crate::globals::{Globals, read_pem};
use crate::output::remark;

const GRPC_PORT: u16 = 7171;
const HTTP_PORT: u16 = 7172;

#[derive(Args)]
pub struct ListenOptions {
    /// Where workers and commands connect; beyond loopback they need tokens [coordinator: 127.0.0.1:7171]
    #[arg(long, value_name = "ADDR", env = "OPPOSITION_LISTEN", value_parser = socket_address)]
    listen: Option<SocketAddr>,
    /// Where the pages, /healthz and /metrics are served [default: 127.0.0.1:7172, or a free port]
    #[arg(long, value_name = "ADDR", env = "OPPOSITION_HTTP", value_parser = socket_address)]
    http: Option<SocketAddr>,
    /// Serve gRPC and the pages over TLS with this PEM certificate chain
    #[arg(long, value_name = "FILE", env = "OPPOSITION_TLS_CERT", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The certificate's PEM key
    #[arg(long, value_name = "FILE", env = "OPPOSITION_TLS_KEY", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
}

fn socket_address(text: &str) -> Result<SocketAddr, String> {
    let address = text.to_socket_addrs().ok().and_then(|addresses| addresses.min_by_key(SocketAddr::is_ipv6));
    address.ok_or_else(|| "write HOST:PORT, such as 127.0.0.1:7171 or 0.0.0.0:7171".to_owned())
}

fn loopback(port: u16) -> SocketAddr {
    (Ipv4Addr::LOCALHOST, port).into()
}

impl ListenOptions {
    pub fn for_coordinator(self, globals: &Globals) -> Result<Listeners> {
        let mut listeners = self.for_tune(globals)?;
        listeners.grpc.get_or_insert(loopback(GRPC_PORT));
        Ok(listeners)
    }

    /// Other workers can join a tune only if it was given an address.
    pub fn for_tune(self, globals: &Globals) -> Result<Listeners> {
        let tls = self.tls_cert.zip(self.tls_key).map(|(chain, key)| anyhow::Ok((read_pem(&chain)?, read_pem(&key)?)));
        Ok(Listeners {
            grpc: self.listen,
            http: self.http.map_or_else(|| vec![loopback(HTTP_PORT), loopback(0)], |address| vec![address]),
            token: globals.token()?,
            tls: tls.transpose()?,
        })
    }
}

pub fn announce(coordinator: &Coordinator) {
    if let Some(address) = coordinator.grpc_address {
        remark(format!("listening for workers on {address}"));
    }
    if let Some(address) = coordinator.http_address {
        remark(format!("pages at {}://{address}/", if coordinator.uses_tls { "https" } else { "http" }));
    }
}

/// Each worker takes a socket.
pub fn raise_open_file_limit() {
    opposition_play::allow_open_files(1 << 20);
}
