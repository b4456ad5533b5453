//! Pairs, and their PGN.

use opposition_core::{Board, Tablebases, pgn};
use opposition_model::*;
use opposition_play::{LocalFiles, PairPlayer, PgnTags, write_pgn};

use crate::support::*;

const MATE_IN_ONE: &str = "6k1/5ppp/8/8/8/8/8/R3K3 w - - 0 1";
const QUEEN_UP: &str = "rnb1kbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR b KQkq - 0 1";

fn summary(result: &PairResult) -> Vec<(u8, Termination, u32)> {
    result.games.iter().map(|game| (game.score, game.termination, game.plies)).collect()
}

fn tuning_matchup(player: Player) -> Matchup {
    Matchup { tuned: vec![integer("KNIGHT")], ..matchup(player.clone(), player) }
}

fn tuning_pair(number: u64) -> Pair {
    with_values(pair(number), &[200.0 + 90.4 * number as f64], &[320.0])
}

#[test]
fn a_pair_does_not_depend_on_the_pairs_before_it() {
    let matchup = tuning_matchup(builtin());
    let mut seasoned = pair_player(&matchup);
    let results = [3, 2, 1, 0].map(|number| seasoned.play(&tuning_pair(number)).unwrap());
    for result in &results {
        assert_eq!(*result, pair_player(&matchup).play(&tuning_pair(result.number)).unwrap());
    }
    let other_values = with_values(pair(0), &[800.0], &[320.0]);
    assert_ne!(results[3].digest, seasoned.play(&other_values).unwrap().digest);
}

#[test]
fn the_same_engine_plays_the_same_games_embedded_and_over_uci() {
    // At this limit both have a table of the same size.
    let play = |player| {
        pair_player(&tuning_matchup(Player { own_limit: nodes(600), ..player })).play(&tuning_pair(3)).unwrap()
    };
    assert_eq!(play(builtin()), play(external(&[])));
}

#[test]
fn scores_are_the_first_players_whoever_moves_first() {
    let mut players = pair_player(&matchup(builtin(), builtin()));
    let white_mates = players.play(&pair_from(MATE_IN_ONE)).unwrap();
    assert_eq!(summary(&white_mates), [(2, Termination::Checkmate, 1), (0, Termination::Checkmate, 1)]);
    let black_mates = players.play(&pair_from("r3k3/8/8/8/8/8/5PPP/6K1 b - - 0 1")).unwrap();
    assert_eq!(summary(&black_mates), [(0, Termination::Checkmate, 1), (2, Termination::Checkmate, 1)]);
    let too_late = players.play(&pair_from("7k/8/8/8/8/8/8/KR6 w - - 98 90")).unwrap();
    assert_eq!(summary(&too_late), [(1, Termination::FiftyMoves, 2); 2]);
}

#[test]
fn adjudication_ends_games_early() {
    let resign = Some(Resign { moves: 3, score: 400, two_sided: false });
    let draw = Some(Draw { from_move: 41, moves: 1, score: 200 });
    let adjudication = Adjudication { resign, draw, syzygy_pieces: None };
    let mut players =
        pair_player(&Matchup { rules: Rules { adjudication, ..Rules::default() }, ..matchup(builtin(), builtin()) });
    let resigned = players.play(&pair_from(QUEEN_UP)).unwrap();
    assert_eq!(summary(&resigned), [(2, Termination::ResignRule, 5), (0, Termination::ResignRule, 5)]);
    let drawn = players.play(&pair_from("4k3/8/8/p1p1p1p1/P1P1P1P1/8/8/4K3 w - - 0 40")).unwrap();
    assert_eq!(summary(&drawn), [(1, Termination::DrawRule, 4); 2]);
}

#[test]
#[ignore = "needs the Syzygy tables for three and four pieces in OPPOSITION_TEST_SYZYGY"]
fn tablebases_end_games_with_few_enough_pieces() {
    let path = std::env::var("OPPOSITION_TEST_SYZYGY").expect("set OPPOSITION_TEST_SYZYGY");
    let files = LocalFiles { tablebases: Some(Tablebases::open(&path).unwrap()), ..LocalFiles::default() };
    let play = |syzygy_pieces: Option<u32>, fen| {
        let adjudication = Adjudication { syzygy_pieces, ..Adjudication::default() };
        let mut players = PairPlayer::new(
            &Matchup { rules: Rules { adjudication, ..Rules::default() }, ..matchup(builtin(), builtin()) },
            &files,
        )
        .unwrap();
        summary(&players.play(&pair_from(fen)).unwrap())
    };
    let takes_the_queen = "7k/8/8/8/8/8/1q6/KR6 w - - 0 1";
    assert_eq!(play(Some(3), takes_the_queen), [(2, Termination::Tablebase, 1), (0, Termination::Tablebase, 1)]);
    assert_eq!(play(Some(4), takes_the_queen), [(2, Termination::Tablebase, 0), (0, Termination::Tablebase, 0)]);
    assert_eq!(play(Some(4), "k7/8/8/8/8/8/P7/K7 w - - 0 1"), [(1, Termination::Tablebase, 0); 2]);
    assert_ne!(play(None, takes_the_queen)[0].1, Termination::Tablebase);
}

