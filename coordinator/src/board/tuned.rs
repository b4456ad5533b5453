//! A tune's engine, as an opponent on the board.

use opposition_board::Engine;
use opposition_core::Evaluator;
use opposition_proto::{Builtin, Player, Setting, player};
use opposition_spec::definition::Definition;
use opposition_spec::status::{ParameterStatus, RunStatus};

/// Whether the board can play with a run's values.
pub(crate) fn is_playable(definition: &Definition) -> bool {
    tuned_player(definition).is_ok()
}

/// The engine that a run tunes, with the values that it has reached.
pub(super) fn engine(definition: &Definition, status: &RunStatus) -> Result<Engine, String> {
    let run = status.progress.run;
    let (player, builtin) =
        tuned_player(definition).map_err(|why| format!("run {run} {why}; choose a tune of the built-in engine"))?;
    let tuned =
        |parameter: &ParameterStatus| Setting { name: parameter.name.clone(), value: parameter.value.to_string() };
    let settings: Vec<Setting> = player.settings.iter().cloned().chain(status.parameters.iter().map(tuned)).collect();
    let params = opposition_play::builtin_params(&settings).map_err(|error| error.to_string())?;
    let evaluator = if builtin.evaluator == "classical" { Evaluator::Classical } else { Evaluator::default() };
    Ok(Engine::new(params, evaluator))
}

/// The player that a run tunes, or why the board cannot be that player.
fn tuned_player(definition: &Definition) -> Result<(&Player, &Builtin), &'static str> {
    definition.tune().ok_or("is a match")?;
    let [player, _] = &definition.players;
    match &player.engine {
        Some(player::Engine::Builtin(_)) if player.network.is_some() => Err("has a network of its own"),
        Some(player::Engine::Builtin(builtin)) => Ok((player, builtin)),
        _ => Err("tunes another engine"),
    }
}
