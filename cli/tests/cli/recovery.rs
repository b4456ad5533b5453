//! Faults of the machine and the network, from which the fleet must recover with nobody's help.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use crate::server::{on, result};
use crate::support::balancer::{Balancer, is_ready};
use crate::support::postgres::{NOBODY, Postgres};
use crate::support::*;

#[test]
fn a_first_start_that_was_cut_short_starts_afresh() {
    let place = Place::without_database();
    let first = place.spawn("status");
    let has_begun =
        || place.path("data/database/postgres").read_dir().is_ok_and(|mut entries| entries.next().is_some());
    wait_until("the database is being made", has_begun);
    drop(first);
    assert_eq!(place.json("submit")["run"], 1);

    // A folder that has served is never cleared, whatever else it lacks.
    std::fs::remove_file(place.path("data/database/postgres/.oliphaunt.json")).unwrap();
    place.exits(1, "status");
    assert!(place.path("data/database/postgres/pgdata/PG_VERSION").exists());
}

#[test]
fn a_copy_without_its_empty_folders_opens_whole() {
    let place = Place::new();
    place.json("match builtin builtin --games 4 --nodes 20");
    let mut find = Command::new("find");
    assert!(find.arg(place.path("data")).args(["-type", "d", "-empty", "-delete"]).status().unwrap().success());
    assert!(!place.path("data/database/postgres/pgdata/pg_notify").exists());

    assert_eq!(place.json("status 1")["games"], 4);
    assert_eq!(place.json("submit")["run"], 2);
}

#[test]
fn a_home_that_cannot_be_written_is_not_needed() {
    let place = Place::new();
    // Even root can make nothing below a file.
    place.write("home", "");
    let status = place.command("status").env("HOME", place.path("home")).env_remove("XDG_CACHE_HOME").output().unwrap();
    assert!(status.status.success(), "{status:?}");
}

#[test]
fn a_full_or_closed_stream_is_no_crash() {
    let place = Place::new();
    let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
    let short =
        place.command("match builtin builtin --games 600 --nodes 20 --pgn games.pgn").stderr(full).output().unwrap();
    assert!(short.status.success(), "{short:?}");

    let mut endless = place.command("tune --games 10000000 --nodes 20").stderr(Stdio::piped()).spawn().unwrap();
    BufReader::new(endless.stderr.take().unwrap()).read_line(&mut String::new()).unwrap();
    assert_eq!(endless.wait().unwrap().code(), Some(1));
    assert_eq!(place.json("status 2")["state"], "paused");

    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let export = place.command("export 1 --format pgn").stdout(writer).output().unwrap();
    assert!(export.status.success() && export.stderr.is_empty(), "{export:?}");
}

#[test]
fn a_backup_without_line_ends_is_refused_by_its_first_kilobyte() {
    let place = Place::new();
    place.write("endless", "x".repeat(1 << 20));
    let (_, err) = place.exits(2, "restore endless");
    assert!(err.contains("endless:1:") && err.contains("over 1024 bytes"), "{err}");
}

#[test]
fn a_token_may_end_in_a_line_break() {
    let host = Place::new().with("OPPOSITION_TOKEN", "secret");
    let coordinator = host.coordinator("");
    let client = Place::client_of(&coordinator).with("OPPOSITION_TOKEN", "secret\n");
    let _worker = client.spawn("worker --threads 1");
    assert_eq!(client.json("match builtin builtin --games 2 --nodes 20")["games"], 2);
}

#[test]
#[ignore = "needs a PostgreSQL server"]
fn a_standby_does_not_take_over_a_database_that_a_newer_build_has_migrated() {
    let server = Postgres::start();
    let place = on(&server);
    let [leader, standby] = [place.coordinator(""), place.coordinator("")];
    server.psql("insert into _sqlx_migrations values (9999, 'of a later release', now(), true, '', 0)");
    drop(leader);
    wait_until("the standby says why it stays one", || standby.process.log().contains("lacks its migration 9999"));
    assert!(!is_ready(&standby.http));

    let without_naming_a_schema = "do $$ begin
        insert into private.leader values (true, 'elsewhere') on conflict (only_row) do update set whereabouts = 'elsewhere';
        exception when not_null_violation then null; end $$";
    server.psql(without_naming_a_schema);
    assert_ne!(server.psql("select whereabouts from private.leader"), "elsewhere");
}

