//! Match statistics over game pairs, by the formulas of fishtest.

mod brownian;
mod cost;
mod pentanomial;
mod ratings;
mod remaining;
mod sign;
mod sprt;
mod strength;
mod workers;

pub use cost::Forecast;
pub use pentanomial::{Estimate, Pentanomial, Z_95, nelo_deviation};
pub use ratings::Rating;
pub use remaining::{expected_exit_time, expected_pairs_left};
pub use sign::chance_of_excess;
pub use sprt::{Model, Sprt, SprtError, Verdict};
pub use strength::Strength;
pub use workers::Agreement;
