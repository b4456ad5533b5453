//! Two players at a limit.

use serde::{Deserialize, Serialize};

use super::{Limit, Player, Rules, label_of_players};

/// All that a worker must know to play some pairs. It never changes. A match has one, and a ladder one for each rung.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Matchup {
    pub players: [Player; 2],
    /// For each player that has no [`Player::own_limit`].
    pub limit: Limit,
    /// Of a game, in games of the run's first matchup. It is nominal, and fixed when the run is submitted.
    pub cost: f64,
    pub rules: Rules,
    /// The tuned parameters, in the order of each pair's values. A match has none.
    pub tuned: Vec<Tuned>,
}

/// A matchup's place in its run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct MatchupId(pub usize);

impl MatchupId {
    /// The matchup at the run's own limit, which every run has.
    pub const FIRST: Self = Self(0);
}

/// A parameter for which each pair brings a value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tuned {
    pub name: String,
    pub kind: ValueKind,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ValueKind {
    Real,
    Integer,
    /// A value is a place among these words, from 0.
    Choice(Vec<String>),
}

impl Tuned {
    /// What a UCI engine is sent for this value.
    pub fn text_of(&self, value: f64) -> String {
        let whole = || (value.round() as i64).to_string();
        match &self.kind {
            ValueKind::Real => value.to_string(),
            ValueKind::Integer => whole(),
            ValueKind::Choice(words) => words.get(value.round() as usize).cloned().unwrap_or_else(whole),
        }
    }
}

impl Matchup {
    /// With the default rules, and nothing tuned.
    pub fn new(players: [Player; 2], limit: Limit) -> Self {
        Self { players, limit, cost: 1.0, rules: Rules::default(), tuned: Vec::new() }
    }

    /// The limit that each player has.
    pub fn limits(&self) -> [Limit; 2] {
        self.players.each_ref().map(|player| player.own_limit.unwrap_or(self.limit))
    }

    /// Such as `N=40000` or `8+0.08 against 4+0.04`.
    pub fn label(&self) -> String {
        label_of_players(&self.limits())
    }

    /// Whether the moves depend on the machine's speed.
    pub fn is_timed(&self) -> bool {
        self.limits().iter().any(Limit::is_timed)
    }

    /// Whether it says what speed its clocks are meant for.
    pub fn states_a_speed(&self) -> bool {
        self.rules.reference_nps.is_some() || self.players.iter().any(|player| player.nps.is_some())
    }

    /// Only one side thinks at a time, so this is the larger `Threads` of the two.
    pub fn cores_per_game(&self) -> u32 {
        let [first, second] = &self.players;
        first.threads().max(second.threads())
    }

    /// The same players by the same rules, both at another limit.
    #[must_use]
    pub fn at(&self, limit: Limit, cost: f64) -> Self {
        let players = self.players.clone().map(|player| Player { own_limit: None, ..player });
        Self { players, limit, cost, rules: self.rules.clone(), tuned: self.tuned.clone() }
    }

    /// Whether the two differ in their limits at most, so that the same engine processes can play both.
    pub fn has_engines_of(&self, other: &Self) -> bool {
        self.at(other.limit, other.cost) == other.at(other.limit, other.cost)
    }
}
