//! Turns self-play games into a file of records.

use opposition_core::{Board, Colour, record::Outcome};
use opposition_model::{Game, PairResult, Score};

use super::{
    data::{Packed, file_of},
    sample::is_quiet,
    teacher::record,
};

#[derive(Default)]
pub struct ShardFile {
    records: Vec<Packed>,
}

impl ShardFile {
    pub fn records(&self) -> u64 {
        self.records.len() as u64
    }

    /// Adds the quiet positions of both games, each with its mover's score and the game's result.
    pub fn add(&mut self, pair: &PairResult) {
        let Ok(opening) = Board::from_fen(&pair.opening) else { return };
        let [one, other] = &pair.games;
        let same_moves = one.moves.iter().zip(&other.moves).take_while(|(a, b)| a.bits == b.bits).count();
        self.add_game(opening, one, Colour::White, 0);
        // The first game has the positions up to where they part.
        self.add_game(opening, other, Colour::Black, same_moves + 1);
    }

    /// `first_player` is the colour whose points the game's score counts.
    fn add_game(&mut self, mut board: Board, game: &Game, first_player: Colour, skipped_plies: usize) {
        // The result of a game that an engine's fault has ended says nothing of its positions.
        let moves = if game.termination.is_fault() { &[][..] } else { &game.moves };
        for (ply, played) in moves.iter().enumerate() {
            let Some(mv) = board.move_from_bits(played.bits) else { return };
            if let Some(Score::Centipawns(score)) = played.score
                && ply >= skipped_plies
                && mv.is_quiet()
                && is_quiet(&board)
            {
                let outcome = match (game.score, board.side_to_move() == first_player) {
                    (1, _) => Outcome::Draw,
                    (2, true) | (0, false) => Outcome::Win,
                    _ => Outcome::Loss,
                };
                self.records.extend(record(board, score, Some(outcome)).map(|record| record.to_bytes()));
            }
            board = board.play(mv);
        }
    }

    pub fn into_bytes(self) -> Vec<u8> {
        file_of(&self.records)
    }
}
