//! Who may bring a database up to this build's schema. That cannot be undone, so it never happens in passing.

use opposition_migrations::MIGRATOR;
use sqlx::migrate::MigrateError;
use sqlx::{PgConnection, PgTransaction};

use super::{Backend, Result, Store, StoreError, derived};

/// "oppsetup", in ASCII. Without it, one command could take another's half-made database for an older one.
const SETUP_LOCK: i64 = 0x6f70_7073_6574_7570;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Opener {
    /// It may migrate a server's database, which others share.
    Coordinator,
    Command,
    /// It takes an older server's database as it is, since a backup comes before an upgrade.
    Backup,
}

impl Store {
    pub(super) async fn make_current(&self, opener: Opener) -> Result<()> {
        match &self.backend {
            #[cfg(feature = "embedded")]
            Backend::Embedded(embedded) => {
                let older = older_schema(&mut *self.pool.acquire().await?).await?;
                if let Some(schema) = older {
                    let mut copy = embedded.begin_copy_before_migration(schema)?;
                    self.write_backup(copy.writer()).await?;
                    copy.keep()?;
                }
                self.migrate().await
            }
            Backend::Server(options) => {
                // Closing this connection frees the lock, however the rest ends.
                let mut guard = super::server::connect(options).await?;
                sqlx::query("select pg_advisory_lock($1)").bind(SETUP_LOCK).execute(&mut guard).await?;
                let outcome = match (older_schema(&mut guard).await?, opener) {
                    (Some(schema), Opener::Command) => Err(StoreError::Older(schema)),
                    (Some(_), Opener::Backup) => Ok(()),
                    (None, _) | (_, Opener::Coordinator) => self.migrate().await,
                };
                let _ = sqlx::Connection::close(guard).await;
                outcome
            }
        }
    }

    async fn migrate(&self) -> Result<()> {
        if older_schema(&mut *self.pool.acquire().await?).await?.is_none() {
            return MIGRATOR.run(&self.pool).await.map_err(migration_error);
        }
        let mut transaction = self.begin_numbering().await?;
        upgrade(&mut transaction).await?;
        Ok(transaction.commit().await?)
    }

    /// Makes the tables as they were at an earlier migration.
    pub(super) async fn migrate_to(&self, schema: i64) -> Result<()> {
        MIGRATOR.run_to(schema, &self.pool).await.map_err(migration_error)
    }
}

/// Brings the tables and all that is in them up to this build. It needs the lock on numbering.
pub(super) async fn upgrade(db: &mut PgTransaction<'_>) -> Result<()> {
    if older_schema(db).await?.is_some() {
        opposition_migrations::upgrade(db).await.map_err(migration_error)?;
        derived::refresh(db).await?;
    }
    Ok(())
}

/// The last migration that the database has had. `None` if it is new.
pub(super) async fn schema_of(db: &mut PgConnection) -> Result<Option<i64>> {
    let has_record = sqlx::query_scalar("select to_regclass('_sqlx_migrations') is not null").fetch_one(&mut *db);
    if !has_record.await? {
        return Ok(None);
    }
    Ok(sqlx::query_scalar("select max(version) from _sqlx_migrations").fetch_one(db).await?)
}

async fn older_schema(db: &mut PgConnection) -> Result<Option<i64>> {
    Ok(schema_of(db).await?.filter(|&schema| MIGRATOR.iter().any(|migration| migration.version > schema)))
}

fn migration_error(error: MigrateError) -> StoreError {
    match error {
        MigrateError::VersionMissing(version) => StoreError::Newer(version),
        other => StoreError::Migration(other),
    }
}
