//! `coordinator` and `worker`: the two services of a fleet.

use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail};
use clap::Args;
use opposition_coordinator::{Coordinator, Listeners};
use serde_json::json;

use crate::args::{Globals, read_pem, threads_or_all};
use crate::failure::bad_input;
use crate::foreground::WorkerOptions;
use crate::output::emit;
use crate::session::{Purpose, Session};
use crate::signals::Signals;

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

#[derive(Args)]
pub struct CoordinatorArgs {
    #[command(flatten)]
    listen: ListenOptions,
}

#[derive(Args)]
pub struct WorkerArgs {
    #[command(flatten)]
    options: WorkerOptions,
    /// Download, build and run the engines that the coordinator's admins submit
    #[arg(long, env = "OPPOSITION_ALLOW_ENGINES", value_parser = clap::builder::BoolishValueParser::new())]
    allow_engines: bool,
    /// What status and SQL call this worker [default: HOST-PID]
    #[arg(long, env = "OPPOSITION_NAME")]
    name: Option<String>,
    /// Compete with the machine's other work, instead of yielding to it
    #[arg(long, env = "OPPOSITION_NORMAL_PRIORITY", value_parser = clap::builder::BoolishValueParser::new())]
    normal_priority: bool,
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

/// Each worker takes a socket, and the usual soft limit is about a thousand.
pub fn raise_open_file_limit() {
    #[cfg(unix)]
    {
        let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: both calls get a pointer to a live `rlimit`. If either fails, the limit stays as it was.
        unsafe {
            if libc::getrlimit(libc::RLIMIT_NOFILE, &raw mut limit) == 0 {
                limit.rlim_cur = limit.rlim_max.min(1 << 20).max(limit.rlim_cur);
                libc::setrlimit(libc::RLIMIT_NOFILE, &raw const limit);
            }
        }
    }
}

pub async fn worker(globals: &Globals, args: WorkerArgs) -> Result<()> {
    let coordinator = globals.remote()?.ok_or_else(|| bad_input("a worker needs --coordinator HOST:PORT"))?;
    let name = args.name.unwrap_or_else(opposition_worker::default_name);
    opposition_coordinator::spec::check_name(&name)?;
    let config = opposition_worker::Config {
        coordinator,
        name,
        threads: threads_or_all(args.options.threads),
        allow_engines: args.allow_engines,
        cache_dir: globals.cache_folder()?,
        syzygy_path: args.options.syzygy_path,
        only_run: None,
        scale_clocks: true,
        low_priority: !args.normal_priority,
    };
    let signals = Signals::listen()?;
    let summary = opposition_worker::run(config, signals.first, signals.second).await?;
    emit(globals, &json!({ "pairs": summary.pairs }), |_| String::new())
}
