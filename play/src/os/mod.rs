//! All that differs between systems: child processes, their pipes, priorities and file attributes.

#[cfg(unix)]
mod polled_streams;
#[cfg(any(windows, test))]
mod threaded_streams;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::io;
use std::process::Command;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

#[cfg(unix)]
pub(crate) use polled_streams::Streams;
#[cfg(windows)]
pub(crate) use threaded_streams::Streams;
#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;

/// How often a blocked thread looks whether it should give up.
pub(crate) const STOP_CHECK_INTERVAL: Duration = Duration::from_millis(50);

/// For waits that only their deadline ends.
pub(crate) static NEVER_STOP: AtomicBool = AtomicBool::new(false);

impl ProcessGroup {
    /// Starts a program without our secrets. Every engine, build and git command is started here.
    ///
    /// Takes the command by value so that our copies of the child's pipe ends are closed.
    pub(crate) fn spawn(mut command: Command) -> io::Result<Self> {
        crate::secrets::withhold_from(&mut command);
        Self::spawn_as_given(command)
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    macro_rules! test_streams {
        ($name:ident, $streams:ty) => {
            #[test]
            fn $name() {
                let mut command = Command::new("/bin/sh");
                command.args(["-c", "echo oops >&2; head -c 300000"]);
                let mut streams = <$streams>::attach(&mut command).unwrap();
                let _process = ProcessGroup::spawn(command).unwrap();
                let sent: Vec<u8> = (0..300_000).map(|index| (index % 251) as u8).collect();
                let (mut unsent, mut chunk) = (&sent[..], [0; 1000]);
                let (mut out, mut err) = (Vec::<u8>::new(), Vec::<u8>::new());
                loop {
                    unsent = &unsent[streams.write(unsent)..];
                    let [has_out, has_err] = streams.poll(STOP_CHECK_INTERVAL, !unsent.is_empty());
                    let count = if has_err { streams.read_errors(&mut chunk) } else { 0 };
                    err.extend(&chunk[..count]);
                    match has_out.then(|| streams.read_output(&mut chunk)) {
                        Some(0) if !err.is_empty() => break,
                        count => out.extend(&chunk[..count.unwrap_or(0)]),
                    }
                }
                assert!(out == sent && err == b"oops\n");
            }
        };
    }

    test_streams!(polled_streams_carry_more_than_a_pipe_holds, polled_streams::Streams);
    test_streams!(threaded_streams_carry_more_than_a_pipe_holds, threaded_streams::Streams);
}
