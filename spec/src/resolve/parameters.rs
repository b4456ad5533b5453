//! Which parameters a run tunes.

use std::collections::HashSet;

use opposition_core::Preset;
use opposition_model::{Setting, Tunable, Tune};

use super::player::Prepared;
use crate::draft::parameter::ParameterDraft;
use crate::error::ensure;
use crate::{Draft, EngineKind, KindDraft, SpecError};

const MOST_WARNINGS_OF_A_KIND: usize = 5;

/// The preset in force: with nothing to tune, the built-in engine tunes its piece values or its network's.
pub(super) fn preset(draft: &Draft) -> Option<Preset> {
    let (tune, engine) = (draft.tune()?, &draft.engine);
    let is_bare = tune.parameters.rows.is_empty() && engine.kind == EngineKind::Builtin;
    let wants_network = engine.evaluator.as_deref() == Some("moe") || engine.network.is_some();
    tune.preset.or(is_bare.then_some(if wants_network { Preset::Moe } else { Preset::Material }))
}

/// The tuned parameters. Their fixed options become their starts, and are taken from the player.
pub(super) fn take(draft: &Draft, tuned: &mut Prepared, warnings: &mut Vec<String>) -> Result<Vec<Tunable>, SpecError> {
    let named = match &draft.kind {
        KindDraft::Tune(tune) => &tune.parameters.rows,
        KindDraft::StoredTune(tune) => return of_stored_tune(draft, tune, tuned),
        KindDraft::Match { .. } | KindDraft::SelfPlay(_) => return Ok(Vec::new()),
    };
    let rows = match preset(draft) {
        Some(preset) => with_preset(preset, is_on_a_clock(draft), named.clone(), &tuned.player.options),
        None => named.clone(),
    };
    ensure(!rows.is_empty(), "there is nothing to tune; name the engine's options with --params FILE")?;
    let tunables = tuned.options.parameters(&rows, &tuned.player.options)?;
    let outside = named.iter().filter_map(|row| tuned.options.warning_of_default_outside(row));
    warnings.extend(outside.take(MOST_WARNINGS_OF_A_KIND));
    let names: HashSet<_> = tunables.iter().map(|tunable| &tunable.name).collect();
    tuned.player.options.retain(|option| !names.contains(&option.name));
    Ok(tunables)
}

fn of_stored_tune(draft: &Draft, tune: &Tune, tuned: &Prepared) -> Result<Vec<Tunable>, SpecError> {
    let number = draft.sources.stored.as_ref().and_then(|stored| stored.number).unwrap_or_default();
    for name in draft.engine.settings.iter().map(|setting| &setting.name) {
        ensure(
            !tune.parameters.iter().any(|parameter| parameter.name.eq_ignore_ascii_case(name)),
            format!("run {number} tunes {name}, so --option cannot fix it; start a new tune without that parameter"),
        )?;
    }
    Ok(tune.parameters.iter().filter(|tunable| !tuned.options.is_retired(&tunable.name)).cloned().collect())
}

fn is_on_a_clock(draft: &Draft) -> bool {
    let target = draft.tune().and_then(|tune| tune.target);
    target.or(draft.engine.limit).or(draft.limit).is_some_and(|limit| limit.clock.is_some())
}

/// The rows of a preset that the games can measure, with those of `own` in their place or after them.
fn with_preset(preset: Preset, has_clock: bool, own: Vec<ParameterDraft>, settings: &[Setting]) -> Vec<ParameterDraft> {
    let mut rows: Vec<ParameterDraft> = Vec::new();
    for row in preset.parameters().into_iter().filter(|row| has_clock || !row.needs_a_clock()) {
        // A value that the engine is given, such as an earlier tune's, is where this one starts.
        let given = settings.iter().rfind(|setting| setting.name.eq_ignore_ascii_case(row.name));
        let start = given.and_then(|setting| setting.value.parse().ok()).unwrap_or(row.start);
        rows.push(ParameterDraft {
            name: row.name.to_owned(),
            start: Some(start.into()),
            min: Some(row.min.min(start).into()),
            max: Some(row.max.max(start).into()),
            ..ParameterDraft::default()
        });
    }
    rows.retain(|row| own.iter().all(|own| !own.name.eq_ignore_ascii_case(&row.name)));
    rows.extend(own);
    rows
}
