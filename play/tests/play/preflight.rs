//! What is found before the first game.

use std::path::{Path, PathBuf};

use opposition_model::{Limit, Player};
use opposition_play::preflight::{Candidate, Findings, PreflightError, Range, Remedies, Trial};
use opposition_play::uci::{Launch, OptionKind};

use crate::misbehaving;
use crate::support::*;

fn range(name: &str, min: f64, max: f64) -> Range {
    Range { name: name.into(), start: ((min + max) / 2.0).round(), min, max, integer: true }
}

fn depth(depth: u32) -> Option<Limit> {
    Some(Limit { depth: Some(depth), ..Limit::default() })
}

fn check_fault(fault: &str, limit: Option<Limit>) -> Result<Findings, PreflightError> {
    let player = Player { own_limit: limit, ..external(&[("Fault", fault)]) };
    check(misbehaving::engine(), None, &player, &[range("knight", 100.0, 900.0)], false)
}

fn limit_of(player: &Player) -> Limit {
    player.own_limit.unwrap_or(Limit::of_nodes(100))
}

fn check(
    program: &Path,
    network: Option<&Path>,
    player: &Player,
    parameters: &[Range],
    chess960: bool,
) -> Result<Findings, PreflightError> {
    let candidate = Candidate::start(Launch::new(program))?;
    Ok(candidate.into_trial(player, limit_of(player), network, parameters, chess960)?.examine()?.findings)
}

fn trial(program: &Path, player: &Player, parameters: &[Range]) -> Result<Trial, PreflightError> {
    Candidate::start(Launch::new(program))?.into_trial(player, limit_of(player), None, parameters, false)
}

fn assert_warns(findings: &Findings, part: &str) {
    assert!(matches!(&findings.warnings[..], [warning] if warning.contains(part)), "{findings:?}");
}

#[test]
fn a_sound_engine_passes_without_a_word() {
    for (limit, deterministic) in [(nodes(300), true), (depth(2), true), (clock("8+0.08"), false)] {
        let findings = check_fault("none", limit).unwrap();
        assert_eq!((findings.deterministic, findings.warnings), (deterministic, vec![]));
        assert_eq!(findings.remedies, Remedies::default());
        assert!(findings.seconds_per_game > 0.0);
    }
    assert!((20.0..30.0).contains(&check_fault("none", clock("8+0.08")).unwrap().seconds_per_game));
}

#[test]
fn what_is_no_engine_is_named() {
    let scratch = Scratch::new();
    let identity = identify(misbehaving::engine()).unwrap();
    assert_eq!(identity.option("bishop VALUE").unwrap().kind, OptionKind::Spin { default: 330, min: 100, max: 900 });
    assert!(identify(&scratch.path("absent")).unwrap_err().to_string().contains("absent could not be started"));
    let message = identify(&scratch.script("tool", "echo usage: tool FILE >&2; exit 2")).unwrap_err().to_string();
    assert!(message.contains("usage: tool FILE") && message.contains("`uciok`"), "{message}");
}

#[test]
fn a_parameter_that_the_engine_cannot_take_is_refused() {
    for (bad, remedy) in [
        (range("Bishop Valeu", 200.0, 400.0), "did you mean `Bishop Value`"),
        (range("knight", 50.0, 900.0), "accepts only 100..=900"),
        (range("knight", 100.0, 901.0), "accepts only 100..=900"),
        (Range { integer: false, ..range("knight", 100.0, 900.0) }, "whole numbers"),
        (range("Ponder", 0.0, 1.0), "cannot be tuned"),
        (range("OwnBook", 0.0, 2.0), "its values are false, true"),
        (range("threads", 1.0, 4.0), "fixed option"),
    ] {
        let parameters = [range("Unused", 2.0, 5.0), bad.clone()];
        let error = check(misbehaving::engine(), None, &external(&[]), &parameters, false).unwrap_err();
        assert_eq!(error.parameter(), Some(bad.name.as_str()));
        assert!(error.to_string().contains(remedy), "{error}");
    }
}

