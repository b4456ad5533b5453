//! Chooses the built-in engine's evaluator.

use opposition_core::Preset;
use opposition_core::moe::Network;
use opposition_model::Evaluator;

use crate::{EngineDraft, SpecError};

/// What a run says of parameters, from which the evaluator follows.
pub(super) struct ParameterNames<'a> {
    pub tuned: Vec<&'a str>,
    /// By either built-in player that names no evaluator, so that `builtin,values=F` meets its own defaults.
    pub set: Vec<&'a str>,
}

/// The network plays, unless the draft says otherwise or the run speaks of the classical evaluator's parameters.
pub(super) fn choose_evaluator(
    draft: &EngineDraft,
    ParameterNames { tuned, set }: &ParameterNames,
) -> Result<Evaluator, SpecError> {
    let names_of = |preset: Preset| preset.parameters().into_iter().map(|parameter| parameter.name);
    let is_classical = |name: &str| names_of(Preset::Eval).chain(["pawn"]).any(|own| own.eq_ignore_ascii_case(name));
    let is_moe = |name: &str| names_of(Preset::Moe).any(|own| own.eq_ignore_ascii_case(name));
    let mut named = set.iter().chain(tuned).copied();
    let lacks_network = draft.network.is_none() && Network::built_in().is_none();
    let usual = if lacks_network || (draft.network.is_none() && named.any(is_classical)) { "classical" } else { "moe" };
    let chosen = draft.evaluator.as_deref().unwrap_or(usual);
    let (ignored, other) = match (chosen, &draft.network) {
        ("classical", None) => (tuned.iter().find(|name| is_moe(name)), "moe"),
        ("classical", Some(_)) => return Err(SpecError::new("the classical evaluator takes no network; remove `net`")),
        ("moe", _) if lacks_network => return Err(SpecError::new("this build has no network; give one with `net`")),
        ("moe", network) => {
            network.as_deref().map(Network::load).transpose().map_err(SpecError::from_other)?;
            (tuned.iter().find(|name| is_classical(name)), "classical")
        }
        (other, _) => return Err(SpecError::new(format!("there is no evaluator `{other}`; choose moe or classical"))),
    };
    if let Some(name) = ignored {
        return Err(SpecError::new(format!(
            "the {chosen} evaluator ignores `{name}`, so it cannot be tuned; tune other parameters, or use --eval {other}"
        )));
    }
    chosen.parse().map_err(SpecError::from_other)
}
