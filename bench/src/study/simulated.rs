//! Runs on a simulated engine, whose true Elo needs no rating games.

use opposition_optimiser::simulation::{Drift, Landscape, SimulatedEngine};
use opposition_optimiser::{Config, Ladder, Tuner};

use super::entrant::{Entrant, Variant};
use super::journal::Measurement;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Simulated {
    pub landscape: Landscape,
    pub parameters: usize,
    /// The Elo that there is to gain.
    pub start_loss: f64,
    pub drift: Drift,
}

impl Simulated {
    pub(crate) fn engine(&self, seed: u64) -> SimulatedEngine {
        SimulatedEngine::new(self.landscape, self.parameters, self.start_loss, seed)
    }

    pub(crate) fn tune(&self, entrant: &Entrant, pairs: u64, seed: u64) -> Measurement {
        let engine = self.engine(seed);
        let mut parameters = engine.parameters();
        parameters.iter_mut().for_each(|parameter| entrant.set_spsa_rates(parameter));
        let config = |usual_window: u64| {
            let window = entrant.window.unwrap_or(usual_window);
            Config { method: entrant.method, parameters, pairs, window, seed }
        };
        let mut tuner = match entrant.variant {
            Variant::Whole => Tuner::new(config(entrant.method.default_window(pairs))),
            Variant::Ablated(ablation) => Tuner::ablated(config(entrant.method.default_window(pairs)), ablation),
            Variant::Ladder => return self.climb(&engine, config(Ladder::default_window(pairs, Ladder::RATIOS))),
        };
        let elo = self.start_loss - engine.tune(&mut tuner);
        Measurement { elo, forecast: tuner.forecast(pairs), ..Measurement::default() }
    }

    fn climb(&self, engine: &SimulatedEngine, config: Config) -> Measurement {
        let mut ladder = Ladder::new(config, Ladder::RATIOS);
        let loss = engine.climb(&mut ladder, self.drift);
        Measurement {
            elo: self.start_loss - loss,
            forecast: ladder.forecast(ladder.spent()),
            rung_games: ladder.rung_pairs().iter().map(|pairs| 2 * pairs).collect(),
            ..Measurement::default()
        }
    }
}
