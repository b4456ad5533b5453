//! The training loop.

use std::{
    array::from_fn,
    f32::consts::PI,
    ops::ControlFlow,
    path::PathBuf,
    thread,
    time::{Duration, Instant},
};

use opposition_core::{
    moe::{
        Ablation, Network, WdlModel,
        model::{EXPERTS, Inputs},
    },
    record::Record,
};

use super::{
    Assessment, DataFile, Error,
    assess::{assess, held_out_loss},
    checkpoint::{Checkpoint, State, replace},
    data::{Packed, fingerprint},
    gradient::{Model, Objective, Pass, Tally, unfold},
    optimiser::Optimiser,
    shuffle::DataSet,
    vector::with_widest_vectors,
};

const CHECKPOINT_INTERVAL: Duration = Duration::from_secs(30);
const WARM_UP_STEPS: f32 = 100.0;
/// The rule-made classes lead the router at first. They fade over this share of the training, down to a trace that
/// keeps each expert true to its name.
const GUIDED_SHARE: f32 = 0.3;
const GUIDANCE: (f32, f32) = (0.02, 0.001);
/// The weight of the term that keeps the experts equally busy.
const BALANCING: f32 = 0.0003;
/// A thread has a fixed cost for each batch, which fewer positions than this would not repay.
const LEAST_SHARE: usize = 256;

pub struct TrainJob {
    pub data: Vec<PathBuf>,
    /// The network file. Until it is written, a checkpoint beside it lets the same job carry on.
    pub out: PathBuf,
    /// Start from this network instead of at random.
    pub from: Option<Network>,
    /// A part that is not trained, and has no effect in a network that starts at random.
    pub without: Option<Ablation>,
    /// Passes over the data.
    pub epochs: u64,
    pub batch: usize,
    /// At its peak; it then falls along a cosine.
    pub learning_rate: f32,
    /// The share of the game's result in the target, where it is known.
    pub result_weight: f32,
    /// The same seed and number of threads give the same network.
    pub seed: u64,
    pub threads: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct TrainProgress {
    /// Positions trained on, by earlier commands too.
    pub positions: u64,
    pub total_positions: u64,
    /// A running mean of the squared error of the expected result.
    pub loss: f64,
    /// As of the last whole pass.
    pub held_out_loss: Option<f64>,
}

/// One thread's buffers.
struct Shard {
    pass: Box<Pass>,
    gradient: Model,
}

impl Shard {
    /// Leaves the gradient of the records in `self.gradient.weights`. `None` if one is damaged.
    fn learn(&mut self, model: &Model, objective: &Objective, records: &[Packed]) -> Option<Tally> {
        with_widest_vectors(
            #[inline(always)]
            || {
                let mut tally = Tally::default();
                self.gradient.weights.all_mut().fill(0.0);
                for bytes in records {
                    let record = Record::from_bytes(bytes)?;
                    let inputs = Inputs::of(&record.board);
                    self.pass.forward(model, objective, &record, &inputs, &mut tally);
                    self.pass.backward(&model.weights, &inputs, &mut self.gradient);
                }
                unfold(model, &mut self.gradient);
                Some(tally)
            },
        )
    }
}

/// Shares out a batch, and leaves its summed gradient with the first shard.
fn learn(shards: &mut [Shard], model: &Model, objective: &Objective, batch: &[Packed]) -> Option<Tally> {
    let mut shares = batch.chunks(batch.len().div_ceil(shards.len()));
    let (first, others) = shards.split_first_mut()?;
    let own_share = shares.next()?;
    thread::scope(|scope| {
        let helpers = others.iter_mut().zip(shares).map(|(shard, share)| {
            scope.spawn(move || shard.learn(model, objective, share).map(|tally| (tally, &shard.gradient.weights)))
        });
        let helpers: Vec<_> = helpers.collect();
        let mut total = first.learn(model, objective, own_share)?;
        for helper in helpers {
            let (tally, gradient) = helper.join().expect("learning does not panic")?;
            total.merge(&tally);
            for (sum, slope) in first.gradient.weights.all_mut().iter_mut().zip(gradient.all()) {
                *sum += slope;
            }
        }
        Some(total)
    })
}

impl TrainJob {
    fn fingerprint(&self, files: &[DataFile]) -> u64 {
        let TrainJob { from, without, epochs, batch, learning_rate, result_weight, seed, .. } = self;
        let files: Vec<_> = files.iter().map(DataFile::identity).collect();
        fingerprint(&format!("{files:?} {from:?} {without:?} {epochs} {batch} {learning_rate} {result_weight} {seed}"))
    }

