//! `coordinator`: serves a fleet until it is stopped.

use std::time::Duration;

use anyhow::{Result, bail};
use clap::Args;
use opposition_coordinator::{Listeners, StartError, Webhook};
use serde_json::json;

use crate::globals::Globals;
use crate::listen::{ListenOptions, address_to_print, announce, raise_open_file_limit};
use crate::output::emit;
use crate::session::{Purpose, Service, Session};
use crate::signals::Signals;

const EXAMPLES: &str = "Examples:
  opposition coordinator
  opposition coordinator --database-url postgres://USER@HOST/NAME --listen 0.0.0.0:7171 --http 0.0.0.0:7172";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct CoordinatorArgs {
    #[command(flatten)]
    listen: ListenOptions,
    /// Post to this URL when a run ends, fails or pauses by itself; may be repeated. Discord's and Slack's work
    #[arg(long, value_name = "URL", env = "OPPOSITION_WEBHOOK", hide_env_values = true, value_delimiter = ' ')]
    webhook: Vec<Webhook>,
    /// Let anyone read the pages and the runs on them, without a token
    #[arg(long, env = "OPPOSITION_OPEN_PAGES", value_parser = clap::builder::BoolishValueParser::new())]
    open_pages: bool,
    /// Pause a self-play run when more of its games than this wait to be written to files [default: 250000]
    #[arg(long, value_name = "N")]
    uncollected_games: Option<u64>,
}

pub(crate) async fn coordinator(globals: &Globals, args: CoordinatorArgs) -> Result<()> {
    let service = Service {
        listeners: Listeners { open_pages: args.open_pages, ..args.listen.for_coordinator(globals)? },
        webhooks: args.webhook,
        uncollected_games: args.uncollected_games,
    };
    if let Some(server) = globals.server() {
        server.migrate().await.map_err(StartError::from)?;
    }
    raise_open_file_limit();
    // The variable that sends other commands to a coordinator may well be set here too.
    let mut globals = globals.clone();
    globals.coordinator = None;
    let serve = async |session: &mut Session| {
        let signals = Signals::listen()?;
        let coordinator = session.own_coordinator().expect("a session that listens has its own coordinator");
        announce(coordinator);
        let pages = coordinator.entrance.as_ref().map(|entrance| address_to_print(entrance, &std::io::stdout()));
        let addresses = json!({ "listen": coordinator.grpc_address, "http": coordinator.http_address, "pages": pages });
        emit(&globals, &addresses, |_| String::new())?;
        while tokio::time::timeout(Duration::from_secs(1), signals.first.cancelled()).await.is_err() {
            if coordinator.has_failed() {
                bail!("the coordinator has stopped unexpectedly; nothing is lost, so start it again");
            }
        }
        Ok(())
    };
    Session::with(&globals, Purpose::Schedule(Box::new(service)), serve).await
}
