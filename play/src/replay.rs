//! Turns a reported game back into positions.

use opposition_core::{Board, FenError, Game};

/// Why a reported game cannot have been played.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ReplayError {
    #[error(transparent)]
    Opening(#[from] FenError),
    /// Plies count from 1.
    #[error("ply {0} is illegal")]
    IllegalPly(usize),
}

/// Plays the reported moves from the pair's `opening`, checking each. Move `n` of the game is `result.moves[n]`.
pub fn replay(opening: &str, result: &opposition_model::Game) -> Result<Game, ReplayError> {
    let mut game = Game::new(Board::from_fen(opening)?);
    for (played, ply) in result.moves.iter().zip(1..) {
        let legal_move = game.board().move_from_bits(played.bits).ok_or(ReplayError::IllegalPly(ply))?;
        game.play(legal_move);
    }
    Ok(game)
}
