//! Picks two experts, and weighs them.

use std::{array::from_fn, sync::LazyLock};

use super::{inputs::COUNTS, shape::EXPERTS, tables::LOGIT_ONE};
use crate::{Board, Params, Piece};

/// The fixed-point one of an expert's weight.
pub(super) const WEIGHT_ONE: i64 = 1024;
/// The logistic function is tabulated in steps of one part in this many.
const STEPS: usize = 64;

static LOGISTIC: LazyLock<[i16; 8 * STEPS]> = LazyLock::new(|| {
    from_fn(|step| (WEIGHT_ONE as f64 / (1.0 + libm::exp(-(step as f64) / STEPS as f64))).round() as i16)
});

/// An expert, named for the kind of position that the router is first taught to send it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expert {
    Tactical,
    Strategic,
    MajorEndgame,
    MinorEndgame,
}

impl Expert {
    pub const ALL: [Expert; EXPERTS] =
        [Expert::Tactical, Expert::Strategic, Expert::MajorEndgame, Expert::MinorEndgame];

    pub fn name(self) -> &'static str {
        ["tactical", "strategic", "major-piece endgame", "minor-piece endgame"][self as usize]
    }

    /// The kind of a position by fixed rules. They start the router's training, and take no part in play.
    pub fn by_rule(board: &Board) -> Expert {
        const MOST_ENDGAME_PHASE: i32 = 10;
        let [_, pins, threats, pawns_in_contact] = super::inputs::counts(board);
        let minors = board.by_piece(Piece::Knight) | board.by_piece(Piece::Bishop);
        match phase(board) <= MOST_ENDGAME_PHASE {
            true if board.orthogonal_sliders().count() > minors.count() / 2 => Expert::MajorEndgame,
            true => Expert::MinorEndgame,
            false if pins + threats + pawns_in_contact > 0 => Expert::Tactical,
            false => Expert::Strategic,
        }
    }
}

/// The [`phase`] of the starting position.
pub(super) const FULL_PHASE: i32 = 24;

/// One for each minor piece, two for a rook and four for a queen, up to [`FULL_PHASE`].
#[inline(always)]
pub(super) fn phase(board: &Board) -> i32 {
    let minors = (board.by_piece(Piece::Knight) | board.by_piece(Piece::Bishop)).count();
    let majors = 2 * board.by_piece(Piece::Rook).count() + 4 * board.by_piece(Piece::Queen).count();
    FULL_PHASE.min((minors + majors) as i32)
}

#[derive(Clone, Copy)]
pub(super) struct Route {
    /// The router's favourite first.
    pub experts: [usize; 2],
    pub weights: [i64; 2],
}

pub(super) struct Router {
    biases: [i32; EXPERTS],
    /// Table steps for each logit of lead, in 1/256.
    sharpness: i64,
    logistic: &'static [i16; 8 * STEPS],
}

impl Router {
    pub(crate) fn new(params: &Params) -> Router {
        let biases =
            [params.moe_bias_tactical(), params.moe_bias_strategic(), params.moe_bias_major(), params.moe_bias_minor()];
        Router {
            biases: biases.map(|hundredths| hundredths * LOGIT_ONE as i32 / 100),
            sharpness: 256 * 100 * STEPS as i64 / i64::from(params.moe_temperature()),
            logistic: &LOGISTIC,
        }
    }

    /// A softmax that is cut down to its two largest terms is the logistic function of their difference.
    #[inline(always)]
    pub(crate) fn route(&self, pooled: &[i32], weights: &[[i32; EXPERTS]; COUNTS], counts: [i32; COUNTS]) -> Route {
        // Each logit carries its expert in its lowest bits, so that choosing takes no branch.
        let mut keys = [0; EXPERTS];
        for expert in 0..EXPERTS {
            let mut logit = pooled[expert] + self.biases[expert];
            for (weights, count) in weights.iter().zip(counts) {
                logit += weights[expert] * count;
            }
            keys[expert] = logit << 2 | expert as i32;
        }
        let [a, b, c, d] = keys;
        let first = a.max(b).max(c.max(d));
        let second = a.max(b).min(c.max(d)).max(a.min(b).max(c.min(d)));
        let step = i64::from((first >> 2) - (second >> 2)) * self.sharpness / (256 * LOGIT_ONE);
        let weight = i64::from(self.logistic[(step as usize).min(self.logistic.len() - 1)]);
        Route { experts: [(first & 3) as usize, (second & 3) as usize], weights: [weight, WEIGHT_ONE - weight] }
    }
}