#[test]
fn chess960_and_a_network_need_their_options() {
    let scratch = Scratch::new();
    let plain = scratch.script("plain", "while read -r line; do echo uciok; done");
    let message = |network, chess960| check(&plain, network, &external(&[]), &[], chess960).unwrap_err().to_string();
    assert!(message(None, true).contains("no option `UCI_Chess960`"));
    assert!(message(Some(Path::new("net.bin")), false).contains("no option `EvalFile`"));
}

#[test]
fn ignored_parameters_get_a_warning() {
    assert_warns(&check_fault("deaf", nodes(100)).unwrap(), "ignore its parameters");
    let scale = Range { name: "Rook Scale".into(), start: 1.0, min: 0.8, max: 1.3, integer: false };
    let parameters = [range("Knight", 100.0, 900.0), range("Unused", 2.0, 5.0), scale];
    assert_warns(&check(misbehaving::engine(), None, &external(&[]), &parameters, false).unwrap(), "of `Unused` give");
}

#[test]
fn hundreds_of_parameters_are_all_tried() {
    let scratch = Scratch::new();
    let program = scratch.script("engine", r#"exec "$ENGINE" Spares=500"#);
    let spares = (0..500).map(|index| range(&format!("Spare{index}"), 0.0, 9.0));
    let parameters: Vec<_> = spares.chain([range("Knight", 100.0, 900.0)]).collect();
    assert_warns(&check(&program, None, &external(&[]), &parameters, false).unwrap(), "(500 of 501 parameters)");
}

#[test]
fn a_limit_that_is_not_kept_is_found_and_another_suggested() {
    let message = check_fault("overshoot", nodes(1000)).unwrap_err().to_string();
    assert!(message.contains("30000 nodes") && message.contains("--depth") && message.contains("--tc"), "{message}");
    assert_warns(&check_fault("overshoot", nodes(19_000)).unwrap(), "up to 30000 nodes");
    let speechless = external(&[("Fault", "no-move"), ("Fault Ply", "3")]);
    assert!(check(misbehaving::engine(), None, &speechless, &[], false).unwrap_err().to_string().contains("--depth"));
    assert!(check_fault("overshoot", depth(2)).is_ok());
    assert!(check_fault("ignore-depth", depth(2)).unwrap_err().to_string().contains("depth 8"));
    let message = check_fault("undershoot", nodes(5000)).unwrap_err().to_string();
    assert!(message.contains("stopped after") && message.contains("--depth"), "{message}");
}

#[test]
fn randomness_and_threads_are_not_deterministic() {
    let random = check_fault("random", nodes(300)).unwrap();
    assert_eq!((random.deterministic, random.remedies.restart, random.warnings), (false, false, vec![]));
    assert!(!check(misbehaving::engine(), None, &external(&[("Threads", "2")]), &[], false).unwrap().deterministic);
}

#[test]
fn state_that_outlives_a_game_calls_for_restarts_with_any_limit_or_threads() {
    for (settings, limit, deterministic) in [
        (&[("Fault", "stateful")][..], nodes(300), true),
        (&[("Fault", "lingering")], nodes(100), true),
        (&[("Fault", "stateful")], clock("8+0.08"), false),
        (&[("Fault", "stateful"), ("Threads", "2")], nodes(300), false),
    ] {
        let findings =
            check(misbehaving::engine(), None, &Player { own_limit: limit, ..external(settings) }, &[], false).unwrap();
        assert_eq!((findings.remedies.restart, findings.deterministic), (true, deterministic), "{settings:?}");
    }
}

#[test]
fn an_engine_that_cannot_make_one_move_is_refused_and_a_later_fault_is_a_warning() {
    let with_fault =
        |fault, ply| check(misbehaving::engine(), None, &external(&[("Fault", fault), ("Fault Ply", ply)]), &[], false);
    assert!(with_fault("crash", "0").unwrap_err().to_string().contains("the king is missing"));
    assert!(with_fault("illegal", "0").unwrap_err().to_string().contains("`a1a1`"));
    let findings = with_fault("crash", "3").unwrap();
    assert_warns(&findings, "the king is missing");
    assert!(!findings.deterministic);
}

#[test]
fn a_soft_node_limit_is_played_and_an_ignored_one_is_not() {
    let player = Player { own_limit: nodes(3000), ..external(&[("Fault", "soft-nodes")]) };
    let findings = check(misbehaving::engine(), None, &player, &[], false).unwrap();
    assert!(findings.deterministic);
    assert_warns(&findings, "soft limit");
    assert!(check_fault("ignore-nodes", nodes(3000)).unwrap_err().to_string().contains("does not keep to 3000 nodes"));
}

#[test]
fn scores_from_whites_side_are_found_for_each_kind() {
    let remedies = check_fault("white-view", depth(2)).unwrap().remedies;
    assert_eq!((remedies.centipawns_from_white, remedies.mates_from_white), (true, false));

    let scratch = Scratch::new();
    let reverse_mates = r#""$ENGINE" Fault=white-view | while read -r line; do
        case $line in *"score mate"*) echo "${line%%mate *}mate -${line#*mate }";; *) echo "$line";; esac; done"#;
    let player = Player { own_limit: depth(2), ..external(&[]) };
    let remedies = check(&scratch.script("engine", reverse_mates), None, &player, &[], false).unwrap().remedies;
    assert_eq!((remedies.centipawns_from_white, remedies.mates_from_white), (true, true));
}

