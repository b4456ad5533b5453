//! One game, from the opening to the verdict.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use opposition_core::syzygy::Wdl;
use opposition_core::{Board, Ending, Game, Tablebases};
use opposition_proto::{Adjudication, GameResult, PlayedMove, Termination, played_move};

use super::adjudication::{Adjudicator, ScoredMove};
use super::player::{Failure, Player, Reply};
use crate::budget::Budget;
use crate::revision::Revision;
use crate::uci::{PositionCommand, Score};

/// Runs one game.
pub(super) struct Arbiter<'a> {
    pub game: Game,
    /// The player to move.
    turn: usize,
    budgets: [Budget; 2],
    position: PositionCommand,
    adjudicator: Adjudicator,
    tablebases: Option<(&'a Tablebases, u32)>,
    record: Vec<PlayedMove>,
}

/// How a game ended.
pub(super) struct Verdict {
    pub loser: Option<usize>,
    pub termination: Termination,
    pub fault: String,
}

impl Verdict {
    fn by_rule(loser: Option<usize>, termination: Termination) -> Self {
        Self { loser, termination, fault: String::new() }
    }

    /// `None` if the game was broken off.
    pub fn after(failure: Failure, player: usize) -> Option<Self> {
        match failure {
            Failure::Fault(termination, fault) => Some(Self { loser: Some(player), termination, fault }),
            Failure::Stopped => None,
        }
    }
}

/// What all games of a run have in common.
pub(super) struct Conditions {
    pub adjudication: Adjudication,
    pub tablebases: Option<Tablebases>,
    pub chess960: bool,
    pub revision: Revision,
}

impl<'a> Arbiter<'a> {
    pub fn new(conditions: &'a Conditions, opening: &Board, white: usize, budgets: [Budget; 2]) -> Self {
        Self {
            game: Game::new(*opening),
            turn: white ^ opening.side_to_move().index(),
            budgets,
            position: PositionCommand::new(opening, conditions.chess960, conditions.revision),
            adjudicator: Adjudicator::new(&conditions.adjudication, conditions.revision),
            tablebases: conditions
                .tablebases
                .as_ref()
                .map(|tablebases| (tablebases, conditions.adjudication.syzygy_pieces)),
            record: Vec::new(),
        }
    }

    /// `None` if the game was broken off.
    pub fn play(&mut self, players: &mut [Player; 2], stop: &AtomicBool) -> Option<Verdict> {
        let mut by_scores = None;
        loop {
            if let Some(verdict) = self.by_the_rules().or_else(|| self.by_tablebase()).or(by_scores) {
                return Some(verdict);
            }
            match self.play_move(&mut players[self.turn], stop) {
                Ok(verdict) => by_scores = verdict,
                Err(failure) => return Verdict::after(failure, self.turn),
            }
        }
    }

    pub fn into_result(self, verdict: Verdict) -> GameResult {
        GameResult {
            score: verdict.loser.map_or(1, |loser| 2 * loser as u32),
            termination: verdict.termination.into(),
            fault: verdict.fault,
            plies: self.game.moves().len() as u32,
            moves: self.record,
        }
    }

    /// Returns the verdict that the scores call for, if any.
    fn play_move(&mut self, player: &mut Player, stop: &AtomicBool) -> Result<Option<Verdict>, Failure> {
        if stop.load(Ordering::Relaxed) {
            return Err(Failure::Stopped);
        }
        let mover = self.turn;
        let started = Instant::now();
        let reply =
            player.think(&self.game, &mut self.position, [&self.budgets[mover], &self.budgets[1 - mover]], stop)?;
        let time = started.elapsed();
        if let Some(allowance) = self.budgets[mover].allowance().filter(|&allowance| time > allowance) {
            return Err(Failure::late(allowance));
        }
        self.budgets[mover].spend(time);
        self.game.play(reply.best);
        self.turn = 1 - mover;
        self.record.push(played_move(&reply, time));
        let board = self.game.board();
        let termination = self.adjudicator.judge(ScoredMove {
            score: reply.score,
            halfmove_clock: board.halfmove_clock().into(),
            fullmove_number: board.fullmove_number().into(),
        });
        Ok(termination.map(|rule| Verdict::by_rule((rule == Termination::ResignRule).then_some(mover), rule)))
    }

    fn by_the_rules(&self) -> Option<Verdict> {
        Some(match self.game.ending()? {
            Ending::Checkmate => Verdict::by_rule(Some(self.turn), Termination::Checkmate),
            Ending::Stalemate => Verdict::by_rule(None, Termination::Stalemate),
            Ending::Repetition => Verdict::by_rule(None, Termination::Repetition),
            Ending::FiftyMoves => Verdict::by_rule(None, Termination::FiftyMoves),
            Ending::InsufficientMaterial => Verdict::by_rule(None, Termination::InsufficientMaterial),
        })
    }

    fn by_tablebase(&self) -> Option<Verdict> {
        let (tablebases, max_pieces) = self.tablebases?;
        let board = self.game.board();
        // The tables assume a fifty-move counter of zero.
        if board.halfmove_clock() > 0 || board.occupied().count() > max_pieces {
            return None;
        }
        let loser = match tablebases.probe(board)? {
            Wdl::Loss => Some(self.turn),
            Wdl::Draw => None,
            Wdl::Win => Some(1 - self.turn),
        };
        Some(Verdict::by_rule(loser, Termination::Tablebase))
    }
}

fn played_move(reply: &Reply, time: Duration) -> PlayedMove {
    PlayedMove {
        bits: reply.best.to_bits().into(),
        score: reply.score.map(|score| match score {
            Score::Centipawns(centipawns) => played_move::Score::Centipawns(centipawns),
            Score::MateIn(moves) => played_move::Score::MateIn(moves),
        }),
        depth: reply.depth,
        time_ms: time.as_millis().try_into().unwrap_or(u32::MAX),
    }
}
