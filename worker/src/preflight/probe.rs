//! Short stretches of play by the engine under test, set up just as in its games.

use std::path::Path;
use std::time::{Duration, Instant};

use opposition_core::{Colour, Game, openings};
use opposition_proto::player::Engine;
use opposition_proto::{Limit, Player, Tuned, Uci};

use super::{PreflightError, Range};
use crate::PlayerFiles;
use crate::play::{Budget, ExternalPlayer, Go, PositionCommand};
use crate::uci::{EngineError, NEVER_STOP, SearchReport, Wait};

const OPENING_SEED: u64 = 0x5eed;

pub(super) struct Subject<'a> {
    pub name: &'a str,
    pub program: &'a Path,
    pub network: Option<&'a Path>,
    pub player: &'a Player,
    pub parameters: &'a [Range],
    pub chess960: bool,
}

impl Subject<'_> {
    /// A process of its own, started when it is first needed.
    pub fn engine(&self) -> Probe<'_> {
        self.probe(&self.uci())
    }

    /// A new process for every game, whatever the player asks for.
    pub fn restarting_engine(&self) -> Probe<'_> {
        self.probe(&Uci { restart: true, ..self.uci() })
    }

    pub fn uci(&self) -> Uci {
        match &self.player.engine {
            Some(Engine::Uci(uci)) => uci.clone(),
            _ => Uci::default(),
        }
    }

    fn probe(&self, uci: &Uci) -> Probe<'_> {
        let tuned: Vec<_> =
            self.parameters.iter().map(|range| Tuned { name: range.name.clone(), integer: range.integer }).collect();
        let files = PlayerFiles::new(Some(self.program), self.network);
        Probe {
            subject: self,
            player: ExternalPlayer::new(self.player, uci, &files, &tuned, self.chess960),
            game: None,
        }
    }

    pub fn values(&self, pick: impl Fn(&Range) -> f64) -> Vec<f64> {
        self.parameters.iter().map(pick).collect()
    }
}

/// Why a probe gave no move.
#[derive(Debug, thiserror::Error)]
pub(super) enum Mishap {
    #[error(transparent)]
    Engine(#[from] EngineError),
    #[error("played the illegal move `{played:.20}` in {fen}")]
    IllegalMove { played: String, fen: String },
}

pub(super) struct Search {
    pub report: SearchReport,
    pub time: Duration,
}

pub(super) struct Probe<'a> {
    pub subject: &'a Subject<'a>,
    player: ExternalPlayer,
    game: Option<(Game, PositionCommand)>,
}

impl Probe<'_> {
    pub fn try_out(&mut self) -> Result<(), PreflightError> {
        self.player.try_out(&NEVER_STOP).map_err(|error| {
            PreflightError::new(match error {
                EngineError::Option(message) => message,
                error => format!("{} {error} once its options were set; check their values", self.subject.name),
            })
        })
    }

    pub fn patience(&self) -> Duration {
        self.player.patience
    }

    pub fn new_game(&mut self, opening: u64, values: &[f64]) -> Result<(), Mishap> {
        self.player.end_game();
        self.game = None;
        self.player.new_game(values, &NEVER_STOP).inspect_err(|_| self.player.discard())?;
        let board = openings::generate(OPENING_SEED, opening);
        self.game = Some((Game::new(board), PositionCommand::new(&board, self.subject.chess960)));
        Ok(())
    }

    /// Plays the engine's next move, or returns `None` if the game is over.
    ///
    /// A search that `gives_up` on comes back without a best move, and ends the game.
    pub fn play(
        &mut self,
        limit: &Limit,
        timeout: Duration,
        mut gives_up: impl FnMut(&SearchReport) -> bool,
    ) -> Result<Option<Search>, Mishap> {
        let Some((mut game, mut position)) = self.game.take().filter(|(game, _)| game.ending().is_none()) else {
            return Ok(None);
        };
        let budget = &Budget::new(limit, 0, 1.0);
        let go = Go { own: budget, opponent: budget, white_to_move: game.board().side_to_move() == Colour::White };
        let (started, mut gave_up) = (Instant::now(), false);
        let watch = |report: &SearchReport| {
            gave_up = gives_up(report);
            gave_up
        };
        let report = self.player.search(position.catch_up(&game), go, Wait::at_most(timeout, &NEVER_STOP), watch);
        let (report, time) = (report.inspect_err(|_| self.player.discard())?, started.elapsed());
        if gave_up {
            self.player.discard();
        } else if let Some(best) = game.board().parse_uci(&report.best_move) {
            game.play(best);
            self.game = Some((game, position));
        } else {
            self.player.discard();
            return Err(Mishap::IllegalMove { played: report.best_move, fen: game.board().fen() });
        }
        Ok(Some(Search { report, time }))
    }
}
