//! The embedded engine as a player.

use opposition_core::moe::Network;
use opposition_core::{Clock, Evaluator, Game, Limits, Params, Searcher};
use opposition_model::{self as model, Blame, Limit, Player, Refusal, Score, Setting, Tuned};

use super::seated::Reply;
use crate::PlayerFiles;
use crate::budget::Budget;
use crate::error::refuse;

/// The built-in engine's defaults with these settings applied, each rounded to a whole number.
///
/// ```
/// let settings = [opposition_model::Setting::new("Knight", "299.6")];
/// assert_eq!(opposition_play::builtin_params(&settings)?.get("knight"), Some(300));
/// # Ok::<(), opposition_model::Refusal>(())
/// ```
pub fn builtin_params(settings: &[Setting]) -> Result<Params, Refusal> {
    let mut params = Params::default();
    for Setting { name, value } in settings {
        let Some(number) = value.trim().parse::<f64>().ok().filter(|number| number.is_finite()) else {
            refuse!(Run, "{name} = {value:?} is not a number");
        };
        params.set(name, number.round() as i32).map_err(Refusal::of_run)?;
    }
    Ok(params)
}

pub(super) struct BuiltinPlayer {
    searcher: Searcher,
    evaluator: Evaluator,
    /// The size of the searcher's table. It follows from the limit, and changes the moves.
    hash_kib: usize,
    /// The defaults with the player's settings applied.
    base: Params,
    tuned_indices: Vec<usize>,
}

impl BuiltinPlayer {
    pub(crate) fn new(
        player: &Player,
        kind: model::Evaluator,
        files: &PlayerFiles,
        tuned: &[Tuned],
        limit: &Limit,
    ) -> Result<Self, Refusal> {
        let base = builtin_params(&player.options)?;
        let index_of = |Tuned { name, .. }: &Tuned| {
            Params::index_of(name)
                .ok_or_else(|| Refusal::of_run(format!("the built-in engine has no parameter `{name}`")))
        };
        let tuned_indices = tuned.iter().map(index_of).collect::<Result<_, _>>()?;
        let evaluator = evaluator(player, kind, files)?;
        let hash_kib = Searcher::hash_kib_for(&limits(&Budget::unscaled(limit)));
        let searcher = Searcher::new(&base, evaluator.clone(), hash_kib);
        Ok(Self { searcher, evaluator, hash_kib, base, tuned_indices })
    }

    pub(crate) fn new_game(&mut self, values: &[f64], budget: &Budget) -> Result<(), Refusal> {
        let mut params = self.base.clone();
        for (&index, value) in self.tuned_indices.iter().zip(values) {
            params.set_at(index, value.round() as i32).map_err(Refusal::of_run)?;
        }
        let hash_kib = Searcher::hash_kib_for(&limits(budget));
        if hash_kib != self.hash_kib {
            self.searcher = Searcher::new(&params, self.evaluator.clone(), hash_kib);
            self.hash_kib = hash_kib;
        }
        self.searcher.set_params(&params);
        self.searcher.new_game();
        Ok(())
    }

    pub(crate) fn think(&mut self, game: &Game, budget: &Budget) -> Reply {
        let result = self.searcher.search(game, &limits(budget));
        Reply {
            best: result.best.expect("the game is not over"),
            score: result.score.centipawns().map(Score::Centipawns).or(result.score.mate_in().map(Score::MateIn)),
            depth: result.depth.into(),
        }
    }
}

pub(crate) fn evaluator(player: &Player, kind: model::Evaluator, files: &PlayerFiles) -> Result<Evaluator, Refusal> {
    match kind {
        model::Evaluator::Classical if player.network.is_some() || files.network.is_some() => {
            refuse!(Run, "the classical evaluator takes no network; leave it out")
        }
        model::Evaluator::Classical => Ok(Evaluator::Classical),
        model::Evaluator::Moe => match (&player.network, &files.network) {
            (_, Some(path)) => Network::load(path).map(Evaluator::Moe).map_err(Refusal::of_run),
            (Some(_), None) => refuse!(Worker, "the network of {} is not on this machine; give its file", player.name),
            (None, None) => Network::built_in().map(Evaluator::Moe).ok_or_else(|| {
                Refusal::new(Blame::Worker, "this worker was built without the network; use a usual build")
            }),
        },
    }
}

fn limits(budget: &Budget) -> Limits {
    Limits {
        nodes: budget.nodes,
        depth: budget.depth.map(|depth| depth.try_into().unwrap_or(u8::MAX)),
        move_time: budget.move_time,
        clock: budget.clock.map(|clock| Clock {
            remaining: clock.remaining,
            increment: clock.increment,
            moves_to_go: clock.moves_to_go,
        }),
    }
}
