//! What a game needs from a player of either kind.

use std::sync::atomic::AtomicBool;
use std::time::Duration;

use opposition_core::{Board, Colour, Game, Move};
use opposition_proto::Termination;

use super::builtin::BuiltinPlayer;
use super::clock::Budget;
use super::external::{ExternalPlayer, Go};
use super::policy::PolicyPlayer;
use crate::error::one_line;
use crate::uci::{EngineError, Score};

const MAX_FAULT_BYTES: usize = 200;

pub(super) enum Player {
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

    pub fn late(allowance: Duration) -> Self {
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

/// The `position` command of a game so far, which grows by a move at a time.
pub(crate) struct PositionCommand {
    text: String,
    board: Board,
    plies: usize,
    chess960: bool,
}

impl PositionCommand {
    pub fn new(opening: &Board, chess960: bool) -> Self {
        Self { text: String::new(), board: *opening, plies: 0, chess960 }
    }

    pub fn catch_up(&mut self, game: &Game) -> &str {
        if self.text.is_empty() {
            self.text = format!("position fen {}", self.board.fen());
        }
        for &played in &game.moves()[self.plies..] {
            self.text.push_str(if self.plies == 0 { " moves " } else { " " });
            self.text.push_str(&self.board.uci(played, self.chess960));
            self.board = self.board.play(played);
            self.plies += 1;
        }
        &self.text
    }
}

impl Player {
    pub fn think(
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
        let go = Go { own, opponent, white_to_move: board.side_to_move() == Colour::White };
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
        Ok(Reply { best, score: report.score, depth: report.depth })
    }

    pub fn end_game(&mut self, misbehaved: bool) {
        match self {
            Self::Builtin(_) | Self::Policy(_) => {}
            Self::External(external) if misbehaved => external.discard(),
            Self::External(external) => external.end_game(),
        }
    }
}
