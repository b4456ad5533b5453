//! Scores positions with a teacher, into a file of records.

use std::{ops::ControlFlow, path::PathBuf};

use opposition_core::Limits;

use super::{
    Error, Teacher,
    data::{DataWriter, fingerprint},
    sample::{Sample, Sampler, holds_positions},
    teacher::Scorer,
};
use crate::threads::search_in_parallel;

/// A teacher starts afresh for each run of this many positions, so labels do not depend on the number of threads.
const CHUNK: usize = 4096;

pub struct LabelJob {
    /// PGN, EPD or FEN files.
    pub inputs: Vec<PathBuf>,
    /// Made if it is missing, and carried on if the same job began it.
    pub out: PathBuf,
    pub teacher: Teacher,
    pub limits: Limits,
    /// One position in this many is taken from a game.
    pub every: u32,
    /// Unless this is zero, label not the positions but up to this many of those one move later.
    pub successors: usize,
    /// Stop once this many positions have been put to the teacher.
    pub positions: Option<u64>,
    pub seed: u64,
    pub threads: usize,
}

#[derive(Clone, Debug, Default)]
pub struct LabelProgress {
    /// The positions that have been put to the teacher, by earlier commands too.
    pub positions: u64,
    /// The records in the file.
    pub records: u64,
    /// Games that were skipped; known at the end.
    pub broken_games: u64,
    pub first_problem: Option<String>,
}

impl LabelJob {
    /// Covers the inputs and the settings, but not how many records there are to be. Files may move between commands,
    /// so a teacher is known only by its name.
    fn fingerprint(&self) -> Result<u64, Error> {
        let teacher = match &self.teacher {
            Teacher::Builtin(evaluator) => format!("{evaluator:?}"),
            Teacher::Uci(program) => program.file_name().unwrap_or_default().to_string_lossy().into_owned(),
        };
        let limits = [self.limits.depth.map(u64::from), self.limits.nodes].map(Option::unwrap_or_default);
        let mut settings = format!("{teacher} {limits:?} {} {} {}", self.every, self.successors, self.seed);
        for path in &self.inputs {
            holds_positions(path)?;
            settings += &format!(" {}", path.metadata().map_err(Error::reading(path))?.len());
        }
        Ok(fingerprint(&settings))
    }
}

/// Labels until the input or the job's count is used up, or until `report` breaks.
pub fn label(
    job: &LabelJob,
    mut report: impl FnMut(&LabelProgress) -> ControlFlow<()>,
) -> Result<LabelProgress, Error> {
    let fingerprint = job.fingerprint()?;
    let scorers = (0..job.threads.max(1)).map(|_| Scorer::start(job));
    let mut scorers = scorers.collect::<Result<Vec<_>, _>>()?;
    let mut writer = DataWriter::open(&job.out, fingerprint)?;
    let progress = |writer: &DataWriter| LabelProgress {
        positions: writer.consumed(),
        records: writer.records(),
        ..LabelProgress::default()
    };

    let (done_before, wanted) = (writer.consumed(), job.positions.unwrap_or(u64::MAX));
    let mut sampler = Sampler::new(job.seed, job.every);
    let (mut seen, mut waiting) = (0, Vec::new());
    let sampled = sampler.run(&job.inputs, &mut |sample| {
        seen += 1;
        if seen > wanted {
            return Ok(ControlFlow::Break(()));
        }
        if seen > done_before {
            waiting.push(sample);
        }
        if waiting.len() < CHUNK * scorers.len() {
            return Ok(ControlFlow::Continue(()));
        }
        score_all(&mut scorers, &std::mem::take(&mut waiting), &mut writer)?;
        Ok(report(&progress(&writer)))
    });
    sampled.and_then(|()| score_all(&mut scorers, &waiting, &mut writer))?;
    if seen == 0 {
        drop(writer);
        if done_before == 0 {
            std::fs::remove_file(&job.out).map_err(Error::writing(&job.out))?;
        }
        let problem = sampler.first_problem.map(|problem| format!(" ({problem})")).unwrap_or_default();
        return Err(Error::Input(format!(
            "the input has no quiet position{problem}; give PGN games, or EPD or FEN lines"
        )));
    }
    Ok(LabelProgress { broken_games: sampler.broken_games, first_problem: sampler.first_problem, ..progress(&writer) })
}

fn score_all(scorers: &mut [Scorer], samples: &[Sample], writer: &mut DataWriter) -> Result<(), Error> {
    let jobs = scorers.iter_mut().zip(samples.chunks(CHUNK));
    let (scored, ()) = search_in_parallel(jobs, |(scorer, chunk)| scorer.score(chunk), || ())?;
    for (records, chunk) in scored.into_iter().zip(samples.chunks(CHUNK)) {
        writer.append(&records?, chunk.len() as u64)?;
    }
    Ok(())
}
