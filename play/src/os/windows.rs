//! Processes and files on Windows.

use std::fs::{File, Metadata};
use std::io;
use std::os::windows::fs::{MetadataExt, OpenOptionsExt};
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, ExitStatus};
use std::ptr::null;
use std::sync::atomic::{AtomicBool, Ordering};

use windows_sys::Win32::Storage::FileSystem::{
    FILE_FLAG_BACKUP_SEMANTICS, FILE_GENERIC_READ, FILE_SHARE_READ, FILE_SHARE_WRITE, FILE_WRITE_ATTRIBUTES,
};
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectExtendedLimitInformation, SetInformationJobObject,
};
use windows_sys::Win32::System::Threading::{
    CREATE_NEW_PROCESS_GROUP, GetCurrentThread, IDLE_PRIORITY_CLASS, SetPriorityClass, SetThreadPriority,
    THREAD_PRIORITY_LOWEST,
};

/// Unlike on Linux, neither a thread nor a process takes its priority from the thread that starts it.
static LOWERS_CHILDREN: AtomicBool = AtomicBool::new(false);

/// A child in a job of its own, killed with all its descendants when this is dropped or we die.
pub(crate) struct ProcessGroup {
    child: Child,
    job: OwnedHandle,
}

impl ProcessGroup {
    pub(super) fn spawn_as_given(mut command: Command) -> io::Result<Self> {
        // Ctrl-C does not reach another process group, so a worker can drain.
        command.creation_flags(CREATE_NEW_PROCESS_GROUP);
        let group = Self { job: job()?, child: command.spawn()? };
        // SAFETY: both handles are open. A failure leaves only the child's descendants unguarded.
        unsafe { AssignProcessToJobObject(group.job.as_raw_handle(), group.child.as_raw_handle()) };
        if LOWERS_CHILDREN.load(Ordering::Relaxed) {
            // Wine overlooks a priority among the creation flags.
            // SAFETY: the handle is open. A failure leaves the priority as it was.
            unsafe { SetPriorityClass(group.child.as_raw_handle(), IDLE_PRIORITY_CLASS) };
        }
        Ok(group)
    }

    /// The child's.
    pub(crate) fn id(&self) -> u32 {
        self.child.id()
    }

    pub(crate) fn exit_status(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().ok().flatten()
    }

    /// It is not measured here.
    pub(crate) fn core_time(&self) -> Option<std::time::Duration> {
        None
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Windows has no signal that reaches a child in another process group.
pub(crate) fn was_terminated(_status: ExitStatus) -> bool {
    false
}

/// A job whose processes end when its handle is closed.
fn job() -> io::Result<OwnedHandle> {
    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
    let pointer = (&raw const limits).cast();
    let size = size_of_val(&limits) as u32;
    // SAFETY: a handle that is not null is open and ours alone. The pointer and the size describe `limits`.
    unsafe {
        let handle = CreateJobObjectW(null(), null());
        let job = (!handle.is_null()).then(|| OwnedHandle::from_raw_handle(handle));
        job.filter(|_| SetInformationJobObject(handle, JobObjectExtendedLimitInformation, pointer, size) != 0)
            .ok_or_else(io::Error::last_os_error)
    }
}

/// Lowers the calling thread, and every process that is started from now on.
pub fn lower_thread_priority() {
    LOWERS_CHILDREN.store(true, Ordering::Relaxed);
    // SAFETY: no memory is involved. A failure leaves the priority as it was.
    unsafe { SetThreadPriority(GetCurrentThread(), THREAD_PRIORITY_LOWEST) };
}

/// Windows has no limit to raise.
pub fn allow_open_files(_wanted: usize) -> bool {
    true
}

pub fn host_name() -> Option<String> {
    std::env::var("COMPUTERNAME").ok().filter(|name| !name.is_empty())
}

/// Windows needs no permission to run a file.
pub fn make_executable(_path: &Path) -> io::Result<()> {
    Ok(())
}

pub fn is_executable(file: &Metadata) -> bool {
    file.is_file()
}

/// Differs once the file has been written to or replaced.
pub(crate) fn stamp(file: &Metadata) -> [u64; 4] {
    [file.len(), file.creation_time(), file.last_write_time(), 0]
}

/// A folder cannot be locked here. But while a handle that does not share deletion lives, it cannot be renamed.
pub(crate) fn hold_folder(path: &Path) -> io::Result<File> {
    File::options()
        .access_mode(FILE_GENERIC_READ | FILE_WRITE_ATTRIBUTES)
        .share_mode(FILE_SHARE_READ | FILE_SHARE_WRITE)
        .custom_flags(FILE_FLAG_BACKUP_SEMANTICS)
        .open(path)
}

/// The system itself refuses to rename a folder that is held.
pub(crate) fn unless_held(_: &Path, rename: impl FnOnce()) {
    rename();
}
