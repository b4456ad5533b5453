//! Pins each revision of the arbiter. The values for revision 1 were taken from the first release.
//!
//! A failure here means that old and new workers would play one run differently. Add a revision instead of changing
//! a value.

use opposition_play::PairPlayer;
use opposition_proto::player::Engine;
use opposition_proto::*;

use crate::support::*;

const START: &str = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1";
/// The sides' kings and rooks stand on different files, and Ra8 mates.
const DOUBLE_CHESS960: &str = "6kr/5ppp/8/8/8/8/1P6/R1K2R2 w KQk - 0 1";
const KNIGHT_MOVES: [&str; 4] = ["g1f3", "g8f6", "f3g1", "f6g8"];

fn play(arbiter: u32, rules: Rules, files: &opposition_play::LocalFiles, pair: &Pair) -> PairResult {
    let mut terms = terms(arbiter, rules);
    terms.built_in_bench = opposition_core::Edition::First.signature();
    PairPlayer::with_terms(&terms, files).unwrap().play(pair).unwrap()
}

fn summary(result: &PairResult) -> String {
    let games = result.games().map(|game| format!("{} {:?} {}", game.score, game.termination(), game.plies));
    format!("{}, {:016x}", games.collect::<Vec<_>>().join(", "), result.digest)
}

#[test]
fn built_in_players_play_the_same_pairs() {
    let resign = Some(Resign { moves: 3, score: 600, two_sided: true });
    let draw = Some(Draw { from_move: 34, moves: 8, score: 20 });
    let with_network = Some(Engine::Builtin(Builtin { evaluator: "moe".into() }));
    let rules = Rules {
        tuned: vec![Tuned { name: "knight".into(), integer: true }],
        adjudication: Some(Adjudication { resign, draw, syzygy_pieces: 0 }),
        ..rules(
            Player { limit: nodes(1100), settings: external(&[("rook", "520.6")]).settings, ..builtin() },
            Player { limit: Some(Limit { depth: 2, ..Limit::default() }), engine: with_network, ..builtin() },
        )
    };
    for arbiter in [1, 2] {
        let played = [0, 1, 2].map(|number| {
            let pair = pair(number).with_values(&[280.5], &[340.0]);
            summary(&play(arbiter, rules.clone(), &Default::default(), &pair))
        });
        assert_eq!(
            played,
            [
                "0 Checkmate 58, 2 ResignRule 87, cab0404d9e22af3b",
                "2 Checkmate 26, 0 ResignRule 55, bf7a889a1301c91d",
                "2 ResignRule 30, 2 ResignRule 35, 20b285abb58f98e6"
            ]
        );
    }
}

/// The summary of a pair between scripted engines, and all that the first player was sent.
fn conversation(arbiter: u32, rules: Rules, pair: &Pair, moves: &str) -> (String, String) {
    let scratch = Scratch::new();
    let result = play(arbiter, rules, &scratch.scripted_engines(moves), pair);
    (summary(&result), scratch.heard_by("first").join("\n") + "\n")
}

#[test]
fn an_engine_is_sent_the_same_commands_in_a_tune() {
    let tuned = [("margin", true), ("SCALE", false)].map(|(name, integer)| Tuned { name: name.into(), integer });
    let limit = Some(Limit { nodes: 100, depth: 7, ..Limit::default() });
    let rules = Rules { tuned: tuned.into(), ..rules(Player { limit, ..external(&[("hash", "8")]) }, external(&[])) };
    let pair = pair_from(START).with_values(&[29.5, 1.125], &[10.0, 1.0]);
    let fixed = "setoption name Threads value 1\nsetoption name OwnBook value false\nsetoption name Hash value 8\n";
    let new_game =
        format!("{fixed}setoption name Margin value 30\nsetoption name Scale value 1.125\nucinewgame\nisready\n");
    for (arbiter, before_search) in [(1, ""), (2, "isready\n")] {
        let search = |moves| format!("{before_search}position fen {START}{moves}\ngo nodes 100 depth 7\n");
        let as_white = search("") + &search(" moves f2f3 e7e5");
        let as_black = search(" moves f2f3") + &search(" moves f2f3 e7e5 g2g4");
        let (summary, heard) = conversation(arbiter, rules.clone(), &pair, "f2f3:0 e7e5:0 g2g4:0 d8h4:0");
        assert_eq!(heard, format!("uci\n{fixed}isready\n{new_game}{as_white}{new_game}{as_black}quit\n"));
        assert_eq!(summary, "0 Checkmate 4, 2 Checkmate 4, ecaf30850c20fa6d");
    }
}

#[test]
fn an_engine_is_sent_the_same_clocks_and_castling_rights() {
    let timed = |text| Player { limit: clock(text), ..external(&[]) };
    let rules = Rules { chess960: true, ..rules(timed("40/100+2"), timed("50+1")) };
    for (arbiter, rights, clocks) in [(1, "KQk", "wtime 100000 btime 50000"), (2, "FAh", "wtime 102000 btime 51000")] {
        let (summary, heard) = conversation(arbiter, rules.clone(), &pair_from(DOUBLE_CHESS960), "a1a8:0");
        let position = DOUBLE_CHESS960.replace("KQk", rights);
        let search = format!("position fen {position}\ngo {clocks} winc 2000 binc 1000 movestogo 40\n");
        assert!(heard.contains(&search) && heard.contains("setoption name UCI_Chess960 value true\n"), "{heard}");
        assert_eq!(summary, "2 Checkmate 1, 0 Checkmate 1, 5789f0a1f3349f25");
    }
}

#[test]
fn games_are_adjudicated_on_the_same_move() {
    let resign =
        |two_sided| Adjudication { resign: Some(Resign { moves: 2, score: 400, two_sided }), ..Default::default() };
    let draw = |from_move| Adjudication { draw: Some(Draw { from_move, moves: 2, score: 10 }), ..Default::default() };
    let ending = |arbiter, adjudication, scores: [i32; 8]| {
        let moves = KNIGHT_MOVES.iter().cycle().zip(scores).map(|(played, score)| format!("{played}:{score}"));
        let rules = Rules { adjudication: Some(adjudication), ..rules(external(&[]), external(&[])) };
        let (summary, _) = conversation(arbiter, rules, &pair_from(START), &moves.collect::<Vec<_>>().join(" "));
        summary.split(',').next().unwrap().to_owned()
    };
    for arbiter in [1, 2] {
        let endings = [
            ending(arbiter, resign(false), [-400, 0, -399, 0, -400, 0, -400, 0]),
            ending(arbiter, resign(true), [399, -400, 400, -400, 400, -400, 400, -400]),
            ending(arbiter, resign(true), [0, -900, 0, -900, 0, -900, 0, -900]),
            ending(arbiter, draw(0), [11, 10, -10, 0, 0, 0, 0, 0]),
            ending(arbiter, draw(3), [0; 8]),
        ];
        assert_eq!(endings, ["0 ResignRule 7", "2 ResignRule 6", "1 Repetition 8", "1 DrawRule 5", "1 DrawRule 6"]);
    }
    assert_eq!(ending(1, resign(true), [-900; 8]), "2 ResignRule 4");
    assert_eq!(ending(2, resign(true), [-900; 8]), "1 Repetition 8");
}
