//! The engine whose scores become labels.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use opposition_core::{Evaluator, Game, Limits, Params, Searcher, record::Record};
use opposition_worker::uci::{Engine, EngineError, Score};

use super::{Error, sample::Sample};

const LONGEST_SEARCH: Duration = Duration::from_secs(600);
/// Larger scores stand for proven results, which a static evaluation is not asked to see.
const LARGEST_SCORE: i32 = 10_000;

#[derive(Clone, Debug)]
pub enum Teacher {
    Builtin(Evaluator),
    Uci(PathBuf),
}

/// A teacher at work on one thread.
pub(super) enum Scorer {
    Builtin { searcher: Box<Searcher>, limits: Limits },
    Uci { engine: Box<Engine>, program: PathBuf, go: String },
}

impl Scorer {
    pub fn start(teacher: &Teacher, limits: &Limits) -> Result<Scorer, Error> {
        let hash_kib = Searcher::hash_kib_for(limits);
        match teacher {
            Teacher::Builtin(evaluator) => {
                let searcher = Box::new(Searcher::new(&Params::default(), evaluator.clone(), hash_kib));
                Ok(Scorer::Builtin { searcher, limits: *limits })
            }
            Teacher::Uci(program) => {
                let unusable = |error| Error::in_file(program, format!("{error}; name a UCI engine as the teacher"));
                let mut engine = Box::new(Engine::start(program).map_err(unusable)?);
                let hash = hash_kib.div_ceil(1024).to_string();
                for (name, value) in [("Threads", "1"), ("OwnBook", "false"), ("Ponder", "false"), ("Hash", &hash)] {
                    // An engine without one of these options needs no taming there.
                    let _ = engine.set_option(name, value);
                }
                let depth = limits.depth.map(|depth| format!(" depth {depth}")).unwrap_or_default();
                let nodes = limits.nodes.map(|nodes| format!(" nodes {nodes}")).unwrap_or_default();
                Ok(Scorer::Uci { engine, program: program.clone(), go: format!("go{depth}{nodes}") })
            }
        }
    }

    /// The samples that got a score other than a mate. Earlier calls have no bearing on the scores.
    pub fn score(&mut self, samples: &[Sample]) -> Result<Vec<Record>, Error> {
        let scores: Vec<Option<i32>> = match self {
            Scorer::Builtin { searcher, limits } => {
                searcher.new_game();
                let score = |sample: &Sample| searcher.search(&Game::new(sample.board), limits).score.centipawns();
                samples.iter().map(score).collect()
            }
            Scorer::Uci { engine, program, go } => ask(engine, go, samples).map_err(|error| failed(program, &error))?,
        };
        let record = |(&Sample { board, outcome }, score): (&Sample, Option<i32>)| {
            let score = score.filter(|score| (-LARGEST_SCORE..=LARGEST_SCORE).contains(score))?;
            Some(Record { board, score: score as i16, outcome })
        };
        Ok(samples.iter().zip(scores).filter_map(record).collect())
    }
}

fn failed(program: &Path, error: &EngineError) -> Error {
    Error::Failed(format!("the teacher {} {error}; the same command carries on from here", program.display()))
}

fn ask(engine: &mut Engine, go: &str, samples: &[Sample]) -> Result<Vec<Option<i32>>, EngineError> {
    // UCI does not promise that a search ends before the next begins. Stockfish does, and is twice as quick for it.
    let at_once = if engine.identity().name.starts_with("Stockfish") { samples.len().max(1) } else { 1 };
    let mut is_chess960 = false;
    engine.send("ucinewgame");
    let _ = engine.set_option("UCI_Chess960", "false");
    engine.synchronise()?;
    let mut scores = Vec::with_capacity(samples.len());
    for group in samples.chunks(at_once) {
        if !is_chess960 && group.iter().any(|sample| sample.board.is_chess960()) {
            engine.set_option("UCI_Chess960", "true")?;
            is_chess960 = true;
        }
        for sample in group {
            engine.send(format_args!("position fen {}", sample.board.fen()));
            engine.send(go);
        }
        for _ in group {
            scores.push(match engine.read_search(LONGEST_SEARCH)?.score {
                Some(Score::Centipawns(score)) => Some(score),
                Some(Score::MateIn(_)) | None => None,
            });
        }
    }
    Ok(scores)
}
