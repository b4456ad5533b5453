//! What can go wrong outside a game.

/// Why a run's games cannot be played here, in words for its author.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct SetupError(pub(crate) String);

/// Returns a [`SetupError`] with a formatted message.
macro_rules! refuse {
    ($($message:tt)*) => {
        return Err($crate::SetupError(format!($($message)*)).into())
    };
}
pub(crate) use refuse;

/// Why a worker stopped before it was told to.
#[derive(Debug, thiserror::Error)]
pub enum WorkerError {
    #[error("the coordinator at {coordinator} refused this worker: {reason}")]
    Refused { coordinator: String, reason: String },
    #[error("the coordinator at {coordinator} did not accept the token ({reason}); check --token or --token-file")]
    Token { coordinator: String, reason: String },
    #[error("{0} does not answer as a coordinator of this version; check the address and the port")]
    NotACoordinator(String),
    #[error(transparent)]
    Setup(#[from] SetupError),
}

/// Another program's text as one printable line of at most `max_bytes`.
pub(crate) fn one_line(text: &str, max_bytes: usize) -> String {
    let mut line = String::new();
    for character in text.trim().chars().map(|character| if character.is_control() { ' ' } else { character }) {
        if line.len() + character.len_utf8() > max_bytes {
            break;
        }
        line.push(character);
    }
    line
}
