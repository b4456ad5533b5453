//! How databases are reached, migrated and kept.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use serde_json::json;

use crate::server::on;
use crate::support::postgres::Postgres;
use crate::support::*;
use crate::webhook_server::WebhookServer;

fn mode(path: &Path) -> u32 {
    path.metadata().unwrap().permissions().mode() & 0o777
}

/// Leaves the place's database at schema 6 and empty, as a restore does whose backup turns out to be cut short.
fn set_up_schema_6(place: &Place) {
    place.write("header", "{\"opposition_backup\":{\"format\":1,\"migration\":6}}\n");
    assert!(place.exits(2, "restore header").1.contains("its end is missing"));
}

fn header_of(backup: &Path) -> serde_json::Value {
    let text = opposition_core::text::read(backup, 1 << 30).unwrap();
    serde_json::from_str::<serde_json::Value>(text.lines().next().unwrap()).unwrap()["opposition_backup"].take()
}

#[test]
fn the_embedded_database_is_backed_up_before_a_migration_for_its_owner_and_for_a_while() {
    let place = Place::new();
    set_up_schema_6(&place);
    let copy = place.path("data/database/before-migration/schema-6.gz");

    // A file in the folder's place stands for any reason why the copy cannot be written.
    place.write("data/database/before-migration", "");
    assert!(place.exits(1, "status").1.contains("not migrated without a backup"));
    std::fs::remove_file(copy.parent().unwrap()).unwrap();

    assert!(place.exits(0, "status").1.contains("schema-6.gz"));
    assert_eq!((mode(&copy), &header_of(&copy)["migration"]), (0o600, &json!(6)));
    Place::new().text(&format!("restore '{}'", copy.display()));
    assert_eq!(place.exits(0, "status").1, "");
    assert!(copy.exists());

    let long_ago = SystemTime::now() - Duration::from_secs(15 * 24 * 60 * 60);
    std::fs::File::open(&copy).unwrap().set_modified(long_ago).unwrap();
    place.text("status");
    assert!(!copy.exists());
}

#[test]
#[ignore = "needs a PostgreSQL server"]
fn only_a_coordinator_migrates_a_servers_database() {
    let server = Postgres::start();
    let place = on(&server);
    let schema = || server.number("select max(version) from _sqlx_migrations");
    set_up_schema_6(&place);
    for line in ["status", "token create --role admin", "tune --games 4 --nodes 10"] {
        assert!(place.exits(1, line).1.contains("only `opposition coordinator` migrates"), "{line}");
    }
    place.text("backup before.gz");
    assert_eq!(header_of(&place.path("before.gz"))["migration"], 6);

    let newer = Place::new();
    newer.text(&format!("backup '{}'", place.path("newer.gz").display()));
    server.psql("insert into private.tokens (id, sha256, role, name) values (1, '', 'reader', 'kept')");
    assert!(place.exits(1, "restore newer.gz").1.contains("in use"));
    assert_eq!(schema(), 6);

    server.psql("delete from private.tokens");
    let _coordinator = place.coordinator("");
    assert_eq!(json!(schema()), header_of(&place.path("newer.gz"))["migration"]);
    place.text("status");
}

#[test]
#[ignore = "needs a PostgreSQL server and openssl"]
fn another_host_is_reached_only_with_a_certificate_that_names_it_unless_the_url_says_otherwise() {
    let (server, place) = (Postgres::start(), Place::new());
    let status = |code: i32, host: &str, port: u16, keys: &str| {
        place.exits(code, &format!("status --database-url 'postgres://postgres@{host}:{port}/postgres?{keys}'")).1
    };
    // This address leads to the server on loopback, and does not say so.
    let elsewhere = "0.0.0.0";
    let port = server.listen_on_a_port("");
    assert!(status(2, elsewhere, port, "").contains("sslmode=disable"));
    assert!(status(2, "127.0.0.1", port, "ssl=true").contains("unknown key `ssl`"));
    status(0, elsewhere, port, "sslmode=disable");
    status(0, "127.0.0.1", port, "");

    let root = format!("sslrootcert={}", server.certify("db.test").display());
    let port = server.listen_on_a_port("-c ssl=on");
    assert!(status(2, elsewhere, port, "").contains("sslrootcert"));
    status(0, elsewhere, port, "sslmode=require");
    status(0, "db.test", port, &format!("hostaddr={elsewhere}&{root}"));
    assert!(status(2, "other.test", port, &format!("hostaddr=127.0.0.1&sslmode=verify-ca&{root}")).contains("db.test"));
}

#[test]
fn under_a_long_path_the_embedded_database_has_a_private_socket() {
    let place = Place::new();
    let (data, temporary) = (place.path(&"long".repeat(30)), place.path("t"));
    std::fs::create_dir_all(data.join("database")).unwrap();
    std::fs::create_dir(&temporary).unwrap();
    let place = place.with("OPPOSITION_DATA_DIR", data.to_str().unwrap()).with("TMPDIR", temporary.to_str().unwrap());
    let socket_folders = || {
        let entries = temporary.read_dir().unwrap().map(|entry| entry.unwrap().path());
        entries.filter(|folder| folder.join(".s.PGSQL.5432").exists()).collect::<Vec<_>>()
    };
    let holder = place.coordinator("");
    assert_eq!(place.sql("select 1"), json!([[1]]));
    assert_eq!(socket_folders().iter().map(|folder| mode(folder)).collect::<Vec<_>>(), [0o700]);
    assert_eq!(mode(&data.join("database")), 0o700);

    holder.process.signal(libc::SIGTERM);
    assert_eq!(holder.process.wait().0, Some(0));
    assert_eq!(socket_folders().len(), 0);
}

#[test]
fn a_post_outlives_its_run_and_coordinators_with_other_webhooks() {
    let (place, webhook, other) = (Place::new(), WebhookServer::start(), WebhookServer::start());
    let with_webhook = format!("--webhook {}", webhook.url);
    let first = place.coordinator(&with_webhook);
    place.text("match builtin builtin --nodes 10 --games 2 --name deleted");
    place.text("delete 1 --yes");
    drop(first);
    drop(place.coordinator(&format!("--webhook {}", other.url)));
    let without_webhook = place.coordinator("");
    place.text("match builtin builtin --nodes 10 --games 2");
    drop(without_webhook);

    webhook.open();
    let _successor = place.coordinator(&with_webhook);
    wait_until("both posts have come", || webhook.about(1).is_some() && webhook.about(2).is_some());
    let text = webhook.about(1).unwrap()["text"].to_string();
    assert!(text.contains("run 1, deleted") && text.contains("Penta"), "{text}");
}
