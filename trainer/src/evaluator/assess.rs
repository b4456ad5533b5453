//! How a network does on records that it was not trained on.

use opposition_core::{
    Params,
    moe::{
        Expert, Network,
        model::{CENTIPAWNS_PER_LOGIT, EXPERTS, Inputs},
    },
    record::Record,
    with_widest_vectors,
};

use super::{
    gradient::{Model, Pass, Tally},
    loss::{Objective, logistic, target},
};

#[derive(Clone, Debug, PartialEq)]
pub struct Assessment {
    pub positions: u64,
    /// The mean squared error of the expected result, in floating point.
    pub loss: f64,
    /// The same with the integers that the engine computes in.
    pub quantised_loss: f64,
    /// For each kind of position, in the order of [`Expert::ALL`].
    pub routing: [Routing; EXPERTS],
}

/// Where the router sends the positions that the fixed rules put in one class.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Routing {
    pub positions: u64,
    /// For each expert, the positions that used it.
    pub uses: [u64; EXPERTS],
    /// For each expert, the sum of its weights.
    pub weights: [f64; EXPERTS],
}

pub(super) fn held_out_loss(model: &Model, records: &[Record], result_weight: f32) -> f64 {
    let objective = Objective { result_weight, guidance: 0.0, tolls: [0.0; EXPERTS] };
    let (mut pass, mut tally) = (Pass::new(model.weights.shape(), true), Tally::default());
    with_widest_vectors(
        #[inline(always)]
        || {
            for record in records {
                pass.forward(model, &objective, record, &Inputs::of(&record.board), &mut tally);
            }
        },
    );
    tally.error / tally.positions as f64
}

pub(super) fn assess(network: &Network, records: &[Record], result_weight: f32) -> Assessment {
    let mut explain = network.explainer(&Params::neutral());
    let (mut error, mut routing) = (0.0, [Routing::default(); EXPERTS]);
    for record in records {
        let verdict = explain(&record.board);
        let miss = logistic(verdict.score as f32 / CENTIPAWNS_PER_LOGIT as f32) - target(record, result_weight);
        error += f64::from(miss * miss);
        let class = &mut routing[Expert::by_rule(&record.board) as usize];
        class.positions += 1;
        for opinion in verdict.experts {
            class.uses[opinion.expert as usize] += 1;
            class.weights[opinion.expert as usize] += opinion.weight;
        }
    }
    Assessment {
        positions: records.len() as u64,
        loss: held_out_loss(&Model::of(network.weights()), records, result_weight),
        quantised_loss: error / records.len() as f64,
        routing,
    }
}
