//! Runs git, make and `bench` to their end.

use std::io::{self, Seek};
use std::process::{Command, Stdio};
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
pub(crate) fn run(mut command: Command, task: &str, timeout: Duration, stop: &AtomicBool) -> Result<String, Refusal> {
    let program = command.get_program().to_string_lossy().into_owned();
    let failed = |error: io::Error| {
        let blame = if error.kind() == io::ErrorKind::StorageFull { Blame::Passing } else { Blame::Worker };
        Refusal::new(blame, format!("could not {task}: running {program}: {error}"))
    };
    let mut file = tempfile::tempfile().map_err(failed)?;
    command.stdin(Stdio::null()).stdout(file.try_clone().map_err(failed)?).stderr(file.try_clone().map_err(failed)?);
    let mut process = ProcessGroup::spawn(command).map_err(failed)?;
    let started = Instant::now();
    let ending = loop {
        if let Some(status) = process.exit_status() {
            break Ok(status);
        } else if stop.load(Ordering::Relaxed) {
            break Err(Refusal::new(Blame::Passing, format!("could not {task}: interrupted")));
        } else if started.elapsed() > timeout {
            break Err(Refusal::new(Blame::Worker, format!("could not {task} within {} s", timeout.as_secs())));
        } else if file.metadata().map_err(failed)?.len() > MAX_OUTPUT_BYTES {
            let mebibytes = MAX_OUTPUT_BYTES >> 20;
            break Err(Refusal::of_run(format!("could not {task}: it wrote over {mebibytes} MiB of messages")));
        }
        std::thread::sleep((started.elapsed() / 8).clamp(Duration::from_millis(1), STOP_CHECK_INTERVAL));
    };
    drop(process);

    let mut log = BoundedLog::new(KEPT_OUTPUT_BYTES);
    file.rewind().and_then(|()| io::copy(&mut file, &mut log)).map_err(failed)?;
    let output = log.text();
    let error = match ending {
        Ok(status) if status.success() => return Ok(output),
        Ok(status) => {
            let blame = if was_terminated(status) { Blame::Passing } else { blame(&output) };
            Refusal::new(blame, format!("could not {task} ({status}): {}", summary(&output)))
        }
        Err(error) => error,
    };
    Err(error.with_log(output))
}

/// A command that fails is the run's fault, unless its output points at this machine.
fn blame(output: &str) -> Blame {
    // The first three are a full disk, a compiler that ran out of memory and a download that failed.
    const SIGNS: [(&str, Blame); 8] = [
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
    ];
    SIGNS.into_iter().find(|(sign, _)| output.contains(sign)).map_or(Blame::Run, |(_, blame)| blame)
}

/// The first error of a compiler, from which the others often follow, or else the last lines.
fn summary(output: &str) -> String {
    let is_error = |line: &&str| line.contains("error:") || line.starts_with("error[");
    let from_first_error = quoted(output.lines().skip_while(|line| !is_error(line)));
    if from_first_error.is_empty() { last_lines(output) } else { from_first_error.join(" | ") }
}

pub(crate) fn last_lines(output: &str) -> String {
    let mut lines = quoted(output.lines().rev());
    lines.reverse();
    lines.join(" | ")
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
    fn a_build_that_is_ended_from_outside_is_not_the_runs_fault() {
        assert_eq!(blame_for("kill -s TERM $$PPID; sleep 60"), Blame::Passing, "make itself");
        assert_eq!(blame_for("kill -s TERM $$$$"), Blame::Passing, "one of its programs");
        assert_eq!(blame_for("exit 1"), Blame::Run);
    }
}
