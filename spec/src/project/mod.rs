//! `opposition.toml`: how one engine is built, and the stages by which its branches are tested.

mod branches;
mod file;
mod finder;
mod fork;
#[cfg(test)]
mod histories;
mod openbench;
mod pooling;
mod range;
mod recipe;
mod registered;
mod revisions;
mod starts;
mod template;
#[cfg(test)]
mod tests;
mod tuned_branch;
mod tuning;

use std::path::{Path, PathBuf};

pub use branches::{Wanted, is_pattern};
pub use finder::Finder;
pub use openbench::from_openbench;
use opposition_model::BookPart;
use opposition_play::git::{self, WorkTree, set_credentials_aside};
pub use range::Range;
use recipe::{Network, Recipe, Side};
pub use registered::{ProjectInfo, ProjectList, RegisteredProject};
pub use revisions::{Audience, Base, Revision, Revisions};
pub use starts::with_new_starts;
pub use template::template;
pub use tuned_branch::Parent;
pub use tuning::{Aim, is_like_a_name};

use crate::error::{ensure, excerpt, suggestion};
use crate::{Draft, EngineDraft, EngineKind, KindDraft, SpecError};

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
    tune: tuning::TuneTable,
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
        // A usual stage has the same part of the book in every test, or they could not share games.
        let usual = choose_stages(&[], &self.usual_stages, &known)?;
        let dividers = if chosen.iter().all(|index| usual.contains(index)) { &usual } else { &chosen };
        let stage = |index: &usize| {
            let part = dividers.iter().take_while(|&divider| divider != index).count() + 1;
            let (name, draft) = &self.stages[*index];
            let mut draft = draft.clone();
            let base = player(&draft.engine, &revisions.url, &revisions.base);
            draft.kind = KindDraft::Match { opponent: Box::new(base) };
            draft.engine = player(&draft.engine, &revisions.url, &revisions.candidate);
            draft.name = Some(run_name(&revisions.candidate, name));
            draft.sources.stage = Some(name.clone());
            draft.sources.fork.clone_from(&revisions.fork);
            draft.sources.book_part = Some(BookPart(part as u64, dividers.len() as u64));
            draft
        };
        Ok(chosen.iter().map(stage).collect())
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
        match &self.url {
            Some(url) => Ok(set_credentials_aside(url)),
            None => Ok(self.url_in(&self.work_tree()?)),
        }
    }

    fn url_in(&self, work_tree: &WorkTree) -> String {
        let named = self.url.as_deref().map(set_credentials_aside);
        named.or_else(|| work_tree.origin()).unwrap_or_else(|| work_tree.top().display().to_string())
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
