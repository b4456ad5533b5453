//! The same parts on a PostgreSQL server.

use serde_json::Value;

use crate::support::hosts::TwoHosts;
use crate::support::postgres::Postgres;
use crate::support::*;

pub(crate) fn on(server: &Postgres) -> Place {
    Place::new().with("OPPOSITION_DATABASE_URL", &server.url())
}

pub(crate) fn result(run: &Value) -> [&Value; 4] {
    ["state", "games", "values", "verification"].map(|key| &run[key])
}

#[test]
#[ignore = "needs a PostgreSQL server"]
fn a_fleet_hit_by_kill_9_gives_the_values_of_one_process() {
    const SPEC: &str = "games = 6000\nverify = 100\nseed = 7\n[play]\nnodes = 100";
    let alone = Place::new();
    alone.write("tune.toml", SPEC);
    let expected = alone.json("tune tune.toml");

    let (server, hosts) = (Postgres::start(), TwoHosts::create());
    let (mut near, mut far) =
        (on(&server).with("OPPOSITION_TOKEN", "secret"), Place::new().with("OPPOSITION_TOKEN", "secret"));
    let listen = match &hosts {
        Some(hosts) => {
            (near.prefix, far.prefix) = (hosts.prefix(0), hosts.prefix(1));
            format!("--listen {}:0", TwoHosts::FIRST_ADDRESS)
        }
        None => {
            eprintln!("this account cannot make network namespaces, so both workers use loopback");
            String::new()
        }
    };
    let coordinator = near.coordinator(&listen);
    let address = coordinator.address.clone();
    let start_worker =
        |place: &Place, name| place.spawn(&format!("worker --coordinator {address} --threads 1 --name {name}"));
    let (doomed, _far_worker) = (start_worker(&near, "doomed"), start_worker(&far, "far"));
    wait_until("both have joined", || server.number("select count(*) from worker_stats") == 2);
    near.write("tune.toml", SPEC);
    near.text(&format!("submit tune.toml --coordinator {address}"));

    let games = || server.number("select games from run_progress");
    wait_until("a part is played", || games() >= 600);
    drop(doomed);
    let _successor = start_worker(&near, "successor");
    let before = games();
    wait_until("play goes on", || games() >= before + 600);
    assert_eq!(server.psql("select state, games_per_second > 0, eta > 0 from run_progress"), "running|t|t");
    drop(coordinator);
    assert!(games() < 6000);
    let _coordinator = near.coordinator(&format!("--listen {address}"));

    assert_eq!(result(&near.json("status 1 --wait")), result(&expected));
    let pairs = "select count(*), count(distinct pair), count(distinct worker) from game_pairs";
    assert_eq!(server.psql(pairs), "3050|3050|3");
}

#[test]
#[ignore = "needs a PostgreSQL server"]
fn a_standby_takes_over_from_a_killed_and_from_a_frozen_leader() {
    let server = Postgres::start();
    let place = on(&server);
    let leads = |coordinator: &Coordinator| http_get(&coordinator.http, "/readyz").0 == 200;
    let (first, second) = (place.coordinator(""), place.coordinator(""));
    assert!(leads(&first) && !leads(&second));
    place.text(&format!("submit --games 200 --nodes 50 --verify 0 --coordinator {}", second.address));

    let await_takeover = |from: &str, standby: &Coordinator| {
        let started = std::time::Instant::now();
        wait_until("the standby leads", || leads(standby));
        eprintln!("took over from a {from} leader in {:.1?}", started.elapsed());
    };
    first.process.signal(libc::SIGSTOP);
    await_takeover("frozen", &second);
    first.process.signal(libc::SIGCONT);
    wait_until("the old leader stands by", || !leads(&first));
    drop(second);
    await_takeover("killed", &first);

    // A foreground command finds the leader by itself.
    assert_eq!(place.json("tune --resume 1")["games"], 200);
}

#[test]
#[ignore = "needs a PostgreSQL server"]
fn sql_cannot_write_read_files_or_leave_the_views() {
    let server = Postgres::start();
    let place = on(&server);
    place.text("submit");
    for query in [
        "update private.runs set name = 'x'",
        "with gone as (delete from run_progress returning run) select * from gone",
        "select 1; drop view run_progress",
        "create table t (a int)",
        "select * from private.runs",
        "select pg_read_file('PG_VERSION')",
        "select pg_ls_dir('.')",
        "copy (select 1) to program 'true'",
        "select set_config('role', 'none', true)",
        "select set_config('session_authorization', 'postgres', true)",
        "select query_to_xml('select * from private.tokens', true, true, '')",
    ] {
        assert_eq!(place.command("sql").arg(query).output().unwrap().status.code(), Some(2), "{query}");
    }
    assert_eq!(
        place.sql("select name, 'a''b', 1.5, array[1, 2] from run_progress"),
        serde_json::json!([["material", "a'b", 1.5, [1, 2]]])
    );
}

