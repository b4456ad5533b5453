//! Runs git, make and `bench` to their end.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use opposition_model::{Blame, Refusal};

use crate::bounded_log::BoundedLog;
use crate::error::one_line;
use crate::os::{ProcessGroup, STOP_CHECK_INTERVAL, was_terminated};

const MAX_OUTPUT_BYTES: u64 = 256 << 20;
const KEPT_OUTPUT_BYTES: usize = 1 << 20;
const QUOTED_LINES: usize = 8;

/// Returns what the command wrote to either stream. `task` completes "could not ...".
pub(crate) fn run(command: Command, task: &str, timeout: Duration, stop: &AtomicBool) -> Result<String, Refusal> {
    Ok(Tool::new(task, timeout, stop).run(command)?.successful(task)?.log)
}

/// How a command is run.
pub(crate) struct Tool<'a> {
    /// Completes "could not ...".
    pub task: &'a str,
    pub timeout: Duration,
    /// It is ended sooner, once it has written nothing for this long.
    pub longest_silence: Option<Duration>,
    /// Its standard output is an answer, which is kept whole and apart from the log.
    pub answers: bool,
    pub stop: &'a AtomicBool,
}

/// What is left of a command that has ended by itself.
pub(crate) struct Exit {
    pub status: ExitStatus,
    pub answer: Vec<u8>,
    /// Of all that it started too. Where the system does not tell, it is the time on the clock.
    pub core_time: Duration,
    /// A long one lacks its middle.
    pub log: String,
}

impl Exit {
    pub(crate) fn successful(self, task: &str) -> Result<Self, Refusal> {
        let Self { status, log, .. } = &self;
        if status.success() {
            return Ok(self);
        }
        let blame = if was_terminated(*status) { Blame::Passing } else { blame(log) };
        Err(Refusal::new(blame, format!("could not {task} ({status}): {}", summary(log))).with_log(self.log))
    }
}

impl<'a> Tool<'a> {
    pub(crate) fn new(task: &'a str, timeout: Duration, stop: &'a AtomicBool) -> Self {
        Self { task, timeout, longest_silence: None, answers: false, stop }
    }

    /// Any exit status will do. It fails if the command cannot be started, or has to be ended.
    pub(crate) fn run(&self, command: Command) -> Result<Exit, Refusal> {
        let program = command.get_program().to_string_lossy().into_owned();
        self.capture(command).unwrap_or_else(|error| {
            let blame = if error.kind() == io::ErrorKind::StorageFull { Blame::Passing } else { Blame::Worker };
            Err(Refusal::new(blame, format!("could not {}: running {program}: {error}", self.task)))
        })
    }

    fn capture(&self, mut command: Command) -> io::Result<Result<Exit, Refusal>> {
        let (mut log_file, mut answer_file) = (tempfile::tempfile()?, tempfile::tempfile()?);
        let output = if self.answers { &answer_file } else { &log_file };
        command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(log_file.try_clone()?);
        let ending = self.await_end(ProcessGroup::spawn(command)?, [&log_file, &answer_file])?;

        let mut log = BoundedLog::new(KEPT_OUTPUT_BYTES);
        log_file.rewind()?;
        io::copy(&mut log_file, &mut log)?;
        let (status, core_time) = match ending {
            Ok(ending) => ending,
            Err(refusal) => return Ok(Err(refusal.with_log(log.text()))),
        };
        let mut answer = Vec::new();
        answer_file.rewind()?;
        answer_file.read_to_end(&mut answer)?;
        Ok(Ok(Exit { status, answer, core_time, log: log.text() }))
    }

    /// Returns its status and its core time. The process and all that it started are gone by then.
    fn await_end(
        &self,
        mut process: ProcessGroup,
        outputs: [&File; 2],
    ) -> io::Result<Result<(ExitStatus, Duration), Refusal>> {
        let task = self.task;
        let started = Instant::now();
        let (mut bytes_seen, mut last_heard) = (0, started);
        let (blame, reason) = loop {
            let bytes = outputs[0].metadata()?.len() + outputs[1].metadata()?.len();
            if bytes != bytes_seen {
                (bytes_seen, last_heard) = (bytes, Instant::now());
            }
            if let Some(status) = process.exit_status() {
                return Ok(Ok((status, process.core_time().unwrap_or_else(|| started.elapsed()))));
            } else if self.stop.load(Ordering::Relaxed) {
                break (Blame::Passing, format!("could not {task}: interrupted"));
            } else if started.elapsed() > self.timeout {
                break (Blame::Worker, format!("could not {task} within {} s", self.timeout.as_secs()));
            } else if let Some(silence) = self.longest_silence.filter(|&silence| last_heard.elapsed() > silence) {
                break (Blame::Passing, format!("could not {task}: no answer for {} s", silence.as_secs()));
            } else if bytes > MAX_OUTPUT_BYTES {
                let mebibytes = MAX_OUTPUT_BYTES >> 20;
                break (Blame::Run, format!("could not {task}: it wrote over {mebibytes} MiB of messages"));
            }
            std::thread::sleep((started.elapsed() / 8).clamp(Duration::from_millis(1), STOP_CHECK_INTERVAL));
        };
        Ok(Err(Refusal::new(blame, reason)))
    }
}

