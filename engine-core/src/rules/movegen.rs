//! Legal move generation.

use super::{Bitboard, Board, Colour, Move, MoveList, Piece, Square, attacks};
use crate::cpu::with_best_instructions;

/// Takes moves a set at a time, so that counting them needs no loop.
trait Sink {
    /// Moves from one square to each of `targets`.
    fn piece(&mut self, from: Square, targets: Bitboard, kind: u16);
    /// Moves to each of `targets` from `step` squares before it.
    fn pawns(&mut self, targets: Bitboard, step: i8, kind: u16);
}

impl Sink for MoveList {
    #[inline(always)]
    fn piece(&mut self, from: Square, targets: Bitboard, kind: u16) {
        append(self, targets, |to| Move::new(from, to, kind));
    }

    #[inline(always)]
    fn pawns(&mut self, targets: Bitboard, step: i8, kind: u16) {
        append(self, targets, |to| Move::new(to.offset(-step), to, kind));
    }
}

/// Like pushing each move, but the length is checked and stored once.
#[inline(always)]
fn append(list: &mut MoveList, targets: Bitboard, make: impl Fn(Square) -> Move) {
    let (old, new) = (list.len(), list.len() + targets.count() as usize);
    assert!(new <= list.capacity());
    for (index, to) in (old..).zip(targets) {
        // SAFETY: `index` is below `new`, which is within the capacity.
        unsafe { list.as_mut_ptr().add(index).write(make(to)) };
    }
    // SAFETY: every element from `old` up to `new` has just been written.
    unsafe { list.set_len(new) };
}

struct Counter(u32);

impl Sink for Counter {
    #[inline(always)]
    fn piece(&mut self, _: Square, targets: Bitboard, _: u16) {
        self.0 += targets.count();
    }

    #[inline(always)]
    fn pawns(&mut self, targets: Bitboard, _: i8, _: u16) {
        self.0 += targets.count();
    }
}

impl Board {
    pub fn legal_moves(&self) -> MoveList {
        let mut moves = MoveList::new();
        with_best_instructions(
            #[inline(always)]
            || self.generate::<true, true>(&mut moves),
        );
        moves
    }

    /// The length of [`legal_moves`](Board::legal_moves), found faster.
    pub fn count_legal_moves(&self) -> u32 {
        self.count_inline()
    }

    #[inline(always)]
    pub(super) fn count_inline(&self) -> u32 {
        let mut counter = Counter(0);
        self.generate::<true, true>(&mut counter);
        counter.0
    }

    /// Appends the captures and promotions.
    pub(crate) fn add_noisy_moves(&self, moves: &mut MoveList) {
        with_best_instructions(
            #[inline(always)]
            || self.generate::<true, false>(moves),
        );
    }

    /// Appends the moves that neither capture nor promote.
    pub(crate) fn add_quiet_moves(&self, moves: &mut MoveList) {
        with_best_instructions(
            #[inline(always)]
            || self.generate::<false, true>(moves),
        );
    }

    #[inline(always)]
    fn attacked_by(&self, them: Colour, occupied: Bitboard) -> Bitboard {
        let mut attacked = attacks::pawns(them, self.pieces(them, Piece::Pawn)) | attacks::king(self.king(them));
        for from in self.pieces(them, Piece::Knight) {
            attacked |= attacks::knight(from);
        }
        for from in self.by_colour(them) & self.diagonal_sliders() {
            attacked |= attacks::bishop(from, occupied);
        }
        for from in self.by_colour(them) & self.orthogonal_sliders() {
            attacked |= attacks::rook(from, occupied);
        }
        attacked
    }

    #[inline(always)]
    fn generate<const NOISY: bool, const QUIET: bool>(&self, sink: &mut impl Sink) {
        // Each arm is compiled with its colour as a constant.
        match self.side_to_move() {
            Colour::White => Generator::<NOISY, QUIET>::new(self, Colour::White).all_moves(sink),
            Colour::Black => Generator::<NOISY, QUIET>::new(self, Colour::Black).all_moves(sink),
        }
    }
}

struct Generator<'a, const NOISY: bool, const QUIET: bool> {
    board: &'a Board,
    us: Colour,
    king: Square,
    enemies: Bitboard,
    occupied: Bitboard,
}

impl<'a, const NOISY: bool, const QUIET: bool> Generator<'a, NOISY, QUIET> {
    #[inline(always)]
    fn new(board: &'a Board, us: Colour) -> Self {
        Generator { board, us, king: board.king(us), enemies: board.by_colour(!us), occupied: board.occupied() }
    }

