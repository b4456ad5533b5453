use opposition_core::{pgn, text};

use crate::support::*;

/// For each game, its plies or the line of its error.
fn outline(text: &str) -> Vec<Result<usize, u64>> {
    pgn::Reader::new(text.as_bytes())
        .map(|game| game.map(|game| game.moves.len()).map_err(|error| error.line))
        .collect()
}

#[test]
fn written_games_read_back_with_hostile_tags_and_comments() {
    let hostile = "a \"b\"] \\ } { [Event \"x\"] \\";
    let games: Vec<_> = (0..20).map(random_game).collect();
    let mut text = Vec::new();
    for game in &games {
        let comments = [hostile.into(), String::new(), "two\n\n[Event \"lines\"]".into()];
        pgn::write(&mut text, &[("White", hostile), ("Black", "x\ny")], game, &comments, "1/2-1/2").unwrap();
    }
    let records: Vec<_> = pgn::Reader::new(&text[..]).map(Result::unwrap).collect();
    assert_eq!(records.len(), games.len());
    for (record, game) in records.iter().zip(&games) {
        assert_eq!(record.game().as_ref(), Some(game));
        assert_eq!((record.tag("White"), record.tag("Black"), record.result), (Some(hostile), Some("x y"), "1/2-1/2"));
        assert_eq!(record.tag("Variant").is_some(), game.start().is_chess960());
    }
}

#[test]
fn a_game_from_a_position_is_written_in_export_format() {
    let mut text = Vec::new();
    let fen = "4k3/8/8/8/8/8/4P3/4K3 b - - 3 40";
    pgn::write(&mut text, &[("Event", "?")], &game(fen, "Kd7 e4 Kd6"), &["".into(), "+1.0".into()], "*").unwrap();
    let tags = format!("[Event \"?\"]\n[Result \"*\"]\n[FEN \"{fen}\"]\n[SetUp \"1\"]\n");
    assert_eq!(String::from_utf8(text).unwrap(), format!("{tags}\n40... Kd7 41. e4 {{+1.0}} 41... Kd6 *\n\n"));
}

#[test]
fn annotations_are_skipped() {
    let text = "% escaped\n1.e4!? $1 {a (b} a6 (1...e5 {)} (1...c5 1-0)) ; c5\n2. e5 +- d5 3.exd6e.p. 3\u{2026}\u{A0}Qxd6 * {end}";
    assert_eq!(outline(text), [Ok(6)]);
}

#[test]
fn a_broken_game_costs_only_itself() {
    let good = "[Event \"good\"]\n\n1. e4 e5 *\n\n";
    for (broken, line) in [
        ("[Event \"x\"]\n\n1. e4 e4 2. d4 *", 7),
        ("[Event \"x\"]\n\n1. e4 {never closed\ne5 *", 7),
        ("[Event \"x\"]\n\n1. e4 (1. d4 e5 *", 7),
        ("[Event \"x\"]\n\n1. e4 ) e5 *", 7),
        ("[Event x]\n[Site \"y\"]\n\n1. e4 *", 5),
        ("[FEN \"8/8 w - -\"]\n\n1. e4 *", 5),
        ("[Variant \"Atomic\"]\n\n1. e4 *", 5),
        (&format!("[Event \"x\"]\n\n{}", "e4 ".repeat(pgn::MAX_LINE_BYTES)), 7),
        (&format!("1. e4 {}", "(".repeat(pgn::MAX_NESTING + 1)), 5),
        (&"Nf3 Nf6 Ng1 Ng8 ".repeat(pgn::MAX_PLIES / 4 + 1), 5),
    ] {
        assert_eq!(outline(&format!("{good}{broken}\n\n{good}")), [Ok(2), Err(line), Ok(2)], "{broken:.40}");
    }
}

#[test]
#[ignore = "needs OPPOSITION_TEST_DATA"]
fn awkward_files_read_as_expected() {
    let table = std::fs::read_to_string(test_data("pgn-variants/expected.tsv")).unwrap();
    assert!(table.lines().count() > 30);
    for row in table.lines().skip(1) {
        let row: Vec<&str> = row.split('\t').collect();
        let reader = pgn::Reader::new(text::open(&test_data("pgn-variants").join(row[0])).unwrap());
        let games: Vec<_> = reader.map(|game| game.unwrap_or_else(|error| panic!("{}: {error}", row[0]))).collect();
        let plies: usize = games.iter().map(|game| game.moves.len()).sum();
        assert_eq!([games.len().to_string(), plies.to_string(), games[0].end.fen()], row[1..4], "{}", row[0]);
    }
}

#[test]
fn variations_are_read_on_request_from_the_position_before_the_move_they_replace() {
    let read = |text: &str| opposition_core::pgn::Reader::new(text.as_bytes()).with_variations().next().unwrap();
    let record = read("1. e4 e5 (1... c5 2. Nf3 (2. c3! d5) 2... d6 1-0) (1... e6 $1) 2. Nf3 *").unwrap();
    let moves = record.variations.iter().map(|(board, mv)| format!("{}{}", board.fullmove_number(), board.san(*mv)));
    assert_eq!(moves.collect::<Vec<_>>(), ["1c5", "2Nf3", "2c3", "2d5", "2d6", "1e6"]);
    assert_eq!(record.moves.len(), 3);

    let broken = "1. e4\n(1. e5) e5 *";
    assert_eq!(read(broken).unwrap_err().line, 2);
    assert!(opposition_core::pgn::Reader::new(broken.as_bytes()).next().unwrap().unwrap().variations.is_empty());
}

#[test]
fn written_games_keep_to_the_export_format() {
    let mut text = Vec::new();
    for seed in 0..20 {
        text.clear();
        pgn::write(&mut text, &[("TimeControl", "-"), ("White", "w"), ("Event", "e")], &random_game(seed), &[], "*")
            .unwrap();
        assert!(str::from_utf8(&text).unwrap().lines().all(|line| line.len() < 80 || line.starts_with('[')));
    }
    let names = str::from_utf8(&text).unwrap().lines().filter_map(|line| line.strip_prefix('[')?.split(' ').next());
    assert_eq!(names.collect::<Vec<_>>(), ["Event", "White", "Result", "FEN", "SetUp", "TimeControl", "Variant"]);
}
