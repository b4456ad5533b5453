//! Allots openings: none repeats before its supply is used up, and fresh games never get a tuning opening.

use std::collections::HashSet;

use opposition_proto::GeneratedOpening;
use opposition_proto::pair::Opening as PairOpening;
use opposition_spec::definition::Definition;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;

/// Keeps a match off the openings of a tune with the same seed, whose answer it may well be judging.
const MATCH_SALT: u64 = 0x6d61_7463_6865_7321;

/// The nth opening of one of a run's two supplies.
#[derive(Clone, Copy, Debug)]
pub(super) enum Opening {
    Tuning(u64),
    Fresh(u64),
}

/// The files that a run's openings come from, each with one FEN a line. They are empty if it has no such file.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct BookTexts {
    pub book: String,
    pub tuned_on_before: String,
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
    pub fn new(definition: &Definition, texts: BookTexts) -> Self {
        let seed = if definition.tune().is_some() { definition.seed() } else { definition.seed() ^ MATCH_SALT };
        let Some(book) = definition.book() else { return Self::Generated { seed } };
        let text = texts.book;
        let tuned_on: HashSet<&str> = texts.tuned_on_before.lines().collect();
        let (mut fresh, mut tuning) = (Vec::new(), Vec::new());
        for start in shuffled(line_starts(&text), seed) {
            let is_fresh = (fresh.len() as u64) < book.reserved && !tuned_on.contains(line_at(&text, start));
            if is_fresh { fresh.push(start) } else { tuning.push(start) }
        }
        Self::Book { text, fresh, tuning }
    }

    /// The book's openings that the first `pairs` fresh pairs get. Generated ones are not listed.
    pub fn first_fresh(&self, pairs: u64) -> Vec<String> {
        let Self::Book { text, fresh, .. } = self else { return Vec::new() };
        fresh.iter().take(pairs as usize).map(|&start| line_at(text, start).to_owned()).collect()
    }

    pub(super) fn allot(&self, opening: Opening) -> PairOpening {
        match self {
            Self::Generated { seed } => {
                let index = match opening {
                    Opening::Tuning(nth) => 2 * nth,
                    Opening::Fresh(nth) => 2 * nth + 1,
                };
                PairOpening::Generated(GeneratedOpening { seed: *seed, index })
            }
            Self::Book { text, fresh, tuning } => {
                let (supply, nth) = match opening {
                    Opening::Tuning(nth) => (tuning, nth),
                    Opening::Fresh(nth) => (fresh, nth),
                };
                let start = supply[(nth % supply.len() as u64) as usize];
                PairOpening::Fen(line_at(text, start).to_owned())
            }
        }
    }
}

impl BookTexts {
    /// Whether they have the openings that [`Openings`] counts on.
    pub fn fit(&self, definition: &Definition) -> bool {
        definition.book().is_none_or(|book| {
            let tuned_on: HashSet<&str> = self.tuned_on_before.lines().collect();
            let unused = self.book.lines().filter(|fen| !tuned_on.contains(fen)).count() as u64;
            self.book.lines().count() as u64 == book.positions && unused >= book.reserved
        })
    }
}

/// Spelt out, because a library's shuffle may change between releases and a stored run must not.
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
