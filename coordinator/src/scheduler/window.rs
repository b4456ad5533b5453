//! The pairs of a run that are asked and not yet settled, and which of them can be handed out.
//!
//! Stored: each uncounted pair (the queue), its held plays, and the leases. The three sets follow from those.
//! A replay of a pair that is already counted, or given up, is not stored, and a crash drops it.

use std::collections::{BTreeMap, BTreeSet};

use super::ids::{LeaseId, WorkerId};
use super::packed_pair::PackedPair;
use super::play::Play;
use crate::plan::Purpose;

/// A pair that is not counted yet, or that is being played again.
pub(super) struct OpenPair {
    pub work: PackedPair,
    pub purpose: Purpose,
    /// The leases under which it is being played.
    pub holders: Vec<LeaseId>,
    pub plays: Vec<Play>,
    pub is_counted: bool,
    /// It is to be played again even though its worker is trusted.
    pub is_sampled: bool,
    /// A play in which the first player broke down. It counts once another has shown whether that repeats.
    pub breakdown: Option<Play>,
}

impl OpenPair {
    pub(super) fn was_played_by(&self, worker: WorkerId) -> bool {
        self.plays.iter().any(|play| play.worker == worker)
    }
}

/// Whether a pair wants one more play than it has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Next {
    NeedsPlay,
    Settled,
}

#[derive(Default)]
pub(super) struct Window {
    pairs: BTreeMap<u64, OpenPair>,
    /// Nobody has played or holds these.
    free: BTreeSet<u64>,
    /// These need another worker's play, and nobody holds them.
    replays: BTreeSet<u64>,
    /// Every holder of these is late.
    stragglers: BTreeSet<u64>,
}

impl Window {
    pub(super) fn len(&self) -> usize {
        self.pairs.len()
    }

    pub(super) fn get(&self, number: u64) -> Option<&OpenPair> {
        self.pairs.get(&number)
    }

    pub(super) fn free(&self) -> &BTreeSet<u64> {
        &self.free
    }

    pub(super) fn replays(&self) -> &BTreeSet<u64> {
        &self.replays
    }

    pub(super) fn stragglers(&self) -> &BTreeSet<u64> {
        &self.stragglers
    }

    pub(super) fn has_pairs_to_give(&self) -> bool {
        !(self.free.is_empty() && self.replays.is_empty() && self.stragglers.is_empty())
    }

    pub(super) fn has_breakdown(&self) -> bool {
        self.pairs.values().any(|pair| pair.breakdown.is_some())
    }

    pub(super) fn played_numbers(&self) -> Vec<u64> {
        self.pairs.iter().filter(|(_, pair)| !pair.plays.is_empty()).map(|(&number, _)| number).collect()
    }

    pub(super) fn add(&mut self, work: PackedPair, purpose: Purpose) {
        let pair = OpenPair {
            work,
            purpose,
            holders: Vec::new(),
            plays: Vec::new(),
            is_counted: false,
            is_sampled: false,
            breakdown: None,
        };
        self.put_back(pair, Next::NeedsPlay);
    }

    /// Takes a pair out to change it. [`Self::put_back`] must follow.
    pub(super) fn take(&mut self, number: u64) -> Option<OpenPair> {
        self.withdraw(number);
        self.pairs.remove(&number)
    }

    /// A settled pair leaves the window once nobody holds it.
    pub(super) fn put_back(&mut self, pair: OpenPair, next: Next) {
        let number = pair.work.number;
        if pair.holders.is_empty() {
            match next {
                Next::Settled => return,
                Next::NeedsPlay if pair.plays.is_empty() => self.free.insert(number),
                Next::NeedsPlay => self.replays.insert(number),
            };
        }
        self.pairs.insert(number, pair);
    }

    pub(super) fn hand_out(&mut self, number: u64, lease: LeaseId) {
        self.withdraw(number);
        self.pairs.get_mut(&number).expect("only open pairs are leased").holders.push(lease);
    }

    /// Adds a play from the store. `LoadedRun::follow_workers` then decides what the pair needs.
    pub(super) fn restore_play(&mut self, play: Play) {
        if let Some(pair) = self.pairs.get_mut(&play.result.number) {
            pair.plays.push(play);
        }
    }

    pub(super) fn set_stragglers(&mut self, numbers: BTreeSet<u64>) {
        self.stragglers = numbers;
    }

    /// Drops the pairs that the plan no longer wants. Their numbers may be used again.
    pub(super) fn drop_from(&mut self, from: u64) -> impl Iterator<Item = OpenPair> + use<> {
        for numbers in [&mut self.free, &mut self.replays, &mut self.stragglers] {
            numbers.split_off(&from);
        }
        self.pairs.split_off(&from).into_values()
    }

    fn withdraw(&mut self, number: u64) {
        for numbers in [&mut self.free, &mut self.replays, &mut self.stragglers] {
            numbers.remove(&number);
        }
    }
}
