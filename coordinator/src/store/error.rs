//! What can go wrong in the store, and how a client is told.

use tonic::Status;

pub(super) type Result<T, E = StoreError> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("the database failed: {}", explain(.0))]
    Database(#[from] sqlx::Error),
    #[error("the database cannot be migrated: {0}")]
    Migration(sqlx::migrate::MigrateError),
    #[error("the database is newer than this build, which lacks its migration {0}; upgrade opposition")]
    Newer(i64),
    #[error(
        "the database has schema {0}, which is older than this build's, and only `opposition coordinator` migrates a \
         server's; take a backup and start one of this build, or use the build that the database has"
    )]
    Older(i64),
    #[error("the embedded database failed: {0}")]
    Embedded(String),
    /// Something stored cannot be decoded.
    #[error("{0}")]
    Unreadable(String),
    #[error("{0}")]
    NotFound(String),
    /// The request is at fault.
    #[error("{0}")]
    Invalid(String),
    #[error("{0}")]
    Forbidden(String),
    #[error("the query was stopped after {0} s; narrow it down")]
    TooSlow(u64),
}

impl StoreError {
    pub(super) fn no_run(run: crate::scheduler::RunId) -> Self {
        Self::NotFound(format!("there is no run {run}; `opposition status` lists them"))
    }

    pub(super) fn unreadable(what: &str, error: impl std::fmt::Display) -> Self {
        Self::Unreadable(format!("the stored {what} cannot be read: {error}"))
    }
}

/// The server's own words, without its line of C, and what to do about a full disk.
fn explain(error: &sqlx::Error) -> String {
    let Some(message) = error.as_database_error().map(|error| error.message()) else { return error.to_string() };
    if message.contains("No space left") {
        format!("{message}; its disk is full, so make room there")
    } else if message.contains("I/O error") {
        // That is all that the embedded database is told of a full disk.
        format!("{message}; most likely its disk is full, so make room there")
    } else {
        message.to_owned()
    }
}

impl From<StoreError> for Status {
    fn from(error: StoreError) -> Self {
        let message = error.to_string();
        match error {
            StoreError::Database(_) => Self::unavailable(message),
            StoreError::Migration(_) | StoreError::Newer(_) | StoreError::Older(_) => {
                Self::failed_precondition(message)
            }
            StoreError::Embedded(_) | StoreError::Unreadable(_) => Self::data_loss(message),
            StoreError::NotFound(_) => Self::not_found(message),
            StoreError::Invalid(_) => Self::invalid_argument(message),
            StoreError::Forbidden(_) => Self::permission_denied(message),
            StoreError::TooSlow(_) => Self::resource_exhausted(message),
        }
    }
}
