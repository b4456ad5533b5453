use std::fmt;

use super::{Bitboard, Colour, Move, Piece, Square, attacks, zobrist};
use crate::cpu::with_best_instructions;

/// A legal position. Playing a move makes a new one.
///
/// ```
/// use opposition_core::Board;
///
/// let board = Board::start();
/// let next = board.play(board.parse_san("Nf3").unwrap());
/// assert_eq!(next.fen(), "rnbqkbnr/pppppppp/8/8/8/5N2/PPPPPPPP/RNBQKB1R b KQkq - 1 1");
/// ```
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Board {
    pieces: [Bitboard; 6],
    colours: [Bitboard; 2],

    castling_rooks: Bitboard,
    checkers: Bitboard,
    pinned: Bitboard,
    key: u64,
    halfmove_clock: u16,
    fullmove_number: u16,
    en_passant: Option<Square>,
    side: Colour,
}

impl Board {
    /// The standard starting position.
    pub fn start() -> Board {
        Board::from_fen("rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1").expect("the start is legal")
    }

    #[inline]
    pub fn side_to_move(&self) -> Colour {
        self.side
    }

    /// Plies since the last capture or pawn move.
    #[inline]
    pub fn halfmove_clock(&self) -> u16 {
        self.halfmove_clock
    }

    #[inline]
    pub fn fullmove_number(&self) -> u16 {
        self.fullmove_number
    }

    /// A hash of everything that counts for repetition; the move counters are not part of it.
    #[inline]
    pub fn key(&self) -> u64 {
        self.key
    }

    /// The pieces of one kind, of both colours.
    #[inline]
    pub fn by_piece(&self, piece: Piece) -> Bitboard {
        self.pieces[piece.index()]
    }

    #[inline]
    pub fn by_colour(&self, colour: Colour) -> Bitboard {
        self.colours[colour.index()]
    }

    #[inline]
    pub fn pieces(&self, colour: Colour, piece: Piece) -> Bitboard {
        self.by_colour(colour) & self.by_piece(piece)
    }

    #[inline]
    pub fn occupied(&self) -> Bitboard {
        self.colours[0] | self.colours[1]
    }

    #[inline]
    pub fn piece_on(&self, square: Square) -> Option<Piece> {
        self.occupied().contains(square).then(|| self.occupant(square))
    }

    /// The piece on an occupied square. A list by square would be no faster, since every move would have to copy it.
    #[inline]
    fn occupant(&self, square: Square) -> Piece {
        use Piece::*;
        let any = |pieces: Bitboard| usize::from(pieces.contains(square));
        let [_, knights, bishops, rooks, queens, kings] = self.pieces;
        // The match compiles to nothing, where an array would be built on the stack.
        match any(knights | rooks | kings) + 2 * any(bishops | rooks) + 4 * any(queens | kings) {
            0 => Pawn,
            1 => Knight,
            2 => Bishop,
            3 => Rook,
            4 => Queen,
            _ => King,
        }
    }

    #[inline]
    pub fn colour_on(&self, square: Square) -> Option<Colour> {
        Colour::ALL.into_iter().find(|&colour| self.by_colour(colour).contains(square))
    }

    #[inline]
    pub fn king(&self, colour: Colour) -> Square {
        self.pieces(colour, Piece::King).lowest()
    }

    /// The rooks, of both colours, that still have the right to castle.
    #[inline]
    pub fn castling_rooks(&self) -> Bitboard {
        self.castling_rooks
    }

    /// The target square of an en-passant capture, only if one is legal.
    #[inline]
    pub fn en_passant(&self) -> Option<Square> {
        self.en_passant
    }

    /// Whether there is a castling right that standard chess cannot have.
    pub fn is_chess960(&self) -> bool {
        Colour::ALL.into_iter().any(|colour| {
            let rooks = self.castling_rooks & self.by_colour(colour);
            rooks.into_iter().any(|rook| self.king(colour).file() != 4 || !matches!(rook.file(), 0 | 7))
        })
    }

    #[inline]
    pub fn in_check(&self) -> bool {
        self.checkers.any()
    }

    /// The pieces that give check.
    #[inline]
    pub fn checkers(&self) -> Bitboard {
        self.checkers
    }

    /// The pieces of the side to move that are pinned to their king.
    #[inline]
    pub(crate) fn pinned(&self) -> Bitboard {
        self.pinned
    }

