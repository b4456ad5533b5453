//! The embedded engine as a player.

use opposition_core::moe::Network;
use opposition_core::{Clock, Edition, Evaluator, Game, Limits, Params, Searcher};
use opposition_proto::{Blame, Builtin, Player, Setting, Terms, Tuned};

use super::player::Reply;
use crate::budget::Budget;
use crate::error::refuse;
use crate::uci::Score;
use crate::{PlayerFiles, SetupError};

/// The built-in engine's defaults with these settings applied, each rounded to a whole number.
///
/// ```
/// let settings = [opposition_proto::Setting { name: "Knight".into(), value: "299.6".into() }];
/// assert_eq!(opposition_play::builtin_params(&settings)?.get("knight"), Some(300));
/// # Ok::<(), opposition_play::SetupError>(())
/// ```
pub fn builtin_params(settings: &[Setting]) -> Result<Params, SetupError> {
    with_settings(Params::default(), settings)
}

fn with_settings(mut params: Params, settings: &[Setting]) -> Result<Params, SetupError> {
    for Setting { name, value } in settings {
        let Some(number) = value.trim().parse::<f64>().ok().filter(|number| number.is_finite()) else {
            refuse!(Run, "{name} = {value:?} is not a number");
        };
        params.set(name, number.round() as i32).map_err(SetupError::of_run)?;
    }
    Ok(params)
}

/// The edition that a run began with. Its coordinator gives it only to workers that have that one.
pub(crate) fn edition(terms: &Terms) -> Edition {
    Edition::all().find(|edition| edition.signature() == terms.built_in_bench).unwrap_or_default()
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
    pub fn new(
        player: &Player,
        builtin: &Builtin,
        files: &PlayerFiles,
        tuned: &[Tuned],
        edition: Edition,
    ) -> Result<Self, SetupError> {
        let base = with_settings(edition.params(), &player.settings)?;
        let index_of = |Tuned { name, .. }: &Tuned| {
            Params::index_of(name)
                .ok_or_else(|| SetupError::of_run(format!("the built-in engine has no parameter `{name}`")))
        };
        let tuned_indices = tuned.iter().map(index_of).collect::<Result<_, _>>()?;
        let evaluator = evaluator(player, builtin, files, edition)?;
        let hash_kib = Searcher::hash_kib_for(&limits(&Budget::unscaled(&player.limit.unwrap_or_default())));
        let searcher = Searcher::new(&base, evaluator.clone(), hash_kib);
        Ok(Self { searcher, evaluator, hash_kib, base, tuned_indices })
    }

    pub fn new_game(&mut self, values: &[f64], budget: &Budget) -> Result<(), SetupError> {
        let mut params = self.base.clone();
        for (&index, value) in self.tuned_indices.iter().zip(values) {
            params.set_at(index, value.round() as i32).map_err(SetupError::of_run)?;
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

    pub fn think(&mut self, game: &Game, budget: &Budget) -> Reply {
        let result = self.searcher.search(game, &limits(budget));
        Reply {
            best: result.best.expect("the game is not over"),
            score: result.score.centipawns().map(Score::Centipawns).or(result.score.mate_in().map(Score::MateIn)),
            depth: result.depth.into(),
        }
    }
}

pub(crate) fn evaluator(
    player: &Player,
    builtin: &Builtin,
    files: &PlayerFiles,
    edition: Edition,
) -> Result<Evaluator, SetupError> {
    match builtin.evaluator.as_str() {
        "classical" if player.network.is_some() || files.network.is_some() => {
            refuse!(Run, "the classical evaluator takes no network; leave it out")
        }
        "classical" => Ok(Evaluator::Classical),
        "moe" => match (&player.network, &files.network) {
            (_, Some(path)) => Network::load(path).map(Evaluator::Moe).map_err(SetupError::of_run),
            (Some(_), None) => refuse!(Worker, "the network of {} is not on this machine; give its file", player.name),
            (None, None) => edition.network().map(Evaluator::Moe).ok_or_else(|| {
                SetupError::new(Blame::Worker, "this worker was built without the network; use a usual build")
            }),
        },
        unknown => {
            refuse!(Worker, "this worker has no evaluator {unknown:?}; use `moe` or `classical`, or update the worker")
        }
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
