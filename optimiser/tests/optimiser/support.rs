//! What the tests share.

use opposition_optimiser::{Answer, Config, Method, Parameter};

pub(crate) fn config(parameters: Vec<Parameter>, pairs: u64, seed: u64) -> Config {
    Config { method: Method::Guided, parameters, pairs, window: 50, seed }
}

pub(crate) fn real(start: f64, min: f64, max: f64) -> Parameter {
    Parameter { start, min, max, ..Default::default() }
}

#[track_caller]
pub(crate) fn assert_sound(answer: &Answer, parameter: &Parameter) {
    assert!((parameter.min..=parameter.max).contains(&answer.value));
    let figures = [Some(answer.spread), answer.uncertainty, answer.importance, answer.importance_error];
    assert!(figures.into_iter().flatten().all(f64::is_finite), "{answer:?}");
}
