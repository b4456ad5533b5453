//! A file with both sides of the conversation with every engine.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Instant;

const MAX_BYTES: u64 = 1 << 30;

/// A log that any number of engines share. It stops after 1 GiB, with a line that says so.
///
/// Each line has the seconds since the log was opened, the engine's name and the number of its process, a sign, and
/// the text. The sign is `<` for a command, `>` for an answer and `!` for standard error.
#[derive(Clone, Debug)]
pub struct EngineLog(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    opened: Instant,
    processes: AtomicU64,
    /// The file and the bytes that it may still take. `None` once the log has stopped.
    file: Mutex<Option<(File, u64)>>,
}

impl EngineLog {
    /// Makes the file if need be, and adds to what it holds.
    pub fn open(path: &Path) -> io::Result<Self> {
        Self::open_with_room(path, MAX_BYTES)
    }

    fn open_with_room(path: &Path, room: u64) -> io::Result<Self> {
        let file = File::options().create(true).append(true).open(path)?;
        let file = Mutex::new(Some((file, room)));
        Ok(Self(Arc::new(Shared { opened: Instant::now(), processes: AtomicU64::new(0), file })))
    }

    pub(super) fn for_new_process(&self, name: &str) -> ProcessLog {
        let number = self.0.processes.fetch_add(1, Ordering::Relaxed) + 1;
        ProcessLog { log: self.clone(), label: format!("{}#{number}", crate::error::one_line(name, 100)) }
    }

    fn write(&self, line: &str) {
        let mut open = self.0.file.lock().expect("no thread panics while it holds the log");
        let Some((file, room)) = &mut *open else { return };
        let Some(room_left) = room.checked_sub(line.len() as u64) else {
            let _ = file.write_all(b"The log stops here, at its size limit.\n");
            *open = None;
            return;
        };
        *room = room_left;
        if let Err(error) = file.write_all(line.as_bytes()) {
            tracing::warn!("the engine log stops, since it cannot be written: {error}");
            *open = None;
        }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Stream {
    Input,
    Output,
    Errors,
}

/// One process's way into the log.
pub(super) struct ProcessLog {
    log: EngineLog,
    label: String,
}

impl ProcessLog {
    pub(crate) fn record(&self, stream: Stream, text: &str) {
        let seconds = self.log.0.opened.elapsed().as_secs_f64();
        let sign = match stream {
            Stream::Input => '<',
            Stream::Output => '>',
            Stream::Errors => '!',
        };
        for line in text.lines() {
            self.log.write(&format!("{seconds:.3} {} {sign} {line}\n", self.label));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_keeps_what_the_file_held_and_stops_at_its_limit() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "earlier\n").unwrap();
        let process = EngineLog::open_with_room(file.path(), 40).unwrap().for_new_process("A");
        process.record(Stream::Input, "uci\nisready\nquit\nquit");
        let text = std::fs::read_to_string(&file).unwrap();
        let lines: Vec<_> = text.lines().collect();
        assert_eq!((lines.len(), lines[0], lines[3]), (4, "earlier", "The log stops here, at its size limit."));
        assert!(lines[1].ends_with(" A#1 < uci") && lines[2].ends_with(" A#1 < isready"), "{text}");
    }
}
