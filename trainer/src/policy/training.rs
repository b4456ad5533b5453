//! The learning mode: games in, a network out.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use opposition_core::policy::Network;
use opposition_core::{Board, Move};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_pcg::Pcg64;
use serde::Serialize;

use super::accuracy::Accuracy;
use super::adam::{Adam, random_network};
use super::games::{self, Filter, Reading};
use super::gradient::Backpropagator;
use super::{Error, checkpoint, in_parallel};

/// The positions that are shuffled together; all that is ever held in memory.
const BLOCK: usize = 1 << 17;
/// Small trainings get smaller batches, so that they still take about [`LEAST_STEPS`] steps.
const BATCHES: std::ops::RangeInclusive<u64> = 64..=2048;
const LEAST_STEPS: u64 = 500;
/// Fewer positions a step would not repay a thread's own table of gradients.
const LEAST_SHARE: usize = 32;
/// One game in this many is held out, until there are [`MOST_HELD_OUT`] positions.
const HELD_OUT_EVERY: u64 = 20;
const MOST_HELD_OUT: usize = 60_000;
/// The share of the training over which the rate rises, before it falls to zero.
const WARM_UP: f32 = 0.01;
const CHECKPOINT_INTERVAL: Duration = Duration::from_secs(60);

/// What to learn, and how.
pub struct Training {
    pub files: Vec<PathBuf>,
    pub filter: Filter,
    pub epochs: u32,
    /// The highest learning rate.
    pub rate: f32,
    /// The same seed and number of threads give the same network.
    pub seed: u64,
    pub threads: usize,
    /// A network to refine, instead of a random one.
    pub start: Option<Network>,
    /// Where the state is kept while the training is unfinished.
    pub checkpoint: PathBuf,
    pub resume: bool,
}

/// How far a training has come.
#[derive(Clone, Debug, Serialize)]
pub struct Progress {
    pub positions: u64,
    pub total: u64,
    /// Cross-entropy on the latest positions, each taken before it was learnt.
    pub loss: f64,
    /// The share of those positions in which the highest output was the move played.
    pub top1: f64,
    /// Measured at each tenth of the way.
    pub held_out: Option<Accuracy>,
}

/// A finished training.
pub struct Trained {
    pub network: Network,
    pub reading: Reading,
    /// The positions learnt in each epoch.
    pub positions: u64,
    pub held_out: Accuracy,
}

impl Training {
    /// Trains, and reports as it goes. If `report` asks to stop, the checkpoint is saved and there is no result.
    pub fn run(&self, mut report: impl FnMut(Option<&Progress>) -> ControlFlow<()>) -> Result<Option<Trained>, Error> {
        let Some(census) = self.take_census(&mut report)? else { return Ok(None) };
        let mut session = Session::new(self, &census)?;
        let mut block = Vec::with_capacity(BLOCK);
        for _ in 0..self.epochs {
            let (mut game, mut flow) = (0, ControlFlow::Continue(()));
            games::read(&self.files, |record| {
                game += 1;
                if game % HELD_OUT_EVERY == 0 && game <= census.last_held_out {
                    return Ok(flow);
                }
                for position in self.filter.positions(record) {
                    block.push(position);
                    if block.len() == BLOCK && flow.is_continue() {
                        flow = session.learn(&mut block, &mut report)?;
                    }
                }
                Ok(flow)
            })?;
            if flow.is_break() || session.learn(&mut block, &mut report)?.is_break() {
                return Ok(None);
            }
        }
        if session.positions != session.total {
            return Err(Error::Input("the games changed between readings; give files, not pipes".into()));
        }
        let mut network = session.adam.network;
        network.round();
        let held_out = Accuracy::measure(&network, &census.held_out, self.threads);
        Ok(Some(Trained { network, reading: census.reading, positions: census.positions, held_out }))
    }

    /// A first reading finds faults before any work is done, and tells the schedule how long the training is.
    fn take_census(&self, report: &mut Report) -> Result<Option<Census>, Error> {
        let mut census = Census::default();
        let (mut game, mut flow) = (0, ControlFlow::Continue(()));
        census.reading = games::read(&self.files, |record| {
            game += 1;
            if game % HELD_OUT_EVERY == 0 && census.held_out.len() < MOST_HELD_OUT {
                census.held_out.extend(self.filter.positions(record));
                census.last_held_out = game;
            } else {
                for (board, mv) in self.filter.positions(record) {
                    census.positions += 1;
                    census.digest = census.digest.rotate_left(1) ^ board.key() ^ u64::from(mv.to_bits());
                }
            }
            flow = report(None);
            Ok(flow)
        })?;
        if flow.is_continue() && census.positions == 0 {
            return Err(Error::Input(census.reading.problems.first().cloned().unwrap_or_else(|| {
                format!("no moves to learn in {} games; give other files or wider filters", census.reading.games)
            })));
        }
        Ok(flow.is_continue().then_some(census))
    }
}

