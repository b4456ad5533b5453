//! No repeated game counts, both players get the same conditions, and no output replaces what the user had.

use serde_json::json;

use crate::support::*;

#[test]
fn a_match_is_not_extended_past_its_book_and_fresh_openings_stay_fresh_down_a_line_of_tunes() {
    let place = Place::new();
    let _holder = place.coordinator("");
    place.write("five.epd", book_of(5));
    place.text("match builtin,option.knight=200 builtin --book five.epd --games 4 --nodes 50");
    let (out, err) = place.exits(0, "match --resume 1 --games 1000 --json");
    assert!(out.contains("\"games\":10,") && err.contains("only 5 openings"), "{out}{err}");

    place.write("book.epd", book_of(100));
    let tune = "tune --book book.epd --games 50 --verify 50 --nodes 30";
    for from in ["", "--from 2", "--from 3"] {
        place.text(&format!("{tune} {from}"));
    }
    let reused = "select count(*), count(*) filter (where exists (
                      select from game_pairs t where t.phase = 'tune' and t.opening = v.opening and t.run between 2 and v.run))
                  from game_pairs v where run > 2 and phase = 'verify'";
    assert_eq!(place.sql(reused), json!([[50, 0]]));
}

#[test]
fn an_option_goes_to_both_players_unless_one_has_its_own() {
    let place = Place::new();
    let _holder = place.coordinator("");
    place.write("match.toml", "games = 2\nplay.nodes = 50\nengine.options.rook = 400\nopponent.options.rook = 400");
    assert!(place.exits(0, "submit match.toml --option rook=600").1.contains("the players are the same"));
    let (out, err) =
        place.exits(0, "match builtin,option.rook=400 builtin --option rook=600 --tc N=50 --games 2 --json");
    assert!(err.contains("at N=50") && err.contains("they differ in: option.rook 400 against 600"), "{err}");
    assert!(out.contains("\"caveat\":\"not enough games for an Elo\""), "{out}");
    assert_eq!(place.sql("select caveat from run_ratings"), json!([["not enough games for an Elo"]]));
}

#[test]
fn no_output_replaces_an_input_or_earlier_games() {
    let place = Place::new();
    let _holder = place.coordinator("");
    let (book, parameters) = (book_of(5), "knight, 300, 100, 900\n");
    place.write("book.epd", &book);
    place.write("spsa.txt", parameters);
    for command in [
        "match builtin builtin --book book.epd --pgn ./book.epd",
        "match builtin builtin --book book.epd --engine-log book.epd",
        "tune --params spsa.txt --out spsa.txt",
    ] {
        assert!(place.exits(2, command).1.contains("would be lost"), "{command}");
    }
    assert_eq!((place.read("book.epd"), place.read("spsa.txt").as_str()), (book, parameters));

    let games = |file: &str| place.read(file).matches("[Result ").count();
    let play = "match builtin builtin --nodes 30 --pgn games.pgn";
    place.text(&format!("{play} --games 2"));
    place.text("match --resume 1 --games 4 --pgn games.pgn");
    assert!(games("games.pgn") == 4 && !place.path("games.1.pgn").exists(), "a resumed match only adds games");
    assert!(place.exits(0, &format!("{play} --games 2 --seed 2")).1.contains("games.1.pgn"));
    assert_eq!((games("games.pgn"), games("games.1.pgn")), (2, 4));
    place.text(&format!("{play} --games 6 --append"));
    assert!(games("games.pgn") == 8 && !place.path("games.2.pgn").exists());
}

#[test]
fn the_printed_command_ends_an_interrupted_tune_as_the_first_would_have() {
    let place = Place::new();
    let _holder = place.coordinator("");
    let running = place.spawn("tune --games 600 --verify 0 --nodes 50 --threads 1 '--out=-my values.txt'");
    wait_until("it has begun", || running.log().contains("run 1"));
    running.signal(libc::SIGINT);
    let (_, _, log) = running.wait();
    let hint = log.split_once("to carry on: opposition ").unwrap_or_else(|| panic!("{log}")).1;
    let mut resumed = place.command("");
    assert!(resumed.args(shlex::split(hint).unwrap()).output().unwrap().status.success(), "{hint}");
    assert_eq!(place.read("-my values.txt"), place.text("export 1"));
}
