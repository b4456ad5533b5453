//! All of the SQL, behind verbs.

mod answer;
mod artefacts;
mod backup;
mod commit;
mod deletion;
mod derived;
mod earlier_runs;
#[cfg(feature = "embedded")]
mod embedded;
mod error;
mod events;
mod lead;
mod load;
mod logs;
mod migration;
mod milestones;
mod new_runs;
pub(crate) mod pages;
mod pairs;
mod pool_status;
mod pools;
mod projects;
mod query;
mod replays;
mod rewind;
mod runs;
mod server;
mod server_url;
mod shards;
mod stages;
mod status;
mod summaries;
#[cfg(all(test, feature = "embedded"))]
mod tests;
mod tokens;
mod types;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

pub use backup::{back_up, restore};
#[cfg(feature = "embedded")]
pub use embedded::answer_on_snapshot;
use error::Result;
pub use error::StoreError;
pub(crate) use events::{COORDINATOR, Notice};
pub(crate) use lead::Lead;
use migration::Opener;
pub(crate) use new_runs::{Family, NewRun};
use opposition_model::Run;
use opposition_model::status::State;
pub(crate) use runs::Controls;
pub(crate) use server::{promptly, within};
use sqlx::PgPool;
use sqlx::postgres::PgConnectOptions;
pub(crate) use tokens::NewToken;
use tokio::sync::Semaphore;

use crate::scheduler::RunId;

const QUERIES_AT_ONCE: usize = 4;
/// "oppnumbr", in ASCII.
const NUMBERING_LOCK: i64 = 0x6f70_706e_756d_6272;

/// Where the runs are kept.
#[derive(Clone)]
pub enum Database {
    /// In a folder, served from this process. The caller makes sure that no other process has it open.
    Embedded {
        folder: PathBuf,
        /// A program and its arguments that call [`answer_on_snapshot`] with one more argument and their input.
        query_command: Vec<std::ffi::OsString>,
    },
    Server {
        url: String,
    },
}

impl Database {
    /// Brings a server's database up to this build. Older builds cannot open it then, so only a coordinator does this.
    pub async fn migrate(&self) -> Result<()> {
        Store::open_as(self, Opener::Coordinator).await?.close().await;
        Ok(())
    }
}

pub(crate) struct Store {
    pool: PgPool,
    backend: Backend,
    /// They never change, and may be large.
    definitions: Mutex<BTreeMap<RunId, Arc<Run>>>,
    query_turns: Semaphore,
}

enum Backend {
    #[cfg(feature = "embedded")]
    Embedded(embedded::Embedded),
    Server(Box<PgConnectOptions>),
}

impl Store {
    /// Connects to a database of this build's schema. It sets up a new one, and migrates an older one if that is embedded.
    pub(crate) async fn open(database: &Database) -> Result<Self> {
        Self::open_as(database, Opener::Command).await
    }

    async fn open_as(database: &Database, opener: Opener) -> Result<Self> {
        let store = Self::connect(database).await?;
        if let Err(error) = store.make_current(opener).await {
            store.close().await;
            return Err(error);
        }
        Ok(store)
    }

    async fn connect(database: &Database) -> Result<Self> {
        let (pool, backend) = match database {
            #[cfg(feature = "embedded")]
            Database::Embedded { folder, query_command } => {
                let (pool, embedded) = embedded::Embedded::start(folder, query_command).await?;
                (pool, Backend::Embedded(embedded))
            }
            #[cfg(not(feature = "embedded"))]
            Database::Embedded { .. } => {
                return Err(StoreError::Invalid(
                    "this build has no embedded database; give --database-url or --coordinator".to_owned(),
                ));
            }
            Database::Server { url } => {
                let (pool, options) = server::open(url).await?;
                (pool, Backend::Server(Box::new(options)))
            }
        };
        Ok(Self { pool, backend, definitions: Mutex::default(), query_turns: Semaphore::new(QUERIES_AT_ONCE) })
    }

    /// A transaction in which nobody else gives out a run's or a token's number.
    async fn begin_numbering(&self) -> Result<sqlx::PgTransaction<'static>> {
        let mut transaction = self.pool.begin().await?;
        sqlx::query("select pg_advisory_xact_lock($1)").bind(NUMBERING_LOCK).execute(&mut *transaction).await?;
        Ok(transaction)
    }

    pub(crate) async fn close(&self) {
        match &self.backend {
            #[cfg(feature = "embedded")]
            Backend::Embedded(embedded) => embedded.stop(&self.pool).await,
            Backend::Server(_) => self.pool.close().await,
        }
    }
}

fn parse_state(name: &str) -> Result<State> {
    name.parse().map_err(|error| StoreError::unreadable("state", error))
}
