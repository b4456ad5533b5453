//! Short stretches of play by the engine under test, set up just as in its games.

use std::time::{Duration, Instant};

use opposition_core::{Board, Game, openings};
use opposition_model::{Limit, Setting};

use super::Range;
use crate::budget::Budget;
use crate::os::NEVER_STOP;
use crate::pair::{ExternalPlayer, ExternalSetup};
use crate::uci::{Engine, EngineError, Go, Identity, PositionCommand, SearchReport, Wait};

const OPENING_SEED: u64 = 0x5eed;

pub(super) fn opening(index: u64) -> Board {
    openings::generate(OPENING_SEED, index)
}

/// The engine under test, with its part in the run.
#[derive(Clone)]
pub(super) struct Subject {
    pub identity: Identity,
    pub setup: ExternalSetup,
    pub limit: Limit,
    pub parameters: Vec<Range>,
}

impl Subject {
    pub(crate) fn name(&self) -> &str {
        &self.identity.name
    }

    pub(crate) fn values(&self, pick: impl Fn(&Range) -> f64) -> Vec<f64> {
        self.parameters.iter().map(pick).collect()
    }

    pub(crate) fn start_values(&self) -> Vec<f64> {
        self.values(|range| range.start)
    }

    pub(crate) fn parameter(&self, name: &str) -> Option<&Range> {
        self.parameters.iter().find(|range| range.name.eq_ignore_ascii_case(name))
    }

    /// An option at the default that the engine declares, if it could be tuned and the engine takes that value.
    pub(crate) fn default_of(&self, name: &str) -> Option<Setting> {
        let option = self.identity.option(name)?;
        let value = option.accept(&option.check_tunable().ok()?).ok().filter(|value| !value.is_empty())?;
        Some(Setting { name: option.name.clone(), value })
    }

    /// A new process that gets the fixed settings and then these, and no tuned values.
    pub(crate) fn probe_with(&self, settings: &[Setting]) -> Probe {
        let mut setup = ExternalSetup { tuned: Vec::new(), ..self.setup.clone() };
        setup.player.options.extend_from_slice(settings);
        Probe::new(setup)
    }
}

/// Why a probe gave no move.
#[derive(Debug, thiserror::Error)]
pub(super) enum ProbeFault {
    #[error(transparent)]
    Engine(#[from] EngineError),
    #[error("played the illegal move `{played:.20}` in {fen}")]
    IllegalMove { played: String, fen: String },
}

pub(super) struct Search {
    pub report: SearchReport,
    pub time: Duration,
}

/// One process of the engine, which plays both sides. After a fault, the next game starts another.
pub(super) struct Probe {
    player: ExternalPlayer,
    game: Option<(Game, PositionCommand)>,
    /// The process has begun a game, so a player that restarts needs a new one for the next.
    is_used: bool,
}

impl Probe {
    /// Its process starts when it is first needed.
    pub(crate) fn new(setup: ExternalSetup) -> Self {
        Self { player: ExternalPlayer::new(setup, None), game: None, is_used: false }
    }

    pub(crate) fn adopt(setup: ExternalSetup, engine: Engine) -> Self {
        Self { player: ExternalPlayer::new(setup, Some(engine)), game: None, is_used: false }
    }

    pub(crate) fn try_out(&mut self) -> Result<(), EngineError> {
        self.player.try_out(&NEVER_STOP)
    }

    pub(crate) fn patience(&self) -> Duration {
        self.player.patience
    }

    pub(crate) fn stray_move(&self) -> Option<&str> {
        self.player.stray_move.as_deref()
    }

    /// Ends the process, so that the next game has one without a past.
    pub(crate) fn restart(&mut self) {
        self.player.discard();
    }

    /// Follow it with [`Probe::set_up`].
    pub(crate) fn new_game(&mut self, values: &[f64]) -> Result<(), ProbeFault> {
        if self.is_used {
            self.player.end_game();
        }
        self.is_used = true;
        self.game = None;
        Ok(self.player.new_game(values, &NEVER_STOP).inspect_err(|_| self.player.discard())?)
    }

    /// Goes on from this position. The engine keeps what it has learnt since [`Probe::new_game`].
    pub(crate) fn set_up(&mut self, board: Board) {
        let setup = &self.player.setup;
        self.game = Some((Game::new(board), PositionCommand::new(&board, setup.chess960)));
    }

    /// Plays the engine's next move, or returns `None` if the game is over.
    pub(crate) fn play(&mut self, limit: &Limit) -> Result<Option<Search>, ProbeFault> {
        self.play_watched(limit, |_| false)
    }

    /// Like [`Probe::play`]. A search that `gives_up` on comes back without a best move, and kills the process.
    pub(crate) fn play_watched(
        &mut self,
        limit: &Limit,
        mut gives_up: impl FnMut(&SearchReport) -> bool,
    ) -> Result<Option<Search>, ProbeFault> {
        /// What a busy machine may add to a timed search.
        const TIME_TOLERANCE: Duration = Duration::from_secs(2);

        let Some((mut game, mut position)) = self.game.take().filter(|(game, _)| game.ending().is_none()) else {
            return Ok(None);
        };
        let budget = &Budget::unscaled(limit);
        let go = Go { own: budget, opponent: budget, mover: game.board().side_to_move() };
        let timeout = budget.allowance().map_or(self.patience(), |time| time + TIME_TOLERANCE);
        let started = Instant::now();
        let mut gave_up = false;
        let watch = |report: &SearchReport| {
            gave_up = gives_up(report);
            gave_up
        };
        let report = self.player.search(position.catch_up(&game), go, Wait::at_most(timeout, &NEVER_STOP), watch);
        let time = started.elapsed();
        let report = report.inspect_err(|_| self.player.discard())?;
        if gave_up {
            self.player.discard();
        } else if let Some(best) = game.board().parse_uci(&report.best_move) {
            game.play(best);
            self.game = Some((game, position));
        } else {
            self.player.discard();
            return Err(ProbeFault::IllegalMove { played: report.best_move, fen: game.board().fen() });
        }
        Ok(Some(Search { report, time }))
    }
}
