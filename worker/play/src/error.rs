//! What can go wrong outside a game.

use std::fmt::Display;

use opposition_proto::Blame;

/// Why a run's games cannot be played here, in words for its author.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct SetupError {
    message: String,
    blame: Blame,
    log: String,
}

impl SetupError {
    pub fn new(blame: Blame, message: impl Display) -> Self {
        Self { message: message.to_string(), blame, log: String::new() }
    }

    /// An error that every machine would meet.
    pub(crate) fn of_run(message: impl Display) -> Self {
        Self::new(Blame::Run, message)
    }

    pub(crate) fn with_log(self, log: String) -> Self {
        Self { log, ..self }
    }

    /// Whether another machine, or a later try, may do better.
    pub fn blame(&self) -> Blame {
        self.blame
    }

    /// The output of the build or bench that failed, if one did. Beyond 1 MiB, the middle is left out.
    pub fn log(&self) -> &str {
        &self.log
    }
}

/// Returns a [`SetupError`] with this [`Blame`] and a formatted message.
macro_rules! refuse {
    ($blame:ident, $($message:tt)*) => {
        return Err($crate::SetupError::new(opposition_proto::Blame::$blame, format!($($message)*)))
    };
}
pub(crate) use refuse;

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
