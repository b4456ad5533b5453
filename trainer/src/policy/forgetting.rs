//! Which forgets less: the genetic correction, or plain gradient steps?

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::Instant;

use opposition_core::policy::layers::{Activity, Inputs, highest};
use opposition_core::policy::{Network, Predictor, Teacher};
use opposition_core::{Board, Move};
use serde::Serialize;

use super::adam::constrain;
use super::gradient::Backpropagator;
use super::{Error, games};

/// Small enough that a lesson takes several steps, and so overshoots little.
const RATE: f32 = 0.002;
const MOST_STEPS: usize = 500;
const OTHERS: usize = 4_000;
/// Positions are taken this many plies apart, so that few come from one game.
const STRIDE: usize = 7;

/// Both methods on the same lessons, each lesson given to the untaught network.
#[derive(Serialize)]
pub struct Comparison {
    pub lessons: usize,
    /// The positions, from other games, in which the top move is watched.
    pub others: usize,
    pub genetic: Method,
    pub gradient: Method,
}

#[derive(Default, Serialize)]
pub struct Method {
    pub learnt: usize,
    /// The share of the other positions whose top move a lesson changes.
    pub mean_changed: f64,
    pub most_changed: f64,
    pub mean_seconds: f64,
    pub most_seconds: f64,
}

/// Teaches up to `count` positions of the games that the network gets wrong.
pub fn compare(network: &Network, files: &[PathBuf], count: usize) -> Result<Comparison, Error> {
    let mut predictor = Predictor::new(network);
    let (mut lessons, mut others) = (Vec::new(), Vec::new());
    let mut games = 0;
    games::read(files, |record| {
        games += 1;
        let positions = record.positions().skip(games % STRIDE).step_by(STRIDE);
        if games % 2 == 1 && lessons.len() < count {
            let wrong: Vec<_> = positions.filter(|(board, mv)| predictor.best(board) != Some(*mv)).collect();
            lessons.extend(wrong.get(games / 2 % wrong.len().max(1)).copied());
        } else {
            others.extend(positions.take(OTHERS - others.len()).map(|(board, _)| Inputs::new(&board)));
        }
        Ok(if lessons.len() == count && others.len() == OTHERS {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        })
    })?;
    if lessons.is_empty() || others.is_empty() {
        return Err(Error::Input("too few games to compare on; give some hundreds".into()));
    }

    let before = top_moves(network, &others);
    let record = |method: &mut Method, taught: &Network, (board, mv): &(Board, Move), seconds: f64| {
        let changed = top_moves(taught, &others).iter().zip(&before).filter(|(new, old)| new != old).count();
        let changed = changed as f64 / others.len() as f64;
        method.learnt += usize::from(Predictor::new(taught).best(board) == Some(*mv));
        method.mean_changed += changed / lessons.len() as f64;
        method.most_changed = method.most_changed.max(changed);
        method.mean_seconds += seconds / lessons.len() as f64;
        method.most_seconds = method.most_seconds.max(seconds);
    };
    let (mut genetic, mut gradient) = (Method::default(), Method::default());
    let untaught = Teacher::new(network.clone());
    for lesson @ (board, mv) in &lessons {
        let (mut teacher, started) = (untaught.clone(), Instant::now());
        teacher.teach(board, *mv);
        record(&mut genetic, teacher.network(), lesson, started.elapsed().as_secs_f64());
        let (taught, started) = (network.clone(), Instant::now());
        let taught = descend(taught, board, *mv);
        record(&mut gradient, &taught, lesson, started.elapsed().as_secs_f64());
    }
    Ok(Comparison { lessons: lessons.len(), others: others.len(), genetic, gradient })
}

/// Steps down the gradient of one position until its move is the prediction.
fn descend(mut network: Network, board: &Board, wanted: Move) -> Network {
    let mut backpropagator = Backpropagator::new();
    for _ in 0..MOST_STEPS {
        if Predictor::new(&network).best(board) == Some(wanted) {
            break;
        }
        backpropagator.add(&network, board, wanted);
        for (weights, gradients) in network.tables_mut().into_iter().zip(backpropagator.sum.tables_mut()) {
            weights.iter_mut().zip(gradients).for_each(|(weight, gradient)| *weight -= RATE * std::mem::take(gradient));
        }
        constrain(&mut network);
    }
    network
}

fn top_moves(network: &Network, positions: &[Inputs]) -> Vec<Option<usize>> {
    let mut activity = Activity::default();
    let top = |inputs| {
        network.run(inputs, &mut activity);
        highest(&activity.drives)
    };
    positions.iter().map(top).collect()
}
