//! Secrets stay where they were put.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::json;

use crate::git_host::{CREDENTIALS, GitHost};
use crate::repository::{commit_all, commit_engine, git, write_engine_with_bench};
use crate::support::postgres::Postgres;
use crate::support::*;
use crate::webhook_server::WebhookServer;

/// Every secret that these tests make up has this in it.
const MARK: &str = "planted";
const PROJECT: &str = "name = 'toy'\n[stage.short]\nnodes = 100\nsprt = [0, 100]\n";

/// All that was shown, by where.
#[derive(Default)]
struct Seen(BTreeMap<String, String>);

impl Seen {
    fn add(&mut self, place: &str, text: String) {
        assert!(!text.is_empty(), "{place} showed nothing");
        self.0.entry(place.to_owned()).or_default().push_str(&text);
    }

    #[track_caller]
    fn command(&mut self, place: &Place, code: i32, line: &str) {
        let (out, err) = place.exits(code, line);
        self.add(line, out + &err);
    }

    /// What the commands say about the first `runs`, and every view.
    fn runs_and_views(&mut self, reader: &Place, runs: u64) {
        for run in 1..=runs {
            for command in ["status", "status --json", "logs", "logs --json", "export --format spec"] {
                self.command(reader, 0, &format!("{command} {run}"));
            }
            reader.text(&format!("report {run} --out report.log"));
            self.add("a report", reader.read("report.log"));
        }
        self.command(reader, 0, "project list --json");
        let views = reader.sql("select viewname::text from pg_views where schemaname = 'public'");
        assert!(views.as_array().unwrap().len() > 10, "{views}");
        for view in views.as_array().unwrap().iter().map(|row| row[0].as_str().unwrap()) {
            self.add(view, reader.sql(&format!("select * from {view}")).to_string());
        }
    }

    fn backup(&mut self, owner: &Place) {
        owner.text("backup all.gz");
        self.add("a backup", with_bytes_as_text(&owner.path("all.gz")));
    }

    #[track_caller]
    fn assert_has_none_of(&self, secrets: &[&str]) {
        for (place, text) in &self.0 {
            let leak = text.lines().find(|line| secrets.iter().any(|secret| line.contains(secret)));
            assert_eq!(leak, None, "in {place}");
        }
    }
}

/// A backup, and after it the contents of the binary columns, which it has in hexadecimal.
fn with_bytes_as_text(backup: &Path) -> String {
    let text = opposition_core::text::read(backup, 1 << 30).unwrap();
    let columns = text.split("\\\\x").skip(1).map(|rest| rest.split('"').next().unwrap());
    let byte = |digits: &[u8]| u8::from_str_radix(std::str::from_utf8(digits).ok()?, 16).ok();
    let bytes: Vec<u8> = columns.flat_map(|column| column.as_bytes().chunks(2).filter_map(byte)).collect();
    format!("{text}{}", String::from_utf8_lossy(&bytes))
}

/// `good` passes, and `broken` does not build. Their builds and engines write down their environments.
fn add_branches(place: &Place) {
    place.write("opposition.toml", PROJECT);
    let spy = format!("env >> {}", place.path("environments.log").display());
    commit_engine(place, "main", 3000, 111);
    commit_engine(place, "good", 320, 222);
    place.write("Makefile", place.read("Makefile") + &format!("\t{spy}; git remote -v\n"));
    place.write("engine.sh", place.read("engine.sh").replace("if [", &format!("{spy}; if [")));
    commit_all(place, "good", "Spy");
    place.write("Makefile", "all:\n\tenv; cat .git/config .git/FETCH_HEAD; false\n");
    commit_all(place, "broken", "Break");
}

