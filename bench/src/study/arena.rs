//! Runs on real games. Each is a tune as a coordinator would plan it, and its verification is the rating.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use opposition_coordinator::offline::OfflineRun;
use opposition_core::Preset;
use opposition_model::stats::Pentanomial;
use opposition_model::{Artefact, DrawnMemory, Limit, MatchupId, Memory, Pair, Run, Tunable, Tune};
use opposition_optimiser::{Lesson, Method, Parameter, Tuner, simulation};
use opposition_play::{LocalFiles, PairPlayer, PlayerFiles};
use opposition_spec::{Draft, EngineKind, Machine, OptimiserName, ParameterList, Resolved, TuneDraft, VerifyAt};

use super::entrant::{Entrant, Recall, Variant};
use super::journal::{Measurement, Rating};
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

pub(crate) struct Arena<'a>(pub &'a RealGames);

impl Arena<'_> {
    /// Everything besides the run itself that decides its result.
    pub(crate) fn conditions(&self, problem: &Problem) -> Result<String> {
        let RealGames { nodes, further_nodes, book, engine, .. } = self.0;
        let engine = match problem.kind {
            Kind::Simulated(_) => return Ok("simulated".to_owned()),
            Kind::BuiltIn(_) => {
                let core = opposition_play::core();
                format!("engine {} (bench {})", core.version, core.signature)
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
        // The search preset can gain parameters while the engine's signature stays.
        let size = match problem.name {
            "search-off" => format!(", {} parameters", Preset::Search.parameters().len()),
            _ => String::new(),
        };
        Ok(format!(
            "{engine}{size}, {nodes} nodes a move, {openings}, each answer verified on {} fresh games{further}",
            self.rating_games()
        ))
    }

    pub(crate) fn tune(
        &self,
        problem: &Problem,
        entrant: &Entrant,
        games: u64,
        seed: u64,
        lessons: &[Lesson],
    ) -> Result<Measurement> {
        let (mut resolved, files) = self.prepare(problem, entrant, games, seed)?;
        if let Some(recall) = entrant.memory {
            let tune = tune_of(&mut resolved.run);
            let lessons = match recall {
                Recall::Right => lessons.to_vec(),
                Recall::Wrong => simulation::misremember(lessons, &tune.parameters.space().coordinates()),
            };
            tune.memory = Memory::Drawn(DrawnMemory { runs: Vec::new(), lessons });
        }
        self.play(resolved, entrant, &files)
    }

    /// What is needed to play a real problem's games between any values.
    pub(crate) fn conditions_of_play(&self, problem: &Problem, seed: u64) -> Result<(Run, LocalFiles)> {
        let entrant = "guided".parse().expect("it is an entrant");
        let (resolved, files) = self.prepare(problem, &entrant, problem.games, seed)?;
        Ok((resolved.run, files))
    }

    fn prepare(&self, problem: &Problem, entrant: &Entrant, games: u64, seed: u64) -> Result<(Resolved, LocalFiles)> {
        let draft = |tune: TuneDraft| {
            let mut draft = Draft::of_tune(tune);
            draft.seed = Some(seed);
            draft.games = Some(games);
            draft.book = self.0.book.clone();
            draft.limit = (entrant.variant != Variant::Ladder).then(|| Limit::of_nodes(self.0.nodes));
            draft
        };
        match problem.kind {
            Kind::BuiltIn(parameters) => {
                // Any preset will do, since its parameters are replaced.
                let tune = TuneDraft { preset: Some(Preset::Material), ..self.tune_draft(entrant) };
                self.prepare_built_in(draft(tune), parameters(seed))
            }
            Kind::Uci => {
                let engine = self.0.engine.as_ref().context(NO_ENGINE)?;
                let parameters = ParameterList::read(&engine.parameter_file)?;
                self.prepare_uci(draft(TuneDraft { parameters, ..self.tune_draft(entrant) }), engine)
            }
            Kind::Simulated(_) => unreachable!("a simulated problem has no real games"),
        }
    }

    fn prepare_built_in(&self, mut draft: Draft, parameters: Vec<Parameter>) -> Result<(Resolved, LocalFiles)> {
        draft.engine.evaluator = Some("classical".to_owned());
        let mut resolved = self.resolve(draft)?;
        let parameters: Vec<Tunable> = parameters.into_iter().map(Tunable::from).collect();
        tune_of(&mut resolved.run).parameters = parameters.into();
        Ok((resolved, LocalFiles::default()))
    }

    fn prepare_uci(&self, mut draft: Draft, engine: &UciEngine) -> Result<(Resolved, LocalFiles)> {
        let program = std::path::absolute(&engine.program)?;
        draft.engine.kind = EngineKind::Command(program.clone());
        for (name, value) in &engine.options {
            draft.engine.set_option(name, value);
        }
        let side = || PlayerFiles::new(Some(&program), None);
        Ok((self.resolve(draft)?, LocalFiles { players: [side(), side()], ..LocalFiles::default() }))
    }

    fn rating_games(&self) -> u64 {
        self.0.rating_games.next_multiple_of(2)
    }

    /// The entrant's tune, as yet without parameters.
    fn tune_draft(&self, entrant: &Entrant) -> TuneDraft {
        let further = self.0.further_nodes.iter().map(|&nodes| VerifyAt::Limit(Limit::of_nodes(nodes)));
        let mut tune = TuneDraft {
            window: entrant.window,
            progress_matches: Some(false),
            verify: Some(self.rating_games()),
            verify_at: further.chain([VerifyAt::NotTheUsual]).collect(),
            target: (entrant.variant == Variant::Ladder).then(|| Limit::of_nodes(self.0.nodes)),
            ..TuneDraft::default()
        };
        tune.optimiser = Some(match entrant.method {
            Method::Guided => OptimiserName::Guided,
            Method::Spsa => OptimiserName::Spsa,
            Method::Classic { opposition, history } => {
                tune.opposition = Some(opposition);
                tune.history = Some(history);
                OptimiserName::Classic
            }
        });
        tune
    }

    /// Refuses a run that would not be rated as its conditions say.
    fn resolve(&self, draft: Draft) -> Result<Resolved> {
        let mut resolved = draft.resolve_on(&Machine::new(self.0.cache_folder.clone()))?;
        // A study compares gains over the start, wherever that is.
        tune_of(&mut resolved.run).further_verifications.retain(|further| further.defaults.is_none());
        let ratings = resolved.run.fresh_matches();
        ensure!(ratings.len() == 1 + self.0.further_nodes.len(), "a limit is named twice by --nodes and --rate-at");
        ensure!(
            ratings.iter().all(|rating| 2 * rating.most_pairs == self.rating_games()),
            "the book has too few openings to rate on {} games; use a larger book or fewer --rating-games",
            self.rating_games()
        );
        Ok(resolved)
    }

    fn play(&self, mut resolved: Resolved, entrant: &Entrant, files: &LocalFiles) -> Result<Measurement> {
        let mut parameters = resolved.run.parameters().to_vec();
        parameters.iter_mut().for_each(|tunable| entrant.set_spsa_rates(&mut tunable.parameter));
        tune_of(&mut resolved.run).parameters = parameters.into();
        let mut run = OfflineRun::new(&resolved)?;
        if let Variant::Ablated(ablation) = entrant.variant {
            let config = resolved.run.optimiser_config().expect("it is a tune");
            run = run.with_tuner(Tuner::ablated(config, ablation));
        }
        let mut player = PairPlayer::new(&resolved.run.matchup(MatchupId::FIRST), files)?;
        let tuning_pairs = resolved.run.games / 2;
        let is_classic = matches!(entrant.method, Method::Classic { .. });
        let mut rating_pairs = Vec::new();
        run.play_out(|pair| {
            if is_classic && pair.number >= tuning_pairs && pair.matchup == MatchupId::FIRST {
                rating_pairs.push(pair.clone());
            }
            player.set_limits(resolved.run.limits(pair.matchup));
            player.play(pair).map(|result| result.score())
        })?;
        player.set_limits(resolved.run.limits(MatchupId::FIRST));
        let best_individual = run.best_individual().filter(|_| is_classic);

        let estimates: Vec<_> = run.results().iter().map(Pentanomial::estimate).collect();
        let further = self.0.further_nodes.iter().zip(&estimates[1..]);
        Ok(Measurement {
            elo: estimates[0].elo,
            elo_error: estimates[0].elo_error,
            values: run.values(),
            forecast: run.forecast(),
            lessons: run.lessons(),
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
        for mut pair in pairs {
            pair.values[0] = values.to_vec();
            results.add(player.play(&pair)?.score());
        }
        let gain = results.estimate();
        Ok(Rating { nodes: self.0.nodes, elo: gain.elo, elo_error: gain.elo_error })
    }
}

fn tune_of(run: &mut Run) -> &mut Tune {
    let opposition_model::Kind::Tune(tune) = &mut run.kind else { unreachable!("it is a tune") };
    tune
}

/// The first digits of a file's hash.
fn digest(path: &Path) -> Result<String> {
    let bytes = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(format!("{:.12}", Artefact::of(&bytes).sha256))
}
