//! The figures of a match.

use opposition_optimiser::stats::{Model, Pentanomial, Sprt, Verdict};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rating {
    /// Logistic Elo.
    pub elo: f64,
    /// Half the width of the 95% interval.
    pub elo_error: f64,
    pub nelo: f64,
    pub los: f64,
    pub pentanomial: [u64; 5],
    #[serde(flatten)]
    pub sprt: Option<SprtStatus>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SprtStatus {
    pub llr: f64,
    pub llr_bounds: (f64, f64),
    /// `H1`, `H0` or `undecided`.
    pub verdict: String,
    pub elo0: f64,
    pub elo1: f64,
    /// The unit of `elo0` and `elo1`.
    pub model: Model,
}

impl Rating {
    pub fn new(results: Pentanomial, sprt: Option<Sprt>) -> Self {
        let estimate = results.estimate();
        let sprt = sprt.map(|sprt| SprtStatus {
            llr: sprt.llr(&results),
            llr_bounds: sprt.bounds(),
            verdict: match sprt.verdict(&results) {
                Some(Verdict::H1) => "H1",
                Some(Verdict::H0) => "H0",
                None => "undecided",
            }
            .to_owned(),
            elo0: sprt.elo0(),
            elo1: sprt.elo1(),
            model: sprt.model(),
        });
        Self {
            elo: estimate.elo,
            elo_error: estimate.elo_error,
            nelo: estimate.nelo,
            los: estimate.los,
            pentanomial: results.0,
            sprt,
        }
    }

    pub fn pairs(&self) -> u64 {
        self.pentanomial.iter().sum()
    }
}
