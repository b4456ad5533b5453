//! The branches that workers could not merge or build together. They find them again after a crash.

use std::collections::{BTreeMap, BTreeSet};

use opposition_model::{Candidate, Clash, ClashCause};

/// By a branch's tip, and then by another's or by a base.
#[derive(Default)]
pub(crate) struct Clashes(BTreeMap<String, BTreeMap<String, ClashCause>>);

impl Clashes {
    /// `base` is the commit that they were merged onto.
    pub(in crate::scheduler) fn add(&mut self, Clash { tip, other, cause }: Clash, base: &str) {
        self.0.entry(tip).or_default().insert(other.unwrap_or_else(|| base.to_owned()), cause);
    }

    pub(super) fn keep_those_of(&mut self, tips: &BTreeSet<&str>) {
        self.0.retain(|tip, _| tips.contains(tip.as_str()));
    }

    /// Why the two cannot be in one pool, and whether that lies with the newer of their bases.
    pub(super) fn between(&self, one: &Candidate, other: &Candidate) -> Option<(ClashCause, bool)> {
        if one.overlaps(other) {
            return Some((ClashCause::Overlap, false));
        }
        let find = |tip: Option<&str>, commit: Option<&str>| self.0.get(tip?)?.get(commit?).copied();
        let of_branches = find(one.tip(), other.tip()).or_else(|| find(other.tip(), one.tip()));
        let (_, base) = one.base_age().max(other.base_age());
        let of_base = || find(one.tip(), Some(base)).or_else(|| find(other.tip(), Some(base)));
        of_branches.map(|cause| (cause, false)).or_else(|| Some((of_base()?, true)))
    }
}
