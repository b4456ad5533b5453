//! A tune's engine, as an opponent on the board.

use opposition_core::Evaluator;
use opposition_model::status::{ParameterStatus, Status};
use opposition_model::{self as model, Engine, Run, Setting};

/// Whether the board can play with a run's values.
pub(crate) fn is_playable(run: &Run) -> bool {
    evaluator_of(run).is_ok()
}

/// The engine that a run tunes, with the values that it has reached. `status` must have its detail.
pub fn tuned_engine(run: &Run, status: &Status) -> Result<opposition_board::Engine, String> {
    let refuse = |why| format!("run {} {why}; choose a tune of the built-in engine", status.run);
    let evaluator = match evaluator_of(run).map_err(refuse)? {
        model::Evaluator::Classical => Evaluator::Classical,
        model::Evaluator::Moe => Evaluator::default(),
    };
    let tuned = |parameter: &ParameterStatus| Setting::new(&parameter.name, parameter.value.to_string());
    let mut options = run.players[0].options.clone();
    options.extend(status.parameters().iter().map(tuned));
    let params = opposition_play::builtin_params(&options).map_err(|error| error.to_string())?;
    Ok(opposition_board::Engine::new(params, evaluator))
}

/// That of the player that a run tunes, or why the board cannot be that player.
fn evaluator_of(run: &Run) -> Result<model::Evaluator, &'static str> {
    run.tune().ok_or("is a match")?;
    let [player, _] = &run.players;
    match player.engine {
        Engine::Builtin { .. } if player.network.is_some() => Err("has a network of its own"),
        Engine::Builtin { evaluator, .. } => Ok(evaluator),
        Engine::Policy { .. } | Engine::Uci(_) => Err("tunes another engine"),
    }
}
