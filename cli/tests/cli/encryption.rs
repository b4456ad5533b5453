//! How callers recognise their coordinator.

mod wire;

use std::process::Command;

use crate::server::on;
use crate::support::balancer::{Balancer, is_ready};
use crate::support::postgres::Postgres;
use crate::support::*;

const NOT_OF_TOKEN: &str = "not the one that the token names";

fn fingerprint_of(coordinator: &Coordinator) -> String {
    coordinator.process.log().split_once("SHA-256 is ").unwrap().1[..64].to_owned()
}

/// A machine of another account, which has been given this token.
fn holder_of(token: &str) -> Place {
    Place::new().of_another_account().with("OPPOSITION_TOKEN", token)
}

#[test]
fn a_token_from_before_the_first_start_names_the_certificate_through_restarts_and_a_restore() {
    let host = Place::new();
    let token = host.text("token create --role admin");
    let client = holder_of(&token);
    let status = |coordinator: &Coordinator| format!("status --coordinator {}", coordinator.address);
    for _start in 0..2 {
        let coordinator = host.coordinator("");
        assert!(token.trim().ends_with(&fingerprint_of(&coordinator)));
        client.text(&status(&coordinator));
    }

    host.text("backup runs.gz");
    let backup = std::io::read_to_string(opposition_core::text::open(&host.path("runs.gz")).unwrap()).unwrap();
    assert!(backup.contains(&token.trim()[token.trim().len() - 64..]) && !backup.contains("PRIVATE KEY"));
    let restore = format!("restore {}", host.path("runs.gz").display());
    host.text(&format!("{restore} --data-dir moved"));
    client.text(&status(&host.coordinator("--data-dir moved")));

    // Whoever gets hold of the backup cannot pass for the coordinator, even though they know its tokens' hashes.
    let finder = Place::new().of_another_account();
    finder.text(&restore);
    let copy = finder.coordinator("");
    assert!(copy.process.log().contains("restored without its certificate's key"));
    assert!(client.exits(1, &status(&copy)).1.contains(NOT_OF_TOKEN));
    assert!(client.exits(1, &format!("worker --coordinator {}", copy.address)).1.contains(NOT_OF_TOKEN));

    let cut_short = holder_of(&token[..token.len() - 5]);
    assert!(cut_short.exits(2, &status(&copy)).1.contains("copy it again"));
}

#[test]
fn with_a_secret_of_ones_own_the_first_certificate_is_remembered() {
    let (client, first) = (holder_of("secret"), holder_of("secret"));
    let coordinator = first.coordinator("");
    let address = coordinator.address.clone();
    let status = format!("status --coordinator {address}");
    client.text(&status);
    assert!(client.exits(1, &format!("status --coordinator https://{address}")).1.contains("not signed"));
    drop(coordinator);

    let second = holder_of("secret");
    let other = second.coordinator(&format!("--listen {address}"));
    let (_, refusal) = client.exits(1, &status);
    assert!(refusal.contains(&fingerprint_of(&other)), "{refusal}");
    let file = refusal.split_once("delete ").unwrap().1.split(' ').next().unwrap();
    std::fs::remove_file(file).unwrap();
    client.text(&status);

    client.write("file", "");
    assert!(client.exits(1, &format!("{status} --data-dir file")).1.contains("cannot remember"));
}

#[test]
#[ignore = "needs a PostgreSQL server"]
fn a_standby_shows_the_same_certificate() {
    let server = Postgres::start();
    let place = on(&server);
    let machine = holder_of(&place.text("token create --role worker"));
    let coordinators = [place.coordinator(""), place.coordinator("")];
    let balancer = Balancer::start(&coordinators);
    let _worker = machine.spawn(&format!("worker --coordinator {} --threads 1", balancer.address));
    wait_until("the worker has joined", || server.number("select count(*) from worker_stats") == 1);

    let [leader, standby] = coordinators;
    drop(leader);
    wait_until("the standby leads", || is_ready(&standby.http));
    place.text("submit --games 20 --nodes 30 --verify 0");
    wait_until("the run is played", || server.psql("select state from run_progress") == "finished");
    assert!(place.exits(2, "sql 'select pem from secret.keys'").1.contains("permission denied"));
}

#[test]
#[ignore = "needs openssl"]
fn a_certificate_of_ones_own_serves_only_those_who_trust_it() {
    let host = Place::new();
    let request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -keyout key.pem \
                   -out cert.pem -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE";
    let openssl = |line: &str| {
        let mut command = Command::new("openssl");
        command.args(line.split_whitespace()).current_dir(host.path(""));
        command
    };
    assert!(openssl(request).output().unwrap().status.success());
    let client = holder_of(&host.text("token create --role admin"));
    client.write("cert.pem", host.read("cert.pem"));
    let coordinator = host.coordinator("--tls-cert cert.pem --tls-key key.pem");
    let secure = format!("--coordinator https://{}", coordinator.address);
    let _worker = client.spawn(&format!("worker --threads 1 {secure} --tls-ca cert.pem"));
    let played = client.json(&format!("match builtin builtin --games 4 --nodes 50 {secure} --tls-ca cert.pem"));
    assert_eq!(played["games"], 4);
    assert!(client.exits(1, &format!("status {secure}")).1.contains("certificate"));
    assert!(client.exits(1, &format!("status --coordinator http://{}", coordinator.address)).1.contains("only TLS"));
    client.write("empty.pem", "no certificate");
    assert!(client.exits(2, &format!("status {secure} --tls-ca empty.pem")).1.contains("holds no certificate"));

    let client = client.with("SSL_CERT_FILE", "cert.pem");
    client.text(&format!("status --coordinator {}", coordinator.address));
    let other_name = coordinator.address.replace("127.0.0.1", "localhost");
    assert!(client.exits(1, &format!("status --coordinator {other_name}")).1.contains("certificate"));

    let mute = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let unanswered = format!("status --coordinator https://{} --tls-ca cert.pem", mute.local_addr().unwrap());
    assert!(client.exits(1, &unanswered).1.contains("cannot reach"));

    let _silent = std::net::TcpStream::connect(&coordinator.http).unwrap();
    host.write("request.txt", "GET / HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n");
    let browser = format!("s_client -quiet -verify_return_error -CAfile cert.pem -connect {}", coordinator.http);
    let page = openssl(&browser).stdin(std::fs::File::open(host.path("request.txt")).unwrap()).output().unwrap();
    assert!(page.stdout.starts_with(b"HTTP/1.1 200"), "{page:?}");
}
