use opposition_core::{Board, book};
use rand::RngExt;

use crate::{support::*, text::saved_forms};

const OPEN_GAME: &str = "rnbqkbnr/pppp1ppp/8/4p3/4P3/5N2/PPPP1PPP/RNBQKB1R b KQkq -";

fn fens(bytes: impl AsRef<[u8]>) -> Vec<String> {
    book::read(file_with(bytes).path()).unwrap().iter().map(Board::fen).collect()
}

#[test]
fn every_format_gives_the_same_positions() {
    let expected = [format!("{OPEN_GAME} 1 2"), START.into()];
    let start = START.trim_end_matches(" 0 1");
    for clean in [
        format!("{OPEN_GAME} 1 2\n{START}"),
        format!("# caf\u{E9}\n\n  {OPEN_GAME} 1 2 ;D1 29  \n\n{start}\n"),
        format!("{OPEN_GAME} id \"x; hmvc 9\"; hmvc 1; fmvn 2;\n{start} bm e4;\n"),
        format!("{OPEN_GAME} fmvn 2; hmvc 1\n{start};\n"),
        format!("{OPEN_GAME} 1 2 [0.5]\n{start} [1.0]\n"),
        format!("[Event \"caf\u{E9}\"]\n\n1. e4 e5 2. Nf3 *\n\n[FEN \"{START}\"]\n\n*\n"),
        format!("{START} moves e2e4 e7e5 g1f3\n{start} moves\n"),
        format!("{start} id \"x\"; moves e4 e5 Nf3; c4 \"a comment\";\n{START} # moves e2e4\n"),
        format!("{OPEN_GAME} 1 2 | 35 | 0.5\n{START} 1-0\n"),
        "1.e4 e5 {a/b/c/d} 2.Nf3 1/2-1/2\n*".into(),
    ] {
        for form in saved_forms(&clean) {
            assert_eq!(fens(form), expected, "{clean}");
        }
    }
}

#[test]
fn lines_of_bare_moves_are_an_opening_each() {
    assert_eq!(fens("1. e4 e5 2. Nf3\n1. d4\n\n1. c4\n").len(), 3);
}

#[test]
fn bad_books_are_refused_with_file_and_line() {
    for (text, line, complaint) in [
        ("\n# nothing\n".to_string(), 1, "no openings"),
        (format!("{START}\n\n8/8/8/8/8/8/8/4K3 w - -\n"), 3, "0 kings"),
        ("rnbqkbnr/pppppppp/8/8/8/PPPPPPPP/RNBQKBNR w KQkq -".into(), 1, "is not a board"),
        (format!("{START}\n{OPEN_GAME} hmvc many;"), 2, "`many` is not a move counter"),
        (format!("{START}\n7k/5Q2/6K1/8/8/8/8/8 b - -"), 2, "already over by stalemate"),
        ("\n\n[Event \"?\"]\n\n1. e4 e5\n2. Ke3 *".into(), 6, "`Ke3` is not a legal"),
        ("1. e4 *\n1. f3 e5 2. g4 Qh4# 0-1".into(), 2, "already over by checkmate"),
        (format!("{START}\n{START} moves e2e4 e2e4"), 2, "`e2e4` is not a legal move"),
        (format!("{START} moves f2f3 e7e5 g2g4 d8h4"), 1, "already over by checkmate"),
        (format!("{START} e2e4 e7e5"), 1, "put `moves` before"),
        (format!("{START}; c4 e5"), 1, "put `moves` before"),
        (format!("{START} 1. e4 e5"), 1, "put `moves` before"),
        (format!("{START} 1.e4 e5"), 1, "put `moves` before"),
        (format!("{START} bm e4;{START}"), 1, "second position"),
        (format!("{START} bm e4 moves e2e4"), 1, "`;` before `moves`"),
        (format!("{OPEN_GAME} hmvc 1 fmvn 2"), 1, "`;` before `fmvn`"),
        (format!("{OPEN_GAME} hmvc 1 2"), 1, "`1 2` is not a move counter"),
        (format!("{START} moves e2e4; moves d2d4"), 1, "`moves` is given twice"),
        (format!("{START} +2+0"), 1, "`+2+0` is not an EPD operation"),
        (format!("[FEN \"{START}\"]\n[FEN \"{KIWIPETE}\"]\n"), 2, "two different FEN tags"),
        ("1. e4 -- 2. d4 *".into(), 1, "null move"),
        (format!("{START}\n{}", "x".repeat(book::MAX_LINE_BYTES + 1)), 2, "longer than"),
    ] {
        let file = file_with(text);
        let message = book::read(file.path()).unwrap_err().to_string();
        assert!(message.starts_with(&format!("{}:{line}: ", file.path().display())), "{message}");
        assert!(message.contains(complaint), "{message}");
    }
}

#[test]
fn the_line_that_makes_a_book_chess960_is_known() {
    let rook_has_moved = "r3k1r1/pppppppp/8/8/8/8/PPPPPPPP/R3K2R w KQkq - 0 9";
    for (text, line) in [
        (format!("{START}\n{KIWIPETE}\n"), None),
        (format!("# a book\n{START}\n\n{rook_has_moved}\n{rook_has_moved}\n"), Some(4)),
        (format!("\n1. e4 *\n\n[FEN \"{rook_has_moved}\"]\n\n9. e4 *\n"), Some(4)),
    ] {
        assert_eq!(book::Book::read(file_with(&text).path()).unwrap().first_chess960_line, line, "{text}");
    }
}

#[test]
fn a_polyglot_book_is_named_and_nothing_else_is_taken_for_one() {
    let folder = tempfile::tempdir().unwrap();
    let is_named = |name: &str, bytes: &[u8]| {
        std::fs::write(folder.path().join(name), bytes).unwrap();
        book::read(&folder.path().join(name)).unwrap_err().to_string().contains("Polyglot")
    };
    let mut random = random(3);
    for _ in 0..20 {
        // A key, the move e2e4, a weight, and four unused bytes.
        let mut entry = || [random.random::<u64>().to_be_bytes(), [3, 28, 0, 1, 0, 0, 0, 0]].concat();
        let mut entries: Vec<Vec<u8>> = (0..100).map(|_| entry()).collect();
        assert!(!is_named("unsorted.bin", &entries.concat()));
        entries.sort();
        assert!(is_named("book", &entries.concat()));
        assert!(is_named("short.bin", &entries[..2].concat()));
    }
    for form in saved_forms("1. e5 *\n") {
        assert!(!is_named("book.pgn", &form) && !is_named("book.pgn", &form.repeat(128)));
    }
    assert!(!is_named("text.bin", b"1. e5 e6 2. d4 *"));
}

#[test]
#[ignore = "needs OPPOSITION_TEST_DATA"]
fn real_books_are_read_whole() {
    for (name, count) in
        [("books/UHO_4060_v4-50k.epd", 50_000), ("books/8moves_v3.pgn.gz", 34_700), ("suites/wac.epd", 300)]
    {
        assert_eq!(book::read(&test_data(name)).unwrap().len(), count, "{name}");
    }
}
