//! What a game needs from a player of any kind.

use std::sync::atomic::AtomicBool;
use std::time::Duration;

use opposition_core::{Game, Move};
use opposition_model::{Engine, Matchup, Refusal, Score, Termination};

use super::builtin::BuiltinPlayer;
use super::external::{ExternalPlayer, ExternalSetup};
use super::policy::PolicyPlayer;
use crate::PlayerFiles;
use crate::budget::Budget;
use crate::error::{one_line, refuse};
use crate::uci::{EngineError, EngineLog, Go, Launch, PositionCommand};

pub(super) const MAX_FAULT_BYTES: usize = 200;

/// A player that is ready to move.
pub(super) enum Seated {
    Builtin(Box<BuiltinPlayer>),
    Policy(Box<PolicyPlayer>),
    External(Box<ExternalPlayer>),
}

pub(super) struct Reply {
    pub best: Move,
    pub score: Option<Score>,
    pub depth: u32,
}

/// Why a player gave no move.
pub(super) enum Failure {
    /// It loses the game.
    Fault(Termination, String),
    /// We broke the game off.
    Stopped,
}

impl Failure {
    fn fault(termination: Termination, what: &str) -> Self {
        Self::Fault(termination, one_line(what, MAX_FAULT_BYTES))
    }

    pub(crate) fn late(allowance: Duration) -> Self {
        Self::fault(Termination::TimeLoss, &format!("did not move within its {} ms", allowance.as_millis()))
    }
}

impl From<EngineError> for Failure {
    fn from(error: EngineError) -> Self {
        let termination = match error {
            EngineError::Stopped => return Self::Stopped,
            EngineError::Start(_) | EngineError::Crash(_) | EngineError::Option(_) => Termination::Crash,
            EngineError::NoAnswer(_) | EngineError::Timeout => Termination::Hang,
            EngineError::Flood | EngineError::LongLine => Termination::Flood,
        };
        Self::fault(termination, &error.to_string())
    }
}

impl Seated {
    /// Seats the matchup's player at this `index`. A UCI engine is not started yet.
    pub(crate) fn new(
        matchup: &Matchup,
        index: usize,
        files: &PlayerFiles,
        log: Option<&EngineLog>,
    ) -> Result<Self, Refusal> {
        let player = &matchup.players[index];
        let limit = matchup.limits()[index];
        if !limit.is_given() {
            refuse!(Run, "{} has no limit; give it nodes, a depth or a clock", player.name);
        }
        Ok(match player.engine {
            Engine::Builtin { evaluator, .. } => {
                Self::Builtin(Box::new(BuiltinPlayer::new(player, evaluator, files, &matchup.tuned, &limit)?))
            }
            Engine::Policy { .. } => Self::Policy(Box::new(PolicyPlayer::new(files)?)),
            Engine::Uci(_) => {
                let Some(program) = files.program_to_start() else {
                    refuse!(Worker, "the program of {} is not on this machine; give its file", player.name)
                };
                let setup = ExternalSetup {
                    player: player.clone(),
                    launch: Launch { log: log.cloned(), ..Launch::of_player(program, player) },
                    files: files.clone(),
                    tuned: matchup.tuned.clone(),
                    chess960: matchup.rules.chess960,
                };
                Self::External(Box::new(ExternalPlayer::new(setup, None)))
            }
        })
    }

    /// Comes before the clock is started. Without a clock, `isready` goes out with the search, which is quicker.
    pub(crate) fn get_ready(&mut self, own: &Budget, stop: &AtomicBool) -> Result<(), Failure> {
        let Some(external) = self.external().filter(|_| own.allowance().is_some()) else { return Ok(()) };
        Ok(external.await_ready(stop)?)
    }

    pub(crate) fn think(
        &mut self,
        game: &Game,
        position: &mut PositionCommand,
        [own, opponent]: [&Budget; 2],
        stop: &AtomicBool,
    ) -> Result<Reply, Failure> {
        let external = match self {
            Self::Builtin(builtin) => return Ok(builtin.think(game, own)),
            Self::Policy(policy) => return Ok(policy.think(game)),
            Self::External(external) => external,
        };
        let board = game.board();
        let go = Go { own, opponent, mover: board.side_to_move() };
        let wait = external.wait_for(own, stop);
        let report = external.search(position.catch_up(game), go, wait, |_| false).map_err(|error| {
            match (error, own.allowance()) {
                (EngineError::Timeout, Some(allowance)) => Failure::late(allowance),
                (EngineError::Timeout, None) => {
                    Failure::fault(Termination::Hang, &format!("gave no move in {}", board.fen()))
                }
                (error, _) => error.into(),
            }
        })?;
        let Some(best) = board.parse_uci(&report.best_move) else {
            let what = format!("played `{:.20}` in {}", report.best_move, board.fen());
            return Err(Failure::fault(Termination::IllegalMove, &what));
        };
        let score = report.score.map(|score| external.setup.movers_score(score, board.side_to_move()));
        Ok(Reply { best, score, depth: report.depth })
    }

    pub(crate) fn external(&mut self) -> Option<&mut ExternalPlayer> {
        match self {
            Self::Builtin(_) | Self::Policy(_) => None,
            Self::External(external) => Some(external),
        }
    }
}