    #[inline(always)]
    fn all_moves(&self, sink: &mut impl Sink) {
        let (board, pinned) = (self.board, self.board.pinned());
        let ours = board.by_colour(self.us);
        let allowed = board.check_answers(self.king);
        let allowed_from = |from: Square| {
            if pinned.contains(from) { allowed & attacks::through(self.king, from) } else { allowed }
        };

        let pawns = ours & board.by_piece(Piece::Pawn);
        self.pawn_moves(sink, pawns & !pinned, allowed);
        for from in pawns & pinned {
            self.pawn_moves(sink, from.bitboard(), allowed_from(from));
        }
        if NOISY && let Some(target) = board.en_passant() {
            for from in board.en_passant_capturers(target) {
                sink.piece(from, target.bitboard(), Move::EN_PASSANT);
            }
        }
        for from in ours & board.by_piece(Piece::Knight) & !pinned {
            self.piece_moves(sink, from, attacks::knight(from) & allowed);
        }
        for from in ours & board.diagonal_sliders() {
            self.piece_moves(sink, from, attacks::bishop(from, self.occupied) & allowed_from(from));
        }
        for from in ours & board.orthogonal_sliders() {
            self.piece_moves(sink, from, attacks::rook(from, self.occupied) & allowed_from(from));
        }
        self.king_moves(sink);
    }

    #[inline(always)]
    fn piece_moves(&self, sink: &mut impl Sink, from: Square, targets: Bitboard) {
        if NOISY {
            sink.piece(from, targets & self.enemies, Move::CAPTURE);
        }
        if QUIET {
            sink.piece(from, targets & !self.occupied, Move::QUIET);
        }
    }

    #[inline(always)]
    fn pawn_moves(&self, sink: &mut impl Sink, pawns: Bitboard, allowed: Bitboard) {
        let up = if self.us == Colour::White { 8 } else { -8 };
        let last_rank = Bitboard::relative_rank(self.us, 7);
        let (single, double) = self.board.pawn_pushes(self.us, pawns);
        if NOISY {
            let east = pawns.forward(self.us).east() & self.enemies & allowed;
            let west = pawns.forward(self.us).west() & self.enemies & allowed;
            sink.pawns(east & !last_rank, up + 1, Move::CAPTURE);
            sink.pawns(west & !last_rank, up - 1, Move::CAPTURE);
            if ((east | west | single) & last_rank).any() {
                for piece in [Piece::Queen, Piece::Knight, Piece::Rook, Piece::Bishop] {
                    let kind = Move::promotion_kind(piece);
                    sink.pawns(east & last_rank, up + 1, kind | Move::CAPTURE);
                    sink.pawns(west & last_rank, up - 1, kind | Move::CAPTURE);
                    sink.pawns(single & allowed & last_rank, up, kind);
                }
            }
        }
        if QUIET {
            sink.pawns(single & allowed & !last_rank, up, Move::QUIET);
            sink.pawns(double & allowed, 2 * up, Move::QUIET);
        }
    }

    #[inline(always)]
    fn king_moves(&self, sink: &mut impl Sink) {
        let board = self.board;
        let captures = if NOISY { self.enemies } else { Bitboard::EMPTY };
        let steps = if QUIET { !self.occupied } else { Bitboard::EMPTY };
        self.piece_moves(sink, self.king, self.safe_for_king(attacks::king(self.king) & (captures | steps)));
        if QUIET {
            for rook in board.castling_rooks() & board.by_colour(self.us) {
                if (attacks::between(self.king, rook) & self.occupied).is_empty() && board.can_castle(self.king, rook) {
                    sink.piece(self.king, rook.bitboard(), Move::CASTLING);
                }
            }
        }
    }

    #[inline(always)]
    fn safe_for_king(&self, mut targets: Bitboard) -> Bitboard {
        let (board, them) = (self.board, !self.us);
        let without_king = self.occupied ^ self.king.bitboard();
        // For a few squares it is quicker to look outwards from each than to find all that the enemy attacks.
        if targets.count() <= 2 {
            for to in targets {
                targets ^= if board.is_attacked(them, to, without_king) { to.bitboard() } else { Bitboard::EMPTY };
            }
            return targets;
        }
        targets & !board.attacked_by(them, without_king)
    }
}
