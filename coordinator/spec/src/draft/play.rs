//! The settings of play. Each field here is a key of `[play]`, a flag and its help, and may be sent from a page.
//!
//! To add one: declare it here, add it to `terms.proto`, and copy it over in `resolve/terms.rs`.
//! A setting that names a file or a program does not belong here.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// How games are played, with anything left out.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[command(about = None, long_about = None)]
#[non_exhaustive]
pub struct PlaySettings {
    /// How far an engine may overrun its clock [default: 100]
    #[arg(long = "time-margin", value_name = "MS")]
    pub time_margin_ms: Option<u32>,
    /// The built-in engine's speed that clocks are meant for; 0 turns scaling off
    #[arg(skip)]
    pub reference_nps: Option<u64>,
    /// Keep the moves of every game
    #[arg(skip)]
    pub keep_all_games: Option<bool>,
    /// Play only on machines whose CPU has these features, such as avx2,bmi2
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub cpu_features: Option<Vec<String>>,
}

impl PlaySettings {
    /// These settings, with those of `defaults` where they have none.
    #[must_use]
    pub fn or(&self, defaults: &Self) -> Self {
        let mut merged = defaults.by_key();
        merged.extend(self.by_key().into_iter().filter(|(_, value)| !value.is_null()));
        serde_json::from_value(merged.into()).expect("each value comes from the same field")
    }

    pub(crate) fn keys() -> Vec<String> {
        Self::default().by_key().into_iter().map(|(key, _)| key).collect()
    }

    fn by_key(&self) -> Map<String, Value> {
        match serde_json::to_value(self) {
            Ok(Value::Object(fields)) => fields,
            _ => unreachable!("the settings are a struct of plain data"),
        }
    }
}
