//! Reads weather-factory's `config.json` and `state.json`, and objects of names and values.

use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::parameter::{Number, ParameterDraft, Start};
use crate::error::{Source, SpecError, excerpt};

const FORM: &str = r#"write {"Name": {"value": 240, "min_value": 100, "max_value": 400, "step": 15}}"#;

/// An entry of weather-factory's `config.json`.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct JsonEntry {
    /// Only in a saved tune.
    name: Option<String>,
    value: Option<Start>,
    min_value: Option<Number>,
    max_value: Option<Number>,
    step: Option<f64>,
}

/// An object's members in order and with repeats, each with its place in the text.
struct Members<'a>(Vec<(String, &'a RawValue)>);

impl<'de> Deserialize<'de> for Members<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Members(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Members<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("an object with a member for each parameter")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}

/// weather-factory's saved tune. Its other members are the state of its own optimiser.
#[derive(Deserialize)]
struct SavedTune<'a> {
    #[serde(borrow)]
    uci_params: Vec<&'a RawValue>,
}

pub(super) fn parse(source: &Source) -> Result<Vec<ParameterDraft>, SpecError> {
    if let Ok(saved) = serde_json::from_str::<SavedTune>(&source.text) {
        return saved.uci_params.into_iter().map(|entry| parameter(source, None, entry)).collect();
    }
    let Members(members) =
        serde_json::from_str(&source.text).map_err(|error| source.line(error.line()).error(explain(&error)))?;
    members.into_iter().map(|(name, entry)| parameter(source, Some(name), entry)).collect()
}

/// `json` is a part of the source's text.
fn parameter(source: &Source, key: Option<String>, json: &RawValue) -> Result<ParameterDraft, SpecError> {
    let place = source.place_of(json.get().as_ptr().addr() - source.text.as_ptr().addr());
    let entry = match serde_json::from_str::<Start>(json.get()) {
        Ok(value) => JsonEntry { value: Some(value), ..JsonEntry::default() },
        Err(_) => serde_json::from_str(json.get()).map_err(|error| place.error(explain(&error)))?,
    };
    let name = match (key, entry.name) {
        (Some(key), Some(name)) if key != name => {
            return Err(place.error(format!("`{}` has a second name; remove one", excerpt(&key))));
        }
        (key, name) => key.or(name).ok_or_else(|| place.error("a parameter has no `name`; add it"))?,
    };
    let (min, max) = (entry.min_value, entry.max_value);
    Ok(ParameterDraft { name, min, max, c_end: entry.step, place, ..ParameterDraft::default() }
        .starting_at(entry.value))
}

fn explain(error: &serde_json::Error) -> String {
    let message = error.to_string();
    format!("{}; {FORM}", excerpt(message.split(" at line ").next().unwrap_or_default()))
}
