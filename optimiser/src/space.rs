//! Lets any optimiser tune choices, and numbers that span decades, by giving it plain coordinates in their place.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::{Answer, Parameter};

/// How a parameter's values relate to each other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scale {
    #[default]
    Linear,
    /// Equal ratios are equal steps. The interval must lie above 0.
    Log,
    /// The whole numbers from 0 to `max` stand for choices that have no order.
    Choice,
}

impl Scale {
    /// Whether a valid `parameter` can be on this scale.
    pub fn fits(self, parameter: &Parameter) -> bool {
        match self {
            Self::Linear => true,
            Self::Log => parameter.min > 0.0,
            Self::Choice => parameter.integer && parameter.min == 0.0 && parameter.max <= MOST_CHOICES - 1.0,
        }
    }
}

const MOST_CHOICES: f64 = 32.0;

/// Translates between parameters and the coordinates that an optimiser searches.
///
/// A choice among `n` becomes a knockout of `n − 1` switches: one picks a half, the next a half of that, and so on.
///
/// ```
/// use opposition_optimiser::{Parameter, Scale, Space};
///
/// let style = Parameter { start: 2.0, min: 0.0, max: 3.0, integer: true, ..Default::default() };
/// let space = Space::new(&[style], &[Scale::Choice]);
/// let starts: Vec<f64> = space.coordinates().iter().map(|coordinate| coordinate.start).collect();
/// assert_eq!((starts.len(), space.values(&starts)), (3, vec![2.0]));
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Space {
    parameters: Vec<(Parameter, Scale)>,
}

impl Space {
    /// Each scale must [fit](Scale::fits) its parameter. Those that `scales` leaves out are linear.
    pub fn new(parameters: &[Parameter], scales: &[Scale]) -> Self {
        let scales = scales.iter().copied().chain(std::iter::repeat(Scale::Linear));
        Self { parameters: parameters.iter().cloned().zip(scales).collect() }
    }

    /// What the optimiser is to tune. A name shows its scale, so that no history passes from one scale to another.
    pub fn coordinates(&self) -> Vec<Parameter> {
        let mut coordinates = Vec::new();
        for (parameter, scale) in &self.parameters {
            let Parameter { name, start, min, max, c_end, r_end, .. } = parameter.clone();
            match scale {
                Scale::Linear => coordinates.push(parameter.clone()),
                Scale::Log => coordinates.push(Parameter {
                    name: format!("log {name}"),
                    start: libm::log(start),
                    min: libm::log(min),
                    max: libm::log(max),
                    integer: false,
                    c_end: c_end.map(|step| step / start),
                    r_end,
                }),
                Scale::Choice => coordinates.extend((1..=max as u32).map(|boundary| Parameter {
                    name: format!("{name} from {boundary}"),
                    start: f64::from(start >= f64::from(boundary)),
                    min: 0.0,
                    max: 1.0,
                    integer: true,
                    c_end: Some(0.5),
                    r_end,
                })),
            }
        }
        coordinates
    }

    /// The parameters' values at a `point` of the coordinates.
    pub fn values(&self, point: &[f64]) -> Vec<f64> {
        self.parts().map(|(parameter, scale, part)| value_of(parameter, scale, &point[part])).collect()
    }

    /// The parameters' answers, from those of the coordinates.
    pub fn answers(&self, answers: &[Answer]) -> Vec<Answer> {
        let point: Vec<f64> = answers.iter().map(|answer| answer.value).collect();
        let answer = |(parameter, scale, part): (&Parameter, Scale, Range<usize>)| {
            let first = answers[part.start];
            let value = value_of(parameter, scale, &point[part.clone()]);
            match scale {
                Scale::Linear => first,
                Scale::Log => Answer {
                    value,
                    spread: first.spread * value,
                    uncertainty: first.uncertainty.map(|uncertainty| uncertainty * value),
                    ..first
                },
                Scale::Choice if part.len() == 1 => Answer { value, uncertainty: None, ..first },
                // No game has set the best choice against the worst.
                Scale::Choice => Answer::plain(value, 0.0),
            }
        };
        self.parts().map(answer).collect()
    }

    /// `answers` with each real value cut to the digits that a tune can resolve: a thousandth of its interval, or on
    /// a logarithmic scale of itself. A start that is kept stays as it was written.
    pub fn rounded(&self, mut answers: Vec<Answer>) -> Vec<Answer> {
        for ((parameter, scale), answer) in self.parameters.iter().zip(&mut answers) {
            if parameter.integer || answer.value == parameter.start {
                continue;
            }
            let span = if *scale == Scale::Log { answer.value } else { parameter.range() };
            let decimals = (-libm::log10(span / 1000.0)).ceil().max(0.0) as usize;
            let rounded: f64 = format!("{:.decimals$}", answer.value).parse().expect("a number reads back");
            // Adding zero turns -0 into 0.
            answer.value = rounded.clamp(parameter.min, parameter.max) + 0.0;
        }
        answers
    }

    /// The parameters' [drifts](crate::Ladder::drifts) at their `values`, from those of the coordinates.
    pub fn drifts(&self, drifts: &[Option<f64>], values: &[f64]) -> Vec<Option<f64>> {
        let drift = |((_, scale, part), value): ((&Parameter, Scale, Range<usize>), &f64)| {
            let drift = (*drifts.get(part.start)?)?;
            match scale {
                Scale::Linear => Some(drift),
                Scale::Log => Some(value * libm::expm1(drift)),
                Scale::Choice => (part.len() == 1).then_some(drift),
            }
        };
        self.parts().zip(values).map(drift).collect()
    }

    /// Each parameter with the places of its coordinates.
    fn parts(&self) -> impl Iterator<Item = (&Parameter, Scale, Range<usize>)> {
        let mut end = 0;
        self.parameters.iter().map(move |(parameter, scale)| {
            let start = end;
            end += if *scale == Scale::Choice { parameter.max as usize } else { 1 };
            (parameter, *scale, start..end)
        })
    }
}

fn value_of(parameter: &Parameter, scale: Scale, coordinates: &[f64]) -> f64 {
    match scale {
        Scale::Linear => coordinates[0],
        // A start that is kept must come back to the last digit.
        Scale::Log if coordinates[0] == libm::log(parameter.start) => parameter.start,
        Scale::Log => parameter.playable(libm::exp(coordinates[0]), 0.5),
        Scale::Choice => winner(coordinates) as f64,
    }
}

/// Switch `n − 1` says whether the choice is `n` or above, where the knockout comes to ask that.
fn winner(switches: &[f64]) -> usize {
    let mut left = 0..switches.len() + 1;
    while left.len() > 1 {
        let boundary = left.start.midpoint(left.end);
        if switches[boundary - 1] >= 0.5 { left.start = boundary } else { left.end = boundary }
    }
    left.start
}
