//! Both sides play under the same, right conditions, whatever their engines and machines do.

use std::time::Duration;

use serde_json::json;

use crate::misbehaving::engine;
use crate::repository::{commit_engine, git};
use crate::support::*;

/// A shell script, in which `$ENGINE` is the misbehaving engine and `$HERE` the place's folder.
fn write_script(place: &Place, name: &str, body: &str) {
    let (engine, here) = (engine().display(), place.path(""));
    place.write_program(name, &format!("ENGINE='{engine}'\nHERE='{}'\n{body}", here.display()));
}

fn lines_of(place: &Place, name: &str) -> Vec<String> {
    std::fs::read_to_string(place.path(name)).unwrap_or_default().lines().map(str::to_owned).collect()
}

#[test]
fn no_child_inherits_a_secret_and_git_keeps_its_credentials() {
    let mut place = Place::new();
    let (path, here) = (std::env::var("PATH").unwrap(), place.path("").display().to_string());
    for (variable, value) in [
        ("PGPASSWORD", "secret-of-the-database"),
        ("PGPASSFILE", "/secret-file"),
        ("OPPOSITION_WORKER_TOKEN", "secret-of-the-workers"),
        ("COPY_OF_PASSWORD", "secret-of-the-database"),
        ("HEADER", "Bearer secret-of-the-workers"),
        ("GIT_ASKPASS", "/own/askpass"),
        ("PGO", "yes"),
        ("PATH", &format!("{here}:{path}")),
    ] {
        place = place.with(variable, value);
    }
    commit_engine(&place, "main", 320, 111);
    place.write("Makefile", format!("{}\tenv > {here}/make.env\n", place.read("Makefile")));
    git(&place, "commit -q -a -m Note");
    write_script(&place, "git", &format!("env >> \"$HERE/git.env\"; PATH='{path}' exec git \"$@\""));
    write_script(&place, "noting", "env > \"$HERE/engine.env\"; exec \"$ENGINE\"");
    place.text(&format!("match 'git={here},rev=main' cmd=./noting --nodes 20 --games 2"));

    for child in ["git.env", "make.env", "engine.env"] {
        let variables = lines_of(&place, child);
        let is_ours = |line: &&String| line.contains("secret-") || line.starts_with("OPPOSITION_DATA_DIR");
        assert_eq!(variables.iter().find(is_ours), None, "{child}");
        assert!(variables.contains(&"PGO=yes".to_owned()), "{child}");
    }
    assert!(place.read("git.env").contains("GIT_ASKPASS=/own/askpass"));
}

#[test]
fn neither_the_help_nor_an_error_in_the_arguments_shows_a_secret() {
    let place = Place::new()
        .with("OPPOSITION_TOKEN", "hidden-token")
        .with("OPPOSITION_COORDINATOR", "https://ann:hidden@coordinator.test")
        .with("OPPOSITION_DATABASE_URL", "postgres://ann:hidden@db.test/runs")
        .with("OPPOSITION_WEBHOOK", "hooks.test/hidden");
    for (code, line) in [
        (0, "--help"),
        (0, "coordinator --help"),
        (0, "help token create"),
        (2, "coordinator"),
        (2, "coordinator --webhook hooks.test/hidden-too"),
        (2, "coordinator --webhook https://hooks.test/one https://hooks.test/hidden"),
        (2, "coordinator --listen postgres://ann:hidden@db.test/runs"),
        (2, "postgres://ann:hidden@db.test/runs"),
        (2, "worker hidden-token"),
        (2, "worker --database-url host=db.test password=hidden"),
    ] {
        let (out, err) = place.exits(code, line);
        assert!(!(out.clone() + &err).contains("hidden"), "{line}: {out}{err}");
    }
    assert!(place.exits(2, "worker --threads many").1.contains("'many'"));
}

#[test]
fn a_timed_run_states_a_speed_and_an_untimed_one_keeps_nps() {
    let (place, engine) = (Place::new(), engine().display());
    let _holder = place.coordinator("");
    let spec_of = |players: &str| {
        let run = place.json(&format!("match {players} --detach"))["run"].clone();
        place.text(&format!("export {run} --format spec"))
    };
    let speed_in = |spec: String| spec.lines().find_map(|line| line.strip_prefix("reference_nps = ")?.parse().ok());
    assert!(speed_in(spec_of("builtin builtin --tc 1+0.01")) > Some(0u64));
    assert!(speed_in(spec_of(&format!("'cmd={engine}' builtin --movetime 20 --no-preflight"))) > Some(0));
    assert_eq!(speed_in(spec_of("builtin builtin --nodes 20")), None);
    assert!(spec_of(&format!("'cmd={engine},nps=4000' builtin --nodes 20")).contains("nps = 4000"));
}

