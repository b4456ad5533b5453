//! What fresh games show, at which limit, and how far their figures can be trusted.

use serde::{Deserialize, Serialize};

use super::{Faults, Rating, Verdict};

/// With fewer pairs, the Elo figures are artefacts of the formulas.
pub const FEWEST_PAIRS: u64 = 10;
/// So are they, unless the weaker side took something from this many.
const FEWEST_UNSWEPT_PAIRS: u64 = 5;

/// The result of a match, or of one verification.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Claim {
    /// Such as `N=40000` or `8+0.08`.
    pub limit: String,
    pub games: u64,
    #[serde(flatten)]
    pub rating: Rating,
    /// Why the Elo figures must not be taken as they stand.
    pub caveat: Option<String>,
    /// The first player's wins, draws and losses. The first release did not count them.
    pub wdl: Option<[u64; 3]>,
    /// Those of its games that were lost through a fault.
    #[serde(default)]
    pub fault_kinds: Faults,
    /// Its games are over, and the first player fails through its faults, whatever its score.
    #[serde(default)]
    pub fails_by_faults: bool,
}

impl Claim {
    pub fn new(limit: String, mut rating: Rating, caveat: Option<Caveat>) -> Self {
        if caveat.is_some_and(Caveat::voids_the_games) {
            rating.overrule(Verdict::Undecided);
        }
        Self {
            limit,
            games: 2 * rating.pairs(),
            rating,
            caveat: caveat.map(|caveat| caveat.text().to_owned()),
            wdl: None,
            fault_kinds: Faults::default(),
            fails_by_faults: false,
        }
    }

    /// Faults are judged only once the games are over: the more often one looks, the likelier is a chance excess.
    #[must_use]
    pub fn with_faults(mut self, faults: Faults, is_over: bool) -> Self {
        self.fault_kinds = faults;
        self.fails_by_faults = is_over && faults.fail_the_first_player();
        if self.fails_by_faults {
            self.rating.overrule(Verdict::H0);
        }
        self
    }

    /// The same games, once some are known to be a quarantined worker's.
    #[must_use]
    pub fn tainted(self) -> Self {
        let void = Self::new(self.limit, self.rating, Some(Caveat::Tainted));
        Self { wdl: self.wdl, fault_kinds: self.fault_kinds, ..void }
    }

    /// `drawn_pairs` are the level pairs in which both games were drawn. In the others each side won one.
    #[must_use]
    pub fn with_drawn_pairs(self, drawn_pairs: Option<u64>) -> Self {
        let [lost, nearly_lost, level, nearly_won, won] = self.rating.pentanomial;
        let wdl = drawn_pairs.map(|drawn| {
            let split = level.saturating_sub(drawn);
            [2 * won + nearly_won + split, nearly_won + nearly_lost + 2 * drawn, 2 * lost + nearly_lost + split]
        });
        Self { wdl, ..self }
    }

    pub fn has(&self, caveat: Caveat) -> bool {
        self.caveat.as_deref() == Some(caveat.text())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Caveat {
    TooFewGames,
    Sweep,
    /// Every pair was level, so the interval comes from the formula alone.
    AllLevel,
    /// The first release could extend a match without a clock past its book.
    RepeatedGames,
    /// A quarantined worker's pairs have not been played again yet.
    Tainted,
}

impl Caveat {
    /// `most_distinct_pairs` is the number of pairs after which games repeat, if they do.
    pub fn of(rating: &Rating, most_distinct_pairs: Option<u64>) -> Option<Self> {
        let (pairs, [lost, _, level, _, won]) = (rating.pairs(), rating.pentanomial);
        if most_distinct_pairs.is_some_and(|most| pairs > most) {
            Some(Self::RepeatedGames)
        } else if pairs < FEWEST_PAIRS {
            Some(Self::TooFewGames)
        } else if pairs - lost.max(won) < FEWEST_UNSWEPT_PAIRS {
            Some(Self::Sweep)
        } else if level == pairs {
            Some(Self::AllLevel)
        } else {
            None
        }
    }

    /// Whether no verdict can rest on such games.
    fn voids_the_games(self) -> bool {
        matches!(self, Self::RepeatedGames | Self::Tainted)
    }

    pub fn text(self) -> &'static str {
        match self {
            Self::TooFewGames => "not enough games for an Elo",
            Self::Sweep => {
                "one side won nearly every game, so this Elo and its interval mean only that the gap is very large"
            }
            Self::AllLevel => {
                "every pair was level, as when both players play the same moves, so the interval means little"
            }
            Self::RepeatedGames => {
                "games were repeated past the end of the book, so these figures overstate the evidence"
            }
            Self::Tainted => "a quarantined worker played some of these games, so these figures show nothing",
        }
    }
}
