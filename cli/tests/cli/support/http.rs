//! Plain requests to a coordinator's pages. Each returns the status code and the body.

use std::collections::BTreeMap;
use std::io::Write;
use std::net::TcpStream;
use std::sync::Mutex;

use serde_json::Value;

/// The token of each coordinator's pages, by their address.
pub(super) static PAGES_TOKENS: Mutex<BTreeMap<String, String>> = Mutex::new(BTreeMap::new());

/// A GET by one who has opened the printed address.
pub(crate) fn http_get(address: &str, path: &str) -> (u16, String) {
    let token = PAGES_TOKENS.lock().unwrap().get(address).cloned();
    http_get_with(address, path, &token.as_deref().map(bearing).unwrap_or_default())
}

/// A GET with no other `headers` than these. Each ends in `\r\n`.
pub(crate) fn http_get_with(address: &str, path: &str, headers: &str) -> (u16, String) {
    request(address, &format!("GET {path}"), headers, "")
}

pub(crate) fn http_post(address: &str, path: &str, token: &str, body: &Value) -> (u16, String) {
    let body = body.to_string();
    let headers = format!("{}Content-Type: application/json\r\nContent-Length: {}\r\n", bearing(token), body.len());
    request(address, &format!("POST {path}"), &headers, &body)
}

/// The header that shows a token.
pub(crate) fn bearing(token: &str) -> String {
    format!("Authorization: Bearer {token}\r\n")
}

fn request(address: &str, method_and_path: &str, headers: &str, body: &str) -> (u16, String) {
    let mut stream = TcpStream::connect(address).unwrap();
    write!(stream, "{method_and_path} HTTP/1.1\r\nHost: {address}\r\n{headers}Connection: close\r\n\r\n{body}")
        .unwrap();
    let response = std::io::read_to_string(stream).unwrap();
    (response[9..12].parse().unwrap(), response.split_once("\r\n\r\n").unwrap().1.to_owned())
}