type Report<'a> = dyn FnMut(Option<&Progress>) -> ControlFlow<()> + 'a;

#[derive(Default)]
struct Census {
    reading: Reading,
    positions: u64,
    /// Tells whether a checkpoint was made from the same games.
    digest: u64,
    held_out: Vec<(Board, Move)>,
    last_held_out: u64,
}

struct Session<'a> {
    training: &'a Training,
    census: &'a Census,
    plan: serde_json::Value,
    adam: Adam,
    workers: Vec<Backpropagator>,
    batch: usize,
    blocks: u64,
    /// The blocks that the checkpoint had learnt already.
    resumed_blocks: u64,
    positions: u64,
    total: u64,
    saved_at: Instant,
}

impl<'a> Session<'a> {
    fn new(training: &'a Training, census: &'a Census) -> Result<Self, Error> {
        let Training { epochs, rate, seed, .. } = *training;
        let plan = serde_json::json!({ "games": census.digest, "epochs": epochs, "rate": rate, "seed": seed });
        let (adam, resumed_blocks) = match training.resume {
            true => checkpoint::load(&training.checkpoint, &plan)?,
            false => (Adam::new(training.start.clone().unwrap_or_else(|| random_network(seed))), 0),
        };
        let total = census.positions * u64::from(epochs);
        let batch = (total / LEAST_STEPS).clamp(*BATCHES.start(), *BATCHES.end()) as usize;
        let workers = (0..training.threads.clamp(1, batch / LEAST_SHARE)).map(|_| Backpropagator::new()).collect();
        let saved_at = Instant::now();
        Ok(Session {
            training,
            census,
            plan,
            adam,
            workers,
            batch,
            blocks: 0,
            resumed_blocks,
            positions: 0,
            total,
            saved_at,
        })
    }

    /// Learns a block of positions, and empties it.
    fn learn(&mut self, block: &mut Vec<(Board, Move)>, report: &mut Report) -> Result<ControlFlow<()>, Error> {
        let size = block.len() as u64;
        self.blocks += 1;
        if self.blocks <= self.resumed_blocks || size == 0 {
            self.positions += size;
            block.clear();
            return Ok(ControlFlow::Continue(()));
        }
        block.shuffle(&mut Pcg64::seed_from_u64(self.training.seed ^ self.blocks.rotate_left(32)));
        block.chunks(self.batch).for_each(|batch| self.step(batch));
        block.clear();

        let loss: f64 = self.workers.iter_mut().map(|worker| std::mem::take(&mut worker.loss)).sum();
        let hits: u64 = self.workers.iter_mut().map(|worker| std::mem::take(&mut worker.hits)).sum();
        let Session { positions, total, .. } = *self;
        let passed_a_tenth = positions * 10 / total != (positions - size) * 10 / total && positions < total;
        let held_out =
            passed_a_tenth.then(|| Accuracy::measure(&self.adam.network, &self.census.held_out, self.training.threads));
        let (loss, top1) = (loss / size as f64, hits as f64 / size as f64);
        if !loss.is_finite() {
            return Err(Error::Input("the training diverged; lower --rate".into()));
        }
        let flow = report(Some(&Progress { positions, total, loss, top1, held_out }));
        if flow.is_break() || self.saved_at.elapsed() >= CHECKPOINT_INTERVAL {
            checkpoint::save(&self.training.checkpoint, &self.plan, self.blocks, &self.adam)?;
            self.saved_at = Instant::now();
        }
        Ok(flow)
    }

    fn step(&mut self, batch: &[(Board, Move)]) {
        let (network, share) = (&self.adam.network, batch.len().div_ceil(self.workers.len()));
        in_parallel(self.workers.iter_mut().zip(batch.chunks(share)), |(worker, positions)| {
            positions.iter().for_each(|(board, mv)| worker.add(network, board, *mv));
        });
        let done = (self.positions as f32 + batch.len() as f32 / 2.0) / self.total as f32;
        let rate = self.training.rate * (done / WARM_UP).min(1.0 - done).max(0.0);
        self.adam.step(self.workers.iter_mut().map(|worker| &mut worker.sum).collect(), rate);
        self.positions += batch.len() as u64;
    }
}
