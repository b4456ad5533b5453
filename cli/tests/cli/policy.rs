//! The move predictor, through its commands.

use std::collections::HashSet;
use std::io::Write;

use serde_json::Value;

use crate::support::{Place, shared_data, wait_until};

const ITALIAN: &str = "r1bqkbnr/pppp1ppp/2n5/4p3/4P3/5N2/PPPP1PPP/RNBQKB1R w KQkq - 2 3";
const GAME: &str = "[White \"Ada\"]\n[Black \"Bo\"]\n[WhiteElo \"2400\"]\n\n1. h4 a5 2. Rh3 Ra6 3. Rg3 Rb6 1-0\n\n";

fn predicted(place: &Place, options: &str) -> Value {
    place.json(&format!("policy predict {options}"))["move"].clone()
}

#[test]
fn it_castles_promotes_and_captures_en_passant_with_both_colours() {
    let place = Place::new();
    for (fen, san) in [
        ("r1bqkb1r/1ppp1ppp/p1n2n2/4p3/B3P3/5N2/PPPP1PPP/RNBQK2R w KQkq - 2 5", "O-O"),
        ("rnbqk2r/ppp1ppbp/3p1np1/8/2PPP3/2N2N2/PP3PPP/R1BQKB1R b KQkq - 1 5", "O-O"),
        ("8/P7/8/8/8/7k/8/4K3 w - - 0 1", "a8=Q"),
        ("4k3/8/7K/8/8/8/p7/8 b - - 0 1", "a1=Q"),
        ("8/8/6pp/6pk/5pP1/7K/8/8 b - g3 0 1", "fxg3"),
    ] {
        let prediction = place.json(&format!("policy predict --fen '{fen}'"));
        assert_eq!(prediction["move"], san, "{fen}");
        let outputs: Vec<_> = prediction["moves"].as_array().unwrap().iter().map(|m| m["output"].as_f64()).collect();
        assert!(outputs.is_sorted_by(|a, b| a >= b) && outputs.iter().all(|&o| o > Some(0.0) && o < Some(1.0)));
    }
    assert_eq!(predicted(&place, "--fen '7k/5Q2/6K1/8/8/8/8/8 b - - 0 1'"), Value::Null);
}

#[test]
fn every_back_end_gives_the_same_outputs() {
    let line = format!("policy predict --fen '{ITALIAN}'");
    let best = Place::new().json(&line);
    for backend in ["scalar", "avx2"] {
        assert_eq!(Place::new().with("OPPOSITION_SIMD", backend).json(&line), best);
    }
}

#[test]
fn a_test_skips_broken_games_and_filters_by_mover() {
    let place = Place::new();
    place.write("games.pgn", format!("{GAME}[White \"?\"]\n\n1. e5 *\n\n[White \"No moves\"]\n\n*\n"));
    let report = place.json("policy test games.pgn");
    assert_eq!([&report["games"], &report["skipped"], &report["positions"], &report["illegal"]], [2, 1, 6, 0]);
    assert!(place.exits(0, "policy test games.pgn").1.contains("games.pgn:9:"));
    for (filter, positions) in [("--player ADA", 3), ("--min-rating 2400", 3), ("--result loss,win", 6)] {
        assert_eq!(place.json(&format!("policy test games.pgn {filter}"))["positions"], positions, "{filter}");
    }
    assert_eq!(place.json("policy test games.pgn --max-rating 2399")["top1"], Value::Null);
}

#[test]
fn training_learns_its_games_and_repeats_exactly() {
    let place = Place::new();
    place.write("games.pgn", GAME.repeat(40));
    let train = |options: &str| place.json(&format!("train policy games.pgn --epochs 4 --threads 2 {options}"));
    assert_eq!(train("--out a.net")["held_out"]["top1"], 1.0);
    assert_eq!(predicted(&place, "--net a.net"), "h4");
    train("--out b.net");
    train("--out c.net --seed 2");
    let [a, b, c] = ["a.net", "b.net", "c.net"].map(|name| std::fs::read(place.path(name)).unwrap());
    assert!(a == b && a != c);

    place.write("repertoire.pgn", "1. b3 *");
    assert_eq!(train("--out d.net.gz --repertoire repertoire.pgn")["repertoire"]["known"], 1);
    assert_eq!(predicted(&place, "--net d.net.gz"), "b3");
    assert!(place.exits(2, "train policy games.pgn --player Nobody").1.contains("no moves to learn"));
}

#[test]
fn an_interrupted_training_is_neither_lost_nor_overwritten() {
    let place = Place::new();
    place.write("games.pgn", GAME.repeat(40));
    let train = "train policy games.pgn --epochs 10000 --threads 1 --out a.net";
    for options in ["", "--resume"] {
        let training = place.spawn(&format!("{train} {options}"));
        wait_until("it has learnt something", || training.log().contains("loss"));
        training.signal(libc::SIGINT);
        let (code, _, log) = training.wait();
        assert!(code == Some(1) && log.contains("--resume") && !place.path("a.net").exists(), "{log}");
    }
    assert!(place.exits(2, train).1.contains("a.net.checkpoint is an unfinished training"));
}

