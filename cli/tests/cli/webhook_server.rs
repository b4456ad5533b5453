//! Stands in for Discord or Slack.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use serde_json::Value;

pub(crate) struct WebhookServer {
    pub url: String,
    inbox: Arc<Inbox>,
}

#[derive(Default)]
struct Inbox {
    is_open: AtomicBool,
    accepted: Mutex<Vec<Value>>,
    refusals: Mutex<VecDeque<&'static str>>,
    /// When each post came, accepted or not.
    arrivals: Mutex<Vec<Instant>>,
}

impl WebhookServer {
    /// It answers with an error until it is opened.
    pub(crate) fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/secret-path", listener.local_addr().unwrap());
        let inbox = Arc::new(Inbox::default());
        let of_thread = Arc::clone(&inbox);
        std::thread::spawn(move || listener.incoming().flatten().for_each(|stream| drop(of_thread.answer(&stream))));
        Self { url, inbox }
    }

    pub(crate) fn open(&self) {
        self.inbox.is_open.store(true, Ordering::Relaxed);
    }

    /// The next posts get these answers. Each is a status, and perhaps headers.
    pub(crate) fn refuse_with(&self, answers: &[&'static str]) {
        self.inbox.refusals.lock().unwrap().extend(answers);
    }

    pub(crate) fn arrivals(&self) -> Vec<Instant> {
        self.inbox.arrivals.lock().unwrap().clone()
    }

    /// The message about this run, if it has come.
    pub(crate) fn about(&self, run: u64) -> Option<Value> {
        self.inbox.accepted.lock().unwrap().iter().find(|message| message["run"] == run).cloned()
    }
}

impl Inbox {
    fn answer(&self, mut stream: &TcpStream) -> std::io::Result<()> {
        let mut reader = BufReader::new(stream);
        let head: Vec<String> =
            reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
        let message = serde_json::from_reader(reader.take(length.unwrap_or(0)))?;
        self.arrivals.lock().unwrap().push(Instant::now());
        let outage = (!self.is_open.load(Ordering::Relaxed)).then_some("503 Service Unavailable");
        if let Some(refusal) = self.refusals.lock().unwrap().pop_front().or(outage) {
            return write!(stream, "HTTP/1.1 {refusal}\r\nContent-Length: 0\r\n\r\n");
        }
        self.accepted.lock().unwrap().push(message);
        write!(stream, "HTTP/1.1 204 No Content\r\n\r\n")
    }
}
