//! The run-time parameters, and what they make of the network's output.

use std::array::from_fn;

use super::{
    inputs::COUNTS,
    router::{FULL_PHASE, Route, Router, WEIGHT_ONE, phase},
    shape::EXPERTS,
    tables::{LOGIT_ONE, Tables},
    wdl::material_of,
    weights::CENTIPAWNS_PER_LOGIT,
};
use crate::{Board, Params, eval::bare_king, score::MAX_EVAL};

/// More than the network says of any position, so that the winner is glad to take the last pawn.
const BARE_KING: i32 = 3000;
/// The lead in material, in pawns, that the network is left to judge alone.
const SMALL_LEAD: i32 = 2;

pub(super) struct Settings {
    pub router: Router,
    /// The route of a network whose router has no weights.
    pub only_route: Route,
    /// All three in thousandths.
    pub expert_scales: [i64; EXPERTS],
    pub glance_scale: i64,
    phase_scales: [i64; FULL_PHASE as usize + 1],
    /// Both in 1/256.
    fifty_move_fade: i32,
    draw_aversion: i32,
    /// Both in centipawns.
    material_lead: i32,
    mop_up: i32,
}

impl Settings {
    pub(crate) fn new(params: &Params) -> Settings {
        let scales = [
            params.moe_scale_tactical(),
            params.moe_scale_strategic(),
            params.moe_scale_major(),
            params.moe_scale_minor(),
        ];
        let (bare, full) = (params.moe_scale_bare_board(), params.moe_scale_full_board());
        let router = Router::new(params);
        Settings {
            only_route: router.route(&[0; EXPERTS], &[[0; EXPERTS]; COUNTS], [0; COUNTS]),
            router,
            expert_scales: scales.map(i64::from),
            glance_scale: scales.map(i64::from).iter().sum::<i64>() / EXPERTS as i64,
            phase_scales: from_fn(|phase| (bare + (full - bare) * phase as i32 / FULL_PHASE).into()),
            fifty_move_fade: params.moe_fifty_move_fade(),
            draw_aversion: params.moe_draw_aversion(),
            material_lead: params.moe_material_lead(),
            mop_up: params.moe_mop_up(),
        }
    }

    /// `blend` is the sum of the experts' scaled logits, each times its weight.
    #[inline(always)]
    pub(crate) fn centipawns(&self, tables: &Tables, board: &Board, blend: i64) -> i32 {
        // Training sees little difference between one won position and another, so the network gives no way forward.
        let us = board.side_to_move();
        let lead = material_of(board, board.by_colour(us)) - material_of(board, board.by_colour(!us));
        if let Some(hunter) = bare_king::hunter(board).filter(|_| self.mop_up != 0) {
            let progress = self.mop_up * bare_king::progress(board, hunter) as i32;
            let score = (BARE_KING + (100 + self.material_lead) * lead.abs() + progress).min(MAX_EVAL);
            return if hunter == us { score } else { -score };
        }
        let scaled = blend / WEIGHT_ONE * self.phase_scales[phase(board) as usize] * i64::from(CENTIPAWNS_PER_LOGIT);
        let mut score = (scaled / (LOGIT_ONE * 1000 * 1000)).clamp((-MAX_EVAL).into(), MAX_EVAL.into()) as i32;
        score += self.material_lead * (lead - lead.clamp(-SMALL_LEAD, SMALL_LEAD));
        if self.draw_aversion != 0 {
            // A lead counts for less where it is likely to end in a draw, so the side ahead steers elsewhere.
            score -= score * (self.draw_aversion * tables.draw_rates.get(score, board) / 256) / 256;
        }
        if self.fifty_move_fade != 0 {
            score -= score * self.fifty_move_fade * i32::from(board.halfmove_clock().min(100)) / (256 * 100);
        }
        score.clamp(-MAX_EVAL, MAX_EVAL)
    }
}
