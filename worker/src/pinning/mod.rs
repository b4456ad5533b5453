//! Keeps a timed pair on cores of its own, so that no engine loses time by being moved or by sharing one.
//!
//! Three things keep games from crowding one core while others idle. A core is claimed against all other workers that
//! can be seen. Idle cores are claimed first. And a pair that has to wait for its cores all the same is set free.

mod claims;
mod cores;
mod tasks;

use std::collections::BTreeSet;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use cores::Load;
use tasks::{Task, Waits};

type Cores = BTreeSet<usize>;

/// Linux counts idle time in hundredths of a second, so a shorter look would tell nothing.
const FIRST_LOOK: Duration = Duration::from_millis(30);
const WATCH_INTERVAL: Duration = Duration::from_secs(2);
/// A pair is crowded if it waits for its cores for longer than this in one interval.
const LONGEST_WAIT: Duration = Duration::from_millis(500);

/// Calls `play` with this thread, the running `engines` and all that they start on `count` cores.
///
/// Where so many are not free among those that this thread may use, nothing is pinned.
pub(crate) fn on_own_cores<T>(count: usize, engines: &[u32], play: impl FnOnce() -> T) -> T {
    on_cores_claimed_as(claims::OF_WORKERS, count, engines, play)
}

fn on_cores_claimed_as<T>(name: &str, count: usize, engines: &[u32], play: impl FnOnce() -> T) -> T {
    let thread = Task::current();
    let Some(allowed) = thread.cores().filter(|allowed| allowed.len() > count) else { return play() };
    let before = Load::now();
    std::thread::sleep(FIRST_LOOK);
    let best_first = cores::best_first(&allowed, &Load::now().idle_since(&before));
    let Some(claims) = claims::take(name, best_first, count) else { return play() };

    let pin = Pin { thread, own: claims.iter().map(|claim| claim.core).collect(), allowed };
    std::thread::scope(|scope| {
        // The watcher ends when `_playing` is dropped, also by a panic, and leaves nothing pinned.
        let (_playing, ended) = mpsc::channel::<()>();
        let pin = &pin;
        let watch = move || {
            pin.wait_until_ended_or_crowded(&ended);
            pin.release();
        };
        if std::thread::Builder::new().name("pin".to_owned()).spawn_scoped(scope, watch).is_ok() {
            tasks::in_groups_of(engines).chain([thread]).for_each(|task| task.set_cores(&pin.own));
        }
        play()
    })
}

struct Pin {
    thread: Task,
    own: Cores,
    allowed: Cores,
}

impl Pin {
    /// An engine that was started meanwhile has inherited the cores, and is found by them.
    fn tasks(&self) -> impl Iterator<Item = Task> {
        tasks::of_descendants_on(&self.own).chain([self.thread])
    }

    /// Whoever crowds it holds no claim that we can see, as a worker in another container does.
    fn wait_until_ended_or_crowded(&self, ended: &Receiver<()>) {
        let (mut load, mut waits) = (Load::now(), Waits::default());
        while ended.recv_timeout(WATCH_INTERVAL) == Err(RecvTimeoutError::Timeout) {
            let (earlier_load, earlier_waits) = (load, waits);
            (load, waits) = (Load::now(), Waits::of(self.tasks()));
            if self.is_crowded(waits.since(&earlier_waits), &load.idle_since(&earlier_load)) {
                return;
            }
        }
    }

    /// On a machine that is busy throughout, it would be no better off elsewhere.
    fn is_crowded(&self, waited: Duration, idle: &Cores) -> bool {
        waited > LONGEST_WAIT && self.allowed.difference(&self.own).any(|core| idle.contains(core))
    }

    fn release(&self) {
        self.tasks().for_each(|task| task.set_cores(&self.allowed));
    }
}

#[cfg(test)]
mod tests;
