//! Why a request is not carried out, and how a client is told.

use opposition_model::RunError;
use opposition_spec::SpecError;
use tonic::Status;

use crate::access::Denial;
use crate::store::StoreError;

#[derive(Debug, thiserror::Error)]
pub(crate) enum AppError {
    /// The request is at fault.
    #[error("{0}")]
    Invalid(String),
    #[error(transparent)]
    Denied(#[from] Denial),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl From<SpecError> for AppError {
    fn from(error: SpecError) -> Self {
        Self::Invalid(error.to_string())
    }
}

impl From<RunError> for AppError {
    fn from(error: RunError) -> Self {
        Self::Invalid(error.to_string())
    }
}

impl From<AppError> for Status {
    fn from(error: AppError) -> Self {
        match error {
            AppError::Invalid(why) => Self::invalid_argument(why),
            AppError::Denied(denial) => denial.into(),
            AppError::Store(error) => error.into(),
        }
    }
}
