//! Converts between the wire and the model. What comes from the wire is checked here, since anyone may have sent it.

mod offer;
mod pair;
mod refusal;
mod result;

pub use offer::MAX_THREADS;
use opposition_model as model;
pub use pair::read_pair;
pub(crate) use result::{bare_result, details_of, details_with_limits};

use crate::Artefact;

const MAX_LINE_BYTES: usize = 200;

/// What is wrong with a message.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Malformed(String);

impl From<prost::DecodeError> for Malformed {
    fn from(error: prost::DecodeError) -> Self {
        Self(error.to_string())
    }
}

impl From<Malformed> for tonic::Status {
    fn from(Malformed(problem): Malformed) -> Self {
        Self::invalid_argument(problem)
    }
}

impl From<&model::Artefact> for Artefact {
    fn from(artefact: &model::Artefact) -> Self {
        Self { sha256: artefact.sha256.clone(), size: artefact.size }
    }
}

impl TryFrom<Artefact> for model::Artefact {
    type Error = Malformed;

    fn try_from(Artefact { sha256, size }: Artefact) -> Result<Self, Malformed> {
        let artefact = Self { sha256, size };
        if !artefact.is_well_formed() {
            return Err(Malformed("a file has a malformed hash, or is over the size limit".to_owned()));
        }
        Ok(artefact)
    }
}

fn is_short_line(text: &str) -> bool {
    text.len() <= MAX_LINE_BYTES && !text.contains(char::is_control)
}
