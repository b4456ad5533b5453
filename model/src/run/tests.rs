use serde_json::{Value, json};

use super::*;
use crate::{Engine, Evaluator, MatchupId};

/// A stored run with every field set. One that is renamed could no longer be read.
fn every_field() -> Value {
    serde_json::from_str(include_str!("every-field.json")).unwrap()
}

fn with(pointer: &str, value: Value) -> Result<Run, RunError> {
    let mut stored = every_field();
    *stored.pointer_mut(pointer).expect(pointer) = value;
    Run::from_json(&stored.to_string())
}

fn tune() -> Run {
    Run::from_json(&every_field().to_string()).unwrap()
}

#[test]
fn a_stored_run_reads_back_whole() {
    assert_eq!(serde_json::from_str::<Value>(&tune().to_json()).unwrap(), every_field());
    for kind in [json!({ "match": { "sprt": null } }), json!({ "self_play": { "data_format": "viriformat" } })] {
        assert_eq!(json!(with("/kind", kind.clone()).unwrap().kind), kind);
    }
    let needs = tune().needs();
    assert_eq!((needs.cpu_features, needs.systems), (vec!["avx2".into()], vec!["windows".into()]));
}

#[test]
fn an_unknown_setting_or_format_is_refused() {
    for place in ["", "/rules", "/players/0", "/kind/tune", "/kind/tune/search/ladder/cheaper_rungs/0"] {
        let mut newer = every_field();
        newer.pointer_mut(place).unwrap()["later"] = 1.into();
        assert!(Run::from_json(&newer.to_string()).is_err(), "{place}");
    }
    assert!(with("/format", 3.into()).unwrap_err().to_string().contains("upgrade opposition"));
}

#[test]
fn impossible_content_is_refused() {
    for (pointer, value) in [
        ("/games", json!(0)),
        ("/games", json!(1002)),
        ("/name", json!("a\nb")),
        ("/limit", json!({})),
        ("/limit/nodes", json!(0)),
        ("/players/0/own_limit", json!({ "nodes": 5 })),
        ("/players/0/network/sha256", json!("../x")),
        ("/openings/book/reserved", json!(900)),
        ("/kind/tune/method", json!("spsa")),
        ("/kind/tune/window", json!(0)),
        ("/kind/tune/parameters", json!([])),
        ("/kind/tune/parameters/0/min", json!(0.0)),
        ("/kind/tune/parameters/0/min", json!(5000.0)),
        ("/kind/tune/parameters/1/max", json!(1e14)),
        ("/kind/tune/parameters/1/words", json!(["Narrow"])),
        ("/kind/tune/search/ladder/cheaper_rungs/0/ratio", json!(0)),
        ("/kind/tune/search/ladder/cheaper_rungs/0/ratio", json!(1)),
        ("/kind/tune/further_verifications/0/cost", json!(0.0)),
    ] {
        assert!(with(pointer, value.clone()).is_err(), "{pointer}: {value}");
    }
}

#[test]
fn a_run_from_any_client_loses_its_credentials() {
    let run = with("/players/1/engine/uci/source/git/url", json!("https://ann:secret@example.org/engine"));
    assert_eq!(run.unwrap(), tune());
}

#[test]
fn the_matchups_are_the_runs_own_then_the_rungs_then_the_verifications() {
    let run = tune();
    let further: Vec<_> = run.matchups().skip(1).map(|matchup| (matchup.label(), matchup.cost)).collect();
    assert_eq!(further, [("N=1250".into(), 0.25), ("N=40000".into(), 8.0)]);
    let fresh: Vec<_> = run.fresh_matches().iter().map(|fresh| (fresh.matchup.0, fresh.most_pairs)).collect();
    assert_eq!(fresh, [(0, 100), (2, 20)]);
    assert!(run.has_matchup(MatchupId(2)) && !run.has_matchup(MatchupId(3)));
}

#[test]
fn a_run_is_played_only_by_the_rules_that_it_began_with() {
    assert_eq!(tune().why_unplayable(9), None);
    assert_eq!(with("/arbiter_version", 1.into()).unwrap().why_unplayable(9), Some(Unplayable::Arbiter));
    let message = with("/kind/tune/optimiser_version", 1.into()).unwrap().unplayable_message(4, 9).unwrap();
    assert!(["optimiser", "tune --from 4", "rerun 4"].iter().all(|words| message.contains(words)), "{message}");

    let mut built_in = tune();
    built_in.players[1].engine = Engine::Builtin { evaluator: Evaluator::Moe, signature: 9 };
    assert_eq!([9, 10].map(|signature| built_in.why_unplayable(signature)), [None, Some(Unplayable::BuiltInEngine)]);
}

#[test]
fn a_tune_continues_by_the_names_of_its_parameters_and_words() {
    let number = |name| json!({ "name": name, "start": 5.0, "min": 0.0, "max": 900.0, "integer": true });
    let style = json!({ "name": "style", "start": 0.0, "min": 0.0, "max": 2.0, "integer": true, "scale": "choice",
                        "words": ["Wide", "Odd", "Narrow"] });
    let starts = |parameters: Value, values: &[f64]| {
        let earlier = with("/kind/tune/parameters", parameters).unwrap();
        let run = tune().continuing(&earlier, values.iter().copied())?;
        assert_eq!((run.seed == 5, run.origin.given_seed), (false, Some(5)));
        Ok::<Vec<f64>, RunError>(run.parameters().iter().map(|tunable| tunable.start).collect())
    };
    assert_eq!(starts(json!([style, number("Gone"), number("MARGIN")]), &[0.0, 7.0, 20.4]).unwrap(), [20.0, 1.0]);
    assert_eq!(starts(json!([style]), &[1.0]).unwrap(), [140.0, 0.0]);
    assert_eq!(starts(json!([number("Margin")]), &[800.0]).unwrap(), [300.0, 0.0]);
    assert!(starts(json!([number("Gone")]), &[7.0]).unwrap_err().to_string().contains("other parameters"));
}

#[test]
fn a_tune_of_version_2_goes_on_only_where_its_rules_still_hold() {
    let mut tune = tune().tune().unwrap().clone();
    tune.optimiser_version = 2;
    assert!(tune.ratios().is_some() && !tune.has_these_rules());
    let with_step = |c_end| {
        let parameter = opposition_optimiser::Parameter { max: 1000.0, c_end, ..Default::default() };
        let parameters = vec![Tunable { parameter, scale: opposition_optimiser::Scale::Linear, words: None }].into();
        Tune { search: Search::AtOneLimit, parameters, ..tune.clone() }.has_these_rules()
    };
    assert_eq!([None, Some(50.0), Some(5.0)].map(with_step), [true, true, false]);
}
