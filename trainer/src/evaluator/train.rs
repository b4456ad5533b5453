//! The training loop.

use std::{array::from_fn, f32::consts::PI, io::ErrorKind, ops::ControlFlow, path::PathBuf, time::Duration};

use opposition_core::{
    Colour,
    moe::{
        Ablation, Network, WdlModel,
        model::{EXPERTS, Inputs, Weights},
    },
    record::Record,
    with_widest_vectors,
};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

use super::{
    Assessment, DataFile, Error,
    assess::{assess, held_out_loss},
    data::{Packed, fingerprint},
    gradient::{Model, Pass, Tally, unfold},
    loss::Objective,
    optimiser::{Design, Optimiser},
    save,
    shuffle::DataSet,
};
use crate::{
    checkpoint::{Checkpoint, Layout, RestoreError},
    threads::in_parallel,
};

const WARM_UP_STEPS: f32 = 100.0;
/// The rule-made classes lead a new router at first. They fade over this share of the training, down to a trace that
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
    /// A job that starts from a network keeps that network's shape.
    pub design: Design,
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

/// All that a checkpoint holds.
struct State {
    /// The steps that have been taken.
    step: u64,
    optimiser: Optimiser,
    /// For each expert, the share of recent positions that used it.
    usage: [f32; EXPERTS],
}

impl State {
    fn layout() -> Layout {
        Layout {
            format: "opposition-moe-training 2",
            tensors: ["parameters", "means", "squares", "usage"].map(String::from).into(),
            interval: Duration::from_secs(30),
        }
    }

    fn save(&self, checkpoint: &mut Checkpoint) -> Result<(), Error> {
        let [parameters, means, squares] = &self.optimiser.state;
        checkpoint.save(self.step, vec![parameters, means, squares, &self.usage])
    }

    /// Changes nothing if there is no checkpoint yet.
    fn restore(&mut self, checkpoint: &Checkpoint) -> Result<(), Error> {
        let [parameters, means, squares] = &mut self.optimiser.state;
        let refuse = |problem: String| Err(Error::in_file(checkpoint.path(), problem));
        match checkpoint.restore(vec![parameters, means, squares, &mut self.usage]) {
            Ok(step) => self.step = step,
            Err(RestoreError::Unreadable(cause)) if cause.kind() == ErrorKind::NotFound => {}
            Err(RestoreError::Unreadable(cause)) => return Err(Error::reading(checkpoint.path())(cause)),
            Err(why @ RestoreError::Damaged) => return refuse(format!("{why}; remove it to start afresh")),
            Err(why @ RestoreError::OtherJob) => {
                return refuse(format!("{why}; use those, or remove it to start afresh"));
            }
        }
        Ok(())
    }
}

/// One thread's buffers.
struct Learner {
    pass: Box<Pass>,
    gradient: Model,
}

impl Learner {
    /// Leaves the gradient of the records in `self.gradient.weights`. `None` if one is damaged.
    fn learn(&mut self, model: &Model, objective: &Objective, records: &[Packed], step: u64) -> Option<Tally> {
        let mut records: Vec<Record> = records.iter().map(Record::from_bytes).collect::<Option<_>>()?;
        // Positions with the same king zones use the same rows, which then stay in the cache.
        let shape = model.weights.shape();
        records.sort_by_cached_key(|Record { board, .. }| {
            let mut first_rows = Colour::ALL.map(|colour| shape.first_row(board, colour));
            first_rows.sort_unstable();
            (first_rows, board.occupied().count())
        });
        let mut random = Pcg64Mcg::seed_from_u64(step);
        with_widest_vectors(
            #[inline(always)]
            || {
                let mut tally = Tally::default();
                self.gradient.weights.all_mut().fill(0.0);
                for record in &records {
                    let inputs = Inputs::of(&record.board);
                    self.pass.forward(model, objective, record, &inputs, &mut tally);
                    if self.pass.is_drawn_for_backward(random.random()) {
                        self.pass.backward(&model.weights, &inputs, &mut self.gradient);
                    }
                }
                unfold(model, &mut self.gradient);
                Some(tally)
            },
        )
    }
}

