//! Moves in the coordinate notation of UCI.

use crate::{Board, Move, Piece, Square};

impl Board {
    /// Writes a move such as `e7e8q`. Castling is `e1g1`, or with `chess960` the king taking its rook, `e1h1`.
    ///
    /// A position that only Chess960 can have always gets the second spelling, since the first could be ambiguous.
    pub fn uci(&self, mv: Move, chess960: bool) -> String {
        let to = if chess960 || self.is_chess960() { mv.to() } else { mv.destination() };
        let mut text = format!("{}{to}", mv.from());
        text.extend(mv.promotion().map(|piece| piece.letter().to_ascii_lowercase()));
        text
    }

    /// Reads a legal move in coordinate notation, with castling in either spelling.
    pub fn parse_uci(&self, text: &str) -> Option<Move> {
        let (from, to) = (Square::parse(text.get(..2)?)?, Square::parse(text.get(2..4)?)?);
        let promotion = match text.as_bytes()[4..] {
            [] => None,
            [letter] => Some(Piece::from_letter(letter.into())?),
            _ => return None,
        };
        self.find_coordinate_move(from, to, promotion)
    }

    pub(super) fn find_coordinate_move(&self, from: Square, to: Square, promotion: Option<Piece>) -> Option<Move> {
        self.find_move(from, to, promotion).or_else(|| {
            let mut castlings =
                self.castling_rooks().into_iter().filter_map(|rook| self.find_move(from, rook, promotion));
            castlings.find(|mv| mv.is_castling() && mv.destination() == to && from.distance(to) > 1)
        })
    }
}
