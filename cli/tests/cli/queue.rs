//! Keeping the queue, alone and in a team.

use serde_json::{Value, json};

use crate::support::*;

const MATCH: &str = "match builtin,eval=classical builtin,option.knight=900 --nodes 50";

fn listed(place: &Place, filter: &str) -> Vec<u64> {
    let list = place.json(&format!("status {filter}"));
    let mut runs: Vec<u64> = list["runs"].as_array().unwrap().iter().map(|run| run["run"].as_u64().unwrap()).collect();
    runs.sort_unstable();
    runs
}

#[test]
fn runs_are_edited_found_played_again_and_deleted() {
    let place = Place::new();
    let _coordinator = place.coordinator("");
    place.text(&format!("{MATCH} --sprt 0,40 --alpha 0.1 --exit-status"));
    place.exits(4, &format!("{MATCH} --games 4 --sprt 0,5 --exit-status"));
    place.text("edit 2 --name '100% sure' --note 'Try again with a Book'");
    assert_eq!(listed(&place, "--search book"), [2]);
    assert_eq!(listed(&place, "--search %"), [2]);
    assert_eq!(listed(&place, "--verdict H1"), [1]);
    assert_eq!(listed(&place, "--since 2020-01-01"), [1, 2]);
    assert!(listed(&place, "--since 2999-01-01").is_empty());

    assert_eq!(place.json("rerun 2 --games 8")["games"], 8);
    assert_eq!(place.sql("select count(distinct opening) from game_pairs where run in (2, 3)"), json!([[6]]));
    place.write("again.toml", place.text("export 1 --format spec"));
    place.text("submit again.toml");
    place.text("match --resume 4");
    let blocks = ["1", "4"].map(|run| place.text(&format!("export {run} --format block")));
    let titles: Vec<_> = blocks[0].lines().map(|line| line.split(' ').next().unwrap()).collect();
    assert_eq!((&titles[..], &blocks[0]), (&["Elo", "SPRT", "LLR", "Games", "Penta"][..], &blocks[1]));

    assert!(place.exits(2, "delete 2").1.contains("--yes"));
    place.text(&format!("{MATCH} --detach"));
    assert!(place.exits(2, "delete 2 5 --yes").1.contains("run 5 has not ended"));
    place.text("stop 5");
    place.text("delete 2 5 --yes");
    assert_eq!(listed(&place, ""), [1, 3, 4]);
    assert_eq!(place.json(&format!("{MATCH} --detach"))["run"], 6);
    assert_eq!(place.sql("select count(*) from game_pairs where run = 2"), json!([[0]]));
}

#[test]
fn an_sprt_shows_its_ratio_and_the_time_until_its_expected_end() {
    let host = Place::new();
    let coordinator = host.coordinator("");
    let client = Place::client_of(&coordinator);
    client.text(&format!("{MATCH} --games 1000000 --sprt 0,0.05 --seed 1 --detach"));
    client.text(&format!("{MATCH} --games 1000000 --detach"));
    let _worker = client.spawn("worker --threads 2");
    wait_until("the SPRT has an expected end", || client.text("status 1").contains(" games/s, about "));
    wait_until("the other has a speed", || client.text("status 2").contains(" left"));
    let [sprt, fixed] = ["status 1", "status 2"].map(|command| client.json(command));
    assert!(sprt["expected_eta"].as_f64().unwrap() < sprt["eta"].as_f64().unwrap(), "{sprt}");
    assert_eq!(fixed["expected_eta"], fixed["eta"]);

    client.text("stop 1");
    wait_until("the list has its ratio", || {
        let llr = client.json("status 1")["llr"].as_f64().unwrap();
        client.text("status").contains(&format!(" {llr:.2}  undecided"))
    });
}

#[test]
fn a_tune_that_another_continues_is_not_deleted_alone() {
    let place = Place::new();
    let _coordinator = place.coordinator("");
    place.text("tune --games 50 --verify 0 --nodes 20");
    place.text("tune --games 50 --verify 0 --nodes 20 --from 1");
    assert!(place.exits(2, "delete 1 --yes").1.contains("run 2 continues run 1"));
    place.text("delete 1 2 --yes");
    assert!(listed(&place, "").is_empty());
}

#[test]
fn a_gauntlet_gives_one_table() {
    let place = Place::new();
    let players =
        "builtin,eval=classical,name=dev builtin,option.knight=900,name=left builtin,option.rook=100,name=right";
    let table = place.text(&format!("match {players} --nodes 50 --games 20 --pgn games.pgn"));
    let first_words: Vec<_> = table.lines().map(|line| line.split(' ').next().unwrap()).collect();
    assert_eq!(first_words, ["dev", "left", "right"], "{table}");
    assert_eq!(place.read("games.pgn").matches("[Result ").count(), 40);
}

#[test]
fn authors_steer_their_own_runs_and_who_did_what_is_on_record() {
    let host = Place::new();
    let coordinator = host.coordinator("--token secret --open-pages");
    let signed_in = |token: &str| Place::client_of(&coordinator).with("OPPOSITION_TOKEN", token);
    let admin = signed_in("secret");
    let [ann, bob] =
        ["ann", "bob"].map(|user| signed_in(&admin.text(&format!("token create --role author --user {user}"))));

    ann.text(&format!("{MATCH} --detach"));
    bob.text(&format!("{MATCH} --detach"));
    for forbidden in ["stop 1", "pause 1", "edit 1 --priority=-5", "delete 1 --yes", "token create --role reader"] {
        assert!(!bob.command(forbidden).output().unwrap().status.success(), "{forbidden}");
    }
    assert_eq!(bob.json("status 1")["state"], "queued");
    assert_eq!(listed(&bob, "--user ann"), [1]);
    ann.text("pause 1");
    admin.text("stop 1");
    assert_eq!(
        bob.sql("select who, action from run_events where run = 1 order by at"),
        json!([["ann", "submitted"], ["ann", "paused"], ["admin", "stopped"]])
    );

    let (status, body) = http_get(&coordinator.http, "/api/runs");
    assert_eq!(status, 200, "{body}");
    assert_eq!(serde_json::from_str::<Value>(&body).unwrap()["runs"].as_array().unwrap().len(), 2);
}
