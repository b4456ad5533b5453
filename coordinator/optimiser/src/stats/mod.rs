//! Match statistics over game pairs, by the formulas of fishtest.

mod pentanomial;
mod sprt;
mod workers;

pub use pentanomial::{Estimate, Pentanomial};
pub use sprt::{Model, Sprt, SprtError, Verdict};
pub use workers::Agreement;
