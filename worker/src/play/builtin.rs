//! The embedded engine as a player.

use opposition_core::moe::Network;
use opposition_core::{Clock, Evaluator, Game, Limits, Params, Searcher};
use opposition_proto::{Builtin, Player, Setting, Tuned};

use super::PlayerFiles;
use super::clock::Budget;
use super::player::Reply;
use crate::SetupError;
use crate::error::refuse;
use crate::uci::Score;

pub(super) struct BuiltinPlayer {
    searcher: Searcher,
    /// The defaults with the player's settings applied.
    base: Params,
    tuned_indices: Vec<usize>,
}

impl BuiltinPlayer {
    pub fn new(
        player: &Player,
        builtin: &Builtin,
        files: &PlayerFiles,
        tuned: &[Tuned],
        budget: &Budget,
    ) -> Result<Self, SetupError> {
        let mut base = Params::default();
        for Setting { name, value } in &player.settings {
            let Some(number) = value.trim().parse::<f64>().ok().filter(|number| number.is_finite()) else {
                refuse!("{name} = {value:?} is not a number");
            };
            base.set(name, number.round() as i32).map_err(|error| SetupError(error.to_string()))?;
        }
        let index_of = |Tuned { name, .. }: &Tuned| {
            Params::index_of(name).ok_or_else(|| SetupError(format!("the built-in engine has no parameter `{name}`")))
        };
        let tuned_indices = tuned.iter().map(index_of).collect::<Result<_, _>>()?;
        let searcher =
            Searcher::new(&base, evaluator(player, builtin, files)?, Searcher::hash_kib_for(&limits(budget)));
        Ok(Self { searcher, base, tuned_indices })
    }

    pub fn new_game(&mut self, values: &[f64]) -> Result<(), SetupError> {
        let mut params = self.base.clone();
        for (&index, value) in self.tuned_indices.iter().zip(values) {
            params.set_at(index, value.round() as i32).map_err(|error| SetupError(error.to_string()))?;
        }
        self.searcher.set_params(&params);
        self.searcher.new_game();
        Ok(())
    }

    pub fn think(&mut self, game: &Game, budget: &Budget) -> Reply {
        let result = self.searcher.search(game, &limits(budget));
        Reply {
            best: result.best.expect("the game is not over"),
            score: result.score.centipawns().map(Score::Centipawns).or(result.score.mate_in().map(Score::MateIn)),
            depth: result.depth.into(),
        }
    }
}

fn evaluator(player: &Player, builtin: &Builtin, files: &PlayerFiles) -> Result<Evaluator, SetupError> {
    match builtin.evaluator.as_str() {
        "classical" if player.network.is_some() || files.network.is_some() => {
            refuse!("the classical evaluator takes no network; leave it out")
        }
        "classical" => Ok(Evaluator::Classical),
        "moe" => match (&player.network, &files.network) {
            (_, Some(path)) => Network::load(path).map(Evaluator::Moe).map_err(|error| SetupError(error.to_string())),
            (Some(_), None) => refuse!("the network of {} is not on this machine; give its file", player.name),
            (None, None) => Network::built_in()
                .map(Evaluator::Moe)
                .ok_or_else(|| SetupError("this worker was built without the network; use a usual build".to_owned())),
        },
        unknown => refuse!("this worker has no evaluator {unknown:?}; use `moe` or `classical`, or update the worker"),
    }
}

fn limits(budget: &Budget) -> Limits {
    Limits {
        nodes: (budget.nodes > 0).then_some(budget.nodes),
        depth: (budget.depth > 0).then(|| budget.depth.try_into().unwrap_or(u8::MAX)),
        move_time: budget.move_time,
        clock: budget.clock.map(|clock| Clock {
            remaining: clock.remaining,
            increment: clock.increment,
            moves_to_go: (clock.moves_to_go > 0).then_some(clock.moves_to_go),
        }),
    }
}
