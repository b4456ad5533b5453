//! What users write, turned into the checked definition of a run; and what they are told about a run.
//!
//! ```text
//! spec file, flags ─▶ Draft ─resolve─▶ Spec (JSON: sent and stored) ─check─▶ Definition (what the coordinator runs)
//! ```
//!
//! ```
//! use opposition_spec::{Draft, Machine};
//!
//! let mut draft = Draft::default();
//! draft.target = Some("N=2400".parse()?);
//! let resolved = draft.resolve_on(&Machine::new(std::env::temp_dir()))?;
//! assert_eq!(resolved.spec.parameters().len(), 4, "with nothing named, the piece values are tuned");
//! # Ok::<(), opposition_spec::SpecError>(())
//! ```

mod compat;
// Shared with the coordinator, and free to change with it.
#[doc(hidden)]
pub mod definition;
mod draft;
mod error;
pub mod export;
mod limit;
// Shared with the coordinator and the commands, and free to change with them.
#[doc(hidden)]
pub mod project;
mod resolve;
pub mod status;
mod stored;
#[cfg(test)]
mod tests;

pub use draft::{
    Draft, EngineDraft, EngineKind, FurtherVerification, OptimiserName, PlaySettings, SprtBounds, TEMPLATE,
};
pub use error::SpecError;
pub use limit::DraftLimit;
pub use resolve::{Machine, Resolved, resolve_pasted};
pub use stored::{Book, DataFormat, MAX_GAMES, MAX_PARAMETERS, Spec, Tuning};
