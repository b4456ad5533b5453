//! The problems on which optimisers are compared.

use std::str::FromStr;

use opposition_core::{Params, Preset, PresetParameter};
use opposition_optimiser::Parameter;
use opposition_optimiser::simulation::{self, Landscape};

#[derive(Clone, Copy, Debug)]
pub struct Problem {
    pub name: &'static str,
    pub games: u64,
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug)]
pub enum Kind {
    Simulated {
        landscape: Landscape,
        parameters: usize,
        start_loss: f64,
    },
    /// The built-in engine's parameters for a seed.
    Real(fn(u64) -> Vec<Parameter>),
}

const fn simulated(
    name: &'static str,
    landscape: Landscape,
    parameters: usize,
    start_loss: f64,
    games: u64,
) -> Problem {
    Problem { name, games, kind: Kind::Simulated { landscape, parameters, start_loss } }
}

const SIMULATED: [Problem; 8] = [
    simulated("bowl-5", Landscape::Bowl, 5, 200.0, 3000),
    simulated("bowl-30", Landscape::Bowl, 30, 100.0, 10_000),
    simulated("bowl-190", Landscape::Bowl, 190, 100.0, 20_000),
    simulated("tuned", Landscape::Bowl, 25, 3.0, 10_000),
    simulated("coupled", Landscape::Coupled, 30, 100.0, 10_000),
    simulated("stepped", Landscape::Stepped, 30, 100.0, 10_000),
    simulated("flat", Landscape::Flat, 30, 100.0, 10_000),
    simulated("cliff", Landscape::Cliff, 30, 100.0, 10_000),
];

const REAL: [Problem; 3] = [
    Problem { name: "material", games: 3000, kind: Kind::Real(|_| preset(Preset::Material)) },
    Problem { name: "scattered", games: 10_000, kind: Kind::Real(scattered) },
    Problem { name: "eval", games: 20_000, kind: Kind::Real(|_| preset(Preset::Eval)) },
];

const ON_REQUEST: [Problem; 1] = [Problem {
    name: "eval-wide",
    games: 20_000,
    kind: Kind::Real(|_| preset(Preset::Eval).into_iter().map(widened).collect()),
}];

impl Problem {
    pub fn usual(real: bool) -> Vec<Self> {
        if real { REAL.into() } else { SIMULATED.into() }
    }

    pub fn is_real(&self) -> bool {
        matches!(self.kind, Kind::Real(_))
    }
}

impl FromStr for Problem {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let all = || SIMULATED.into_iter().chain(REAL).chain(ON_REQUEST);
        all().find(|problem| problem.name == name.trim()).ok_or_else(|| {
            let names: Vec<&str> = all().map(|problem| problem.name).collect();
            format!("unknown problem {name:?}; choose from {}", names.join(", "))
        })
    }
}

fn preset(preset: Preset) -> Vec<Parameter> {
    let parameter = |PresetParameter { name, start, min, max }| Parameter {
        name: name.to_owned(),
        start: f64::from(start),
        min: f64::from(min),
        max: f64::from(max),
        integer: true,
        ..Parameter::default()
    };
    preset.parameters().into_iter().map(parameter).collect()
}

/// Thirty of the evaluator's terms, piece-square tables aside, each set off at random by up to its usual interval.
fn scattered(seed: u64) -> Vec<Parameter> {
    let is_table_entry = |name: &str| {
        let kind = name.split('_').nth(1).unwrap_or_default();
        (kind.starts_with("rank") || kind == "file") && !name.starts_with("passed")
    };
    let mut terms = preset(Preset::Eval);
    terms.retain(|term| !is_table_entry(&term.name));
    simulation::scatter(&terms, 30, seed).into_iter().map(widened).collect()
}

/// An interval three times as wide around the start, as far as the engine accepts it.
fn widened(parameter: Parameter) -> Parameter {
    let tunable = Params::tunables()[Params::index_of(&parameter.name).expect("presets name the engine's tunables")];
    let accepted = |value: f64| value.round().clamp(f64::from(tunable.min), f64::from(tunable.max));
    let (start, reach) = (accepted(parameter.start), 1.5 * (parameter.max - parameter.min));
    Parameter { start, min: accepted(start - reach), max: accepted(start + reach), ..parameter }
}
