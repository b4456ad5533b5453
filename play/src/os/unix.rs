//! Processes and files on Unix.

use std::fs::{self, File, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;

use super::STOP_CHECK_INTERVAL;

/// Only we hold the other end of the guard's input, so `read` returns when we die, however we die.
const GUARD_SCRIPT: &str = "trap '' HUP INT TERM; read -r _; kill -s KILL 0";

/// A child in a process group of its own, killed with all its descendants when this is dropped or we die.
///
/// A parent-death signal would miss the engine behind a wrapper script, so a tiny shell guards the group instead.
pub(crate) struct ProcessGroup {
    guard: Child,
    child: Child,
    /// The child's status and core time, once we have reaped it. Its id may then be another process's.
    ending: Option<(ExitStatus, Duration)>,
}

impl ProcessGroup {
    pub(super) fn spawn_as_given(mut command: Command) -> io::Result<Self> {
        let mut guard = Command::new("/bin/sh")
            .args(["-c", GUARD_SCRIPT])
            .env_clear()
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()
            .map_err(|error| io::Error::other(format!("/bin/sh: {error}")))?;
        match spawn_when_not_busy(command.process_group(guard.id() as i32)) {
            Ok(child) => Ok(Self { guard, child, ending: None }),
            Err(error) => {
                // Waiting closes the guard's input, which ends it.
                let _ = guard.wait();
                Err(error)
            }
        }
    }

    /// The child's.
    pub(crate) fn id(&self) -> u32 {
        self.child.id()
    }

    pub(crate) fn exit_status(&mut self) -> Option<ExitStatus> {
        self.ending = self.ending.or_else(|| try_reap(&self.child));
        self.ending.map(|(status, _)| status)
    }

    /// Of the child and all that it waited for, once it has an exit status.
    pub(crate) fn core_time(&self) -> Option<Duration> {
        self.ending.map(|(_, time)| time)
    }
}

/// Like [`Child::try_wait`], which does not tell the core time.
fn try_reap(child: &Child) -> Option<(ExitStatus, Duration)> {
    // SAFETY: a `rusage` is only numbers.
    let (mut status, mut usage) = (0, unsafe { std::mem::zeroed::<libc::rusage>() });
    // SAFETY: both pointers are to live values.
    let is_reaped = unsafe { libc::wait4(child.id() as i32, &mut status, libc::WNOHANG, &mut usage) } > 0;
    let duration = |time: libc::timeval| Duration::new(time.tv_sec as u64, 1000 * time.tv_usec as u32);
    is_reaped.then(|| (ExitStatus::from_raw(status), duration(usage.ru_utime) + duration(usage.ru_stime)))
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        // SAFETY: no memory is involved, and the group's id is ours until its leader, the guard, is reaped below.
        unsafe { libc::killpg(self.guard.id() as i32, libc::SIGKILL) };
        // The child may have left the group.
        if self.ending.is_none() {
            let _ = self.child.kill();
            let _ = self.child.wait();
        }
        let _ = self.guard.wait();
    }
}

/// Whether a process was ended from outside, as when a job is cancelled. A shell passes that on as 128 plus the signal.
pub(crate) fn was_terminated(status: ExitStatus) -> bool {
    let signal = status.signal().or(status.code().map(|code| code - 128));
    signal.is_some_and(|signal| [libc::SIGHUP, libc::SIGINT, libc::SIGTERM].contains(&signal))
}

/// A program that was just written counts as busy while a fork by another thread still holds its descriptor.
fn spawn_when_not_busy(command: &mut Command) -> io::Result<Child> {
    for _ in 0..20 {
        match command.spawn() {
            Err(error) if error.kind() == io::ErrorKind::ExecutableFileBusy => std::thread::sleep(STOP_CHECK_INTERVAL),
            result => return result,
        }
    }
    command.spawn()
}

/// Lowers the calling thread and the processes it starts. Only Linux has a priority for each thread.
pub fn lower_thread_priority() {
    if cfg!(target_os = "linux") {
        // SAFETY: no memory is involved. A failure leaves the priority as it was.
        unsafe { libc::nice(10) };
    }
}

/// Raises the limit on open files, which is usually about a thousand, as far towards `wanted` as the system lets it.
/// Returns whether that is all the way.
pub fn allow_open_files(wanted: usize) -> bool {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: each call gets a pointer to a live `rlimit`.
    unsafe {
        if libc::getrlimit(libc::RLIMIT_NOFILE, &mut limit) == 0 && limit.rlim_cur < wanted as libc::rlim_t {
            limit.rlim_cur = limit.rlim_max.min(wanted as libc::rlim_t);
            libc::setrlimit(libc::RLIMIT_NOFILE, &limit);
        }
        libc::getrlimit(libc::RLIMIT_NOFILE, &mut limit) == 0 && limit.rlim_cur >= wanted as libc::rlim_t
    }
}

pub fn host_name() -> Option<String> {
    let mut bytes = [0u8; 256];
    // SAFETY: the call writes at most the given number of bytes.
    let failed = unsafe { libc::gethostname(bytes.as_mut_ptr().cast(), bytes.len()) } != 0;
    let name = std::ffi::CStr::from_bytes_until_nul(&bytes).ok()?.to_string_lossy();
    (!failed && !name.is_empty()).then(|| name.into_owned())
}

pub fn make_executable(path: &Path) -> io::Result<()> {
    fs::set_permissions(path, Permissions::from_mode(0o755))
}

pub fn is_executable(file: &Metadata) -> bool {
    file.mode() & 0o111 != 0
}

/// Differs once the file has been written to or replaced.
pub(crate) fn stamp(file: &Metadata) -> [u64; 4] {
    [file.len(), file.ino(), file.ctime() as u64, file.ctime_nsec() as u64]
}

/// While the handle lives, [`unless_held`] does nothing to the folder.
pub(crate) fn hold_folder(path: &Path) -> io::Result<File> {
    let folder = File::open(path)?;
    // On a file system without locks, every folder counts as held.
    let _ = folder.lock_shared();
    Ok(folder)
}

pub(crate) fn unless_held(path: &Path, rename: impl FnOnce()) {
    if let Ok(folder) = File::open(path)
        && folder.try_lock().is_ok()
    {
        rename();
    }
}
