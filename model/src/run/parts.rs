//! Measures many changes in the same games. In each matchup, a merge of some meets the merge of all the others.

use serde::{Deserialize, Serialize};

use crate::{MatchupId, Patch, Player, Setting, Source};

/// Each takes up to four builds.
pub const MAX_PARTS: usize = 64;

/// Workers are told of a pool as of a run, by its own number plus this.
pub const POOL_NUMBERING: u64 = 1 << 48;

/// The changes are merged onto the run's player, which it has twice.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Parts {
    pub changes: Vec<Change>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Change {
    pub name: String,
    /// `None` if only options change.
    pub patch: Option<Patch>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub options: Vec<Setting>,
}

impl Parts {
    /// The matchups are played in turn. Once all have been, which is a cycle, every change has met every other as often
    /// as it has been beside it, so the others cancel in its score.
    pub fn matchups(&self) -> usize {
        Self::matchups_for(self.changes.len())
    }

    pub fn matchups_for(changes: usize) -> usize {
        changes.next_power_of_two()
    }

    pub fn matchup_of_pair(&self, number: u64) -> MatchupId {
        MatchupId((number % self.matchups() as u64) as usize)
    }

    /// 0 if the change at this place is in the first player, and else 1. These are Sylvester's Hadamard matrices.
    pub fn side(matchup: MatchupId, change: usize) -> usize {
        (matchup.0 & change).count_ones() as usize % 2
    }

    pub(super) fn players(&self, base: &Player, matchup: MatchupId) -> [Player; 2] {
        let mut players = [base.clone(), base.clone()];
        let mut names = [Vec::new(), Vec::new()];
        for (place, change) in self.changes.iter().enumerate() {
            let side = Self::side(matchup, place);
            change.apply_to(&mut players[side]);
            names[side].push(change.name.as_str());
        }
        for (player, names) in players.iter_mut().zip(names).filter(|(_, names)| !names.is_empty()) {
            player.name = names.join(" + ");
        }
        players
    }
}

impl Change {
    fn apply_to(&self, player: &mut Player) {
        for option in &self.options {
            player.options.retain(|own| !own.name.eq_ignore_ascii_case(&option.name));
            player.options.push(option.clone());
        }
        if let (Some(patch), Some(Source::Git(git))) = (&self.patch, player.uci_mut().map(|uci| &mut uci.source)) {
            git.patches.push(patch.clone());
            git.bench = None;
        }
    }
}

/// Such as `run 7` or `pool 2`, for a number that a worker is told.
pub fn run_or_pool(number: u64) -> String {
    number.checked_sub(POOL_NUMBERING).map_or_else(|| format!("run {number}"), |pool| format!("pool {pool}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn in_a_cycle_any_two_changes_meet_as_often_as_they_are_together() {
        for count in 2..=MAX_PARTS {
            let parts = Parts { changes: vec![Change { name: "x".into(), patch: None, options: Vec::new() }; count] };
            let cycle = (0..parts.matchups() as u64).map(|pair| parts.matchup_of_pair(1000 + pair));
            for (one, other) in (0..count).flat_map(|one| (0..one).map(move |other| (one, other))) {
                let together =
                    cycle.clone().filter(|&matchup| Parts::side(matchup, one) == Parts::side(matchup, other));
                assert_eq!(2 * together.count(), parts.matchups(), "{one} and {other} of {count}");
            }
        }
    }
}
