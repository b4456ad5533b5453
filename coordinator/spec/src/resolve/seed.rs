//! Seeds for runs that were given none.

use std::hash::{BuildHasher, RandomState};

/// The first tune of a database has this one, so that the manual's values can be repeated.
pub(crate) const FIRST_TUNES_SEED: u64 = 1;

/// A random one, short enough to type again. Runs in two data folders must differ too, so no counter would do.
pub(crate) fn fresh_seed() -> u64 {
    RandomState::new().hash_one(()) % 1_000_000_000
}
