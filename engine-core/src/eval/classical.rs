//! The classical evaluator.
//!
//! Material and placement cost no pass of their own: the pawns' share is cached with their structure, and each other
//! piece adds its share in the loop that finds its mobility.

use super::{bare_king, pawns::PawnCache, tapered::Tapered, weights::Weights};
use crate::{Bitboard, Board, Colour, Params, Piece, attacks, cpu::with_best_instructions};

/// The [`phase`] of the starting position.
const FULL_PHASE: i32 = 24;
/// The [`endgame_scale`] of an ordinary position.
const FULL_SCALE: i32 = 16;
const MAX_DANGER: i32 = 600;

pub(crate) struct Classical {
    weights: Weights,
    pawns: PawnCache,
}

impl Classical {
    pub(crate) fn new(params: &Params, hash_kib: usize) -> Classical {
        Classical { weights: Weights::new(params), pawns: PawnCache::new(hash_kib) }
    }

    pub(crate) fn set_params(&mut self, params: &Params) {
        self.weights = Weights::new(params);
        self.pawns.clear();
    }

    pub(crate) fn evaluate(&mut self, board: &Board) -> i32 {
        with_best_instructions(
            #[inline(always)]
            || self.add_up(board),
        )
    }

    #[inline(always)]
    fn add_up(&mut self, board: &Board) -> i32 {
        let weights = &self.weights;
        let pawns = self.pawns.get(board, weights);
        let white = Side::survey(board, weights, Colour::White);
        let black = Side::survey(board, weights, Colour::Black);
        let score = pawns.score + white.total(&black, pawns.passed) - black.total(&white, pawns.passed);

        let phase = phase(board, Bitboard::ALL).min(FULL_PHASE);
        let mut blended = (score.middlegame() * phase + score.endgame() * (FULL_PHASE - phase)) / FULL_PHASE;
        if phase <= FULL_PHASE / 2 {
            let leader = if blended > 0 { Colour::White } else { Colour::Black };
            blended = blended * endgame_scale(board, leader) / FULL_SCALE;
        }
        weights.tempo + if board.side_to_move() == Colour::White { blended } else { -blended }
    }
}

/// How much force stands on `squares`: 1 for a minor piece, 2 for a rook and 4 for a queen.
#[inline]
fn phase(board: &Board, squares: Bitboard) -> i32 {
    let count = |pieces: Bitboard| (pieces & squares).count() as i32;
    count(board.by_piece(Piece::Knight) | board.by_piece(Piece::Bishop))
        + 2 * count(board.by_piece(Piece::Rook))
        + 4 * count(board.by_piece(Piece::Queen))
}

/// Shrinks the lead in endings that are known to be hard to win.
fn endgame_scale(board: &Board, leader: Colour) -> i32 {
    let (ours, theirs) = (board.officers(leader), board.officers(!leader));
    if board.pieces(leader, Piece::Pawn).is_empty() {
        let force = phase(board, ours);
        let only_knights = ours == board.pieces(leader, Piece::Knight);
        if force <= 1 || (force == 2 && only_knights) {
            return 1;
        }
        if force - phase(board, theirs) <= 1 {
            return FULL_SCALE / 4;
        }
    }
    let bishops = board.by_piece(Piece::Bishop);
    let one_bishop_each = ours.count() == 1 && theirs.count() == 1 && (ours | theirs) == bishops;
    if one_bishop_each && (bishops & Bitboard::DARK).count() == 1 { FULL_SCALE / 2 } else { FULL_SCALE }
}

/// What one side attacks, and the score of its pieces taken one at a time.
struct Side<'a> {
    board: &'a Board,
    weights: &'a Weights,
    us: Colour,
    /// By [`Piece::index`].
    attacks: [Bitboard; 6],
    all_attacks: Bitboard,
    /// To the enemy king.
    danger: i32,
    score: Tapered,
}

