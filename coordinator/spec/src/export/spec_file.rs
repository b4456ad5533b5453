//! Writes a stored run as a spec that plays it again, on a machine that has its files at the same paths.

use opposition_optimiser::stats::{Model, Sprt};
use opposition_optimiser::{Method, Parameter, Scale};
use opposition_proto::player::Engine;
use opposition_proto::{Player, PlayerTerms, Uci, uci};
use serde_json::{Value, json};

use crate::definition::{Definition, Kind, LimitId, Search, Tune};
use crate::{SpecError, limit};

pub fn spec_file(definition: &Definition) -> Result<String, SpecError> {
    let spec = definition.spec();
    let provenance = &spec.provenance;
    let mut file = json!({
        "format": 1,
        "name": spec.name,
        "seed": provenance.given_seed.unwrap_or(spec.seed),
        "priority": spec.priority,
        "games": spec.games,
        "book_part": provenance.book_part,
    });
    merge(&mut file, spec.sprt.map(sprt).unwrap_or_default());
    merge(&mut file, json!({ "play": play(definition)?, "engine": engine(definition, 0)? }));
    match &definition.kind {
        Kind::Tune(tune) => merge(&mut file, tuning(definition, tune)),
        Kind::Match(_) => merge(&mut file, json!({ "opponent": engine(definition, 1)? })),
        Kind::SelfPlay => return Err(SpecError::new("no spec describes self-play; use `data generate`")),
    }
    let text = toml::to_string(&without_nulls(file)).map_err(SpecError::from_other)?;
    // `from` gives a tune the same list again.
    let has_avoided =
        definition.tuned_on_before().is_some() && (definition.tune().is_none() || provenance.rerun_of.is_some());
    let remark =
        if has_avoided { "# Unlike the run, this may play openings that earlier runs have had.\n" } else { "" };
    Ok(format!("{remark}{text}"))
}

fn sprt(sprt: Sprt) -> Value {
    let (alpha, beta) = sprt.error_rates();
    let model = if sprt.model() == Model::Logistic { "logistic" } else { "normalised" };
    json!({ "sprt": [sprt.elo0(), sprt.elo1()], "model": model, "alpha": alpha, "beta": beta })
}

fn tuning(definition: &Definition, tune: &Tune) -> Value {
    let switches = match tune.config.method {
        Method::Classic { opposition, history } => Some((opposition, history)),
        Method::Guided | Method::Spsa => None,
    };
    let words = definition.words();
    let row = |(index, parameter): (usize, &Parameter)| {
        let Parameter { start, min, max, c_end, r_end, .. } = parameter;
        let kind = if parameter.integer { "int" } else { "float" };
        let scale = Some(definition.scale(index)).filter(|&scale| scale != Scale::Linear);
        let row = match words[index] {
            Some(words) => json!({ "start": words[*start as usize], "r_end": r_end }),
            None => json!({
                "type": kind, "scale": scale, "start": start, "min": min, "max": max, "c_end": c_end, "r_end": r_end
            }),
        };
        (parameter.name.clone(), row)
    };
    json!({
        "for": is_for_a_target(definition).then(|| &definition.limit(LimitId::OWN).label),
        "optimiser": tune.config.method.name(),
        "optimiser_revision": (!tune.is_revised).then_some(1),
        "opposition": switches.map(|(opposition, _)| opposition),
        "history": switches.map(|(_, history)| history),
        "window": tune.config.window,
        "verify": 2 * tune.verifications[0].most_pairs,
        "verify_at": Some(&definition.spec().provenance.verify_at).filter(|words| !words.is_empty()),
        "progress_matches": tune.progress_pairs > 0,
        "from": tune.from,
        "parameters": Value::Object(definition.parameters().iter().enumerate().map(row).collect()),
    })
}

fn is_for_a_target(definition: &Definition) -> bool {
    definition.tune().is_some_and(|tune| tune.search != Search::AtOneLimit)
}

fn has_one_limit(definition: &Definition) -> bool {
    definition.players[0].limit == definition.players[1].limit
}

