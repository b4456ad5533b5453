//! No run, post or backup waits for ever, and a worker takes only the runs that it should.

use std::process::Command;
use std::time::Duration;

use serde_json::json;

use crate::repository::{TINY_STAGE, commit_all, commit_engine};
use crate::server::on;
use crate::support::postgres::Postgres;
use crate::support::*;
use crate::webhook_server::WebhookServer;

#[test]
fn an_engine_that_crashes_as_it_starts_fails_its_test_with_the_cause_and_a_post() {
    let (host, webhook) = (Place::new(), WebhookServer::start());
    webhook.open();
    let coordinator = host.coordinator(&format!("--webhook {}", webhook.url));
    let (author, lender) = (Place::client_of(&coordinator), Place::client_of(&coordinator));
    commit_engine(&author, "main", 320, 111);
    author.write("opposition.toml", TINY_STAGE);
    commit_all(&author, "main", "Add the project\n\nBench: 111");
    let script = "[ \"$1\" = bench ] && exec echo 111 nodes 1000 nps\necho no network >&2; exit 3";
    author.write_program("engine.sh", script);
    commit_all(&author, "crashes", "Crash\n\nBench: 111");

    let _worker = lender.spawn("worker --threads 1 --allow-engines");
    author.text("test --no-preflight --detach");
    wait_until("the webhook has heard", || webhook.about(1).is_some());
    let post = webhook.about(1).unwrap();
    assert!(post["event"] == "failed" && post["text"].to_string().contains("no network"), "{post}");
}

#[test]
fn a_webhook_is_given_the_pause_that_it_asks_for_and_left_alone_once_it_is_gone() {
    let (place, [busy, gone]) = (Place::new(), [(); 2].map(|()| WebhookServer::start()));
    busy.refuse_with(&["429 Too Many Requests\r\nRetry-After: 4", "400 Bad Request"]);
    gone.refuse_with(&["404 Not Found"]);
    busy.open();
    gone.open();
    let coordinator = place.coordinator(&format!("--webhook {} --webhook {}", busy.url, gone.url));
    for run in [1, 2] {
        place.text("submit --games 100 --nodes 10");
        place.text(&format!("stop {run}"));
    }

    wait_until("the second post has passed the first", || busy.about(2).is_some());
    let arrivals = busy.arrivals();
    assert!(arrivals.len() == 3 && arrivals[1] - arrivals[0] >= Duration::from_secs(4), "{arrivals:?}");
    wait_until("the log has the remedy", || coordinator.process.log().contains("404 Not Found, and gets no more"));
    assert_eq!(gone.arrivals().len(), 1);
}

#[test]
fn two_authors_with_one_request_key_get_one_run_each() {
    let place = Place::new();
    let coordinator = place.coordinator("");
    let tokens = ["ann", "bob"].map(|user| place.text(&format!("token create --role author --user {user}")));
    let submit = |author: usize| {
        let request = json!({ "key": 7, "spec": "games = 2\n[opponent]" });
        let (status, answer) = http_post(&coordinator.http, "/api/runs", tokens[author].trim(), &request);
        assert!(status < 300, "{answer}");
        serde_json::from_str::<serde_json::Value>(&answer).unwrap()["run"].take()
    };
    assert_eq!([0, 1, 0, 1].map(submit), [1, 2, 1, 2]);
}

#[test]
#[ignore = "needs a PostgreSQL server"]
fn a_backup_into_a_slow_pipe_outlasts_the_servers_limit_on_idle_transactions() {
    let server = Postgres::start();
    let place = on(&server);
    place.text("status");
    // These are more than a pipe holds.
    server.psql("insert into private.events (who, action) select 'ann', md5(n::text) from generate_series(1, 20000) n");
    server.psql("alter role postgres set idle_in_transaction_session_timeout = '1s'");
    assert!(Command::new("mkfifo").arg(place.path("pipe")).status().unwrap().success());

    let backup = place.spawn("backup pipe --json");
    let mut pipe = std::fs::File::open(place.path("pipe")).unwrap();
    let overdue = "select count(*) from pg_stat_activity
                   where state = 'idle in transaction' and state_change < now() - interval '1.5 seconds'";
    wait_until("the backup has outlasted the limit", || server.number(overdue) > 0);
    std::io::copy(&mut pipe, &mut std::io::sink()).unwrap();
    let (code, _, errors) = backup.wait();
    assert_eq!(code, Some(0), "{errors}");
}

#[test]
fn a_timed_run_waits_for_a_worker_that_takes_it_and_its_results_name_worker_and_processor() {
    let host = Place::new();
    let coordinator = host.coordinator("");
    let client = Place::client_of(&coordinator);
    let laptop = Place::client_of(&coordinator).with("OPPOSITION_NO_TIMED_GAMES", "1");
    let _laptop = laptop.spawn("worker --threads 1 --name laptop");
    client.write("timed.toml", "games = 2\n[play]\ntc = '0.2+0.002'\nnodes = 20\n[opponent]");
    client.text("submit timed.toml");
    client.text("match builtin builtin --nodes 20 --games 2");
    let waiting = client.json("status 1")["waiting"].to_string();
    assert!(waiting.contains("laptop: it plays no timed games"), "{waiting}");

    let _desktop = client.spawn("worker --threads 1 --name desktop");
    let results = client.json("status 1 --wait")["workers"].take();
    let cpu = results[0]["cpu"].as_str().unwrap();
    assert_eq!(
        client.sql("select run, worker, cpu, pairs, won + level + lost from run_workers order by run"),
        json!([[1, "desktop", cpu, 1, 1], [2, "laptop", cpu, 1, 1]])
    );
}
