//! The database schema and its public views.
//!
//! A released migration is never edited: a change is a new file in `sql/`.

/// Brings a database up to this version, and refuses one that is newer.
pub static MIGRATOR: sqlx::migrate::Migrator = sqlx::migrate!("./sql");
