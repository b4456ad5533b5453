//! An engine that has started and declared its options.

use std::path::Path;

use opposition_model::{Limit, Player, Tuned, ValueKind};

use super::probe::{Probe, Subject};
use super::{PreflightError, Range, Trial};
use crate::PlayerFiles;
use crate::pair::ExternalSetup;
use crate::uci::{Engine, EngineError, Identity, Launch, OptionKind};

/// An engine that has answered `uci`, and waits for its trial.
pub struct Candidate {
    launch: Launch,
    engine: Engine,
}

impl Candidate {
    pub fn start(launch: Launch) -> Result<Self, PreflightError> {
        let engine = Engine::launch(&launch).map_err(|error| {
            let remedy = match error {
                EngineError::Start(_) => "check the path, and that the file is an executable for this machine",
                _ => "a UCI engine must answer `uci` with `uciok`, and flush its output",
            };
            PreflightError::new(format!("{} {error}; {remedy}", launch.program.display()))
        })?;
        Ok(Self { launch, engine })
    }

    pub fn identity(&self) -> &Identity {
        self.engine.identity()
    }

    /// The `min` and `max` with which the engine declares a real number, as in `type string default 0.75 min 0 max 2`.
    pub fn real_range(&self, name: &str) -> Option<(f64, f64)> {
        self.engine.handshake().real_range(name)
    }

    /// Checks the ranges against what the engine declares, and then gives it the player's settings.
    pub fn into_trial(
        self,
        player: &Player,
        limit: Limit,
        network: Option<&Path>,
        parameters: &[Range],
        chess960: bool,
    ) -> Result<Trial, PreflightError> {
        for range in parameters {
            self.check_range(range).map_err(|message| {
                let mut error = PreflightError::new(message);
                error.parameter = Some(range.name.clone());
                error
            })?;
        }
        let subject = self.subject(player, limit, network, parameters, chess960);
        let mut probe = Probe::adopt(subject.setup.clone(), self.engine);
        probe.try_out().map_err(|error| {
            PreflightError::new(match error {
                EngineError::Option(message) => message,
                error => format!("{} {error} once its options were set; check their values", subject.name()),
            })
        })?;
        Ok(Trial { subject, probe })
    }

    pub(super) fn subject(
        &self,
        player: &Player,
        limit: Limit,
        network: Option<&Path>,
        parameters: &[Range],
        chess960: bool,
    ) -> Subject {
        let setup = ExternalSetup {
            player: player.clone(),
            files: PlayerFiles::new(Some(&self.launch.program), network),
            tuned: parameters.iter().map(|range| self.tuned(range)).collect(),
            launch: Launch { name: player.name.clone(), ..self.launch.clone() },
            chess960,
        };
        Subject { identity: self.identity().clone(), setup, limit, parameters: parameters.to_vec() }
    }

    fn tuned(&self, range: &Range) -> Tuned {
        let kind = match self.identity().option(&range.name).and_then(|option| option.choices()) {
            Some(words) => ValueKind::Choice(words),
            None if range.integer => ValueKind::Integer,
            None => ValueKind::Real,
        };
        Tuned { name: range.name.clone(), kind }
    }

    fn check_range(&self, range: &Range) -> Result<(), String> {
        let identity = self.identity();
        let option = identity.require(&range.name).map_err(|error| error.to_string())?;
        let is_spin = matches!(option.kind, OptionKind::Spin { .. });
        let (min, max) = if range.integer { (range.min.round(), range.max.round()) } else { (range.min, range.max) };
        identity.check_range(option, min, max).map_err(|error| error.to_string())?;
        if let Some(declared) = self.real_range(&range.name) {
            identity.check_within(option, declared, (min, max)).map_err(|error| error.to_string())?;
        }
        if (is_spin || option.choices().is_some()) && !range.integer {
            return Err(format!(
                "option `{}` of {} takes whole numbers only; make the parameter an integer, \
                 or declare the option with `type string`",
                option.name, identity.name
            ));
        }
        Ok(())
    }
}
