//! The options that describe a run, and override its spec.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use opposition_core::Preset;
use opposition_optimiser::stats::Model;
use opposition_proto::Adjudication;
use opposition_spec::project::{self, Audience, Project};
use opposition_spec::{Draft, DraftLimit, EngineKind, FurtherVerification, OptimiserName, PlaySettings, SprtBounds};

use crate::failure::bad_input;
use crate::output::{remark, warn};

/// What tunes and matches share.
#[derive(Args, Clone, Default, PartialEq)]
#[command(next_help_heading = "Run options")]
pub struct RunOptions {
    /// A clock, as [moves/]seconds[+increment]; or N=20000, D=8 or MT=100
    #[arg(long, value_name = "LIMIT", group = "limit")]
    pub tc: Option<DraftLimit>,
    /// Tuning games, rounded up to the optimiser's step; or the most games of a match
    #[arg(long, value_name = "N")]
    pub games: Option<u64>,
    /// Stop a match or a verification as soon as one of two Elo hypotheses is accepted
    #[arg(long, value_name = "ELO0,ELO1", allow_hyphen_values = true)]
    pub sprt: Option<SprtBounds>,
    #[command(flatten)]
    pub sprt_terms: SprtTerms,
    /// Nodes a move
    #[arg(long, value_name = "N", group = "limit")]
    pub nodes: Option<u64>,
    /// Plies of search a move
    #[arg(long, value_name = "N", group = "limit")]
    pub depth: Option<u32>,
    /// Milliseconds a move
    #[arg(long, value_name = "MS", group = "limit")]
    pub movetime: Option<u32>,
    /// Set an option of the engine, and in a match of both players; may be repeated
    #[arg(long = "option", value_name = "NAME=VALUE")]
    pub options: Vec<String>,
    /// Openings as EPD, FEN or PGN; without it they are made from the seed
    #[arg(long, value_name = "FILE")]
    pub book: Option<PathBuf>,
    /// Without a clock, the same seed gives the same result [default: a new one, which is printed]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// Among one owner's runs, higher goes first [default: 0]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    pub priority: Option<i32>,
    /// What status and SQL call the run
    #[arg(long)]
    pub name: Option<String>,
    /// Play every game to its end by the rules
    #[arg(long)]
    pub no_adjudication: bool,
    /// End games by Syzygy tables with up to this many pieces
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(3..=7))]
    pub syzygy_pieces: Option<u32>,
    #[command(flatten)]
    pub play: PlaySettings,
    /// Do not build or try the engines on this machine first
    #[arg(long)]
    pub no_preflight: bool,
}

/// What goes with every `--sprt`.
#[derive(Args, Clone, Copy, Default, PartialEq)]
pub struct SprtTerms {
    /// The unit of the SPRT's bounds: normalised (the default) or logistic
    #[arg(long)]
    pub model: Option<Model>,
    /// The SPRT's chance of passing a change that is worth only ELO0 [default: 0.05]
    #[arg(long, value_name = "CHANCE")]
    pub alpha: Option<f64>,
    /// Its chance of failing a change that is worth ELO1 [default: 0.05]
    #[arg(long, value_name = "CHANCE")]
    pub beta: Option<f64>,
}

#[derive(Args, Default, PartialEq)]
pub struct TuneOptions {
    /// A spec, as `opposition init` writes it
    #[arg(value_name = "SPEC.toml")]
    pub spec: Option<PathBuf>,
    /// The limit that the engine plays at. Cheaper games are used where they tell the same, and it is verified at this
    #[arg(long = "for", value_name = "LIMIT", conflicts_with = "limit")]
    pub target: Option<DraftLimit>,
    /// A budget in core-hours, verification included
    #[arg(long, value_name = "H", conflicts_with = "games")]
    pub hours: Option<f64>,
    /// Tune a ready-made set of the built-in engine's parameters
    #[arg(long)]
    pub preset: Option<Preset>,
    /// What to tune: OpenBench or fishtest lines, weather-factory's JSON, or just names
    #[arg(long, value_name = "FILE")]
    pub params: Option<PathBuf>,
    /// Tune this UCI engine, given as a path or as a player such as git=URL,rev=dev [default: the project's, or else the built-in one]
    #[arg(long, value_name = "PATH")]
    pub engine: Option<String>,
    /// The built-in engine's evaluator: classical or moe
    #[arg(long, value_name = "EVALUATOR")]
    pub eval: Option<String>,
    /// guided (the default), classic or spsa
    #[arg(long, alias = "optimizer")]
    pub optimiser: Option<OptimiserName>,
    /// 1 gives the values that the first release gave for the same options [default: 2]
    #[arg(long, value_name = "N", env = "OPPOSITION_OPTIMISER_REVISION")]
    pub optimiser_revision: Option<u32>,
    /// Fresh games of the answer against the start; 0 skips them [default: 1000]
    #[arg(long, value_name = "N")]
    pub verify: Option<u64>,
    /// Verify at another limit too; may be repeated. `none` leaves out the usual check at eight times the nodes
    #[arg(long, value_name = "LIMIT")]
    pub verify_at: Vec<FurtherVerification>,
    /// Pairs in flight; a fleet needs at least one for each core
    #[arg(long, value_name = "N")]
    pub window: Option<u64>,
    /// Start from the values and the history of an earlier tune of the same parameters
    #[arg(long, value_name = "RUN")]
    pub from: Option<u64>,
    #[command(flatten)]
    pub run: RunOptions,
}

