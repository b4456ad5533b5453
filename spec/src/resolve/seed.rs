//! Seeds for runs that were given none.

use std::hash::{BuildHasher, RandomState};

use opposition_model::Run;

use crate::Draft;

/// The first tune of a database has this one, so that the manual's values can be repeated.
const FIRST_TUNES_SEED: u64 = 1;

pub(super) fn seed_of(draft: &Draft) -> u64 {
    // Only the coordinator knows whether a new tune is the first. It draws a seed for any other.
    draft.seed.unwrap_or_else(|| if draft.tune().is_some() { FIRST_TUNES_SEED } else { fresh_seed() })
}

/// Replaces a seed that nobody chose.
pub fn draw_seed(run: &mut Run) {
    run.seed = fresh_seed();
    run.origin.is_unseeded = true;
}

/// A random one, short enough to type again. Runs in two data folders must differ too, so no counter would do.
fn fresh_seed() -> u64 {
    RandomState::new().hash_one(()) % 1_000_000_000
}
