//! What is simulated, and what it shows.

use std::time::Duration;

use serde::Serialize;

/// Workers call once in each, which must be often enough to keep their leases.
pub(super) const STEP: Duration = Duration::from_secs(15);

/// Each stage tests `[0, upper_bound]` in normalised Elo.
#[derive(Clone, Debug)]
pub struct Settings {
    pub branches: Branches,
    pub open_tests: usize,
    /// It ends after so many.
    pub verdicts: u64,
    pub upper_bound: f64,
    pub workers: usize,
    pub cores_of_a_worker: u32,
    /// In the first stage. The second is five times as dear.
    pub seconds_of_a_game: f64,
    pub seconds_of_a_build: f64,
    pub is_pooled: bool,
    pub seed: u64,
}

/// In both kinds of queue, 77% of any two branches merge. Strengths are given for an upper bound of 5, and grow with it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Branches {
    /// Two stages. Strengths are -2 ± 7, and add up.
    Usual,
    /// One stage. Nine in ten lie on a bound. The others crash, or are 25 to 100 off and interact with every neighbour.
    AtBounds,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Findings {
    pub verdicts: u64,
    /// Of games and builds.
    pub core_seconds: f64,
    pub building: f64,
    /// What the games that counted would have taken alone, with one build for each test.
    pub core_seconds_alone: f64,
    /// The most that a test took, in times what its games would have taken with an equal share of the workers.
    pub longest_wait: f64,
    /// The verdicts on branches at the lower bound and at the upper, and the wrong ones among them.
    pub at_bounds: [u64; 2],
    pub wrong: [u64; 2],
    /// The branches that crash, and how many of them passed.
    pub broken: u64,
    pub broken_passed: u64,
    /// The sound branches that failed through faults.
    pub wrongly_blamed: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            branches: Branches::Usual,
            open_tests: 8,
            verdicts: 500,
            upper_bound: 5.0,
            workers: 4,
            cores_of_a_worker: 16,
            seconds_of_a_game: 20.0,
            seconds_of_a_build: 30.0,
            is_pooled: true,
            seed: 1,
        }
    }
}

impl Findings {
    /// How many times less CPU time the verdicts took than they would alone.
    pub fn saving(&self) -> f64 {
        self.core_seconds_alone / self.core_seconds
    }
}
