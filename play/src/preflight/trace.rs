//! A fixed series of searches, by which two processes or two sets of values are compared.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use opposition_core::Board;
use opposition_model::{Limit, Setting};

use super::findings::Searches;
use super::probe::{Probe, ProbeFault, opening};
use crate::uci::SearchReport;

/// Two middlegames and two endings, since many parameters do nothing in an opening.
const LATER_POSITIONS: [&str; 4] = [
    "2r2rk1/pp1qbpp1/2n1pn1p/3p4/2PP1B2/1PN2N1P/P2Q1PP1/2RR2K1 w - - 2 17",
    "8/5pk1/1p2r1p1/p2p3p/P2P1P1P/1P1R1KP1/8/8 b - - 5 41",
    "r4rk1/1bq2ppp/p2bp3/1p2n1PQ/3NP2P/P1N1B3/1PP5/2KR1B1R b - - 1 18",
    "8/1p3k2/p1n2p2/3p2p1/P2P2P1/1P1K1P2/3B4/8 w - - 0 45",
];
/// Each position is played on from for this many plies.
const PLIES: usize = 3;
/// A slow engine's trace ends after this long, once it has the fewest searches.
const TIME: Duration = Duration::from_secs(3);
const FEWEST_SEARCHES: usize = 4 * PLIES;

static POSITIONS: LazyLock<Vec<Board>> = LazyLock::new(|| {
    let later = LATER_POSITIONS.map(|fen| Board::from_fen(fen).expect("the positions are legal"));
    later.into_iter().zip(0..).flat_map(|(board, index)| [opening(index), board]).collect()
});

/// The move, score, depth and node count of each search. `None` is a game that had ended.
#[derive(Clone, Debug)]
pub(super) struct Trace(Vec<Option<SearchReport>>);

impl Trace {
    pub(crate) fn record(probe: &mut Probe, values: &[f64], limit: &Limit) -> Result<Self, ProbeFault> {
        probe.new_game(values)?;
        let started = Instant::now();
        let mut reports = Vec::new();
        for index in 0..POSITIONS.len() * PLIES {
            if index >= FEWEST_SEARCHES && started.elapsed() > TIME {
                break;
            }
            reports.push(search(probe, index, limit)?);
        }
        Ok(Self(reports))
    }

    /// Whether the probe, given these values, makes the same searches. It stops at the first that differs.
    pub(crate) fn is_repeated_by(&self, probe: &mut Probe, values: &[f64], limit: &Limit) -> Result<bool, ProbeFault> {
        probe.new_game(values)?;
        for (index, recorded) in self.0.iter().enumerate() {
            if search(probe, index, limit)? != *recorded {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The trace's first search alone.
    pub(crate) fn start(&self) -> Self {
        Self(self.0[..1].to_vec())
    }

    pub(super) fn searches(&self) -> Searches {
        Searches::new(self.0.iter().map(Option::as_ref))
    }
}

fn search(probe: &mut Probe, index: usize, limit: &Limit) -> Result<Option<SearchReport>, ProbeFault> {
    if index.is_multiple_of(PLIES) {
        probe.set_up(POSITIONS[index / PLIES]);
    }
    Ok(probe.play(limit)?.map(|search| search.report))
}

/// The setting with which `settings`, sent in order, first do harm.
pub(super) fn first_harmful<E>(
    settings: &[Setting],
    is_harmless: impl Fn(&[Setting]) -> Result<bool, E>,
) -> Result<Option<&Setting>, E> {
    if is_harmless(settings)? {
        return Ok(None);
    }
    let mut harmless_count = 0;
    let mut harmful_count = settings.len();
    while harmful_count - harmless_count > 1 {
        let middle = harmless_count.midpoint(harmful_count);
        if is_harmless(&settings[..middle])? {
            harmless_count = middle;
        } else {
            harmful_count = middle;
        }
    }
    Ok(settings.get(harmless_count))
}
