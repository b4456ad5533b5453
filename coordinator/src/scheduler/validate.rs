//! Checks what workers send, before any of it is used.

use opposition_core::Board;
use opposition_proto::pair::Opening;
use opposition_proto::{GameResult, Offer, PairDetails, PairResult, Termination, check_name};

use super::changes::Play;
use super::{PackedPair, Rejection};

const MAX_THREADS: u32 = 4096;
const MAX_TEXT_BYTES: usize = 200;
const MAX_REASON_CHARS: usize = 2000;
/// The fifty-move rule ends every game before this.
const MAX_PLIES: u32 = 20_000;
/// Twice what workers cut them to, so that the marks of a cut always fit.
const MAX_FAULT_LOG_BYTES: usize = 600 << 10;
const MAX_BUILD_LOG_BYTES: usize = 2 << 20;
const MAX_OFFERED_NAMES: usize = 1024;
const MAX_WARNINGS_OF_A_PAIR: usize = 16;

pub(super) fn offer(offer: &Offer) -> Result<(), Rejection> {
    let malformed = || {
        Rejection::Malformed(format!("a worker names itself and its engine core, and has 1 to {MAX_THREADS} threads"))
    };
    let introduction = offer.introduction.as_ref().ok_or_else(malformed)?;
    check_name(&introduction.name).map_err(|error| Rejection::Malformed(error.to_string()))?;
    let has_core = introduction.core.as_ref().is_some_and(|core| is_short_line(&core.version));
    if !has_core || !(1..=MAX_THREADS).contains(&introduction.threads) || i64::try_from(introduction.nps).is_err() {
        return Err(malformed());
    }
    let names = offer.arbiters.len() + offer.features.len() + offer.built_in_benches.len();
    if names > MAX_OFFERED_NAMES || !offer.features.iter().all(|feature| is_short_line(feature)) {
        return Err(Rejection::Malformed(format!("a worker offers at most {MAX_OFFERED_NAMES} short names")));
    }
    Ok(())
}

pub(super) fn play(Play { result, details, .. }: &Play, work: &PackedPair) -> Result<(), Rejection> {
    if is_result_of(work, result) && details.as_ref().is_none_or(|details| are_details_of(work, result, details)) {
        return Ok(());
    }
    Err(Rejection::Malformed(format!("the result of pair {} is malformed", result.number)))
}

fn is_result_of(work: &PackedPair, result: &PairResult) -> bool {
    let has_opening = match &work.opening {
        Some(Opening::Fen(fen)) => result.opening == *fen,
        _ => is_short_line(&result.opening) && Board::from_fen(&result.opening).is_ok(),
    };
    has_opening && result.games().filter(|game| is_possible(game)).count() == 2
}

fn are_details_of(work: &PackedPair, result: &PairResult, details: &PairDetails) -> bool {
    let is_same_pair = |with_moves: &PairResult| {
        with_moves.number == result.number && is_result_of(work, with_moves) && with_moves.ends_like(result)
    };
    let logs_fit = details.faults.iter().all(|fault| {
        fault.standard_error.len() + fault.start_command.len() + fault.commands.len() <= MAX_FAULT_LOG_BYTES
    });
    details.clock_scale.is_finite()
        && details.faults.len() <= 2
        && logs_fit
        && details.faulty_pair.as_ref().is_none_or(is_same_pair)
        && details.warnings.len() <= MAX_WARNINGS_OF_A_PAIR
        && details.warnings.iter().all(|warning| is_short_line(warning))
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

/// A build's output, within the size that is stored.
pub(super) fn log(mut text: String) -> String {
    text.truncate(text.floor_char_boundary(MAX_BUILD_LOG_BYTES));
    text
}
