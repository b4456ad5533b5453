//! `test`: a project's branches, alone and on a fleet.

use serde_json::json;

use crate::repository::{commit_engine, git};
use crate::server::on;
use crate::support::postgres::Postgres;
use crate::support::*;
use crate::webhook_server::WebhookServer;

const PROJECT: &str = "format = 1
[stage.short]
nodes = 100
sprt = [0, 30]
[stage.long]
nodes = 200
sprt = [0, 30]
beta = 0.1";

/// `good` is stronger than `main`, `weak` is weaker, and `broken` does not build. `good` is checked out.
fn add_project(place: &Place) {
    commit_engine(place, "main", 800, 111);
    commit_engine(place, "weak", 3000, 333);
    git(place, "checkout -q -b broken");
    place.write("Makefile", "all:\n\t@echo search.c:7: undeclared depth; false\n");
    git(place, "commit -q -a -m Break");
    commit_engine(place, "good", 320, 222);
    place.write("opposition.toml", PROJECT);
}

fn openings_of_both_stages(place: &Place) -> serde_json::Value {
    place.sql("select count(*) from (select opening from game_pairs where run = 1 intersect select opening from game_pairs where run = 2) shared")
}

#[test]
fn a_branch_is_tested_on_a_laptop_with_nothing_set_up() {
    let place = Place::new();
    assert!(place.exits(2, "test").1.contains("opposition init --project"));
    add_project(&place);

    std::fs::create_dir(place.path("src")).unwrap();
    let from_below = place.command("test --exit-status --json").current_dir(place.path("src")).output().unwrap();
    assert!(from_below.status.success(), "{from_below:?}");
    let passed: serde_json::Value = serde_json::from_slice(&from_below.stdout).unwrap();
    let (stages, block) = (passed["stages"].as_array().unwrap(), passed["block"].as_str().unwrap());
    assert_eq!((&passed["verdict"], stages.len()), (&json!("H1"), 2));
    let tested = |player: usize| ["commit", "bench", "subject"].map(|key| stages[1]["engines"][player][key].clone());
    assert_eq!(tested(0), [json!(git(&place, "rev-parse good")), json!(222), json!("Knight=320")]);
    assert_eq!(tested(1), [json!(git(&place, "rev-parse main")), json!(111), json!("Knight=800")]);
    let games: u64 = stages[1]["wdl"].as_array().unwrap().iter().map(|games| games.as_u64().unwrap()).sum();
    assert_eq!(stages[1]["games"], games);
    assert!(block.contains("SPRT  | N=200\n") && block.contains("(-2.25, 2.89) [0.00, 30.00]"), "{block}");
    assert!(block.ends_with("Bench: 222\n"), "{block}");
    assert_eq!(openings_of_both_stages(&place), json!([[0]]));
    assert!(place.text("export 2 --format pgn").contains(&git(&place, "rev-parse good")));

    let (out, _) = place.exits(3, "test weak --exit-status");
    assert!(out.contains("the test has failed") && !out.contains("long"), "{out}");
    assert!(place.exits(2, "test broken").1.contains("search.c:7: undeclared depth"));
    git(&place, "commit -q --amend -m Bench:999");
    assert!(place.exits(2, "test").1.contains("999"));
}

#[test]
fn a_revision_that_is_not_pushed_is_not_queued_for_a_fleet() {
    let (place, origin) = (Place::new(), Place::new());
    add_project(&place);
    git(&origin, "init -q --bare");
    git(&place, &format!("remote add origin {}", origin.path("").display()));
    git(&place, "push -q origin main");

    let _fleet = place.coordinator("");
    let (_, err) = place.exits(2, "test --detach");
    assert!(err.contains("good") && err.contains("not pushed"), "{err}");
    git(&place, "push -q origin good");
    assert_eq!(place.json("test --detach")["run"], 1);
    assert_eq!(place.json("status 1")["state"], "queued");
}

