//! The database schema, its public views, and the upgrade of what releases have stored.
//!
//! This is the only crate that knows of earlier formats. It works on JSON values and imports no type of the model, so a
//! change there cannot change what an upgrade does. A released migration is never edited: a change is a new file in `sql/`.

mod upgrade;

pub use upgrade::upgrade;

/// Makes the tables of a new database, and refuses one that is newer. One that holds anything needs [`upgrade`].
pub static MIGRATOR: sqlx::migrate::Migrator = sqlx_macros::migrate!("./sql");
