//! `coordinator`, and the addresses at which it listens.

use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail};
use clap::Args;
use opposition_coordinator::{Coordinator, Listeners};
use serde_json::json;

use crate::args::{Globals, read_pem};
use crate::output::emit;
use crate::session::{Purpose, Session};
use crate::signals::Signals;

const GRPC_PORT: u16 = 7171;
const HTTP_PORT: u16 = 7172;

const EXAMPLES: &str = "Examples:
  opposition coordinator
  opposition coordinator --database-url postgres://USER@HOST/NAME --listen 0.0.0.0:7171 --http 0.0.0.0:7172";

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

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct CoordinatorArgs {
    #[command(flatten)]
    listen: ListenOptions,
}

fn socket_address(text: &str) -> Result<SocketAddr, String> {
    let address = text.to_socket_addrs().ok().and_then(|addresses| addresses.min_by_key(SocketAddr::is_ipv6));
    address.ok_or_else(|| "write HOST:PORT, such as 127.0.0.1:7171 or 0.0.0.0:7171".to_owned())
}

fn loopback(port: u16) -> SocketAddr {
    (Ipv4Addr::LOCALHOST, port).into()
}

impl ListenOptions {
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
        eprintln!("listening for workers on {address}");
    }
    if let Some(address) = coordinator.http_address {
        eprintln!("pages at {}://{address}/", if coordinator.uses_tls { "https" } else { "http" });
    }
}

pub async fn coordinator(globals: &Globals, args: CoordinatorArgs) -> Result<()> {
    let mut listeners = args.listen.for_tune(globals)?;
    listeners.grpc.get_or_insert(loopback(GRPC_PORT));
    raise_open_file_limit();
    // The variable that sends other commands to a coordinator may well be set here too.
    let mut globals = globals.clone();
    globals.coordinator = None;
    let serve = async |session: &mut Session| {
        let signals = Signals::listen()?;
        let coordinator = session.own_coordinator().expect("a session that listens has its own coordinator");
        announce(coordinator);
        let addresses = json!({ "listen": coordinator.grpc_address, "http": coordinator.http_address });
        emit(&globals, &addresses, |_| String::new())?;
        while tokio::time::timeout(Duration::from_secs(1), signals.first.cancelled()).await.is_err() {
            if coordinator.has_failed() {
                bail!("the coordinator has stopped unexpectedly; nothing is lost, so start it again");
            }
        }
        Ok(())
    };
    Session::with(&globals, Purpose::Schedule(listeners), serve).await
}

/// Each worker takes a socket.
pub fn raise_open_file_limit() {
    opposition_worker::allow_open_files(1 << 20);
}
