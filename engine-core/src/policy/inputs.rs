//! Turns a position into the numbers of its active inputs, all seen from the mover's side.
//!
//! Any change here changes what trained weights mean, and needs a new file version.

use std::ops::Range;

use super::survey::{Survey, VALUES, kind, passed_pawns};
use crate::{Bitboard, Board, Colour, Move, Piece, Square, attacks, cpu::with_best_instructions};

/// Gives each family of inputs its first number, and `$total` their count.
macro_rules! families {
    ($total:ident from $start:expr;) => { pub(super) const $total: usize = $start; };
    ($total:ident from $start:expr; $name:ident: $size:expr, $($rest:tt)*) => {
        const $name: usize = $start;
        families!($total from $name + $size; $($rest)*);
    };
}

families! { BOARD_INPUTS from 0;
    PIECE: 12 * 64,
    ATTACKED_PIECE: 12 * 64,
    HANGING_SQUARE: 2 * 64,
    PASSED_PAWN: 2 * 64,
    FILE_PAWNS: 8 * 4,
    PIECE_COUNT: 5 * 9 * 9,
    CASTLING_RIGHT: 64,
    BALANCE: 19,
    PENDING_LOSSES: GRADES * GRADES,
    SITUATION: 2 * 2 * 2,
}

// Most families are repeated for each of the six kinds of mover.
families! { MOVE_INPUTS from 0;
    ORIGIN: 6 * 64,
    ORIGIN_CONTROL: 6 * CONTROLS,
    ORIGIN_DANGER: 6 * 2 * 2 * GRADES,
    ORIGIN_FREEDOM: 6 * 12,
    ORIGIN_STRUCTURE: 6 * STRUCTURES,
    ORIGIN_CONTACT: 6 * CONTACTS,
    ORIGIN_TO_ENEMY_KING: 6 * OFFSETS,
    ORIGIN_TO_OWN_KING: 6 * OFFSETS,
    ORIGIN_NEIGHBOUR: 6 * 9 * 12,
    TARGET: 6 * 64,
    STEP: 6 * OFFSETS,
    TARGET_CONTROL: 6 * CONTROLS,
    TARGET_FREEDOM: 6 * 12,
    TARGET_STRUCTURE: 6 * STRUCTURES,
    TARGET_CONTACT: 6 * CONTACTS,
    TARGET_TO_ENEMY_KING: 6 * OFFSETS,
    TARGET_TO_OWN_KING: 6 * OFFSETS,
    TARGET_NEIGHBOUR: 6 * 9 * 12,
    X_RAY: 6 * 12,
    NEXT_THREAT: 6 * 4,
    CAPTURE: 6 * 7 * 2 * 2,
    NET_GAIN: 19 * 7,
    OWN_LOSS: GRADES * GRADES * 2,
    THREAT: GRADES * GRADES * GRADES,
    CHECK: 6 * 6 * 2,
    SAFE_CHECKS: 2 * 4 * 4,
    MOBILITY: 2 * 17,
    KING_PRESSURE: 2 * 7 * 5,
    PASSERS_AND_PINS: 3 * 3 * 3 * 2,
}

/// Four pieces, each giving nothing, check, mate or stalemate.
pub(super) const PROMOTION_INPUTS: usize = 16;

const GRADES: usize = 6;
const CONTROLS: usize = 6 * 6 * 2 * 2;
const CONTACTS: usize = 12 * 3 * 2;
const STRUCTURES: usize = 128;
const OFFSETS: usize = 15 * 8;

/// The active inputs of one position. Reuse it to save allocations.
#[derive(Clone, Default)]
pub struct Inputs {
    pub board: Vec<u16>,
    /// The pieces that can move.
    pub origins: Vec<Origin>,
    /// The outputs that the rules enable. The four promotions of a pawn are one choice, listed as the queen's.
    pub choices: Vec<Choice>,
    /// What the ranges of origins and choices refer to.
    pub of_moves: Vec<u16>,
}

/// What the moves of one piece share.
#[derive(Clone)]
pub struct Origin {
    pub piece: Piece,
    /// The piece and its square, below 384.
    pub placement: usize,
    pub inputs: Range<usize>,
}

/// An output neuron whose `E` is 1.
#[derive(Clone)]
pub struct Choice {
    pub mv: Move,
    pub output: usize,
    /// An index into [`Inputs::origins`].
    pub origin: usize,
    /// The piece and its new square, below 384.
    pub placement: usize,
    pub inputs: Range<usize>,
}

/// The output neuron of a move, below 4,032. Castling goes from the king to its rook.
pub fn output_of(board: &Board, mv: Move) -> usize {
    let [from, to] = [mv.from(), mv.to()].map(|square| square.relative_to(board.side_to_move()).index());
    from * 63 + to - usize::from(to > from)
}

