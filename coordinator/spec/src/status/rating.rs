//! The figures of a match.

use opposition_optimiser::stats::{self, Model, Pentanomial, Sprt, Strength};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rating {
    /// Logistic Elo. This and the next three are the field's plain figures, which do not allow for an SPRT's stop.
    pub elo: f64,
    /// Half the width of the 95% interval.
    pub elo_error: f64,
    pub nelo: f64,
    pub los: f64,
    /// What sentences and pages give. A release has stored none, until its database is opened.
    #[serde(default)]
    pub strength: Strength,
    pub pentanomial: [u64; 5],
    #[serde(flatten)]
    pub sprt: Option<SprtStatus>,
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

/// From the worst to the best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Verdict {
    H0,
    #[serde(rename = "undecided")]
    Undecided,
    H1,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Self::H0 => "H0",
            Self::Undecided => "undecided",
            Self::H1 => "H1",
        }
    }
}

impl Rating {
    pub fn new(results: Pentanomial, sprt: Option<Sprt>) -> Self {
        let estimate = results.estimate();
        let strength = Strength::of(&results, sprt.as_ref());
        let sprt = sprt.map(|sprt| SprtStatus {
            llr: sprt.llr(&results),
            llr_bounds: sprt.bounds(),
            verdict: match sprt.verdict(&results) {
                Some(stats::Verdict::H1) => Verdict::H1,
                Some(stats::Verdict::H0) => Verdict::H0,
                None => Verdict::Undecided,
            },
            elo0: sprt.elo0(),
            elo1: sprt.elo1(),
            model: sprt.model(),
        });
        Self {
            elo: estimate.elo,
            elo_error: estimate.elo_error,
            nelo: estimate.nelo,
            los: estimate.los,
            strength,
            pentanomial: results.0,
            sprt,
        }
    }

    /// `None` without an SPRT.
    pub fn verdict(&self) -> Option<Verdict> {
        self.sprt.as_ref().map(|sprt| sprt.verdict)
    }

    pub(super) fn overrule(&mut self, verdict: Verdict) {
        if let Some(sprt) = &mut self.sprt {
            sprt.verdict = verdict;
        }
    }

    pub fn pairs(&self) -> u64 {
        self.pentanomial.iter().sum()
    }
}
