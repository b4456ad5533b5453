//! Match statistics over game pairs, by the formulas of fishtest.

mod brownian;
mod pentanomial;
mod sign;
mod sprt;
mod strength;
mod workers;

pub use pentanomial::{Estimate, Pentanomial};
pub use sign::chance_of_excess;
pub use sprt::{Model, Sprt, SprtError, Verdict};
pub use strength::Strength;
pub use workers::Agreement;