/// Shares out a batch, and leaves its summed gradient with the first learner.
fn learn(learners: &mut [Learner], model: &Model, objective: &Objective, batch: &[Packed], step: u64) -> Option<Tally> {
    let shares = batch.chunks(batch.len().div_ceil(learners.len()));
    let tallies =
        in_parallel(learners.iter_mut().zip(shares), |(learner, share)| learner.learn(model, objective, share, step));
    let mut tallies = tallies.into_iter();
    let mut total = tallies.next()??;
    let (first, others) = learners.split_first_mut()?;
    for (other, tally) in others.iter().zip(tallies) {
        total.merge(&tally?);
        for (sum, slope) in first.gradient.weights.all_mut().iter_mut().zip(other.gradient.weights.all()) {
            *sum += slope;
        }
    }
    Some(total)
}

impl TrainJob {
    fn fingerprint(&self, files: &[DataFile]) -> u64 {
        let TrainJob { from, design, without, epochs, batch, learning_rate, result_weight, seed, .. } = self;
        let files: Vec<_> = files.iter().map(DataFile::identity).collect();
        let settings =
            format!("{files:?} {from:?} {without:?} {epochs} {batch} {learning_rate} {result_weight} {seed}");
        // Checkpoints store this text's hash, so it must stay as it is.
        fingerprint(&if *design == Design::default() { settings } else { format!("{settings} {design:?}") })
    }

    /// The objective and the learning rate of a step.
    fn schedule(&self, state: &State, steps: u64) -> (Objective, f32) {
        let done = state.step as f32 / steps as f32;
        let inexperience = if self.from.is_some() { 0.0 } else { (1.0 - done / GUIDED_SHARE).max(0.0) };
        let guidance = GUIDANCE.1 + (GUIDANCE.0 - GUIDANCE.1) * inexperience;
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
    let design = job.design;
    let start = job.from.as_ref().map(Network::weights);
    let shape = start.map_or(design.shape, Weights::shape);
    let files = job.data.iter().map(|path| DataFile::open(path)).collect::<Result<Vec<_>, _>>()?;
    let checkpoint_path = job.out.with_added_extension("checkpoint");
    let mut checkpoint = Checkpoint::new(checkpoint_path, State::layout(), job.fingerprint(&files).to_string());
    let data = DataSet::new(files)?;
    let held_out = data.held_out()?;
    let pass_length = data.training_records();
    let batch_size = job.batch.max(1) as u64;
    let steps = pass_length.saturating_mul(job.epochs).div_ceil(batch_size);

    let optimiser = Optimiser::new(job.seed, start, Design { shape, ..design }, job.without);
    let has_convolutions = optimiser.has_convolutions();
    let mut state = State { step: 0, optimiser, usage: [2.0 / EXPERTS as f32; EXPERTS] };
    state.restore(&checkpoint)?;
    state.save(&mut checkpoint)?;

    let learner = |_| Learner { pass: Box::new(Pass::new(shape, has_convolutions)), gradient: Model::zeros(shape) };
    let mut learners: Vec<Learner> = (0..job.threads.min(job.batch / LEAST_SHARE).max(1)).map(learner).collect();
    let mut model = Model::zeros(shape);
    let mut batch = Vec::new();
    let mut stream = data.stream(job.seed, state.step * batch_size);
    let mut loss = None;
    let mut last_held_out_loss = None;
    rebuild(&mut model, &mut state.optimiser);
    while state.step < steps {
        stream.read(batch_size as usize, &mut batch)?;
        let (objective, rate) = job.schedule(&state, steps);
        let tally = learn(&mut learners, &model, &objective, &batch, state.step).ok_or_else(|| data.find_damage())?;
        if !tally.loss.is_finite() {
            checkpoint.remove()?;
            return Err(Error::Failed("the training has diverged; lower the learning rate".into()));
        }
        let scale = 1.0 / batch_size as f32;
        with_widest_vectors(
            #[inline(always)]
            || state.optimiser.step(&learners[0].gradient.weights, scale, rate, state.step),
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
            return state.save(&mut checkpoint).map(|()| None);
        }
        if checkpoint.is_due() {
            state.save(&mut checkpoint)?;
        }
        rebuild(&mut model, &mut state.optimiser);
        if positions % pass_length < batch_size {
            last_held_out_loss = Some(held_out_loss(&model, &held_out, job.result_weight));
        }
    }

    model.weights.set_wdl(&WdlModel::UNFITTED);
    save(&model.weights, &job.out)?;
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
