//! Why a worker stops.

use opposition_model::Refusal;

/// Why a worker stopped before it was told to.
#[derive(Debug, thiserror::Error)]
pub enum WorkerError {
    #[error("the coordinator at {coordinator} refused this worker: {reason}")]
    Refused { coordinator: String, reason: String },
    #[error("the coordinator at {coordinator} did not accept the token ({reason}); check --token or --token-file")]
    Token { coordinator: String, reason: String },
    #[error("will not work for {coordinator}: {reason}")]
    Distrusted { coordinator: String, reason: opposition_proto::Distrust },
    #[error("{0} does not answer as a coordinator of this version; check the address and the port")]
    NotACoordinator(String),
    #[error(transparent)]
    Setup(#[from] Refusal),
}
