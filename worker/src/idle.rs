//! Players between pairs. The game threads share them, so that engines seldom have to be started.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use opposition_model::Limit;
use opposition_play::PairPlayer;

use crate::engines::Engines;

/// Engines that have not played for this long are shut down at the next tidying.
const LONGEST_IDLE: Duration = Duration::from_secs(30);
const SPARE_BYTES_PER_THREAD: u64 = 256 << 20;
const SPARES_PER_THREAD: usize = 16;
/// Each is four processes.
const MOST_SPARES: usize = 256;

/// How many spare players a worker of this many threads may keep.
pub(crate) fn most_spares(threads: usize) -> usize {
    (SPARES_PER_THREAD * threads).min(MOST_SPARES)
}

struct Idle {
    engines: Arc<Engines>,
    players: PairPlayer,
    since: Instant,
    /// The memory of its engines. `None` if it may not be a spare.
    bytes: Option<u64>,
}

/// The latest players are kept, one for each thread. Older ones are kept as spares while they take little memory: a
/// pool's matchups take turns so quickly that starting their engines anew could cost as much as their games.
pub(crate) struct IdlePlayers {
    threads: usize,
    most_spares: usize,
    /// Oldest first.
    list: Mutex<Vec<Idle>>,
}

impl IdlePlayers {
    pub(crate) fn new(threads: usize, most_spares: usize) -> Self {
        Self { threads, most_spares, list: Mutex::default() }
    }

    fn list(&self) -> MutexGuard<'_, Vec<Idle>> {
        self.list.lock().expect("no thread panics while it holds the idle players")
    }

    pub(crate) fn take(&self, engines: &Arc<Engines>) -> Option<PairPlayer> {
        let mut list = self.list();
        let latest = list.iter().rposition(|idle| Arc::ptr_eq(&idle.engines, engines))?;
        Some(list.remove(latest).players)
    }

    pub(crate) fn put(&self, engines: Arc<Engines>, mut players: PairPlayer, limits: &[Limit; 2]) {
        // Games with a clock are long, and an engine that is busy while it waits would disturb them.
        let bytes = if limits.iter().any(Limit::is_timed) { None } else { memory_of(&mut players) };
        let mut list = self.list();
        list.push(Idle { engines, players, since: Instant::now(), bytes });
        let spares = list.len().saturating_sub(self.threads);
        let spare_bytes: Option<u64> = list[..spares].iter().map(|idle| idle.bytes).sum();
        let budget = SPARE_BYTES_PER_THREAD * self.threads as u64;
        let has_room = spares <= self.most_spares && spare_bytes.is_some_and(|bytes| bytes <= budget);
        // The newest spare goes, since matchups come in turn, and the oldest is the next to be needed.
        let surplus = (!has_room).then(|| list.remove(spares - 1));
        // Ending engines takes a while, so the lock is released first.
        drop(list);
        drop(surplus);
    }

    pub(crate) fn close_stale(&self) {
        let stale: Vec<_> = self.list().extract_if(.., |idle| idle.since.elapsed() > LONGEST_IDLE).collect();
        drop(stale);
    }

    pub(crate) fn close_all(&self) {
        self.list().clear();
    }
}

/// What two running UCI engines hold that the system cannot take back. Only Linux tells.
fn memory_of(players: &mut PairPlayer) -> Option<u64> {
    let [first, second] = players.process_ids().try_into().ok()?;
    let bytes_of = |process: u32| {
        let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
        let line = status.lines().find_map(|line| line.strip_prefix("RssAnon:"))?;
        Some(line.split_whitespace().next()?.parse::<u64>().ok()? << 10)
    };
    Some(bytes_of(first)? + bytes_of(second)?)
}
