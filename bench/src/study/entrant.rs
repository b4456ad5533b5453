//! An optimiser with its settings, as written on the command line: `spsa:c=0.15:x3`.

use std::str::FromStr;

use opposition_optimiser::{Ablation, Method, Parameter};

#[derive(Clone, Debug)]
pub struct Entrant {
    /// As written, less the factor on the games.
    pub(super) name: String,
    pub(super) method: Method,
    pub(super) variant: Variant,
    pub(super) memory: Option<Recall>,
    games_factor: f64,
    pub(super) window: Option<u64>,
    /// SPSA's `c_end`, as a share of each interval.
    perturbation: Option<f64>,
    r_end: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Variant {
    Whole,
    /// `guided` without one of its parts.
    Ablated(Ablation),
    /// `guided` at cheaper limits too, as `tune --for` runs it.
    Ladder,
}

/// How it takes the lessons of an earlier tune.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Recall {
    Right,
    /// As [`opposition_optimiser::simulation::misremember`] gives them.
    Wrong,
}

impl Entrant {
    /// Its name without any setting.
    pub(super) fn optimiser(&self) -> &str {
        self.name.split(':').next().unwrap_or_default()
    }

    /// What it gets of a budget of `games`, as a cost in pairs at the full limit.
    pub(super) fn pairs(&self, games: u64) -> u64 {
        ((games as f64 * self.games_factor / 2.0).ceil() as u64).next_multiple_of(self.method.step())
    }

    /// Gives `parameter` the rates that were written. It keeps its own otherwise.
    pub(super) fn set_spsa_rates(&self, parameter: &mut Parameter) {
        let c_end = self.perturbation.map(|share| share * (parameter.max - parameter.min));
        parameter.c_end = c_end.or(parameter.c_end);
        parameter.r_end = self.r_end.or(parameter.r_end);
    }

    /// `None` if the method has no such setting, or its number is out of range.
    fn set(&mut self, setting: &str) -> Option<()> {
        let positive = |text: &str, most: f64| text.parse().ok().filter(|number| (1e-6..=most).contains(number));
        if let Some(factor) = setting.strip_prefix('x') {
            self.games_factor = positive(factor, 1000.0)?;
            return Some(());
        }
        let may_remember = self.memory.is_none() && !matches!(self.variant, Variant::Ablated(_));
        match (&mut self.method, setting.split_once('=').unwrap_or((setting, ""))) {
            (_, ("window", pairs)) => self.window = Some(pairs.parse().ok().filter(|&pairs| pairs > 0)?),
            (Method::Spsa, ("c", share)) => self.perturbation = Some(positive(share, 1.0)?),
            (Method::Spsa, ("r", rate)) => self.r_end = Some(positive(rate, 1.0)?),
            (Method::Classic { opposition, .. }, ("no-opposites", "")) => *opposition = false,
            (Method::Classic { history, .. }, ("no-history", "")) => *history = false,
            (Method::Guided, ("memory", "")) if may_remember => self.memory = Some(Recall::Right),
            (Method::Guided, ("wrong-memory", "")) if may_remember => self.memory = Some(Recall::Wrong),
            (Method::Guided, (part, "")) if self.variant == Variant::Whole && self.memory.is_none() => {
                self.variant = Variant::Ablated(ablation(part)?)
            }
            _ => return None,
        }
        self.name = format!("{}:{setting}", self.name);
        Some(())
    }
}

fn ablation(setting: &str) -> Option<Ablation> {
    match setting {
        "no-opposites" => Some(Ablation::Opposites),
        "no-archive" => Some(Ablation::Archive),
        "no-history" => Some(Ablation::History),
        "no-population" => Some(Ablation::Population),
        _ => None,
    }
}

impl FromStr for Entrant {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut words = text.split(':').map(str::trim);
        let name = words.next().unwrap_or_default();
        let (method, variant) = match name {
            "guided" => (Method::Guided, Variant::Whole),
            "ladder" => (Method::Guided, Variant::Ladder),
            "classic" => (Method::Classic { opposition: true, history: true }, Variant::Whole),
            "spsa" => (Method::Spsa, Variant::Whole),
            _ => return Err(format!("unknown optimiser {name:?}; choose guided, ladder, classic or spsa")),
        };
        let mut entrant = Self {
            name: name.to_owned(),
            method,
            variant,
            memory: None,
            games_factor: 1.0,
            window: None,
            perturbation: None,
            r_end: None,
        };
        for setting in words {
            entrant.set(setting).ok_or_else(|| format!("{name} cannot take {setting:?}; --help lists its settings"))?;
        }
        Ok(entrant)
    }
}