    #[inline]
    pub(crate) fn diagonal_sliders(&self) -> Bitboard {
        self.by_piece(Piece::Bishop) | self.by_piece(Piece::Queen)
    }

    #[inline]
    pub(crate) fn orthogonal_sliders(&self) -> Bitboard {
        self.by_piece(Piece::Rook) | self.by_piece(Piece::Queen)
    }

    /// The knights, bishops, rooks and queens of one side.
    #[inline]
    pub(crate) fn officers(&self, colour: Colour) -> Bitboard {
        self.by_colour(colour) & !(self.by_piece(Piece::Pawn) | self.by_piece(Piece::King))
    }

    /// The piece that a legal move moves.
    #[inline]
    pub(crate) fn mover(&self, mv: Move) -> Piece {
        self.occupant(mv.from())
    }

    /// The piece that a legal move captures.
    #[inline]
    pub(crate) fn victim(&self, mv: Move) -> Option<Piece> {
        // The empty target of an en-passant capture reads as a pawn.
        mv.is_capture().then(|| self.occupant(mv.to()))
    }

    /// The pieces of both colours that attack `square`, if sliders are blocked by `occupied`.
    #[inline(always)]
    pub fn attackers(&self, square: Square, occupied: Bitboard) -> Bitboard {
        (attacks::pawn(Colour::Black, square) & self.pieces(Colour::White, Piece::Pawn))
            | (attacks::pawn(Colour::White, square) & self.pieces(Colour::Black, Piece::Pawn))
            | (attacks::knight(square) & self.by_piece(Piece::Knight))
            | (attacks::king(square) & self.by_piece(Piece::King))
            | (attacks::bishop(square, occupied) & self.diagonal_sliders())
            | (attacks::rook(square, occupied) & self.orthogonal_sliders())
    }

    /// Whether no sequence of moves can mate: kings with one knight, or with bishops all on one colour of square.
    #[inline]
    pub fn has_insufficient_material(&self) -> bool {
        if (self.by_piece(Piece::Pawn) | self.orthogonal_sliders()).any() {
            return false;
        }
        let (knights, bishops) = (self.by_piece(Piece::Knight), self.by_piece(Piece::Bishop));
        let one_shade = (bishops & Bitboard::DARK).is_empty() || (bishops & !Bitboard::DARK).is_empty();
        !(knights | bishops).several() || (knights.is_empty() && one_shade)
    }

    /// The position after `mv`, which must be legal here.
    #[must_use]
    pub fn play(&self, mv: Move) -> Board {
        with_best_instructions(
            #[inline(always)]
            || self.play_inline(mv),
        )
    }

    #[inline(always)]
    pub(super) fn play_inline(&self, mv: Move) -> Board {
        let mut next = *self;
        next.apply(mv);
        next
    }

    /// The key after a move or a null move, unless castling rights, promotion or en passant are involved.
    /// It is known much sooner than the position, and is good enough to prefetch by.
    #[inline]
    pub(crate) fn likely_key_after(&self, mv: Option<Move>) -> u64 {
        let key = self.key ^ zobrist::BLACK_TO_MOVE;
        let Some(mv) = mv else { return key };
        let (us, piece) = (self.side, self.mover(mv));
        let captured = zobrist::piece(!us, self.occupant(mv.to()), mv.to()) * u64::from(mv.is_capture());
        key ^ zobrist::piece(us, piece, mv.from()) ^ zobrist::piece(us, piece, mv.to()) ^ captured
    }

    /// The position after a null move, or `None` in check.
    #[must_use]
    pub fn null_move(&self) -> Option<Board> {
        if self.in_check() {
            return None;
        }
        let mut next = *self;
        next.hand_over();
        next.find_checks_and_pins();
        Some(next)
    }

    /// The position with a piece taken off the board. `None` for a king or an empty square, or if the side to move
    /// could then take the king.
    #[must_use]
    pub fn without(&self, square: Square) -> Option<Board> {
        let (piece, colour) = (self.piece_on(square).filter(|&piece| piece != Piece::King)?, self.colour_on(square)?);
        let mut next = *self;
        next.toggle(colour, piece, square);
        if next.castling_rooks.contains(square) {
            next.toggle_castling(square);
        }
        if let Some(skipped) = next.en_passant.take() {
            next.key ^= zobrist::en_passant(skipped);
        }
        next.find_checks_and_pins();
        (next.attackers(next.king(!next.side), next.occupied()) & next.by_colour(next.side)).is_empty().then_some(next)
    }

