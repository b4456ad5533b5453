//! What is kept of a fault, and the habits of engines that must not cost them a game.

use std::io::Write;
use std::process::{Command, Stdio};

use opposition_model::{Adjudication, Matchup, Player, Resign, Rules};
use opposition_play::uci::EngineLog;
use opposition_play::{PairPlayer, replay};

use crate::misbehaving;
use crate::support::*;

#[test]
fn a_crash_comes_with_its_moves_its_last_words_and_commands_that_repeat_it() {
    let scratch = Scratch::new();
    let program = scratch.script("my engine", r#"exec "$ENGINE" "$@""#);
    let mut crashing = external(&[("Fault", "crash")]);
    crashing.uci_mut().unwrap().args = vec!["Fault Ply=5".into()];
    let matchup = Matchup { tuned: vec![integer("Knight")], ..matchup(builtin(), crashing) };
    let mut players = PairPlayer::new(&matchup, &files(&program)).unwrap();
    let result = players.play(&with_values(pair(3), &[300.0], &[444.0])).unwrap();
    assert_eq!(result.faults(), [0, 2]);
    for game in &result.games {
        let fault = game.fault.as_ref().unwrap();
        let replayed = replay(&result.opening, game).unwrap();
        assert!(game.plies > 0 && replayed.moves().len() as u32 == game.plies, "its moves are kept unasked");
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
fn a_sound_pair_without_a_clock_has_only_its_scores() {
    let result = pair_player(&matchup(external(&[]), builtin())).play(&pair(0)).unwrap();
    assert!(result.games.iter().all(|game| game.moves.is_empty() && game.fault.is_none()));
    assert_eq!((result.played_limits, result.warnings), (None, vec![]));
}

#[test]
fn a_stray_move_is_dropped_with_a_warning() {
    let play = |fault| pair_player(&matchup(external(&[("Fault", fault)]), builtin())).play(&pair(0)).unwrap();
    let mut result = play("stray-move");
    let warnings = std::mem::take(&mut result.warnings);
    assert_eq!(result, play("none"));
    assert!(matches!(&warnings[..], [warning] if warning.starts_with("external sent `bestmove ")), "{warnings:?}");
}

#[test]
fn a_slow_answer_to_isready_is_off_the_clock() {
    let scratch = Scratch::new();
    // The `isready` of a game's first move follows that of the new game.
    let delay =
        r#"while read -r line; do [ "$last $line" = "isready isready" ] && sleep 1.5; echo "$line"; last=$line; done"#;
    let program = scratch.script("engine", &format!(r#"{delay} | "$ENGINE""#));
    let matchup = matchup(Player { own_limit: clock("1"), ..external(&[]) }, builtin());
    let mate_in_one = pair_from("7k/8/6K1/8/8/8/8/R7 w - - 0 1");
    let result = PairPlayer::new(&matchup, &files(&program)).unwrap().play(&mate_in_one).unwrap();
    assert_eq!((result.faults(), result.games[0].score), ([0, 0], 2));
}

#[test]
fn scores_from_whites_side_do_not_hand_white_a_lost_game() {
    let player = external(&[("Fault", "white-view")]);
    let resign = Some(Resign { moves: 3, score: 600, two_sided: true });
    let adjudication = Adjudication { resign, ..Adjudication::default() };
    let matchup = Matchup { rules: Rules { adjudication, ..Rules::default() }, ..matchup(player.clone(), player) };
    let white_lacks_queen = pair_from("rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNB1KBNR w KQkq - 0 1");
    assert_eq!(pair_player(&matchup).play(&white_lacks_queen).unwrap().games[0].score, 0);
}

#[test]
fn the_engine_log_has_both_sides_and_standard_error() {
    let scratch = Scratch::new();
    let log = EngineLog::open(&scratch.path("uci.log")).unwrap();
    let matchup = matchup(external(&[("Fault", "crash"), ("Fault Ply", "2")]), builtin());
    PairPlayer::unstarted(&matchup, &files(misbehaving::engine()), Some(&log)).unwrap().play(&pair(0)).unwrap();
    let text = std::fs::read_to_string(scratch.path("uci.log")).unwrap();
    let mut lines = text.lines().map(|line| line.split_once(' ').unwrap().1);
    for start in ["#1 < uci", "#1 > uciok", "#1 < go nodes 100", "#1 > bestmove ", "#1 ! assertion failed", "#2 < uci"]
    {
        assert!(lines.any(|line| line.starts_with(&format!("external{start}"))), "{start} is not in order in {text}");
    }
}
