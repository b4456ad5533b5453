//! `opposition.toml`: how one engine is built, and the stages by which its branches are tested.

mod file;
mod openbench;
mod registered;
mod revisions;
mod template;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

pub use openbench::from_openbench;
use opposition_play::git::lookup::{Commit, WorkTree};
pub use registered::{ProjectInfo, ProjectList, RegisteredProject};
pub use revisions::{Audience, Revisions};
pub use template::template;

use crate::error::{ensure, excerpt, suggestion};
use crate::stored::BookPart;
use crate::{Draft, EngineDraft, EngineKind, SpecError};

pub const FILE_NAME: &str = "opposition.toml";

pub struct Project {
    path: PathBuf,
    name: Option<String>,
    /// `None` for the repository's origin, or else the repository itself.
    url: Option<String>,
    base: String,
    usual_stages: Vec<String>,
    /// `[engine]` and `[play]` alone.
    common: Draft,
    /// Each is a match that still lacks its two revisions.
    stages: Vec<(String, Draft)>,
}

/// A commit, under the name by which its author knows it.
#[derive(Clone, Debug)]
pub struct Revision {
    pub name: String,
    pub commit: Commit,
}

impl Project {
    /// The project file in `folder`, or in the nearest folder above it.
    pub fn find(folder: &Path) -> Result<Option<Self>, SpecError> {
        let found = folder.ancestors().map(|folder| folder.join(FILE_NAME)).find(|path| path.is_file());
        found.map(|path| Self::read(&path)).transpose()
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The matches of these stages in order, or of the usual ones if none is named.
    pub fn test(&self, revisions: &Revisions, stages: &[String]) -> Result<Vec<Draft>, SpecError> {
        let known: Vec<&str> = self.stages.iter().map(|(name, _)| name.as_str()).collect();
        let chosen = choose_stages(stages, &self.usual_stages, &known)?;
        let parts = chosen.len() as u64;
        let stage = |(index, part): (&usize, u64)| {
            let (name, draft) = &self.stages[*index];
            let mut draft = draft.clone();
            draft.opponent = Some(player(&draft.engine, &revisions.url, &revisions.base));
            draft.engine = player(&draft.engine, &revisions.url, &revisions.candidate);
            draft.name = Some(run_name(&revisions.candidate, name));
            draft.seed = Some(seed_of(&revisions.candidate, *index));
            draft.stage = Some(name.clone());
            draft.book_part = Some(BookPart(part, parts));
            draft
        };
        Ok(chosen.iter().zip(1..).map(stage).collect())
    }

    /// The start of a tune of the commit that is checked out. It also returns warnings.
    pub fn tune(&self, audience: Audience) -> Result<(Draft, Vec<String>), SpecError> {
        let (url, mut revision, warnings) = self.head(audience)?;
        // A build for tuning often has other defaults, and so another bench than its commit promises.
        revision.commit.bench = None;
        let mut draft = self.common.clone();
        draft.engine = player(&draft.engine, &url, &revision);
        Ok((draft, warnings))
    }

    /// The commit that is checked out, as the player of a self-play run. It also returns warnings.
    pub fn player(&self, audience: Audience) -> Result<(EngineDraft, Vec<String>), SpecError> {
        self.tune(audience).map(|(draft, warnings)| (draft.engine, warnings))
    }

    fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new("."))
    }

    fn work_tree(&self) -> Result<WorkTree, SpecError> {
        WorkTree::around(self.folder()).ok_or_else(|| {
            SpecError::new(format!(
                "{} is in no git repository; put it at the top of the engine's",
                self.path.display()
            ))
        })
    }

    /// Where workers fetch from.
    fn url(&self) -> Result<String, SpecError> {
        if let Some(url) = &self.url {
            return Ok(url.clone());
        }
        let work_tree = self.work_tree()?;
        let url = work_tree.origin().unwrap_or_else(|| work_tree.top().display().to_string());
        // An origin may be a relative path.
        Ok(work_tree.top().join(&url).canonicalize().map_or(url, |path| path.display().to_string()))
    }
}

/// The places among `known` of the `wanted` stages, or of the `usual` ones.
fn choose_stages(wanted: &[String], usual: &[String], known: &[&str]) -> Result<Vec<usize>, SpecError> {
    let mut chosen = Vec::new();
    for name in if wanted.is_empty() { usual } else { wanted } {
        let unknown = || {
            SpecError::new(format!("there is no stage `{}`{}", excerpt(name), suggestion(name, known.iter().copied())))
        };
        let index = known.iter().position(|known| known == name).ok_or_else(unknown)?;
        ensure(!chosen.contains(&index), format!("the stage `{name}` is named twice; remove one"))?;
        chosen.push(index);
    }
    ensure(!chosen.is_empty(), "the project has no stage; add a table such as [stage.stc] with `tc` and `sprt`")?;
    Ok(chosen)
}

fn player(engine: &EngineDraft, url: &str, Revision { name, commit }: &Revision) -> EngineDraft {
    let kind = EngineKind::Git { url: url.to_owned(), revision: commit.id.clone(), bench: commit.bench.unwrap_or(0) };
    EngineDraft { kind, name: Some(short_name(name)), subject: Some(commit.subject.clone()), ..engine.clone() }
}

fn run_name(candidate: &Revision, stage: &str) -> String {
    format!("{} {stage}", short_name(&candidate.name))
}

fn short_name(name: &str) -> String {
    name.chars().take(40).collect()
}

/// Each commit is tested on openings of its own, so that an engine does not grow to fit one set.
fn seed_of(candidate: &Revision, stage: usize) -> u64 {
    let digits = candidate.commit.id.get(..10).unwrap_or_default();
    u64::from_str_radix(digits, 16).unwrap_or(0) * 256 + stage as u64
}