#[test]
#[ignore = "needs a PostgreSQL server"]
fn a_worker_behind_a_balancer_leaves_a_standby_for_the_leader() {
    let server = Postgres::start();
    let place = on(&server);
    let coordinators = [place.coordinator(""), place.coordinator("")];
    let balancer = Balancer::start(&coordinators);
    let _worker = place.spawn(&format!("worker --coordinator {} --threads 1", balancer.address));
    wait_until("the worker has joined", || server.number("select count(*) from worker_stats") == 1);

    coordinators[0].process.signal(libc::SIGSTOP);
    server.crash();
    wait_until("the standby leads", || is_ready(&coordinators[1].http));
    coordinators[0].process.signal(libc::SIGCONT);
    place.text("submit --games 20 --nodes 30 --verify 0");
    wait_until("the run is played", || server.psql("select state from run_progress") == "finished");
}

#[test]
#[ignore = "needs a PostgreSQL server"]
fn a_database_that_falls_silent_is_noticed() {
    let server = Postgres::start();
    let place = on(&server);
    let coordinator = place.coordinator("");
    let frozen = server.freeze();
    // Without an error from the server, a step of the leader's may take five minutes: longer than this waits.
    wait_until("it is no longer ready", || http_get(&coordinator.http, "/readyz").0 == 503);
    drop(frozen);
    wait_until("it leads again", || is_ready(&coordinator.http));
}

#[test]
#[ignore = "needs a PostgreSQL server, and PgBouncer"]
fn a_tune_through_pgbouncer_gives_the_same_values() {
    const TUNE: &str = "tune --games 200 --nodes 30 --verify 20";
    let server = Postgres::start();
    let pooler = server.pooler();
    let pooled = Place::new().with("OPPOSITION_DATABASE_URL", &pooler.url);
    assert_eq!(result(&pooled.json(TUNE)), result(&Place::new().json(TUNE)));
    assert_eq!(pooled.sql("select games from run_progress"), serde_json::json!([[200]]));
}

/// A file system in memory, small enough to fill.
struct SmallDisk(tempfile::TempDir);

impl SmallDisk {
    fn mount(megabytes: u32) -> Self {
        let folder = tempfile::tempdir_in("/tmp").unwrap();
        let options = format!("size={megabytes}m,mode=0700,uid={NOBODY}");
        let mount = Command::new("mount").args(["-t", "tmpfs", "-o", &options, "tmpfs"]).arg(folder.path()).status();
        assert!(mount.unwrap().success(), "only root can mount a file system");
        Self(folder)
    }
}

impl Drop for SmallDisk {
    fn drop(&mut self) {
        let _ = Command::new("umount").arg("--lazy").arg(self.0.path()).status();
    }
}

#[test]
#[ignore = "needs a PostgreSQL server, and root"]
fn a_full_disk_holds_a_run_up_and_changes_nothing() {
    const TUNE: &str = "submit --seed 1 --games 1200 --nodes 30 --verify 20";
    let (disk, server) = (SmallDisk::mount(8), Postgres::start());
    let place = on(&server);
    let coordinator = place.coordinator("");
    server.psql(&format!("create tablespace small location '{}'", disk.0.path().display()));
    server.psql("alter table private.pairs set tablespace small");
    let _worker = place.spawn(&format!("worker --coordinator {} --threads 1", coordinator.address));
    place.text(TUNE);
    wait_until("a part is played", || place.games(1) > 0);

    let ballast = disk.0.path().join("ballast");
    assert_eq!(std::fs::write(&ballast, vec![1; 9 << 20]).unwrap_err().kind(), std::io::ErrorKind::StorageFull);
    wait_until("writes fail", || coordinator.process.log().contains("disk is full"));
    assert_eq!(server.psql("select state from run_progress"), "running");
    std::fs::remove_file(ballast).unwrap();

    let disturbed = place.json("status 1 --wait");
    place.text(TUNE);
    assert_eq!(result(&disturbed), result(&place.json("status 2 --wait")));
    assert_eq!(server.number("select count(*) from game_pairs where run = 1"), 610);
}

#[test]
#[ignore = "needs root"]
fn a_full_disk_under_the_embedded_database_is_named() {
    let disk = SmallDisk::mount(150);
    let place = Place::new().with("OPPOSITION_DATA_DIR", disk.0.path().to_str().unwrap());
    let coordinator = place.coordinator("");
    let ballast = disk.0.path().join("ballast");
    std::io::copy(&mut std::io::repeat(1), &mut std::fs::File::create(&ballast).unwrap()).unwrap_err();
    let (_, err) = Place::client_of(&coordinator).exits(1, "submit");
    assert!(err.contains("disk is full"), "{err}");

    std::fs::remove_file(ballast).unwrap();
    wait_until("it takes runs again", || {
        Place::client_of(&coordinator).command("submit").output().unwrap().status.success()
    });
}
