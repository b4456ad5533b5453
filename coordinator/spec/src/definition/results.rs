//! Gives a run's bare counts the limits and caveats with which they are shown.

use opposition_optimiser::stats::Pentanomial;

use super::{Definition, Kind, LimitId, Test};
use crate::status::{Caveat, Claim, Rating, RungStatus};

impl Definition {
    /// `results` follow [`Self::tests`]; those that are missing have not begun. Self-play has one result too.
    pub fn claims(&self, results: &[Pentanomial]) -> Vec<Claim> {
        let results_of = |index: usize| results.get(index).copied().unwrap_or_default();
        if let Kind::SelfPlay = self.kind {
            return vec![Claim::new(self.limit(LimitId::OWN).label.clone(), Rating::new(results_of(0), None), None)];
        }
        let claim = |(index, test): (usize, &Test)| {
            let rating = Rating::new(results_of(index), test.sprt);
            // An engine that is not deterministic may have played other games on the same openings.
            let most_pairs = self.most_distinct_pairs(test.limit).filter(|_| self.is_deterministic_at(test.limit));
            let caveat = Caveat::of(&rating, most_pairs);
            Claim::new(self.limit(test.limit).label.clone(), rating, caveat)
        };
        self.tests().iter().enumerate().map(claim).collect()
    }

    /// `pairs` are the tuning pairs of each rung.
    pub fn rung_statuses(&self, pairs: &[u64]) -> Vec<RungStatus> {
        let rungs = || self.limits.iter().zip(pairs.iter().copied());
        let whole_cost: f64 = rungs().map(|(limit, pairs)| limit.cost * pairs as f64).sum();
        let share = |cost: f64| if whole_cost > 0.0 { cost / whole_cost } else { 0.0 };
        rungs()
            .map(|(limit, pairs)| RungStatus::new(limit.label.clone(), 2 * pairs, share(limit.cost * pairs as f64)))
            .collect()
    }
}
