//! `opposition.toml`: how one engine is built, and the stages by which its branches are tested.

mod file;
mod fork;
#[cfg(test)]
mod histories;
mod openbench;
mod recipe;
mod registered;
mod revisions;
mod template;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

pub use openbench::from_openbench;
use opposition_model::BookPart;
use opposition_play::git::{self, WorkTree, set_credentials_aside};
use recipe::{Network, Recipe, Side};
pub use registered::{ProjectInfo, ProjectList, RegisteredProject};
pub use revisions::{Audience, Base, Revision, Revisions};
pub use template::template;

use crate::error::{ensure, excerpt, suggestion};
use crate::{Draft, EngineDraft, EngineKind, KindDraft, SpecError, TuneDraft};

pub const FILE_NAME: &str = "opposition.toml";

pub struct Project {
    path: PathBuf,
    name: Option<String>,
    /// `None` for the repository's origin, or else the repository itself.
    url: Option<String>,
    /// `None` for the repository's default branch.
    base: Option<String>,
    /// As this file has it, committed or not.
    recipe: Recipe,
    usual_stages: Vec<String>,
    /// `[engine]` and `[play]` alone.
    common: Draft,
    /// Each is a match that still lacks its two revisions.
    stages: Vec<(String, Draft)>,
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
            let base = player(&draft.engine, &revisions.url, &revisions.base);
            draft.kind = KindDraft::Match { opponent: Box::new(base) };
            draft.engine = player(&draft.engine, &revisions.url, &revisions.candidate);
            draft.name = Some(run_name(&revisions.candidate, name));
            draft.sources.stage = Some(name.clone());
            draft.sources.fork.clone_from(&revisions.fork);
            draft.sources.book_part = Some(BookPart(part, parts));
            draft
        };
        Ok(chosen.iter().zip(1..).map(stage).collect())
    }

    /// The start of a tune of the commit that is checked out. It also returns warnings.
    pub fn tune(&self, audience: Audience) -> Result<(Draft, Vec<String>), SpecError> {
        self.with_head(self.common.clone(), audience)
    }

    /// The same for a tune that names no limit. Unless `[play]` does, it is for the last stage, and plays as that does.
    pub fn tune_for_last_stage(&self, audience: Audience) -> Result<(Draft, Vec<String>), SpecError> {
        let last_stage = self.stages.iter().find(|(name, _)| Some(name) == self.usual_stages.last());
        let Some((_, stage)) = last_stage.filter(|_| self.common.limit.is_none()) else { return self.tune(audience) };
        let draft = Draft {
            kind: KindDraft::Tune(TuneDraft { target: stage.limit, ..TuneDraft::default() }),
            engine: stage.engine.clone(),
            book: stage.book.clone(),
            adjudication: stage.adjudication,
            play: stage.play.clone(),
            ..self.common.clone()
        };
        self.with_head(draft, audience)
    }

    fn with_head(&self, mut draft: Draft, audience: Audience) -> Result<(Draft, Vec<String>), SpecError> {
        let (url, mut revision, warnings) = self.head(audience)?;
        // A build for tuning often has other defaults, and so another bench than its commit promises.
        revision.commit.bench = None;
        draft.engine = player(&draft.engine, &url, &revision);
        Ok((draft, warnings))
    }

    /// The commit that is checked out, as the player of a self-play run. It also returns warnings.
    pub fn player(&self, audience: Audience) -> Result<(EngineDraft, Vec<String>), SpecError> {
        self.require_committed(&[], "")?;
        self.tune(audience).map(|(draft, warnings)| (draft.engine, warnings))
    }

    /// The path of this file from the top of the repository.
    fn path_within(&self, work_tree: &WorkTree) -> PathBuf {
        let [folder, top] = [self.folder(), work_tree.top()].map(|path| path.canonicalize().unwrap_or_default());
        folder.strip_prefix(top).unwrap_or(&folder).join(self.path.file_name().unwrap_or_default())
    }

    fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new("."))
    }

    fn work_tree(&self) -> Result<WorkTree, SpecError> {
        let work_tree = WorkTree::open(self.folder()).map_err(SpecError::from_other)?.ok_or_else(|| {
            SpecError::new(format!(
                "{} is in no git repository; put it at the top of the engine's",
                self.path.display()
            ))
        })?;
        work_tree.share_access();
        Ok(work_tree)
    }

    /// The branch that others are to be merged into.
    fn base_branch(&self) -> String {
        let found = self.base.clone().or_else(|| self.work_tree().ok()?.default_branch());
        found
            .or_else(|| git::default_branch(&set_credentials_aside(self.url.as_ref()?)))
            .unwrap_or_else(|| "main".to_owned())
    }

    /// Where workers fetch from, each with credentials of its own.
    fn url(&self) -> Result<String, SpecError> {
        if let Some(url) = &self.url {
            return Ok(set_credentials_aside(url));
        }
        let work_tree = self.work_tree()?;
        Ok(work_tree.origin().unwrap_or_else(|| work_tree.top().display().to_string()))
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

fn player(engine: &EngineDraft, url: &str, Revision { name, commit, side }: &Revision) -> EngineDraft {
    let Side { recipe, network } = side.clone();
    let (committed_network, network) = match network {
        Some(Network::Committed(path)) => (Some(path), None),
        Some(Network::File(path)) => (None, Some(path)),
        None => (None, None),
    };
    EngineDraft {
        kind: EngineKind::Git { url: url.to_owned(), revision: Some(commit.id.clone()), bench: commit.bench },
        name: Some(short_name(name)),
        subject: Some(commit.subject.clone()),
        dir: recipe.dir,
        make: recipe.make,
        args: recipe.args,
        network,
        committed_network,
        ..engine.clone()
    }
}

fn run_name(candidate: &Revision, stage: &str) -> String {
    format!("{} {stage}", short_name(&candidate.name))
}

/// A long name loses its middle, since related branches differ at their ends.
fn short_name(name: &str) -> String {
    let letters: Vec<char> = name.chars().collect();
    if letters.len() <= 40 {
        return name.to_owned();
    }
    format!("{}...{}", String::from_iter(&letters[..17]), String::from_iter(&letters[letters.len() - 20..]))
}
