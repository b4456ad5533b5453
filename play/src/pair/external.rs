//! A UCI engine as a player: kept alive between games, and replaced after a fault.

use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use opposition_core::Colour;
use opposition_model::{Fault, Player, Score, Setting, Tuned};

use crate::PlayerFiles;
use crate::budget::Budget;
use crate::uci::{
    CHESS960_OPTION, Engine, EngineError, Go, Launch, SearchReport, THREADS, Wait, asks_for_one_thread, patience,
};

const NETWORK_OPTION: &str = "EvalFile";

/// The watchdog assumes that an engine searches at least this fast.
const SLOWEST_NPS: f64 = 10_000.0;
/// An engine that keeps talking gets this many times as long as a silent one.
const TALKING_FACTOR: u32 = 10;

/// All that decides how an engine is started, and what it is sent.
#[derive(Clone)]
pub(crate) struct ExternalSetup {
    pub player: Player,
    /// Its program gives way to [`PlayerFiles::program_to_start`].
    pub launch: Launch,
    pub files: PlayerFiles,
    pub tuned: Vec<Tuned>,
    pub chess960: bool,
}

impl ExternalSetup {
    /// Whether every game gets a new process.
    pub(crate) fn restarts(&self) -> bool {
        self.player.uci().is_some_and(|uci| uci.restart)
    }

    fn launch(&self) -> Launch {
        let program = self.files.program_to_start().unwrap_or(&self.launch.program);
        Launch { program: program.to_owned(), ..self.launch.clone() }
    }

    /// A score that the engine gave, as UCI means it.
    pub(crate) fn movers_score(&self, score: Score, mover: Colour) -> Score {
        let Some(uci) = self.player.uci().filter(|_| mover == Colour::Black) else { return score };
        match score {
            Score::Centipawns(score) if uci.centipawns_from_white => Score::Centipawns(score.saturating_neg()),
            Score::MateIn(moves) if uci.mates_from_white => Score::MateIn(moves.saturating_neg()),
            _ => score,
        }
    }

    /// The player's own settings, and those that its network and the book call for.
    fn settings(&self) -> Vec<Setting> {
        let mut settings = self.player.options.clone();
        // A git build has had its network compiled in.
        if let Some(network) = self.files.network.as_ref().filter(|_| self.player.git().is_none()) {
            let path = std::path::absolute(network).unwrap_or_else(|_| network.clone());
            settings.push(Setting::new(NETWORK_OPTION, path.display().to_string()));
        }
        if self.chess960 {
            settings.push(Setting::new(CHESS960_OPTION, "true"));
        }
        settings
    }
}

pub(crate) struct ExternalPlayer {
    pub setup: ExternalSetup,
    pub patience: Duration,
    /// The last `bestmove` line that came unasked and was dropped.
    pub stray_move: Option<String>,
    settings: Vec<Setting>,
    engine: Option<Engine>,
    /// It has answered the `isready` of its next search already.
    is_ready: bool,
}

impl ExternalPlayer {
    /// Takes over `engine` if one has been started already. Otherwise it starts one when it first needs it.
    pub(crate) fn new(setup: ExternalSetup, engine: Option<Engine>) -> Self {
        Self { settings: setup.settings(), setup, patience: patience(), stray_move: None, engine, is_ready: false }
    }

    /// Checks that the engine starts and has every option that the games will set.
    pub(crate) fn try_out(&mut self, stop: &AtomicBool) -> Result<(), EngineError> {
        self.configure(stop)?;
        let engine = self.engine.as_mut().expect("it has just been configured");
        for parameter in &self.setup.tuned {
            engine.identity().require(&parameter.name)?;
        }
        engine.synchronise_within(self.patience, stop)
    }

    /// Sets every option again, since an engine may have changed or lost one. No `values` leaves the tuned ones alone.
    pub(crate) fn new_game(&mut self, values: &[f64], stop: &AtomicBool) -> Result<(), EngineError> {
        self.configure(stop)?;
        let engine = self.engine.as_mut().expect("it has just been configured");
        for (parameter, &value) in self.setup.tuned.iter().zip(values) {
            engine.set_option(&parameter.name, &parameter.text_of(value))?;
        }
        engine.new_game_within(self.patience, stop)
    }

