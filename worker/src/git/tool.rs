//! Runs git, make and `bench` to their end.

use std::io::{Read, Seek, SeekFrom};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crate::SetupError;
use crate::error::{one_line, refuse};
use crate::os::{ProcessGroup, STOP_CHECK_INTERVAL};

const MAX_OUTPUT_BYTES: u64 = 256 << 20;
const KEPT_OUTPUT_BYTES: u64 = 1 << 20;
const QUOTED_LINES: usize = 8;

/// Returns the end of what the command wrote to either stream. `task` completes "could not ...".
pub(super) fn run(
    mut command: Command,
    task: &str,
    timeout: Duration,
    stop: &AtomicBool,
) -> Result<String, SetupError> {
    let program = command.get_program().to_string_lossy().into_owned();
    let failed = |error: std::io::Error| SetupError(format!("could not {task}: running {program}: {error}"));
    let mut log = tempfile::tempfile().map_err(failed)?;
    command.stdin(Stdio::null()).stdout(log.try_clone().map_err(failed)?).stderr(log.try_clone().map_err(failed)?);
    let mut process = ProcessGroup::spawn(command).map_err(failed)?;
    let started = Instant::now();
    let status = loop {
        if let Some(status) = process.exit_status() {
            break status;
        } else if stop.load(Ordering::Relaxed) {
            refuse!("could not {task}: interrupted");
        } else if started.elapsed() > timeout {
            refuse!("could not {task} within {} s", timeout.as_secs());
        } else if log.metadata().map_err(failed)?.len() > MAX_OUTPUT_BYTES {
            refuse!("could not {task}: it wrote over {} MiB of messages", MAX_OUTPUT_BYTES >> 20);
        }
        std::thread::sleep((started.elapsed() / 8).clamp(Duration::from_millis(1), STOP_CHECK_INTERVAL));
    };
    drop(process);
    let mut output = Vec::new();
    let start = log.metadata().map_err(failed)?.len().saturating_sub(KEPT_OUTPUT_BYTES);
    log.seek(SeekFrom::Start(start)).and_then(|_| log.read_to_end(&mut output)).map_err(failed)?;
    let output = String::from_utf8_lossy(&output).into_owned();
    if !status.success() {
        refuse!("could not {task} ({status}): {}", last_lines(&output));
    }
    Ok(output)
}

pub(super) fn last_lines(output: &str) -> String {
    let lines = output.lines().rev().map(|line| one_line(line, 160)).filter(|line| !line.is_empty());
    let mut lines: Vec<_> = lines.take(QUOTED_LINES).collect();
    lines.reverse();
    lines.join(" | ")
}
