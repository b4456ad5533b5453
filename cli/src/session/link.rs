//! Finds the coordinator that a command should talk to, or starts one.

use std::time::{Duration, Instant};

use anyhow::Result;
use opposition_coordinator::{Config, Coordinator, Database, Listeners, LocalAddress, Options};
use opposition_proto::control_client::ControlClient;
use opposition_proto::runs_client::RunsClient;
use opposition_proto::{Address, Connection, ListRunsRequest};

use super::folder::{DataFolder, FolderLock};
use super::{FIRST_CONTACT, Purpose, RETRY_INTERVAL};
use crate::failure::bad_input;
use crate::globals::Globals;

/// How long the holder of the data folder may take to start, or to recover its database.
const HOLDER_START: Duration = Duration::from_secs(120);

pub(super) struct Link {
    pub address: Address,
    pub clients: Clients,
    pub host: Host,
}

pub(super) struct Clients {
    pub control: ControlClient<Connection>,
    pub runs: RunsClient<Connection>,
}

pub(super) enum Host {
    Remote,
    /// Another process holds the data folder.
    Neighbour(LocalAddress),
    Own(Box<Coordinator>, Option<FolderLock>),
}

impl Link {
    pub async fn open(globals: &Globals, purpose: &Purpose) -> Result<Self> {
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
