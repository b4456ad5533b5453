//! What specs and project files share: TOML's errors, in the user's words and at their place.

use serde::de::value::Error as PlainError;
use serde::de::{DeserializeOwned, Error as _, Visitor};
use serde::{Deserializer, forward_to_deserialize_any};
use toml::Spanned;
use toml::de::{DeString, DeTable, DeValue};

use crate::error::{Source, SpecError, excerpt, suggestion};

const MOST_CHARS_OF_A_MESSAGE: usize = 300;

pub(crate) fn parse_toml(source: &Source) -> Result<Spanned<DeTable<'_>>, SpecError> {
    DeTable::parse(&source.text).map_err(|error| explain_toml(source, &error))
}

pub(crate) fn explain_toml(source: &Source, error: &toml::de::Error) -> SpecError {
    let place = source.place_of(error.span().map_or(0, |span| span.start));
    let line = place.line().and_then(|line| source.text.lines().nth(line - 1)).unwrap_or_default();
    place.error(quoting(error, line))
}

/// The error's own words, and the `text` that it is about.
pub(super) fn quoting(error: &toml::de::Error, text: &str) -> String {
    let first_line = error.message().lines().next().unwrap_or_default();
    format!(
        "{first_line:.MOST_CHARS_OF_A_MESSAGE$}, in `{}`; `opposition init` writes an example",
        excerpt(text.trim())
    )
}

pub(crate) fn as_table<'a>(
    source: &Source,
    name: &str,
    value: &Spanned<DeValue<'a>>,
) -> Result<DeTable<'a>, SpecError> {
    match value.get_ref() {
        DeValue::Table(table) => Ok(table.clone()),
        _ => Err(source
            .place_of(value.span().start)
            .error(format!("`{name}` is a table; write [{name}] above its keys"))),
    }
}

pub(crate) fn check_keys(source: &Source, table: &DeTable<'_>, allowed: &[&str]) -> Result<(), SpecError> {
    table.keys().try_for_each(|key| check_key(source, key, allowed))
}

pub(crate) fn check_key(source: &Source, key: &Spanned<DeString<'_>>, allowed: &[&str]) -> Result<(), SpecError> {
    let name: &str = key.get_ref();
    if allowed.contains(&name) {
        return Ok(());
    }
    let remedy = suggestion(name, allowed.iter().copied());
    Err(source.place_of(key.span().start).error(format!("unknown key `{}`{remedy}", excerpt(name))))
}

/// The keys that serde reads into the struct `T`.
pub(crate) fn keys_of<T: DeserializeOwned>() -> &'static [&'static str] {
    let mut keys = KeyCollector(&[]);
    // It always fails, once it has been told the keys.
    let _ = T::deserialize(&mut keys);
    keys.0
}

struct KeyCollector(&'static [&'static str]);

impl<'de> Deserializer<'de> for &mut KeyCollector {
    type Error = PlainError;

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        keys: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, PlainError> {
        self.0 = keys;
        self.deserialize_any(visitor)
    }

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, PlainError> {
        Err(PlainError::custom("it holds no values"))
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit unit_struct
        newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}
