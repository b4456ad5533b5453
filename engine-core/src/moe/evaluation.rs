//! One search thread's evaluator: the way from a board to a score.

use std::array::from_fn;

use super::{
    Expert, Network,
    accumulators::{Convolution, Pooled, Wide},
    inputs::{Codes, Placement, View, counts},
    router::{Route, WEIGHT_ONE},
    settings::Settings,
    simd::{Simd, Work},
    tables::{HEAD_SUM_ONE, LOGIT_ONE, boxed},
    weights::EXPERTS,
};
use crate::{Board, Colour, Params};

/// A score with the experts behind it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Verdict {
    /// In centipawns, for the side to move.
    pub score: i32,
    /// The router's favourite first.
    pub experts: [Opinion; 2],
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Opinion {
    pub expert: Expert,
    /// Its share of the blend.
    pub weight: f64,
    /// What it would have said alone.
    pub score: i32,
}

struct ViewSums {
    pooled: Pooled,
    convolutions: [Convolution; EXPERTS],
}

/// A network with its accumulators. They never change a result.
pub(crate) struct Moe {
    network: Network,
    settings: Settings,
    /// By the mover's view.
    views: Box<[ViewSums; View::COUNT]>,
    /// By whether White's view is mirrored, and Black's.
    wide: Box<[Wide; 4]>,
}

struct Outputs {
    route: Route,
    /// Of the two experts, each times its scale.
    logits: [i64; 2],
}

impl Outputs {
    #[inline(always)]
    fn blend(&self) -> i64 {
        self.route.weights[0] * self.logits[0] + self.route.weights[1] * self.logits[1]
    }
}

impl Moe {
    pub fn new(network: &Network, params: &Params) -> Moe {
        let tables = network.tables();
        let view =
            |_| ViewSums { pooled: Pooled::new(tables), convolutions: tables.experts.each_ref().map(Convolution::new) };
        Moe {
            network: network.clone(),
            settings: Settings::new(params),
            views: boxed((0..View::COUNT).map(view)),
            wide: Box::new(from_fn(|_| Wide::new(tables))),
        }
    }

    pub fn set_params(&mut self, params: &Params) {
        self.settings = Settings::new(params);
    }

    #[inline]
    pub fn evaluate(&mut self, board: &Board) -> i32 {
        self.evaluate_with::<true, true>(board)
    }

    /// Only the benchmark of an ablation turns either part off.
    #[inline]
    pub(super) fn evaluate_with<const ROUTES: bool, const CONVOLVES: bool>(&mut self, board: &Board) -> i32 {
        self.network.note(board);
        let outputs = self.network.backend().run(Forward::<ROUTES, CONVOLVES> { moe: self, board });
        self.settings.centipawns(self.network.tables(), board, outputs.blend())
    }

    pub(super) fn explain(&mut self, board: &Board) -> Verdict {
        let outputs = self.network.backend().run(Forward::<true, true> { moe: self, board });
        let opinion = |rank: usize| Opinion {
            expert: Expert::ALL[outputs.route.experts[rank]],
            weight: outputs.route.weights[rank] as f64 / WEIGHT_ONE as f64,
            score: self.settings.centipawns(self.network.tables(), board, WEIGHT_ONE * outputs.logits[rank]),
        };
        Verdict {
            score: self.settings.centipawns(self.network.tables(), board, outputs.blend()),
            experts: from_fn(opinion),
        }
    }
}

struct Forward<'a, const ROUTES: bool, const CONVOLVES: bool> {
    moe: &'a mut Moe,
    board: &'a Board,
}

impl<const ROUTES: bool, const CONVOLVES: bool> Work for Forward<'_, ROUTES, CONVOLVES> {
    type Output = Outputs;

    #[inline(always)]
    fn run(self, simd: impl Simd) -> Outputs {
        let Forward { moe, board } = self;
        let (tables, us) = (moe.network.tables(), board.side_to_move());
        let views = [View::of(board, Colour::White), View::of(board, Colour::Black)];
        let (view, codes) = (views[us.index()], Codes::of(board));

        let wide = &mut moe.wide[2 * views[0].mirror_index() + views[1].mirror_index()];
        wide.catch_up(simd, tables, &Placement::of(board), views);

        let ViewSums { pooled, convolutions } = &mut moe.views[2 * view.colour_index() + view.mirror_index()];
        pooled.catch_up(simd, tables, &codes);
        let route = match ROUTES {
            true => moe.settings.router.route(&pooled.sums, &tables.router_counts, counts(board)),
            false => Route { experts: [0; 2], weights: [WEIGHT_ONE, 0] },
        };
        let chosen = &route.experts[..if ROUTES { 2 } else { 1 }];
        for &index in if CONVOLVES { chosen } else { &[] } {
            convolutions[index].catch_up(simd, &tables.experts[index], &codes, view);
        }

        let mut logits = [0; 2];
        for (logit, &index) in logits.iter_mut().zip(chosen) {
            let expert = &tables.experts[index];
            let total = simd.add_activated(simd.zero(), &wide.sums[us.index()].0, &expert.wide_head[0].0);
            let total = simd.add_activated(total, &wide.sums[(!us).index()].0, &expert.wide_head[1].0);
            let total = if CONVOLVES { convolutions[index].add_head(simd, total, expert) } else { total };
            let head = i64::from(simd.finish(total));
            let output = head * LOGIT_ONE / HEAD_SUM_ONE + i64::from(pooled.sums[EXPERTS + index]);
            *logit = output * moe.settings.expert_scales[index];
        }
        Outputs { route, logits }
    }
}
