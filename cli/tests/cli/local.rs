//! One machine and the embedded database.

use serde_json::json;

use crate::server::result;
use crate::support::*;

#[test]
fn a_tune_orders_the_pieces_verifies_its_gain_and_shows_in_every_view() {
    let place = Place::new();
    let tuned = place.json("tune --games 3000 --nodes 100 --verify 200 --out tuned.txt --name '<b>\"x\"; --'");
    let [knight, bishop, rook, queen] =
        ["knight", "bishop", "rook", "queen"].map(|name| tuned["values"][name].as_i64().unwrap());
    assert!(100 < knight.min(bishop) && knight.max(bishop) < rook && rook < queen, "{tuned}");
    assert_eq!(
        (&tuned["state"], &tuned["games"], &tuned["start"]["queen"]),
        (&json!("finished"), &json!(3000), &tuned["start"]["knight"])
    );
    let verification = &tuned["verification"];
    assert_eq!(verification["games"], 200);
    assert!(verification["elo"].as_f64().unwrap() - verification["elo_error"].as_f64().unwrap() > 100.0, "{tuned}");
    assert_eq!(place.read("tuned.txt"), format!("knight, {knight}\nbishop, {bishop}\nrook, {rook}\nqueen, {queen}\n"));

    // The commands below join this one, which spares each of them the database's start.
    let _holder = place.coordinator("");
    assert_eq!(place.json("status 1"), tuned);
    let summary = place.sql(
        "select (select array[name, state, games::text] from run_progress),
                (select array[count(*) filter (where phase = 'tune'), count(*) filter (where phase = 'verify'),
                              count(distinct pair), count(distinct opening)] from game_pairs),
                (select sum(score) * 2 from game_pairs where phase = 'verify'),
                (select round(value) from parameter_history where parameter = 'rook' order by games desc limit 1),
                (select array_agg(distinct origin) @> '{random,trial,opposite}' from population where parameters ? 'queen'),
                (select count(*) > 0 from history_archive where games > 0 and parameters ? 'queen'),
                (select sum(pairs) from worker_stats)",
    );
    let counts = verification["pentanomial"].as_array().unwrap();
    let half_points: u64 = (0..).zip(counts).map(|(score, count)| score * count.as_u64().unwrap()).sum();
    let expected =
        json!([[["<b>\"x\"; --", "finished", "3000"], [1500, 100, 1600, 1600], half_points, rook, true, true, 1600]]);
    assert_eq!(summary, expected);

    for format in ["values", "json", "csv", "openbench", "fishtest", "uci"] {
        place.write("exported", place.text(&format!("export 1 --format {format}")));
        let run = place.json("submit --params exported")["run"].take();
        assert_eq!(place.json(&format!("status {run}"))["start"], tuned["values"], "{format}");
        assert_eq!(place.json(&format!("stop {run}"))["state"], "stopped");
    }
    place.write("sample.pgn", place.text("export 1 --format pgn"));
    assert_eq!(place.read("sample.pgn").matches("[Event \"<b>\\\"x\\\"; --\"]").count(), 2 * 32);

    let passed =
        place.json("match builtin,values=tuned.txt builtin,option.queen=300 --nodes 100 --sprt 0,50 --pgn games.pgn");
    assert_eq!((&passed["verdict"], &passed["faults"]), (&json!("H1"), &json!([0, 0])));
    assert_eq!(place.read("games.pgn").matches("[Result ").count() as u64, passed["games"].as_u64().unwrap());

    let further = place.json("tune --from 1 --games 200 --nodes 100 --verify 0");
    assert_eq!(further["start"], tuned["values"]);
    assert!((further["values"]["rook"].as_i64().unwrap() - rook).abs() < 100, "{further}");
}

#[test]
fn an_interrupted_tune_resumes_to_the_same_values_and_extends() {
    const TUNE: &str = "tune --optimiser classic --games 2000 --nodes 50 --verify 40 --seed 1 --threads 1";
    let place = Place::new();
    let undisturbed = place.json(&TUNE.replace("--threads 1", "--threads 3"));

    let running = place.spawn(TUNE);
    wait_until("the tune has the folder", || running.log().contains("run 2"));
    wait_until("it has played", || place.games(2) > 0);
    running.signal(libc::SIGINT);
    let (code, _, log) = running.wait();
    assert!(code == Some(1) && log.contains("opposition tune --resume 2"), "{log}");
    let paused = place.json("status 2");
    assert_eq!(paused["state"], "paused");

    let running = place.spawn("tune --resume 2 --threads 1");
    wait_until("the tune has the folder", || running.log().contains("run 2"));
    wait_until("it has played on", || place.games(2) > paused["games"].as_u64().unwrap());
    drop(running);

    let resumed = place.json("tune --resume 2");
    assert_eq!(result(&resumed), result(&undisturbed));

    let extended = place.json("tune --resume 2 --games 2400");
    assert_eq!((&extended["games"], &extended["verification"]["games"]), (&json!(2400), &json!(40)));
    assert_ne!(extended["values"], resumed["values"]);
    assert!(place.exits(2, "tune --resume 2 --games 400").1.contains("can only grow"));
}

