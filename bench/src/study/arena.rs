//! Runs on real games. Each is a tune as a coordinator would plan it, and its verification is the rating.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use opposition_coordinator::offline::OfflineRun;
use opposition_core::Preset;
use opposition_optimiser::stats::Pentanomial;
use opposition_optimiser::{Method, Parameter, Tuner};
use opposition_play::{LocalFiles, PairPlayer, PlayerFiles};
use opposition_proto::{Artefact, Pair, Tuned};
use opposition_spec::definition::Definition;
use opposition_spec::{Draft, DraftLimit, EngineKind, FurtherVerification, Machine, OptimiserName, Resolved};

use super::entrant::{Entrant, Variant};
use super::journal::{Outcome, Rating};
use super::problem::{Kind, Problem};

const NO_ENGINE: &str = "the problem `uci` needs an engine; give --engine PATH and --params FILE";

/// How real games are played.
#[derive(Clone, Debug)]
pub struct RealGames {
    /// The full limit: the ladder's target, and the only limit of the other optimisers.
    pub nodes: u64,
    /// Of each rating.
    pub rating_games: u64,
    /// Further limits at which each answer is rated.
    pub further_nodes: Vec<u64>,
    pub book: Option<PathBuf>,
    pub engine: Option<UciEngine>,
    /// Where engines are tried out.
    pub cache_folder: PathBuf,
}

#[derive(Clone, Debug)]
pub struct UciEngine {
    pub program: PathBuf,
    pub parameter_file: PathBuf,
    /// Fixed options, each a name and a value.
    pub options: Vec<(String, String)>,
}

pub struct Arena<'a>(pub &'a RealGames);

