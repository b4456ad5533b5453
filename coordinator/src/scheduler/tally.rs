//! A run's counts: each worker's results, the engines' faults, and the speed.
//!
//! Stored: the shares, the faults and the seconds. The recent faults and the recent speed begin again after a crash.

use std::collections::{BTreeMap, VecDeque};
use std::ops::RangeBounds;
use std::time::Duration;

use opposition_model::status::{Faults, Forfeit};
use opposition_model::{MatchupId, Run};

use super::ids::{Time, WorkerId};
use super::pace::Pace;
use super::play::Play;
use crate::plan::{PairKind, Purpose};

/// A run pauses when over a tenth of its recent games end in a fault. It takes this many to tell,
const FEWEST_GAMES_TO_JUDGE: usize = 40;
/// and this many are recent.
const RECENT_GAMES: usize = 400;

/// The pairs of one worker that the first player lost, drew and won.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Share {
    pub lost: u64,
    pub level: u64,
    pub won: u64,
}

impl Share {
    pub(crate) fn add(&mut self, half_points: u8) {
        match half_points {
            ..2 => self.lost += 1,
            2 => self.level += 1,
            3.. => self.won += 1,
        }
    }
}

#[derive(Debug, Default, PartialEq)]
pub(crate) struct StoredTally {
    pub shares: BTreeMap<WorkerId, Share>,
    /// By the number of their pair.
    pub faults: BTreeMap<u64, Vec<Forfeit>>,
    pub seconds: f64,
}

pub(super) struct Tally {
    /// Without the pairs that pools have given it.
    shares: BTreeMap<WorkerId, Share>,
    /// In a run of parts, since it was loaded.
    shares_of_merges: BTreeMap<MatchupId, BTreeMap<WorkerId, Share>>,
    /// By the number of their pair.
    faults: BTreeMap<u64, Vec<Forfeit>>,
    recent: RecentFaults,
    pub pace: Pace,
}

#[derive(Default)]
struct RecentFaults {
    /// For each recent game, whether it ended in a fault.
    games: VecDeque<bool>,
    faults: usize,
    latest: String,
}

impl Tally {
    /// `cost_so_far` is that of all counted pairs, in pairs at the run's own limit.
    pub(super) fn restore(now: Time, stored: StoredTally, cost_so_far: f64) -> Self {
        Self {
            shares: stored.shares,
            faults: stored.faults,
            recent: RecentFaults::default(),
            shares_of_merges: BTreeMap::new(),
            pace: Pace::new(now, Duration::from_secs_f64(stored.seconds), 2.0 * cost_so_far),
        }
    }

    pub(super) fn shares(&self) -> &BTreeMap<WorkerId, Share> {
        &self.shares
    }

    pub(super) fn faults_in(&self, pairs: impl RangeBounds<u64>) -> Faults {
        self.faults.range(pairs).flat_map(|(_, faults)| faults).copied().collect()
    }

    pub(super) fn faulty_pairs(&self) -> impl ExactSizeIterator<Item = u64> {
        self.faults.keys().copied()
    }

    /// Returns whether the pair has any faults, or had some before.
    pub(super) fn set_faults(&mut self, pair: u64, faults: &[Forfeit]) -> bool {
        if faults.is_empty() {
            return self.faults.remove(&pair).is_some();
        }
        self.faults.insert(pair, faults.to_vec());
        true
    }

    pub(super) fn count(&mut self, definition: &Run, purpose: Purpose, play: &Play) {
        if purpose.kind != PairKind::Progress {
            self.shares.entry(play.worker).or_default().add(play.result.score());
        }
        if definition.parts().is_some() {
            self.shares_of_merges
                .entry(purpose.matchup)
                .or_default()
                .entry(play.worker)
                .or_default()
                .add(play.result.score());
        }
        self.pace.count_games(2.0 * definition.cost(purpose.matchup));
        for game in &play.result.games {
            self.recent.add(game.termination.is_fault());
            if let Some(fault) = &game.fault {
                let name = &definition.matchup(purpose.matchup).players[game.loser()].name;
                self.recent.latest = format!("{} by {name} ({})", game.termination.describe(), fault.summary);
            }
        }
    }

    /// Workers that have played different merges differ rightly, so those are compared within each matchup.
    pub(super) fn comparable_shares(&self, definition: &Run) -> impl Iterator<Item = &BTreeMap<WorkerId, Share>> {
        self.shares_of_merges.values().chain(definition.parts().is_none().then_some(&self.shares))
    }

    /// Why the run should pause, if its engines fail too often.
    pub(super) fn fault_alarm(&self) -> Option<String> {
        let RecentFaults { games, faults, latest } = &self.recent;
        let games = games.len();
        (games >= FEWEST_GAMES_TO_JUDGE && 10 * faults > games).then(|| {
            format!(
                "{faults} of {games} games ended in an engine's fault, the latest: {latest}; \
                 mend the engine or its limit, or resume to play on"
            )
        })
    }

    pub(super) fn forget_recent_faults(&mut self) {
        self.recent = RecentFaults::default();
    }
}

impl RecentFaults {
    fn add(&mut self, is_fault: bool) {
        self.games.push_back(is_fault);
        self.faults += usize::from(is_fault);
        if self.games.len() > RECENT_GAMES && self.games.pop_front() == Some(true) {
            self.faults -= 1;
        }
    }
}
