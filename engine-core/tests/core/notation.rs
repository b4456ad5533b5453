use opposition_core::{Board, FenError};

use crate::support::*;

#[test]
fn positions_and_moves_survive_a_round_trip() {
    for position in random_positions(30) {
        assert_eq!(board(&position.fen()), position);
        for mv in position.legal_moves() {
            assert_eq!(position.parse_san(&position.san(mv)), Some(mv), "{position:?}");
            assert_eq!(position.parse_uci(&position.uci(mv, true)), Some(mv), "{position:?}");
            assert_eq!(position.parse_uci(&position.uci(mv, false)), Some(mv), "{position:?}");
        }
    }
}

#[test]
fn fens_are_normalised() {
    for (given, written, chess960) in [
        ("r3k2r/8/8/8/8/8/8/R3K2R  w\tHAha -", "r3k2r/8/8/8/8/8/8/R3K2R w KQkq - 0 1", false),
        ("4k3/8/8/8/8/8/8/RR2K3 w B - 3 0", "4k3/8/8/8/8/8/8/RR2K3 w B - 3 1", true),
        ("4k3/8/8/8/8/8/8/1R3KR1 w GB -", "4k3/8/8/8/8/8/8/1R3KR1 w KQ - 0 1", true),
        ("4k3/8/8/3pP3/8/8/8/4K3 w - d6", "4k3/8/8/3pP3/8/8/8/4K3 w - d6 0 1", false),
        ("4k3/8/8/3p4/8/8/8/4K3 w - d6", "4k3/8/8/3p4/8/8/8/4K3 w - - 0 1", false),
        ("4k3/8/8/4P3/8/8/8/4K3 w - d6", "4k3/8/8/4P3/8/8/8/4K3 w - - 0 1", false),
        ("4k3/8/8/K2pP2r/8/8/8/8 w - d6", "4k3/8/8/K2pP2r/8/8/8/8 w - - 0 1", false),
    ] {
        assert_eq!((board(given).fen().as_str(), board(given).is_chess960()), (written, chess960));
    }
}

#[test]
fn bad_fens_say_what_is_wrong() {
    assert_eq!(Board::from_fen(""), Err(FenError::FieldCount(0)));
    for (fen, complaint) in [
        ("4k3/8/8/8/8/8/4K3 w - -", "is not a board"),
        ("4k4/8/8/8/8/8/8/4K3 w - -", "is not a board"),
        ("4k3/8/8/8/8/8/8/4K3 white - -", "`white` is not a side"),
        ("4k3/8/8/8/8/8/8/4K3 w K -", "castling rights `K`"),
        ("4k3/8/8/8/8/8/8/4K2R w KK -", "castling rights `KK`"),
        ("4k3/8/8/8/8/8/8/4K3 w - e3", "`e3` is not an en-passant"),
        ("4k3/8/8/8/8/8/8/4K3 w - - -1 1", "`-1` is not a move counter"),
        ("8/8/8/8/8/8/8/4K3 w - -", "Black has 0 kings"),
        ("4k3/8/8/8/8/P7/PPPPPPPP/4K3 w - -", "White has more than"),
        ("P3k3/8/8/8/8/8/8/4K3 w - -", "a pawn stands on a8"),
        ("R3k3/8/8/8/8/8/8/4K3 w - -", "Black is in check"),
    ] {
        let message = Board::from_fen(fen).unwrap_err().to_string();
        assert!(message.contains(complaint), "{fen}: {message}");
    }
}

#[test]
fn moves_are_read_loosely_and_written_strictly() {
    let position = board("3r2k1/2P5/8/3pP3/Q6Q/8/1N3N2/Q3K2R w K d6");
    for (given, san) in [
        ("0-0", "O-O"),
        ("e1g1", "O-O"),
        ("e1h1", "O-O"),
        ("cxd8Q", "cxd8=Q+"),
        ("c7c8n", "c8=N"),
        ("ed6", "exd6"),
        ("exd6e.p.", "exd6"),
        ("Nb2-d3!?", "Nbd3"),
        ("Qa1a3", "Q1a3"),
        ("a4d4", "Qad4"),
        ("Qa4d1", "Q4d1"),
    ] {
        let mv = position.parse_san(given).unwrap_or_else(|| panic!("{given}"));
        assert_eq!(position.san(mv), san);
    }
    for refused in ["Nd3", "c8", "c8=K", "O-O-O", "Kh1", "e7", "d6", ""] {
        assert_eq!(position.parse_san(refused), None, "{refused}");
    }
    let castling = position.parse_san("O-O").unwrap();
    assert_eq!([position.uci(castling, false), position.uci(castling, true)], ["e1g1", "e1h1"]);
}
