//! A command's way to a coordinator: a remote one, the one that holds the data folder, or one started for it.

mod data_folder;
mod link;
mod run_calls;

use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use backon::{BackoffBuilder, ExponentialBuilder};
#[cfg(all(feature = "embedded", target_os = "linux"))]
pub(crate) use data_folder::find_room_to_unpack_database;
use link::{Client, Host, Link};
pub(crate) use link::{address_of, folder_serves_fleet, hold_database};
use opposition_coordinator::{Coordinator, Listeners, LocalAddress, Webhook};
use opposition_proto::{Json, is_transient};
pub(crate) use run_calls::Succession;
use serde::de::DeserializeOwned;
use tonic::{Code, Response, Status};

use crate::failure::bad_input;
use crate::globals::Globals;

/// How long a command tries to reach a coordinator that has never answered it.
const FIRST_CONTACT: Duration = Duration::from_secs(3);

#[derive(Clone)]
pub(crate) enum Purpose {
    /// A few calls, which any coordinator can answer.
    Ask,
    /// Games must be scheduled, by this process if no other does so.
    Schedule(Box<Service>),
}

/// What a coordinator that this process starts does for others.
#[derive(Clone, Default)]
pub(crate) struct Service {
    pub listeners: Listeners,
    pub webhooks: Vec<Webhook>,
    pub uncollected_games: Option<u64>,
}

impl Purpose {
    /// For a command that plays games, and that nobody else joins.
    pub(crate) fn play() -> Self {
        Self::Schedule(Box::default())
    }

    /// For a command that others may join at these addresses.
    pub(crate) fn listen(listeners: Listeners) -> Self {
        Self::Schedule(Box::new(Service { listeners, ..Service::default() }))
    }
}

pub(crate) struct Session {
    globals: Globals,
    purpose: Purpose,
    link: Link,
    /// Whether to wait for a coordinator for as long as it takes.
    is_patient: bool,
}

impl Session {
    /// Does `work` in a session, and shuts down whatever was started for it, however the work ends.
    pub(crate) async fn with<T>(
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

    /// The same, for a few calls that any coordinator can answer.
    pub(crate) async fn ask<T>(globals: &Globals, work: impl AsyncFnOnce(&mut Self) -> Result<T>) -> Result<T> {
        Self::with(globals, Purpose::Ask, work).await
    }

    pub(crate) fn is_remote(&self) -> bool {
        matches!(self.link.host, Host::Remote)
    }

    pub(crate) fn own_coordinator(&mut self) -> Option<&mut Coordinator> {
        match &mut self.link.host {
            Host::Own(coordinator, _) => Some(coordinator),
            _ => None,
        }
    }

    /// The coordinator that a worker in this process should serve, if it is on this machine.
    pub(crate) async fn leader_address(&self) -> Result<Option<LocalAddress>> {
        Ok(match &self.link.host {
            Host::Remote => None,
            Host::Neighbour(local) => Some(local.clone()),
            Host::Own(coordinator, _) => {
                coordinator.leader().await?.filter(|local| local.host == coordinator.local_address.host)
            }
        })
    }

    pub(crate) fn set_patient(&mut self, is_patient: bool) {
        self.is_patient = is_patient;
    }

    /// Makes a call that is safe to repeat, through restarts and changes of the folder's holder.
    pub(crate) async fn call<T>(
        &mut self,
        call: impl AsyncFn(&mut Client) -> Result<Response<T>, Status>,
    ) -> Result<T> {
        let mut failing_since = None;
        let mut pauses = backoff().build();
        loop {
            let status = match call(&mut self.link.client).await {
                Ok(response) => return Ok(response.into_inner()),
                Err(status) if is_transient(&status) => status,
                Err(status) => return Err(from_status(&status)),
            };
            if let Host::Neighbour(earlier) = &self.link.host {
                let earlier = earlier.clone();
                self.link = Link::open(&self.globals, &self.purpose).await?;
                if !matches!(&self.link.host, Host::Neighbour(holder) if *holder == earlier) {
                    failing_since = None;
                    continue;
                }
            } else if self.is_patient && failing_since.is_none() {
                tracing::warn!("{}; waiting for it", self.unreachable(&status));
            }
            let failing_for = failing_since.get_or_insert_with(Instant::now).elapsed();
            match pauses.next() {
                Some(pause) if self.is_patient || failing_for <= FIRST_CONTACT => tokio::time::sleep(pause).await,
                _ => bail!("{}", self.unreachable(&status)),
            }
        }
    }

    /// Makes a call whose answer is one of the model's types.
    pub(crate) async fn read<T: DeserializeOwned>(
        &mut self,
        call: impl AsyncFn(&mut Client) -> Result<Response<Json>, Status>,
    ) -> Result<T> {
        let json = self.call(call).await?;
        serde_json::from_str(&json.text).context("the coordinator's answer cannot be read; use the same build as it")
    }

    fn unreachable(&self, status: &Status) -> String {
        let causes = std::iter::successors(std::error::Error::source(status), |error| error.source());
        let why = causes.last().map_or_else(|| status.message().to_owned(), ToString::to_string);
        if self.is_remote() { format!("cannot reach the coordinator at {}: {why}", self.link.address) } else { why }
    }
}

/// The pauses between attempts to reach a coordinator.
fn backoff() -> ExponentialBuilder {
    ExponentialBuilder::new()
        .with_min_delay(Duration::from_millis(50))
        .with_max_delay(Duration::from_millis(400))
        .without_max_times()
}

fn from_status(status: &Status) -> anyhow::Error {
    match status.code() {
        Code::InvalidArgument | Code::NotFound => bad_input(status.message()),
        Code::Unimplemented => anyhow::anyhow!("no coordinator of this build answers there; check the address"),
        _ => anyhow::anyhow!("{}", status.message()),
    }
}
