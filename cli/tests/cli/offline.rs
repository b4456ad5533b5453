//! Commands that need no database.

use serde_json::json;

use crate::support::*;

const AFTER_E4: &str = "rnbqkbnr/pppppppp/8/8/4P3/8/PPPP1PPP/RNBQKBNR b KQkq - 0 1";

#[test]
fn perft_counts_and_refuses_a_bad_position() {
    let place = Place::without_database();
    assert_eq!(place.json("perft 4")["nodes"], 197_281);
    assert_eq!(place.json(&format!("perft 1 --fen '{AFTER_E4}'"))["nodes"], 20);
    let (out, err) = place.exits(2, "perft 1 --json --fen '8/8/8/8/8/8/8/8 w - - 0 1'");
    assert!(err.contains("king") && out.starts_with("{\"error\":"), "{out}{err}");
}

#[test]
fn stats_gives_elo_and_llr_under_either_model() {
    let place = Place::without_database();
    // These pairs took 57.5% of the points.
    let plain = place.json("stats 100,100,300,400,100");
    assert!(
        (plain["elo"].as_f64().unwrap() - 400.0 * (0.575f64 / 0.425).log10()).abs() < 1e-9 && plain["llr"].is_null()
    );
    let llr = |options: &str| place.json(&format!("stats 100,100,300,400,100 {options}"))["llr"].as_f64().unwrap();
    assert!(llr("--sprt 0,5") > 0.0 && llr("--sprt 5,200") < 0.0 && llr("--sprt -1.75,0.25") > 0.0);
    assert_ne!(llr("--sprt 0,5 --model logistic"), llr("--sprt 0,5"));
    assert!(place.text("stats 0,0,1,2,0").contains("not enough games"));
    let is_off_the_scale = |counts: &str| place.text(&format!("stats {counts}")).contains("nearly every game");
    assert_eq!(["0,0,0,1,99", "99,0,1,0,0", "0,0,2,3,95"].map(is_off_the_scale), [true, true, false]);
    for bad in ["1,2,3", "1,2,3,4,-5", "1,2,3,4,5 --sprt 5,0", "1,2,3,4,5 --sprt 0,300", "1,2,3,4,5 --sprt nan,1"] {
        place.exits(2, &format!("stats {bad}"));
    }
}

#[test]
fn a_book_reads_the_same_however_it_was_saved() {
    let place = Place::without_database();
    let utf16: Vec<u8> = "\u{feff}1. e4 *\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let with_en_passant = AFTER_E4.replace(" - 0 1", " e3 id \"x\";  \r\n\r\n");
    for contents in [AFTER_E4.as_bytes(), with_en_passant.as_bytes(), &utf16] {
        place.write("book.txt", contents);
        assert_eq!(place.json("book book.txt"), json!({ "positions": [AFTER_E4] }));
    }
}

#[test]
fn bad_input_is_refused_before_a_database_is_made() {
    let place = Place::without_database();
    place.write("book.epd", format!("{AFTER_E4}\n7k/5Q2/6K1/8/8/8/8/8 b - - 0 1\n"));
    place.write("tune.toml", "\u{feff}name = 'x'\r\n\r\n[parameters]\r\nqeen = {}\r\n");
    for (line, expected) in [
        ("tune --book book.epd", "book.epd:2:"),
        ("tune tune.toml", "tune.toml:4: the built-in engine has no option `qeen`; did you mean `queen`?"),
        ("tune absent.toml", "absent.toml"),
        ("tune --out absent/values.txt", "cannot write absent/values.txt"),
        ("tune --engine ./absent --params tune.toml", "absent"),
        ("tune --games 0", "1 to"),
        ("match builtin bultin", "not a player"),
        ("worker --database-url postgres://secret@db.test/runs", "--coordinator"),
        ("status --database-url mysql://secret@host", "postgres://"),
    ] {
        let (_, err) = place.exits(2, line);
        assert!(err.contains(expected) && !err.contains("secret"), "{line}: {err}");
    }
    assert!(!place.path("data").exists());
}

#[test]
fn init_never_overwrites_and_params_lists_the_presets() {
    let place = Place::without_database();
    place.text("init");
    place.write("tune.toml", "mine");
    place.exits(2, "init");
    assert_eq!(place.read("tune.toml"), "mine");
    assert_eq!(place.json("params --preset material")["parameters"].as_array().unwrap().len(), 4);
    assert!(place.json("params --preset eval")["parameters"].as_array().unwrap().len() >= 190);
    assert!(place.text("completions bash").contains("--database-url"));
}

#[test]
fn the_engine_benches_as_build_scripts_expect() {
    let output = std::process::Command::new(ENGINE).arg("bench").output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    let words: Vec<_> = text.lines().last().unwrap().split(' ').collect();
    assert!(matches!(words[..], [nodes, "nodes", _, "nps"] if nodes.parse::<u64>().unwrap() > 0), "{text}");
}