// Everything is inlined into `evaluate`, where colour and piece are constants.
impl<'a> Side<'a> {
    #[inline(always)]
    fn survey(board: &'a Board, weights: &'a Weights, us: Colour) -> Side<'a> {
        let mut side = Side {
            board,
            weights,
            us,
            attacks: [Bitboard::EMPTY; 6],
            all_attacks: Bitboard::EMPTY,
            danger: 0,
            score: weights.placement[Piece::King.index()][board.king(us).relative_to(us).index()],
        };
        side.note_attacks(Piece::Pawn, attacks::pawns(us, board.pieces(us, Piece::Pawn)));
        side.note_attacks(Piece::King, attacks::king(board.king(us)));
        side.add_officers(Piece::Knight);
        side.add_officers(Piece::Bishop);
        side.add_officers(Piece::Rook);
        side.add_officers(Piece::Queen);
        side
    }

    #[inline(always)]
    fn note_attacks(&mut self, piece: Piece, squares: Bitboard) {
        self.attacks[piece.index()] |= squares;
        self.all_attacks |= squares;
    }

    #[inline(always)]
    fn add_officers(&mut self, piece: Piece) {
        let (board, weights, us) = (self.board, self.weights, self.us);
        let officer = piece.index() - 1;
        let in_the_way = board.pieces(us, Piece::Pawn) | board.pieces(us, Piece::King);
        let available = !(in_the_way | attacks::pawns(!us, board.pieces(!us, Piece::Pawn)));
        let next_to_king = attacks::king(board.king(!us));
        let king_zone = (next_to_king | next_to_king.forward(!us)) & available;
        for square in board.pieces(us, piece) {
            let reach = attacks::of(us, piece, square, board.occupied());
            self.note_attacks(piece, reach);
            self.score += weights.placement[piece.index()][square.relative_to(us).index()]
                + weights.mobility[officer] * (reach & available).count();
            self.danger += weights.attack_danger[officer] * (reach & king_zone).count() as i32;
        }
    }

    #[inline(always)]
    fn total(&self, enemy: &Side, passed: Bitboard) -> Tapered {
        self.score
            + self.posts(enemy)
            + self.threats(enemy)
            + self.king_attack(enemy)
            + self.king_shelter()
            + self.passed_pawns(passed)
            + self.mop_up()
    }

    /// The bishop pair, rooks on open files and knights on outposts.
    #[inline(always)]
    fn posts(&self, enemy: &Side) -> Tapered {
        let (board, weights, us) = (self.board, self.weights, self.us);
        let files_of = |colour| board.pieces(colour, Piece::Pawn).fill_forward(us).fill_forward(!us);
        let free_rooks = board.pieces(us, Piece::Rook) & !files_of(us);
        let enemy_half = Bitboard::relative_rank(us, 3).fill_forward(us);
        let never_chased = !enemy.attacks[Piece::Pawn.index()].fill_forward(!us);
        let outposts = enemy_half & never_chased & self.attacks[Piece::Pawn.index()];
        weights.bishop_pair * board.pieces(us, Piece::Bishop).several().into()
            + weights.rook_open_file * (free_rooks & !files_of(!us)).count()
            + weights.rook_half_open_file * (free_rooks & files_of(!us)).count()
            + weights.knight_outpost * (board.pieces(us, Piece::Knight) & outposts).count()
    }

    #[inline(always)]
    fn threats(&self, enemy: &Side) -> Tapered {
        let (board, weights, them) = (self.board, self.weights, !self.us);
        let by = |piece: Piece| self.attacks[piece.index()];
        let majors = board.orthogonal_sliders() & board.by_colour(them);
        let undefended = board.by_colour(them) & !enemy.all_attacks & !board.by_piece(Piece::King);
        weights.threat_by_pawn * (by(Piece::Pawn) & board.officers(them)).count()
            + weights.threat_by_minor * ((by(Piece::Knight) | by(Piece::Bishop)) & majors).count()
            + weights.threat_by_rook * (by(Piece::Rook) & board.pieces(them, Piece::Queen)).count()
            + weights.threat_undefended * (self.all_attacks & undefended).count()
    }

    #[inline(always)]
    fn king_attack(&self, enemy: &Side) -> Tapered {
        let (board, king) = (self.board, self.board.king(!self.us));
        // An attack without a queen seldom mates.
        if board.pieces(self.us, Piece::Queen).is_empty() {
            return Tapered::ZERO;
        }
        let safe = !(enemy.all_attacks | board.by_colour(self.us));
        let (diagonal, straight) = (attacks::bishop(king, board.occupied()), attacks::rook(king, board.occupied()));
        let mut danger = self.danger;
        for (officer, checks) in
            [attacks::knight(king), diagonal, straight, diagonal | straight].into_iter().enumerate()
        {
            danger += self.weights.check_danger[officer] * i32::from((checks & safe & self.attacks[officer + 1]).any());
        }
        danger = danger.min(MAX_DANGER);
        Tapered::new(danger * danger / 512, danger / 16)
    }

    #[inline(always)]
    fn king_shelter(&self) -> Tapered {
        let (board, weights, us) = (self.board, self.weights, self.us);
        let (king, pawns) = (board.pieces(us, Piece::King), board.pieces(us, Piece::Pawn));
        let abreast = king | king.beside();
        let home = Bitboard::relative_rank(us, 0);
        let (queenside, kingside) =
            (home & Bitboard(Bitboard::file(0).0 * 0x07), home & Bitboard(Bitboard::file(0).0 * 0xC0));
        let rooks = board.pieces(us, Piece::Rook);
        let castled_on = |wing: Bitboard| (king & wing).any() & (rooks & wing).is_empty();
        weights.shield_near * (pawns & abreast.forward(us)).count()
            + weights.shield_far * (pawns & abreast.forward(us).forward(us)).count()
            + weights.king_open_file * (abreast & !pawns.fill_forward(!us)).count()
            + weights.castled * (castled_on(queenside) | castled_on(kingside)).into()
            + weights.castling_right * (board.castling_rooks() & home).any().into()
    }

    /// The terms for advanced passed pawns that depend on the other pieces.
    #[inline(always)]
    fn passed_pawns(&self, passed: Bitboard) -> Tapered {
        let (board, weights, us) = (self.board, self.weights, self.us);
        let mut score = Tapered::ZERO;
        for square in passed & board.by_colour(us) & Bitboard::relative_rank(us, 3).fill_forward(us) {
            let stop = square.forward(us);
            let per_rank = weights.passed_blocked * board.occupied().contains(stop).into()
                + weights.passed_own_king * board.king(us).distance(stop).into()
                + weights.passed_enemy_king * board.king(!us).distance(stop).into();
            score += per_rank * u32::from(square.relative_to(us).rank() - 2);
        }
        score
    }

    /// Drives a bare king to a corner, where a shallow search can find the mate.
    #[inline(always)]
    fn mop_up(&self) -> Tapered {
        let (board, us) = (self.board, self.us);
        if board.by_colour(!us).several() || board.officers(us).is_empty() {
            return Tapered::ZERO;
        }
        self.weights.mop_up * bare_king::progress(board, us)
    }
}
