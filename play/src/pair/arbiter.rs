//! One game, from the opening to the verdict.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use opposition_core::syzygy::Wdl;
use opposition_core::{Board, Ending, Game, Tablebases};
use opposition_model::{Fault, PlayedMove, Rules, Termination};

use super::adjudication::{Adjudicator, ScoredMove};
use super::seated::{Failure, Seated};
use crate::budget::Budget;
use crate::uci::PositionCommand;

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
    pub fault: Option<Box<Fault>>,
}

impl Verdict {
    fn by_rule(loser: Option<usize>, termination: Termination) -> Self {
        Self { loser, termination, fault: None }
    }

    /// `None` if the game was broken off.
    pub(crate) fn after(failure: Failure, player: usize) -> Option<Self> {
        match failure {
            Failure::Fault(termination, summary) => {
                let fault = Box::new(Fault { summary, ..Fault::default() });
                Some(Self { loser: Some(player), termination, fault: Some(fault) })
            }
            Failure::Stopped => None,
        }
    }
}

impl<'a> Arbiter<'a> {
    pub(crate) fn new(
        rules: &Rules,
        tablebases: Option<&'a Tablebases>,
        opening: &Board,
        white: usize,
        budgets: [Budget; 2],
    ) -> Self {
        Self {
            game: Game::new(*opening),
            turn: white ^ opening.side_to_move().index(),
            budgets,
            position: PositionCommand::new(opening, rules.chess960),
            adjudicator: Adjudicator::new(&rules.adjudication),
            tablebases: tablebases.zip(rules.adjudication.syzygy_pieces),
            record: Vec::new(),
        }
    }

    /// `None` if the game was broken off.
    pub(crate) fn play(&mut self, players: &mut [Seated; 2], stop: &AtomicBool) -> Option<Verdict> {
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

    pub(crate) fn into_result(self, verdict: Verdict) -> opposition_model::Game {
        opposition_model::Game {
            score: verdict.loser.map_or(1, |loser| 2 * loser as u8),
            termination: verdict.termination,
            fault: verdict.fault,
            plies: self.game.moves().len() as u32,
            moves: self.record,
        }
    }

    /// Returns the verdict that the scores call for, if any.
    fn play_move(&mut self, player: &mut Seated, stop: &AtomicBool) -> Result<Option<Verdict>, Failure> {
        if stop.load(Ordering::Relaxed) {
            return Err(Failure::Stopped);
        }
        let mover = self.turn;
        player.get_ready(&self.budgets[mover], stop)?;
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
        self.record.push(PlayedMove {
            bits: reply.best.to_bits().into(),
            score: reply.score,
            depth: reply.depth,
            time_ms: time.as_millis().try_into().unwrap_or(u32::MAX),
        });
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
