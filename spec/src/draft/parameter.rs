//! A parameter as users describe it, with anything left out.

use std::fmt;
use std::str::FromStr;

use opposition_optimiser::Scale;
use serde::Deserialize;

use crate::error::Place;

#[derive(Clone, Debug, Default)]
pub(crate) struct ParameterDraft {
    pub name: String,
    pub start: Option<Number>,
    /// The start of a `check` or `combo` option, in place of a number.
    pub start_word: Option<String>,
    pub min: Option<Number>,
    pub max: Option<Number>,
    pub number_type: Option<NumberType>,
    pub scale: Option<Scale>,
    pub c_end: Option<f64>,
    pub r_end: Option<f64>,
    pub place: Place,
}

impl ParameterDraft {
    pub(crate) fn starting_at(self, start: Option<Start>) -> Self {
        match start {
            Some(Start::Number(number)) => Self { start: Some(number), ..self },
            Some(Start::Switch(is_on)) => Self { start_word: Some(is_on.to_string()), ..self },
            Some(Start::Word(word)) => Self { start_word: Some(word), ..self },
            None => self,
        }
    }
}

/// A start as TOML or JSON gives it.
#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a number, or one of the option's choices")]
pub(crate) enum Start {
    Number(Number),
    Switch(bool),
    Word(String),
}

/// The word that takes the place of a type, for a logarithmic scale.
pub(crate) const LOG: &str = "log";

/// Whether a field of a parameter file names a type.
pub(crate) fn is_type(field: &str) -> bool {
    field.parse::<NumberType>().is_ok() || field.eq_ignore_ascii_case(LOG)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum NumberType {
    Int,
    Float,
}

impl FromStr for NumberType {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        match text.to_lowercase().as_str() {
            "int" | "integer" => Ok(Self::Int),
            "float" | "double" | "real" => Ok(Self::Float),
            _ => Err(()),
        }
    }
}

/// A number that remembers whether it was written with a fraction.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Number {
    pub value: f64,
    pub is_whole: bool,
}

impl From<i32> for Number {
    fn from(value: i32) -> Self {
        Self { value: value.into(), is_whole: true }
    }
}

impl FromStr for Number {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.replace('−', "-");
        if let Some((whole, fraction)) = text.split_once(',')
            && fraction.len() == 3
            && whole.parse::<i32>().is_ok_and(|whole| whole != 0 && whole.abs() < 1000)
        {
            return Err("may hold a decimal comma or a thousands separator; write a point, or neither");
        }
        let value = text.replacen(',', ".", 1).parse().map_err(|_| "is not a number; write one such as 240 or 0.5")?;
        Ok(Self { value, is_whole: text.parse::<i64>().is_ok() })
    }
}

impl<'de> Deserialize<'de> for Number {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;
        impl serde::de::Visitor<'_> for Visitor {
            type Value = Number;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a number")
            }

            fn visit_i64<E>(self, value: i64) -> Result<Number, E> {
                Ok(Number { value: value as f64, is_whole: true })
            }

            fn visit_u64<E>(self, value: u64) -> Result<Number, E> {
                Ok(Number { value: value as f64, is_whole: true })
            }

            fn visit_f64<E>(self, value: f64) -> Result<Number, E> {
                Ok(Number { value, is_whole: false })
            }
        }
        deserializer.deserialize_any(Visitor)
    }
}
