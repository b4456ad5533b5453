//! Checks what workers send, before any of it is used.

use opposition_core::Board;
use opposition_proto::pair::Opening;
use opposition_proto::{GameResult, JoinRequest, Pair, PairResult, Termination};
use tonic::Status;

use crate::spec::check_name;

const MAX_THREADS: u32 = 4096;
const MAX_TEXT_BYTES: usize = 200;
const MAX_REASON_CHARS: usize = 2000;
/// The fifty-move rule ends every game before this.
const MAX_PLIES: u32 = 20_000;

pub(super) fn introduction(introduction: &JoinRequest) -> Result<(), Status> {
    check_name(&introduction.name).map_err(|error| Status::invalid_argument(error.to_string()))?;
    let has_core = introduction.core.as_ref().is_some_and(|core| is_short_line(&core.version));
    if has_core && (1..=MAX_THREADS).contains(&introduction.threads) && i64::try_from(introduction.nps).is_ok() {
        return Ok(());
    }
    Err(Status::invalid_argument(format!("a worker names its engine core and has 1 to {MAX_THREADS} threads")))
}

pub(super) fn result(result: &PairResult, work: &Pair) -> Result<(), Status> {
    let has_opening = match &work.opening {
        Some(Opening::Fen(fen)) => result.opening == *fen,
        _ => is_short_line(&result.opening) && Board::from_fen(&result.opening).is_ok(),
    };
    if has_opening && result.games().filter(|game| is_possible(game)).count() == 2 {
        return Ok(());
    }
    Err(Status::invalid_argument(format!("the result of pair {} is malformed", result.number)))
}

fn is_possible(game: &GameResult) -> bool {
    let is_drawn = game.score == 1;
    let ending_fits = match game.termination() {
        Termination::Unspecified => false,
        Termination::Tablebase => true,
        Termination::Stalemate
        | Termination::Repetition
        | Termination::FiftyMoves
        | Termination::InsufficientMaterial
        | Termination::DrawRule => is_drawn,
        _ => !is_drawn,
    };
    let has_possible_length = game.plies <= MAX_PLIES && game.moves.len() <= game.plies as usize;
    game.score <= 2 && ending_fits && has_possible_length && is_short_line(&game.fault)
}

fn is_short_line(text: &str) -> bool {
    text.len() <= MAX_TEXT_BYTES && !text.contains(char::is_control)
}

/// A worker's own words, made fit for a status line.
pub(super) fn reason(text: &str) -> String {
    text.chars().take(MAX_REASON_CHARS).map(|c| if c.is_control() { ' ' } else { c }).collect()
}