    /// Starts the engine if need be, and queues its fixed settings.
    fn configure(&mut self, stop: &AtomicBool) -> Result<(), EngineError> {
        let engine = match self.engine.take() {
            Some(engine) => engine,
            None => Engine::launch_within(&self.setup.launch(), self.patience, stop)?,
        };
        let engine = self.engine.insert(engine);
        engine.forget_commands();
        let mut options: Vec<(&str, &str)> = engine.handshake().fair_values();
        options.retain(|(name, _)| !self.settings.iter().any(|setting| setting.name.eq_ignore_ascii_case(name)));
        options.extend(self.settings.iter().map(|setting| (setting.name.as_str(), setting.value.as_str())));
        options.retain(|(name, value)| !asks_for_one_thread(name, value) || engine.identity().option(name).is_some());
        // `Threads` goes first, since engines size other things by it, such as the clearing of the hash table.
        options.sort_by_key(|(name, _)| !name.eq_ignore_ascii_case(THREADS));
        options.into_iter().try_for_each(|(name, value)| engine.set_option(name, value))
    }

    pub(crate) fn end_game(&mut self) {
        if self.setup.restarts() {
            self.quit();
        }
    }

    fn quit(&mut self) {
        if let Some(engine) = self.engine.take() {
            engine.quit();
        }
    }

    /// Kills the engine, so that nothing it still says can be taken for a move of another game.
    pub(crate) fn discard(&mut self) {
        self.engine = None;
        self.is_ready = false;
    }

    pub(crate) fn process_id(&self) -> Option<u32> {
        self.engine.as_ref().map(Engine::process_id)
    }

    /// Whether its fault may be the work of a signal. An engine that has died while it started leaves no status.
    pub(crate) fn may_have_been_told_to_end(&mut self) -> bool {
        self.engine.as_mut().is_none_or(Engine::seems_told_to_end)
    }

    /// Notes what its author needs to repeat a fault. Call it before [`ExternalPlayer::discard`].
    pub(crate) fn describe_fault(&mut self, fault: &mut Fault) {
        fault.start_command = self.setup.launch().shell_line();
        match &mut self.engine {
            Some(engine) => {
                fault.standard_error = engine.standard_error();
                fault.commands = engine.commands();
            }
            None => fault.commands = "uci\n".to_owned(),
        }
    }

    /// How long a move may take: by the clock if there is one, else by the watchdog.
    pub(crate) fn wait_for<'a>(&self, budget: &Budget, stop: &'a AtomicBool) -> Wait<'a> {
        if let Some(allowance) = budget.allowance() {
            return Wait::at_most(allowance, stop);
        }
        let by_nodes = budget.nodes.map(|nodes| nodes as f64);
        let by_depth = budget.depth.map(|depth| 10.0 * f64::from(1u32 << depth.min(25)));
        let nodes = by_nodes.into_iter().chain(by_depth).fold(1e10, f64::min);
        let silence = self.patience + Duration::from_secs_f64(nodes / SLOWEST_NPS);
        Wait { deadline: Instant::now() + TALKING_FACTOR * silence, silence, stop }
    }

    /// Has the `isready` of the next search answered now, so that the search's clock does not run meanwhile.
    pub(crate) fn await_ready(&mut self, stop: &AtomicBool) -> Result<(), EngineError> {
        let engine = self.engine.as_mut().expect("a game has begun");
        if let Some(stray_move) = engine.await_ready(self.patience, stop)? {
            self.stray_move = Some(stray_move);
        }
        self.is_ready = true;
        Ok(())
    }

    /// Searches the position that the `position` command sets up. See [`Engine::watch_search`] for `seen_enough`.
    pub(crate) fn search(
        &mut self,
        position: &str,
        go: Go,
        wait: Wait,
        seen_enough: impl FnMut(&SearchReport) -> bool,
    ) -> Result<SearchReport, EngineError> {
        let engine = self.engine.as_mut().expect("a game has begun");
        // What comes before `readyok` belongs to an earlier search. All three commands go out together, so the engine
        // does not wait for us in between.
        let is_ready = std::mem::take(&mut self.is_ready);
        if !is_ready {
            engine.send("isready");
        }
        engine.send(position);
        engine.send(go);
        if !is_ready && let Some(stray_move) = engine.skip_to_ready(wait)? {
            self.stray_move = Some(stray_move);
        }
        engine.watch_search(wait, seen_enough)
    }
}

impl Drop for ExternalPlayer {
    fn drop(&mut self) {
        self.quit();
    }
}