#[test]
fn an_engine_that_keeps_state_is_restarted_like_its_opponent_and_plays_level_with_itself() {
    let (place, engine) = (Place::new(), engine().display());
    let _holder = place.coordinator("");
    let stateful = format!("'cmd={engine},option.Fault=stateful'");
    let level = place.json(&format!("match {stateful} {stateful} --nodes 200 --games 12 --threads 1"));
    assert_eq!(level["games"], 12);
    assert_eq!(place.sql("select min(score) = max(score) from game_pairs"), json!([[true]]));

    let restarts = |players: &str| {
        let run = place.json(&format!("match {players} --detach"))["run"].clone();
        place.text(&format!("export {run} --format spec")).matches("restart = true").count()
    };
    assert_eq!(restarts(&format!("'cmd={engine}' {stateful} --tc 1+0.01")), 2);
    assert_eq!(restarts(&format!("'cmd={engine}' 'cmd={engine}' --tc 1+0.01")), 0);
    assert_eq!(restarts(&format!("'cmd={engine}' 'cmd={engine}' --tc 1+0.01 --no-preflight")), 2);
}

#[test]
fn scores_from_whites_side_give_the_games_and_scores_of_a_sound_engine() {
    let (place, engine) = (Place::new(), engine().display());
    let _holder = place.coordinator("");
    let [sound, reversed] = ["none", "white-view"].map(|fault| {
        let player = format!("cmd={engine},option.Fault={fault}");
        let line = format!("match '{player},option.Knight=500' '{player}' --nodes 100 --games 6 --seed 3");
        let run = place.json(&line)["run"].clone();
        let pgn = place.text(&format!("export {run} --format pgn"));
        let moves = pgn.lines().filter(|line| !line.starts_with('[')).flat_map(str::split_whitespace);
        // A comment ends in the move's time.
        moves.filter(|word| !word.ends_with("s}") && !word.ends_with("s,")).map(str::to_owned).collect::<Vec<_>>()
    });
    assert!(sound.iter().any(|word| word.starts_with("{-")), "{sound:?}");
    assert_eq!(sound, reversed);
}

#[test]
fn a_signal_to_a_worker_and_its_engines_together_loses_no_game() {
    let host = Place::new();
    let coordinator = host.coordinator("");
    let client = Place::client_of(&coordinator);
    // While the file `stall` is there, it never moves.
    let stalling = r#"[ -e "$HERE/stall" ] || exec "$ENGINE"
        echo $$ >> "$HERE/engines"; exec "$ENGINE" Fault=chatter 'Fault Ply=0' "Log=$HERE/log""#;
    write_script(&client, "stalling", stalling);
    client.text("match cmd=./stalling cmd=./stalling --nodes 50 --games 2 --detach");
    client.write("stall", "");
    let worker = client.spawn("worker --threads 1 --allow-engines");
    wait_until("a game is under way", || lines_of(&client, "log").iter().any(|line| line.contains(" go ")));

    // The engines get it first, which is the harder order.
    std::fs::remove_file(client.path("stall")).unwrap();
    for engine in lines_of(&client, "engines") {
        // SAFETY: no memory is involved. The worker has not reaped its engine, so the id is still that engine's.
        assert_eq!(unsafe { libc::kill(engine.parse().unwrap(), libc::SIGTERM) }, 0);
    }
    worker.signal(libc::SIGTERM);
    assert_eq!(worker.wait().0, Some(0));
    assert_eq!(client.games(1), 0);

    let _successor = client.spawn("worker --threads 1 --allow-engines");
    let ended = client.json("status 1 --wait");
    assert_eq!((&ended["games"], &ended["faults"]), (&json!(2), &json!([0, 0])));
}

#[test]
fn an_engine_that_is_late_while_its_worker_is_suspended_loses_no_game() {
    let host = Place::new();
    let coordinator = host.coordinator("");
    let client = Place::client_of(&coordinator).with("OPPOSITION_ENGINE_PATIENCE", "6");
    let stalling = r#"[ -e "$HERE/stall" ] || exec "$ENGINE"
        exec "$ENGINE" Fault=hang 'Fault Ply=0' "Log=$HERE/log""#;
    write_script(&client, "stalling", stalling);
    client.text("match cmd=./stalling builtin --nodes 50 --games 2 --detach");
    client.write("stall", "");
    let worker = client.spawn("worker --threads 1 --allow-engines");
    wait_until("a game is under way", || lines_of(&client, "log").iter().any(|line| line.contains(" go ")));

    worker.signal(libc::SIGSTOP);
    std::fs::remove_file(client.path("stall")).unwrap();
    std::thread::sleep(Duration::from_secs(1));
    worker.signal(libc::SIGCONT);
    let ended = client.json("status 1 --wait");
    assert_eq!((&ended["games"], &ended["faults"]), (&json!(2), &json!([0, 0])));
    assert!(worker.log().contains("while this worker stood still"), "{}", worker.log());
}
