//! Threads of this process and of its engines: how to find them, and the cores that they may use.

use std::collections::BTreeMap;
use std::fs::{read_dir, read_to_string};
use std::time::Duration;

use libc::{cpu_set_t, pid_t};

use super::Cores;

/// One thread. A process has the id of its first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Task(pub pid_t);

impl Task {
    pub(super) fn current() -> Self {
        // SAFETY: no memory is involved.
        Self(unsafe { libc::syscall(libc::SYS_gettid) } as pid_t)
    }

    /// `None` if it has ended, or the machine has more cores than a `cpu_set_t` holds.
    pub(super) fn cores(self) -> Option<Cores> {
        // SAFETY: a set is plain bits, the call writes at most its size, and only bits within it are read.
        unsafe {
            let mut set: cpu_set_t = std::mem::zeroed();
            let is_read = libc::sched_getaffinity(self.0, size_of::<cpu_set_t>(), &mut set) == 0;
            is_read.then(|| (0..8 * size_of::<cpu_set_t>()).filter(|&core| libc::CPU_ISSET(core, &set)).collect())
        }
    }

    /// A failure leaves them as they were.
    pub(super) fn set_cores(self, cores: &Cores) {
        // SAFETY: a set is plain bits, `CPU_SET` checks its index, and the call only reads the set.
        unsafe {
            let mut set: cpu_set_t = std::mem::zeroed();
            cores.iter().for_each(|&core| libc::CPU_SET(core, &mut set));
            libc::sched_setaffinity(self.0, size_of::<cpu_set_t>(), &set);
        }
    }

    fn group(self) -> Option<pid_t> {
        // SAFETY: no memory is involved.
        Some(unsafe { libc::getpgid(self.0) }).filter(|&group| group > 0)
    }

    fn parent(&self) -> Option<Self> {
        let status = read_to_string(format!("/proc/{}/status", self.0)).ok()?;
        status.lines().find_map(|line| line.strip_prefix("PPid:")?.trim().parse().ok()).map(Self)
    }

    fn is_our_descendant(self) -> bool {
        std::iter::successors(self.parent(), Self::parent).any(|ancestor| ancestor.0 as u32 == std::process::id())
    }

    fn threads(self) -> impl Iterator<Item = Self> {
        listed_in(&format!("/proc/{}/task", self.0))
    }

    /// The time for which it has been ready to run, and had no core.
    fn time_waited(self) -> Option<Duration> {
        let figures = read_to_string(format!("/proc/{}/schedstat", self.0)).ok()?;
        figures.split(' ').nth(1)?.parse().ok().map(Duration::from_nanos)
    }
}

fn listed_in(folder: &str) -> impl Iterator<Item = Task> + use<> {
    let entries = read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).map(Task)
}

/// Each engine has a process group of its own, which also holds the program behind a wrapper script.
pub(super) fn in_groups_of(engines: &[u32]) -> impl Iterator<Item = Task> {
    let groups: Vec<_> = engines.iter().filter_map(|&engine| Task(engine as pid_t).group()).collect();
    let is_member = move |process: &Task| process.group().is_some_and(|group| groups.contains(&group));
    listed_in("/proc").filter(is_member).flat_map(Task::threads)
}

/// Of the processes that we have started, however indirectly, and that have exactly these cores.
pub(super) fn of_descendants_on(cores: &Cores) -> impl Iterator<Item = Task> {
    let is_ours = move |process: &Task| process.cores().as_ref() == Some(cores) && process.is_our_descendant();
    listed_in("/proc").filter(is_ours).flat_map(Task::threads)
}

/// How long each of some threads has waited for a core.
#[derive(Default)]
pub(super) struct Waits(BTreeMap<Task, Duration>);

impl Waits {
    pub(super) fn of(tasks: impl Iterator<Item = Task>) -> Self {
        Self(tasks.filter_map(|task| Some((task, task.time_waited()?))).collect())
    }

    /// The sum over the threads that both know.
    pub(super) fn since(&self, earlier: &Self) -> Duration {
        self.0.iter().filter_map(|(task, time)| time.checked_sub(*earlier.0.get(task)?)).sum()
    }
}
