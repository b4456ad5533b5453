//! Allots openings: none repeats before its supply is used up, and fresh games never get a tuning opening.

use opposition_proto::GeneratedOpening;
use opposition_proto::pair::Opening as PairOpening;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;

use crate::spec::Spec;

/// Keeps a match off the openings of a tune with the same seed, whose answer it may well be judging.
const MATCH_SALT: u64 = 0x6d61_7463_6865_7321;

/// The nth opening of one of a run's two supplies.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Opening {
    Tuning(u64),
    Fresh(u64),
}

pub(crate) enum Openings {
    Generated { seed: u64 },
    Book { text: String, line_starts: Vec<u32>, reserved: usize },
}

impl Openings {
    /// `book` is the text of the spec's book, one FEN a line.
    pub fn new(spec: &Spec, book: Option<String>) -> Self {
        let seed = if spec.tuning.is_some() { spec.seed } else { spec.seed ^ MATCH_SALT };
        let Some((text, book)) = book.zip(spec.book.as_ref()) else { return Self::Generated { seed } };
        let mut line_starts = line_starts(&text);
        // Spelt out, because a library's shuffle may change between releases and a stored run must not.
        let mut random = Pcg64::seed_from_u64(seed);
        for last in (1..line_starts.len()).rev() {
            line_starts.swap(last, (random.next_u64() % (last as u64 + 1)) as usize);
        }
        Self::Book { text, line_starts, reserved: book.reserved as usize }
    }

    pub fn allot(&self, opening: Opening) -> PairOpening {
        match self {
            Self::Generated { seed } => {
                let index = match opening {
                    Opening::Tuning(nth) => 2 * nth,
                    Opening::Fresh(nth) => 2 * nth + 1,
                };
                PairOpening::Generated(GeneratedOpening { seed: *seed, index })
            }
            Self::Book { text, line_starts, reserved } => {
                let (fresh, tuning) = line_starts.split_at(*reserved);
                let (supply, nth) = match opening {
                    Opening::Tuning(nth) => (tuning, nth),
                    Opening::Fresh(nth) => (fresh, nth),
                };
                let start = supply[(nth % supply.len() as u64) as usize] as usize;
                PairOpening::Fen(text[start..].lines().next().unwrap_or_default().to_owned())
            }
        }
    }
}

fn line_starts(text: &str) -> Vec<u32> {
    let lengths = text.split_inclusive('\n').map(|line| line.len() as u32);
    lengths.scan(0, |next, length| Some(std::mem::replace(next, *next + length))).collect()
}
