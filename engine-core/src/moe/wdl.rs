//! Turns a score into the chances of a win, a draw and a loss.

use crate::{Bitboard, Board, Piece, Score};

/// The model's numbers are given at this many amounts of material, evenly spaced from none to that of the start.
pub const KNOTS: usize = 7;
pub const FULL_MATERIAL: usize = 78;

/// Scores beyond this stand for proven results, and are not rescaled.
const LARGEST_ESTIMATE: i32 = crate::score::MAX_EVAL;

/// The pieces on `squares`, at 1, 3, 3, 5 and 9.
#[inline(always)]
pub(super) fn material_of(board: &Board, squares: Bitboard) -> i32 {
    let count = |piece| (board.by_piece(piece) & squares).count() as i32;
    count(Piece::Pawn)
        + 3 * (count(Piece::Knight) + count(Piece::Bishop))
        + 5 * count(Piece::Rook)
        + 9 * count(Piece::Queen)
}

/// With `lead = (|score - par| / midpoint) ^ power`, the side ahead wins with a logit of `(lead - 1) * midpoint / spread`,
/// and loses with one of `(-safety * lead - 1) * midpoint / spread`.
///
/// A power and a safety of 1 give the usual logistic curve, whose tails are too thin for endings. The par is the score
/// at which the side to move wins as often as it loses; a search tends to flatter the side that it starts with.
/// Midpoints, spreads and pars are in centipawns. All five numbers run in straight lines between the knots.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct WdlModel {
    pub midpoints: [f32; KNOTS],
    pub spreads: [f32; KNOTS],
    pub powers: [f32; KNOTS],
    pub safeties: [f32; KNOTS],
    pub pars: [f32; KNOTS],
}

impl WdlModel {
    /// What a network carries until a model has been fitted for it. It leaves scores as they are.
    pub const UNFITTED: WdlModel = WdlModel {
        midpoints: [100.0; KNOTS],
        spreads: [100.0; KNOTS],
        powers: [1.0; KNOTS],
        safeties: [1.0; KNOTS],
        pars: [0.0; KNOTS],
    };

    /// Both sides' pieces at 1, 3, 3, 5 and 9, up to [`FULL_MATERIAL`].
    #[inline]
    pub fn material(board: &Board) -> usize {
        FULL_MATERIAL.min(material_of(board, Bitboard::ALL) as usize)
    }

    /// The knot at or below an amount of material, and how far it is towards the next.
    pub fn knot_of(material: usize) -> (usize, f64) {
        let place = (material * (KNOTS - 1)) as f64 / FULL_MATERIAL as f64;
        let knot = (place as usize).min(KNOTS - 2);
        (knot, place - knot as f64)
    }

    fn numbers_at(&self, material: usize) -> [f64; 5] {
        let (knot, part) = WdlModel::knot_of(material);
        [self.midpoints, self.spreads, self.powers, self.safeties, self.pars]
            .map(|at| (1.0 - part) * f64::from(at[knot]) + part * f64::from(at[knot + 1]))
    }

    /// Win, draw and loss for the side to move, whose score it is.
    pub fn chances(&self, score: i32, material: usize) -> [f64; 3] {
        let [midpoint, spread, power, safety, par] = self.numbers_at(material);
        let above_par = f64::from(score) - par;
        let lead = libm::pow(above_par.abs() / midpoint, power);
        let [win, upset] = [lead, -safety * lead].map(|at| 1.0 / (1.0 + libm::exp((1.0 - at) * midpoint / spread)));
        let upset = upset.min(1.0 - win);
        let draw = 1.0 - win - upset;
        if above_par < 0.0 { [upset, draw, win] } else { [win, draw, upset] }
    }

    /// As UCI reports them: in thousandths, which sum to 1000.
    pub fn per_mille(&self, score: i32, board: &Board) -> [u32; 3] {
        let [win, _, loss] = self.chances(score, WdlModel::material(board)).map(|rate| (1000.0 * rate).round() as u32);
        let loss = loss.min(1000 - win);
        [win, 1000 - win - loss, loss]
    }

    /// Rescales a score so that 100 is an even chance of a win, whatever the material.
    pub fn normalise(&self, score: i32, board: &Board) -> i32 {
        if !(-LARGEST_ESTIMATE..=LARGEST_ESTIMATE).contains(&score) {
            return score;
        }
        let [midpoint, .., par] = self.numbers_at(WdlModel::material(board));
        ((100.0 * f64::from(score) / (midpoint + par).max(1.0)).round() as i32)
            .clamp(-LARGEST_ESTIMATE, LARGEST_ESTIMATE)
    }

    /// What follows `score` in an `info` line: `cp 31`, normalised, or `mate -2`, and then `wdl 120 860 20` if asked.
    pub fn in_uci(&self, score: Score, board: &Board, with_chances: bool) -> String {
        let (text, [win, draw, loss]) = match score.centipawns() {
            Some(raw) => (format!("cp {}", self.normalise(raw, board)), self.per_mille(raw, board)),
            None => (score.to_string(), if score > Score::default() { [1000, 0, 0] } else { [0, 0, 1000] }),
        };
        if with_chances { format!("{text} wdl {win} {draw} {loss}") } else { text }
    }
}

/// The chance of a draw in 1/256, for the search, which computes in integers.
pub(super) struct DrawRates(Vec<[u8; DrawRates::SCORES]>);

impl DrawRates {
    const SCORES: usize = 64;
    const STEP: usize = 16;

    pub(crate) fn new(model: &WdlModel) -> DrawRates {
        let rate = |material, index| (256.0 * model.chances((index * Self::STEP) as i32, material)[1]) as u8;
        DrawRates((0..=FULL_MATERIAL).map(|material| std::array::from_fn(|index| rate(material, index))).collect())
    }

    pub(crate) fn get(&self, score: i32, board: &Board) -> i32 {
        self.0[WdlModel::material(board)][(score.unsigned_abs() as usize / Self::STEP).min(Self::SCORES - 1)].into()
    }
}
