//! Decides what a literal becomes, by how it compares with a tune's start and its answer.

use opposition_model::status::ParameterStatus;

use crate::literal::{Literal, LiteralType};

/// What an option of whole numbers may multiply a real number of the source by.
const FACTORS: [f64; 10] = [1.0, 10.0, 100.0, 1e3, 1e4, 1e5, 128.0, 256.0, 1024.0, 4096.0];
/// A smaller whole number is too coarse to show which real number it was rounded from.
const LEAST_ROUNDED_START: f64 = 20.0;

/// One parameter's start and answer.
#[derive(Clone, Debug)]
pub struct TunedValue {
    pub(crate) name: String,
    pub(crate) value_type: ValueType,
    pub(crate) start: f64,
    pub(crate) value: f64,
    pub(crate) min: f64,
    /// The engine's own value, which the source has if the tune started elsewhere.
    pub(crate) default: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ValueType {
    Whole,
    Real,
    /// 0 is `false`, and 1 is `true`.
    Switch,
    /// A place among words.
    Choice,
}

impl TunedValue {
    /// Without a `default`, the source must have the tune's start.
    pub fn new(parameter: &ParameterStatus, default: Option<f64>) -> Self {
        let value_type = match (parameter.is_choice(), parameter.integer) {
            (true, _) if parameter.value_text() == switch_text(parameter.value) => ValueType::Switch,
            (true, _) => ValueType::Choice,
            (false, true) => ValueType::Whole,
            (false, false) => ValueType::Real,
        };
        let ParameterStatus { start, value, min, .. } = *parameter;
        Self { name: parameter.name.clone(), value_type, start, value, min, default: default.unwrap_or(start) }
    }

    /// The text that takes the literal's place, or `None` if it has the answer already. An error says why it must stay.
    pub(crate) fn rewrite(&self, literal: &Literal) -> Result<Option<String>, String> {
        let from_default = || Self { start: self.default, ..self.clone() }.rewrite_start(literal);
        self.rewrite_start(literal).or_else(|why| from_default().map_err(|_| why))
    }

    fn rewrite_start(&self, literal: &Literal) -> Result<Option<String>, String> {
        if (self.value_type == ValueType::Switch) != (literal.literal_type == LiteralType::Switch) {
            return Err("which is of another type".into());
        }
        let may_be_scaled = self.value_type == ValueType::Whole && literal.literal_type == LiteralType::Real;
        let factors = if may_be_scaled { &FACTORS[..] } else { &FACTORS[..1] };
        let fitting = |&&factor: &&f64| self.is_start(literal, factor) || is_same(literal.value * factor, self.value);
        let mut fitting = factors.iter().filter(fitting);
        let Some(&factor) = fitting.next() else {
            return Err(format!("but the tune started from {}", self.text_of(self.start)));
        };
        if self.value == self.start {
            return Ok(None);
        }
        // `1.0` may be a start of 10, or the answer 100 written already.
        if fitting.next().is_some() {
            return Err("which does not show what the option multiplies it by".into());
        }
        if is_same(literal.value * factor, self.value) {
            return Ok(None);
        }
        match literal.literal_type {
            LiteralType::Real => Ok(Some(format!("{:?}", self.value / factor))),
            LiteralType::Unsigned if self.value < 0.0 => Err("which is unsigned".into()),
            _ if self.value.fract() != 0.0 => Err("which is whole; add .0 to make it real".into()),
            _ => Ok(Some(self.text_of(self.value))),
        }
    }

    /// The source may have more digits than the engine tells.
    fn is_start(&self, literal: &Literal, factor: f64) -> bool {
        let scaled = literal.value * factor;
        if is_same(scaled, self.start) {
            return true;
        }
        match (literal.literal_type, self.value_type) {
            (LiteralType::Real, ValueType::Whole) => {
                self.start.abs() >= LEAST_ROUNDED_START && [scaled.round(), scaled.trunc()].contains(&self.start)
            }
            (LiteralType::Real, _) => is_printed_as(scaled, self.start),
            _ => false,
        }
    }

    fn text_of(&self, value: f64) -> String {
        if self.value_type == ValueType::Switch { switch_text(value) } else { value.to_string() }
    }
}

fn switch_text(value: f64) -> String {
    (value != 0.0).to_string()
}

fn is_same(one: f64, other: f64) -> bool {
    (one - other).abs() <= 1e-12 * one.abs().max(other.abs())
}

/// Whether `printed` is `exact` as a `float`, or rounded to at least three digits or to six decimals.
fn is_printed_as(exact: f64, printed: f64) -> bool {
    let decimals = printed.to_string().split_once('.').map_or(0, |(_, decimals)| decimals.len());
    let error = (exact - printed).abs();
    let is_rounded = format!("{exact:.decimals$}").parse() == Ok(printed);
    error <= f64::from(f32::EPSILON) * exact.abs() || (is_rounded && error <= (0.005 * exact.abs()).max(5e-7))
}