#[test]
#[ignore = "needs a PostgreSQL server"]
fn no_secret_shows_anywhere_after_a_test_that_passes_and_one_that_fails() {
    let (server, webhook, mut seen) = (Postgres::start(), WebhookServer::start(), Seen::default());
    let repository = Place::new();
    add_branches(&repository);
    let git_host = GitHost::serving(&repository);
    git(&repository, &format!("remote add origin http://{CREDENTIALS}@{}/engine.git", git_host.address));

    // A worker has credentials of its own, here in a file of git's settings.
    let home = Place::new();
    home.write("gitconfig", format!("[url \"http://{CREDENTIALS}@{0}/\"]\ninsteadOf = http://{0}/", git_host.address));
    let with_secrets = |place: Place| {
        place
            .with("PGPASSWORD", "planted-pgpassword")
            .with("PGPASSFILE", "/planted-pgpassfile")
            .with("OPPOSITION_WEBHOOK", &format!("{}-planted", webhook.url))
    };
    let host = with_secrets(Place::new())
        .with("OPPOSITION_DATABASE_URL", &format!("{}&password=planted-database", server.url()))
        .with("OPPOSITION_TOKEN", "planted-admin");
    let tokens =
        ["author --user ann", "worker", "reader"].map(|role| host.text(&format!("token create --role {role}")));
    let [of_author, of_worker, of_reader] = tokens.each_ref().map(|token| token.trim());
    let coordinator = host.coordinator("--open-pages --log-level trace");
    let client = |place: Place| with_secrets(place).with("OPPOSITION_COORDINATOR", &coordinator.address);
    home.write("planted.token", of_worker);
    let worker_place = client(Place::new())
        .with("OPPOSITION_TOKEN_FILE", &home.path("planted.token").display().to_string())
        .with("GIT_CONFIG_GLOBAL", &home.path("gitconfig").display().to_string());
    let worker = worker_place.spawn("worker --threads 1 --allow-engines --log-level debug");
    let (author, reader) = (
        client(repository).with("OPPOSITION_TOKEN", of_author),
        client(Place::new()).with("OPPOSITION_TOKEN", of_reader),
    );

    seen.command(&author, 0, "test good --exit-status --log-level debug");
    seen.command(&author, 1, "test broken --no-preflight");
    seen.command(&author, 2, "test broken");
    seen.command(&author, 0, "project add --token planted-admin");
    seen.command(&author, 2, &format!("match git=http://planted-token@{}/engine.git builtin", git_host.address));
    for place in [&host, &worker_place] {
        seen.command(place, 0, "coordinator --help");
    }
    wait_until("the webhook has failed", || coordinator.process.log().contains("was not told"));
    webhook.open();
    wait_until("the webhook has heard of both", || webhook.about(1).and(webhook.about(2)).is_some());

    seen.runs_and_views(&reader, 2);
    seen.backup(&host);
    for path in ["/api/runs", "/api/runs/1", "/api/runs/2", "/api/workers", "/api/projects", "/metrics"] {
        let (status, page) = http_get_with(&coordinator.http, path, "");
        assert_eq!(status, 200, "{path}");
        seen.add(path, page);
    }
    seen.add("the posts", json!([webhook.about(1), webhook.about(2)]).to_string());
    seen.add("the games", reader.text("export 1 --format pgn"));
    seen.add("the coordinator's log", coordinator.process.log());
    seen.add("the worker's log", worker.log());
    seen.add("the children's environments", author.read("environments.log"));
    assert!(seen.0["logs 2"].contains("[remote \"origin\"]") && seen.0["a backup"].contains("[remote \"origin\"]"));

    // A token that the coordinator makes also has its certificate's fingerprint, which is no secret.
    let mut secrets = vec![MARK, "PRIVATE KEY", &coordinator.pages_token];
    secrets.extend([of_author, of_worker, of_reader].map(|token| &token[..24]));
    seen.assert_has_none_of(&secrets);
}

#[test]
fn the_password_of_a_players_url_serves_only_its_own_command() {
    let (place, mut seen) = (Place::new(), Seen::default());
    write_engine_with_bench(&place, "echo 111 nodes");
    commit_all(&place, "main", "Begin");
    let host = GitHost::serving(&place);
    let player = format!("git=http://{CREDENTIALS}@{}/engine.git", host.address);
    seen.command(&place, 0, &format!("match {player} builtin --nodes 20 --games 2 --no-preflight"));
    assert_eq!(place.games(1), 2);
    seen.command(&place, 0, "export 1 --format spec");
    seen.backup(&place);
    seen.assert_has_none_of(&[MARK]);
}

/// The sample has a failed test, a queued one with a stage to come, and a registered project, all from private URLs.
#[test]
fn stored_passwords_are_removed_by_the_migration() {
    let (place, mut seen) = (Place::new(), Seen::default());
    place.write("old.gz", include_bytes!("../formats/git-passwords-6.gz"));
    let before = with_bytes_as_text(&place.path("old.gz"));
    place.text("restore old.gz");
    seen.backup(&place);
    let _holder = place.coordinator("");
    seen.runs_and_views(&place, 3);
    seen.assert_has_none_of(&[MARK]);

    let urls = |text: &str| text.matches("git.invalid/engine.git").count();
    assert!(before.matches(MARK).count() > 10 && urls(&seen.0["a backup"]) == urls(&before));
    assert!(place.text("export 3 --format spec").contains("ssh://ann@git.invalid/engine.git"));
    assert_eq!(place.json("status 2")["stages_left"], 1);
}
