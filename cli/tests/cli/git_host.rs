//! Stands in for a host of private repositories. It serves one over git's plain HTTP, to those who have its password.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;

use crate::repository::git;
use crate::support::Place;

pub(crate) const CREDENTIALS: &str = "ann:planted-git";
/// The same, in base 64.
pub(crate) const AUTHORIZATION: &str = "Authorization: Basic YW5uOnBsYW50ZWQtZ2l0";

pub(crate) struct GitHost {
    pub address: String,
    _copy: Place,
}

impl GitHost {
    /// It has the branches of `repository` as they are now, under `/engine.git`.
    pub(crate) fn serving(repository: &Place) -> Self {
        let copy = Place::new();
        git(&copy, &format!("clone -q --bare {} engine.git", repository.path("").display()));
        git(&copy, "-C engine.git update-server-info");
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (address, folder) = (listener.local_addr().unwrap().to_string(), copy.path(""));
        std::thread::spawn(move || listener.incoming().flatten().for_each(|stream| drop(answer(&stream, &folder))));
        Self { address, _copy: copy }
    }
}

fn answer(mut stream: &TcpStream, folder: &Path) -> std::io::Result<()> {
    let lines = BufReader::new(stream).lines().map_while(Result::ok);
    let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
    let path = head.first().and_then(|request| request.split([' ', '?']).nth(1)).unwrap_or_default();
    let (status, body) = match std::fs::read(folder.join(path.trim_start_matches('/'))) {
        _ if !head.iter().any(|line| line == AUTHORIZATION) => {
            ("401 Unauthorized\r\nWWW-Authenticate: Basic", Vec::new())
        }
        Ok(file) => ("200 OK", file),
        Err(_) => ("404 Not Found", Vec::new()),
    };
    write!(stream, "HTTP/1.1 {status}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n", body.len())?;
    stream.write_all(&body)
}