#[test]
fn a_lesson_is_learnt_and_disturbs_little() {
    let place = Place::new();
    for (fen, san) in [(ITALIAN, "Ng1"), ("8/P7/8/8/8/7k/8/4K3 w - - 0 1", "a8=N")] {
        let lesson = place.json(&format!("policy teach --fen '{fen}' --move {san} --out taught.net"));
        assert!(lesson["changes"][0]["part"] == "weights" && lesson["disturbed"].as_f64() < Some(0.005), "{lesson}");
        assert_eq!(predicted(&place, &format!("--fen '{fen}' --net taught.net")), san);
    }
    assert!(place.exits(2, "policy teach --move e5 --out x.net").1.contains("not a legal move"));
    assert!(!place.path("x.net").exists());
}

#[test]
fn a_whole_repertoire_holds() {
    let place = Place::new();
    place.write("lines.pgn", "1. f4 d5 (1... e5 2. d3) 2. b3 Nf6 3. Bb2 *\n\n1. f4 c5 2. e4 *\n");
    let report = place.json("policy teach --repertoire lines.pgn --side white --out bird.net");
    assert_eq!([&report["positions"], &report["known"]], [5, 5]);
    place.write("named.pgn", "[White \"Bird\"]\n\n1. f4 d5 2. b3 Nf6 3. Bb2 *\n");
    assert_eq!(place.json("policy test named.pgn --player Bird --net bird.net")["top1"], 1.0);
}

#[test]
fn a_bad_network_is_refused_by_name() {
    let place = Place::new();
    let whole = opposition_core::policy::Network::built_in().to_bytes();
    let mut other_version = whole.clone();
    let version = whole.windows(8).position(|bytes| bytes == b"policy 1").unwrap() + 7;
    other_version[version] = b'9';
    let no_steepness = opposition_core::policy::Network::zeroed().to_bytes();
    for contents in [&whole[..whole.len() - 1], &other_version, &no_steepness, b"text", b""] {
        place.write("bad.net", contents);
        assert!(place.exits(2, "policy predict --net bad.net").1.contains("bad.net: "));
    }
    assert!(place.exits(2, "match policy,net=bad.net builtin").1.contains("bad.net: "));
}

#[test]
fn a_book_has_distinct_openings_in_either_format() {
    let place = Place::new();
    let positions = ["book.epd", "book.pgn"].map(|name| {
        place.text(&format!("policy book --positions 30 --plies 8 --out {name}"));
        place.json(&format!("book {name}"))["positions"].clone()
    });
    assert_eq!(positions[0], positions[1]);
    assert_eq!(positions[0].as_array().unwrap().iter().collect::<HashSet<_>>().len(), 30);
    assert!(place.exits(2, "policy book --positions 21 --plies 1 --out few.epd").1.contains("raise --plies"));
}

#[test]
fn it_plays_over_uci() {
    let place = Place::new();
    place.json("policy teach --move a3 --out a3.net");
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_opposition-engine"));
    let mut engine = command.stdin(std::process::Stdio::piped()).stdout(std::process::Stdio::piped()).spawn().unwrap();
    let options =
        format!("setoption name Policy value true\nsetoption name PolicyFile value {}", place.path("a3.net").display());
    writeln!(engine.stdin.take().unwrap(), "{options}\nposition startpos\ngo wtime 60000 btime 60000").unwrap();
    let output = String::from_utf8(engine.wait_with_output().unwrap().stdout).unwrap();
    assert!(output.contains("bestmove a2a3"), "{output}");
}

#[test]
fn it_plays_a_match_with_a_network_of_its_own() {
    let place = Place::new();
    place.json("policy teach --move a3 --out a3.net");
    place.write("start.pgn", "[Event \"?\"]\n\n*\n");
    let result = place.json("match policy,net=a3.net policy --games 2 --threads 1 --book start.pgn --pgn games.pgn");
    assert_eq!((&result["games"], &result["faults"]), (&2.into(), &serde_json::json!([0, 0])));
    assert_eq!(place.read("games.pgn").matches("\n1. a3 ").count(), 1);
}

#[test]
#[ignore = "needs the test data"]
fn awkward_files_read_as_expected() {
    let place = Place::new();
    for row in std::fs::read_to_string(shared_data("pgn-variants/expected.tsv")).unwrap().lines().skip(1) {
        let fields: Vec<_> = row.split('\t').collect();
        let report = place.json(&format!("policy test '{}'", shared_data(&format!("pgn-variants/{}", fields[0]))));
        assert_eq!(report["games"].to_string(), fields[1], "{row}");
        // A null move is a ply, but nothing to predict.
        assert!(report["positions"].as_u64() == fields[2].parse().ok() || row.contains("null"), "{row}");
    }
}

#[test]
#[ignore = "needs the test data"]
fn lessons_on_real_games_forget_little() {
    let games = shared_data("games/human-train-04.pgn.gz");
    let comparison = Place::new().json(&format!("policy compare '{games}' --lessons 10"));
    assert_eq!(comparison["genetic"]["learnt"], 10);
    assert!(comparison["genetic"]["mean_changed"].as_f64() < Some(0.005), "{comparison}");
}