/// The promotions that share `mv`'s output, from knight to queen, each with its input to the promotion head.
pub fn promotions(board: &Board, mv: Move) -> [(Move, usize); 4] {
    std::array::from_fn(|index| {
        let promotion = board.find_move(mv.from(), mv.to(), Some(Piece::ALL[index + 1])).unwrap_or(mv);
        let after = board.play(promotion);
        (promotion, index * 4 + usize::from(after.in_check()) + 2 * usize::from(after.count_legal_moves() == 0))
    })
}

impl Inputs {
    pub fn new(board: &Board) -> Inputs {
        let mut inputs = Inputs::default();
        inputs.read(board);
        inputs
    }

    /// Replaces the inputs with those of `board`.
    pub fn read(&mut self, board: &Board) {
        self.board.clear();
        self.origins.clear();
        self.choices.clear();
        self.of_moves.clear();
        with_best_instructions(
            #[inline(always)]
            || self.fill(board),
        );
    }

    /// The index of the choice that stands for a legal move.
    pub fn choice_of(&self, mv: Move) -> Option<usize> {
        self.choices.iter().position(|choice| choice.mv.from() == mv.from() && choice.mv.to() == mv.to())
    }

    #[inline(always)]
    fn fill(&mut self, board: &Board) {
        let us = board.side_to_move();
        let before = View::new(*board, us);
        before.describe_board(&mut self.board);
        let mut origin_on = [None; 64];
        for mv in board.legal_moves() {
            if mv.promotion().is_some_and(|piece| piece != Piece::Queen) {
                continue;
            }
            let piece = board.mover(mv);
            if origin_on[mv.from().index()].is_none() {
                origin_on[mv.from().index()] = Some(self.origins.len());
                let start = self.of_moves.len();
                before.describe_origin(piece, mv.from(), &mut self.of_moves);
                let placement = piece.index() * 64 + before.number(mv.from());
                self.origins.push(Origin { piece, placement, inputs: start..self.of_moves.len() });
            }
            let start = self.of_moves.len();
            let after = View::new(board.play(mv), us);
            after.describe_target(piece, mv, &mut self.of_moves);
            describe_change(&before, &after, piece, mv, &mut self.of_moves);
            self.choices.push(Choice {
                mv,
                output: output_of(board, mv),
                origin: origin_on[mv.from().index()].unwrap_or_default(),
                placement: piece.index() * 64 + before.number(mv.to()),
                inputs: start..self.of_moves.len(),
            });
        }
    }
}

/// A position before or after a move, as its maker sees it.
struct View {
    board: Board,
    us: Colour,
    survey: Survey,
    passed: [Bitboard; 2],
    /// Our material less theirs, in pawns.
    balance: i32,
}

impl View {
    #[inline(always)]
    fn new(board: Board, us: Colour) -> View {
        let mut balance = 0;
        for piece in Piece::ALL {
            let lead = board.pieces(us, piece).count() as i32 - board.pieces(!us, piece).count() as i32;
            balance += lead * VALUES[piece.index()];
        }
        let passed = [passed_pawns(&board, us), passed_pawns(&board, !us)];
        View { board, us, survey: Survey::new(&board), passed, balance }
    }

    #[inline(always)]
    fn number(&self, square: Square) -> usize {
        square.relative_to(self.us).index()
    }

    /// The piece on an occupied square: ours below 6, theirs from 6.
    #[inline(always)]
    fn man(&self, square: Square) -> usize {
        kind(&self.board, square) + 6 * usize::from(self.board.by_colour(!self.us).contains(square))
    }

    #[inline(always)]
    fn describe_board(&self, out: &mut Vec<u16>) {
        let (board, us) = (&self.board, self.us);
        let mut put = |input: usize| out.push(input as u16);
        for (index, colour) in [us, !us].into_iter().enumerate() {
            for square in board.by_colour(colour) {
                put(PIECE + self.man(square) * 64 + self.number(square));
            }
            for square in board.by_colour(colour) & self.survey.of(!colour).attacked {
                put(ATTACKED_PIECE + self.man(square) * 64 + self.number(square));
            }
            for square in self.survey.of(colour).hanging {
                put(HANGING_SQUARE + index * 64 + self.number(square));
            }
            for square in self.passed[index] {
                put(PASSED_PAWN + index * 64 + self.number(square));
            }
        }
        for file in 0..8 {
            let has_pawn = |colour| (board.pieces(colour, Piece::Pawn) & Bitboard::file(file)).any();
            if !(has_pawn(us) && has_pawn(!us)) {
                put(FILE_PAWNS + usize::from(file) * 4 + bits([has_pawn(us), has_pawn(!us)]));
            }
        }
        for piece in &Piece::ALL[..5] {
            let count = |colour| board.pieces(colour, *piece).count().min(8) as usize;
            put(PIECE_COUNT + (piece.index() * 9 + count(us)) * 9 + count(!us));
        }
        for rook in board.castling_rooks() {
            put(CASTLING_RIGHT + self.number(rook));
        }
        put(BALANCE + centred(self.balance, 9));
        put(PENDING_LOSSES + grade(self.survey.of(us).losses[0]) * GRADES + grade(self.survey.of(!us).losses[0]));
        put(SITUATION + bits([board.in_check(), board.en_passant().is_some(), us == Colour::White]));
    }

