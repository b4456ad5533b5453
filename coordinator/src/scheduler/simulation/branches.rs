//! The truth about the simulated branches. A branch's number is its commit.

use std::hash::{DefaultHasher, Hash, Hasher};

use opposition_model::Git;
use rand::{Rng, RngExt, SeedableRng};
use rand_pcg::Pcg64;

use super::settings::{Branches, Settings};

const SHARE_THAT_MERGE: f64 = 0.77;
/// The deviation of a large change's interaction with another, as a share of its size. With seven large neighbours it
/// gives the errors that were measured when whole prunings were switched off.
const INTERACTION: f64 = 0.36;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Branch {
    /// In normalised Elo, alone on the base.
    pub strength: f64,
    pub is_large: bool,
    /// In each game.
    pub chance_to_crash: f64,
}

impl Branch {
    pub(super) fn draw(settings: &Settings, random: &mut Pcg64) -> Self {
        let (scale, kind) = (settings.upper_bound / 5.0, random.random_range(0..100));
        let sound = |strength: f64| Self { strength: strength * scale, ..Self::default() };
        match settings.branches {
            Branches::Usual => sound(-2.0 + 7.0 * normal(random)),
            Branches::AtBounds => match kind {
                0..45 => sound(0.0),
                45..90 => sound(5.0),
                90..96 => Self { is_large: true, ..sound(-random.random_range(25.0..100.0)) },
                96..98 => Self { is_large: true, ..sound(random.random_range(25.0..100.0)) },
                _ => {
                    Self { chance_to_crash: scale * scale * 0.1_f64.powf(random.random_range(2.0..3.3)), ..sound(5.0) }
                }
            },
        }
    }
}

/// Branch 0 is the base.
pub(super) fn commit(branch: usize) -> String {
    branch.to_string()
}

pub(super) fn merged_in(git: &Git) -> Vec<usize> {
    let commits = git.patches.iter().map(|patch| patch.tip()).chain([git.commit.as_str()]);
    commits.filter_map(|commit| commit.parse().ok()).filter(|&branch| branch > 0).collect()
}

pub(super) fn conflict(one: usize, other: usize) -> bool {
    !of_two(one, other).random_bool(SHARE_THAT_MERGE)
}

pub(super) fn strength(merged: &[usize], branches: &[Branch]) -> f64 {
    let interaction = |one: usize, other: usize| {
        let size = |branch: usize| if branches[branch].is_large { branches[branch].strength.abs() } else { 0.0 };
        let mut random = of_two(one, other);
        random.next_u64();
        INTERACTION * size(one).max(size(other)) * normal(&mut random)
    };
    let with_those_before = |(place, &one): (usize, &usize)| {
        branches[one].strength + merged[..place].iter().map(|&other| interaction(one, other)).sum::<f64>()
    };
    merged.iter().enumerate().map(with_those_before).sum()
}

/// The same numbers whenever these two meet.
fn of_two(one: usize, other: usize) -> Pcg64 {
    let mut hasher = DefaultHasher::new();
    (one.min(other), one.max(other)).hash(&mut hasher);
    Pcg64::seed_from_u64(hasher.finish())
}

fn normal(random: &mut Pcg64) -> f64 {
    (0..12).map(|_| random.random::<f64>()).sum::<f64>() - 6.0
}
