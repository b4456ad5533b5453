//! Copies the settings of play into what workers are told.

use opposition_optimiser::Parameter;
use opposition_proto::{Player, PlayerTerms, Rules, Tuned, feature};

use super::engines::Engines;
use super::player::Prepared;
use crate::error::{excerpt, suggestion};
use crate::{Draft, Spec, SpecError};

const TIME_MARGIN_MS: u32 = 100;

impl Draft {
    /// A tune has one side, which plays itself.
    pub(super) fn rules(&self, sides: &[Prepared], parameters: &[Parameter], chess960: bool) -> Rules {
        let mut players: Vec<Player> = sides.iter().map(|side| side.player.clone()).collect();
        if let [first, second] = &mut players[..]
            && first.name == second.name
        {
            first.name += " A";
            second.name += " B";
        }
        Rules {
            first: players.first().cloned(),
            second: players.last().cloned(),
            tuned: parameters.iter().map(|p| Tuned { name: p.name.clone(), integer: p.integer }).collect(),
            adjudication: Some(self.adjudication.unwrap_or(Self::USUAL_ADJUDICATION)),
            chess960,
            reference_nps: 0,
            time_margin_ms: self.play.time_margin_ms.unwrap_or(TIME_MARGIN_MS),
        }
    }

    /// `is_timed` says whether the run plays any game by a clock or a time for each move.
    pub(super) fn add_terms(
        &self,
        spec: &mut Spec,
        sides: &[Prepared],
        is_timed: bool,
        engines: &dyn Engines,
    ) -> Result<(), SpecError> {
        let has_uci_engine = self.players().any(|player| player.kind.is_uci());
        if is_timed {
            let goes_by_a_bench = sides.iter().any(|side| side.terms.nps > 0);
            let measured = || if goes_by_a_bench { 0 } else { engines.reference_nps() };
            spec.rules.reference_nps = self.play.reference_nps.unwrap_or_else(measured);
        }
        let terms = &mut spec.additions.terms;
        terms.cpu_features = self.play.cpu_features.clone().unwrap_or_default();
        terms.cpu_features.iter().try_for_each(|name| check_cpu_feature(name))?;
        terms.first = sides.first().and_then(own_terms);
        terms.second = sides.last().and_then(own_terms);
        // The later revisions change only clocks and what UCI engines meet, so older workers can play the other runs.
        if is_timed || has_uci_engine {
            terms.arbiter = opposition_play::LATEST_ARBITER;
        }
        Ok(())
    }
}

/// `None` if the player needs nothing beyond the rules. An untimed run keeps `nps` too, for a rerun on a clock.
fn own_terms(side: &Prepared) -> Option<PlayerTerms> {
    (side.terms != PlayerTerms::default()).then(|| side.terms.clone())
}

pub(super) fn check_cpu_feature(name: &str) -> Result<(), SpecError> {
    let known = opposition_play::cpu_feature_names();
    if known.iter().any(|known| feature::cpu(known) == feature::cpu(name)) {
        return Ok(());
    }
    Err(SpecError::new(format!("no worker reports the CPU feature `{}`{}", excerpt(name), suggestion(name, known))))
}
