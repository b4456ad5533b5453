//! Measures what pools save, and how often their verdicts are wrong. It drives the real plans and scheduler, with a queue
//! that is kept full, and with workers whose games and builds are simulated.

mod branches;
mod fleet;
mod queue;
mod settings;
#[cfg(test)]
mod tests;

use fleet::Fleet;
use queue::Queue;
#[cfg(test)]
pub(super) use queue::stage;
use settings::STEP;
pub use settings::{Branches, Findings, Settings};

use super::ids::Time;
use super::state::Scheduler;

pub fn simulate_pools(settings: &Settings) -> Findings {
    let mut scheduler = Scheduler::new(Time::ZERO, settings.seed, Vec::new());
    let (mut queue, mut fleet) = (Queue::new(settings), Fleet::new(settings, &mut scheduler));
    let mut now = Time::ZERO;
    while queue.findings.verdicts < settings.verdicts {
        now += STEP;
        queue.advance(now, &mut scheduler);
        fleet.advance(now, &mut scheduler, &queue.branches);
    }
    Findings { core_seconds: fleet.playing + fleet.building, building: fleet.building, ..queue.finish(&scheduler) }
}
