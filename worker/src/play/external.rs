//! A UCI engine as a player: kept alive between games, and replaced after a fault.

use std::fmt;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use opposition_proto::uci::Source;
use opposition_proto::{Player, Rules, Setting, Tuned, Uci};

use super::PlayerFiles;
use super::clock::{Budget, Clock};
use crate::uci::{Engine, EngineError, Identity, OptionKind, SearchReport, Wait};

const THREADS: &str = "Threads";
const NETWORK_OPTION: &str = "EvalFile";
const CHESS960_OPTION: &str = "UCI_Chess960";

/// The watchdog assumes that an engine searches at least this fast.
const SLOWEST_NPS: f64 = 10_000.0;
/// An engine that keeps talking gets this many times as long as a silent one.
const TALKING_FACTOR: u32 = 10;

/// The cores that a pair takes: only one side thinks at a time.
pub(crate) fn cores_needed(rules: &Rules) -> usize {
    rules.first.iter().chain(&rules.second).map(threads).max().unwrap_or(1)
}

pub(crate) fn threads(player: &Player) -> usize {
    let setting = player.settings.iter().rfind(|setting| setting.name.eq_ignore_ascii_case(THREADS));
    setting.and_then(|setting| setting.value.trim().parse().ok()).unwrap_or(1).max(1)
}

pub(crate) struct ExternalPlayer {
    files: PlayerFiles,
    settings: Vec<Setting>,
    tuned: Vec<Tuned>,
    restart: bool,
    pub patience: Duration,
    engine: Option<Engine>,
}

impl ExternalPlayer {
    pub fn new(player: &Player, uci: &Uci, files: &PlayerFiles, tuned: &[Tuned], chess960: bool) -> Self {
        let mut settings = player.settings.clone();
        // A git build has had its network compiled in.
        if let Some(network) = files.network.as_ref().filter(|_| !matches!(uci.source, Some(Source::Git(_)))) {
            let path = std::path::absolute(network).unwrap_or_else(|_| network.clone());
            settings.push(Setting { name: NETWORK_OPTION.to_owned(), value: path.display().to_string() });
        }
        if chess960 {
            settings.push(Setting { name: CHESS960_OPTION.to_owned(), value: "true".to_owned() });
        }
        let patience = crate::uci::patience();
        Self { files: files.clone(), settings, tuned: tuned.to_vec(), restart: uci.restart, patience, engine: None }
    }

    /// Starts the engine if need be, and queues its settings.
    pub fn configure(&mut self, stop: &AtomicBool) -> Result<&mut Engine, EngineError> {
        let engine = match self.engine.take() {
            Some(engine) => engine,
            None => {
                let missing = || EngineError::Start(std::io::Error::other("its program was not given"));
                Engine::start_within(self.files.program_to_start().ok_or_else(missing)?, self.patience, stop)?
            }
        };
        let engine = self.engine.insert(engine);
        let is_unset = |name: &str| !self.settings.iter().any(|setting| setting.name.eq_ignore_ascii_case(name));
        let mut options: Vec<_> = match_defaults(engine.identity()).filter(|(name, _)| is_unset(name)).collect();
        options.extend(self.settings.iter().map(|setting| (setting.name.as_str(), setting.value.as_str())));
        // Engines size other things, such as the clearing of the hash table, by their threads.
        options.sort_by_key(|(name, _)| !name.eq_ignore_ascii_case(THREADS));
        options.into_iter().try_for_each(|(name, value)| engine.set_option(name, value))?;
        Ok(engine)
    }

    /// Checks that the engine starts and has every option that the games will set.
    pub fn try_out(&mut self, stop: &AtomicBool) -> Result<(), EngineError> {
        let (tuned, patience) = (self.tuned.clone(), self.patience);
        let engine = self.configure(stop)?;
        for parameter in &tuned {
            engine.identity().require(&parameter.name).map_err(EngineError::Option)?;
        }
        engine.synchronise_within(patience, stop)
    }

