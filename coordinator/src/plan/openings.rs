//! Allots openings: none repeats before its supply is used up, and fresh games never get a tuning opening.

use std::collections::HashSet;

use opposition_model::{Opening, Run};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;

/// Keeps a match off the openings of a tune with the same seed, whose answer it may well be judging.
const MATCH_SALT: u64 = 0x6d61_7463_6865_7321;

/// The nth opening of one of a run's two supplies.
#[derive(Clone, Copy, Debug)]
pub(super) enum OpeningPlace {
    Tuning(u64),
    Fresh(u64),
}

/// The files that a run's openings come from, each with one FEN a line. They are empty if it has no such file.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct BookTexts {
    pub book: String,
    pub avoided: String,
}

pub(crate) enum Openings {
    Generated {
        seed: u64,
    },
    /// Each supply lists where its lines start in the text.
    Book {
        text: String,
        fresh: Vec<u32>,
        tuning: Vec<u32>,
    },
}

impl Openings {
    pub(crate) fn new(run: &Run, texts: BookTexts) -> Self {
        let seed = if run.tune().is_some() { run.seed } else { run.seed ^ MATCH_SALT };
        let Some(book) = run.book() else { return Self::Generated { seed } };
        let text = texts.book;
        let avoided: HashSet<&str> = texts.avoided.lines().collect();
        let (mut fresh, mut tuning) = (Vec::new(), Vec::new());
        for start in shuffled(line_starts(&text), seed) {
            let is_fresh = (fresh.len() as u64) < book.reserved && !avoided.contains(line_at(&text, start));
            if is_fresh { fresh.push(start) } else { tuning.push(start) }
        }
        Self::Book { text, fresh, tuning }
    }

    /// The book's openings that the first `pairs` fresh pairs get. Generated ones are not listed.
    pub(crate) fn first_fresh(&self, pairs: u64) -> Vec<String> {
        let Self::Book { text, fresh, .. } = self else { return Vec::new() };
        fresh.iter().take(pairs as usize).map(|&start| line_at(text, start).to_owned()).collect()
    }

    pub(super) fn allot(&self, place: OpeningPlace) -> Opening {
        match self {
            Self::Generated { seed } => {
                let index = match place {
                    OpeningPlace::Tuning(nth) => 2 * nth,
                    OpeningPlace::Fresh(nth) => 2 * nth + 1,
                };
                Opening::Generated { seed: *seed, index }
            }
            Self::Book { text, fresh, tuning } => {
                let (supply, nth) = match place {
                    OpeningPlace::Tuning(nth) => (tuning, nth),
                    OpeningPlace::Fresh(nth) => (fresh, nth),
                };
                let start = supply[(nth % supply.len() as u64) as usize];
                Opening::Fen(line_at(text, start).to_owned())
            }
        }
    }
}

impl BookTexts {
    /// Whether they have the openings that [`Openings`] counts on.
    pub(crate) fn fit(&self, run: &Run) -> bool {
        run.book().is_none_or(|book| {
            let avoided: HashSet<&str> = self.avoided.lines().collect();
            let unused = self.book.lines().filter(|fen| !avoided.contains(fen)).count() as u64;
            self.book.lines().count() as u64 == book.positions && unused >= book.reserved
        })
    }
}

/// Spelt out, because a library's shuffle may change with its version, and a stored run must not.
fn shuffled(mut items: Vec<u32>, seed: u64) -> Vec<u32> {
    let mut random = Pcg64::seed_from_u64(seed);
    for last in (1..items.len()).rev() {
        items.swap(last, (random.next_u64() % (last as u64 + 1)) as usize);
    }
    items
}

fn line_starts(text: &str) -> Vec<u32> {
    let lengths = text.split_inclusive('\n').map(|line| line.len() as u32);
    lengths.scan(0, |next, length| Some(std::mem::replace(next, *next + length))).collect()
}

fn line_at(text: &str, start: u32) -> &str {
    text[start as usize..].lines().next().unwrap_or_default()
}
