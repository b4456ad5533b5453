//! Branches that share their games, with real merges, builds and processes.

use serde_json::{Value, json};

use crate::misbehaving::engine;
use crate::repository::{commit_all, git};
use crate::support::*;

/// Its engine takes its options from the files `*.option`. It does not build beside both `left` and `right`.
fn add_project(place: &Place, games: u64) {
    place.write("opposition.toml", format!("[stage.only]\nnodes = 20\ngames = {games}\n"));
    let script = format!("[ \"$$1\" = bench ] && {{ echo 111 nodes; exit; }}; exec {} %s", engine().display());
    let make = format!("printf '#!/bin/sh\\n{script}\\n' \"$$(cat *.option | xargs)\" > $(EXE)");
    place.write("Makefile", format!("all:\n\t! test -e left -a -e right\n\t{make}\n\tchmod +x $(EXE)\n"));
    place.write("base.option", "Unused=3\n");
    commit_all(place, "main", "Begin");
}

fn add_branch(place: &Place, name: &str, file: &str, text: &str) {
    place.write(file, text);
    commit_all(place, &format!("idea/{name}"), name);
    git(place, "checkout -q main");
}

#[test]
fn branches_share_their_games_while_main_moves_and_those_that_clash_are_parted() {
    let place = Place::new();
    add_project(&place, 600);
    add_branch(&place, "a", "knight.option", "Knight=325\n");
    add_branch(&place, "b", "knight.option", "Knight=315\n");
    add_branch(&place, "c", "left", "");
    place.write("news", "main has moved\n");
    commit_all(&place, "main", "Move on");
    add_branch(&place, "d", "right", "");
    let _holder = place.coordinator("");

    let result = place.json("test 'idea/*' --seed 1");
    let stages: Vec<&Value> = (0..4).map(|test| &result["tests"][test]["stages"][0]).collect();
    for (stage, rival) in stages.iter().zip([2, 1, 4, 3]) {
        let pooled_with = stage["pooled_with"].as_array().unwrap();
        assert_eq!((&stage["state"], &stage["games"]), (&json!("finished"), &json!(600)), "{stage}");
        assert!(!pooled_with.is_empty() && !pooled_with.contains(&json!(rival)), "{stage}");
    }
    let distinct = "select 2 * count(distinct (coalesce(pool, -run), coalesce(pool_pair, pair))) from game_pairs";
    assert_eq!(place.sql(distinct)[0][0], result["games_played"]);
    assert!(result["games_played"].as_u64().unwrap() < 2000, "{}", result["games_played"]);
    assert!(result["tests"][0]["block"].as_str().unwrap().contains("pooled"), "{result}");
}

#[test]
fn each_pair_counts_once_for_each_member_through_kills_and_a_deletion() {
    let (host, place) = (Place::new(), Place::new());
    add_project(&place, 1600);
    for name in ["a", "b", "c"] {
        add_branch(&place, name, name, "");
    }
    let mut coordinator = host.coordinator("");
    let place = place.with("OPPOSITION_COORDINATOR", &coordinator.address);
    place.text("test 'idea/*' --seed 1 --detach");
    let fleet = Place::client_of(&coordinator);
    let _workers = [0, 1].map(|_| fleet.spawn("worker --threads 1 --allow-engines"));
    let pools_with_games = || place.sql("select count(distinct pool) from pool_members where games > 0")[0][0].as_u64();

    wait_until("games are shared", || pools_with_games() > Some(0));
    let address = coordinator.address.clone();
    coordinator.process.signal(libc::SIGKILL);
    coordinator.process.wait();
    coordinator = host.coordinator(&format!("--listen {address}"));
    let before = pools_with_games();
    wait_until("games are shared again", || pools_with_games() > before);
    place.text("stop 2");
    wait_until("it is deleted", || place.command("delete 2 --yes").output().unwrap().status.success());
    place.text("test --resume 1 3");

    let counts = "select run, count(*), count(distinct (coalesce(pool, -run), coalesce(pool_pair, pair))), max(pair),
                         2 * count(pool) = (select sum(games) from pool_members m where m.run = p.run), count(pool) > 400
                  from game_pairs p group by run order by run";
    assert_eq!(place.sql(counts), json!([[1, 800, 800, 799, true, true], [3, 800, 800, 799, true, true]]));
    let disagreeing = "select count(*) from game_pairs a join game_pairs b using (pool, pool_pair)
                       where a.opening <> b.opening or a.score not in (b.score, 2 - b.score)";
    assert_eq!(place.sql(disagreeing), json!([[0]]));
    let stored = "select run, pool, games, left_at is null from pool_members order by run, pool";
    let members = place.sql(stored);
    drop(coordinator);

    let restored = Place::new();
    host.text("backup all.gz");
    restored.text(&format!("restore {}", host.path("all.gz").display()));
    assert_eq!(restored.sql(stored), members);
}