    #[inline(always)]
    fn describe_origin(&self, piece: Piece, from: Square, out: &mut Vec<u16>) {
        let ours = self.survey.of(self.us);
        let danger = bits([ours.hanging.contains(from), self.board.pinned().contains(from)]);
        out.push((ORIGIN_DANGER + (piece.index() * 4 + danger) * GRADES + grade(ours.losses[0])) as u16);
        self.describe_post(piece, from, &AT_ORIGIN, out);
    }

    #[inline(always)]
    fn describe_target(&self, piece: Piece, mv: Move, out: &mut Vec<u16>) {
        let (board, us, to, mover) = (&self.board, self.us, mv.destination(), piece.index());
        self.describe_post(piece, to, &AT_TARGET, out);
        let mut put = |input: usize| out.push(input as u16);
        put(STEP + mover * OFFSETS + self.offset(mv.from(), mv.to()));

        let reach = attacks::of(us, piece, to, board.occupied());
        for square in attacks::of(us, piece, to, board.occupied() & !reach) & !reach & board.occupied() {
            put(X_RAY + mover * 12 + self.man(square));
        }
        // Two-move plans: from how many safe squares could the piece next attack something loose or heavy?
        let theirs = self.survey.of(!us);
        let heavy = board.orthogonal_sliders() | board.by_piece(Piece::King);
        let mut springboards = Bitboard::EMPTY;
        for square in board.by_colour(!us) & (!theirs.attacked | if mover < 3 { heavy } else { Bitboard::EMPTY }) {
            springboards |= attacks::of(!us, piece, square, board.occupied());
        }
        let steps = if piece == Piece::Pawn { to.bitboard().forward(us) } else { reach };
        put(NEXT_THREAT
            + mover * 4
            + (springboards & steps & !theirs.attacked & !board.occupied()).count().min(3) as usize);
    }

    /// How a piece stands on a square.
    #[inline(always)]
    fn describe_post(&self, piece: Piece, square: Square, post: &Post, out: &mut Vec<u16>) {
        let (board, us, mover) = (&self.board, self.us, piece.index());
        let (ours, theirs) = (self.survey.of(us), self.survey.of(!us));
        let mut put = |input: usize| out.push(input as u16);
        put(post.square + mover * 64 + self.number(square));
        let crowded = bits([ours.count(square) == 2, theirs.count(square) == 2]);
        put(post.control + mover * CONTROLS + (ours.cheapest(square) * 6 + theirs.cheapest(square)) * 4 + crowded);
        put(post.structure + mover * STRUCTURES + self.structure(square));
        put(post.enemy_king + mover * OFFSETS + self.offset(square, board.king(!us)));
        if piece != Piece::King {
            put(post.own_king + mover * OFFSETS + self.offset(square, board.king(us)));
        }

        let reach = attacks::of(us, piece, square, board.occupied());
        let freedom = reach & !board.by_colour(us) & !theirs.attacked;
        put(post.freedom + mover * 12 + freedom.count().min(11) as usize);
        let hanging = ours.hanging | theirs.hanging;
        for other in reach & board.occupied() {
            let contact = (self.man(other) * 3 + theirs.count(other)) * 2 + usize::from(hanging.contains(other));
            put(post.contact + mover * CONTACTS + contact);
        }
        for other in attacks::king(square) & board.occupied() {
            let direction = self.number(other) + 9 - self.number(square);
            put(post.neighbour + (mover * 9 + direction / 8 * 3 + direction % 8) * 12 + self.man(other));
        }
    }

    /// The pawns around a square, below [`STRUCTURES`].
    #[inline(always)]
    fn structure(&self, square: Square) -> usize {
        let us = self.us;
        let ahead = square.bitboard().forward(us).fill_forward(us);
        let behind = square.bitboard().forward(!us).fill_forward(!us);
        let (ours, theirs) = (self.board.pieces(us, Piece::Pawn), self.board.pieces(!us, Piece::Pawn));
        bits([
            (ahead & ours).any(),
            (ahead & theirs).any(),
            (behind & ours).any(),
            (ahead.beside() & theirs).any(),
            ((behind | square.bitboard()).beside() & ours).any(),
            ((ahead | behind) & self.passed[0]).any(),
            ((ahead | behind) & self.passed[1]).any(),
        ])
    }

