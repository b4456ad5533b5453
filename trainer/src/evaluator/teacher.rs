//! The engine whose scores become labels.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use opposition_core::{
    Board, Evaluator, Game, Limits, Params, Searcher,
    record::{Outcome, Record},
};
use opposition_model::Score;
use opposition_play::uci::{Engine, EngineError};

use super::{
    Error, LabelJob,
    sample::Sample,
    successors::{choose_moves, read_records},
};

pub(super) const LONGEST_SEARCH: Duration = Duration::from_secs(600);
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
    Uci(Box<UciScorer>),
}

impl Scorer {
    pub(crate) fn start(job: &LabelJob) -> Result<Scorer, Error> {
        let hash_kib = Searcher::hash_kib_for(&job.limits);
        match &job.teacher {
            Teacher::Builtin(_) if job.successors > 0 => {
                Err(Error::Input("only a UCI teacher labels successors; name one, or label the positions".into()))
            }
            Teacher::Builtin(evaluator) => {
                let searcher = Box::new(Searcher::new(&Params::default(), evaluator.clone(), hash_kib));
                Ok(Scorer::Builtin { searcher, limits: job.limits })
            }
            Teacher::Uci(program) => match UciScorer::start(program, job, hash_kib) {
                Ok(scorer) => Ok(Scorer::Uci(Box::new(scorer))),
                Err(error) => Err(Error::in_file(program, format!("{error}; name another UCI engine as the teacher"))),
            },
        }
    }

    /// The records that come of the samples; none where there is a mate. Earlier calls have no bearing on them.
    pub(crate) fn score(&mut self, samples: &[Sample]) -> Result<Vec<Record>, Error> {
        match self {
            Scorer::Builtin { searcher, limits } => {
                searcher.new_game();
                let search = |&Sample { board, outcome }: &Sample| {
                    record(board, searcher.search(&Game::new(board), limits).score.centipawns()?, outcome)
                };
                Ok(samples.iter().filter_map(search).collect())
            }
            Scorer::Uci(scorer) => scorer.score(samples).map_err(|error| {
                let program = scorer.program.display();
                Error::Failed(format!("the teacher {program} {error}; the same command carries on from here"))
            }),
        }
    }
}

pub(super) fn record(board: Board, score: i32, outcome: Option<Outcome>) -> Option<Record> {
    (-LARGEST_SCORE..=LARGEST_SCORE).contains(&score).then_some(Record { board, score: score as i16, outcome })
}

pub(super) struct UciScorer {
    engine: Engine,
    program: PathBuf,
    go: String,
    successors: usize,
}

impl UciScorer {
    fn start(program: &Path, job: &LabelJob, hash_kib: usize) -> Result<UciScorer, EngineError> {
        let mut engine = Engine::start(program)?;
        let hash = hash_kib.div_ceil(1024).to_string();
        for (name, value) in [("Threads", "1"), ("OwnBook", "false"), ("Ponder", "false"), ("Hash", &hash)] {
            // An engine without one of these options needs no taming there.
            let _ = engine.set_option(name, value);
        }
        if job.successors > 0 {
            engine.set_option("MultiPV", &job.successors.to_string())?;
        }
        let depth = job.limits.depth.map(|depth| format!(" depth {depth}")).unwrap_or_default();
        let nodes = job.limits.nodes.map(|nodes| format!(" nodes {nodes}")).unwrap_or_default();
        Ok(UciScorer { engine, program: program.into(), go: format!("go{depth}{nodes}"), successors: job.successors })
    }

    fn score(&mut self, samples: &[Sample]) -> Result<Vec<Record>, EngineError> {
        let UciScorer { engine, go, successors, .. } = self;
        let is_chess960 = samples.iter().any(|sample| sample.board.is_chess960());
        engine
            .set_option("UCI_Chess960", &is_chess960.to_string())
            .or_else(|e| if is_chess960 { Err(e) } else { Ok(()) })?;
        engine.send("ucinewgame");
        engine.synchronise()?;

        let mut searches: Vec<_> =
            samples.iter().map(|sample| (sample, choose_moves(&sample.board, *successors))).collect();
        searches.retain(|(_, moves)| *successors == 0 || !moves.is_empty());
        // UCI does not promise that a search ends before the next begins. Stockfish does, and is twice as quick for it.
        let at_once = if engine.identity().name.starts_with("Stockfish") { searches.len().max(1) } else { 1 };
        let mut records = Vec::new();
        for group in searches.chunks(at_once) {
            for (Sample { board, .. }, moves) in group {
                engine.send(format_args!("position fen {}", board.fen()));
                let only: String = moves.iter().map(|&mv| format!(" {}", board.uci(mv, is_chess960))).collect();
                engine.send(format_args!("{go}{}{only}", if only.is_empty() { "" } else { " searchmoves" }));
            }
            for (Sample { board, outcome }, moves) in group {
                if !moves.is_empty() {
                    records.extend(read_records(engine, board, moves)?);
                } else if let Some(Score::Centipawns(score)) = engine.read_search(LONGEST_SEARCH)?.score {
                    records.extend(record(*board, score, *outcome));
                }
            }
        }
        Ok(records)
    }
}
