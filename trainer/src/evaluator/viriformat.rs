//! Turns self-play games into a file of viriformat, the format of the Viridithas engine that bullet trains on.
//!
//! A game is a board of 32 bytes, four bytes for each move with its score, and four zero bytes. All is little-endian,
//! and scores and results are White's.

use opposition_core::record::Record;
use opposition_core::{Board, Colour, Move};
use opposition_model::{Game, PairResult, Score};

const NO_SQUARE: u8 = 64;
const BLACK_TO_MOVE: u8 = 128;
/// Trainers leave out positions with scores this large, which suits both a mate and a move that had no score.
const NO_CENTIPAWNS: i16 = i16::MAX;

#[derive(Default)]
pub struct ViriformatFile {
    bytes: Vec<u8>,
    positions: u64,
}

impl ViriformatFile {
    /// One for each move.
    pub fn positions(&self) -> u64 {
        self.positions
    }

    /// Adds both games, but none that repeats the other or that an engine's fault has ended.
    pub fn add(&mut self, pair: &PairResult) {
        let Ok(opening) = Board::from_fen(&pair.opening) else { return };
        let [one, other] = &pair.games;
        self.add_game(opening, one, one.score);
        if !one.moves.iter().map(|played| played.bits).eq(other.moves.iter().map(|played| played.bits)) {
            self.add_game(opening, other, 2 - other.score);
        }
    }

    fn add_game(&mut self, opening: Board, game: &Game, half_points_of_white: u8) {
        let is_usable = !game.termination.is_fault() && !game.moves.is_empty();
        let Some(moves) = scored_moves(opening, game).filter(|_| is_usable) else { return };
        self.bytes.extend(packed_board(&opening, half_points_of_white));
        self.bytes.extend(moves);
        self.bytes.extend([0; 4]);
        self.positions += game.moves.len() as u64;
    }

    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }
}

fn packed_board(board: &Board, result: u8) -> [u8; 32] {
    // A record holds its pieces in the same 24 bytes.
    let mut bytes = Record { board: *board, score: 0, outcome: None }.to_bytes();
    let mover = if board.side_to_move() == Colour::Black { BLACK_TO_MOVE } else { 0 };
    bytes[24] = mover | board.en_passant().map_or(NO_SQUARE, |square| square.index() as u8);
    bytes[25] = board.halfmove_clock().try_into().unwrap_or(u8::MAX);
    bytes[26..28].copy_from_slice(&board.fullmove_number().to_le_bytes());
    bytes[28..].copy_from_slice(&[0, 0, result, 0]);
    bytes
}

/// `None` if a move is not legal.
fn scored_moves(mut board: Board, game: &Game) -> Option<Vec<u8>> {
    let mut bytes = Vec::with_capacity(4 * game.moves.len());
    for played in &game.moves {
        let mv = board.move_from_bits(played.bits)?;
        let of_mover = match played.score {
            Some(Score::Centipawns(score)) => score.clamp((-NO_CENTIPAWNS).into(), NO_CENTIPAWNS.into()) as i16,
            Some(Score::MateIn(..=0)) => -NO_CENTIPAWNS,
            Some(Score::MateIn(_)) | None => NO_CENTIPAWNS,
        };
        let of_white = if board.side_to_move() == Colour::White { of_mover } else { -of_mover };
        bytes.extend(packed_move(mv).to_le_bytes());
        bytes.extend(of_white.to_le_bytes());
        board = board.play(mv);
    }
    Some(bytes)
}

/// Castling is the king's move to its rook's square, as in a [`Move`].
fn packed_move(mv: Move) -> u16 {
    let (kind, new_piece) = match mv.promotion() {
        Some(piece) => (3, piece as u16 - 1),
        None if mv.is_castling() => (2, 0),
        None => (u16::from(mv.is_en_passant()), 0),
    };
    mv.from().index() as u16 | (mv.to().index() as u16) << 6 | new_piece << 12 | kind << 14
}

#[cfg(test)]
mod tests {
    use opposition_model::{PlayedMove, Termination};

    use super::*;

    fn game(mut board: Board, moves: &[(&str, Option<Score>)], score: u8) -> Game {
        let play = |&(text, score): &(&str, Option<Score>)| {
            let mv = board.parse_uci(text).unwrap();
            board = board.play(mv);
            PlayedMove { bits: mv.to_bits().into(), score, ..PlayedMove::default() }
        };
        Game { moves: moves.iter().map(play).collect(), ..Game::new(score, Termination::Checkmate, moves.len() as u32) }
    }

    fn file_of(opening: &Board, as_white: Game, as_black: Game) -> ViriformatFile {
        let mut file = ViriformatFile::default();
        file.add(&PairResult {
            number: 0,
            opening: opening.fen(),
            games: [as_white, as_black],
            digest: 0,
            played_limits: None,
            warnings: Vec::new(),
        });
        file
    }

    #[test]
    fn a_game_has_the_bytes_of_the_formats_own_example_and_is_written_once() {
        let cp = |score| Some(Score::Centipawns(score));
        let mate = |moves| Some(Score::MateIn(moves));
        let moves = [("e2e4", cp(10)), ("e7e5", cp(-20)), ("d1h5", cp(-30)), ("e8e7", mate(-1)), ("h5e5", mate(1))];
        let start = Board::start();
        let file = file_of(&start, game(start, &moves, 2), game(start, &moves, 0));
        let expected = "ffff00000000ffff1642256100000000888888889ecaade94000010000000200\
                        0c070a0034091400c309e2ff3c0dff7f2709ff7f00000000";
        assert_eq!(file.bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>(), expected);
        assert_eq!(file.positions(), 5);
    }

    #[test]
    fn special_moves_are_marked_and_the_result_is_whites() {
        let opening = Board::from_fen("r3k3/6P1/8/8/3pP3/8/8/4K3 b q e3 0 40").unwrap();
        let moves = [("d4e3", None), ("g7g8n", None), ("e8c8", None)];
        let crashed = Game { termination: Termination::Crash, ..game(opening, &moves[..1], 0) };
        let bytes = file_of(&opening, crashed, game(opening, &moves, 2)).bytes;
        assert_eq!(bytes[24..32], [128 + 20, 0, 40, 0, 0, 0, 0, 0]);
        let words: Vec<u16> = bytes[32..].chunks(4).map(|unit| u16::from_le_bytes([unit[0], unit[1]])).collect();
        assert_eq!(words, [27 | 20 << 6 | 1 << 14, 54 | 62 << 6 | 3 << 14, 60 | 56 << 6 | 2 << 14, 0]);
    }
}
