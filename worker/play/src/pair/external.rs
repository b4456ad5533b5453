//! A UCI engine as a player: kept alive between games, and replaced after a fault.

use std::collections::HashMap;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use opposition_core::Colour;
use opposition_proto::{Fault, Player, PlayerTerms, Rules, Setting, Tuned, player};

use crate::PlayerFiles;
use crate::budget::Budget;
use crate::revision::Revision;
use crate::uci::{
    CHESS960_OPTION, Engine, EngineError, EngineLog, Go, Launch, Score, SearchReport, THREADS, Wait, is_from_git,
    patience,
};

const NETWORK_OPTION: &str = "EvalFile";

/// The watchdog assumes that an engine searches at least this fast.
const SLOWEST_NPS: f64 = 10_000.0;
/// An engine that keeps talking gets this many times as long as a silent one.
const TALKING_FACTOR: u32 = 10;

/// The cores that one game takes. Only one side thinks at a time, so this is the larger `Threads` of the two.
pub fn cores_per_game(rules: &Rules) -> u32 {
    rules.first.iter().chain(&rules.second).map(threads).max().unwrap_or(1)
}

pub(crate) fn threads(player: &Player) -> u32 {
    let setting = player.settings.iter().rfind(|setting| setting.name.eq_ignore_ascii_case(THREADS));
    setting.and_then(|setting| setting.value.trim().parse().ok()).unwrap_or(1).max(1)
}

/// Gives a UCI engine a new process for every game. Other players have none.
pub fn restart_for_every_game(player: &mut Player) {
    if let Some(player::Engine::Uci(uci)) = &mut player.engine {
        uci.restart = true;
    }
}

/// All that decides how an engine is started, and what it is sent.
#[derive(Clone)]
pub(crate) struct ExternalSetup {
    pub player: Player,
    pub terms: PlayerTerms,
    pub files: PlayerFiles,
    pub tuned: Vec<Tuned>,
    /// For each tuned `check` or `combo` option, the words that its values 0, 1 and so on stand for.
    pub choices: HashMap<String, Vec<String>>,
    pub chess960: bool,
    pub revision: Revision,
    pub log: Option<EngineLog>,
}

impl ExternalSetup {
    /// Whether every game gets a new process.
    pub fn restarts(&self) -> bool {
        matches!(&self.player.engine, Some(player::Engine::Uci(uci)) if uci.restart)
    }

    pub fn launch(&self) -> Option<Launch> {
        let launch = Launch::of_player(self.files.program_to_start()?, &self.player, &self.terms);
        Some(Launch { log: self.log.clone(), ..launch })
    }

    /// A score that the engine gave, as UCI means it.
    pub fn movers_score(&self, score: Score, mover: Colour) -> Score {
        match score {
            _ if mover == Colour::White => score,
            Score::Centipawns(score) if self.terms.centipawns_from_white => Score::Centipawns(score.saturating_neg()),
            Score::MateIn(moves) if self.terms.mates_from_white => Score::MateIn(moves.saturating_neg()),
            _ => score,
        }
    }

    pub fn text_of(&self, parameter: &Tuned, value: f64) -> String {
        match self.choices.get(&parameter.name).and_then(|words| words.get(value.round() as usize)) {
            Some(word) => word.clone(),
            None if parameter.integer => (value.round() as i64).to_string(),
            None => value.to_string(),
        }
    }

    /// The player's own settings, and those that its network and the book call for.
    fn settings(&self) -> Vec<Setting> {
        let mut settings = self.player.settings.clone();
        // A git build has had its network compiled in.
        if let Some(network) = self.files.network.as_ref().filter(|_| !is_from_git(&self.player)) {
            let path = std::path::absolute(network).unwrap_or_else(|_| network.clone());
            settings.push(Setting { name: NETWORK_OPTION.to_owned(), value: path.display().to_string() });
        }
        if self.chess960 {
            settings.push(Setting { name: CHESS960_OPTION.to_owned(), value: "true".to_owned() });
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
}

impl ExternalPlayer {
    /// Takes over `engine` if one has been started already. Otherwise it starts one when it first needs it.
    pub fn new(setup: ExternalSetup, engine: Option<Engine>) -> Self {
        Self { settings: setup.settings(), setup, patience: patience(), stray_move: None, engine }
    }

    /// Checks that the engine starts and has every option that the games will set.
    pub fn try_out(&mut self, stop: &AtomicBool) -> Result<(), EngineError> {
        self.configure(stop)?;
        let engine = self.engine.as_mut().expect("it has just been configured");
        for parameter in &self.setup.tuned {
            engine.identity().require(&parameter.name)?;
        }
        engine.synchronise_within(self.patience, stop)
    }

    /// Sets every option again, since an engine may have changed or lost one. No `values` leaves the tuned ones alone.
    pub fn new_game(&mut self, values: &[f64], stop: &AtomicBool) -> Result<(), EngineError> {
        self.configure(stop)?;
        let engine = self.engine.as_mut().expect("it has just been configured");
        for (parameter, &value) in self.setup.tuned.iter().zip(values) {
            engine.set_option(&parameter.name, &self.setup.text_of(parameter, value))?;
        }
        engine.new_game_within(self.patience, stop)
    }

    /// Starts the engine if need be, and queues its fixed settings.
    fn configure(&mut self, stop: &AtomicBool) -> Result<(), EngineError> {
        let engine = match self.engine.take() {
            Some(engine) => engine,
            None => {
                let missing = || EngineError::Start(std::io::Error::other("its program was not given"));
                Engine::launch_within(&self.setup.launch().ok_or_else(missing)?, self.patience, stop)?
            }
        };
        let engine = self.engine.insert(engine);
        engine.forget_commands();
        let mut options: Vec<(&str, &str)> = engine.handshake().fair_values(self.setup.revision);
        options.retain(|(name, _)| !self.settings.iter().any(|setting| setting.name.eq_ignore_ascii_case(name)));
        options.extend(self.settings.iter().map(|setting| (setting.name.as_str(), setting.value.as_str())));
        // `Threads` goes first, since engines size other things by it, such as the clearing of the hash table.
        options.sort_by_key(|(name, _)| !name.eq_ignore_ascii_case(THREADS));
        options.into_iter().try_for_each(|(name, value)| engine.set_option(name, value))
    }

    pub fn end_game(&mut self) {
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
    pub fn discard(&mut self) {
        self.engine = None;
    }

    /// Whether its fault may be the work of a signal. An engine that has died while it started leaves no status.
    pub fn may_have_been_told_to_end(&mut self) -> bool {
        self.engine.as_mut().is_none_or(Engine::seems_told_to_end)
    }

    /// Notes what its author needs to repeat a fault. Call it before [`ExternalPlayer::discard`].
    pub fn describe_fault(&mut self, fault: &mut Fault) {
        fault.start_command = self.setup.launch().map(|launch| launch.shell_line()).unwrap_or_default();
        match &mut self.engine {
            Some(engine) => {
                fault.standard_error = engine.standard_error();
                fault.commands = engine.commands();
            }
            None => fault.commands = "uci\n".to_owned(),
        }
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
        let drops_stray_moves = self.setup.revision.drops_stray_moves;
        // What comes before `readyok` belongs to an earlier search. All three commands go out together, so the engine
        // does not wait for us in between.
        if drops_stray_moves {
            engine.send("isready");
        }
        engine.send(position);
        engine.send(go);
        if drops_stray_moves && let Some(stray_move) = engine.skip_to_ready(wait)? {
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
