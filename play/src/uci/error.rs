//! How a conversation with an engine can fail.

use super::OptionError;

/// What an engine did wrong. After any of these but `Option`, drop the engine: a late answer may still come.
#[derive(Debug, thiserror::Error)]
pub enum EngineError {
    #[error("could not be started: {0}")]
    Start(std::io::Error),
    #[error("{0}")]
    Crash(String),
    #[error("did not answer `{0}` in time")]
    NoAnswer(&'static str),
    #[error("did not answer in time")]
    Timeout,
    #[error("wrote over 16 MiB without answering")]
    Flood,
    #[error("wrote a line of over 64 KiB")]
    LongLine,
    #[error("was interrupted")]
    Stopped,
    #[error("{0}")]
    Option(String),
}

impl EngineError {
    pub(super) fn awaiting(self, command: &'static str) -> Self {
        if matches!(self, Self::Timeout) { Self::NoAnswer(command) } else { self }
    }
}

impl From<OptionError> for EngineError {
    fn from(error: OptionError) -> Self {
        Self::Option(error.to_string())
    }
}