impl Arena<'_> {
    /// Everything besides the run itself that decides its result.
    pub fn conditions(&self, problem: &Problem) -> Result<String> {
        let RealGames { nodes, further_nodes, book, engine, .. } = self.0;
        let engine = match problem.kind {
            Kind::Simulated(_) => return Ok("simulated".to_owned()),
            Kind::BuiltIn(_) => {
                let core = opposition_play::core();
                format!("engine {} (bench {})", core.version, core.bench_nodes)
            }
            Kind::Uci => {
                let UciEngine { program, parameter_file, options } = engine.as_ref().context(NO_ENGINE)?;
                let options: String = options.iter().map(|(name, value)| format!(", {name}={value}")).collect();
                format!("UCI engine {} with parameters {}{options}", digest(program)?, digest(parameter_file)?)
            }
        };
        let openings = match book {
            Some(book) => format!("the book {}", digest(book)?),
            None => "generated openings".to_owned(),
        };
        let further: String = further_nodes.iter().map(|nodes| format!(", and again at {nodes} nodes")).collect();
        // Worded unlike the first release's journals, whose openings differ, so that their runs are not reused.
        Ok(format!(
            "{engine}, {nodes} nodes a move, {openings}, each answer verified on {} fresh games{further}",
            self.rating_games()
        ))
    }

    pub fn tune(&self, problem: &Problem, entrant: &Entrant, games: u64, seed: u64) -> Result<Outcome> {
        let (resolved, files) = self.prepare(problem, self.draft(entrant, games, seed), seed)?;
        self.play(resolved, entrant, &files)
    }

    /// What is needed to play a real problem's games between any values.
    pub fn conditions_of_play(&self, problem: &Problem, seed: u64) -> Result<(Definition, LocalFiles)> {
        let draft = self.draft(&"guided".parse().expect("it is an entrant"), problem.games, seed);
        let (resolved, files) = self.prepare(problem, draft, seed)?;
        Ok((Definition::new(resolved.spec)?, files))
    }

    fn prepare(&self, problem: &Problem, draft: Draft, seed: u64) -> Result<(Resolved, LocalFiles)> {
        match problem.kind {
            Kind::BuiltIn(parameters) => self.prepare_built_in(draft, parameters(seed)),
            Kind::Uci => self.prepare_uci(draft),
            Kind::Simulated(_) => unreachable!("a simulated problem has no real games"),
        }
    }

    fn prepare_built_in(&self, mut draft: Draft, parameters: Vec<Parameter>) -> Result<(Resolved, LocalFiles)> {
        draft.engine.evaluator = Some("classical".to_owned());
        // Any preset will do, since its parameters are replaced.
        draft.preset = Some(Preset::Material);
        let mut resolved = self.resolve(draft)?;
        let tuned = |parameter: &Parameter| Tuned { name: parameter.name.clone(), integer: parameter.integer };
        resolved.spec.rules.tuned = parameters.iter().map(tuned).collect();
        resolved.spec.tuning.as_mut().expect("it is a tune").parameters = parameters;
        Ok((resolved, LocalFiles::default()))
    }

    fn prepare_uci(&self, mut draft: Draft) -> Result<(Resolved, LocalFiles)> {
        let engine = self.0.engine.as_ref().context(NO_ENGINE)?;
        let program = std::path::absolute(&engine.program)?;
        draft.engine.kind = EngineKind::Command(program.clone());
        for (name, value) in &engine.options {
            draft.engine.set_option(name, value);
        }
        draft.tune_instead(None, Some(engine.parameter_file.clone()))?;
        let side = || PlayerFiles::new(Some(&program), None);
        Ok((self.resolve(draft)?, LocalFiles { first: side(), second: side(), ..LocalFiles::default() }))
    }

    fn rating_games(&self) -> u64 {
        self.0.rating_games.next_multiple_of(2)
    }

    fn draft(&self, entrant: &Entrant, games: u64, seed: u64) -> Draft {
        let limit = |nodes: u64| DraftLimit { nodes: Some(nodes), ..DraftLimit::default() };
        let mut draft = Draft::default();
        draft.seed = Some(seed);
        draft.games = Some(games);
        draft.window = entrant.window;
        draft.book = self.0.book.clone();
        draft.progress_matches = Some(false);
        draft.verify = Some(self.rating_games());
        draft.verify_at = self.0.further_nodes.iter().map(|&nodes| FurtherVerification::At(limit(nodes))).collect();
        draft.verify_at.push(FurtherVerification::NotTheUsual);
        match entrant.variant {
            Variant::Ladder => draft.target = Some(limit(self.0.nodes)),
            Variant::Whole | Variant::Ablated(_) | Variant::FirstRevision => draft.limit = limit(self.0.nodes),
        }
        draft.optimiser_revision = (entrant.variant == Variant::FirstRevision).then_some(1);
        draft.optimiser = Some(match entrant.method {
            Method::Guided => OptimiserName::Guided,
            Method::Spsa => OptimiserName::Spsa,
            Method::Classic { opposition, history } => {
                draft.opposition = Some(opposition);
                draft.history = Some(history);
                OptimiserName::Classic
            }
        });
        draft
    }

    /// Refuses a run that would not be rated as its conditions say.
    fn resolve(&self, draft: Draft) -> Result<Resolved> {
        let resolved = draft.resolve_on(&Machine::new(self.0.cache_folder.clone()))?;
        let run = OfflineRun::new(&resolved)?;
        let ratings = run.definition().tests();
        ensure!(ratings.len() == 1 + self.0.further_nodes.len(), "a limit is named twice by --nodes and --rate-at");
        ensure!(
            ratings.iter().all(|rating| 2 * rating.most_pairs == self.rating_games()),
            "the book has too few openings to rate on {} games; use a larger book or fewer --rating-games",
            self.rating_games()
        );
        Ok(resolved)
    }

    fn play(&self, mut resolved: Resolved, entrant: &Entrant, files: &LocalFiles) -> Result<Outcome> {
        entrant.set_spsa_rates(&mut resolved.spec.tuning.as_mut().expect("it is a tune").parameters);
        let mut run = OfflineRun::new(&resolved)?;
        if let Variant::Ablated(ablation) = entrant.variant {
            let config = run.definition().tune().expect("it is a tune").config.clone();
            run = run.with_tuner(Tuner::revised(config, Some(ablation)));
        }
        let mut player = PairPlayer::with_terms(&run.terms(), files)?;
        let tuning_pairs = run.definition().games() / 2;
        let is_classic = matches!(entrant.method, Method::Classic { .. });
        let mut rating_pairs = Vec::new();
        run.play_out(|pair, limit| {
            if is_classic && pair.number >= tuning_pairs && limit.is_none() {
                rating_pairs.push(pair.clone());
            }
            player.play_in_full(pair, limit.as_ref()).map(|played| played.result.score())
        })?;
        let best_individual = run.best_individual().filter(|_| is_classic);

        let estimates: Vec<_> = run.results().iter().map(Pentanomial::estimate).collect();
        let further = self.0.further_nodes.iter().zip(&estimates[1..]);
        Ok(Outcome {
            elo: estimates[0].elo,
            elo_error: estimates[0].elo_error,
            values: run.values(),
            forecast: run.forecast(),
            rung_games: run.rung_pairs().iter().map(|pairs| 2 * pairs).collect(),
            further_ratings: further
                .map(|(&nodes, gain)| Rating { nodes, elo: gain.elo, elo_error: gain.elo_error })
                .collect(),
            best_individual: best_individual
                .map(|best| self.rate_instead(&best, rating_pairs, &mut player))
                .transpose()?,
        })
    }

    /// Plays `pairs` again, with `values` for the first player.
    fn rate_instead(&self, values: &[f64], pairs: Vec<Pair>, player: &mut PairPlayer) -> Result<Rating> {
        let mut results = Pentanomial::default();
        for pair in pairs {
            let [_, start] = pair.values();
            results.add(player.play(&pair.with_values(values, &start))?.score());
        }
        let gain = results.estimate();
        Ok(Rating { nodes: self.0.nodes, elo: gain.elo, elo_error: gain.elo_error })
    }
}

/// The first digits of a file's hash.
fn digest(path: &Path) -> Result<String> {
    let bytes = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(format!("{:.12}", Artefact::of(&bytes).sha256))
}
