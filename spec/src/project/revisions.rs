//! Finds the commits that an author means, and a place from which workers can fetch them.

use std::path::{Path, PathBuf};

use opposition_model::{Fork, Git};
use opposition_play::git::{Commit, WorkTree, commit_at};

use super::Project;
use super::fork::Named;
use super::recipe::{Network, Recipes, Side};
use crate::SpecError;
use crate::error::excerpt;

/// Who must be able to fetch a revision.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Audience {
    /// What is not pushed can be built from the author's own clone.
    ThisMachine,
    Fleet,
}

/// What a revision is tested against.
#[derive(Clone, Copy)]
pub enum Base<'a> {
    /// The commit at which it left this branch, or else the project's base branch.
    ForkPoint(Option<&'a str>),
    Exactly(&'a str),
}

/// A commit, under the name by which its author knows it.
#[derive(Clone, Debug)]
pub struct Revision {
    pub name: String,
    pub commit: Commit,
    pub(super) side: Side,
}

impl Revision {
    /// How to build it with any bench, and the network to give the build unless that is committed.
    pub fn source(&self, url: &str) -> (Git, Option<&Path>) {
        let Side { recipe, network } = &self.side;
        let (committed_network, file) = match network {
            Some(Network::Committed(path)) => (Some(path.clone()), None),
            Some(Network::File(path)) => (None, Some(path.as_path())),
            None => (None, None),
        };
        let git = Git {
            url: url.to_owned(),
            commit: self.commit.id.clone(),
            bench: None,
            dir: recipe.dir.as_ref().map(|dir| dir.display().to_string()),
            make: recipe.make.clone(),
            committed_network,
            patches: Vec::new(),
        };
        (git, file)
    }

    /// The arguments that its engine is started with.
    pub fn args(&self) -> &[String] {
        &self.side.recipe.args
    }
}

pub struct Revisions {
    pub url: String,
    pub candidate: Revision,
    pub base: Revision,
    /// `None` if the author has named the base.
    pub fork: Option<Fork>,
    pub warnings: Vec<String>,
}

impl Project {
    /// Without a `candidate`, it is the commit that is checked out.
    pub fn revisions(&self, candidate: Option<&str>, base: Base, audience: Audience) -> Result<Revisions, SpecError> {
        self.finder(audience)?.revisions(candidate, base)
    }

    /// The commit that is checked out, with this file's recipe; where to fetch it from; and warnings.
    pub(super) fn head(&self, audience: Audience) -> Result<(String, Revision, Vec<String>), SpecError> {
        let work_tree = self.work_tree()?;
        let head = name_commit(&work_tree, "HEAD")?;
        let recipes = Recipes { history: work_tree.history(), project_file: &self.path_within(&work_tree) };
        let side = Side { network: recipes.network(&head.id, &self.recipe)?, recipe: self.recipe.clone() };
        let mut warnings = Vec::new();
        let url = self.url_for(&work_tree, audience, &mut warnings);
        let head = look_up(&work_tree, &url, head, side)?;
        Ok((url, head, warnings))
    }

    /// Only commits are built, so a change that is not committed would be left out of the games.
    ///
    /// The project file and the run's `inputs` are read as they are. `further_remedy` ends the message.
    pub fn require_committed(&self, inputs: &[&Path], further_remedy: &str) -> Result<(), SpecError> {
        let work_tree = self.work_tree()?;
        let inputs: Vec<PathBuf> = inputs.iter().chain([&&*self.path]).flat_map(|path| path.canonicalize()).collect();
        let is_input =
            |file: &PathBuf| work_tree.top().join(file).canonicalize().is_ok_and(|file| inputs.contains(&file));
        let changed = work_tree.uncommitted_files().map_err(SpecError::from_other)?;
        match changed.iter().find(|file| !is_input(file)) {
            Some(file) => Err(SpecError::new(format!(
                "{} has changes that are not committed, and only commits are built; commit or stash them{further_remedy}",
                file.display()
            ))),
            None => Ok(()),
        }
    }

    pub(super) fn url_for(&self, work_tree: &WorkTree, audience: Audience, warnings: &mut Vec<String>) -> String {
        // This also lets git use the origin's credentials for submodules.
        let url = self.url_in(work_tree);
        let own_clone = work_tree.top().display().to_string();
        if audience == Audience::ThisMachine {
            return own_clone;
        }
        if url == own_clone {
            warnings.push(format!(
                "the project has no `git` and the repository no origin, so only workers that can read {url} can build it"
            ));
        }
        url
    }
}

pub(super) fn look_up(
    work_tree: &WorkTree,
    url: &str,
    Named { name, id }: Named,
    side: Side,
) -> Result<Revision, SpecError> {
    let not_pushed = || {
        SpecError::new(format!(
            "the fleet cannot see {name} ({id:.10}), since it is not pushed to {url}; push it, and try again"
        ))
    };
    let commit = if Path::new(url) == work_tree.top() {
        work_tree.history().commit(&id).map_err(SpecError::from_other)?
    } else {
        commit_at(url, &id).map_err(SpecError::from_other)?.ok_or_else(not_pushed)?
    };
    Ok(Revision { name, commit, side })
}

pub(super) fn name_commit(work_tree: &WorkTree, revision: &str) -> Result<Named, SpecError> {
    let id = work_tree.find(revision).map_err(SpecError::from_other)?.ok_or_else(|| {
        let remedy = match revision.contains("..") {
            true => "for the commits of a range, use `opposition test --each`",
            false => "check the name, or `base` in the project file, or fetch it",
        };
        SpecError::new(format!(
            "{} has no branch, tag or commit `{}`; {remedy}",
            work_tree.top().display(),
            excerpt(revision)
        ))
    })?;
    let name = if revision == "HEAD" {
        work_tree.branch().unwrap_or_else(|| format!("{id:.10}"))
    } else {
        revision.to_owned()
    };
    Ok(Named { name, id })
}
