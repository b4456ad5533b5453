//! The results that a worker reports.

use opposition_model::{self as model, Fault, Game, Score, Termination};

use super::{Malformed, is_short_line};
use crate::{Clock, FaultLog, GameResult, Limit, PairDetails, PairResult, PlayedMove, played_move};

/// The fifty-move rule ends every game before this.
const MAX_PLIES: u32 = 20_000;
/// Twice what workers cut them to, so that the marks of a cut always fit.
const MAX_FAULT_LOG_BYTES: usize = 600 << 10;
const MAX_WARNINGS: usize = 16;

impl From<&model::PairResult> for PairResult {
    fn from(result: &model::PairResult) -> Self {
        Self { details: details_of(result), ..bare_result(result) }
    }
}

/// Without its details.
pub(crate) fn bare_result(result: &model::PairResult) -> PairResult {
    let [as_white, as_black] = result.games.each_ref().map(|game| Some(game.into()));
    let (number, digest) = (result.number, result.digest);
    PairResult { number, opening: result.opening.clone(), as_white, as_black, digest, details: None }
}

/// `None` for a pair without played limits, a fault or a warning.
pub(crate) fn details_of(result: &model::PairResult) -> Option<PairDetails> {
    let log_of = |(game, number): (&Game, u32)| {
        let Fault { standard_error, start_command, commands, .. } = *game.fault.clone()?;
        Some(FaultLog { game: number, standard_error, start_command, commands })
    };
    let details = PairDetails {
        faults: result.games.iter().zip(0..).filter_map(log_of).collect(),
        warnings: result.warnings.clone(),
        ..result.played_limits.map(details_with_limits).unwrap_or_default()
    };
    (details != PairDetails::default()).then_some(details)
}

pub(crate) fn details_with_limits([first, second]: [model::Limit; 2]) -> PairDetails {
    PairDetails { first_limit: Some(first.into()), second_limit: Some(second.into()), ..PairDetails::default() }
}

/// Checks all but whether the opening is the one that was asked for.
impl TryFrom<PairResult> for model::PairResult {
    type Error = Malformed;

    fn try_from(result: PairResult) -> Result<Self, Malformed> {
        let number = result.number;
        possible_result(result).ok_or_else(|| Malformed(format!("the result of pair {number} is malformed")))
    }
}

fn possible_result(result: PairResult) -> Option<model::PairResult> {
    let PairDetails { first_limit, second_limit, faults, warnings, .. } = result.details.unwrap_or_default();
    let warnings_fit = warnings.len() <= MAX_WARNINGS && warnings.iter().all(|warning| is_short_line(warning));
    if !warnings_fit || !is_short_line(&result.opening) {
        return None;
    }
    let mut games = [possible_game(result.as_white?)?, possible_game(result.as_black?)?];
    for FaultLog { game, standard_error, start_command, commands } in faults {
        if standard_error.len() + start_command.len() + commands.len() > MAX_FAULT_LOG_BYTES {
            return None;
        }
        let fault = games.get_mut(game as usize)?.fault.as_mut()?;
        fault.standard_error = standard_error;
        fault.start_command = start_command;
        fault.commands = commands;
    }
    let played_limits = first_limit.zip(second_limit).map(|(first, second)| [first.into(), second.into()]);
    let (number, digest) = (result.number, result.digest);
    Some(model::PairResult { number, opening: result.opening, games, digest, played_limits, warnings })
}

impl From<&Game> for GameResult {
    fn from(game: &Game) -> Self {
        Self {
            score: game.score.into(),
            termination: game.termination as i32,
            fault: game.fault.as_ref().map(|fault| fault.summary.clone()).unwrap_or_default(),
            plies: game.plies,
            moves: game.moves.iter().map(PlayedMove::from).collect(),
        }
    }
}

fn possible_game(game: GameResult) -> Option<Game> {
    use Termination::*;
    let termination = Termination::from_repr(game.termination)?;
    let score_fits = match termination {
        Tablebase => game.score <= 2,
        Stalemate | Repetition | FiftyMoves | InsufficientMaterial | DrawRule => game.score == 1,
        Checkmate | ResignRule | Crash | Hang | Flood | IllegalMove | TimeLoss => matches!(game.score, 0 | 2),
    };
    let length_fits = game.plies <= MAX_PLIES && game.moves.len() <= game.plies as usize;
    if !(score_fits && length_fits && is_short_line(&game.fault)) {
        return None;
    }
    Some(Game {
        score: game.score as u8,
        termination,
        plies: game.plies,
        moves: game.moves.into_iter().map(model::PlayedMove::from).collect(),
        fault: termination.is_fault().then(|| Box::new(Fault { summary: game.fault, ..Fault::default() })),
    })
}

impl From<&model::PlayedMove> for PlayedMove {
    fn from(&model::PlayedMove { bits, score, depth, time_ms }: &model::PlayedMove) -> Self {
        let score = score.map(|score| match score {
            Score::Centipawns(centipawns) => played_move::Score::Centipawns(centipawns),
            Score::MateIn(moves) => played_move::Score::MateIn(moves),
        });
        Self { bits, score, depth, time_ms }
    }
}

impl From<PlayedMove> for model::PlayedMove {
    fn from(PlayedMove { bits, score, depth, time_ms }: PlayedMove) -> Self {
        let score = score.map(|score| match score {
            played_move::Score::Centipawns(centipawns) => Score::Centipawns(centipawns),
            played_move::Score::MateIn(moves) => Score::MateIn(moves),
        });
        Self { bits, score, depth, time_ms }
    }
}

impl From<model::Limit> for Limit {
    fn from(model::Limit { nodes, depth, move_time_ms, clock }: model::Limit) -> Self {
        let clock = clock.map(|model::Clock { base_ms, increment_ms, moves }| Clock { base_ms, increment_ms, moves });
        Self { nodes, depth, move_time_ms, clock }
    }
}

impl From<Limit> for model::Limit {
    fn from(Limit { nodes, depth, move_time_ms, clock }: Limit) -> Self {
        let clock = clock.map(|Clock { base_ms, increment_ms, moves }| model::Clock { base_ms, increment_ms, moves });
        Self { nodes, depth, move_time_ms, clock }
    }
}
