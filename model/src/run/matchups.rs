//! The matchups of a run, by their places: its own, then a ladder's cheaper rungs, then the further verifications.
//! [`Parts`] have one for each way of dividing their changes.

use super::{Parts, Run, Tunable};
use crate::{Limit, Matchup, MatchupId, Needs, Tuned, ValueKind, label_of_players};

impl Run {
    pub fn matchup_ids(&self) -> impl ExactSizeIterator<Item = MatchupId> + use<> {
        let further = self.tune().map_or(0, |tune| tune.cheaper_rungs().len() + tune.further_verifications.len());
        (0..self.parts().map_or(1 + further, Parts::matchups)).map(MatchupId)
    }

    pub fn has_matchup(&self, id: MatchupId) -> bool {
        id.0 < self.matchup_ids().len()
    }

    /// What a worker is told. This copies the players, and panics unless the run [has](Self::has_matchup) the matchup.
    pub fn matchup(&self, id: MatchupId) -> Matchup {
        let (limit, cost) = self.limit_and_cost(id);
        let tuned = self.parameters().iter().map(tuned).collect();
        let players = self.parts().map_or_else(|| self.players.clone(), |parts| parts.players(&self.players[0], id));
        Matchup { players, limit, cost, rules: self.rules.clone(), tuned }
    }

    pub fn matchups(&self) -> impl Iterator<Item = Matchup> {
        self.matchup_ids().map(|id| self.matchup(id))
    }

    /// Of a game, in games of the run's own matchup. It is nominal, and fixed when the run is submitted.
    pub fn cost(&self, id: MatchupId) -> f64 {
        self.limit_and_cost(id).1
    }

    /// What each player plays at.
    pub fn limits(&self, id: MatchupId) -> [Limit; 2] {
        let (limit, _) = self.limit_and_cost(id);
        self.players.each_ref().map(|player| player.own_limit.unwrap_or(limit))
    }

    /// Such as `N=40000` or `8+0.08`.
    pub fn label(&self, id: MatchupId) -> String {
        label_of_players(&self.limits(id))
    }

    pub fn is_timed(&self, id: MatchupId) -> bool {
        self.limits(id).iter().any(Limit::is_timed)
    }

    pub fn has_timed_games(&self) -> bool {
        self.matchup_ids().any(|id| self.is_timed(id))
    }

    /// Whether the preflight found that every play of a pair of this matchup gives the same moves.
    pub fn is_deterministic_at(&self, id: MatchupId) -> bool {
        self.deterministic && !self.is_timed(id)
    }

    /// What all its matchups ask of a worker. It is worked out anew, so keep it where it is needed often.
    pub fn needs(&self) -> Needs {
        Needs { has_timed_games: self.has_timed_games(), ..Needs::of([&self.matchup(MatchupId::FIRST)]) }
    }

    /// Only one side thinks at a time, so this is the larger `Threads` of the two.
    pub fn cores_per_game(&self) -> u32 {
        let [first, second] = &self.players;
        first.threads().max(second.threads())
    }

    fn limit_and_cost(&self, id: MatchupId) -> (Limit, f64) {
        let (Some(place), Some(tune)) = (id.0.checked_sub(1), self.tune()) else { return (self.limit, 1.0) };
        let rungs = tune.cheaper_rungs();
        if let Some(rung) = rungs.get(place) {
            return (rung.limit, 1.0 / f64::from(rung.ratio));
        }
        let verification = &tune.further_verifications[place - rungs.len()];
        (verification.limit, verification.cost)
    }
}

fn tuned(tunable: &Tunable) -> Tuned {
    let kind = match &tunable.words {
        Some(words) => ValueKind::Choice(words.clone()),
        None if tunable.integer => ValueKind::Integer,
        None => ValueKind::Real,
    };
    Tuned { name: tunable.name.clone(), kind }
}