impl RunOptions {
    fn limit(&self) -> DraftLimit {
        self.tc.unwrap_or(DraftLimit { nodes: self.nodes, depth: self.depth, move_time_ms: self.movetime, clock: None })
    }

    pub fn apply(self, draft: &mut Draft) -> Result<()> {
        let limit = self.limit();
        if limit != DraftLimit::default() {
            draft.limit = limit;
            draft.target = None;
        }
        if self.games.is_some() {
            draft.games = self.games;
            draft.hours = None;
        }
        draft.sprt = self.sprt.or(draft.sprt);
        draft.model = self.sprt_terms.model.or(draft.model);
        draft.alpha = self.sprt_terms.alpha.or(draft.alpha);
        draft.beta = self.sprt_terms.beta.or(draft.beta);
        draft.book = self.book.or(draft.book.take());
        draft.seed = self.seed.or(draft.seed);
        draft.priority = self.priority.or(draft.priority);
        draft.name = self.name.or(draft.name.take());
        draft.play = self.play.or(&draft.play);
        draft.skip_preflight = self.no_preflight;
        if self.no_adjudication {
            draft.adjudication = Some(Adjudication::default());
        }
        if let Some(pieces) = self.syzygy_pieces {
            draft.adjudication.get_or_insert(Draft::USUAL_ADJUDICATION).syzygy_pieces = pieces;
        }
        for option in &self.options {
            let (name, value) = split_option(option)?;
            draft.set_option_of_all(&name, &value);
        }
        Ok(())
    }
}

impl TuneOptions {
    /// The project whose engine is tuned, unless a spec or another engine is meant.
    fn project(&self) -> Result<Option<Project>> {
        Ok(match &self.spec {
            Some(file) if file.ends_with(project::FILE_NAME) => Some(Project::read(file)?),
            None if self.engine.is_none() && self.preset.is_none() && self.eval.is_none() => {
                Project::find(&std::env::current_dir()?)?
            }
            _ => None,
        })
    }

    /// What the options then override.
    fn first_draft(&self, audience: Audience) -> Result<Draft> {
        let Some(project) = self.project()? else {
            return Ok(self.spec.as_deref().map(Draft::read).transpose()?.unwrap_or_default());
        };
        let inputs: Vec<&Path> = self.params.iter().chain(&self.run.book).map(PathBuf::as_path).collect();
        project.require_committed(&inputs, "")?;
        remark(format!("tuning the engine of {}", project.path().display()));
        let has_own_limit = self.target.is_some() || self.run.limit() != DraftLimit::default();
        let (draft, warnings) =
            if has_own_limit { project.tune(audience) } else { project.tune_for_last_stage(audience) }?;
        warn(&warnings);
        Ok(draft)
    }

    pub fn into_draft(self, audience: Audience) -> Result<Draft> {
        let mut draft = self.first_draft(audience)?;
        if self.preset.is_some() || self.params.is_some() {
            draft.tune_instead(self.preset, self.params)?;
        }
        match self.engine {
            Some(player) if is_written_player(&player) => draft.engine.set_all(&player)?,
            Some(path) => draft.engine.kind = EngineKind::Command(path.into()),
            None => {}
        }
        if let Some(evaluator) = self.eval {
            draft.set_evaluator_of_all(&evaluator);
        }
        if self.target.is_some() {
            draft.target = self.target;
            draft.limit = DraftLimit::default();
        }
        if self.hours.is_some() {
            draft.hours = self.hours;
            draft.games = None;
        }
        if !self.verify_at.is_empty() {
            draft.verify_at = self.verify_at;
        }
        draft.optimiser = self.optimiser.or(draft.optimiser);
        draft.optimiser_revision = self.optimiser_revision.or(draft.optimiser_revision);
        draft.verify = self.verify.or(draft.verify);
        draft.window = self.window.or(draft.window);
        draft.from = self.from.or(draft.from);
        self.run.apply(&mut draft)?;
        Ok(draft)
    }
}

/// The name and the value of an `--option`.
pub fn split_option(option: &str) -> Result<(String, String)> {
    let malformed = || bad_input(format!("`--option {option}` has no value; write NAME=VALUE"));
    let (name, value) = option.split_once('=').ok_or_else(malformed)?;
    Ok((name.trim().to_owned(), value.trim().to_owned()))
}

/// Anything else is the path of a program.
fn is_written_player(text: &str) -> bool {
    text == "builtin" || ["cmd=", "git=", "builtin,"].iter().any(|start| text.starts_with(start))
}

/// For `--resume`.
pub fn refuse_options_of_a_new_run(are_any_given: bool) -> Result<()> {
    if are_any_given {
        return Err(bad_input(
            "a resumed run keeps its spec; give `--resume RUN` with no run option but --games, or use `rerun`",
        ));
    }
    Ok(())
}