#[test]
fn each_kind_of_limit_reaches_the_built_in_engine() {
    let depths = |limit| {
        let player = Player { own_limit: limit, ..builtin() };
        let draw = Some(Draw { from_move: 0, moves: 1, score: 30_000 });
        let adjudication = Adjudication { draw, ..Adjudication::default() };
        let matchup = Matchup {
            rules: Rules { time_margin_ms: 60_000, adjudication, ..Rules::default() },
            ..matchup(player.clone(), player)
        };
        let result = pair_player(&matchup).play(&Pair { keep_moves: true, ..pair(0) }).unwrap();
        assert_eq!(result.faults(), [0, 0]);
        result.games[0].moves[0].depth
    };
    assert_eq!(depths(Some(Limit { depth: Some(3), ..Limit::default() })), 3);
    // Without its limit, a search would go on for ever.
    assert!(depths(Some(Limit { move_time_ms: Some(2), ..Limit::default() })) < 20);
    assert!(depths(clock("0.05+0.001")) < 20);
}

#[test]
fn what_a_pair_player_does_not_know_is_refused() {
    let refusal = |matchup: Matchup| PairPlayer::new(&matchup, &LocalFiles::default()).err().unwrap().to_string();
    let with_first = |first| refusal(matchup(first, builtin()));
    assert!(with_first(Player { network: Some(Artefact::of(b"net")), ..builtin() }).contains("no network"));
    assert!(with_first(Player { own_limit: Some(Limit::default()), ..builtin() }).contains("no limit"));
    assert!(with_first(Player { options: external(&[("night", "3")]).options, ..builtin() }).contains("`knight`"));
    let adjudication = Adjudication { syzygy_pieces: Some(5), ..Adjudication::default() };
    assert!(
        refusal(Matchup { rules: Rules { adjudication, ..Rules::default() }, ..matchup(builtin(), builtin()) })
            .contains("Syzygy")
    );

    let mut players = pair_player(&tuning_matchup(builtin()));
    for first_values in [vec![], vec![f64::NAN], vec![1e12], vec![300.0, 300.0]] {
        assert!(players.play(&with_values(pair(0), &first_values, &[320.0])).is_err());
    }
    assert!(players.play(&Pair { opening: pair_from("8/8/8").opening, ..tuning_pair(0) }).is_err());
}

#[test]
fn pgn_reads_back_as_the_games_that_were_played() {
    let matchup = matchup(Player { name: "A \"quoted\"\nname".into(), ..builtin() }, builtin());
    let result = pair_player(&matchup).play(&Pair { keep_moves: true, ..pair(5) }).unwrap();
    let mut text = Vec::new();
    write_pgn(&mut text, &PgnTags::default(), &matchup, &result).unwrap();
    let records: Vec<_> = pgn::Reader::new(text.as_slice()).map(Result::unwrap).collect();
    assert_eq!(records.len(), 2);
    for ((record, played), colour) in records.iter().zip(result.games.iter()).zip(["White", "Black"]) {
        let game = record.game().unwrap();
        assert_eq!(*game.start(), Board::from_fen(&result.opening).unwrap());
        assert!(
            game.moves()
                .iter()
                .map(|played| u32::from(played.to_bits()))
                .eq(played.moves.iter().map(|played| played.bits))
        );
        assert_eq!([colour, "Round"].map(|tag| record.tag(tag).unwrap()), ["A \"quoted\" name", "6"]);
    }
}

#[test]
fn pgn_gives_scores_and_times_and_refuses_illegal_moves() {
    let player = Player { own_limit: clock("40/15+0.1"), ..builtin() };
    let matchup = matchup(player.clone(), player);
    let mut result = pair_player(&crate::support::matchup(builtin(), builtin())).play(&pair_from(MATE_IN_ONE)).unwrap();
    let written = |result: &PairResult| {
        let mut text = Vec::new();
        write_pgn(&mut text, &PgnTags::default(), &matchup, result).map(|()| String::from_utf8(text).unwrap())
    };
    let played = &mut result.games[1].moves[0];
    *played = PlayedMove { score: Some(Score::Centipawns(31)), depth: 12, time_ms: 52, ..*played };
    let text = written(&result).unwrap();
    for part in
        ["[TimeControl \"40/15+0.1\"]", "[Termination \"normal\"]", "Ra8# {+M1/", "{+0.31/12 0.052s, checkmate} 1-0"]
    {
        assert!(text.contains(part), "{part} is not in {text}");
    }
    for bits in [0, 1 << 16, u32::from(u16::MAX), result.games[1].moves[0].bits + 1] {
        let mut forged = result.clone();
        forged.games[1].moves[0].bits = bits;
        assert_eq!(written(&forged).unwrap_err().kind(), std::io::ErrorKind::InvalidData);
    }
}
