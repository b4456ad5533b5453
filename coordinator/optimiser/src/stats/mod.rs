//! Match statistics over game pairs, by the formulas of fishtest.

mod pentanomial;
mod sprt;

pub use pentanomial::{Estimate, Pentanomial};
pub use sprt::{Model, Sprt, SprtError, Verdict};
