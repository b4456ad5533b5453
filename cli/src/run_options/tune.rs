//! The options of `tune` and `submit`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use opposition_core::Preset;
use opposition_model::{Limit, Memory};
use opposition_spec::project::{self, Audience, Project};
use opposition_spec::project::{Aim, is_like_a_name};
use opposition_spec::{Draft, EngineKind, OptimiserName, ParameterList, TuneDraft, VerifyAt};

use super::RunOptions;
use crate::failure::bad_input;
use crate::output::{remark, warn};

#[derive(Args, Default, PartialEq)]
pub(crate) struct TuneOptions {
    /// A spec, as `opposition init` writes it
    #[arg(value_name = "SPEC.toml")]
    spec: Option<PathBuf>,
    /// The limit that the engine plays at, or a stage with its options and book. Cheaper games are used where they tell the same [default: the project's]
    #[arg(long = "for", value_name = "LIMIT|STAGE", conflicts_with = "limit")]
    target: Option<String>,
    /// A budget in core-hours, verification included
    #[arg(long, value_name = "H", conflicts_with = "games")]
    hours: Option<f64>,
    /// Tune a ready-made set of the built-in engine's parameters
    #[arg(long)]
    preset: Option<Preset>,
    /// What to tune: OpenBench or fishtest lines, weather-factory's JSON, or just names [default: the project's]
    #[arg(long, value_name = "FILE")]
    params: Option<PathBuf>,
    /// Tune this UCI engine, given as a path or as a player such as git=URL,rev=dev [default: the project's, or else the built-in one]
    #[arg(long, value_name = "PATH")]
    engine: Option<String>,
    /// The built-in engine's evaluator: classical or moe
    #[arg(long, value_name = "EVALUATOR")]
    eval: Option<String>,
    /// guided (the default), classic or spsa
    #[arg(long, alias = "optimizer")]
    optimiser: Option<OptimiserName>,
    /// Fresh games of the answer against the start; 0 skips them [default: 1000]
    #[arg(long, value_name = "N")]
    verify: Option<u64>,
    /// Verify at another limit too; may be repeated. `none` leaves out the usual check at eight times the nodes
    #[arg(long, value_name = "LIMIT")]
    verify_at: Vec<VerifyAt>,
    /// Pairs in flight; a fleet needs at least one for each core
    #[arg(long, value_name = "N")]
    window: Option<u64>,
    /// Start from the values and the history of another tune, for the parameters that both have
    #[arg(long, value_name = "RUN")]
    from: Option<u64>,
    /// Draw on what the engine's earlier tunes have learnt, even with a --seed
    #[arg(long, conflicts_with = "no_memory")]
    memory: bool,
    /// Draw on no earlier tune
    #[arg(long)]
    no_memory: bool,
    #[command(flatten)]
    pub run: RunOptions,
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

    /// What the other options then override.
    fn draft_of(&self, project: &Project, audience: Audience) -> Result<Draft> {
        let names_parameters = self.params.is_some() || self.preset.is_some();
        let parameters = if names_parameters { ParameterList::default() } else { project.parameters()? };
        let inputs = [self.params.as_deref(), project.parameter_file(), self.run.basic.book.as_deref()];
        project.require_committed(&Vec::from_iter(inputs.into_iter().flatten()), "")?;
        remark(format!("tuning the engine of {}", project.path().display()));
        let aim = match &self.target {
            Some(target) => Aim::For(target),
            None if self.run.basic.limit().is_some() => Aim::AtOneLimit,
            None => Aim::Usual,
        };
        let (mut draft, warnings) = project.tune(aim, audience)?;
        warn(&warnings);
        draft.override_tune(TuneDraft { parameters, ..TuneDraft::default() })?;
        Ok(draft)
    }

    /// The same for a spec's engine, or one that an option names.
    fn draft_of_another_engine(&self) -> Result<Draft> {
        if let Some(stage) = self.target.as_deref().filter(|target| is_like_a_name(target)) {
            let project = if self.spec.is_none() { Project::find(&std::env::current_dir()?)? } else { None };
            let project = project.ok_or_else(|| {
                bad_input(format!(
                    "`{stage}` is no limit such as 40+0.4 or N=20000, and it can be a stage only beside {} and \
                     without a spec; give --for a limit",
                    project::FILE_NAME
                ))
            })?;
            return Ok(project.tune_of_another_engine(stage)?);
        }
        let mut draft = self.spec.as_deref().map(Draft::read).transpose()?.unwrap_or_default();
        let target = self.target.as_deref().map(str::parse::<Limit>).transpose().map_err(bad_input)?;
        draft.override_tune(TuneDraft { target, ..TuneDraft::default() })?;
        Ok(draft)
    }

    pub(crate) fn into_draft(self, audience: Audience) -> Result<Draft> {
        let mut draft = match self.project()? {
            Some(project) => self.draft_of(&project, audience)?,
            None => self.draft_of_another_engine()?,
        };
        draft.override_tune(TuneDraft {
            preset: self.preset,
            parameters: self.params.as_deref().map(ParameterList::read).transpose()?.unwrap_or_default(),
            optimiser: self.optimiser,
            verify: self.verify,
            verify_at: self.verify_at,
            window: self.window,
            memory: self.memory.then_some(Memory::Wanted).or(self.no_memory.then_some(Memory::Nothing)),
            from: self.from,
            hours: self.hours,
            ..TuneDraft::default()
        })?;
        match self.engine {
            Some(player) if is_written_player(&player) => draft.engine.set_all(&player)?,
            Some(path) => draft.engine.kind = EngineKind::Command(path.into()),
            None => {}
        }
        if let Some(evaluator) = self.eval {
            draft.set_evaluator_of_all(&evaluator);
        }
        self.run.apply(&mut draft)?;
        Ok(draft)
    }
}

/// Anything else is the path of a program.
fn is_written_player(text: &str) -> bool {
    text == "builtin" || ["cmd=", "git=", "builtin,"].iter().any(|start| text.starts_with(start))
}
