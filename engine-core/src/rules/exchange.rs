//! Static exchange evaluation: what a run of captures on one square wins.

use super::{Board, Move, Piece, attacks};

/// What each piece is worth in an exchange, by [`Piece::index`].
pub(crate) type PieceValues = [i32; 6];

/// For what must not depend on tuned values: generated openings, and the choice of quiet positions.
pub(crate) const TEXTBOOK_VALUES: PieceValues = [100, 300, 300, 500, 900, 0];

impl Board {
    /// The material that `mv` wins before any reply.
    #[inline]
    pub(crate) fn immediate_gain(&self, mv: Move, values: &PieceValues) -> i32 {
        self.victim(mv).map_or(0, |victim| values[victim.index()])
            + mv.promotion().map_or(0, |piece| values[piece.index()] - values[Piece::Pawn.index()])
    }

    /// Whether `mv` wins at least `threshold` when both sides recapture for as long as it pays. Pins are ignored.
    pub(crate) fn exchange_wins(&self, mv: Move, threshold: i32, values: &PieceValues) -> bool {
        // The margin by which the side that captured last is ahead of its goal, if its piece survives.
        let mut margin = self.immediate_gain(mv, values) - threshold;
        if margin < 0 || mv.is_castling() {
            return margin >= 0;
        }
        let mut exposed = mv.promotion().unwrap_or(self.mover(mv));
        if margin >= values[exposed.index()] {
            return true;
        }

        let (us, target) = (self.side_to_move(), mv.to());
        let mut occupied = self.occupied() ^ mv.from().bitboard();
        if mv.is_en_passant() {
            occupied ^= target.forward(!us).bitboard();
        }
        let mut attackers = self.attackers(target, occupied) & occupied;
        let mut ahead = us;
        while margin < values[exposed.index()] {
            let replies = attackers & self.by_colour(!ahead);
            let Some(piece) = Piece::ALL.into_iter().find(|&piece| (replies & self.by_piece(piece)).any()) else {
                break;
            };
            if piece == Piece::King && (attackers & self.by_colour(ahead)).any() {
                break;
            }
            margin = values[exposed.index()] - margin - 1;
            exposed = piece;
            ahead = !ahead;
            occupied ^= (replies & self.by_piece(piece)).lowest().bitboard();
            attackers |= (attacks::bishop(target, occupied) & self.diagonal_sliders())
                | (attacks::rook(target, occupied) & self.orthogonal_sliders());
            attackers &= occupied;
        }
        ahead == us
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exchanges_have_their_known_values() {
        let values = TEXTBOOK_VALUES;
        for (fen, san, gain) in [
            ("4k3/8/8/3p4/8/8/8/3RK3 w - -", "Rxd5", 100),
            ("4k3/8/4p3/3p4/8/8/8/3RK3 w - -", "Rxd5", -400),
            ("3rk3/8/8/3p4/8/8/3R4/3RK3 w - -", "Rxd5", 100),
            ("3rk3/3r4/8/3p4/8/8/3R4/3RK3 w - -", "Rxd5", -400),
            ("4k3/3p4/8/8/8/8/3R4/3RK3 w - -", "Rxd7", 100),
            ("4k3/3p4/8/8/8/8/8/3RK3 w - -", "Rxd7", -400),
            ("3rk3/8/8/3pP3/8/8/8/3RK3 w - d6", "exd6", 100),
            ("r3k3/1P6/8/8/8/8/8/4K3 w - -", "b8=Q", -100),
            ("4k3/8/4p3/8/8/2N5/8/4K3 w - -", "Nd5", -300),
        ] {
            let board = Board::from_fen(fen).unwrap();
            let mv = board.parse_san(san).unwrap();
            assert!(board.exchange_wins(mv, gain, &values), "{fen} {san}");
            assert!(!board.exchange_wins(mv, gain + 1, &values), "{fen} {san}");
        }
    }
}
