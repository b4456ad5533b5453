//! The games that each player lost by misbehaving, and whether the first player fails for that.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Termination;
use crate::stats::chance_of_excess;

/// The first player fails if an equally sound one would break down that much more often with at most this chance.
const CHANCE_OF_BREAKDOWNS: f64 = 0.05;
/// A busy machine causes losses on time in bursts, so they need more proof.
const CHANCE_OF_TIME_LOSSES: f64 = 0.001;

/// Of the first player and of the second.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Faults(pub [PlayerFaults; 2]);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PlayerFaults {
    pub crashes: u64,
    pub hangs: u64,
    pub floods: u64,
    pub illegal_moves: u64,
    pub time_losses: u64,
    /// How many of those came again when their pair was played once more.
    pub repeated: u64,
}

/// One game that was lost through a fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Forfeit {
    /// 0 is the first player.
    pub player: usize,
    pub termination: Termination,
    pub is_repeated: bool,
}

impl Forfeit {
    /// Any fault but a loss on time, which the machine may well have caused.
    pub fn is_breakdown(&self) -> bool {
        self.termination != Termination::TimeLoss
    }
}

impl FromIterator<Forfeit> for Faults {
    fn from_iter<I: IntoIterator<Item = Forfeit>>(faults: I) -> Self {
        let mut all = Self::default();
        all.extend(faults);
        all
    }
}

impl Extend<Forfeit> for Faults {
    fn extend<I: IntoIterator<Item = Forfeit>>(&mut self, faults: I) {
        for fault in faults {
            let player = &mut self.0[fault.player];
            player.repeated += u64::from(fault.is_repeated);
            match fault.termination {
                Termination::Hang => player.hangs += 1,
                Termination::Flood => player.floods += 1,
                Termination::IllegalMove => player.illegal_moves += 1,
                Termination::TimeLoss => player.time_losses += 1,
                _ => player.crashes += 1,
            }
        }
    }
}

impl Faults {
    /// The games that each player lost.
    pub fn totals(&self) -> [u64; 2] {
        self.0.map(|player| player.breakdowns() + player.time_losses)
    }

    pub fn is_empty(&self) -> bool {
        self.totals() == [0, 0]
    }

    /// Whether the first player has a fault of its own. One that both players have is no reason to fail it.
    pub fn fail_the_first_player(&self) -> bool {
        let [first, second] = self.0;
        let repeats = first.breakdowns() > 1 || first.repeated > 0;
        (repeats && second.breakdowns() == 0)
            || chance_of_excess(first.breakdowns(), second.breakdowns()) <= CHANCE_OF_BREAKDOWNS
            || chance_of_excess(first.time_losses, second.time_losses) <= CHANCE_OF_TIME_LOSSES
    }
}

impl PlayerFaults {
    pub fn breakdowns(&self) -> u64 {
        self.crashes + self.hangs + self.floods + self.illegal_moves
    }
}

impl fmt::Display for Faults {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [first, second] = self.0;
        write!(f, "{first} by the first player, {second} by the second")
    }
}

impl fmt::Display for PlayerFaults {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kinds = [
            (self.crashes, "crash", "crashes"),
            (self.hangs, "hang", "hangs"),
            (self.floods, "output flood", "output floods"),
            (self.illegal_moves, "illegal move", "illegal moves"),
            (self.time_losses, "loss on time", "losses on time"),
        ];
        let in_words = |(games, one, many)| format!("{games} {}", if games == 1 { one } else { many });
        let words: Vec<String> = kinds.into_iter().filter(|(games, ..)| *games > 0).map(in_words).collect();
        match self.repeated {
            _ if words.is_empty() => f.write_str("none"),
            0 => f.write_str(&words.join(" and ")),
            _ => write!(f, "{} (repeatable)", words.join(" and ")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn faults(termination: Termination, games: [usize; 2], is_repeated: bool) -> Faults {
        let of_player =
            |player: usize| std::iter::repeat_n(Forfeit { player, termination, is_repeated }, games[player]);
        of_player(0).chain(of_player(1)).collect()
    }

    #[test]
    fn breakdowns_fail_a_player_if_they_repeat_or_outnumber_its_opponents_beyond_chance() {
        for termination in [Termination::Crash, Termination::Hang, Termination::Flood, Termination::IllegalMove] {
            let fails = |games, is_repeated| faults(termination, games, is_repeated).fail_the_first_player();
            for games in [[2, 0], [5, 0], [9, 2], [600, 500]] {
                assert!(fails(games, false), "{games:?}");
            }
            for games in [[0, 0], [1, 0], [0, 9], [3, 1], [8, 2], [520, 500]] {
                assert!(!fails(games, false), "{games:?}");
            }
            assert!(fails([1, 0], true) && !fails([1, 1], true));
        }
    }

    #[test]
    fn losses_on_time_need_more_proof() {
        let fails = |games| faults(Termination::TimeLoss, games, false).fail_the_first_player();
        assert_eq!([[9, 0], [10, 0], [30, 20], [40, 10]].map(fails), [false, true, false, true]);
    }

    #[test]
    fn each_kind_is_named() {
        let mut faults = faults(Termination::Crash, [2, 0], true);
        faults.0[0].time_losses = 1;
        assert_eq!(
            faults.to_string(),
            "2 crashes and 1 loss on time (repeatable) by the first player, none by the second"
        );
    }
}
