//! What is expected of a parameter before any game, from its author's step and from earlier tunes.

use serde::{Deserialize, Serialize};

use super::Guided;
use super::posterior::{Belief, LOG_CURVATURES, Normal, UNEVENNESS};
use crate::{Lesson, Parameter};

/// Authors make an interval this many of SPSA's steps wide.
const USUAL_STEPS: f64 = 20.0;
/// An interval of up to twice that is searched whole, which costs next to nothing.
const MOST_STEPS: f64 = 2.0 * USUAL_STEPS;
/// Keeps the squares of curvatures finite, whatever the step.
const LEAST_SCALE: f64 = 1e-15;
/// The correlation between the logarithms of a parameter's curvatures in one tune and in the next.
const STEEPNESS_LIKENESS: f64 = 0.8;
/// A steep parameter that is taken for a flat one spoils every game. So remembered flatness counts only this much.
const TRUST_IN_FLATNESS: f64 = 0.4;
/// How far below the median the logarithm of its curvature is expected, if a parameter was idle.
const IDLE_FLATNESS: f64 = 2.0;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Guess {
    /// The share of the interval that is worth searching. The priors take it for the whole.
    pub scale: f64,
    /// How far the logarithm of its curvature, on that scale, lies above that of the median one.
    pub steepness: Normal,
    /// The chance that it carries over from a cheaper limit, if a ladder has tuned it.
    pub carried: Option<f64>,
}

impl Default for Guess {
    fn default() -> Self {
        Self { scale: 1.0, steepness: Normal { mean: 0.0, deviation: UNEVENNESS }, carried: None }
    }
}

impl Parameter {
    /// Whether `guided` takes its `c_end` for a guess of its scale.
    pub fn has_telling_step(&self) -> bool {
        Guess::from_step(self).scale < 1.0
    }
}

impl Guess {
    pub(crate) fn from_step(parameter: &Parameter) -> Self {
        let least_step = if parameter.integer { 0.5 } else { 0.0 };
        match parameter.c_end.map(|step| parameter.range() / step.max(least_step)) {
            Some(steps) if steps > MOST_STEPS => {
                Self { scale: (USUAL_STEPS / steps).max(LEAST_SCALE), ..Self::default() }
            }
            _ => Self::default(),
        }
    }

    /// The same guess after every distance is multiplied by `stretch`. A search of the whole interval stays one.
    pub(crate) fn stretched(self, stretch: f64) -> Self {
        if self.scale < 1.0 { Self { scale: (self.scale * stretch).clamp(LEAST_SCALE, 1.0), ..self } } else { self }
    }
}

/// The guess for each parameter, and the logarithm of their median curvature. `None` if no lesson is of any of them.
fn remembered(parameters: &[Parameter], lessons: &[Lesson]) -> Option<(Vec<Guess>, f64)> {
    let recall = |parameter: &Parameter| {
        let lesson = Lesson::named(&parameter.name, lessons)?;
        let span = parameter.range() * Guess::from_step(parameter).scale;
        let log_curvature =
            (lesson.steepness + 2.0 * libm::log(span)).clamp(*LOG_CURVATURES.start(), *LOG_CURVATURES.end());
        Some((lesson, log_curvature))
    };
    let recalled: Vec<Option<(&Lesson, f64)>> = parameters.iter().map(recall).collect();
    let known = recalled.iter().flatten().count();
    if known == 0 {
        return None;
    }
    let typical = recalled.iter().flatten().map(|(_, log_curvature)| log_curvature).sum::<f64>() / known as f64;

    let guess = |(parameter, recalled): (&Parameter, Option<(&Lesson, f64)>)| {
        let guess = Guess::from_step(parameter);
        let Some((lesson, log_curvature)) = recalled else { return guess };
        let steepness = if lesson.idle {
            Normal { mean: -IDLE_FLATNESS, ..guess.steepness }
        } else {
            let offset = log_curvature - typical;
            let mean = if offset < 0.0 { TRUST_IN_FLATNESS * offset } else { offset };
            Normal { mean, deviation: lesson.steepness_error }.faded_towards(guess.steepness, STEEPNESS_LIKENESS)
        };
        Guess { steepness, carried: lesson.carried, ..guess }
    };
    Some((parameters.iter().zip(recalled).map(guess).collect(), typical))
}

impl Guided {
    /// Takes `lessons` as its first guess. It must have no games yet.
    pub(super) fn remembering(mut self, parameters: &[Parameter], lessons: &[Lesson]) -> Self {
        if let Some((guesses, typical)) = remembered(parameters, lessons) {
            self.axes.iter_mut().zip(guesses).for_each(|(axis, guess)| axis.guess = guess);
            self.typical = typical;
        }
        self
    }

    /// What a later run may take from this one. A switch has no steepness, and so no lesson.
    pub(super) fn lessons_from(
        &self,
        parameters: &[Parameter],
        beliefs: &[Belief],
        carried: Option<&[f64]>,
    ) -> Vec<Lesson> {
        // Lessons are written into specs, where further digits would only be in the way.
        let rounded = |figure: f64| (100.0 * figure).round() / 100.0;
        let lesson = |i: usize| {
            let span = self.axes[i].range * self.axes[i].guess.scale;
            let log_curvature = beliefs[i].log_curvature();
            Lesson {
                name: parameters[i].name.clone(),
                steepness: rounded(log_curvature.mean - 2.0 * libm::log(span)),
                steepness_error: rounded(log_curvature.deviation),
                idle: self.is_idle(i),
                carried: carried.map(|carried| rounded(carried[i])),
            }
        };
        (0..parameters.len()).filter(|&i| !self.axes[i].is_switch()).map(lesson).collect()
    }
}
