//! `coordinator`: serves a fleet until it is stopped.

use std::time::Duration;

use anyhow::{Result, bail};
use clap::Args;
use serde_json::json;

use crate::globals::Globals;
use crate::listen::{ListenOptions, announce, raise_open_file_limit};
use crate::output::emit;
use crate::session::{Purpose, Session};
use crate::signals::Signals;

const EXAMPLES: &str = "Examples:
  opposition coordinator
  opposition coordinator --database-url postgres://USER@HOST/NAME --listen 0.0.0.0:7171 --http 0.0.0.0:7172";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct CoordinatorArgs {
    #[command(flatten)]
    listen: ListenOptions,
}

pub async fn coordinator(globals: &Globals, args: CoordinatorArgs) -> Result<()> {
    let listeners = args.listen.for_coordinator(globals)?;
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
