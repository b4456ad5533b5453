//! A stored run, played again.

use opposition_model::{Engine, Kind, Limit, MatchupId, Origin, Setting};
use opposition_optimiser::Parameter;

use super::limits::{toy, with_book};
use super::*;

fn rerun(earlier: &Run, change: impl FnOnce(&mut Draft)) -> Result<Run, SpecError> {
    let mut draft = Draft::rerun(7, earlier);
    change(&mut draft);
    Ok(resolve_draft(&draft)?.run)
}

#[test]
fn a_rerun_differs_in_nothing_but_its_seed() {
    let self_play = Draft::self_play("builtin,nodes=80".parse().unwrap(), SelfPlayDraft::default());
    for earlier in [
        spec("sprt = [0, 5]\nalpha = 0.1\nopponent = { tc = 'D=3', options.rook = 400 }"),
        spec("play.tc = '1+0'\nplay.reference_nps = 0\nplay.time_margin_ms = 7\nplay.draw = false\n[opponent]"),
        toy("for = 'N=20000'\nverify_at = ['1+0.01']\nengine.nps = 900"),
        toy("optimiser = 'spsa'"),
        with_book(40, "games = 50\nverify = 20\nbook_part = [1, 2]").run,
        resolve_draft(&self_play).unwrap().run,
    ] {
        let again = rerun(&earlier, |_| {}).unwrap();
        assert_ne!(again.seed, earlier.seed);
        let origin = Origin { rerun_of: Some(7), ..earlier.origin.clone() };
        assert_eq!(again, Run { seed: again.seed, origin, ..earlier });
    }
}

#[test]
fn a_rerun_takes_another_limit_and_other_options() {
    let earlier = spec("engine.options = { rook = 400, knight = 300 }\nopponent.tc = 'D=3'");
    let again = rerun(&earlier, |draft| {
        draft.set_limit("1+0".parse().unwrap());
        draft.set_option_of_all("Rook", "500").unwrap();
    });
    let again = again.unwrap();
    assert_eq!(again.label(MatchupId::FIRST), "1");
    assert!(!again.deterministic && again.rules.reference_nps.is_some());
    assert_eq!(again.players[0].options, [Setting::new("knight", "300"), Setting::new("rook", "500")]);

    let refusal = rerun(&spec("for = 'N=2400'"), |draft| draft.set_limit(Limit::of_nodes(9))).unwrap_err();
    assert!(refusal.to_string().contains("several limits"), "{refusal}");
}

#[test]
fn a_run_that_this_build_cannot_play_is_rerun_as_one_that_it_can() {
    let playable = spec("seed = 3");
    let mut earlier = playable.clone();
    earlier.arbiter_version = 1;
    for player in &mut earlier.players {
        let Engine::Builtin { signature, .. } = &mut player.engine else { panic!("it is the built-in engine") };
        *signature += 1;
        player.options.push(Setting::new("history_threats", "0"));
    }
    let Kind::Tune(tune) = &mut earlier.kind else { panic!("it is a tune") };
    tune.optimiser_version = 1;
    let retired = Parameter { name: "history_threats".into(), max: 1.0, integer: true, ..Parameter::default() };
    tune.parameters = [&tune.parameters[..], &[retired.into()]].concat().into();

    let again = rerun(&earlier, |draft| draft.seed = Some(3)).unwrap();
    assert_eq!(again.why_unplayable(opposition_play::core().signature), None);
    assert_eq!(Run { origin: playable.origin.clone(), ..again }, playable);
}
