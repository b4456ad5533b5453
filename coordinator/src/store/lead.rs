//! The right to schedule. One coordinator of a database has it, and the others stand by.

use sqlx::pool::PoolConnection;
use sqlx::{PgConnection, PgPool, Postgres};

use super::{Backend, Result, Store};

/// "opposite", in ASCII.
const LEADER_LOCK: i64 = 0x6f70_706f_7369_7465;

/// Every write of the scheduler goes through the connection that holds the lock, so a deposed leader cannot write.
pub(crate) enum Lead {
    /// The embedded database has one connection for everything; the lock on its folder stands in.
    #[cfg_attr(not(feature = "embedded"), expect(dead_code))]
    Shared(PgPool),
    Locked(Box<PgConnection>),
}

pub(super) enum Session<'a> {
    Shared(PoolConnection<Postgres>),
    Locked(&'a mut PgConnection),
}

impl Session<'_> {
    pub fn connection(&mut self) -> &mut PgConnection {
        match self {
            Self::Shared(connection) => connection,
            Self::Locked(connection) => connection,
        }
    }
}

impl Store {
    /// `None` while another coordinator leads. `whereabouts` tells others how to reach this one.
    pub async fn try_to_lead(&self, whereabouts: &str) -> Result<Option<Lead>> {
        let mut lead = match &self.backend {
            #[cfg(feature = "embedded")]
            Backend::Embedded(_) => Lead::Shared(self.pool.clone()),
            Backend::Server(options) => {
                let mut connection = super::server::connect(options).await?;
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
        sqlx::query(
            "insert into private.leader (whereabouts) values ($1) on conflict (only_row) do update set whereabouts = $1",
        )
        .bind(whereabouts)
        .execute(lead.session().await?.connection())
        .await?;
        Ok(Some(lead))
    }

    pub async fn leader_whereabouts(&self) -> Result<Option<String>> {
        Ok(sqlx::query_scalar("select whereabouts from private.leader").fetch_optional(&self.pool).await?)
    }
}

impl Lead {
    pub(super) async fn session(&mut self) -> Result<Session<'_>> {
        Ok(match self {
            Self::Shared(pool) => Session::Shared(pool.acquire().await?),
            Self::Locked(connection) => Session::Locked(connection),
        })
    }

    /// A leader speaks every second, so the server can free the lock of one that is frozen or cut off.
    pub async fn allow_silence(&mut self, is_allowed: bool) -> Result<()> {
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

    /// Frees the dead rows of the tables that churn, and renews the planner's statistics.
    /// The embedded database has no autovacuum and no checkpointer to do so.
    pub async fn tidy(&mut self) -> Result<()> {
        if let Self::Shared(pool) = self {
            let vacuum = "vacuum (analyze) private.queue, private.leases, private.held, private.runs, \
                          private.checkpoints, private.workers, private.shares, private.archive, private.logs";
            sqlx::raw_sql(vacuum).execute(&*pool).await?;
            sqlx::raw_sql("checkpoint").execute(&*pool).await?;
        }
        Ok(())
    }
}
