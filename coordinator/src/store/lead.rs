//! The right to schedule. One coordinator of a database has it, and the others stand by.

use std::path::PathBuf;
use std::time::Duration;

use sqlx::pool::PoolConnection;
use sqlx::{PgConnection, PgPool, Postgres};

use super::{Backend, Result, Store, StoreError, promptly, server};

/// "opposite", in ASCII.
const LEADER_LOCK: i64 = 0x6f70_706f_7369_7465;

/// How long the leader waits for its connection before it asks, on another, whether it still leads.
const DOUBT: Duration = Duration::from_secs(5);

/// Every write of the scheduler goes through the connection that holds the lock, so a deposed leader cannot write.
pub(crate) enum Lead {
    /// The embedded database has one connection for everything; the lock on its folder stands in.
    #[cfg_attr(not(feature = "embedded"), expect(dead_code))]
    Shared(PgPool, PathBuf),
    Locked(Box<PgConnection>),
}

pub(super) enum Session<'a> {
    Shared(PoolConnection<Postgres>),
    Locked(&'a mut PgConnection),
}

impl Session<'_> {
    pub(super) fn connection(&mut self) -> &mut PgConnection {
        match self {
            Self::Shared(connection) => connection,
            Self::Locked(connection) => connection,
        }
    }
}

impl Store {
    /// `None` while another coordinator leads. `whereabouts` tells others how to reach this one.
    pub(crate) async fn try_to_lead(&self, whereabouts: &str) -> Result<Option<Lead>> {
        let mut lead = match &self.backend {
            #[cfg(feature = "embedded")]
            Backend::Embedded(embedded) => Lead::Shared(self.pool.clone(), embedded.folder.clone()),
            Backend::Server(options) => {
                let mut connection = server::connect(options).await?;
                let lock = sqlx::query_scalar("select pg_try_advisory_lock($1)").bind(LEADER_LOCK);
                if !lock.fetch_one(&mut connection).await? {
                    sqlx::Connection::close(connection).await?;
                    return Ok(None);
                }
                // The busy tables are empty when a statement is first planned, and a scan then looks cheapest.
                sqlx::raw_sql("set enable_seqscan = off; set jit = off").execute(&mut connection).await?;
                Lead::Locked(Box::new(connection))
            }
        };
        lead.allow_silence(false).await?;
        lead.announce(whereabouts).await?;
        Ok(Some(lead))
    }

    /// Returns only when the server is out of reach, or no longer has the leader's `process`, as after a failover. The
    /// leader's own connection cannot tell that from a slow statement.
    pub(crate) async fn wait_for_loss_of(&self, process: i32) -> StoreError {
        let options = match &self.backend {
            #[cfg(feature = "embedded")]
            Backend::Embedded(_) => return std::future::pending().await,
            Backend::Server(options) => options,
        };
        let holds_lock = async || -> Result<bool> {
            let mut connection = server::connect(options).await?;
            let query = "select exists (select from pg_locks where locktype = 'advisory' and granted and pid = $1)";
            let holds = sqlx::query_scalar(query).bind(process).fetch_one(&mut connection).await?;
            sqlx::Connection::close(connection).await?;
            Ok(holds)
        };
        loop {
            tokio::time::sleep(DOUBT).await;
            match promptly(holds_lock()).await {
                // A server that only refuses another connection is still there.
                Ok(true) | Err(StoreError::Database(sqlx::Error::Database(_))) => {}
                Ok(false) => return sqlx::Error::Io(std::io::ErrorKind::ConnectionAborted.into()).into(),
                Err(error) => return error,
            }
        }
    }

    pub(crate) async fn leader_whereabouts(&self) -> Result<Option<String>> {
        Ok(sqlx::query_scalar("select whereabouts from private.leader").fetch_optional(&self.pool).await?)
    }
}

impl Lead {
    pub(super) async fn session(&mut self) -> Result<Session<'_>> {
        Ok(match self {
            Self::Shared(pool, _) => Session::Shared(pool.acquire().await?),
            Self::Locked(connection) => Session::Locked(connection),
        })
    }

    /// Fails if a newer build has migrated the database while this one stood by.
    async fn announce(&mut self, whereabouts: &str) -> Result<()> {
        let mut session = self.session().await?;
        let version = super::backup::last_migration(session.connection()).await?;
        if !opposition_migrations::MIGRATOR.version_exists(version) {
            return Err(StoreError::Newer(version));
        }
        sqlx::query(
            "insert into private.leader (whereabouts, schema_version) values ($1, $2)
             on conflict (only_row) do update set whereabouts = $1, schema_version = $2",
        )
        .bind(whereabouts)
        .bind(version)
        .execute(session.connection())
        .await?;
        Ok(())
    }

    /// The server's number for the process that holds the lock.
    pub(crate) async fn process(&mut self) -> Result<i32> {
        Ok(sqlx::query_scalar("select pg_backend_pid()").fetch_one(self.session().await?.connection()).await?)
    }

    /// A leader speaks every second, so the server can free the lock of one that is frozen or cut off.
    pub(crate) async fn allow_silence(&mut self, is_allowed: bool) -> Result<()> {
        if let Self::Locked(connection) = self {
            sqlx::query(
                "select set_config('idle_session_timeout', $1, false),
                        set_config('idle_in_transaction_session_timeout', $1, false)",
            )
            .bind(if is_allowed { "10min" } else { "7s" })
            .execute(&mut **connection)
            .await?;
        }
        Ok(())
    }

    /// Does for the embedded database what a server does by itself.
    pub(crate) async fn tidy(&mut self) -> Result<()> {
        match self {
            #[cfg(feature = "embedded")]
            Self::Shared(pool, folder) => super::embedded::tidy(pool, folder).await,
            _ => Ok(()),
        }
    }
}
