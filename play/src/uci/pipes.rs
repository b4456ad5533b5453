//! Lines to and from a child process, on the caller's thread and without ever blocking past a deadline.

use std::collections::VecDeque;
use std::fmt::Write;
use std::io;
use std::process::{Command, ExitStatus};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use super::EngineError;
use super::log::{ProcessLog, Stream};
use crate::bounded_log::{BoundedLog, storable_text};
use crate::error::one_line;
use crate::os::{ProcessGroup, STOP_CHECK_INTERVAL, Streams};

const MAX_LINE_BYTES: usize = 64 << 10;
/// The most output, on both streams together, before the answer to one command.
const MAX_ANSWER_BYTES: usize = 16 << 20;
const KEPT_STDERR_BYTES: usize = 16 << 10;
const KEPT_COMMAND_BYTES: usize = 256 << 10;
/// How much of the end of standard error is quoted as the cause of a crash.
const LAST_WORDS_BYTES: usize = 150;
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
    pub(crate) fn at_most(time: Duration, stop: &'a AtomicBool) -> Self {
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
    /// The line being sent. It is kept for its memory.
    line: String,
    /// What was sent since it was last cleared.
    pub sent: BoundedLog,
    log: Option<ProcessLog>,
}

impl Pipes {
    pub(crate) fn spawn(mut command: Command, log: Option<ProcessLog>) -> io::Result<Self> {
        Ok(Self {
            streams: Streams::attach(&mut command)?,
            process: ProcessGroup::spawn(command)?,
            unsent: VecDeque::new(),
            received: vec![0; MAX_LINE_BYTES].into(),
            unread: 0..0,
            answer_bytes: 0,
            stderr_tail: Vec::new(),
            line: String::new(),
            sent: BoundedLog::new(KEPT_COMMAND_BYTES),
            log,
        })
    }

    pub(crate) fn process_id(&self) -> u32 {
        self.process.id()
    }

    /// Queues a line. All queued lines go out in one write when we next wait for output.
    pub(crate) fn send(&mut self, line: std::fmt::Arguments) {
        self.line.clear();
        writeln!(self.line, "{line}").expect("writing to memory cannot fail");
        self.unsent.extend(self.line.as_bytes());
        self.sent.push(self.line.as_bytes());
        if let Some(log) = &self.log {
            log.record(Stream::Input, &self.line);
        }
    }

    /// Hands each line to `answer` until it returns something.
    pub(crate) fn read_until<T>(
        &mut self,
        wait: Wait,
        mut answer: impl FnMut(&str) -> Option<T>,
    ) -> Result<T, EngineError> {
        self.answer_bytes = 0;
        let mut expired = false;
        loop {
            while let Some(length) = self.received[self.unread.clone()].iter().position(|&byte| byte == b'\n') {
                let line = &self.received[self.unread.start..][..length];
                self.unread.start += length + 1;
                // The strict decoder is much the quicker.
                let line = std::str::from_utf8(line).map_or_else(|_| String::from_utf8_lossy(line), Into::into);
                if let Some(log) = &self.log {
                    log.record(Stream::Output, line.trim_ascii());
                }
                if let Some(found) = answer(line.trim_ascii()) {
                    return Ok(found);
                }
            }
            // We give up only after reading what had arrived by the deadline, so that our own delays cost no game.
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
        if let Some(log) = &self.log {
            log.record(Stream::Errors, &String::from_utf8_lossy(&chunk[..count]));
        }
        self.stderr_tail.extend(&chunk[..count]);
        self.stderr_tail.drain(..self.stderr_tail.len().saturating_sub(KEPT_STDERR_BYTES));
    }

    pub(crate) fn exit_status(&mut self) -> Option<ExitStatus> {
        self.process.exit_status()
    }

    fn wait_for_exit(&mut self) -> Option<ExitStatus> {
        let deadline = Instant::now() + EXIT_WAIT;
        while self.process.exit_status().is_none() && Instant::now() < deadline {
            std::thread::sleep(Duration::from_micros(500));
        }
        self.process.exit_status()
    }

    fn crash(&mut self) -> EngineError {
        let ending = match self.wait_for_exit() {
            Some(status) => format!("ended with {status}"),
            None => "closed its output".to_owned(),
        };
        let errors = one_line(&self.standard_error(), KEPT_STDERR_BYTES);
        let last_words = &errors[errors.ceil_char_boundary(errors.len().saturating_sub(LAST_WORDS_BYTES))..];
        EngineError::Crash(if last_words.is_empty() { ending } else { format!("{ending} after `{last_words}`") })
    }

    /// The end of what the process has written to its standard error so far.
    pub(crate) fn standard_error(&mut self) -> String {
        // This empties a full pipe, yet ends while a process floods it.
        const MOST_READS: usize = 8;
        for _ in 0..MOST_READS {
            let [_, has_stderr] = self.poll(Duration::ZERO);
            if has_stderr {
                self.drain_stderr();
            }
        }
        storable_text(&self.stderr_tail)
    }

    /// Sends what is queued and gives the process a moment to end by itself.
    pub(crate) fn close(mut self) {
        self.flush();
        self.wait_for_exit();
    }
}