#[test]
#[ignore = "needs a PostgreSQL server"]
fn an_owner_without_special_rights_can_use_its_database() {
    let server = Postgres::start();
    for (role, rights) in [("plain", ""), ("maker", "createrole")] {
        server.psql(&format!("create role {role} login {rights}"));
        server.psql(&format!("create database {role} owner {role}"));
        let place = Place::new().with("OPPOSITION_DATABASE_URL", &server.url_of(role, role));
        assert_eq!(place.json("tune --games 200 --nodes 50 --verify 0")["state"], "finished");
        assert_eq!(place.sql("select count(*) from game_pairs")[0][0], 100);

        let reader = place.text("token create --role reader");
        let coordinator = place.coordinator("");
        let query = format!("sql 'select 1' --coordinator {} --token {reader}", coordinator.address);
        place.exits(i32::from(role == "plain"), &query);
    }
}

#[test]
#[ignore = "needs a PostgreSQL server"]
fn a_newer_database_is_refused_untouched() {
    let server = Postgres::start();
    let place = on(&server);
    place.text("submit");
    server.psql("insert into _sqlx_migrations values (9999, 'future', now(), true, '', 0)");
    for line in ["stop 1", "coordinator --listen 127.0.0.1:0"] {
        assert!(place.exits(1, line).1.contains("newer than this build"));
    }
    assert_eq!(server.psql("select state from run_progress"), "queued");
}

#[test]
#[ignore = "needs a PostgreSQL server"]
fn a_backup_moves_a_paused_tune_to_a_server_and_back() {
    const TUNE: &str = "tune --games 2000 --nodes 50 --verify 20 --book book.epd --seed 1 --threads 1";
    let (laptop, server) = (Place::new(), Postgres::start());
    let fens = (1..=40).map(|index| opposition_core::openings::generate(1, index).fen() + "\n");
    laptop.write("book.epd", fens.collect::<String>());
    let expected = laptop.json(TUNE);
    let running = laptop.spawn(TUNE);
    wait_until("it has played", || running.log().contains("run 2") && laptop.games(2) > 0);
    assert!(laptop.exits(1, "backup early.gz").1.contains("is held by process"));
    running.signal(libc::SIGINT);
    assert_eq!(running.wait().0, Some(1));
    let rows = laptop.json("backup runs.gz");

    let (place, backup) = (on(&server), std::fs::read(laptop.path("runs.gz")).unwrap());
    place.write("cut.gz", &backup[..backup.len() * 2 / 3]);
    assert!(place.exits(2, "restore cut.gz").1.contains("cut.gz:"));
    place.write("runs.gz", backup);
    assert_eq!(place.json("restore runs.gz"), rows);
    assert!(place.exits(1, "restore runs.gz").1.contains("in use"));
    assert_eq!(place.json("status 1"), expected);
    assert_eq!(result(&place.json("tune --resume 2")), result(&expected));

    let other = Place::new();
    place.text(&format!("backup '{}'", other.path("all.gz").display()));
    other.text("restore all.gz");
    assert_eq!(other.text("export 2 --format pgn"), place.text("export 2 --format pgn"));
}

#[test]
#[ignore = "needs a PostgreSQL server"]
fn a_servers_own_settings_are_overridden_or_refused_by_name() {
    let server = Postgres::start();
    for statement in [
        "create database lax",
        "alter database lax set synchronous_commit = off",
        "alter database lax set default_transaction_isolation = serializable",
        "alter database lax set statement_timeout = 1",
        "create database latin encoding 'LATIN1' locale 'C' template template0",
        "create database replica",
        "alter database replica set default_transaction_read_only = on",
    ] {
        server.psql(statement);
    }
    let place = |name| Place::new().with("OPPOSITION_DATABASE_URL", &server.url_of("postgres", name));
    assert_eq!(place("lax").json("match builtin builtin --games 4 --nodes 50")["games"], 4);
    let settings = "select current_setting('synchronous_commit'), current_setting('transaction_isolation')";
    assert_eq!(place("lax").sql(settings), serde_json::json!([["local", "read committed"]]));
    assert!(place("latin").exits(2, "status").1.contains("the database is in LATIN1"));
    assert!(place("replica").exits(2, "status").1.contains("read-only"));
}
