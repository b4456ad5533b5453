//! Turns routine checkpoints into text on other threads. That of a wide window would hold up every call.

use std::collections::BTreeMap;
use std::thread::JoinHandle;

use crate::scheduler::{Changes, RunId, Scheduler};

#[derive(Default)]
pub(super) struct SparePlans(BTreeMap<RunId, JoinHandle<String>>);

impl SparePlans {
    /// Takes the spare plans out of `changes`, and puts in the checkpoints of those that are ready.
    pub(super) fn exchange(&mut self, changes: &mut Changes, scheduler: &Scheduler) {
        self.0.retain(|run, _| !changes.checkpoints.iter().any(|(newer, _)| newer == run));
        for (run, plan) in changes.spare_plans.drain(..) {
            self.0.insert(run, std::thread::spawn(move || plan.to_json()));
        }
        // A run that has been unloaded may be rewound or deleted next.
        self.0.retain(|&run, _| scheduler.has_run(run));
        let ready = self.0.extract_if(.., |_, thread| thread.is_finished());
        changes.checkpoints.extend(ready.map(|(run, thread)| (run, thread.join().expect("a plan is plain data"))));
    }
}
