//! The settings of play. Each field here is a key of `[play]`, a flag and its help, and may be sent from a page.
//!
//! To add one: declare it here and in [`Rules`], and copy it in [`PlaySettings::rules`] and [`PlaySettings::of`].
//! A setting that names a file or a program does not belong here.

use opposition_model::{Adjudication, Draw, MatchupId, Resign, Rules, Run, cpu_feature_key};
use serde::{Deserialize, Serialize};

use crate::error::{SpecError, excerpt, suggestion};

const TIME_MARGIN_MS: u32 = 100;

/// Both sides must agree on a resignation, since a tune can change an engine's scale.
pub const USUAL_ADJUDICATION: Adjudication = Adjudication {
    resign: Some(Resign { moves: 3, score: 600, two_sided: true }),
    draw: Some(Draw { from_move: 34, moves: 8, score: 20 }),
    syzygy_pieces: None,
};

/// How games are played, with anything left out.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[command(about = None, long_about = None)]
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
        let by_key = |settings: &Self| match serde_json::to_value(settings) {
            Ok(serde_json::Value::Object(fields)) => fields,
            _ => unreachable!("the settings are a struct of plain data"),
        };
        let mut merged = by_key(defaults);
        merged.extend(by_key(self).into_iter().filter(|(_, value)| !value.is_null()));
        serde_json::from_value(merged.into()).expect("each value comes from the same field")
    }

    /// What workers are told. The resolver adds the reference speed, once it knows whether any game is timed.
    pub(crate) fn rules(&self, adjudication: Option<Adjudication>, chess960: bool) -> Result<Rules, SpecError> {
        let cpu_features = self.cpu_features.clone().unwrap_or_default();
        cpu_features.iter().try_for_each(|name| check_cpu_feature(name))?;
        Ok(Rules {
            adjudication: adjudication.unwrap_or(USUAL_ADJUDICATION),
            chess960,
            time_margin_ms: self.time_margin_ms.unwrap_or(TIME_MARGIN_MS),
            reference_nps: None,
            cpu_features,
        })
    }

    /// The settings that give the rules of `run` again.
    pub(crate) fn of(run: &Run) -> Self {
        let Rules { adjudication: _, chess960: _, time_margin_ms, reference_nps, cpu_features } = run.rules.clone();
        let would_be_scaled = run.is_timed(MatchupId::FIRST) && run.players.iter().all(|player| player.nps.is_none());
        Self {
            time_margin_ms: Some(time_margin_ms),
            reference_nps: reference_nps.or(would_be_scaled.then_some(0)),
            keep_all_games: Some(run.keep_all_games),
            cpu_features: Some(cpu_features).filter(|features| !features.is_empty()),
        }
    }
}

fn check_cpu_feature(name: &str) -> Result<(), SpecError> {
    let known = opposition_play::cpu_feature_names();
    if known.iter().any(|known| cpu_feature_key(known) == cpu_feature_key(name)) {
        return Ok(());
    }
    Err(SpecError::new(format!("no worker reports the CPU feature `{}`{}", excerpt(name), suggestion(name, known))))
}