    /// Where `other` lies as seen from `square`, left and right alike; below [`OFFSETS`].
    #[inline(always)]
    fn offset(&self, square: Square, other: Square) -> usize {
        (self.number(other) / 8 + 7 - self.number(square) / 8) * 8 + usize::from(square.file().abs_diff(other.file()))
    }
}

/// The families that describe a piece on a square.
struct Post {
    square: usize,
    control: usize,
    freedom: usize,
    structure: usize,
    contact: usize,
    enemy_king: usize,
    own_king: usize,
    neighbour: usize,
}

const AT_ORIGIN: Post = Post {
    square: ORIGIN,
    control: ORIGIN_CONTROL,
    freedom: ORIGIN_FREEDOM,
    structure: ORIGIN_STRUCTURE,
    contact: ORIGIN_CONTACT,
    enemy_king: ORIGIN_TO_ENEMY_KING,
    own_king: ORIGIN_TO_OWN_KING,
    neighbour: ORIGIN_NEIGHBOUR,
};

const AT_TARGET: Post = Post {
    square: TARGET,
    control: TARGET_CONTROL,
    freedom: TARGET_FREEDOM,
    structure: TARGET_STRUCTURE,
    contact: TARGET_CONTACT,
    enemy_king: TARGET_TO_ENEMY_KING,
    own_king: TARGET_TO_OWN_KING,
    neighbour: TARGET_NEIGHBOUR,
};

/// What a move wins, risks, threatens and parries.
#[inline(always)]
fn describe_change(before: &View, after: &View, piece: Piece, mv: Move, out: &mut Vec<u16>) {
    let (us, mover) = (before.us, piece.index());
    let mut put = |input: usize| out.push(input as u16);
    let (ours, theirs) = (after.survey.of(us), after.survey.of(!us));
    let (ours_before, theirs_before) = (before.survey.of(us), before.survey.of(!us));
    let hangs = usize::from(ours.hanging.contains(mv.destination()));

    // No king is ever captured, so its place stands for castling.
    let victim = before.board.victim(mv).map_or(if mv.is_castling() { 5 } else { 6 }, Piece::index);
    put(CAPTURE + ((mover * 7 + victim) * 2 + hangs) * 2 + usize::from(theirs_before.hanging.contains(mv.to())));
    let net_gain = after.balance - before.balance - ours.losses[0];
    put(NET_GAIN + centred(net_gain, 9) * 7 + centred(before.balance + net_gain, 3));
    put(OWN_LOSS + (grade(ours_before.losses[0]) * GRADES + grade(ours.losses[0])) * 2 + hangs);
    let threats = grade(theirs.losses[0]) * GRADES + grade(theirs.losses[1]);
    put(THREAT + grade(theirs_before.losses[0]) * GRADES * GRADES + threats);
    if after.board.in_check() {
        put(CHECK + (mover * 6 + after.board.count_legal_moves().min(5) as usize) * 2 + hangs);
    }

    for (index, colour) in [us, !us].into_iter().enumerate() {
        let (old, new) = (before.survey.of(colour), after.survey.of(colour));
        let checks =
            before.survey.safe_checks(&before.board, colour) * 4 + after.survey.safe_checks(&after.board, colour);
        put(SAFE_CHECKS + index * 16 + checks);
        put(MOBILITY + index * 17 + centred(new.mobility - old.mobility, 8));
        let pressure = centred(new.king_pressure - old.king_pressure, 3) * 5 + new.king_pressure.min(4) as usize;
        put(KING_PRESSURE + index * 35 + pressure);
    }
    let passers = |side: usize| centred(after.passed[side].count() as i32 - before.passed[side].count() as i32, 1);
    let pins = after.board.pinned().count().min(2) as usize;
    put(PASSERS_AND_PINS + ((passers(0) * 3 + passers(1)) * 3 + pins) * 2 + usize::from(mv.promotion().is_some()));
}

/// An amount of material on a scale below [`GRADES`].
#[inline(always)]
fn grade(pawns: i32) -> usize {
    [0, 1, 2, 3, 4, 4, 5][pawns.clamp(0, 6) as usize]
}

/// Maps `-most..=most` to `0..=2 * most`.
#[inline(always)]
fn centred(value: i32, most: i32) -> usize {
    (value.clamp(-most, most) + most) as usize
}

#[inline(always)]
fn bits<const N: usize>(flags: [bool; N]) -> usize {
    flags.into_iter().fold(0, |number, flag| number * 2 + usize::from(flag))
}
