//! Damaged input must be refused or understood, and never cause a panic.

use opposition_core::{Board, Game, book, pgn, uci};
use rand::RngExt;
use rand_pcg::Pcg64;

use crate::support::*;

fn damage(text: &str, random: &mut Pcg64) -> Vec<u8> {
    let alphabet = b"KQRBNPkqrbnp/12345678abcdefgh -w0O=x[]{}()\";.*$\\\n\r\0\xC3\xA9\xFF\xFE";
    let mut bytes = text.as_bytes().to_vec();
    for _ in 0..random.random_range(1..4) {
        let (at, byte) = (random.random_range(0..=bytes.len()), alphabet[random.random_range(0..alphabet.len())]);
        let end = (at + random.random_range(0..3)).min(bytes.len());
        bytes.splice(at..end, random.random_bool(0.8).then_some(byte));
    }
    bytes
}

#[test]
fn any_position_that_is_accepted_can_be_played() {
    let (mut random, mut searcher, mut accepted) = (random(1), searcher(), 0);
    for position in random_positions(150) {
        let text = String::from_utf8_lossy(&damage(&position.fen(), &mut random)).into_owned();
        if let Ok(board) = Board::from_fen(&text) {
            accepted += 1;
            assert_eq!(Board::from_fen(&board.fen()), Ok(board), "{text}");
            assert!(board.legal_moves().iter().all(|&mv| Board::from_fen(&board.play(mv).fen()).is_ok()), "{text}");
            assert_eq!(searcher.search(&Game::new(board), &nodes(50)).best.is_some(), board.count_legal_moves() > 0);
        }
    }
    assert!(accepted > 500);
}

#[test]
fn any_move_that_is_accepted_is_legal() {
    let mut random = random(2);
    for board in random_positions(10) {
        let moves = board.legal_moves();
        for text in moves.iter().flat_map(|&mv| [board.san(mv), board.uci(mv, false)]) {
            let text = String::from_utf8_lossy(&damage(&text, &mut random)).into_owned();
            assert!(board.parse_san(&text).into_iter().chain(board.parse_uci(&text)).all(|mv| moves.contains(&mv)));
        }
    }
}

#[test]
fn damaged_files_give_legal_games_or_errors() {
    let mut random = random(3);
    let games = format!(
        "[A \"\\\"\"]\n[FEN \"{KIWIPETE}\"]\n\n1. O-O {{é}} (1. a3) O-O-O $1 *\n\n[B \"\"]\n1. e4 -- 2. d4 1-0"
    );
    let lines = format!("{KIWIPETE}\n8/8/8/8/8/k7/p7/K7 w - - hmvc 3; id \"é\";");
    for round in 0..20_000 {
        let bytes = damage(&games, &mut random);
        for record in pgn::Reader::new(&bytes[..]).flatten() {
            assert!(record.positions().all(|(board, mv)| board.is_legal(mv)));
        }
        if round % 20 == 0 {
            for bytes in [bytes, damage(&lines, &mut random)] {
                assert!(book::read(file_with(bytes).path()).map_or(true, |boards| !boards.is_empty()));
            }
        }
    }
}

#[test]
fn the_engine_outlives_damaged_commands() {
    let mut random = random(4);
    let commands = [
        format!("position fen {KIWIPETE} moves e1g1 e8c8"),
        "position startpos moves e2e4 e7e5".into(),
        "go wtime 10 btime 10 winc 1 movestogo 3 depth 2 searchmoves d2d4".into(),
        "setoption name MultiPV value 3".into(),
        "setoption name knight value 300".into(),
    ];
    let mut script = Vec::new();
    for command in commands.iter().cycle().take(3_000) {
        script.extend(damage(command, &mut random));
        script.extend(b"\nstop\n");
    }
    script.extend(b"position startpos\nisready\n");
    let output = tempfile::NamedTempFile::new().unwrap();
    uci::run(&script[..], output.reopen().unwrap());
    let output = std::fs::read_to_string(output.path()).unwrap();
    assert!(output.ends_with("readyok\n"));
    assert!(output.lines().all(|line| ["info ", "bestmove ", "readyok"].iter().any(|start| line.starts_with(start))));
}
