//! Runs the real binaries in a folder of their own.
#![allow(dead_code, reason = "each test binary uses a part")]

pub mod balancer;
pub mod hosts;
pub mod postgres;

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use opposition_proto::{Account, Address};
use serde_json::Value;

pub const OPPOSITION: &str = env!("CARGO_BIN_EXE_opposition");
pub const ENGINE: &str = env!("CARGO_BIN_EXE_opposition-engine");

/// Stands in for the home of the account that all places share.
const STATE_HOME: &str = env!("CARGO_TARGET_TMPDIR");

/// The token of each coordinator's pages, by their address.
static PAGES_TOKENS: Mutex<BTreeMap<String, String>> = Mutex::new(BTreeMap::new());

/// A working folder with its own data folder.
pub struct Place {
    folder: tempfile::TempDir,
    environment: Vec<(String, String)>,
    /// Goes before every command, such as `ip netns exec NAME`.
    pub prefix: Vec<String>,
    /// This build's `opposition`, unless a test names another.
    pub program: String,
}

impl Place {
    pub fn new() -> Self {
        Self {
            folder: tempfile::tempdir().unwrap(),
            environment: Vec::new(),
            prefix: Vec::new(),
            program: OPPOSITION.to_owned(),
        }
    }

    pub fn with(mut self, variable: &str, value: &str) -> Self {
        self.environment.push((variable.to_owned(), value.to_owned()));
        self
    }

    /// Its commands have none of the keys that the other places share.
    pub fn of_another_account(self) -> Self {
        let home = self.path("state").display().to_string();
        self.with("XDG_STATE_HOME", &home)
    }

    /// A place whose commands go to a coordinator.
    pub fn client_of(coordinator: &Coordinator) -> Self {
        Self::new().with("OPPOSITION_COORDINATOR", &coordinator.address)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// `line` is split at spaces, except between single quotes.
    pub fn command(&self, line: &str) -> Command {
        let mut words = self.prefix.iter().map(String::as_str).chain([self.program.as_str()]);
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
    pub fn exits(&self, code: i32, line: &str) -> (String, String) {
        expect_exit(code, line, self.command(line).output().unwrap())
    }

    #[track_caller]
    pub fn text(&self, line: &str) -> String {
        self.exits(0, line).0
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.text(&format!("{line} --json"))).unwrap()
    }

    /// The rows of a query.
    #[track_caller]
    pub fn sql(&self, query: &str) -> Value {
        let (out, _) = expect_exit(0, query, self.command("sql --json").arg(query).output().unwrap());
        serde_json::from_str::<Value>(&out).unwrap()["rows"].take()
    }

    pub fn games(&self, run: u64) -> u64 {
        let output = self.command(&format!("status {run} --json")).output().unwrap();
        serde_json::from_slice::<Value>(&output.stdout).ok().and_then(|status| status["games"].as_u64()).unwrap_or(0)
    }

    pub fn spawn(&self, line: &str) -> Process {
        Process::start(&mut self.command(line))
    }

    /// Returns once it listens. `options` may name another address.
    pub fn coordinator(&self, options: &str) -> Coordinator {
        let listen = if options.contains("--listen") { "" } else { "--listen 127.0.0.1:0" };
        let mut process = self.spawn(&format!("coordinator --json {listen} {options}"));
        let addresses: Value = serde_json::from_str(&process.first_line()).unwrap_or_default();
        let address = |key: &str| addresses[key].as_str().unwrap_or_else(|| panic!("{}", process.log())).to_owned();
        let (address, http) = (address("listen"), address("http"));
        let pages_token = addresses["pages"].as_str().map(token_behind).unwrap_or_default();
        PAGES_TOKENS.lock().unwrap().insert(http.clone(), pages_token.clone());
        Coordinator { address, http, pages_token, process }
    }
}

/// The token in the file that a printed `file://` address names.
pub fn token_behind(address: &str) -> String {
    let file = std::fs::read_to_string(address.strip_prefix("file://").unwrap()).unwrap();
    file.split_once("#token=").unwrap().1.split('"').next().unwrap().to_owned()
}

/// How a command without a token reaches the coordinator at `address`.
pub fn owner_address(address: &str) -> Address {
    Address::of_own_account(address, &Account::open(&Path::new(STATE_HOME).join("opposition")).unwrap()).unwrap()
}

#[track_caller]
fn expect_exit(code: i32, line: &str, output: Output) -> (String, String) {
    let (out, err) = (String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap());
    assert_eq!(output.status.code(), Some(code), "opposition {line}\n{out}\n{err}");
    (out, err)
}

pub struct Coordinator {
    pub process: Process,
    pub address: String,
    pub http: String,
    /// The admin's token that the printed address of its pages holds.
    pub pages_token: String,
}

/// Killed with SIGKILL when dropped.
pub struct Process {
    child: Child,
    log: tempfile::NamedTempFile,
}

impl Process {
    pub fn start(command: &mut Command) -> Self {
        let log = tempfile::NamedTempFile::new().unwrap();
        Self { child: command.stdout(Stdio::piped()).stderr(log.reopen().unwrap()).spawn().unwrap(), log }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn signal(&self, signal: i32) {
        // SAFETY: the child has not been waited for, so the id is still its own.
        assert_eq!(unsafe { libc::kill(self.child.id() as i32, signal) }, 0);
    }

    pub fn first_line(&mut self) -> String {
        let mut line = String::new();
        BufReader::new(self.child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        line
    }

    pub fn log(&self) -> String {
        std::fs::read_to_string(self.log.path()).unwrap()
    }

    /// Its exit code, standard output and standard error.
    pub fn wait(mut self) -> (Option<i32>, String, String) {
        let out = std::io::read_to_string(self.child.stdout.take().unwrap()).unwrap();
        (self.child.wait().unwrap().code(), out, self.log())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        if std::thread::panicking() {
            eprintln!("--- log of process {}\n{}", self.child.id(), self.log());
        }
    }
}

/// The limit only ends a test that would otherwise hang.
#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < Duration::from_secs(240), "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}

pub fn shared_data(name: &str) -> String {
    let folder = std::env::var("OPPOSITION_TEST_DATA").expect("OPPOSITION_TEST_DATA names the folder of test data");
    Path::new(&folder).join(name).canonicalize().unwrap().display().to_string()
}

/// The status code and the body of a plain GET by one who has opened the printed address.
pub fn http_get(address: &str, path: &str) -> (u16, String) {
    let token = PAGES_TOKENS.lock().unwrap().get(address).cloned();
    http_get_with(address, path, &token.map(|token| format!("Authorization: Bearer {token}\r\n")).unwrap_or_default())
}

/// Like [`http_get`], with no other `headers` than these. Each ends in `\r\n`.
pub fn http_get_with(address: &str, path: &str, headers: &str) -> (u16, String) {
    use std::io::Write;
    let mut stream = std::net::TcpStream::connect(address).unwrap();
    write!(stream, "GET {path} HTTP/1.1\r\nHost: {address}\r\n{headers}Connection: close\r\n\r\n").unwrap();
    let response = std::io::read_to_string(stream).unwrap();
    (response[9..12].parse().unwrap(), response.split_once("\r\n\r\n").unwrap().1.to_owned())
}