fn play(definition: &Definition) -> Result<Value, SpecError> {
    let spec = definition.spec();
    let is_timed = definition.limits.iter().any(|limit| limit.is_timed);
    let rules = spec.rules.adjudication.unwrap_or_default();
    let names_limit = has_one_limit(definition) && !is_for_a_target(definition);
    Ok(json!({
        "tc": names_limit.then(|| &definition.limit(LimitId::OWN).label),
        "book": spec.book.as_ref().map(|_| known_path(&spec.provenance.book, "book")).transpose()?,
        "resign": rules.resign.map_or(false.into(), |rule| json!(rule)),
        "draw": rules.draw.map_or(false.into(), |rule| json!(rule)),
        "syzygy_pieces": Some(rules.syzygy_pieces).filter(|&pieces| pieces > 0),
        "time_margin_ms": is_timed.then_some(spec.rules.time_margin_ms),
        "reference_nps": Some(spec.rules.reference_nps).filter(|&nps| nps > 0 || spec.has_clocks_without_nps()),
        "keep_all_games": spec.keep_all_games,
        "cpu_features": Some(&spec.additions.terms.cpu_features).filter(|features| !features.is_empty()),
    }))
}

/// `side` is 0 for the first player.
fn engine(definition: &Definition, side: usize) -> Result<Value, SpecError> {
    let spec = definition.spec();
    let player = &definition.players[side];
    let all_terms = &spec.additions.terms;
    let terms = [&all_terms.first, &all_terms.second][side].clone().unwrap_or_default();
    let options = player.settings.iter().map(|setting| (setting.name.clone(), setting.value.as_str().into()));
    let mut table = json!({
        "name": player.name,
        "net": player.network.as_ref().map(|_| known_path(&spec.provenance.networks[side], "network")).transpose()?,
        "tc": player.limit.filter(|_| !has_one_limit(definition)).map(|limit| limit::label(&limit)),
    });
    merge(&mut table, program(player, &terms)?);
    merge(&mut table, json!({ "options": Value::Object(options.collect()) }));
    Ok(table)
}

fn program(player: &Player, terms: &PlayerTerms) -> Result<Value, SpecError> {
    let (source, restart) = match &player.engine {
        Some(Engine::Builtin(builtin)) => return Ok(json!({ "eval": builtin.evaluator })),
        Some(Engine::Uci(Uci { source: Some(source), restart })) => (source, restart),
        _ => return Err(SpecError::new("no spec describes the move predictor; use `match policy …`")),
    };
    let mut table = match source {
        uci::Source::Binary(binary) => json!({ "command": binary.path }),
        uci::Source::Git(git) => json!({ "git": git.url, "rev": git.revision, "bench": git.bench }),
    };
    let further = json!({
        "restart": restart.then_some(true),
        "args": Some(&terms.args).filter(|words| !words.is_empty()),
        "dir": Some(&terms.dir).filter(|dir| !dir.is_empty()),
        "make": Some(&terms.make).filter(|words| !words.is_empty()),
        "committed_net": Some(&terms.committed_network).filter(|path| !path.is_empty()),
        "nps": Some(terms.nps).filter(|&nps| nps > 0),
    });
    merge(&mut table, further);
    Ok(table)
}

/// The first release kept only the hash of a file.
fn known_path(path: &Option<String>, what: &str) -> Result<String, SpecError> {
    path.clone().ok_or_else(|| SpecError::new(format!("the run does not say where its {what} was; use `rerun`")))
}

fn merge(object: &mut Value, more: Value) {
    if let (Value::Object(object), Value::Object(more)) = (object, more) {
        object.extend(more);
    }
}

/// TOML has no null. A key that is left out means the same.
fn without_nulls(value: Value) -> Value {
    let Value::Object(members) = value else { return value };
    let present = members.into_iter().filter(|(_, member)| !member.is_null());
    Value::Object(present.map(|(key, member)| (key, without_nulls(member))).collect())
}
