//! Which of the machine's cores are idle, and which are the best to play on.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fs::read_to_string;

use super::Cores;

/// How each core has spent its time since the machine started. It is the whole machine's, even in a container.
pub(super) struct Load(BTreeMap<usize, Ticks>);

struct Ticks {
    busy: u64,
    idle: u64,
}

impl Load {
    pub(super) fn now() -> Self {
        Self::read(&read_to_string("/proc/stat").unwrap_or_default())
    }

    pub(super) fn read(text: &str) -> Self {
        let core = |line: &str| {
            let (core, figures) = line.strip_prefix("cpu")?.split_once(' ')?;
            let figures: Vec<u64> = figures.split_whitespace().map_while(|figure| figure.parse().ok()).collect();
            let &[user, nice, system, idle, waiting_for_disk, ..] = &figures[..] else { return None };
            Some((core.parse().ok()?, Ticks { busy: user + nice + system, idle: idle + waiting_for_disk }))
        };
        Self(text.lines().filter_map(core).collect())
    }

    /// The cores that have been idle for most of the time.
    pub(super) fn idle_since(&self, earlier: &Self) -> Cores {
        let has_idled = |(&core, now): (&usize, &Ticks)| {
            let then = earlier.0.get(&core)?;
            (now.idle.saturating_sub(then.idle) > now.busy.saturating_sub(then.busy)).then_some(core)
        };
        self.0.iter().filter_map(has_idled).collect()
    }
}

/// Idle cores come first. Among them, a hyperthread comes after every whole core, and a slow core after the fast.
///
/// Equals are shuffled, so that workers that cannot see each other's claims seldom choose alike.
pub(super) fn best_first(allowed: &Cores, idle: &Cores) -> Vec<usize> {
    let mut cores: Vec<_> = allowed.iter().copied().collect();
    cores.sort_by_cached_key(|&core| {
        let first_sibling = first_number_in(core, "topology/thread_siblings_list");
        let is_hyperthread = first_sibling.is_some_and(|first| first != core && allowed.contains(&first));
        (!idle.contains(&core), is_hyperthread, Reverse(first_number_in(core, "cpu_capacity")), crate::link::random())
    });
    cores
}

fn first_number_in(core: usize, file: &str) -> Option<usize> {
    let text = read_to_string(format!("/sys/devices/system/cpu/cpu{core}/{file}")).ok()?;
    text.split([',', '-', '\n']).next()?.parse().ok()
}
