//! A command's way to a coordinator: a remote one, the one that holds the data folder, or one started for it.

mod admin_calls;
mod calls;
mod folder;

use std::time::{Duration, Instant};

use anyhow::{Result, bail};
pub use calls::Succession;
#[cfg(all(feature = "embedded", target_os = "linux"))]
pub use folder::find_room_to_unpack_database;
use folder::{DataFolder, FolderLock};
use opposition_coordinator::{Config, Coordinator, Database, Listeners, LocalAddress, Options};
use opposition_proto::control_client::ControlClient;
use opposition_proto::runs_client::RunsClient;
use opposition_proto::{Address, Connection, ListRunsRequest, is_transient};
use tonic::{Code, Response, Status};

use crate::failure::bad_input;
use crate::globals::Globals;

const RETRY_INTERVAL: Duration = Duration::from_millis(200);
/// How long a command tries to reach a coordinator that has never answered it.
const FIRST_CONTACT: Duration = Duration::from_secs(3);
/// How long the holder of the data folder may take to start, or to recover its database.
const HOLDER_START: Duration = Duration::from_secs(120);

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

struct Link {
    address: Address,
    clients: Clients,
    host: Host,
}

struct Clients {
    control: ControlClient<Connection>,
    runs: RunsClient<Connection>,
}

enum Host {
    Remote,
    /// Another process holds the data folder.
    Neighbour(LocalAddress),
    Own(Box<Coordinator>, Option<FolderLock>),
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

impl Link {
    async fn open(globals: &Globals, purpose: &Purpose) -> Result<Self> {
        if let Some(address) = globals.remote()? {
            return Ok(Self::to(address, Host::Remote));
        }
        match globals.server() {
            Some(server) => Self::start(server, purpose, None).await,
            None => Self::open_folder(DataFolder::create(globals.data_folder()?)?, purpose).await,
        }
    }

    async fn open_folder(folder: DataFolder, purpose: &Purpose) -> Result<Self> {
        let must_own = matches!(purpose, Purpose::Schedule(listeners, _) if listeners.grpc.is_some());
        let started = Instant::now();
        loop {
            if let Some(lock) = folder.try_lock()? {
                return Self::start(folder.database()?, purpose, Some(lock)).await;
            }
            let local = folder.holder();
            if let Some(local) = local.clone().filter(|_| !must_own) {
                let mut link = Self::through(&local, Host::Neighbour(local.clone()))?;
                let probe = tokio::time::timeout(
                    FIRST_CONTACT,
                    link.clients.control.list_runs(ListRunsRequest { only_run: 0 }),
                );
                if matches!(probe.await, Ok(Ok(_))) {
                    return Ok(link);
                }
            }
            let patience = if local.is_some() && must_own { FIRST_CONTACT } else { HOLDER_START };
            if started.elapsed() > patience {
                return Err(folder.held());
            }
            tokio::time::sleep(RETRY_INTERVAL).await;
        }
    }

    async fn start(database: Database, purpose: &Purpose, lock: Option<FolderLock>) -> Result<Self> {
        let (schedules, listeners, options) = match purpose {
            // Whoever holds the data folder schedules for all who join.
            Purpose::Ask => (lock.is_some(), Listeners::default(), Options::default()),
            Purpose::Schedule(listeners, options) => (true, listeners.clone(), options.clone()),
        };
        let (core, host) = (opposition_play::core(), opposition_worker::host_name());
        let coordinator =
            Coordinator::start_with(Config { database, core, host, schedules, listeners }, options).await?;
        let local = coordinator.door.clone();
        if let Some(lock) = &lock {
            lock.publish(&local)?;
        }
        Self::through(&local, Host::Own(Box::new(coordinator), lock))
    }

    fn through(local: &LocalAddress, host: Host) -> Result<Self> {
        Ok(Self::to(address_of(local)?, host))
    }

    fn to(address: Address, host: Host) -> Self {
        let runs = RunsClient::new(address.connection()).max_decoding_message_size(opposition_proto::MAX_MESSAGE_BYTES);
        Self { clients: Clients { control: address.control(), runs }, address, host }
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

pub fn address_of(local: &LocalAddress) -> Result<Address> {
    Ok(Address::new(&local.url, Some(&local.token))?)
}

/// The database itself, for work that no coordinator does. The embedded one must be free.
pub fn hold_database(globals: &Globals) -> Result<(Database, Option<FolderLock>)> {
    if globals.remote()?.is_some() {
        return Err(bad_input("this command works on the database itself; leave out --coordinator"));
    }
    if let Some(server) = globals.server() {
        return Ok((server, None));
    }
    let folder = DataFolder::create(globals.data_folder()?)?;
    let lock = folder.try_lock()?.ok_or_else(|| folder.held())?;
    Ok((folder.database()?, Some(lock)))
}
