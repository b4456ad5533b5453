//! Finds the coordinator that a command should talk to, or starts one.

use std::time::{Duration, Instant};

use anyhow::Result;
use backon::BackoffBuilder;
use opposition_coordinator::{Config, Coordinator, Database, LocalAddress};
use opposition_proto::control_client::ControlClient;
use opposition_proto::{Address, Connection, FindRunsRequest};
use tonic::Code;

use super::data_folder::{DataFolder, FolderLock, Holder};
use super::{FIRST_CONTACT, Purpose, Service, backoff};
use crate::failure::bad_input;
use crate::globals::Globals;

/// How long the holder of the data folder may take to start, or to recover its database.
const HOLDER_START: Duration = Duration::from_secs(120);

pub(crate) type Client = ControlClient<Connection>;

pub(super) struct Link {
    pub address: Address,
    pub client: Client,
    pub host: Host,
}

pub(super) enum Host {
    Remote,
    /// Another process holds the data folder.
    Neighbour(LocalAddress),
    Own(Box<Coordinator>, Option<FolderLock>),
}

impl Link {
    pub(super) async fn open(globals: &Globals, purpose: &Purpose) -> Result<Self> {
        if let Some(address) = globals.remote()? {
            return Ok(Self::to(address, Host::Remote));
        }
        match globals.server() {
            Some(server) => Self::start(server, purpose, None).await,
            None => Self::open_folder(DataFolder::create(globals.data_folder()?)?, purpose).await,
        }
    }

    /// Takes the data folder, or joins the process that holds it.
    async fn open_folder(folder: DataFolder, purpose: &Purpose) -> Result<Self> {
        let must_own = matches!(purpose, Purpose::Schedule(service) if service.listeners.grpc.is_some());
        let started = Instant::now();
        for pause in backoff().build() {
            if let Some(lock) = folder.try_lock()? {
                return Self::start(folder.database()?, purpose, Some(lock)).await;
            }
            let holder = folder.holder().map(|holder| holder.address);
            if let Some(holder) = holder.as_ref().filter(|_| !must_own) {
                let mut link = Self::through(holder, Host::Neighbour(holder.clone()))?;
                if link.answers().await {
                    return Ok(link);
                }
            }
            let patience = if holder.is_some() && must_own { FIRST_CONTACT } else { HOLDER_START };
            if started.elapsed() > patience {
                break;
            }
            tokio::time::sleep(pause).await;
        }
        Err(folder.held())
    }

    /// A holder of another protocol answers too, and the command's first call will show that.
    async fn answers(&mut self) -> bool {
        let probe = self.client.find_runs(FindRunsRequest { limit: Some(1), ..FindRunsRequest::default() });
        match tokio::time::timeout(FIRST_CONTACT, probe).await {
            Ok(Ok(_)) => true,
            Ok(Err(status)) => status.code() == Code::FailedPrecondition,
            Err(_) => false,
        }
    }

    async fn start(database: Database, purpose: &Purpose, lock: Option<FolderLock>) -> Result<Self> {
        let (schedules, service) = match purpose {
            // Whoever holds the data folder schedules for all who join.
            Purpose::Ask => (lock.is_some(), Service::default()),
            Purpose::Schedule(service) => (true, Service::clone(service)),
        };
        let Service { listeners, webhooks, uncollected_games } = service;
        let host = opposition_worker::host_name();
        let config = Config { database, host, schedules, listeners, webhooks, uncollected_games };
        let coordinator = Coordinator::start(config).await?;
        let local = coordinator.local_address.clone();
        if let Some(lock) = &lock {
            lock.publish(&Holder { address: local.clone(), serves_fleet: coordinator.grpc_address.is_some() })?;
        }
        Self::through(&local, Host::Own(Box::new(coordinator), lock))
    }

    fn through(local: &LocalAddress, host: Host) -> Result<Self> {
        Ok(Self::to(address_of(local)?, host))
    }

    fn to(address: Address, host: Host) -> Self {
        Self { client: address.control(), address, host }
    }
}

pub(crate) fn address_of(local: &LocalAddress) -> Result<Address> {
    Ok(Address::new(&local.url, Some(&local.token))?)
}

/// Whether a coordinator that listens for workers holds the data folder at this moment.
pub(crate) fn folder_serves_fleet(globals: &Globals) -> Result<bool> {
    let folder = DataFolder::create(globals.data_folder()?)?;
    // A holder that was killed has left its address, but not its lock.
    Ok(folder.holder().is_some_and(|holder| holder.serves_fleet) && folder.try_lock()?.is_none())
}

/// The database itself, for work that no coordinator does. The embedded one must be free.
pub(crate) fn hold_database(globals: &Globals) -> Result<(Database, Option<FolderLock>)> {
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