#[test]
fn a_held_folder_is_joined_or_its_holder_named_and_sql_only_reads() {
    let place = Place::new();
    let holder = place.coordinator("");
    let (_, err) = place.exits(1, "coordinator --listen 127.0.0.1:0");
    assert!(err.contains(&format!("process {}", holder.process.id())), "{err}");

    let fens =
        (1..=3).map(|pawns| format!("4k3/pppppppp/8/8/8/8/{}{}/RN2K3 w - - 0 1\n", "P".repeat(pawns), 8 - pawns));
    place.write("three.epd", fens.collect::<String>());
    let (out, err) = place.exits(0, "match builtin builtin --games 100 --depth 2 --book three.epd --json");
    assert!(
        err.contains("only 3 openings") && out.contains("\"games\":6,") && out.contains("[0,0,3,0,0]"),
        "{out}{err}"
    );

    let (out, _) = place.exits(0, "tune --games 100 --nodes 50 --verify 4");
    assert!(out.contains("too short to tell"), "{out}");
    assert_eq!(place.json("match builtin builtin --games 2 --tc 0.2+0.002")["games"], 2);

    for query in ["delete from run_progress", "select * from private.tokens", "select pg_read_file($$PG_VERSION$$)"] {
        assert!(place.exits(2, &format!("sql '{query}'")).1.starts_with("error: "));
    }
    assert_eq!(place.json("sql 'select 1 as a, null as a where false;'"), json!({ "columns": ["a", "a"], "rows": [] }));
    place.exits(2, "status 99");
}

#[test]
fn a_light_query_needs_no_copy_and_leaves_the_database_writable() {
    let place = Place::new();
    let _holder = place.coordinator("");
    place.text("match builtin builtin --games 4 --nodes 20");
    std::fs::remove_dir(place.path("data/database/snapshots")).unwrap();
    place.exits(1, "sql 'select count(*) from game_pairs, run_progress'");

    assert_eq!(place.sql("select count(*), max(pair) from game_pairs where run = 1"), json!([[2, 1]]));
    assert!(place.exits(2, "sql 'select 1 / pair from game_pairs'").1.contains("division by zero"));
    assert!(place.exits(2, "sql 'select rolpassword from pg_authid'").1.contains("permission denied"));
    assert_eq!(place.json("match builtin builtin --games 2 --nodes 20")["games"], 2);
}

#[test]
#[ignore = "needs half a minute"]
fn a_query_that_never_ends_is_stopped_and_stalls_no_game() {
    let place = Place::new();
    let _holder = place.coordinator("");
    let query = place.spawn("sql 'select pg_sleep(1000)'");
    assert_eq!(place.json("match builtin builtin --games 20 --nodes 50")["games"], 20);
    let (code, _, log) = query.wait();
    assert!(code == Some(1) && log.contains("stopped after 30 s"), "{log}");
}

#[test]
#[ignore = "needs the shared books"]
fn the_large_presets_run_on_a_real_book() {
    let (place, book) = (Place::new(), shared_data("books/UHO_4060_v4-50k.epd"));
    let openings = std::fs::read_to_string(&book).unwrap();
    for preset in ["eval", "moe"] {
        let tuned = place.json(&format!("tune --preset {preset} --book '{book}' --games 400 --nodes 200 --verify 20"));
        let names = place.json(&format!("params --preset {preset}"))["parameters"].as_array().unwrap().len();
        assert_eq!(tuned["values"].as_object().unwrap().len(), names);
        assert_ne!(tuned["values"], tuned["start"]);
        let played = place.sql(&format!("select distinct opening from game_pairs where run = {}", tuned["run"]));
        assert_eq!(played.as_array().unwrap().len(), 210);
        assert!(openings.contains(played[0][0].as_str().unwrap().split(' ').next().unwrap()));
    }
}

#[test]
fn a_flag_that_would_take_no_effect_is_refused() {
    let place = Place::new();
    for (command, expected) in [
        ("match builtin,option.rook=400 builtin,option.rook=450 --option rook=500", "no effect"),
        ("data generate --out games --resume 1 --nodes 50", "keeps its spec"),
        ("data generate --out games --resume 1 --adjudicate", "keeps its spec"),
        ("data generate --out games --nodes 50 --depth 2", "cannot be used with"),
        ("tune --for N=100 --nodes 50", "cannot be used with"),
    ] {
        let (_, err) = place.exits(2, command);
        assert!(err.contains(expected), "{command}: {err}");
    }
}
