//! Gives a new tune what the earlier tunes of its engine have learnt of its parameters.

use std::collections::HashMap;

use opposition_model::{DrawnMemory, Kind, Memory, Run};
use opposition_optimiser::{Lesson, Parameter};

use super::{App, Result};
use crate::plan::Plan;
use crate::scheduler::RunId;

/// Only this many of the newest are read.
const MOST_TUNES: usize = 5;
/// A tune with fewer pairs than this has learnt next to nothing.
const FEWEST_PAIRS: u64 = 200;

/// What one earlier tune has learnt.
struct EarlierTune {
    run: u64,
    /// Its cost, in pairs at its own limit.
    pairs: u64,
    lessons: Vec<Lesson>,
}

impl App {
    /// `run` with the memory that it wants, if it wants any.
    pub(super) async fn with_memory(&self, mut run: Run) -> Result<Run> {
        let Some(tune) = run.tune().filter(|tune| tune.memory == Memory::Wanted) else { return Ok(run) };
        let memory = drawn_from(self.earlier_tunes(&run).await?, &tune.parameters.space().coordinates());
        if let Kind::Tune(tune) = &mut run.kind {
            tune.memory = memory;
        }
        Ok(run)
    }

    /// The newest first. They may be in any state.
    async fn earlier_tunes(&self, run: &Run) -> Result<Vec<EarlierTune>> {
        let mut tunes = Vec::new();
        for id in self.store.tunes_like(run, 2 * FEWEST_PAIRS).await? {
            // One that cannot be read must not keep its engine from ever being tuned again.
            let plan = self.store.plan_so_far(id).await.unwrap_or_else(|error| pass_over(id, error));
            let optimiser = plan.as_ref().and_then(Plan::optimiser).filter(|it| it.spent() >= FEWEST_PAIRS);
            tunes.extend(optimiser.map(|it| EarlierTune { run: id.0, pairs: it.spent(), lessons: it.lessons() }));
            if tunes.len() == MOST_TUNES {
                break;
            }
        }
        Ok(tunes)
    }
}

fn pass_over(run: RunId, error: impl std::fmt::Display) -> Option<Plan> {
    tracing::warn!(run = run.0, %error, "a new tune cannot draw on this one");
    None
}

/// Each coordinate gets the lesson of the longest tune that has one. A tune counts half for each newer one before it.
fn drawn_from(tunes: Vec<EarlierTune>, coordinates: &[Parameter]) -> Memory {
    let mut best: HashMap<String, (u64, u64, Lesson)> = HashMap::new();
    for (age, tune) in tunes.into_iter().enumerate() {
        let weight = tune.pairs >> age;
        for lesson in tune.lessons.into_iter().filter(Lesson::is_sound) {
            let name = lesson.name.to_ascii_lowercase();
            if best.get(&name).is_none_or(|&(heaviest, ..)| weight > heaviest) {
                best.insert(name, (weight, tune.run, lesson));
            }
        }
    }
    let drawn = coordinates.iter().filter_map(|coordinate| best.remove(&coordinate.name.to_ascii_lowercase()));
    let (mut runs, lessons): (Vec<u64>, Vec<Lesson>) = drawn.map(|(_, run, lesson)| (run, lesson)).unzip();
    runs.sort_unstable();
    runs.dedup();
    if lessons.is_empty() { Memory::Nothing } else { Memory::Drawn(DrawnMemory { runs, lessons }) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lesson_comes_from_the_newest_tune_unless_an_older_one_is_far_longer() {
        let tune = |run: u64, pairs: u64, names: &[&str]| {
            let steepness = run as f64;
            let lesson = |&name: &&str| Lesson {
                name: name.into(),
                steepness,
                steepness_error: 1.0,
                idle: false,
                carried: None,
            };
            EarlierTune { run, pairs, lessons: names.iter().map(lesson).collect() }
        };
        let tunes = vec![
            tune(9, 1000, &["a", "b"]),
            tune(7, 1500, &["A", "c"]),
            tune(4, 9000, &["B"]),
            tune(2, 9000, &["gone"]),
        ];
        let coordinates = ["a", "b", "C", "new"].map(|name| Parameter { name: name.into(), ..Parameter::default() });
        let memory = drawn_from(tunes, &coordinates);
        assert_eq!(memory.runs(), [4, 7, 9]);
        assert_eq!(memory.lessons().iter().map(|lesson| lesson.steepness).collect::<Vec<_>>(), [9.0, 4.0, 7.0]);
    }
}