#[test]
fn a_stray_move_gets_a_warning() {
    let stray = external(&[("Fault", "stray-move"), ("Fault Ply", "0")]);
    assert_warns(&check(misbehaving::engine(), None, &stray, &[], false).unwrap(), "without being asked");
}

#[test]
fn an_option_that_overwrites_another_is_refused_in_any_order_tuned_or_fixed() {
    let overwrites = |settings: &[(&str, &str)], parameters: &[Range]| {
        let outcome = check(misbehaving::engine(), None, &external(settings), parameters, false);
        outcome.is_err_and(|error| error.to_string().starts_with("setting `Knight Bonus` overwrites `Knight`"))
    };
    let misreads = ("Fault", "prefix-names");
    let mut parameters =
        [range("Knight", 100.0, 900.0), range("Bishop Value", 100.0, 900.0), range("knight bonus", 100.0, 200.0)];
    assert!(check(misbehaving::engine(), None, &external(&[]), &parameters, false).is_ok());
    assert!(overwrites(&[misreads], &parameters));
    parameters.reverse();
    assert!(overwrites(&[misreads], &parameters));
    assert!(overwrites(&[misreads, ("Knight Bonus", "170")], &[]));
    assert!(overwrites(&[misreads, ("Knight", "400")], &parameters[..1]));
    assert!(!overwrites(&[misreads], &parameters[1..]), "without the longer name, nothing is overwritten");
}

