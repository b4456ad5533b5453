//! A run never goes on by other rules than it began with.

use opposition_optimiser::Method;

use super::{Run, Tune};
use crate::ARBITER;

/// The version of this build's optimisers. Recovery asks a tune's pairs again, so another would miscredit its scores.
pub const OPTIMISER_VERSION: u32 = opposition_optimiser::VERSION;

/// Why this build cannot play a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unplayable {
    #[error("it began with another built-in engine than this build has")]
    BuiltInEngine,
    #[error("it began with another arbiter than this build has")]
    Arbiter,
    #[error("it began with another optimiser than this build has")]
    Optimiser,
}

impl Tune {
    /// Whether this build asks the pairs that the tune began to ask. Versions 2 and 3 differ only on a ladder, and where
    /// `guided` has a step to go by.
    pub fn has_these_rules(&self) -> bool {
        let has_steps = || self.parameters.space().coordinates().iter().any(|parameter| parameter.has_telling_step());
        let is_unchanged = || self.ratios().is_none() && !(self.method == Method::Guided && has_steps());
        self.optimiser_version == OPTIMISER_VERSION || self.optimiser_version == 2 && is_unchanged()
    }
}

impl Run {
    /// `signature` is that of this build's built-in engine.
    pub fn why_unplayable(&self, signature: u64) -> Option<Unplayable> {
        if self.needs().signature.is_some_and(|own| own != signature) {
            Some(Unplayable::BuiltInEngine)
        } else if self.arbiter_version != ARBITER {
            Some(Unplayable::Arbiter)
        } else if self.tune().is_some_and(|tune| !tune.has_these_rules()) {
            Some(Unplayable::Optimiser)
        } else {
            None
        }
    }

    /// The whole sentence for the user, with the ways to carry on. `number` is the run's.
    pub fn unplayable_message(&self, number: u64, signature: u64) -> Option<String> {
        let why = self.why_unplayable(signature)?;
        let anew = format!("`opposition rerun {number}` plays it anew");
        let remedy = match self.tune() {
            Some(_) => format!(
                "with the same engine and parameters, `opposition tune --from {number}` carries its values on; {anew}"
            ),
            None => anew,
        };
        Some(format!("run {number} cannot go on, since {why}; {remedy}"))
    }
}
