//! A command's way to a coordinator: a remote one, the one that holds the data folder, or one started for it.

mod admin_calls;
mod calls;
mod folder;
mod link;

use std::time::{Duration, Instant};

use anyhow::{Result, bail};
pub use calls::Succession;
#[cfg(all(feature = "embedded", target_os = "linux"))]
pub use folder::find_room_to_unpack_database;
use link::{Clients, Host, Link};
pub use link::{address_of, hold_database};
use opposition_coordinator::{Coordinator, Listeners, LocalAddress, Options};
use opposition_proto::is_transient;
use tonic::{Code, Response, Status};

use crate::failure::bad_input;
use crate::globals::Globals;

const RETRY_INTERVAL: Duration = Duration::from_millis(200);
/// How long a command tries to reach a coordinator that has never answered it.
const FIRST_CONTACT: Duration = Duration::from_secs(3);

#[derive(Clone)]
pub enum Purpose {
    /// A few calls, which any coordinator can answer.
    Ask,
    /// Games must be scheduled, by this process if no other does so.
    Schedule(Listeners, Options),
}

impl Purpose {
    /// For a command that plays games, and that nobody else joins.
    pub fn play() -> Self {
        Self::Schedule(Listeners::default(), Options::default())
    }
}

pub struct Session {
    globals: Globals,
    purpose: Purpose,
    link: Link,
    /// Whether to wait for a coordinator for as long as it takes.
    is_patient: bool,
}

impl Session {
    /// Does `work` in a session, and shuts down whatever was started for it, however the work ends.
    pub async fn with<T>(
        globals: &Globals,
        purpose: Purpose,
        work: impl AsyncFnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let link = Link::open(globals, &purpose).await?;
        let mut session = Self { globals: globals.clone(), purpose, link, is_patient: false };
        let outcome = work(&mut session).await;
        if let Host::Own(coordinator, lock) = session.link.host {
            coordinator.shut_down().await;
            drop(lock);
        }
        outcome
    }

    pub fn is_remote(&self) -> bool {
        matches!(self.link.host, Host::Remote)
    }

    pub fn own_coordinator(&mut self) -> Option<&mut Coordinator> {
        match &mut self.link.host {
            Host::Own(coordinator, _) => Some(coordinator),
            _ => None,
        }
    }

    /// The coordinator that a worker in this process should serve, if it is on this machine.
    pub async fn leader_address(&self) -> Result<Option<LocalAddress>> {
        Ok(match &self.link.host {
            Host::Remote => None,
            Host::Neighbour(local) => Some(local.clone()),
            Host::Own(coordinator, _) => {
                coordinator.leader().await?.filter(|local| local.host == coordinator.door.host)
            }
        })
    }

    pub fn set_patient(&mut self, is_patient: bool) {
        self.is_patient = is_patient;
    }

    /// Makes a call that is safe to repeat, through restarts and changes of the folder's holder.
    async fn call<T>(&mut self, call: impl AsyncFn(&mut Clients) -> Result<Response<T>, Status>) -> Result<T> {
        let mut failing_since = None;
        loop {
            let status = match call(&mut self.link.clients).await {
                Ok(response) => return Ok(response.into_inner()),
                Err(status) if is_transient(&status) => status,
                Err(status) => return Err(from_status(&status)),
            };
            if let Host::Neighbour(_) = self.link.host {
                self.link = Link::open(&self.globals, &self.purpose).await?;
            } else if self.is_patient && failing_since.is_none() {
                tracing::warn!("{}; waiting for it", self.unreachable(&status));
            }
            if failing_since.get_or_insert_with(Instant::now).elapsed() > FIRST_CONTACT && !self.is_patient {
                bail!("{}", self.unreachable(&status));
            }
            tokio::time::sleep(RETRY_INTERVAL).await;
        }
    }

    fn unreachable(&self, status: &Status) -> String {
        let causes = std::iter::successors(std::error::Error::source(status), |error| error.source());
        let why = causes.last().map_or_else(|| status.message().to_owned(), ToString::to_string);
        if self.is_remote() { format!("cannot reach the coordinator at {}: {why}", self.link.address) } else { why }
    }
}

fn from_status(status: &Status) -> anyhow::Error {
    match status.code() {
        Code::InvalidArgument | Code::NotFound => bad_input(status.message()),
        Code::Unimplemented => OlderCoordinator.into(),
        _ => anyhow::anyhow!("{}", status.message()),
    }
}

#[derive(Debug, thiserror::Error)]
#[error("the coordinator is too old for this, or is no coordinator; upgrade it, or check the address")]
struct OlderCoordinator;
