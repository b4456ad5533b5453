//! The learning mode: games in, a network out.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::Duration;

use opposition_core::policy::Network;
use opposition_core::{Board, Move};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_pcg::Pcg64;
use serde::Serialize;

use super::Error;
use super::accuracy::Accuracy;
use super::adam::{Adam, random_network};
use super::games::{self, Filter, Reading};
use super::gradient::Backpropagator;
use crate::checkpoint::{Checkpoint, Layout, RestoreError};
use crate::threads::in_parallel;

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
const CHECKPOINT_FORMAT: &str = "opposition-policy-checkpoint 2";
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
        let Some(first_reading) = self.read_first(&mut report)? else { return Ok(None) };
        let mut session = Session::new(self, &first_reading)?;
        let mut block = Vec::with_capacity(BLOCK);
        for _ in 0..self.epochs {
            let mut game = 0;
            let mut flow = ControlFlow::Continue(());
            games::read(&self.files, |record| {
                game += 1;
                if game % HELD_OUT_EVERY == 0 && game <= first_reading.last_held_out {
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
        let held_out = Accuracy::measure(&network, &first_reading.held_out, self.threads);
        Ok(Some(Trained { network, reading: first_reading.reading, positions: first_reading.positions, held_out }))
    }

    /// A first reading finds faults before any work is done, and tells the schedule how long the training is.
    fn read_first(&self, report: &mut Report) -> Result<Option<FirstReading>, Error> {
        let mut first_reading = FirstReading::default();
        let mut game = 0;
        let mut flow = ControlFlow::Continue(());
        first_reading.reading = games::read(&self.files, |record| {
            game += 1;
            if game % HELD_OUT_EVERY == 0 && first_reading.held_out.len() < MOST_HELD_OUT {
                first_reading.held_out.extend(self.filter.positions(record));
                first_reading.last_held_out = game;
            } else {
                for (board, mv) in self.filter.positions(record) {
                    first_reading.positions += 1;
                    first_reading.digest = first_reading.digest.rotate_left(1) ^ board.key() ^ u64::from(mv.to_bits());
                }
            }
            flow = report(None);
            Ok(flow)
        })?;
        if flow.is_continue() && first_reading.positions == 0 {
            return Err(Error::Input(first_reading.reading.problems.first().cloned().unwrap_or_else(|| {
                format!("no moves to learn in {} games; give other files or wider filters", first_reading.reading.games)
            })));
        }
        Ok(flow.is_continue().then_some(first_reading))
    }
}

type Report<'a> = dyn FnMut(Option<&Progress>) -> ControlFlow<()> + 'a;

/// What the first reading of the games has found.
#[derive(Default)]
struct FirstReading {
    reading: Reading,
    positions: u64,
    /// Tells whether a checkpoint was made from the same games.
    digest: u64,
    held_out: Vec<(Board, Move)>,
    /// The number of the last game that is held out.
    last_held_out: u64,
}

/// A training under way.
struct Session<'a> {
    training: &'a Training,
    first_reading: &'a FirstReading,
    checkpoint: Checkpoint,
    adam: Adam,
    workers: Vec<Backpropagator>,
    batch: usize,
    blocks: u64,
    /// The blocks that the checkpoint had learnt already.
    resumed_blocks: u64,
    positions: u64,
    total: u64,
}

impl<'a> Session<'a> {
    fn new(training: &'a Training, first_reading: &'a FirstReading) -> Result<Self, Error> {
        let Training { epochs, rate, seed, .. } = *training;
        let mut adam = Adam::new(training.start.clone().unwrap_or_else(|| random_network(seed)));
        let job = serde_json::json!({ "games": first_reading.digest, "epochs": epochs, "rate": rate, "seed": seed });
        let layout = Layout { format: CHECKPOINT_FORMAT, tensors: adam.tensor_names(), interval: CHECKPOINT_INTERVAL };
        let checkpoint = Checkpoint::new(training.checkpoint.clone(), layout, job.to_string());
        let resumed_blocks = if training.resume { restore(&mut adam, &checkpoint, &job)? } else { 0 };
        let total = first_reading.positions * u64::from(epochs);
        let batch = (total / LEAST_STEPS).clamp(*BATCHES.start(), *BATCHES.end()) as usize;
        let workers = (0..training.threads.clamp(1, batch / LEAST_SHARE)).map(|_| Backpropagator::new()).collect();
        Ok(Session {
            training,
            first_reading,
            checkpoint,
            adam,
            workers,
            batch,
            blocks: 0,
            resumed_blocks,
            positions: 0,
            total,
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
        let held_out = passed_a_tenth
            .then(|| Accuracy::measure(&self.adam.network, &self.first_reading.held_out, self.training.threads));
        let loss = loss / size as f64;
        let top1 = hits as f64 / size as f64;
        if !loss.is_finite() {
            return Err(Error::Input("the training diverged; lower --rate".into()));
        }
        let flow = report(Some(&Progress { positions, total, loss, top1, held_out }));
        if flow.is_break() || self.checkpoint.is_due() {
            self.checkpoint.save(self.blocks, self.adam.tensors())?;
        }
        Ok(flow)
    }

    fn step(&mut self, batch: &[(Board, Move)]) {
        let network = &self.adam.network;
        let share = batch.len().div_ceil(self.workers.len());
        in_parallel(self.workers.iter_mut().zip(batch.chunks(share)), |(worker, positions)| {
            positions.iter().for_each(|(board, mv)| worker.add(network, board, *mv));
        });
        let done = (self.positions as f32 + batch.len() as f32 / 2.0) / self.total as f32;
        let rate = self.training.rate * (done / WARM_UP).min(1.0 - done).max(0.0);
        self.adam.step(self.workers.iter_mut().map(|worker| &mut worker.sum).collect(), rate);
        self.positions += batch.len() as u64;
    }
}

/// Returns the number of blocks that the checkpoint has learnt.
fn restore(adam: &mut Adam, checkpoint: &Checkpoint, job: &serde_json::Value) -> Result<u64, Error> {
    let restored = match checkpoint.restore(adam.tensors_mut()) {
        Err(RestoreError::Damaged) => super::checkpoint_1::restore(checkpoint.path(), job, adam.tensors_mut()),
        restored => restored,
    };
    restored.map_err(|why| {
        let why = match why {
            RestoreError::OtherJob => "it was made with other games or options".to_owned(),
            why => why.to_string(),
        };
        Error::Input(format!("{}: {why}; repeat the first command, or leave out --resume", checkpoint.path().display()))
    })
}
