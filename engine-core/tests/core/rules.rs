use std::collections::HashSet;

use opposition_core::{Board, Ending, Move, openings, perft};

use crate::support::*;

#[test]
fn perft_gives_the_known_counts() {
    for (fen, depth, count) in [
        (START, 5, 4_865_609),
        (KIWIPETE, 4, 4_085_603),
        ("8/2p5/3p4/KP5r/1R3p1k/8/4P1P1/8 w - -", 6, 11_030_083),
        ("r3k2r/Pppp1ppp/1b3nbN/nP6/BBP1P3/q4N2/Pp1P2PP/R2Q1RK1 w kq -", 4, 422_333),
        ("rnbq1k1r/pp1Pbppp/2p5/8/2B5/8/PPP1NnPP/RNBQK2R w KQ -", 4, 2_103_487),
        ("bqnb1rkr/pp3ppp/3ppn2/2p5/5P2/P2P4/NPP1P1PP/BQ1BNRKR w HFhf -", 4, 326_672),
    ] {
        assert_eq!(perft(&board(fen), depth), count, "{fen}");
    }
}

#[test]
#[ignore = "needs OPPOSITION_TEST_DATA"]
fn perft_matches_the_published_tables() {
    let larger = std::env::var("OPPOSITION_PERFT_NODES").map(|nodes| nodes.parse().unwrap());
    for (name, max_nodes) in [("perft/standard.epd", 20_000_000), ("perft/chess960.epd", 2_000_000)] {
        let mut checked = 0;
        for line in std::fs::read_to_string(test_data(name)).unwrap().lines() {
            let (fen, counts) = line.split_once(';').unwrap();
            for entry in counts.split(';') {
                let (depth, count) = entry.trim()[1..].split_once(' ').unwrap();
                let count: u64 = count.parse().unwrap();
                if count <= *larger.as_ref().unwrap_or(&max_nodes) {
                    assert_eq!(perft(&board(fen), depth.parse().unwrap()), count, "{fen} at depth {depth}");
                    checked += 1;
                }
            }
        }
        assert!(checked > 500, "{name}");
    }
}

#[test]
fn random_games_agree_with_cozy_chess() {
    for game in (0..300).map(random_game) {
        let mut ours = *game.start();
        let mut theirs = cozy_chess::Board::from_fen(&shredder_start(&ours), true).unwrap();
        for &mv in game.moves() {
            let mut expected = HashSet::new();
            theirs.generate_moves(|moves| {
                expected.extend(moves.into_iter().map(|mv| mv.to_string()));
                false
            });
            let moves = ours.legal_moves();
            assert_eq!(moves.iter().map(|&mv| ours.uci(mv, true)).collect::<HashSet<_>>(), expected, "{ours:?}");
            assert_eq!((moves.len(), ours.count_legal_moves() as usize), (expected.len(), expected.len()));
            theirs.play(ours.uci(mv, true).parse().unwrap());
            ours = ours.play(mv);
            // Equality covers the hash key, checks and pins, which are updated move by move.
            assert_eq!(ours, board(&format!("{theirs:#}")));
        }
    }
}

/// The FEN of a starting position with its castling rights as file letters.
fn shredder_start(start: &Board) -> String {
    let letter = |rook: opposition_core::Square| char::from(rook.file() + if rook.rank() == 0 { b'A' } else { b'a' });
    start.fen().replace("KQkq", &start.castling_rooks().into_iter().map(letter).collect::<String>())
}

#[test]
fn only_legal_moves_are_read_from_bits() {
    let special = |board: &Board| board.in_check() || board.en_passant().is_some();
    let positions = random_positions(12);
    for board in positions.iter().step_by(25).chain(positions.iter().filter(|board| special(board))) {
        let decoded: HashSet<Move> = (0..=u16::MAX).filter_map(|bits| board.move_from_bits(bits)).collect();
        assert_eq!(decoded, board.legal_moves().into_iter().collect(), "{board:?}");
    }
}

#[test]
fn games_end_by_the_rules() {
    let shuffle = "Nf3 Nf6 Ng1 Ng8";
    for (fen, moves, ending) in [
        (START, "f3 e5 g4 Qh4", Some(Ending::Checkmate)),
        ("7k/8/6K1/8/8/8/8/5Q2 w - -", "Qf7", Some(Ending::Stalemate)),
        (START, shuffle, None),
        (START, &format!("{shuffle} {shuffle}"), Some(Ending::Repetition)),
        // An en-passant square counts only if the capture is possible, and lost castling rights always do.
        (START, "e4 Nf6 Nf3 Ng8 Ng1 Nf6 Nf3 Ng8 Ng1", Some(Ending::Repetition)),
        (START, &format!("e4 a6 e5 d5 {shuffle} {shuffle}"), None),
        ("4k3/8/8/8/8/8/8/4K2R w K -", "Rh2 Kd8 Rh1 Ke8 Rh2 Kd8 Rh1 Ke8", None),
        ("7k/8/6K1/8/8/8/8/R7 w - - 98 80", "Ra2", None),
        ("7k/8/6K1/8/8/8/8/R7 w - - 99 80", "Ra2", Some(Ending::FiftyMoves)),
        ("7k/8/6K1/8/8/8/8/R7 w - - 99 80", "Ra8", Some(Ending::Checkmate)),
        ("7k/8/8/8/8/8/8/KN6 w - -", "", Some(Ending::InsufficientMaterial)),
        ("6bk/8/8/8/8/8/8/KB6 w - -", "", Some(Ending::InsufficientMaterial)),
        ("5b1k/8/8/8/8/8/8/KB6 w - -", "", None),
        ("6nk/8/8/8/8/8/8/KN6 w - -", "", None),
    ] {
        assert_eq!(game(fen, moves).ending(), ending, "{fen} {moves}");
    }
}

#[test]
fn generated_openings_are_distinct_and_reproducible() {
    let boards: Vec<Board> = (0..5_000).map(|index| openings::generate(7, index)).collect();
    assert_eq!(boards.iter().map(Board::key).collect::<HashSet<_>>().len(), boards.len());
    for (index, board) in boards.iter().enumerate() {
        assert_eq!(board.side_to_move().index(), index % 2);
        assert_eq!(opposition_core::Game::new(*board).ending(), None);
    }
    assert_ne!(openings::generate(8, 0), boards[0]);
    // Stored runs name their openings by seed and index, so this must never change.
    assert_eq!(openings::generate(1, 0).fen(), "rnbqk1nr/p2p3p/2pbpp2/1p6/8/2NPB2P/PPP1P1P1/R1Q1KBNR w KQkq - 0 8");
}

#[test]
fn generated_openings_are_roughly_level() {
    let mut searcher = searcher();
    let level = (0..200).filter(|&index| {
        let score = searcher.search(&opposition_core::Game::new(openings::generate(3, index)), &nodes(2_000)).score;
        score.centipawns().is_some_and(|score| score.abs() <= 150)
    });
    assert!(level.count() >= 170);
}

#[test]
fn a_board_without_a_piece_is_the_one_that_its_fen_gives() {
    for position in random_positions(4) {
        for square in position.occupied() {
            if let Some(thinned) = position.without(square) {
                assert_eq!((thinned.piece_on(square), thinned), (None, board(&thinned.fen())), "{position:?}");
            }
        }
    }
    let pinned = board("4k3/4n3/8/8/8/8/8/4RK2 w - -");
    assert_eq!(pinned.occupied().into_iter().filter_map(|square| pinned.without(square)).count(), 1);
}
