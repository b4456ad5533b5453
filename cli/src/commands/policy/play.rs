//! `play`: the board, without a database.

use std::io::IsTerminal;
use std::net::Ipv4Addr;

use anyhow::{Context, Result};
use clap::Args;
use opposition_board::TunedEngine;
use opposition_coordinator::board::tuned_engine;
use opposition_coordinator::new_token;
use opposition_site::Entrance;
use serde_json::json;
use tokio::net::TcpListener;

use super::NetOption;
use crate::failure::bad_input;
use crate::globals::Globals;
use crate::listen::address_to_print;
use crate::output::emit;
use crate::session::Session;
use crate::signals::Signals;

/// A browser keeps games and lessons for each port, so the same one is used whenever it is free.
const USUAL_PORT: u16 = 7173;

#[derive(Args)]
pub(crate) struct PlayArgs {
    /// Give the engine this run's tuned values
    #[arg(long, value_name = "RUN")]
    run: Option<u64>,
    #[command(flatten)]
    net: NetOption,
    /// The port on 127.0.0.1 [default: 7173, or any that is free]
    #[arg(long)]
    port: Option<u16>,
    /// Only print the address
    #[arg(long)]
    no_browser: bool,
}

pub(crate) async fn run(globals: &Globals, args: PlayArgs) -> Result<()> {
    let network = args.net.load()?.into_owned();
    let mut tuned = None;
    if let Some(run) = args.run {
        let read = async |session: &mut Session| Ok((session.run(run).await?, session.status(run).await?));
        let (stored, status) = Session::ask(globals, read).await?;
        let engine = tuned_engine(&stored, &status).map_err(bad_input)?;
        tuned = Some(TunedEngine { run, engine, token: new_token() });
    }
    let listener = match TcpListener::bind((Ipv4Addr::LOCALHOST, args.port.unwrap_or(USUAL_PORT))).await {
        Err(_) if args.port.is_none() => TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await,
        bound => bound,
    };
    let listener = listener.context("cannot listen; choose another --port")?;
    let page = format!("http://{}/board/", listener.local_addr()?);
    let folder = globals.data_folder().ok();
    let entrance = tuned.as_ref().map(|tuned| Entrance::new(page.clone(), &tuned.token, folder.as_deref()));
    let url = entrance.as_ref().map_or(page.clone(), |entrance| address_to_print(entrance, &std::io::stdout()));
    let signals = Signals::listen()?;
    emit(globals, &json!({ "url": url }), |_| format!("the board is at {url}; Ctrl-C closes it\n"))?;
    if !args.no_browser && !globals.json && std::io::stdout().is_terminal() {
        // Other accounts can read the browser's command line.
        let url = entrance.as_ref().map_or(page, Entrance::without_token);
        // If this fails, the address has been printed.
        std::thread::spawn(move || open::that_detached(url));
    }
    tokio::select! {
        outcome = opposition_board::serve(listener, network, tuned) => outcome.context("the board has stopped"),
        () = signals.first.cancelled() => Ok(()),
    }
}
