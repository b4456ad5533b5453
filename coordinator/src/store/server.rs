//! Connections to a PostgreSQL server, whose version and settings are not ours to choose.

use std::io::ErrorKind;
use std::time::Duration;

use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{ConnectOptions, Connection, PgConnection, PgPool};

use super::{Result, StoreError, server_url};

const CONNECTIONS: u32 = 4;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// The first with `idle_session_timeout`, which frees the lock of a frozen leader.
const OLDEST_VERSION: i32 = 14;

/// An acknowledged result must be on disk, a statement must see what was committed while it waited for a lock, and
/// loading or backing up a large run must not be cut off, and a real number must read back as it was. These are
/// statements, since poolers refuse start-up options.
const SETTINGS: &str = "select set_config('synchronous_commit', 'local', false) \
                        where current_setting('synchronous_commit') = 'off'; \
                        set default_transaction_isolation = 'read committed'; \
                        set statement_timeout = 0; \
                        set lock_timeout = 0; \
                        set extra_float_digits = 3";

pub(super) async fn open(url: &str) -> Result<(PgPool, PgConnectOptions)> {
    let options = server_url::read(url)?;
    // A pool would retry in silence and report only that time ran out.
    let mut first = connect(&options).await.map_err(with_tls_remedy)?;
    check(&mut first).await?;
    first.close().await?;
    let pool = PgPoolOptions::new()
        .max_connections(CONNECTIONS)
        .acquire_timeout(CONNECT_TIMEOUT)
        .after_connect(|connection, _| Box::pin(settle(connection)))
        // Otherwise a connection to a server that has vanished would keep its place in the pool.
        .after_release(|connection, _| Box::pin(async { promptly(connection.ping()).await.map(|()| true) }));
    Ok((pool.connect_lazy_with(options.clone()), options))
}

fn with_tls_remedy(error: StoreError) -> StoreError {
    let cause = match &error {
        StoreError::Database(sqlx::Error::Tls(cause)) => cause.to_string(),
        // This is how a handshake reports a certificate that it does not trust.
        StoreError::Database(sqlx::Error::Io(cause)) if cause.kind() == ErrorKind::InvalidData => cause.to_string(),
        _ => return error,
    };
    StoreError::Invalid(format!("there is no verified TLS to the database: {cause}; {}", server_url::TLS_REMEDY))
}

/// A connection outside the pool.
pub(super) async fn connect(options: &PgConnectOptions) -> Result<PgConnection> {
    promptly::<_, StoreError>(async {
        let mut connection = options.connect().await?;
        settle(&mut connection).await?;
        Ok(connection)
    })
    .await
}

/// A server that has vanished sends no error, so what should be quick gets a time limit.
pub(crate) async fn promptly<T, E: From<sqlx::Error>>(work: impl Future<Output = Result<T, E>>) -> Result<T, E> {
    within(CONNECT_TIMEOUT, work).await
}

pub(crate) async fn within<T, E: From<sqlx::Error>>(
    limit: Duration,
    work: impl Future<Output = Result<T, E>>,
) -> Result<T, E> {
    let timed_out = |_| sqlx::Error::Io(ErrorKind::TimedOut.into());
    tokio::time::timeout(limit, work).await.map_err(timed_out)?
}

async fn settle(connection: &mut PgConnection) -> sqlx::Result<()> {
    sqlx::Executor::execute(connection, SETTINGS).await.map(drop)
}

async fn check(connection: &mut PgConnection) -> Result<()> {
    let query = "select current_setting('server_version_num')::integer / 10000, current_setting('server_encoding'), \
                 current_setting('transaction_read_only')::boolean";
    let (version, encoding, is_read_only): (i32, String, bool) = sqlx::query_as(query).fetch_one(connection).await?;
    let problem = if version < OLDEST_VERSION {
        format!("the server is PostgreSQL {version}; use {OLDEST_VERSION} or later")
    } else if encoding != "UTF8" {
        format!("the database is in {encoding}; make one with `createdb --encoding UTF8 --template template0`")
    } else if is_read_only {
        "the database is read-only, as a replica is; give the URL of the primary".to_owned()
    } else {
        return Ok(());
    };
    Err(StoreError::Invalid(problem))
}
