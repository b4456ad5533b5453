//! What users write, turned into a checked run; and runs in the forms that users paste elsewhere.
//!
//! ```text
//! spec file, flags, project, earlier run ─▶ Draft ─resolve─▶ Run
//! ```
//!
//! ```
//! use opposition_spec::{Draft, Machine, TuneDraft};
//!
//! let draft = Draft::of_tune(TuneDraft { target: Some("N=2400".parse()?), ..TuneDraft::default() });
//! let resolved = draft.resolve_on(&Machine::new(std::env::temp_dir()))?;
//! assert_eq!(resolved.run.parameters().len(), 4, "with nothing named, the piece values are tuned");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod draft;
mod error;
pub mod export;
pub mod project;
mod resolve;
#[cfg(test)]
mod tests;

pub use draft::{
    Draft, EngineDraft, EngineKind, KindDraft, OptimiserName, ParameterList, PlaySettings, RoundRobin, SelfPlayDraft,
    SideSettings, SprtBounds, SprtChoice, SprtDraft, StoredPlayer, TEMPLATE, TuneDraft, USUAL_ADJUDICATION, VerifyAt,
};
pub use error::SpecError;
pub use resolve::{Machine, Resolved, SELF_PLAY_NODES, draw_seed, resolve_pasted, resolve_rerun};
