//! Tokens and TLS.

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

#[test]
#[ignore = "needs openssl"]
fn tls_serves_only_those_who_trust_its_certificate() {
    let host = Place::new();
    let request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -keyout key.pem \
                   -out cert.pem -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE";
    let openssl = |line: &str| {
        let mut command = std::process::Command::new("openssl");
        command.args(line.split_whitespace()).current_dir(host.path(""));
        command
    };
    assert!(openssl(request).output().unwrap().status.success());
    let coordinator = host.coordinator("--tls-cert cert.pem --tls-key key.pem");
    let secure = format!("--coordinator https://{}", coordinator.address);
    let _worker = host.spawn(&format!("worker --threads 1 {secure} --tls-ca cert.pem"));
    assert_eq!(
        host.json(&format!("match builtin builtin --games 4 --nodes 50 {secure} --tls-ca cert.pem"))["games"],
        4
    );
    assert!(host.exits(1, &format!("status {secure}")).1.contains("certificate"));
    host.exits(1, &format!("status --coordinator http://{}", coordinator.address));

    let mute = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let unanswered = format!("status --coordinator https://{} --tls-ca cert.pem", mute.local_addr().unwrap());
    assert!(host.exits(1, &unanswered).1.contains("cannot reach"));

    let _silent = std::net::TcpStream::connect(&coordinator.http).unwrap();
    host.write("request.txt", "GET / HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n");
    let client = format!("s_client -quiet -verify_return_error -CAfile cert.pem -connect {}", coordinator.http);
    let page = openssl(&client).stdin(std::fs::File::open(host.path("request.txt")).unwrap()).output().unwrap();
    assert!(page.stdout.starts_with(b"HTTP/1.1 200"), "{page:?}");
}