#[test]
#[ignore = "needs a PostgreSQL server"]
fn stages_follow_one_another_through_a_restart_and_a_webhook_hears_of_each() {
    let (server, webhook) = (Postgres::start(), WebhookServer::start());
    let host = on(&server).with("OPPOSITION_WEBHOOK", &webhook.url);
    let coordinator = host.coordinator("");
    let [author, first, second] = [(); 3].map(|()| Place::client_of(&coordinator));
    add_project(&author);

    // Without a worker, the test cannot end before it is interrupted.
    let attached = author.spawn("test --name '@everyone <!channel> ```'");
    wait_until("the first stage is queued", || attached.log().contains("run 1:"));
    attached.signal(libc::SIGINT);
    let (_, _, err) = attached.wait();
    assert!(err.contains("opposition test --resume 1"), "{err}");
    let _workers = [&first, &second].map(|place| place.spawn("worker --threads 1 --allow-engines"));
    wait_until("the webhook has failed", || coordinator.process.log().contains("was not told"));
    assert!(!coordinator.process.log().contains("secret-path"));
    let address = coordinator.address.clone();
    drop(coordinator);
    let _successor = host.coordinator(&format!("--listen {address}"));
    webhook.open();

    wait_until("the second stage has ended", || webhook.about(2).is_some());
    assert_eq!(author.json("test --resume 1")["verdict"], "H1");
    assert_eq!(openings_of_both_stages(&author), json!([[0]]));
    assert_eq!(author.json("test weak")["verdict"], "H0");
    assert!(author.exits(1, "test broken --no-preflight").1.contains("search.c:7: undeclared depth"));
    assert_eq!(
        author.sql("select stage, state, verdict from run_results order by run"),
        json!([
            ["short", "finished", "H1"],
            ["long", "finished", "H1"],
            ["short", "finished", "H0"],
            ["short", "failed", null]
        ])
    );
    assert_eq!(author.sql("select count(*) from worker_stats where pairs + audits > 0"), json!([[2]]));

    wait_until("the webhook has heard of each", || (1..=4).all(|run| webhook.about(run).is_some()));
    assert_eq!(webhook.about(4).unwrap()["event"], "failed");
    let message = webhook.about(1).unwrap();
    let (discord, slack) = (message["content"].as_str().unwrap(), message["text"].as_str().unwrap());
    assert_eq!(message["allowed_mentions"], json!({ "parse": [] }));
    assert!(discord.matches("```").count() == 2 && discord.contains("Penta"), "{discord}");
    assert!(slack.contains("&lt;!channel&gt;"), "{slack}");
}

#[test]
fn a_project_that_is_added_again_leaves_no_old_book_behind() {
    let place = Place::new();
    place.write("project.toml", format!("{PROJECT}\n[engine]\ngit = '/srv/engine.git'\n[play]\nbook = 'book.epd'"));
    let stored_files = |seed: u32, backup: &str| {
        place.text(&format!("policy book --out book.epd --positions 20 --plies 6 --seed {seed}"));
        place.text("project add project.toml");
        place.text(&format!("backup {backup}"));
        let rows = opposition_core::text::read(&place.path(backup), 1 << 30).unwrap();
        rows.matches("\"sha256\":").count()
    };
    let at_first = stored_files(1, "first.gz");
    assert!(at_first > 0);
    assert_eq!(stored_files(2, "second.gz"), at_first);
}

#[test]
fn the_engine_of_a_project_makes_training_data_and_is_queued_for_a_tune() {
    let place = Place::new();
    add_project(&place);
    let (_, remarks) =
        place.exits(0, "data generate --player project --games 4 --nodes 50 --format viriformat --out games");
    assert_eq!(remarks.matches("building ").count(), 1, "{remarks}");
    let run = place.json("status 1");
    assert_eq!((&run["name"], &run["games"]), (&json!("self-play of good"), &json!(4)));

    place.write("spsa.txt", "Knight, 320, 200, 500");
    assert_eq!(place.json("tune --params spsa.txt --nodes 50 --detach")["run"], 2);
    assert_eq!(place.json("status 2")["name"], "1 parameter of good");
}
