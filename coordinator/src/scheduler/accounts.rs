//! Shares the fleet equally between the owners of runs: whoever has had the fewest core-seconds is served first.
//!
//! A pair is charged as it is leased, by an estimate that its report corrects. Otherwise long games, which report late,
//! would take the whole fleet first. Nothing here is stored: after a crash all owners are level.

use std::collections::BTreeMap;

/// Runs that were submitted without a user share one account.
pub(super) type Owner = Option<String>;

#[derive(Default)]
pub(super) struct Accounts {
    core_seconds: BTreeMap<Owner, f64>,
    /// The least account among those who wait for cores. A newcomer starts there.
    level: f64,
}

impl Accounts {
    pub(super) fn used_by(&self, owner: &Owner) -> f64 {
        self.core_seconds.get(owner).copied().unwrap_or(self.level)
    }

    /// The payers bear equal parts. A negative amount gives back.
    pub(super) fn charge(&mut self, payers: &[Owner], core_seconds: f64) {
        for owner in payers {
            self.core_seconds.insert(owner.clone(), self.used_by(owner) + core_seconds / payers.len() as f64);
        }
    }

    /// Takes the owner of each run, and whether that run could use more cores. Those who could not save up no claim.
    pub(super) fn settle<'a>(&mut self, runs: impl Iterator<Item = (&'a Owner, bool)>) {
        let mut wants_cores: BTreeMap<&Owner, bool> = BTreeMap::new();
        for (owner, wants) in runs {
            *wants_cores.entry(owner).or_default() |= wants;
        }
        let waiting = wants_cores.iter().filter(|(_, wants)| **wants).map(|(owner, _)| self.used_by(owner));
        let level = waiting.reduce(f64::min).unwrap_or(self.level);
        self.core_seconds =
            wants_cores.into_keys().map(|owner| (owner.clone(), self.used_by(owner).max(level))).collect();
        self.level = level;
    }
}
