//! What is kept of a fault, and the habits of engines that must not cost them a game.

use std::io::Write;
use std::process::{Command, Stdio};

use opposition_play::uci::EngineLog;
use opposition_play::{LATEST_ARBITER, PairPlayer, replay};
use opposition_proto::{Adjudication, Pair, Resign, Rules, Termination, Tuned};

use crate::misbehaving;
use crate::support::*;

#[test]
fn a_crash_comes_with_its_moves_its_last_words_and_commands_that_repeat_it() {
    let scratch = Scratch::new();
    let program = scratch.script("my engine", r#"exec "$ENGINE" "$@""#);
    let tuned = vec![Tuned { name: "Knight".into(), integer: true }];
    let mut terms = terms(LATEST_ARBITER, Rules { tuned, ..rules(builtin(), external(&[("Fault", "crash")])) });
    terms.second.insert(Default::default()).args = vec!["Fault Ply=5".into()];
    let mut players = PairPlayer::with_terms(&terms, &files(&program)).unwrap();
    let played = players.play_in_full(&pair(3).with_values(&[300.0], &[444.0]), None).unwrap();
    assert!(played.result.games().all(|game| game.moves.is_empty()), "the pair did not ask for its moves");

    let details = played.details.unwrap();
    let kept = details.faulty_pair.unwrap();
    assert_eq!((details.number, kept.digest, details.faults.len()), (3, played.result.digest, 2));
    for ((fault, game), number) in details.faults.iter().zip(kept.games()).zip(0..) {
        assert_eq!((fault.game, fault.player), (number, 1));
        assert_eq!(replay(&kept.opening, game).unwrap().moves().len() as u32, game.plies);
        assert_eq!(fault.standard_error, "assertion failed: the king is missing\n");
        assert!(fault.commands.starts_with("uci\n") && fault.commands.contains("Knight value 444\n"));

        let mut shell = Command::new("sh");
        shell.args(["-c", &fault.start_command]).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped());
        let mut repeat = shell.spawn().unwrap();
        repeat.stdin.take().unwrap().write_all(fault.commands.as_bytes()).unwrap();
        assert_eq!(repeat.wait_with_output().unwrap().stderr, fault.standard_error.as_bytes());
    }
}

#[test]
fn a_sound_pair_without_a_clock_has_no_details() {
    assert_eq!(latest_pair_player(rules(external(&[]), builtin())).play_in_full(&pair(0), None).unwrap().details, None);
}

#[test]
fn a_stray_move_is_dropped_with_a_warning() {
    let with_fault = |fault| rules(external(&[("Fault", fault)]), builtin());
    let played = latest_pair_player(with_fault("stray-move")).play_in_full(&pair(0), None).unwrap();
    assert_eq!(played.result, latest_pair_player(with_fault("none")).play(&pair(0)).unwrap());
    let warnings = played.details.unwrap().warnings;
    assert!(matches!(&warnings[..], [warning] if warning.starts_with("external sent `bestmove ")), "{warnings:?}");

    let by_first_arbiter = pair_player(&with_fault("stray-move")).play(&pair(0)).unwrap();
    assert!(by_first_arbiter.games().all(|game| game.termination() == Termination::IllegalMove));
}

#[test]
fn scores_from_whites_side_do_not_hand_white_a_lost_game() {
    let player = external(&[("Fault", "white-view")]);
    let resign = Some(Resign { moves: 3, score: 600, two_sided: true });
    let adjudication = Some(Adjudication { resign, ..Adjudication::default() });
    let rules = Rules { adjudication, ..rules(player.clone(), player) };
    let white_lacks_queen = pair_from("rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNB1KBNR w KQkq - 0 1");
    let whites_points = |mut players: PairPlayer, pair: &Pair| players.play(pair).unwrap().as_white.unwrap().score;
    assert_eq!(whites_points(pair_player(&rules), &white_lacks_queen), 2, "the first arbiter keeps its mistake");
    assert_eq!(whites_points(latest_pair_player(rules), &white_lacks_queen), 0);
}

#[test]
fn the_engine_log_has_both_sides_and_standard_error() {
    let scratch = Scratch::new();
    let log = EngineLog::open(&scratch.path("uci.log")).unwrap();
    let terms = terms(LATEST_ARBITER, rules(external(&[("Fault", "crash"), ("Fault Ply", "2")]), builtin()));
    PairPlayer::unstarted(&terms, &files(misbehaving::engine()), Some(&log)).unwrap().play(&pair(0)).unwrap();
    let text = std::fs::read_to_string(scratch.path("uci.log")).unwrap();
    let mut lines = text.lines().map(|line| line.split_once(' ').unwrap().1);
    for start in ["#1 < uci", "#1 > uciok", "#1 < go nodes 100", "#1 > bestmove ", "#1 ! assertion failed", "#2 < uci"]
    {
        assert!(lines.any(|line| line.starts_with(&format!("external{start}"))), "{start} is not in order in {text}");
    }
}
