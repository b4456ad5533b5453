//! What crosses the network between two hosts.

use std::process::Command;

use super::NOT_OF_TOKEN;
use crate::support::hosts::TwoHosts;
use crate::support::*;

const IN_THE_PROGRAM: &str = "# A secret idea about null moves.\n";

/// A coordinator's host, and one with an author and a worker.
struct Fleet {
    near: Place,
    far: Place,
    _hosts: TwoHosts,
}

impl Fleet {
    /// It has tokens, and has never had a coordinator.
    fn new() -> Self {
        let hosts = TwoHosts::create().expect("only root may make network namespaces");
        let (mut near, mut far) = (Place::new(), Place::new().of_another_account());
        (near.prefix, far.prefix) = (hosts.prefix(0), hosts.prefix(1));
        for role in ["worker", "admin"] {
            far.write(&format!("{role}.token"), near.text(&format!("token create --role {role}")));
        }
        Self { near, far, _hosts: hosts }
    }

    /// Another program than ours, on the far host.
    fn tool(&self, line: &str) -> Command {
        let mut command = Command::new(&self.far.prefix[0]);
        command.args(&self.far.prefix[1..]).args(line.split(' ')).current_dir(self.far.path(""));
        command
    }

    fn fetch(&self, scheme: &str, path: &str) -> String {
        let mut curl = self.tool("curl --silent --insecure --noproxy *");
        if path.starts_with("/api") {
            curl.args(["--oauth2-bearer", self.far.read("admin.token").trim()]);
        }
        let answer = curl.arg(format!("{scheme}://{}:7172{path}", TwoHosts::FIRST_ADDRESS)).output().unwrap();
        String::from_utf8(answer.stdout).unwrap()
    }

    /// Plays a match of an uploaded program and reads a page. Returns whether a capture of that shows the worker's
    /// token, the admin's, and the program. `scheme` goes before every address.
    fn leaks(&self, scheme: &str) -> [bool; 3] {
        let Self { near, far, .. } = self;
        let capture = format!("tcpdump -i {} --immediate-mode -B 65536 -U -Z root -w capture", TwoHosts::LINK);
        let tcpdump = Process::start(&mut self.tool(&capture));
        wait_until("tcpdump listens", || tcpdump.log().contains("listening on"));

        let _coordinator = near.coordinator(&format!("--listen {scheme}0.0.0.0:7171 --http {scheme}0.0.0.0:7172"));
        let program = format!("{}exec '{ENGINE}'", IN_THE_PROGRAM.repeat(1000));
        far.write_program("engine.sh", &program);
        let admin = format!("--coordinator {} --token-file admin.token", address(scheme));
        far.text(&format!("match cmd=./engine.sh builtin --games 2 --nodes 50 --no-preflight --detach {admin}"));
        // The hosts share their files, and a worker downloads only what it cannot find.
        std::fs::remove_file(far.path("engine.sh")).unwrap();
        let _worker = far.spawn(&readme_worker(scheme));
        assert_eq!(far.json(&format!("status 1 --wait {admin}"))["games"], 2);
        assert!(self.fetch(if scheme.is_empty() { "https" } else { "http" }, "/api/runs").contains("finished"));

        let captured = || std::fs::read(far.path("capture")).unwrap();
        self.fetch("http", "/the-last-packet");
        wait_until("tcpdump has caught up", || holds(&captured(), "/the-last-packet"));
        tcpdump.signal(libc::SIGTERM);
        assert!(tcpdump.wait().2.contains("\n0 packets dropped by kernel"));
        let capture = captured();
        assert!(capture.len() > 2 * program.len(), "{} bytes cannot be the program's way up and down", capture.len());
        let shows = |file| shows_token(&capture, &far.read(file));
        [shows("worker.token"), shows("admin.token"), holds(&capture, IN_THE_PROGRAM)]
    }
}

fn address(scheme: &str) -> String {
    format!("{scheme}{}:7171", TwoHosts::FIRST_ADDRESS)
}

fn readme_worker(scheme: &str) -> String {
    let mut lines = include_str!("../../../../README.md").lines();
    let options = lines.find_map(|line| line.strip_prefix("opposition worker ")).unwrap();
    format!("worker {}", options.replace("HOST:7171", &address(scheme)))
}

fn holds(capture: &[u8], text: &str) -> bool {
    capture.windows(text.len()).any(|window| window == text.as_bytes())
}

/// HTTP/2 writes headers in a Huffman code, which is no encryption but hides a token from a search for text.
fn shows_token(capture: &[u8], token: &str) -> bool {
    /// The code of each hexadecimal digit, from RFC 7541.
    const CODES: [&str; 16] = [
        "00000", "00001", "00010", "011001", "011010", "011011", "011100", "011101", "011110", "011111", "00011",
        "100011", "00100", "100100", "00101", "100101",
    ];
    let secret = token.split('_').nth(1).unwrap();
    let coded: String = secret.chars().map(|digit| CODES[digit.to_digit(16).unwrap() as usize]).collect();
    let bits = capture.iter().flat_map(|byte| (0..8).rev().map(move |bit| char::from(b'0' + (byte >> bit & 1))));
    holds(capture, secret) || bits.collect::<String>().contains(&coded)
}

#[test]
#[ignore = "needs root, tcpdump and curl"]
fn no_token_or_program_crosses_the_network_in_the_clear_unless_both_ends_spell_out_http() {
    assert_eq!(Fleet::new().leaks(""), [false; 3]);
    assert_eq!(Fleet::new().leaks("http://"), [true; 3]);
}

#[test]
#[ignore = "needs root and curl"]
fn beyond_loopback_only_probes_are_answered_without_tls() {
    let fleet = Fleet::new();
    let _coordinator = fleet.near.coordinator("--listen 0.0.0.0:7171 --http 0.0.0.0:7172");
    assert!(fleet.far.exits(1, &readme_worker("http://")).1.contains("only TLS"));
    assert!(fleet.near.exits(1, "status --coordinator 127.0.0.1:7171").1.contains("needs a token"));
    for path in ["/", "/api/runs", "/board/"] {
        assert!(fleet.fetch("http", path).contains("only TLS"), "{path}");
    }
    for scheme in ["http", "https"] {
        assert_eq!(fleet.fetch(scheme, "/readyz"), "leading\n");
    }
}

#[test]
#[ignore = "needs root"]
fn a_worker_refuses_another_coordinators_certificate() {
    let fleet = Fleet::new();
    let coordinator = fleet.near.coordinator("--listen 0.0.0.0:7171");
    let worker = fleet.far.spawn(&readme_worker(""));
    wait_until("it has joined", || worker.log().contains("joined"));
    drop(coordinator);

    // This one would even accept the token.
    fleet.near.write("worker.token", fleet.far.read("worker.token"));
    let other = fleet.near.coordinator("--listen 0.0.0.0:7171 --data-dir other --token-file worker.token");
    let (code, _, log) = worker.wait();
    assert!(code == Some(1) && log.contains(NOT_OF_TOKEN), "{log}");
    assert!(!other.process.log().contains("joined"));
}
