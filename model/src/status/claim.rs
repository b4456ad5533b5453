//! What fresh games show, at which limit, and how far their figures can be trusted.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString};

use super::Faults;
use crate::stats::{Estimate, Model, Pentanomial, Sprt, Strength, Verdict};

/// With fewer pairs, the Elo figures are artefacts of the formulas.
pub const FEWEST_PAIRS: u64 = 10;
/// So are they, unless the weaker side took something from this many.
const FEWEST_UNSWEPT_PAIRS: u64 = 5;

/// The result of a match, or of one verification, from the first player's side.
///
/// Its JSON is stored, and the SQL views read it.
///
/// ```
/// use opposition_model::stats::Pentanomial;
/// use opposition_model::status::{Caveat, Claim};
///
/// let claim = Claim::new("8+0.08".to_owned(), Pentanomial([0, 1, 2, 1, 0]), None);
/// assert_eq!((claim.games, claim.caveat), (8, Some(Caveat::TooFewGames)));
/// ```
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Claim {
    /// Such as `N=40000` or `8+0.08`.
    pub limit: String,
    pub games: u64,
    /// The field's plain figures, which do not allow for an SPRT's stop.
    #[serde(flatten)]
    pub estimate: Estimate,
    /// The figures that sentences and pages give.
    #[serde(default)]
    pub strength: Strength,
    pub pentanomial: Pentanomial,
    #[serde(flatten)]
    pub sprt: Option<SprtStatus>,
    pub caveat: Option<Caveat>,
    /// Wins, draws and losses, if the drawn games were counted.
    pub wdl: Option<[u64; 3]>,
    /// Those of its games that were lost through a fault.
    #[serde(default)]
    pub fault_kinds: Faults,
    /// Its games are over, and the first player fails through its faults, whatever its score.
    #[serde(default)]
    pub fails_by_faults: bool,
    /// In a tune: the second player has the engine's defaults, and not the start.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub against_defaults: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SprtStatus {
    pub llr: f64,
    pub llr_bounds: (f64, f64),
    /// It follows the ratio, unless faults fail the first player or the games show nothing.
    pub verdict: Verdict,
    pub elo0: f64,
    pub elo1: f64,
    /// The unit of `elo0` and `elo1`.
    pub model: Model,
}

/// Why a claim's Elo figures must not be taken as they stand.
///
/// Claims are stored with these sentences, so to reword one takes a migration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumString)]
#[serde(into = "String", try_from = "String")]
pub enum Caveat {
    #[strum(to_string = "not enough games for an Elo")]
    TooFewGames,
    #[strum(
        to_string = "one side won nearly every game, so this Elo and its interval mean only that the gap is very large"
    )]
    Sweep,
    #[strum(to_string = "every pair was level, as when both players play the same moves, so the interval means little")]
    AllLevel,
    #[strum(to_string = "games were repeated past the end of the book, so these figures overstate the evidence")]
    RepeatedGames,
    /// It holds until that worker's pairs have been played again.
    #[strum(to_string = "a quarantined worker played some of these games, so these figures show nothing")]
    Tainted,
}

impl Claim {
    pub fn new(limit: String, results: Pentanomial, sprt: Option<Sprt>) -> Self {
        Self {
            limit,
            games: 2 * results.pairs(),
            estimate: results.estimate(),
            strength: Strength::of(&results, sprt.as_ref()),
            pentanomial: results,
            sprt: sprt.map(|sprt| SprtStatus::new(&sprt, &results)),
            caveat: Caveat::of(&results),
            wdl: None,
            fault_kinds: Faults::default(),
            fails_by_faults: false,
            against_defaults: false,
        }
    }

    /// Faults are judged only once the games are over: the more often one looks, the likelier is a chance excess.
    #[must_use]
    pub fn with_faults(mut self, faults: Faults, is_over: bool) -> Self {
        self.fault_kinds = faults;
        self.fails_by_faults = is_over && faults.fail_the_first_player();
        if self.fails_by_faults {
            self.overrule(Verdict::H0);
        }
        self
    }

    /// `drawn_pairs` are the level pairs in which both games were drawn. In the others each side won one.
    #[must_use]
    pub fn with_drawn_pairs(self, drawn_pairs: Option<u64>) -> Self {
        let Pentanomial([lost, nearly_lost, level, nearly_won, won]) = self.pentanomial;
        let wdl = drawn_pairs.map(|drawn| {
            let split = level.saturating_sub(drawn);
            let wins = 2 * won + nearly_won + split;
            let draws = nearly_won + nearly_lost + 2 * drawn;
            let losses = 2 * lost + nearly_lost + split;
            [wins, draws, losses]
        });
        Self { wdl, ..self }
    }

    /// The same games, once some are known to be a quarantined worker's.
    #[must_use]
    pub fn tainted(self) -> Self {
        self.voided_by(Caveat::Tainted)
    }

    /// No verdict can rest on such games.
    pub(super) fn voided_by(mut self, caveat: Caveat) -> Self {
        self.caveat = Some(caveat);
        self.fails_by_faults = false;
        self.overrule(Verdict::Undecided);
        self
    }

    pub fn pairs(&self) -> u64 {
        self.pentanomial.pairs()
    }

    /// `None` without an SPRT.
    pub fn verdict(&self) -> Option<Verdict> {
        self.sprt.as_ref().map(|sprt| sprt.verdict)
    }

    fn overrule(&mut self, verdict: Verdict) {
        if let Some(sprt) = &mut self.sprt {
            sprt.verdict = verdict;
        }
    }
}

impl SprtStatus {
    fn new(sprt: &Sprt, results: &Pentanomial) -> Self {
        Self {
            llr: sprt.llr(results),
            llr_bounds: sprt.bounds(),
            verdict: sprt.verdict(results),
            elo0: sprt.elo0(),
            elo1: sprt.elo1(),
            model: sprt.model(),
        }
    }
}

impl Caveat {
    /// The caveat that follows from the counts alone.
    fn of(results: &Pentanomial) -> Option<Self> {
        let pairs = results.pairs();
        let Pentanomial([lost, _, level, _, won]) = *results;
        if pairs < FEWEST_PAIRS {
            Some(Self::TooFewGames)
        } else if pairs - lost.max(won) < FEWEST_UNSWEPT_PAIRS {
            Some(Self::Sweep)
        } else if level == pairs {
            Some(Self::AllLevel)
        } else {
            None
        }
    }
}

impl From<Caveat> for String {
    fn from(caveat: Caveat) -> Self {
        caveat.to_string()
    }
}

impl TryFrom<String> for Caveat {
    type Error = strum::ParseError;

    fn try_from(sentence: String) -> Result<Self, Self::Error> {
        sentence.parse()
    }
}
