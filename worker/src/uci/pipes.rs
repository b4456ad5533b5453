//! Lines to and from a child process, on the caller's thread and without ever blocking past a deadline.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use super::EngineError;
use crate::error::one_line;
use crate::os::{ProcessGroup, STOP_CHECK_INTERVAL, Streams};

const MAX_LINE_BYTES: usize = 64 << 10;
/// The most output, on both streams together, before the answer to one command.
const MAX_ANSWER_BYTES: usize = 16 << 20;
const KEPT_STDERR_BYTES: usize = 512;
const EXIT_WAIT: Duration = Duration::from_millis(100);

/// How long to wait for an answer.
#[derive(Clone, Copy)]
pub(crate) struct Wait<'a> {
    pub deadline: Instant,
    /// Give up earlier after this long without any output.
    pub silence: Duration,
    pub stop: &'a AtomicBool,
}

impl<'a> Wait<'a> {
    pub fn at_most(time: Duration, stop: &'a AtomicBool) -> Self {
        Self { deadline: Instant::now() + time, silence: time, stop }
    }
}

pub(super) struct Pipes {
    process: ProcessGroup,
    streams: Streams,
    unsent: VecDeque<u8>,
    received: Box<[u8]>,
    /// The part of `received` that has not been handed out yet.
    unread: std::ops::Range<usize>,
    answer_bytes: usize,
    stderr_tail: Vec<u8>,
}

impl Pipes {
    pub fn spawn(mut command: Command) -> io::Result<Self> {
        Ok(Self {
            streams: Streams::attach(&mut command)?,
            process: ProcessGroup::spawn(command)?,
            unsent: VecDeque::new(),
            received: vec![0; MAX_LINE_BYTES].into(),
            unread: 0..0,
            answer_bytes: 0,
            stderr_tail: Vec::new(),
        })
    }

    /// Queues a line. All queued lines go out in one write when we next wait for output.
    pub fn send(&mut self, line: std::fmt::Arguments) {
        writeln!(self.unsent, "{line}").expect("writing to memory cannot fail");
    }

    /// Hands each line to `answer` until it returns something.
    pub fn read_until<T>(&mut self, wait: Wait, mut answer: impl FnMut(&str) -> Option<T>) -> Result<T, EngineError> {
        self.answer_bytes = 0;
        let mut expired = false;
        loop {
            while let Some(length) = self.received[self.unread.clone()].iter().position(|&byte| byte == b'\n') {
                let line = &self.received[self.unread.start..][..length];
                self.unread.start += length + 1;
                let found = match std::str::from_utf8(line) {
                    Ok(line) => answer(line.trim_ascii()),
                    Err(_) => answer(String::from_utf8_lossy(line).trim_ascii()),
                };
                if let Some(found) = found {
                    return Ok(found);
                }
            }
            // Output that was waiting when the deadline passed has now been read, so our own delays count for nothing.
            if expired {
                return Err(EngineError::Timeout);
            }
            expired = self.receive(wait)?;
        }
    }

    /// Waits for more standard output, and says whether the time to wait is over.
    fn receive(&mut self, wait: Wait) -> Result<bool, EngineError> {
        self.received.copy_within(self.unread.clone(), 0);
        self.unread = 0..self.unread.len();
        if self.unread.end == MAX_LINE_BYTES {
            return Err(EngineError::LongLine);
        }
        let mut now = Instant::now();
        let deadline = wait.deadline.min(now + wait.silence);
        loop {
            if wait.stop.load(Ordering::Relaxed) {
                return Err(EngineError::Stopped);
            }
            if self.answer_bytes > MAX_ANSWER_BYTES {
                return Err(EngineError::Flood);
            }
            self.flush();
            let [has_stdout, has_stderr] = self.poll(deadline.saturating_duration_since(now).min(STOP_CHECK_INTERVAL));
            if has_stderr {
                self.drain_stderr();
            }
            if has_stdout {
                let count = self.streams.read_output(&mut self.received[self.unread.end..]);
                if count == 0 {
                    return Err(self.crash());
                }
                self.unread.end += count;
                self.answer_bytes += count;
                return Ok(now >= deadline);
            }
            // A descendant may keep the pipe open after the engine has died.
            if !has_stderr && self.process.exit_status().is_some() && !self.poll(Duration::ZERO)[0] {
                return Err(self.crash());
            }
            if now >= deadline {
                return Ok(true);
            }
            now = Instant::now();
        }
    }

    fn flush(&mut self) {
        if !self.unsent.is_empty() {
            let count = self.streams.write(self.unsent.as_slices().0);
            self.unsent.drain(..count);
        }
    }

    /// Whether standard output and standard error can be read. Also returns when unsent input can be written.
    fn poll(&mut self, timeout: Duration) -> [bool; 2] {
        self.streams.poll(timeout, !self.unsent.is_empty())
    }

    fn drain_stderr(&mut self) {
        let mut chunk = [0; 16 << 10];
        let count = self.streams.read_errors(&mut chunk);
        self.answer_bytes += count;
        self.stderr_tail.extend(&chunk[count.saturating_sub(KEPT_STDERR_BYTES)..count]);
        self.stderr_tail.drain(..self.stderr_tail.len().saturating_sub(KEPT_STDERR_BYTES));
    }

    fn wait_for_exit(&mut self) -> Option<std::process::ExitStatus> {
        let deadline = Instant::now() + EXIT_WAIT;
        while self.process.exit_status().is_none() && Instant::now() < deadline {
            std::thread::sleep(Duration::from_micros(500));
        }
        self.process.exit_status()
    }

    fn crash(&mut self) -> EngineError {
        let mut how = match self.wait_for_exit() {
            Some(status) => format!("ended with {status}"),
            None => "closed its output".to_owned(),
        };
        if self.poll(Duration::ZERO)[1] {
            self.drain_stderr();
        }
        let last_words = one_line(&String::from_utf8_lossy(&self.stderr_tail), KEPT_STDERR_BYTES);
        if !last_words.is_empty() {
            how = format!(
                "{how} after `{}`",
                &last_words[last_words.ceil_char_boundary(last_words.len().saturating_sub(150))..]
            );
        }
        EngineError::Crash(how)
    }

    /// Sends what is queued and gives the process a moment to end by itself.
    pub fn close(mut self) {
        self.flush();
        self.wait_for_exit();
    }
}
