//! Runs the real binaries in a folder of their own.

pub(crate) mod balancer;
pub(crate) mod hosts;
mod http;
mod new_database;
pub(crate) mod postgres;
mod process;

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::Once;
use std::time::{Duration, Instant};

pub(crate) use http::{bearing, http_get, http_get_with, http_post};
use opposition_proto::{Account, Address};
pub(crate) use process::Process;
use serde_json::Value;

pub(crate) const OPPOSITION: &str = env!("CARGO_BIN_EXE_opposition");
pub(crate) const ENGINE: &str = env!("CARGO_BIN_EXE_opposition-engine");

/// Stands in for the home of the account that all places share.
const STATE_HOME: &str = env!("CARGO_TARGET_TMPDIR");

/// A working folder with its own data folder.
pub(crate) struct Place {
    folder: tempfile::TempDir,
    environment: Vec<(String, String)>,
    /// Goes before every command, such as `ip netns exec NAME`.
    pub prefix: Vec<String>,
    /// A ready one is put there before the first command, unless that restores a backup.
    database: Once,
}

impl Place {
    pub(crate) fn new() -> Self {
        let (environment, prefix) = (Vec::new(), Vec::new());
        Self { folder: tempfile::tempdir().unwrap(), environment, prefix, database: Once::new() }
    }

    /// Its first command makes one, if it needs one.
    pub(crate) fn without_database() -> Self {
        let place = Self::new();
        place.database.call_once(|| {});
        place
    }

    pub(crate) fn with(mut self, variable: &str, value: &str) -> Self {
        self.environment.push((variable.to_owned(), value.to_owned()));
        self
    }

    /// Its commands have none of the keys that the other places share.
    pub(crate) fn of_another_account(self) -> Self {
        let home = self.path("state").display().to_string();
        self.with("XDG_STATE_HOME", &home)
    }

    /// A place whose commands go to a coordinator.
    pub(crate) fn client_of(coordinator: &Coordinator) -> Self {
        Self::without_database().with("OPPOSITION_COORDINATOR", &coordinator.address)
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), contents).unwrap();
    }

    /// Writes a shell script that can be run.
    pub(crate) fn write_program(&self, name: &str, script: &str) {
        self.write(name, format!("#!/bin/sh\n{script}\n"));
        std::fs::set_permissions(self.path(name), std::fs::Permissions::from_mode(0o755)).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// `line` is split at spaces, except between single quotes.
    pub(crate) fn command(&self, line: &str) -> Command {
        self.database.call_once(|| {
            if !line.starts_with("restore") {
                new_database::copy_into(self);
            }
        });
        let mut words = self.prefix.iter().map(String::as_str).chain([OPPOSITION]);
        let mut command = Command::new(words.next().unwrap());
        command.args(words);
        for (index, part) in line.split('\'').enumerate() {
            if index % 2 == 1 {
                command.arg(part)
            } else {
                command.args(part.split_whitespace())
            };
        }
        for (variable, _) in std::env::vars().filter(|(variable, _)| variable.starts_with("OPPOSITION_")) {
            command.env_remove(variable);
        }
        command.current_dir(self.folder.path()).env("OPPOSITION_DATA_DIR", self.path("data")).stdin(Stdio::null());
        command.env("XDG_STATE_HOME", STATE_HOME);
        // Workers that yield would starve behind the other tests.
        command.env("OPPOSITION_NORMAL_PRIORITY", "true");
        command.env("OPPOSITION_HTTP", "127.0.0.1:0").envs(self.environment.iter().cloned());
        command
    }

    /// Standard output and standard error of a command that must exit with `code`.
    #[track_caller]
    pub(crate) fn exits(&self, code: i32, line: &str) -> (String, String) {
        expect_exit(code, line, self.command(line).output().unwrap())
    }

    #[track_caller]
    pub(crate) fn text(&self, line: &str) -> String {
        self.exits(0, line).0
    }

    #[track_caller]
    pub(crate) fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.text(&format!("{line} --json"))).unwrap()
    }

    /// The rows of a query.
    #[track_caller]
    pub(crate) fn sql(&self, query: &str) -> Value {
        let (out, _) = expect_exit(0, query, self.command("sql --json").arg(query).output().unwrap());
        serde_json::from_str::<Value>(&out).unwrap()["rows"].take()
    }

    pub(crate) fn games(&self, run: u64) -> u64 {
        let output = self.command(&format!("status {run} --json")).output().unwrap();
        serde_json::from_slice::<Value>(&output.stdout).ok().and_then(|status| status["games"].as_u64()).unwrap_or(0)
    }

    pub(crate) fn spawn(&self, line: &str) -> Process {
        Process::start(&mut self.command(line))
    }

    /// Returns once it listens. `options` may name another address.
    pub(crate) fn coordinator(&self, options: &str) -> Coordinator {
        let listen = if options.contains("--listen") { "" } else { "--listen 127.0.0.1:0" };
        let mut process = self.spawn(&format!("coordinator --json {listen} {options}"));
        let addresses: Value = serde_json::from_str(&process.first_line()).unwrap_or_default();
        let address = |key: &str| addresses[key].as_str().unwrap_or_else(|| panic!("{}", process.log())).to_owned();
        let (address, http) = (address("listen"), address("http"));
        let pages_token = addresses["pages"].as_str().map(token_behind).unwrap_or_default();
        http::PAGES_TOKENS.lock().unwrap().insert(http.clone(), pages_token.clone());
        Coordinator { address, http, pages_token, process }
    }
}

/// The token in the file that a printed `file://` address names.
pub(crate) fn token_behind(address: &str) -> String {
    let file = std::fs::read_to_string(address.strip_prefix("file://").unwrap()).unwrap();
    file.split_once("#token=").unwrap().1.split('"').next().unwrap().to_owned()
}

/// How a command without a token reaches the coordinator at `address`.
pub(crate) fn owner_address(address: &str) -> Address {
    Address::of_own_account(address, &Account::open(&Path::new(STATE_HOME).join("opposition")).unwrap()).unwrap()
}

#[track_caller]
fn expect_exit(code: i32, line: &str, output: Output) -> (String, String) {
    let (out, err) = (String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap());
    assert_eq!(output.status.code(), Some(code), "opposition {line}\n{out}\n{err}");
    (out, err)
}

pub(crate) struct Coordinator {
    pub process: Process,
    pub address: String,
    pub http: String,
    /// The admin's token that the printed address of its pages holds.
    pub pages_token: String,
}

/// The limit only ends a test that would otherwise hang.
#[track_caller]
pub(crate) fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < Duration::from_secs(240), "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}

pub(crate) fn shared_data(name: &str) -> String {
    let folder = std::env::var("OPPOSITION_TEST_DATA").expect("OPPOSITION_TEST_DATA names the folder of test data");
    Path::new(&folder).join(name).canonicalize().unwrap().display().to_string()
}

/// A book of so many different positions.
pub(crate) fn book_of(positions: u64) -> String {
    (0..positions).map(|index| opposition_core::openings::generate(1, index).fen() + "\n").collect()
}
