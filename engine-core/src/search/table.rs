//! The transposition table, shared by all threads of a search without locks.
//!
//! A key and its data are written separately, so a reader may see a mixed pair. That is as harmless as a collision of
//! the 16-bit keys: the search checks that a stored move is legal before it plays it.

use std::{
    collections::TryReserveError,
    sync::atomic::{AtomicU8, AtomicU16, AtomicU64, Ordering::Relaxed},
};

use crate::{Move, score::is_decisive};

const WAYS: usize = 3;
const AGES: u8 = 64;
const NO_EVAL: i16 = i16::MIN;
const GREATEST_DEPTH: i32 = 126;

/// What a stored score says about the true one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Bound {
    /// Nothing: the entry only keeps a static evaluation.
    None,
    Lower,
    Upper,
    Exact,
}

/// The evaluator's score, before the search has corrected it.
#[derive(Clone, Copy)]
pub(crate) struct RawEval {
    pub score: i32,
    pub is_glance: bool,
}

impl RawEval {
    /// `None` if the score is too large to keep, which only costs a second evaluation.
    fn to_bits(self) -> Option<i16> {
        (2 * self.score + i32::from(self.is_glance)).try_into().ok()
    }

    fn from_bits(bits: i16) -> Option<RawEval> {
        (bits != NO_EVAL).then_some(RawEval { score: (bits >> 1).into(), is_glance: bits & 1 == 1 })
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Entry {
    pub best: Option<Move>,
    pub score: i32,
    pub eval: Option<RawEval>,
    pub depth: i32,
    pub bound: Bound,
    /// Whether the position has been on a principal variation.
    pub was_pv: bool,
}

impl Entry {
    /// The result of a search that has found nothing yet.
    #[inline]
    pub(crate) fn upper_bound(score: i32, depth: i32, was_pv: bool) -> Entry {
        // A position in check keeps this evaluation. Only a position whose key collides with it reads that.
        let eval = Some(RawEval { score: 0, is_glance: false });
        Entry { best: None, score, eval, depth, bound: Bound::Upper, was_pv }
    }

    /// An entry that only saves the evaluator's time.
    #[inline]
    pub(crate) fn of_evaluation(eval: RawEval) -> Entry {
        Entry { best: None, score: 0, eval: Some(eval), depth: 0, bound: Bound::None, was_pv: false }
    }

    /// Whether the stored score settles a search with this window.
    #[inline]
    pub(crate) fn settles(&self, alpha: i32, beta: i32) -> bool {
        match self.bound {
            Bound::None => false,
            Bound::Lower => self.score >= beta,
            Bound::Upper => self.score <= alpha,
            Bound::Exact => true,
        }
    }

    /// A stored bound on the right side of the evaluation is the better guess.
    #[inline]
    pub(crate) fn improve(&self, eval: i32) -> i32 {
        if self.settles(eval, eval) && !is_decisive(self.score) { self.score } else { eval }
    }
}

/// An entry in 64 bits: move, score, evaluation, depth plus one, `was_pv`, bound and age. Zero is an empty slot.
#[derive(Clone, Copy)]
struct Packed(u64);

impl Packed {
    fn new(entry: Entry, age: u8) -> Packed {
        Packed(
            u64::from(entry.best.map_or(0, Move::to_bits))
                | u64::from(entry.score as u16) << 16
                | u64::from(entry.eval.and_then(RawEval::to_bits).unwrap_or(NO_EVAL) as u16) << 32
                | u64::from(entry.depth.min(GREATEST_DEPTH) as u8 + 1) << 48
                | u64::from(entry.was_pv) << 55
                | (entry.bound as u64) << 56
                | u64::from(age) << 58,
        )
    }

    fn entry(self) -> Entry {
        Entry {
            best: Move::from_bits(self.0 as u16),
            score: ((self.0 >> 16) as i16).into(),
            eval: RawEval::from_bits((self.0 >> 32) as i16),
            depth: i32::from((self.0 >> 48) as u8 & 127) - 1,
            was_pv: self.0 >> 55 & 1 == 1,
            bound: [Bound::None, Bound::Lower, Bound::Upper, Bound::Exact][(self.0 >> 56) as usize & 3],
        }
    }

    fn searches_ago(self, age: u8) -> i32 {
        (age.wrapping_sub((self.0 >> 58) as u8) % AGES).into()
    }
}

#[derive(Default)]
#[repr(align(32))]
struct Bucket {
    data: [AtomicU64; WAYS],
    keys: [AtomicU16; WAYS],
}

pub(crate) struct Table {
    buckets: Vec<Bucket>,
    age: AtomicU8,
}

impl Table {
    pub(crate) fn new(kib: usize) -> Result<Table, TryReserveError> {
        let count = kib.max(1).saturating_mul(1024 / size_of::<Bucket>());
        let mut buckets = Vec::new();
        buckets.try_reserve_exact(count)?;
        ask_for_huge_pages(buckets.spare_capacity_mut());
        buckets.resize_with(count, Bucket::default);
        Ok(Table { buckets, age: AtomicU8::new(0) })
    }

    pub(crate) fn kib(&self) -> usize {
        self.buckets.len() * size_of::<Bucket>() / 1024
    }

    pub(crate) fn clear(&mut self) {
        self.buckets.fill_with(Bucket::default);
        self.age = AtomicU8::new(0);
    }

    /// Marks all entries as coming from an earlier search, which makes them the first to be replaced.
    pub(crate) fn grow_older(&self) {
        self.age.store((self.age.load(Relaxed) + 1) % AGES, Relaxed);
    }

    /// The thousandths of the table that the current search has written, from a sample.
    pub(crate) fn permille_full(&self) -> usize {
        let sample = &self.buckets[..self.buckets.len().min(1000)];
        let slots = sample.iter().flat_map(|bucket| &bucket.data).map(|data| Packed(data.load(Relaxed)));
        let fresh = slots.filter(|slot| slot.0 != 0 && slot.searches_ago(self.age.load(Relaxed)) == 0);
        fresh.count() * 1000 / (sample.len() * WAYS)
    }

    #[inline]
    fn bucket(&self, key: u64) -> &Bucket {
        &self.buckets[((u128::from(key) * self.buckets.len() as u128) >> 64) as usize]
    }

    #[inline]
    pub(crate) fn prefetch(&self, key: u64) {
        let bucket = std::ptr::from_ref(self.bucket(key));
        #[cfg(target_arch = "x86_64")]
        // SAFETY: SSE is part of x86-64, and a prefetch changes nothing that the program can see.
        unsafe {
            std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(bucket.cast());
        }
        #[cfg(not(target_arch = "x86_64"))]
        let _ = bucket;
    }

    /// Mates are stored as distances from their own position, and returned as distances from the root.
    #[inline]
    pub(crate) fn probe(&self, key: u64, ply: usize) -> Option<Entry> {
        let bucket = self.bucket(key);
        let way = bucket.keys.iter().position(|stored| stored.load(Relaxed) == key as u16)?;
        let packed = Packed(bucket.data[way].load(Relaxed));
        let mut entry = packed.entry();
        if is_decisive(entry.score) {
            entry.score -= entry.score.signum() * ply as i32;
        }
        (packed.0 != 0).then_some(entry)
    }

    #[inline]
    pub(crate) fn store(&self, key: u64, ply: usize, mut entry: Entry) {
        let (bucket, age) = (self.bucket(key), self.age.load(Relaxed));
        let slot = |way: usize| Packed(bucket.data[way].load(Relaxed));
        let worth = |way: usize| slot(way).entry().depth - 4 * slot(way).searches_ago(age);
        let way = match bucket.keys.iter().position(|stored| stored.load(Relaxed) == key as u16) {
            Some(way) if entry.bound != Bound::Exact && entry.depth + 4 <= worth(way) => return,
            Some(way) => {
                entry.best = entry.best.or(slot(way).entry().best);
                way
            }
            None => (0..WAYS).min_by_key(|&way| if slot(way).0 == 0 { i32::MIN } else { worth(way) }).unwrap_or(0),
        };
        if is_decisive(entry.score) {
            entry.score += entry.score.signum() * ply as i32;
        }
        bucket.keys[way].store(key as u16, Relaxed);
        bucket.data[way].store(Packed::new(entry, age).0, Relaxed);
    }
}

/// With small pages, most probes of a large table would miss the address cache as well as the data cache.
fn ask_for_huge_pages<T>(memory: &mut [T]) {
    const HUGE_PAGE: usize = 2 << 20;
    let start = memory.as_mut_ptr().cast::<u8>();
    let skip = start.align_offset(HUGE_PAGE);
    let length = size_of_val(memory).saturating_sub(skip) / HUGE_PAGE * HUGE_PAGE;
    if length > 0 {
        #[cfg(target_os = "linux")]
        // SAFETY: the range lies within `memory`, and this advice does not change its contents.
        unsafe {
            libc::madvise(start.add(skip).cast(), length, libc::MADV_HUGEPAGE);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{random::SplitMix, score::MAX_EVAL};

    #[test]
    fn an_entry_comes_back_whole_but_for_an_evaluation_that_is_too_large() {
        let mut random = SplitMix(1);
        let mut below = |count: i32| random.below(count as usize) as i32;
        for _ in 0..10_000 {
            let raw = RawEval { score: below(2 * MAX_EVAL + 1) - MAX_EVAL, is_glance: below(2) == 1 };
            let (score, depth, was_pv) = (below(2 * MAX_EVAL + 1) - MAX_EVAL, below(GREATEST_DEPTH + 1), below(2) == 1);
            let bound = [Bound::None, Bound::Lower, Bound::Upper, Bound::Exact][below(4) as usize];
            let stored = Entry { best: None, score, eval: Some(raw), depth, bound, was_pv };
            let read = Packed::new(stored, below(AGES.into()) as u8).entry();
            assert_eq!((read.score, read.depth, read.bound, read.was_pv), (score, depth, bound, was_pv));
            match read.eval {
                Some(eval) => assert_eq!((eval.score, eval.is_glance), (raw.score, raw.is_glance)),
                None => assert!(raw.score.abs() >= 1 << 14),
            }
        }
    }
}
