//! The addresses at which a coordinator of this process listens.

use std::io::IsTerminal;
use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use opposition_coordinator::{Coordinator, ListenAddress, Listeners};
use opposition_site::Entrance;

use crate::globals::{Globals, read_pem};
use crate::output::remark;

const GRPC_PORT: u16 = 7171;
const HTTP_PORT: u16 = 7172;

#[derive(Args)]
pub(crate) struct ListenOptions {
    /// Where workers and commands connect; beyond loopback with TLS, unless it begins with http:// [coordinator: 127.0.0.1:7171]
    #[arg(long, value_name = "ADDR", env = "OPPOSITION_LISTEN", value_parser = listen_address)]
    listen: Option<ListenAddress>,
    #[command(flatten)]
    pages: PagesOption,
    /// Show this PEM certificate chain, instead of the one that the coordinator makes
    #[arg(long, value_name = "FILE", env = "OPPOSITION_TLS_CERT", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The certificate's PEM key
    #[arg(long, value_name = "FILE", env = "OPPOSITION_TLS_KEY", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
}

#[derive(Args, Clone, Copy)]
pub(crate) struct PagesOption {
    /// Where a coordinator of this process serves the pages, /healthz and /metrics; beyond loopback with TLS, unless it begins with http:// [default: 127.0.0.1:7172, or a free port]
    #[arg(long, value_name = "ADDR", env = "OPPOSITION_HTTP", value_parser = listen_address)]
    http: Option<ListenAddress>,
}

impl PagesOption {
    /// For a command that no worker joins from outside.
    pub(crate) fn alone(self, globals: &Globals) -> Result<Listeners> {
        ListenOptions { listen: None, pages: self, tls_cert: None, tls_key: None }.for_tune(globals)
    }
}

fn listen_address(text: &str) -> Result<ListenAddress, String> {
    let plain = text.strip_prefix("http://");
    let sockets = plain.unwrap_or(text).to_socket_addrs();
    let socket = sockets.ok().and_then(|sockets| sockets.min_by_key(SocketAddr::is_ipv6));
    let socket = socket.ok_or("write HOST:PORT, such as 127.0.0.1:7171 or 0.0.0.0:7171")?;
    Ok(ListenAddress { socket, is_plain: plain.is_some() })
}

fn loopback(port: u16) -> ListenAddress {
    SocketAddr::from((Ipv4Addr::LOCALHOST, port)).into()
}

impl ListenOptions {
    pub(crate) fn for_coordinator(mut self, globals: &Globals) -> Result<Listeners> {
        self.listen.get_or_insert(loopback(GRPC_PORT));
        self.for_tune(globals)
    }

    /// Other workers can join a tune only if it was given an address.
    pub(crate) fn for_tune(self, globals: &Globals) -> Result<Listeners> {
        let tls = self.tls_cert.zip(self.tls_key).map(|(chain, key)| anyhow::Ok((read_pem(&chain)?, read_pem(&key)?)));
        let token = globals.token()?;
        // On a cluster, every node that runs this account's workers, and so other people's engines, can read its key.
        let admits_account = token.is_none() && self.listen.is_some_and(ListenAddress::is_loopback);
        Ok(Listeners {
            grpc: self.listen,
            http: self.pages.http.map_or_else(|| vec![loopback(HTTP_PORT), loopback(0)], |address| vec![address]),
            open_pages: false,
            token,
            account: if admits_account { globals.account()? } else { None },
            tls: tls.transpose()?,
            data_folder: globals.data_folder().ok(),
        })
    }
}

pub(crate) fn announce(coordinator: &Coordinator) {
    if let Some(address) = coordinator.grpc_address {
        remark(format!("listening for workers on {address}"));
    }
    if let Some(fingerprint) = coordinator.certificate {
        remark(format!("the certificate's SHA-256 is {fingerprint}"));
    }
    if let Some(entrance) = &coordinator.entrance {
        let address = address_to_print(entrance, &std::io::stderr());
        let leads_to =
            if address.starts_with("file:") { format!(" (it opens {})", entrance.page) } else { String::new() };
        remark(format!("pages at {address}{leads_to}"));
    }
}

/// Only a terminal is shown the token. Whatever else is printed may be kept in a log that others read.
pub(crate) fn address_to_print(entrance: &Entrance, stream: &impl IsTerminal) -> String {
    if stream.is_terminal() { entrance.with_token.clone() } else { entrance.without_token() }
}

/// Each worker takes a socket.
pub(crate) fn raise_open_file_limit() {
    opposition_play::allow_open_files(1 << 20);
}