#[test]
fn a_default_that_the_engine_does_not_start_with_gets_a_warning() {
    let scratch = Scratch::new();
    let program = scratch.script("engine", r#"exec "$ENGINE" Knight=700"#);
    let findings = check(&program, None, &external(&[]), &[range("Knight", 100.0, 900.0)], false).unwrap();
    assert_warns(&findings, "setting `Knight` to its own default, 320");
}

#[test]
fn the_parameter_whose_extreme_crashes_the_engine_is_named() {
    let parameters = [range("Knight", 100.0, 900.0), range("Unused", 2.0, 5.0), range("Bishop Value", 100.0, 900.0)];
    let findings = check(misbehaving::engine(), None, &external(&[("Fault", "fragile")]), &parameters, false).unwrap();
    assert!(findings.warnings.last().unwrap().starts_with("with `Unused` at 5, "), "{findings:?}");
}

#[test]
fn two_players_that_search_alike_need_a_clock() {
    let warning = |limit, knight| {
        let [first, second] = ["320", knight].map(|knight| {
            trial(misbehaving::engine(), &Player { own_limit: limit, ..external(&[("Knight", knight)]) }, &[])
                .unwrap()
                .examine()
        });
        first.unwrap().warning_if_alike(&second.unwrap())
    };
    assert!(warning(nodes(100), "320").unwrap().contains("only a clock"));
    assert_eq!([warning(nodes(100), "330"), warning(clock("8+0.08"), "320")], [None, None]);
}

#[test]
fn no_value_is_sent_from_a_range_without_bounds_or_beyond_a_real_numbers() {
    let scratch = Scratch::new();
    let declarations = "option name Open type spin default 100\n\
                        option name Vast type spin default 100 min -999999999 max 999999999\n\
                        option name Real type string default 0.75 min 0 max 2\nuciok";
    let program = scratch.script("engine", &format!("echo '{declarations}'; exec cat > \"$SCRATCH/heard\""));
    for (bad, remedy) in [
        (range("Open", i64::MIN as f64, i64::MAX as f64), "add min and max"),
        (range("Open", 0.0, i64::MAX as f64), "add min and max"),
        (range("Vast", -999_999_999.0, 999_999_999.0), "add min and max"),
        (Range { integer: false, ..range("Real", 0.0, 2.5) }, "accepts only 0..=2"),
    ] {
        let error = trial(&program, &external(&[]), &[bad]).err().unwrap();
        assert!(error.to_string().contains(remedy), "{error}");
        assert!(!std::fs::read_to_string(scratch.path("heard")).unwrap_or_default().contains("setoption"));
    }
    assert_eq!(Candidate::start(Launch::new(&program)).unwrap().real_range("real"), Some((0.0, 2.0)));
}

#[test]
fn a_limit_is_too_short_if_the_search_stays_shallow_or_the_clock_is_in_danger() {
    let mut sound = trial(misbehaving::engine(), &external(&[]), &[]).unwrap();
    let verdicts = [nodes(30), nodes(5000), depth(2), depth(5)].map(|limit| sound.plays_sensibly_at(&limit.unwrap()));
    assert_eq!(verdicts, [false, true, false, true]);

    let scratch = Scratch::new();
    let slow = scratch.script(
        "slow",
        r#""$ENGINE" | while read -r line; do
        case $line in bestmove*) sleep 0.02;; esac; echo "$line"; done"#,
    );
    let hurried = Limit { depth: Some(5), ..clock("0.05").unwrap() };
    assert!(!trial(&slow, &external(&[]), &[]).unwrap().plays_sensibly_at(&hurried));
}

#[test]
fn the_preflight_of_a_match_starts_an_engine_twice() {
    for limit in [nodes(100), clock("8+0.08")] {
        let scratch = Scratch::new();
        let program = scratch.script("engine", r#"exec "$ENGINE" "Log=$SCRATCH/log""#);
        check(&program, None, &Player { own_limit: limit, ..external(&[]) }, &[], false).unwrap();
        assert_eq!(scratch.log().iter().filter(|(_, command)| command == "uci").count(), 2);
    }
}

fn installed(name: &str) -> PathBuf {
    let path = std::env::var_os("PATH").unwrap();
    let folders = std::env::split_paths(&path).chain(["/usr/games".into()]);
    folders
        .map(|folder| folder.join(name))
        .find(|path| path.exists())
        .unwrap_or_else(|| panic!("{name} is not installed"))
}

#[test]
#[ignore = "needs stockfish"]
fn stockfish_keeps_to_1000_nodes_and_is_random_below_full_skill() {
    let player = Player { own_limit: nodes(1000), ..external(&[]) };
    let findings = check(&installed("stockfish"), None, &player, &[], false).unwrap();
    assert_eq!((findings.deterministic, findings.warnings), (true, vec![]));
    let skill = Range { start: 20.0, ..range("skill level", 0.0, 20.0) };
    assert!(!check(&installed("stockfish"), None, &player, &[skill], false).unwrap().deterministic);
}

#[test]
#[ignore = "needs toga2, glaurung and ethereal-chess"]
fn older_engines_are_told_to_use_a_depth() {
    for name in ["toga2", "glaurung", "ethereal-chess"] {
        let check = |limit| check(&installed(name), None, &Player { own_limit: limit, ..external(&[]) }, &[], false);
        let error = check(nodes(1000)).expect_err(name);
        assert!(error.to_string().contains("--depth"), "{error}");
        // Glaurung looks at its count every 30,000 nodes, which here is no worse than a soft limit.
        let advice = check(nodes(31_000)).map_or_else(|error| error.to_string(), |findings| findings.warnings.concat());
        assert!(advice.contains("--depth"), "{name}: {advice}");
        check(depth(4)).expect(name);
    }
}
