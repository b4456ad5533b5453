//! All of the SQL, behind verbs.

mod artefacts;
mod backup;
mod commit;
#[cfg(feature = "embedded")]
mod embedded;
mod error;
mod lead;
mod load;
pub(crate) mod pages;
mod query;
mod runs;
mod server;
mod shards;
mod status;
mod tokens;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

pub use backup::{back_up, restore};
#[cfg(feature = "embedded")]
pub use embedded::answer_on_snapshot;
pub use error::StoreError;
pub(crate) use lead::Lead;
use sqlx::PgPool;
use sqlx::migrate::MigrateError;
use sqlx::postgres::PgConnectOptions;
use tokio::sync::Semaphore;

use crate::spec::Spec;

const QUERIES_AT_ONCE: usize = 4;
/// "oppnumbr", in ASCII.
const NUMBERING_LOCK: i64 = 0x6f70_706e_756d_6272;

type Result<T, E = StoreError> = std::result::Result<T, E>;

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

pub(crate) struct Store {
    pool: PgPool,
    backend: Backend,
    /// Specs never change, and may be large.
    specs: Mutex<BTreeMap<u64, Arc<Spec>>>,
    query_turns: Semaphore,
}

enum Backend {
    #[cfg(feature = "embedded")]
    Embedded(embedded::Embedded),
    Server(Box<PgConnectOptions>),
}

impl Store {
    /// Connects and migrates.
    pub async fn open(database: &Database) -> Result<Self> {
        let store = Self::connect(database).await?;
        if let Err(error) = store.migrate().await {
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
        Ok(Self { pool, backend, specs: Mutex::default(), query_turns: Semaphore::new(QUERIES_AT_ONCE) })
    }

    async fn migrate(&self) -> Result<()> {
        opposition_migrations::MIGRATOR.run(&self.pool).await.map_err(migration_error)
    }

    /// A transaction in which nobody else gives out a run's or a token's number.
    async fn begin_numbering(&self) -> Result<sqlx::PgTransaction<'static>> {
        let mut transaction = self.pool.begin().await?;
        sqlx::query("select pg_advisory_xact_lock($1)").bind(NUMBERING_LOCK).execute(&mut *transaction).await?;
        Ok(transaction)
    }

    pub async fn close(&self) {
        match &self.backend {
            #[cfg(feature = "embedded")]
            Backend::Embedded(embedded) => embedded.stop(&self.pool).await,
            Backend::Server(_) => self.pool.close().await,
        }
    }
}

fn migration_error(error: MigrateError) -> StoreError {
    match error {
        MigrateError::VersionMissing(version) => StoreError::Newer(version),
        other => StoreError::Migration(other),
    }
}

/// The values of one column, for a statement that takes many rows through `unnest`.
fn column<'a, R: 'a, T>(rows: impl IntoIterator<Item = &'a R>, value: impl Fn(&'a R) -> T) -> Vec<T> {
    rows.into_iter().map(value).collect()
}

/// Counts as the store holds them. Missing cells are zero.
fn counts<const N: usize>(stored: &[i64]) -> [u64; N] {
    std::array::from_fn(|index| stored.get(index).map_or(0, |&count| count as u64))
}