    #[inline(always)]
    fn apply(&mut self, mv: Move) {
        let (us, from, to) = (self.side, mv.from(), mv.to());
        let piece = self.mover(mv);
        self.hand_over();
        self.toggle(us, piece, from);

        if mv.is_castling() {
            let (king_to, rook_to) = mv.castling_destinations();
            self.toggle(us, Piece::Rook, to);
            self.toggle(us, Piece::Rook, rook_to);
            self.toggle(us, Piece::King, king_to);
        } else {
            if let Some(victim) = self.victim(mv) {
                self.toggle(!us, victim, if mv.is_en_passant() { to.forward(!us) } else { to });
            }
            self.toggle(us, mv.promotion().unwrap_or(piece), to);
        }

        if piece == Piece::Pawn || mv.is_capture() {
            self.halfmove_clock = 0;
        }
        let disturbed = if piece == Piece::King { Bitboard::relative_rank(us, 0) } else { from.bitboard() };
        for rook in self.castling_rooks & (disturbed | to.bitboard()) {
            self.toggle_castling(rook);
        }
        if (piece == Piece::Pawn) & (from.index() ^ to.index() == 16) {
            self.offer_en_passant(from.forward(us));
        }
        self.find_checks_and_pins();
    }

    /// Gives the turn to the other side.
    #[inline]
    fn hand_over(&mut self) {
        if let Some(square) = self.en_passant.take() {
            self.key ^= zobrist::en_passant(square);
        }
        // Two saturating additions side by side become one vector operation, which stalls on the stores before it.
        self.halfmove_clock += u16::from(self.halfmove_clock < u16::MAX);
        self.fullmove_number = self.fullmove_number.saturating_add(self.side as u16);
        self.side = !self.side;
        self.key ^= zobrist::BLACK_TO_MOVE;
    }

    /// A board without pieces, for a reader to fill.
    pub(crate) fn empty(side: Colour, halfmove_clock: u16, fullmove_number: u16) -> Board {
        Board {
            pieces: [Bitboard::EMPTY; 6],
            colours: [Bitboard::EMPTY; 2],

            castling_rooks: Bitboard::EMPTY,
            checkers: Bitboard::EMPTY,
            pinned: Bitboard::EMPTY,
            key: if side == Colour::Black { zobrist::BLACK_TO_MOVE } else { 0 },
            halfmove_clock,
            fullmove_number,
            en_passant: None,
            side,
        }
    }

    /// Puts a piece on an empty square, or takes it off again.
    #[inline]
    pub(crate) fn toggle(&mut self, colour: Colour, piece: Piece, square: Square) {
        self.pieces[piece.index()] ^= square.bitboard();
        self.colours[colour.index()] ^= square.bitboard();
        self.key ^= zobrist::piece(colour, piece, square);
    }

    #[inline]
    pub(crate) fn toggle_castling(&mut self, rook: Square) {
        self.castling_rooks ^= rook.bitboard();
        self.key ^= zobrist::castling(rook);
    }

    /// Records the square that a pawn has just skipped, if the side to move can legally capture there.
    #[inline]
    pub(crate) fn offer_en_passant(&mut self, square: Square) {
        if self.en_passant_capturers(square).any() {
            self.en_passant = Some(square);
            self.key ^= zobrist::en_passant(square);
        }
    }

    #[inline(always)]
    pub(crate) fn find_checks_and_pins(&mut self) {
        let (us, king) = (self.side, self.king(self.side));
        let leapers = (attacks::knight(king) & self.by_piece(Piece::Knight))
            | (attacks::pawn(us, king) & self.by_piece(Piece::Pawn));
        let sliders = (attacks::diagonals(king) & self.diagonal_sliders())
            | (attacks::orthogonals(king) & self.orthogonal_sliders());
        let mut checkers = leapers & self.by_colour(!us);
        let mut pinned = Bitboard::EMPTY;
        for slider in sliders & self.by_colour(!us) {
            let blockers = attacks::between(king, slider) & self.occupied();
            checkers |= if blockers.is_empty() { slider.bitboard() } else { Bitboard::EMPTY };
            pinned |= if blockers.several() { Bitboard::EMPTY } else { blockers };
        }
        self.checkers = checkers;
        self.pinned = pinned & self.by_colour(us);
    }
}

impl std::hash::Hash for Board {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        state.write_u64(self.key);
    }
}

impl fmt::Debug for Board {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Board({})", self.fen())
    }
}
