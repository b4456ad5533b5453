//! What a player sees at a glance: who attacks what, and what is hanging.

use crate::{Bitboard, Board, Colour, Piece, Square, attacks};

/// In pawns. These are part of the network's inputs, so they never follow a tune.
pub(super) const VALUES: [i32; 6] = [1, 3, 3, 5, 9, 20];

/// One side's part of a [`Survey`].
#[derive(Clone, Copy, Default)]
pub(super) struct Side {
    /// The squares attacked by each kind of piece.
    pub reach: [Bitboard; 6],
    pub attacked: Bitboard,
    pub attacked_twice: Bitboard,
    /// Officers' moves to squares that no enemy pawn guards.
    pub mobility: i32,
    /// Officers' attacks on the squares around the enemy king.
    pub king_pressure: i32,
    /// Own pieces that the enemy can win by an exchange.
    pub hanging: Bitboard,
    /// What the two best of those exchanges win, in pawns.
    pub losses: [i32; 2],
}

/// Both sides' attacks and weaknesses, whoever is to move. Pins are ignored.
pub(super) struct Survey([Side; 2]);

impl Survey {
    #[inline(always)]
    pub(crate) fn new(board: &Board) -> Survey {
        let mut survey = Survey([map_attacks(board, Colour::White), map_attacks(board, Colour::Black)]);
        for colour in Colour::ALL {
            survey.find_hanging(board, colour);
        }
        survey
    }

    #[inline(always)]
    pub(crate) fn of(&self, colour: Colour) -> &Side {
        &self.0[colour.index()]
    }

    #[inline(always)]
    fn find_hanging(&mut self, board: &Board, colour: Colour) {
        let enemy = *self.of(!colour);
        let side = &mut self.0[colour.index()];
        let chained_pawns = board.by_piece(Piece::Pawn) & side.reach[0] & !enemy.reach[0];
        for square in board.by_colour(colour) & enemy.attacked & !board.by_piece(Piece::King) & !chained_pawns {
            let loss = match side.attacked.contains(square) {
                true => exchange(board, square, !colour),
                false => VALUES[kind(board, square)],
            };
            if loss > 0 {
                side.hanging |= square.bitboard();
                side.losses = [side.losses[0].max(loss), side.losses[1].max(side.losses[0].min(loss))];
            }
        }
    }

    /// Whether `colour` could give check from an unguarded square: 1 by the queen, 2 by another piece, 3 by both.
    #[inline(always)]
    pub(crate) fn safe_checks(&self, board: &Board, colour: Colour) -> usize {
        let (side, king) = (self.of(colour), board.king(!colour));
        let safe = !self.of(!colour).attacked & !board.by_colour(colour);
        let (diagonal, straight) = (attacks::bishop(king, board.occupied()), attacks::rook(king, board.occupied()));
        let [_, knights, bishops, rooks, queens, _] = side.reach;
        let others = (knights & attacks::knight(king)) | (bishops & diagonal) | (rooks & straight);
        usize::from((queens & (diagonal | straight) & safe).any()) + 2 * usize::from((others & safe).any())
    }
}

impl Side {
    /// The cheapest attacker of a square, below 6: none, pawn, minor piece, rook, queen, king.
    #[inline(always)]
    pub(crate) fn cheapest(&self, square: Square) -> usize {
        let [pawns, knights, bishops, rooks, queens, king] = self.reach;
        let has = |squares: Bitboard, bit: u32| u32::from(squares.contains(square)) << bit;
        let found = has(pawns, 1) | has(knights | bishops, 2) | has(rooks, 3) | has(queens, 4) | has(king, 5);
        (found | 1 << 6).trailing_zeros() as usize % 6
    }

    /// The number of attackers of a square, up to 2.
    #[inline(always)]
    pub(crate) fn count(&self, square: Square) -> usize {
        usize::from(self.attacked.contains(square)) + usize::from(self.attacked_twice.contains(square))
    }
}

#[inline(always)]
fn map_attacks(board: &Board, colour: Colour) -> Side {
    let mut side = Side::default();
    let ahead = board.pieces(colour, Piece::Pawn).forward(colour);
    let king = attacks::king(board.king(colour));
    side.reach[0] = ahead.beside();
    side.reach[5] = king;
    side.attacked = side.reach[0] | king;
    side.attacked_twice = (ahead.east() & ahead.west()) | (side.reach[0] & king);
    let free = !board.by_colour(colour) & !attacks::pawns(!colour, board.pieces(!colour, Piece::Pawn));
    let king_zone = attacks::king(board.king(!colour));
    for piece in [Piece::Knight, Piece::Bishop, Piece::Rook, Piece::Queen] {
        for square in board.pieces(colour, piece) {
            let reach = attacks::of(colour, piece, square, board.occupied());
            side.reach[piece.index()] |= reach;
            side.attacked_twice |= side.attacked & reach;
            side.attacked |= reach;
            side.mobility += (reach & free).count() as i32;
            side.king_pressure += (reach & king_zone).count() as i32;
        }
    }
    side
}

/// The index of the piece on an occupied square.
#[inline(always)]
pub(super) fn kind(board: &Board, square: Square) -> usize {
    board.piece_on(square).map_or(0, Piece::index)
}

/// What `taker` wins by capturing on an occupied square, if either side may stop when it likes.
#[inline(always)]
fn exchange(board: &Board, square: Square, mut taker: Colour) -> i32 {
    let mut captured = [0; 16];
    let (mut length, mut exposed, mut occupied) = (0, VALUES[kind(board, square)], board.occupied());
    while length < captured.len() {
        let takers = board.attackers(square, occupied) & occupied & board.by_colour(taker);
        let Some(piece) = Piece::ALL.into_iter().find(|&piece| (takers & board.by_piece(piece)).any()) else { break };
        captured[length] = exposed;
        length += 1;
        exposed = VALUES[piece.index()];
        occupied ^= (takers & board.by_piece(piece)).lowest().bitboard();
        taker = !taker;
    }
    captured[..length].iter().rev().fold(0, |reply, value| (value - reply).max(0))
}

/// The pawns of `colour` that no enemy pawn can stop.
#[inline(always)]
pub(super) fn passed_pawns(board: &Board, colour: Colour) -> Bitboard {
    let stopped = board.pieces(!colour, Piece::Pawn).forward(!colour).fill_forward(!colour);
    board.pieces(colour, Piece::Pawn) & !(stopped | stopped.beside())
}
