//! One search thread's evaluator: the way from a board to a score.

use std::array::from_fn;

use super::{
    Ablation, Expert, Network,
    accumulators::{Convolution, Pooled, Wide},
    inputs::{Codes, Placement, View, counts},
    network::Question,
    parts::Parts,
    router::{Route, WEIGHT_ONE},
    settings::Settings,
    shape::{EXPERTS, Shape},
    simd::{Simd, Work},
    tables::{HEAD_SUM_ONE, LOGIT_ONE, Tables, WideHead, boxed},
};
use crate::{Board, Params};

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
    parts: Parts,
    settings: Settings,
    /// By the mover's view.
    views: Box<[ViewSums; View::COUNT]>,
    wide: WideSums,
}

/// By view, then by king zone.
struct WideSums([[Wide; Shape::MOST_ZONES]; View::COUNT]);

impl WideSums {
    /// What each of these heads makes of the board-wide layer.
    #[inline(always)]
    fn read<S: Simd, const N: usize>(
        &mut self,
        simd: S,
        tables: &Tables,
        board: &Board,
        heads: [&WideHead; N],
    ) -> [S::Total; N] {
        let (us, placement, mut totals) = (board.side_to_move(), Placement::of(board), [simd.zero(); N]);
        for (side, colour) in [us, !us].into_iter().enumerate() {
            let view = View::of(board, colour);
            let zone = tables.shape.zone(board, colour, view);
            let heads = heads.map(|head| &*head[side]);
            self.0[view.index()][zone].read(simd, &tables.wide[zone], (&placement, view), heads, &mut totals);
        }
        totals
    }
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
    pub(crate) fn new(network: &Network, params: &Params) -> Moe {
        let tables = network.tables();
        let view =
            |_| ViewSums { pooled: Pooled::new(tables), convolutions: tables.experts.each_ref().map(Convolution::new) };
        Moe {
            network: network.clone(),
            parts: tables.parts,
            settings: Settings::new(params),
            views: boxed((0..View::COUNT).map(view)),
            wide: WideSums(from_fn(|_| from_fn(|_| Wide::new(tables)))),
        }
    }

    pub(crate) fn set_params(&mut self, params: &Params) {
        self.settings = Settings::new(params);
    }

    /// Leaves a part's work out, for the benchmark of an ablation. The scores are then wrong.
    pub(super) fn without(self, part: Option<Ablation>) -> Moe {
        Moe { parts: self.parts.without(part), ..self }
    }

    #[inline]
    pub(crate) fn evaluate(&mut self, board: &Board) -> i32 {
        self.network.note(Question::Evaluate, board);
        let outputs = self.outputs(board);
        self.settings.centipawns(self.network.tables(), board, outputs.blend())
    }

    /// A quick and rough score, if the network has a head for that.
    #[inline]
    pub(crate) fn glance(&mut self, board: &Board) -> Option<i32> {
        let tables = self.network.tables();
        let glance = tables.glance.as_ref()?;
        self.network.note(Question::Glance, board);
        let head = self.network.backend().run(Glance { wide: &mut self.wide, tables, head: &glance.head, board });
        let logit = logit_of(head, glance.bias);
        Some(self.settings.centipawns(tables, board, WEIGHT_ONE * self.settings.glance_scale * logit))
    }

    pub(super) fn explain(&mut self, board: &Board) -> Verdict {
        let outputs = self.outputs(board);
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

    #[inline]
    fn outputs(&mut self, board: &Board) -> Outputs {
        let backend = self.network.backend();
        match self.parts.experts {
            true => backend.run(Forward::<2> { moe: self, board }),
            false => backend.run(Forward::<1> { moe: self, board }),
        }
    }
}

/// A head's output, from its sum and from `rest`, which is in logits already.
#[inline(always)]
fn logit_of(sum: i32, rest: i32) -> i64 {
    i64::from(sum) * LOGIT_ONE / HEAD_SUM_ONE + i64::from(rest)
}

struct Glance<'a> {
    wide: &'a mut WideSums,
    tables: &'a Tables,
    head: &'a WideHead,
    board: &'a Board,
}

impl Work for Glance<'_> {
    type Output = i32;

    #[inline(always)]
    fn run(self, simd: impl Simd) -> i32 {
        let [total] = self.wide.read(simd, self.tables, self.board, [self.head]);
        simd.finish(total)
    }
}

/// `RUNNING` experts are computed: both chosen ones, or one that stands for both.
struct Forward<'a, const RUNNING: usize> {
    moe: &'a mut Moe,
    board: &'a Board,
}

impl<const RUNNING: usize> Work for Forward<'_, RUNNING> {
    type Output = Outputs;

    #[inline(always)]
    fn run(self, simd: impl Simd) -> Outputs {
        let Forward { moe: Moe { network, parts, settings, views, wide }, board } = self;
        let (tables, us) = (network.tables(), board.side_to_move());
        let view = View::of(board, us);
        let ViewSums { pooled, convolutions } = &mut views[view.index()];

        let mut route = settings.only_route;
        if parts.mixer {
            let codes = Codes::of(board);
            pooled.catch_up(simd, tables, &codes);
            if RUNNING > 1 {
                route = settings.router.route(&pooled.sums, &tables.router_counts, counts(board));
            }
            for &index in if parts.convolutions { &route.experts[..RUNNING] } else { &[] } {
                convolutions[index].catch_up(simd, &tables.experts[index], &codes, view);
            }
        }

        let heads: [_; RUNNING] = from_fn(|rank| &tables.experts[route.experts[rank]].wide_head);
        let totals = wide.read(simd, tables, board, heads);
        let mut outputs = [0; RUNNING];
        for rank in 0..RUNNING {
            let (index, mut total) = (route.experts[rank], totals[rank]);
            if parts.convolutions {
                total = convolutions[index].add_head(simd, total, &tables.experts[index]);
            }
            outputs[rank] = logit_of(simd.finish(total), pooled.sums[EXPERTS + index]);
        }
        let scales = route.experts.map(|index| settings.expert_scales[index]);
        Outputs { route, logits: [outputs[0] * scales[0], outputs[RUNNING - 1] * scales[1]] }
    }
}
