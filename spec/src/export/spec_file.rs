//! Writes a stored run as a spec that plays it again, on a machine that has its files at the same paths.

use opposition_model::stats::{Model, Sprt};
use opposition_model::{Engine, Kind, MatchupId, Memory, Player, Run, Search, Source, Tunable, Tune};
use opposition_optimiser::{Method, Parameter, Scale};
use serde_json::{Value, json};

use crate::{PlaySettings, SpecError};

pub fn spec_file(run: &Run) -> Result<String, SpecError> {
    let mut file = json!({
        "format": 1,
        "name": run.name,
        "seed": run.origin.given_seed.unwrap_or(run.seed),
        "priority": run.priority,
        "games": run.games,
        "book_part": run.origin.book_part,
    });
    merge(&mut file, run.sprt().map(sprt).unwrap_or_default());
    merge(&mut file, json!({ "play": play(run)?, "engine": engine(run, 0)? }));
    match &run.kind {
        Kind::Tune(tune) => merge(&mut file, tuning(run, tune)),
        Kind::Match(_) => merge(&mut file, json!({ "opponent": engine(run, 1)? })),
        Kind::Parts(_) => return Err(SpecError::new("no spec describes the parts of a range; use `test --each`")),
        Kind::SelfPlay(_) => return Err(SpecError::new("no spec describes self-play; use `data generate`")),
    }
    let text = toml::to_string(&without_nulls(file)).map_err(SpecError::from_other)?;
    let has_avoided = run.book().is_some_and(|book| book.avoided.is_some());
    // `from` gives a tune the same list again.
    let avoids_again = run.tune().is_some() && run.origin.rerun_of.is_none();
    let remark = if has_avoided && !avoids_again {
        "# Unlike the run, this may play openings that earlier runs have had.\n"
    } else {
        ""
    };
    Ok(format!("{remark}{text}"))
}

fn sprt(sprt: Sprt) -> Value {
    let (alpha, beta) = sprt.error_rates();
    let model = if sprt.model() == Model::Logistic { "logistic" } else { "normalised" };
    json!({ "sprt": [sprt.elo0(), sprt.elo1()], "model": model, "alpha": alpha, "beta": beta })
}

fn tuning(run: &Run, tune: &Tune) -> Value {
    let switches = match tune.method {
        Method::Classic { opposition, history } => Some((opposition, history)),
        Method::Guided | Method::Spsa => None,
    };
    let rows = tune.parameters.iter().map(|tunable| (tunable.name.clone(), parameter_row(tunable)));
    json!({
        "for": is_for_a_target(run).then(|| run.limit.label()),
        "optimiser": tune.method.name(),
        "opposition": switches.map(|(opposition, _)| opposition),
        "history": switches.map(|(_, history)| history),
        "window": tune.window,
        "verify": tune.verify_games,
        "verify_at": unless_empty(&run.origin.verify_at),
        "progress_matches": tune.progress_pairs > 0,
        "from": tune.from,
        "memory": match &tune.memory {
            Memory::Nothing => Value::Null,
            Memory::Wanted => true.into(),
            Memory::Drawn(drawn) => json!(drawn),
        },
        "parameters": Value::Object(rows.collect()),
    })
}

fn parameter_row(Tunable { parameter, scale, words }: &Tunable) -> Value {
    let Parameter { start, min, max, integer, c_end, r_end, .. } = *parameter;
    if let Some(words) = words {
        return json!({ "start": words[start as usize], "r_end": r_end });
    }
    json!({
        "type": if integer { "int" } else { "float" },
        "scale": Some(scale).filter(|&&scale| scale != Scale::Linear),
        "start": start,
        "min": min,
        "max": max,
        "c_end": c_end,
        "r_end": r_end,
    })
}

fn is_for_a_target(run: &Run) -> bool {
    run.tune().is_some_and(|tune| tune.search != Search::AtOneLimit)
}

fn has_one_limit(run: &Run) -> bool {
    let [first, second] = run.limits(MatchupId::FIRST);
    first == second
}

fn play(run: &Run) -> Result<Value, SpecError> {
    let adjudication = run.rules.adjudication;
    let names_limit = has_one_limit(run) && !is_for_a_target(run);
    let mut table = json!({
        "tc": names_limit.then(|| run.label(MatchupId::FIRST)),
        "book": run.book().map(|_| known_path(&run.origin.book, "book")).transpose()?,
        "resign": adjudication.resign.map_or(false.into(), |rule| json!(rule)),
        "draw": adjudication.draw.map_or(false.into(), |rule| json!(rule)),
        "syzygy_pieces": adjudication.syzygy_pieces,
    });
    let mut settings = PlaySettings::of(run);
    settings.time_margin_ms = settings.time_margin_ms.filter(|_| run.has_timed_games());
    merge(&mut table, json!(settings));
    Ok(table)
}

/// `side` is 0 for the first player.
fn engine(run: &Run, side: usize) -> Result<Value, SpecError> {
    let player = &run.players[side];
    let options = player.options.iter().map(|option| (option.name.clone(), option.value.as_str().into()));
    let mut table = json!({
        "name": player.name,
        "net": player.network.as_ref().map(|_| known_path(&run.origin.networks[side], "network")).transpose()?,
        "tc": (!has_one_limit(run)).then(|| run.limits(MatchupId::FIRST)[side].label()),
    });
    merge(&mut table, program(player)?);
    merge(&mut table, json!({ "options": Value::Object(options.collect()) }));
    Ok(table)
}

fn program(player: &Player) -> Result<Value, SpecError> {
    let uci = match &player.engine {
        Engine::Builtin { evaluator, .. } => return Ok(json!({ "eval": evaluator })),
        Engine::Policy { .. } => {
            return Err(SpecError::new("no spec describes the move predictor; use `match policy …`"));
        }
        Engine::Uci(uci) => uci,
    };
    let mut table = match &uci.source {
        Source::Binary(binary) => json!({ "command": binary.path, "dir": binary.dir }),
        Source::Git(git) => json!({
            "git": git.url,
            "rev": git.commit,
            "bench": git.bench,
            "dir": git.dir,
            "make": unless_empty(&git.make),
            "committed_net": git.committed_network,
        }),
    };
    let further = json!({ "restart": uci.restart.then_some(true), "args": unless_empty(&uci.args), "nps": player.nps });
    merge(&mut table, further);
    Ok(table)
}

fn unless_empty(words: &[String]) -> Option<&[String]> {
    Some(words).filter(|words| !words.is_empty())
}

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
