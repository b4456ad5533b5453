//! A project's tunes: its `[tune]` table, and the engine, parameters and stage that a tune starts from.

mod branch;
mod starts;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

pub use branch::Parent;
use opposition_model::Limit;
use serde::Deserialize;
pub use starts::with_new_starts;
use toml::Spanned;
use toml::de::DeTable;

use super::{Audience, Project, player};
use crate::draft::toml_text::{check_keys, explain_toml, keys_of};
use crate::draft::words;
use crate::error::{Place, Source, excerpt, suggestion};
use crate::{Draft, EngineDraft, KindDraft, ParameterList, SpecError, TuneDraft};

/// `[tune]`, as it is written.
#[derive(Deserialize)]
struct TuneKeys {
    params: Option<Spanned<PathBuf>>,
    make: Option<Spanned<toml::Value>>,
    r#for: Option<Spanned<String>>,
}

pub(super) struct TuneTable {
    /// With the line that names it. Only a tune needs the file to be there.
    params: Option<(PathBuf, Place)>,
    /// They follow the engine's own.
    make: Vec<String>,
    target: Option<Target>,
}

/// What a tune's values are meant for.
#[derive(Clone, Copy)]
enum Target {
    /// By its place among the stages.
    Stage(usize),
    Limit(Limit),
}

/// What the command line says about the limit of a tune.
#[derive(Clone, Copy)]
pub enum Aim<'a> {
    /// Nothing, so the project decides.
    Usual,
    /// A stage's name, or a limit.
    For(&'a str),
    /// It is to be played at one limit, which the caller sets.
    AtOneLimit,
}

impl TuneTable {
    pub(super) fn read(source: &Source, table: DeTable<'_>, stages: &[&str]) -> Result<Self, SpecError> {
        check_keys(source, &table, keys_of::<TuneKeys>())?;
        let keys = TuneKeys::deserialize(toml::Deserializer::from(Spanned::new(0..0, table)));
        let TuneKeys { params, make, r#for } = keys.map_err(|error| explain_toml(source, &error))?;
        let place = |span: std::ops::Range<usize>| source.place_of(span.start);
        let make = make.map(|make| words("make", make.get_ref().clone()).map_err(|why| why.at(&place(make.span()))));
        let target = r#for.map(|text| Target::named(text.get_ref(), stages).map_err(|why| why.at(&place(text.span()))));
        Ok(Self {
            params: params.map(|path| (source.folder().join(path.get_ref()), place(path.span()))),
            make: make.transpose()?.unwrap_or_default(),
            target: target.transpose()?,
        })
    }
}

impl Target {
    fn named(text: &str, stages: &[&str]) -> Result<Self, SpecError> {
        if let Some(index) = stages.iter().position(|&stage| stage == text.trim()) {
            return Ok(Self::Stage(index));
        }
        text.parse().map(Self::Limit).map_err(|not_a_limit| {
            if stages.is_empty() || !is_like_a_name(text) {
                return SpecError::from_other(not_a_limit);
            }
            let remedy = suggestion(text, stages.iter().copied());
            SpecError::new(format!("`{}` is neither a stage nor a limit such as 40+0.4{remedy}", excerpt(text)))
        })
    }
}

/// Whether a word for `--for` is more likely meant as a stage than as a limit.
pub fn is_like_a_name(text: &str) -> bool {
    text.trim_start().starts_with(char::is_alphabetic) && text.parse::<Limit>().is_err() && !text.contains('=')
}

impl Project {
    /// The start of a tune of the commit that is checked out, without its parameters. It also returns warnings.
    pub fn tune(&self, aim: Aim, audience: Audience) -> Result<(Draft, Vec<String>), SpecError> {
        let mut draft = self.conditions(aim)?;
        let (engine, warnings) = self.checked_out(&draft.engine, audience)?;
        draft.engine = engine;
        draft.engine.make.extend_from_slice(&self.tune.make);
        Ok((draft, warnings))
    }

    /// The start of a tune of some other engine, with a stage's limit, options and book.
    pub fn tune_of_another_engine(&self, stage: &str) -> Result<Draft, SpecError> {
        let draft = self.conditions(Aim::For(stage))?;
        Ok(Draft { engine: EngineDraft { settings: draft.engine.settings, ..EngineDraft::default() }, ..draft })
    }

    /// The commit that is checked out, as the player of a self-play run. It also returns warnings.
    pub fn player(&self, audience: Audience) -> Result<(EngineDraft, Vec<String>), SpecError> {
        self.require_committed(&[], "")?;
        self.checked_out(&self.common.engine, audience)
    }

    /// The one that `[tune]` names.
    pub fn parameter_file(&self) -> Option<&Path> {
        self.tune.params.as_ref().map(|(path, _)| path.as_path())
    }

    /// What is tuned unless the command line says.
    pub fn parameters(&self) -> Result<ParameterList, SpecError> {
        let Some((path, place)) = &self.tune.params else {
            return Err(SpecError::new(format!(
                "there is nothing to tune; list the engine's options in a file, and name it as `params` under [tune] \
                 in {}, or with --params FILE",
                self.path.display()
            )));
        };
        if !path.is_file() {
            return Err(place.error(format!(
                "there is no file {}; list the parameters there, or correct this path, which starts from the project \
                 file",
                path.display()
            )));
        }
        ParameterList::read(path)
    }

    /// A tune that lacks its commit.
    fn conditions(&self, aim: Aim) -> Result<Draft, SpecError> {
        let stages: Vec<&str> = self.stages.iter().map(|(name, _)| name.as_str()).collect();
        let last_stage = self.usual_stages.last().and_then(|last| stages.iter().position(|name| name == last));
        let target = match aim {
            Aim::Usual => self.tune.target.or(last_stage.map(Target::Stage)),
            Aim::For(text) => Some(Target::named(text, &stages)?),
            Aim::AtOneLimit => None,
        };
        let (like, target) = match target {
            Some(Target::Stage(index)) => (&self.stages[index].1, self.stages[index].1.limit),
            Some(Target::Limit(limit)) => (&self.common, Some(limit)),
            None => return Ok(self.common.clone()),
        };
        Ok(Draft {
            kind: KindDraft::Tune(TuneDraft { target, ..TuneDraft::default() }),
            limit: None,
            engine: like.engine.clone(),
            book: like.book.clone(),
            adjudication: like.adjudication,
            play: like.play.clone(),
            ..self.common.clone()
        })
    }

    fn checked_out(&self, engine: &EngineDraft, audience: Audience) -> Result<(EngineDraft, Vec<String>), SpecError> {
        let (url, mut revision, warnings) = self.head(audience)?;
        // A build for tuning often has other defaults, and so another bench than its commit promises.
        revision.commit.bench = None;
        Ok((player(engine, &url, &revision), warnings))
    }
}