    /// The objective and the learning rate of a step.
    fn schedule(&self, state: &State, steps: u64) -> (Objective, f32) {
        let done = state.step as f32 / steps as f32;
        let guidance = GUIDANCE.1 + (GUIDANCE.0 - GUIDANCE.1) * (1.0 - done / GUIDED_SHARE).max(0.0);
        let tolls = state.usage.map(|share| BALANCING * share);
        let warmth = ((state.step + 1) as f32 / WARM_UP_STEPS).min(1.0);
        let rate = self.learning_rate * warmth * (1.0 + libm::cosf(PI * done)) / 2.0;
        (Objective { result_weight: self.result_weight, guidance, tolls }, rate)
    }
}

/// Trains a network and writes it. If `report` breaks, this saves a checkpoint and returns `None`.
pub fn train(
    job: &TrainJob,
    mut report: impl FnMut(&TrainProgress) -> ControlFlow<()>,
) -> Result<Option<Assessment>, Error> {
    let files = job.data.iter().map(|path| DataFile::open(path)).collect::<Result<Vec<_>, _>>()?;
    let checkpoint = Checkpoint::beside(&job.out, job.fingerprint(&files));
    let data = DataSet::new(files)?;
    let (held_out, pass_length) = (data.held_out()?, data.training_records());
    let batch_size = job.batch.max(1) as u64;
    let steps = pass_length.saturating_mul(job.epochs).div_ceil(batch_size);

    let optimiser = Optimiser::new(job.seed, job.from.as_ref().map(Network::weights), job.without);
    let mut state = State { step: 0, optimiser, usage: [2.0 / EXPERTS as f32; EXPERTS] };
    checkpoint.restore(&mut state)?;
    checkpoint.save(&state)?;

    let shard = |_| Shard { pass: Box::new(Pass::new()), gradient: Model::default() };
    let mut shards: Vec<Shard> = (0..job.threads.min(job.batch / LEAST_SHARE).max(1)).map(shard).collect();
    let (mut model, mut batch) = (Model::default(), Vec::new());
    let mut stream = data.stream(job.seed, state.step * batch_size);
    let (mut loss, mut last_held_out_loss, mut saved) = (None, None, Instant::now());
    rebuild(&mut model, &mut state.optimiser);
    while state.step < steps {
        stream.read(batch_size as usize, &mut batch)?;
        let (objective, rate) = job.schedule(&state, steps);
        let tally = learn(&mut shards, &model, &objective, &batch).ok_or_else(|| data.find_damage())?;
        if !tally.loss.is_finite() {
            checkpoint.remove()?;
            return Err(Error::Failed("the training has diverged; lower the learning rate".into()));
        }
        let scale = 1.0 / batch_size as f32;
        with_widest_vectors(
            #[inline(always)]
            || state.optimiser.step(&shards[0].gradient.weights, scale, rate, state.step),
        );
        state.usage = from_fn(|expert| 0.9 * state.usage[expert] + 0.1 * scale * tally.uses[expert] as f32);
        state.step += 1;

        let positions = state.step * batch_size;
        let error = tally.error / batch_size as f64;
        let loss = *loss.insert(loss.map_or(error, |loss| 0.98 * loss + 0.02 * error));
        let progress =
            TrainProgress { positions, total_positions: steps * batch_size, loss, held_out_loss: last_held_out_loss };
        // Saved before the heads are clipped, so that a resumed training clips them once, as this one does.
        if report(&progress).is_break() {
            return checkpoint.save(&state).map(|()| None);
        }
        if saved.elapsed() >= CHECKPOINT_INTERVAL {
            checkpoint.save(&state)?;
            saved = Instant::now();
        }
        rebuild(&mut model, &mut state.optimiser);
        if positions % pass_length < batch_size {
            last_held_out_loss = Some(held_out_loss(&model, &held_out, job.result_weight));
        }
    }

    model.weights.set_wdl(&WdlModel::UNFITTED);
    replace(&job.out, &model.weights.to_bytes())?;
    checkpoint.remove()?;
    let network = Network::load(&job.out).map_err(|error| Error::Failed(error.to_string()))?;
    Ok(Some(assess(&network, &held_out, job.result_weight)))
}

fn rebuild(model: &mut Model, optimiser: &mut Optimiser) {
    with_widest_vectors(
        #[inline(always)]
        || {
            optimiser.write_weights(&mut model.weights);
            model.tables.fill(&model.weights);
        },
    );
}
