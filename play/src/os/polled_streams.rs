//! A child's standard streams, served by `poll` on the caller's thread.

use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::fd::{AsRawFd, RawFd};
use std::process::Command;
use std::time::Duration;

pub(crate) struct Streams {
    input: PipeWriter,
    /// Held open so that writing to a dead child never raises SIGPIPE.
    _input_reader: PipeReader,
    output: PipeReader,
    errors: Option<PipeReader>,
}

impl Streams {
    pub(crate) fn attach(command: &mut Command) -> io::Result<Self> {
        let (input_reader, input) = io::pipe()?;
        let (output, output_writer) = io::pipe()?;
        let (errors, errors_writer) = io::pipe()?;
        // SAFETY: the descriptor is open, and the call only sets its flags.
        if unsafe { libc::fcntl(input.as_raw_fd(), libc::F_SETFL, libc::O_NONBLOCK) } < 0 {
            return Err(io::Error::last_os_error());
        }
        command.stdin(input_reader.try_clone()?).stdout(output_writer).stderr(errors_writer);
        Ok(Self { input, _input_reader: input_reader, output, errors: Some(errors) })
    }

    /// Returns how many bytes could be sent without waiting.
    pub(crate) fn write(&mut self, bytes: &[u8]) -> usize {
        self.input.write(bytes).unwrap_or(0)
    }

    /// Whether standard output and standard error can be read. With `wants_room`, also returns when `write` has some.
    pub(crate) fn poll(&mut self, timeout: Duration, wants_room: bool) -> [bool; 2] {
        const IGNORED: RawFd = -1;
        let mut watched = [
            (self.output.as_raw_fd(), libc::POLLIN),
            (self.errors.as_ref().map_or(IGNORED, AsRawFd::as_raw_fd), libc::POLLIN),
            (if wants_room { self.input.as_raw_fd() } else { IGNORED }, libc::POLLOUT),
        ]
        .map(|(fd, events)| libc::pollfd { fd, events, revents: 0 });
        let milliseconds = timeout.as_micros().div_ceil(1000) as libc::c_int;
        // SAFETY: the pointer and the length describe a live array. A failure leaves every `revents` zero.
        unsafe { libc::poll(watched.as_mut_ptr(), watched.len() as libc::nfds_t, milliseconds) };
        [watched[0].revents != 0, watched[1].revents != 0]
    }

    /// Call only when `poll` has said so. Returns 0 at the stream's end.
    pub(crate) fn read_output(&mut self, buffer: &mut [u8]) -> usize {
        self.output.read(buffer).unwrap_or(0)
    }

    /// Call only when `poll` has said so.
    pub(crate) fn read_errors(&mut self, buffer: &mut [u8]) -> usize {
        let count = self.errors.as_mut().and_then(|errors| errors.read(buffer).ok()).unwrap_or(0);
        if count == 0 {
            self.errors = None;
        }
        count
    }
}
