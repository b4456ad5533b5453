//! Who is let in.

use std::io::{BufRead, BufReader, Read, Write};
use std::os::fd::{FromRawFd, OwnedFd};
use std::os::unix::fs::PermissionsExt;
use std::ptr::null_mut;

use opposition_proto::control_client::ControlClient;
use opposition_proto::fleet_client::FleetClient;
use opposition_proto::{FindRunsRequest, JoinRequest};
use serde_json::Value;

use crate::support::*;

#[test]
fn each_role_may_do_its_part_and_no_more() {
    let host = Place::new();
    assert!(host.exits(2, "coordinator --listen 0.0.0.0:0").1.contains("token"));
    host.write("shared.txt", "\u{feff}shared-secret\r\n");
    let coordinator = host.coordinator("--token-file shared.txt --log-json");
    let client = Place::client_of(&coordinator);
    let [worker, reader, admin] = ["worker", "reader", "admin"]
        .map(|role| client.text(&format!("token create --role {role} --token shared-secret")).trim().to_owned());

    let refused = |line: String, why: &str| {
        let (_, err) = client.exits(1, &line);
        assert!(err.contains(why), "{line}: {err}");
    };
    refused("status".into(), "needs a token");
    refused("worker".into(), "needs a token");
    refused("status --token wrong".into(), "wrong or revoked");
    refused(format!("worker --token {reader}"), "role worker");
    refused(format!("status --token {worker}"), "role reader");
    for call in ["submit", "stop 1", "token list", "token create --role admin"] {
        refused(format!("{call} --token {worker}"), "role admin");
        refused(format!("{call} --token {reader}"), "role admin");
    }

    let _worker = client.spawn(&format!("worker --threads 1 --token {worker}"));
    assert_eq!(client.json(&format!("match builtin builtin --games 4 --nodes 50 --token {admin}"))["games"], 4);
    assert_eq!(client.json(&format!("sql 'select count(*) from game_pairs' --token {reader}"))["rows"][0][0], 2);
    client.text(&format!("token revoke 2 --token {admin}"));
    refused(format!("status --token {reader}"), "wrong or revoked");

    // The folder's owner needs no token.
    let (list, log) = (host.text("token list"), coordinator.process.log());
    assert!(list.contains("revoked") && log.contains("\"message\":\"joined\""), "{list}{log}");
    assert!(
        [&worker, &reader, &admin, "shared-secret"].iter().all(|token| !list.contains(token) && !log.contains(token))
    );
}

fn role_on_pages(address: &str, headers: &str) -> Value {
    serde_json::from_str::<Value>(&http_get_with(address, "/api/access", headers).1).unwrap()["role"].take()
}

#[test]
fn on_loopback_only_the_same_account_needs_no_token() {
    let host = Place::new();
    let coordinator = host.coordinator("");
    let (owner, stranger) = (Place::client_of(&coordinator), Place::client_of(&coordinator).of_another_account());
    let plain = format!("--coordinator http://{}", coordinator.address);
    owner.text("submit");
    owner.text(&format!("status {plain}"));
    for line in ["status", "stop 1", "token create --role admin", "worker", &format!("status {plain}")] {
        assert!(stranger.exits(1, line).1.contains("needs a token"), "{line}");
    }
    assert!(stranger.exits(1, "status --token guess").1.contains("wrong or revoked"));

    let tokenless = opposition_proto::Address::new(&format!("http://{}", coordinator.address), None).unwrap();
    let list = async { tokenless.control().find_runs(FindRunsRequest::default()).await };
    assert_eq!(
        tokio::runtime::Runtime::new().unwrap().block_on(list).unwrap_err().code(),
        tonic::Code::Unauthenticated
    );

    for headers in ["", "X-Forwarded-For: 203.0.113.9\r\n", &bearing("guess")] {
        assert_eq!(role_on_pages(&coordinator.http, headers), Value::Null);
        for path in ["/api/runs", "/api/runs/1", "/api/workers", "/board/api/setup"] {
            assert_eq!(http_get_with(&coordinator.http, path, headers).0, 401, "{path}");
        }
    }
    assert_eq!(role_on_pages(&coordinator.http, &bearing(&coordinator.pages_token)), "admin");
    let reader = owner.text("token create --role reader");
    stranger.text(&format!("status --token {reader}"));

    let key = stranger.path("state/opposition/account-v1.pem");
    assert_eq!(key.metadata().unwrap().permissions().mode() & 0o077, 0);
    std::fs::write(key, "").unwrap();
    assert!(stranger.exits(2, "status").1.contains("account-v1.pem:1"));
}