    /// Sets every option again, since an engine may have changed or lost one. No `values` leaves the tuned ones alone.
    pub fn new_game(&mut self, values: &[f64], stop: &AtomicBool) -> Result<(), EngineError> {
        self.configure(stop)?;
        let engine = self.engine.as_mut().expect("it has just been configured");
        for (parameter, &value) in self.tuned.iter().zip(values) {
            let text = if parameter.integer { (value.round() as i64).to_string() } else { value.to_string() };
            engine.set_option(&parameter.name, &text)?;
        }
        engine.send("ucinewgame");
        engine.synchronise_within(self.patience, stop)
    }

    pub fn end_game(&mut self) {
        if self.restart
            && let Some(engine) = self.engine.take()
        {
            engine.quit();
        }
    }

    /// Kills the engine, so that nothing it still says can be taken for a move of another game.
    pub fn discard(&mut self) {
        self.engine = None;
    }

    /// How long a move may take: by the clock if there is one, else by the watchdog.
    pub fn wait_for<'a>(&self, budget: &Budget, stop: &'a AtomicBool) -> Wait<'a> {
        if let Some(allowance) = budget.allowance() {
            return Wait::at_most(allowance, stop);
        }
        let by_nodes = (budget.nodes > 0).then_some(budget.nodes as f64);
        let by_depth = (budget.depth > 0).then(|| 10.0 * f64::from(1u32 << budget.depth.min(25)));
        let nodes = by_nodes.into_iter().chain(by_depth).fold(1e10, f64::min);
        let silence = self.patience + Duration::from_secs_f64(nodes / SLOWEST_NPS);
        Wait { deadline: Instant::now() + TALKING_FACTOR * silence, silence, stop }
    }

    /// Searches the position that the `position` command sets up. See [`Engine::watch_search`] for `seen_enough`.
    pub fn search(
        &mut self,
        position: &str,
        go: Go,
        wait: Wait,
        seen_enough: impl FnMut(&SearchReport) -> bool,
    ) -> Result<SearchReport, EngineError> {
        let engine = self.engine.as_mut().expect("a game has begun");
        engine.send(position);
        engine.send(go);
        engine.watch_search(wait, seen_enough)
    }
}

impl Drop for ExternalPlayer {
    fn drop(&mut self) {
        if let Some(engine) = self.engine.take() {
            engine.quit();
        }
    }
}

/// The options whose defaults would make a match unfair. Others are left alone, since setting `Threads` is slow.
fn match_defaults<'a>(identity: &Identity) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
    let is_unfair = |name| match identity.option(name).map(|option| &option.kind) {
        Some(OptionKind::Spin { default, min, max }) => name == THREADS && *default != 1 && (*min..=*max).contains(&1),
        Some(OptionKind::Check { default }) => name != THREADS && *default,
        _ => false,
    };
    let defaults = [(THREADS, "1"), ("OwnBook", "false"), ("Ponder", "false")];
    defaults.map(|(name, value)| is_unfair(name).then_some((name, value))).into_iter().flatten()
}

/// The `go` command.
pub(crate) struct Go<'a> {
    pub own: &'a Budget,
    pub opponent: &'a Budget,
    pub white_to_move: bool,
}

impl fmt::Display for Go<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // To many engines, no time means no limit.
        let milliseconds = |time: Duration| time.as_millis().max(1);
        f.write_str("go")?;
        if self.own.nodes > 0 {
            write!(f, " nodes {}", self.own.nodes)?;
        }
        if self.own.depth > 0 {
            write!(f, " depth {}", self.own.depth)?;
        }
        if let Some(time) = self.own.move_time {
            write!(f, " movetime {}", milliseconds(time))?;
        }
        let Some(own) = self.own.clock else { return Ok(()) };
        let opponent = self.opponent.clock.unwrap_or(own);
        let [white, black]: [Clock; 2] = if self.white_to_move { [own, opponent] } else { [opponent, own] };
        write!(f, " wtime {} btime {}", milliseconds(white.remaining), milliseconds(black.remaining))?;
        if !(white.increment + black.increment).is_zero() {
            write!(f, " winc {} binc {}", white.increment.as_millis(), black.increment.as_millis())?;
        }
        if own.moves_to_go > 0 {
            write!(f, " movestogo {}", own.moves_to_go)?;
        }
        Ok(())
    }
}
