//! What a worker says of itself when it joins.

use opposition_model::{self as model, Offer, check_name};

use super::{Malformed, is_short_line};
use crate::{Core, JoinRequest};

/// The most threads that a worker may have.
pub const MAX_THREADS: u32 = 4096;
const MAX_OFFERED_NAMES: usize = 1024;
const MAX_CHOSEN_RUNS: usize = 4096;

impl From<&Offer> for JoinRequest {
    fn from(offer: &Offer) -> Self {
        Self {
            worker: offer.worker,
            name: offer.name.clone(),
            threads: offer.threads,
            nps: offer.nps,
            core: Some(Core { version: offer.core.version.clone(), signature: offer.core.signature }),
            allow_engines: offer.allow_engines,
            syzygy_pieces: offer.syzygy_pieces,
            only_runs: offer.only_runs.clone(),
            cpu_features: offer.cpu_features.clone(),
            systems: offer.systems.clone(),
            cpu: offer.cpu.clone(),
            refuses_timed_games: offer.refuses_timed_games,
        }
    }
}

impl TryFrom<JoinRequest> for Offer {
    type Error = Malformed;

    fn try_from(request: JoinRequest) -> Result<Self, Malformed> {
        check_name(&request.name).map_err(|error| Malformed(error.to_string()))?;
        let numbers_fit = (1..=MAX_THREADS).contains(&request.threads) && i64::try_from(request.nps).is_ok();
        let Some(core) = request.core.filter(|core| numbers_fit && is_short_line(&core.version)) else {
            let rule = format!("a worker names itself and its engine core, and has 1 to {MAX_THREADS} threads");
            return Err(Malformed(rule));
        };
        let names = || request.cpu_features.iter().chain(&request.systems).chain([&request.cpu]);
        if names().count() > MAX_OFFERED_NAMES || !names().all(|name| is_short_line(name)) {
            return Err(Malformed(format!("a worker offers at most {MAX_OFFERED_NAMES} short names")));
        }
        if request.only_runs.len() > MAX_CHOSEN_RUNS {
            return Err(Malformed(format!("a worker serves all runs, or at most {MAX_CHOSEN_RUNS} chosen ones")));
        }
        Ok(Self {
            worker: request.worker,
            name: request.name,
            threads: request.threads,
            nps: request.nps,
            core: model::Core { version: core.version, signature: core.signature },
            allow_engines: request.allow_engines,
            syzygy_pieces: request.syzygy_pieces,
            only_runs: request.only_runs,
            cpu_features: request.cpu_features,
            systems: request.systems,
            cpu: request.cpu,
            refuses_timed_games: request.refuses_timed_games,
        })
    }
}
