//! Finds the commits that an author means, and a place from which workers can fetch them.

use std::path::{Path, PathBuf};

use opposition_model::{Fork, Git};
use opposition_play::git::{Commit, Tip, WorkTree, commit_at};

use super::Project;
use super::fork::{Named, find_fork};
use super::recipe::{Network, Recipes, Side};
use crate::SpecError;
use crate::error::{ensure, excerpt};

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
        let work_tree = self.work_tree()?;
        let project_file = self.path_within(&work_tree);
        let recipes = Recipes { history: work_tree.history(), project_file: &project_file };
        self.require_committed_recipe(&work_tree, &recipes)?;

        let mut warnings = Vec::new();
        let candidate = name_commit(&work_tree, candidate.unwrap_or("HEAD"))?;
        let (base, fork) = match base {
            Base::Exactly(base) => (name_commit(&work_tree, base)?, None),
            Base::ForkPoint(branch) => {
                let branch = branch.map_or_else(|| self.base_branch(), str::to_owned);
                let tips = base_tips(&work_tree, &branch, &candidate, &mut warnings)?;
                let (fork, id) = find_fork(work_tree.history(), &candidate, &tips)?;
                (Named { name: branch, id }, Some(fork))
            }
        };
        let [candidate_side, base_side] = recipes.sides([&candidate.id, &base.id], &self.recipe)?;
        let url = self.url_for(&work_tree, audience, &mut warnings)?;
        let candidate = look_up(&work_tree, &url, candidate, candidate_side)?;
        let base = look_up(&work_tree, &url, base, base_side)?;
        Ok(Revisions { url, candidate, base, fork, warnings })
    }

    /// The commit that is checked out, with this file's recipe; where to fetch it from; and warnings.
    pub(super) fn head(&self, audience: Audience) -> Result<(String, Revision, Vec<String>), SpecError> {
        let work_tree = self.work_tree()?;
        let head = name_commit(&work_tree, "HEAD")?;
        let recipes = Recipes { history: work_tree.history(), project_file: &self.path_within(&work_tree) };
        let side = Side { network: recipes.network(&head.id, &self.recipe)?, recipe: self.recipe.clone() };
        let mut warnings = Vec::new();
        let url = self.url_for(&work_tree, audience, &mut warnings)?;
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

    fn require_committed_recipe(&self, work_tree: &WorkTree, recipes: &Recipes) -> Result<(), SpecError> {
        let committed = recipes.of(&name_commit(work_tree, "HEAD")?.id)?;
        ensure(
            committed.is_none_or(|committed| committed == self.recipe),
            format!(
                "{}: each commit is built by its own `dir`, `make`, `args` and `net`, and a change of those is not \
                 committed; commit or stash it",
                self.path.display()
            ),
        )
    }

    fn url_for(
        &self,
        work_tree: &WorkTree,
        audience: Audience,
        warnings: &mut Vec<String>,
    ) -> Result<String, SpecError> {
        // This also lets git use the origin's credentials for submodules.
        let url = self.url()?;
        let own_clone = work_tree.top().display().to_string();
        if audience == Audience::ThisMachine {
            return Ok(own_clone);
        }
        if url == own_clone {
            warnings.push(format!(
                "the project has no `git` and the repository no origin, so only workers that can read {url} can build it"
            ));
        }
        Ok(url)
    }
}

/// Every copy of the base branch: the clone's own and its remotes'. Any of them may be the newest.
fn base_tips(
    work_tree: &WorkTree,
    branch: &str,
    candidate: &Named,
    warnings: &mut Vec<String>,
) -> Result<Vec<Named>, SpecError> {
    let mut tips = work_tree.tips(branch);
    if tips.is_empty() {
        return Ok(vec![name_commit(work_tree, branch)?]);
    }
    // An author who commits on the base branch itself means the state in which it was last pushed.
    if tips.len() > 1 {
        tips.retain(|tip| tip.remote.is_some() || tip.commit != candidate.id);
    }
    let named = |tip: &Tip| Named {
        name: tip.remote.as_ref().map_or_else(|| branch.to_owned(), |remote| format!("{remote}/{branch}")),
        id: tip.commit.clone(),
    };
    let mut named_tips: Vec<Named> = tips.iter().map(named).collect();

    // A branch that was fetched by itself may hold commits of a base branch that is newer than any here.
    let known: Vec<&str> = tips.iter().map(|tip| tip.commit.as_str()).collect();
    if work_tree.history().commits_beyond(&candidate.id, &known).map_err(SpecError::from_other)? > 1 {
        for remote in tips.iter().filter_map(|tip| tip.remote.as_deref()) {
            let name = format!("{remote}/{branch}");
            match work_tree.present_tip(remote, branch) {
                Some(id) if known.contains(&id.as_str()) => {}
                Some(id) => named_tips.push(Named { name, id }),
                None => warnings.push(format!("{remote} does not answer, so {name} is taken as it was last fetched")),
            }
        }
    }
    Ok(named_tips)
}

fn look_up(work_tree: &WorkTree, url: &str, Named { name, id }: Named, side: Side) -> Result<Revision, SpecError> {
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

fn name_commit(work_tree: &WorkTree, revision: &str) -> Result<Named, SpecError> {
    let id = work_tree.find(revision).map_err(SpecError::from_other)?.ok_or_else(|| {
        SpecError::new(format!(
            "{} has no branch, tag or commit `{}`; check the name, or `base` in the project file, or fetch it",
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
