//! What specs and project files share: TOML's errors, in the user's words and at their place.

use toml::Spanned;
use toml::de::{DeString, DeTable, DeValue};

use super::PlaySettings;
use crate::error::{Source, SpecError, excerpt, suggestion};

pub(crate) fn parse_toml(source: &Source) -> Result<Spanned<DeTable<'_>>, SpecError> {
    DeTable::parse(&source.text).map_err(|error| explain_toml(source, &error))
}

pub(crate) fn explain_toml(source: &Source, error: &toml::de::Error) -> SpecError {
    let place = source.place_of(error.span().map_or(0, |span| span.start));
    let line = place.line().and_then(|line| source.text.lines().nth(line - 1)).unwrap_or_default();
    place.error(explain(error.message(), line))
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

pub(crate) fn check_key(source: &Source, key: &Spanned<DeString<'_>>, allowed: &[&str]) -> Result<(), SpecError> {
    match allowed.contains(&&**key.get_ref()) {
        true => Ok(()),
        false => Err(source.place_of(key.span().start).error(unknown_key(key.get_ref(), allowed.iter().copied()))),
    }
}

fn unknown_key<'a>(key: &str, known: impl Iterator<Item = &'a str>) -> String {
    format!("unknown key `{}`{}", excerpt(key), suggestion(key, known))
}

/// Turns serde's "unknown field `a`, expected one of `b`, `c`" into a suggestion, and quotes the line otherwise.
pub(super) fn explain(message: &str, line: &str) -> String {
    let mut quoted = message.split('`').skip(1).step_by(2);
    match quoted.next() {
        Some(key) if message.starts_with("unknown field") => {
            let mut known: Vec<String> = quoted.map(str::to_owned).collect();
            let is_play_table = known.iter().any(|key| key == "syzygy_pieces");
            if is_play_table {
                known.extend(PlaySettings::keys());
            }
            unknown_key(key, known.iter().map(String::as_str))
        }
        _ => {
            let message = message.replace("struct ParameterRow", "a table such as { min = 100, max = 900 }");
            format!("{}, in `{}`; `opposition init` writes an example", excerpt_message(&message), excerpt(line.trim()))
        }
    }
}

fn excerpt_message(message: &str) -> String {
    message.lines().next().unwrap_or_default().chars().take(300).collect()
}
