//! Labels several positions with one search: those after the moves of a MultiPV search.
//!
//! At low depths an engine spends most of its time on setting a search up, so this yields several times as many labels.

use opposition_core::{Board, Move, MoveList, record::Record};
use opposition_play::uci::{Engine, EngineError};
use rand::{SeedableRng, seq::SliceRandom};
use rand_pcg::Pcg64Mcg;

use super::{
    sample::is_quiet,
    teacher::{LONGEST_SEARCH, record},
};

/// Up to `count` random moves that lead to quiet positions. They depend on the position alone.
pub(super) fn choose_moves(board: &Board, count: usize) -> MoveList {
    let mut moves = board.legal_moves();
    moves.shuffle(&mut Pcg64Mcg::seed_from_u64(board.key()));
    moves.into_iter().filter(|&mv| is_quiet(&board.play(mv))).take(count).collect()
}

/// Reads a search to its end, and returns a record for each line that the engine finds quiet too.
pub(super) fn read_records(engine: &mut Engine, board: &Board, moves: &[Move]) -> Result<Vec<Record>, EngineError> {
    let mut records = vec![None; moves.len()];
    engine.read_until(LONGEST_SEARCH, |line| {
        if let Some((mv, record)) = read_line(line, board)
            && let Some(index) = moves.iter().position(|&asked| asked == mv)
        {
            records[index] = record;
        }
        line.starts_with("bestmove").then_some(())
    })?;
    Ok(records.into_iter().flatten().collect())
}

/// The first move of an `info` line with an exact score, and the record after it unless there is a mate or a tactic.
pub(super) fn read_line(line: &str, board: &Board) -> Option<(Move, Option<Record>)> {
    let (head, variation) = line.split_once(" pv ").filter(|(head, _)| !head.contains("bound"))?;
    let mut score = head.split_once(" score ")?.1.split_ascii_whitespace();
    let centipawns = if score.next()? == "cp" { score.next()?.parse::<i32>().ok() } else { None };
    let mut variation = variation.split_ascii_whitespace();
    let mv = board.parse_uci(variation.next()?)?;
    let next = board.play(mv);
    let is_calm = variation.next().is_none_or(|reply| next.parse_uci(reply).is_some_and(Move::is_quiet));
    Some((mv, centipawns.filter(|_| is_calm).and_then(|score| record(next, score.saturating_neg(), None))))
}