#[test]
fn a_caller_without_a_token_tells_another_listener_nothing() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let worker = Place::new().spawn(&format!("worker --coordinator http://{}", listener.local_addr().unwrap()));
    let (mut connection, _) = listener.accept().unwrap();
    let mut greeting = [0; 2];
    connection.read_exact(&mut greeting).unwrap();
    assert_eq!(greeting, [22, 3], "it does not begin with a TLS handshake");
    connection.write_all(b"HTTP/1.1 400 Bad Request\r\n\r\n").unwrap();
    let (code, _, log) = worker.wait();
    assert!(code == Some(1) && log.contains("does not speak TLS"), "{log}");
}

#[test]
fn a_log_gets_a_private_file_in_place_of_the_pages_token() {
    let place = Place::new();
    let tune = place.spawn("tune --games 1000000 --nodes 50 --threads 1");
    wait_until("it names its pages", || tune.log().contains("/)\n"));
    let log = tune.log();
    let (printed, rest) = log.split_once("pages at ").unwrap().1.split_once(" (it opens http://").unwrap();
    let (token, address) = (token_behind(printed), rest.split('/').next().unwrap());
    assert_eq!([role_on_pages(address, ""), role_on_pages(address, &bearing(&token))], [Value::Null, "admin".into()]);
    let file = std::path::Path::new(printed.strip_prefix("file://").unwrap());
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o077, 0);

    tune.signal(libc::SIGTERM);
    let (_, out, log) = tune.wait();
    assert!(!out.contains(&token) && !log.contains(&token) && !file.exists());
    assert_eq!(role_on_pages(&place.coordinator("").http, &bearing(&token)), Value::Null);
}

/// What a terminal shows, and the end that a program writes to.
fn terminal() -> (std::fs::File, OwnedFd) {
    let (mut screen, mut device) = (0, 0);
    // SAFETY: both pointers are valid, and on success each holds a descriptor that nothing else owns.
    unsafe {
        assert_eq!(libc::openpty(&raw mut screen, &raw mut device, null_mut(), null_mut(), null_mut()), 0);
        (std::fs::File::from_raw_fd(screen), OwnedFd::from_raw_fd(device))
    }
}

#[test]
fn a_terminal_gets_the_address_with_the_token() {
    let (place, (screen, device)) = (Place::new(), terminal());
    let mut coordinator = place.command("coordinator --listen 127.0.0.1:0").stderr(device).spawn().unwrap();
    let mut lines = BufReader::new(screen).lines().map_while(Result::ok);
    let printed = lines.find_map(|line| Some(line.strip_prefix("pages at http://")?.trim().to_owned()));
    let parts = printed.as_deref().and_then(|printed| printed.split_once("/#token="));
    let role = parts.map(|(address, token)| role_on_pages(address, &bearing(token)));
    coordinator.kill().unwrap();
    coordinator.wait().unwrap();
    assert_eq!(role, Some("admin".into()), "{printed:?}");
}

#[test]
fn a_caller_that_names_no_protocol_is_told_to_upgrade() {
    let host = Place::new();
    let coordinator = host.coordinator("");
    let endpoint = tonic::transport::Endpoint::from_shared(format!("http://{}", coordinator.address)).unwrap();
    let (of_worker, of_command) = tokio::runtime::Runtime::new().unwrap().block_on(async {
        let channel = endpoint.connect().await.unwrap();
        let joined = FleetClient::new(channel.clone()).join(JoinRequest::default()).await;
        let listed = ControlClient::new(channel).find_runs(FindRunsRequest::default()).await;
        (joined.unwrap_err(), listed.unwrap_err())
    });
    // A worker takes this code as final, and exits with the message.
    assert_eq!(of_worker.code(), tonic::Code::FailedPrecondition);
    assert!(of_worker.message().contains("upgrade this worker"), "{of_worker}");
    assert!(of_command.message().contains("upgrade this command"), "{of_command}");
}