/// A command that fails is the run's fault, unless its output points at this machine.
fn blame(output: &str) -> Blame {
    // The first three are a full disk, a compiler that ran out of memory and a download that failed.
    const SIGNS: [(&str, Blame); 12] = [
        ("No space left on device", Blame::Passing),
        ("Killed signal terminated program", Blame::Passing),
        ("Could not resolve host", Blame::Passing),
        // These are how make and gcc report that SIGTERM has ended one of their programs.
        ("] Terminated", Blame::Passing),
        ("Terminated signal terminated program", Blame::Passing),
        // This is how make reports a program that is not installed.
        ("Error 127", Blame::Worker),
        // And this is how rustup reports a toolchain that the source asks for.
        ("is not installed", Blame::Worker),
        ("Illegal instruction", Blame::Worker),
        // These are how git and ssh report that this machine may not read a repository.
        ("could not read Username", Blame::Worker),
        ("Authentication failed", Blame::Worker),
        ("Permission denied (publickey", Blame::Worker),
        ("Host key verification failed", Blame::Worker),
    ];
    SIGNS.into_iter().find(|(sign, _)| output.contains(sign)).map_or(Blame::Run, |(_, blame)| blame)
}

/// The first error of a compiler, from which the others often follow, or else the last lines.
fn summary(output: &str) -> String {
    let is_error =
        |line: &&str| line.contains("error:") || line.starts_with("error[") || line.contains("undefined reference");
    // A compiler quotes the source beside a bar.
    let is_excerpt = |line: &&str| line.trim_start_matches(|c: char| c == ' ' || c.is_ascii_digit()).starts_with('|');
    let from_first_error = quoted(output.lines().skip_while(|line| !is_error(line)).filter(|line| !is_excerpt(line)));
    if from_first_error.is_empty() { last_lines(output) } else { from_first_error.join("; ") }
}

pub(crate) fn last_lines(output: &str) -> String {
    let mut lines = quoted(output.lines().rev());
    lines.reverse();
    lines.join("; ")
}

fn quoted<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<String> {
    lines.map(|line| one_line(line, 160)).filter(|line| !line.is_empty()).take(QUOTED_LINES).collect()
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use crate::os::NEVER_STOP;

    fn blame_for(recipe: &str) -> Blame {
        let mut make = Command::new("make");
        make.args(["-f", "/dev/null", "--eval", &format!("all: ; @{recipe}")]).env("LC_ALL", "C");
        run(make, "build", Duration::from_secs(60), &NEVER_STOP).unwrap_err().blame
    }

    #[test]
    fn an_answer_is_whole_and_apart_from_the_log() {
        let mut shell = Command::new("sh");
        shell.args(["-c", "echo warning >&2; seq 400000"]);
        let tool = Tool { answers: true, ..Tool::new("count", Duration::from_secs(60), &NEVER_STOP) };
        let exit = tool.run(shell).unwrap();
        assert!(
            String::from_utf8(exit.answer).unwrap().lines().map(|line| line.parse::<u32>().unwrap()).eq(1..=400_000)
        );
        assert_eq!(exit.log, "warning\n");
        assert!(!exit.core_time.is_zero());
    }

    #[test]
    fn a_summary_begins_with_the_cause_and_quotes_no_source() {
        let compiler = "cc a.c\na.c:1:2: error: no x\n    1 | x;\n      | ^\nmake: *** Error 1";
        assert_eq!(summary(compiler), "a.c:1:2: error: no x; make: *** Error 1");
        let linker = "cc a.o\na.o: undefined reference to `x'\ncollect2: error: ld returned 1";
        assert_eq!(summary(linker), "a.o: undefined reference to `x'; collect2: error: ld returned 1");
    }

    #[test]
    fn a_build_that_is_ended_from_outside_is_not_the_runs_fault() {
        assert_eq!(blame_for("kill -s TERM $$PPID; sleep 60"), Blame::Passing, "make itself");
        assert_eq!(blame_for("kill -s TERM $$$$"), Blame::Passing, "one of its programs");
        assert_eq!(blame_for("exit 1"), Blame::Run);
    }
}
