//! Pins the arbiter.
//!
//! A failure here means that a paused run would go on by other rules than it began with. Change a value only together
//! with `ARBITER`, or with the built-in engine's signature.

use opposition_model::*;
use opposition_play::PairPlayer;

use crate::support::*;

const START: &str = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1";
/// The sides' kings and rooks stand on different files, and Ra8 mates.
const DOUBLE_CHESS960: &str = "6kr/5ppp/8/8/8/8/1P6/R1K2R2 w KQk - 0 1";
const KNIGHT_MOVES: [&str; 4] = ["g1f3", "g8f6", "f3g1", "f6g8"];

fn summary(result: &PairResult) -> String {
    let games = result.games.iter().map(|game| format!("{} {:?} {}", game.score, game.termination, game.plies));
    format!("{}, {:016x}", games.collect::<Vec<_>>().join(", "), result.digest)
}

#[test]
fn built_in_players_play_the_same_pairs() {
    let resign = Some(Resign { moves: 3, score: 600, two_sided: true });
    let draw = Some(Draw { from_move: 34, moves: 8, score: 20 });
    let first = Player { own_limit: nodes(1100), options: vec![Setting::new("rook", "520.6")], ..builtin() };
    let second = Player { own_limit: "D=2".parse().ok(), ..builtin_with(Evaluator::Moe) };
    let rules = Rules { adjudication: Adjudication { resign, draw, syzygy_pieces: None }, ..Rules::default() };
    let mut players = pair_player(&Matchup { tuned: vec![integer("knight")], rules, ..matchup(first, second) });
    let played =
        [0, 1, 2].map(|number| summary(&players.play(&with_values(pair(number), &[280.5], &[340.0])).unwrap()));
    assert_eq!((ARBITER, opposition_play::core().signature), (2, 14_410));
    assert_eq!(
        played,
        [
            "2 ResignRule 72, 2 Checkmate 18, c77634e9c1a554ef",
            "0 Checkmate 51, 2 ResignRule 120, bbb2e5be9f2d5904",
            "2 ResignRule 48, 2 ResignRule 19, 9e3d180e8b1ffba5"
        ]
    );
}

/// The summary of a pair between scripted engines, and all that the first player was sent.
fn conversation(matchup: Matchup, pair: &Pair, moves: &str) -> (String, String) {
    let scratch = Scratch::new();
    let result = PairPlayer::new(&matchup, &scratch.scripted_engines(moves)).unwrap().play(pair).unwrap();
    (summary(&result), scratch.heard_by("first").join("\n") + "\n")
}

#[test]
fn an_engine_is_sent_the_same_commands_in_a_tune() {
    let tuned = vec![integer("margin"), real("SCALE")];
    let limit = Some(Limit { nodes: Some(100), depth: Some(7), ..Limit::default() });
    let matchup =
        Matchup { tuned, ..matchup(Player { own_limit: limit, ..external(&[("hash", "8")]) }, external(&[])) };
    let pair = with_values(pair_from(START), &[29.5, 1.125], &[10.0, 1.0]);
    let fixed = "setoption name Threads value 1\nsetoption name OwnBook value false\nsetoption name Hash value 8\n";
    let new_game =
        format!("{fixed}setoption name Margin value 30\nsetoption name Scale value 1.125\nucinewgame\nisready\n");
    let search = |moves| format!("isready\nposition fen {START}{moves}\ngo nodes 100 depth 7\n");
    let as_white = search("") + &search(" moves f2f3 e7e5");
    let as_black = search(" moves f2f3") + &search(" moves f2f3 e7e5 g2g4");
    let (summary, heard) = conversation(matchup, &pair, "f2f3:0 e7e5:0 g2g4:0 d8h4:0");
    assert_eq!(heard, format!("uci\n{fixed}isready\n{new_game}{as_white}{new_game}{as_black}quit\n"));
    assert_eq!(summary, "0 Checkmate 4, 2 Checkmate 4, ecaf30850c20fa6d");
}

#[test]
fn an_engine_is_sent_the_same_clocks_and_castling_rights() {
    let timed = |text| Player { own_limit: clock(text), ..external(&[]) };
    let matchup =
        Matchup { rules: Rules { chess960: true, ..Rules::default() }, ..matchup(timed("40/100+2"), timed("50+1")) };
    let (summary, heard) = conversation(matchup, &pair_from(DOUBLE_CHESS960), "a1a8:0");
    let position = DOUBLE_CHESS960.replace("KQk", "FAh");
    let search = format!("position fen {position}\ngo wtime 102000 btime 51000 winc 2000 binc 1000 movestogo 40\n");
    assert!(heard.contains(&search) && heard.contains("setoption name UCI_Chess960 value true\n"), "{heard}");
    assert_eq!(summary, "2 Checkmate 1, 0 Checkmate 1, 5789f0a1f3349f25");
}

#[test]
fn games_are_adjudicated_on_the_same_move() {
    let resign =
        |two_sided| Adjudication { resign: Some(Resign { moves: 2, score: 400, two_sided }), ..Default::default() };
    let draw = |from_move| Adjudication { draw: Some(Draw { from_move, moves: 2, score: 10 }), ..Default::default() };
    let ending = |adjudication, scores: [i32; 8]| {
        let moves = KNIGHT_MOVES.iter().cycle().zip(scores).map(|(played, score)| format!("{played}:{score}"));
        let matchup =
            Matchup { rules: Rules { adjudication, ..Rules::default() }, ..matchup(external(&[]), external(&[])) };
        let (summary, _) = conversation(matchup, &pair_from(START), &moves.collect::<Vec<_>>().join(" "));
        summary.split(',').next().unwrap().to_owned()
    };
    let endings = [
        ending(resign(false), [-400, 0, -399, 0, -400, 0, -400, 0]),
        ending(resign(true), [399, -400, 400, -400, 400, -400, 400, -400]),
        ending(resign(true), [0, -900, 0, -900, 0, -900, 0, -900]),
        ending(draw(0), [11, 10, -10, 0, 0, 0, 0, 0]),
        ending(draw(3), [0; 8]),
    ];
    assert_eq!(endings, ["0 ResignRule 7", "2 ResignRule 6", "1 Repetition 8", "1 DrawRule 5", "1 DrawRule 6"]);
    assert_eq!(ending(resign(true), [-900; 8]), "1 Repetition 8");
}
