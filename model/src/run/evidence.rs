//! What an earlier run means for a new one that should be new evidence.

use super::Run;
use crate::{Artefact, Engine, Evaluator, Limit, MatchupId, Player, Setting, Source, Uci};

impl Run {
    /// Whether the same two meet in both, whatever their names, their order, the limit and the options that they share.
    pub fn has_the_players_of(&self, other: &Self) -> bool {
        self.parts() == other.parts() && are_the_same_two(self.contestants(), other.contestants())
    }

    /// Whether an opening of `other` would give the very same games here.
    pub fn would_repeat_games_of(&self, other: &Self) -> bool {
        self.repeats_games_at(MatchupId::FIRST) && are_the_same_two(self.sides(), other.sides())
    }

    /// The players, each with only the options in which it differs from the other.
    fn contestants(&self) -> [Identity<'_>; 2] {
        let is_shared = |option: &Setting| self.players.iter().all(|player| player.options.contains(option));
        self.players.each_ref().map(|player| {
            let mut identity = Identity::of(player);
            identity.options.retain(|option| !is_shared(option));
            identity
        })
    }

    fn sides(&self) -> [(Identity<'_>, Limit); 2] {
        let limits = self.limits(MatchupId::FIRST);
        [0, 1].map(|side| (Identity::of(&self.players[side]), limits[side]))
    }
}

fn are_the_same_two<T: PartialEq>([first, second]: [T; 2], [one, other]: [T; 2]) -> bool {
    (first == one && second == other) || (first == other && second == one)
}

/// A player, whatever it is called and wherever it came from.
#[derive(PartialEq)]
struct Identity<'a> {
    program: Program<'a>,
    network: Option<&'a Artefact>,
    /// In the order of their names.
    options: Vec<&'a Setting>,
}

#[derive(PartialEq)]
enum Program<'a> {
    Builtin(Evaluator),
    Policy,
    Binary(&'a Artefact),
    Commit(&'a str),
}

impl<'a> Identity<'a> {
    fn of(player: &'a Player) -> Self {
        let program = match &player.engine {
            Engine::Builtin { evaluator, .. } => Program::Builtin(*evaluator),
            Engine::Policy { .. } => Program::Policy,
            Engine::Uci(Uci { source: Source::Binary(binary), .. }) => Program::Binary(&binary.file),
            Engine::Uci(Uci { source: Source::Git(git), .. }) => Program::Commit(&git.commit),
        };
        let mut options: Vec<&Setting> = player.options.iter().collect();
        options.sort_by_key(|option| &option.name);
        Self { program, network: player.network.as_ref(), options }
    }
}
