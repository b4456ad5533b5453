//! A tune that starts where an earlier one stands.

use std::collections::HashMap;

use super::{Kind, Run, RunError, Tunable, playable};

impl Run {
    /// The same tune, with the starts of `earlier`'s `values`, which follow that run's parameters.
    ///
    /// Parameters are matched by name, and one that `earlier` did not tune keeps its own start.
    pub fn continuing(mut self, earlier: &Self, values: impl IntoIterator<Item = f64>) -> Result<Self, RunError> {
        let (Kind::Tune(tune), Some(_)) = (&mut self.kind, earlier.tune()) else {
            return Err(RunError::new("it is not a tune"));
        };
        let reached: HashMap<String, (&Tunable, f64)> = (earlier.parameters().iter().zip(values))
            .map(|(tunable, value)| (tunable.name.to_lowercase(), (tunable, value)))
            .collect();
        if !tune.parameters.iter().any(|tunable| reached.contains_key(&tunable.name.to_lowercase())) {
            return Err(RunError::new("it tuned other parameters; name at least one of the same"));
        }
        let mut parameters = tune.parameters.to_vec();
        for tunable in &mut parameters {
            if let Some(&(before, value)) = reached.get(&tunable.name.to_lowercase()) {
                tunable.parameter.start = start_from(tunable, before, value).unwrap_or(tunable.start);
            }
        }
        tune.parameters = parameters.into();

        self.origin.given_seed = Some(self.seed);
        // Its own openings and random numbers, or it would play the earlier run's over again.
        self.seed ^= earlier.seed.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 12;
        self.checked()
    }
}

/// `None` if the `value` that `before` has reached means nothing for `tunable`.
fn start_from(tunable: &Tunable, before: &Tunable, value: f64) -> Option<f64> {
    match (&tunable.words, &before.words) {
        (None, None) => Some(playable(tunable, value.clamp(tunable.min, tunable.max))),
        (Some(words), Some(words_before)) => {
            let chosen = words_before.get(value.round() as usize)?;
            words.iter().position(|word| word.eq_ignore_ascii_case(chosen)).map(|place| place as f64)
        }
        _ => None,
    }
}
