//! `bench fleet`: how many workers and pairs one coordinator and its database can take.

use std::net::{Ipv4Addr, SocketAddr};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use clap::Args;
use opposition_bench::fleet::{self, Fleet, Report};
use opposition_coordinator::{Listeners, new_token};
use opposition_proto::steer_request::Action;
use tokio::process::Command;

use crate::globals::Globals;
use crate::listen::raise_open_file_limit;
use crate::output::emit;
use crate::resolve::resolve;
use crate::session::{Purpose, Session};
use crate::worker_options::WorkerOptions;

#[derive(Args)]
pub(crate) struct FleetArgs {
    /// Simulated workers, each with a connection of its own
    #[arg(long, value_name = "N", default_value_t = 10_000, value_parser = clap::value_parser!(u32).range(1..=100_000))]
    workers: u32,
    /// Pairs a second at which the lease time is measured; capacity is then measured at four times this demand
    #[arg(long, value_name = "N", default_value_t = 2500, value_parser = clap::value_parser!(u32).range(1..))]
    rate: u32,
    /// The length of each of the two measurements
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = clap::value_parser!(u64).range(5..=3600))]
    seconds: u64,
}

pub(crate) async fn run(globals: &Globals, args: FleetArgs) -> Result<()> {
    raise_open_file_limit();
    let mut fleet = Fleet::new(args.workers, args.rate);
    let resolved = resolve(globals, fleet.draft(), &WorkerOptions::default())?;
    let token = new_token();
    let listen = |port| {
        let grpc = Some(SocketAddr::from((Ipv4Addr::LOCALHOST, port)).into());
        Purpose::listen(Listeners { grpc, token: Some(token.clone()), ..Listeners::default() })
    };

    let first_term = async |session: &mut Session| {
        let own_port = own_port(session).await?;
        let mut command = match own_port {
            Some(port) => workers_command(&format!("http://127.0.0.1:{port}"), Some(&token))?,
            None => workers_command(globals.coordinator.as_deref().unwrap_or_default(), globals.token()?.as_deref())?,
        };
        command.envs(globals.tls_ca.iter().map(|file| ("OPPOSITION_TLS_CA", file)));
        command.envs(globals.data_dir.iter().map(|folder| ("OPPOSITION_DATA_DIR", folder)));
        let run = session.submit(&resolved).await?;
        let measure = async {
            fleet.start(&mut command, run).await?;
            let time = Duration::from_secs(args.seconds);
            fleet::measure(&mut fleet, run, time, async |query| session.query(query).await).await
        };
        let report = measure.await;
        if report.is_err() || own_port.is_none() {
            session.steer(run, Action::Stop, None).await?;
        }
        Ok((report?, own_port))
    };
    let (mut report, own_port) = Session::with(globals, listen(0), first_term).await?;

    if let Some(port) = own_port {
        report.peak_megabytes = fleet::peak_megabytes();
        fleet.call_roll().await?;
        let restarted = Instant::now();
        let second_term = async |session: &mut Session| {
            let seconds = fleet.await_answers().await.map(|()| restarted.elapsed().as_secs_f64());
            session.steer(report.run, Action::Stop, None).await.and(seconds)
        };
        report.reconnect_seconds = Some(Session::with(globals, listen(port), second_term).await?);
    }
    emit(globals, &report, Report::in_words)
}

/// `None` for a remote coordinator.
async fn own_port(session: &mut Session) -> Result<Option<u16>> {
    let Some(coordinator) = session.own_coordinator() else { return Ok(None) };
    if coordinator.leader().await?.as_ref() != Some(&coordinator.local_address) {
        bail!("another coordinator leads this database; name it with --coordinator");
    }
    Ok(coordinator.grpc_address.map(|address| address.port()))
}

/// Starts a process that calls [`simulate_workers`].
fn workers_command(url: &str, token: Option<&str>) -> Result<Command> {
    let mut command = Command::new(std::env::current_exe()?);
    command.args(["bench", "simulated-workers", "--coordinator", url]);
    command.env("OPPOSITION_TOKEN", token.unwrap_or_default()).env_remove("OPPOSITION_TOKEN_FILE");
    Ok(command)
}

pub(crate) fn simulate_workers(globals: &Globals) -> Result<()> {
    raise_open_file_limit();
    fleet::obey(&globals.remote()?.context("no coordinator")?)
}
