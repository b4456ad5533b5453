//! The problems on which optimisers are compared.

use std::str::FromStr;

use opposition_core::{Params, Preset, PresetParameter};
use opposition_optimiser::Parameter;
use opposition_optimiser::simulation::{self, Drift, Landscape};

use super::simulated::Simulated;

#[derive(Clone, Copy, Debug)]
pub struct Problem {
    pub(super) name: &'static str,
    pub(super) games: u64,
    pub(super) kind: Kind,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Kind {
    Simulated(Simulated),
    /// The built-in engine's parameters for a seed.
    BuiltIn(fn(u64) -> Vec<Parameter>),
    /// The user's engine and parameters.
    Uci,
}

const fn simulated(
    name: &'static str,
    landscape: Landscape,
    parameters: usize,
    start_loss: f64,
    games: u64,
) -> Problem {
    Problem { name, games, kind: Kind::Simulated(Simulated { landscape, parameters, start_loss, drift: Drift::None }) }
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
    Problem { name: "material", games: 3000, kind: Kind::BuiltIn(|_| preset(Preset::Material)) },
    Problem { name: "scattered", games: 10_000, kind: Kind::BuiltIn(scattered) },
    Problem { name: "eval", games: 20_000, kind: Kind::BuiltIn(|_| preset(Preset::Eval)) },
];

const ON_REQUEST: [Problem; 1] = [Problem {
    name: "eval-wide",
    games: 20_000,
    kind: Kind::BuiltIn(|_| preset(Preset::Eval).into_iter().map(widened).collect()),
}];

/// These have few enough parameters for matches to find what each is worth. Each is a name, a start and an interval.
const FOR_CALIBRATION: [Problem; 4] = [
    small("low-pieces", |_| {
        whole_numbers(&[
            ("knight", 150, 100, 900),
            ("bishop", 330, 100, 900),
            ("rook", 250, 100, 1000),
            ("queen", 400, 300, 1500),
        ])
    }),
    small("queen", |_| {
        whole_numbers(&[
            ("queen", 900, 300, 1500),
            ("knight", 320, 100, 900),
            ("castled", 25, 20, 30),
            ("shield_far", 0, 0, 1),
        ])
    }),
    small("terms", |_| {
        whole_numbers(&[
            ("bishop_mobility_mg", 12, -20, 30),
            ("rook_mobility_eg", -3, -20, 30),
            ("doubled_pawn_eg", 20, -120, 80),
            ("passed_enemy_king", 15, -30, 40),
            ("threat_by_pawn_mg", 0, -100, 200),
            ("tempo", 40, -100, 150),
        ])
    }),
    // The last two act only in deep searches.
    small("margins", |_| {
        whole_numbers(&[
            ("rfp_margin", 200, 0, 400),
            ("futility_margin", 150, 0, 300),
            ("quiescence_exchange", -100, -300, 400),
            ("quiescence_futility", 100, 0, 800),
            ("singular_margin", 42, 10, 64),
            ("singular_double_margin", 36, 10, 100),
        ])
    }),
];

const fn small(name: &'static str, parameters: fn(u64) -> Vec<Parameter>) -> Problem {
    Problem { name, games: 2000, kind: Kind::BuiltIn(parameters) }
}

const fn drifting(name: &'static str, drift: Drift) -> Problem {
    let engine = Simulated { landscape: Landscape::Bowl, parameters: 100, start_loss: 100.0, drift };
    Problem { name, games: 4000, kind: Kind::Simulated(engine) }
}

/// These ask whether cheap games help at the full limit.
const FOR_THE_LADDER: [Problem; 9] = [
    drifting("drift-none", Drift::None),
    drifting("drift-few", Drift::Few),
    drifting("drift-all", Drift::All),
    drifting("drift-against", Drift::Against),
    drifting("drift-further", Drift::Further),
    drifting("drift-far", Drift::Far),
    Problem { name: "eval-off", games: 2000, kind: Kind::BuiltIn(|seed| displaced(Preset::Eval, 0.3, seed)) },
    Problem { name: "search-off", games: 2000, kind: Kind::BuiltIn(|seed| displaced(Preset::Search, 0.45, seed)) },
    Problem::UCI,
];

impl Problem {
    pub(super) const UCI: Self = Self { name: "uci", games: 5000, kind: Kind::Uci };

    pub(super) fn usual(real: bool) -> Vec<Self> {
        if real { REAL.into() } else { SIMULATED.into() }
    }

    pub(super) fn is_real(&self) -> bool {
        !matches!(self.kind, Kind::Simulated(_))
    }

    pub(super) fn is_for_the_ladder(&self) -> bool {
        FOR_THE_LADDER.iter().any(|problem| problem.name == self.name)
    }
}

impl FromStr for Problem {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let all = || SIMULATED.into_iter().chain(REAL).chain(ON_REQUEST).chain(FOR_CALIBRATION).chain(FOR_THE_LADDER);
        all().find(|problem| problem.name == name.trim()).ok_or_else(|| {
            let names: Vec<&str> = all().map(|problem| problem.name).collect();
            format!("unknown problem {name:?}; choose from {}", names.join(", "))
        })
    }
}

fn preset(preset: Preset) -> Vec<Parameter> {
    let row = |PresetParameter { name, start, min, max }| (name, start, min, max);
    whole_numbers(&preset.parameters().into_iter().map(row).collect::<Vec<_>>())
}

fn whole_numbers(rows: &[(&str, i32, i32, i32)]) -> Vec<Parameter> {
    let parameter = |&(name, start, min, max): &(&str, i32, i32, i32)| Parameter {
        name: name.to_owned(),
        start: f64::from(start),
        min: f64::from(min),
        max: f64::from(max),
        integer: true,
        ..Parameter::default()
    };
    rows.iter().map(parameter).collect()
}

/// A preset with each start set off at random, by up to `share` of its interval.
fn displaced(parameters: Preset, share: f64, seed: u64) -> Vec<Parameter> {
    simulation::displace(&preset(parameters), share, seed)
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
