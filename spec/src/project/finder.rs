//! Finds the two sides of any number of tests in an author's clone. What they have in common is asked of git once.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use opposition_model::Pooling;
use opposition_play::git::{self, Commit, Tip, WorkTree};

use super::fork::{Named, find_fork};
use super::recipe::{Recipes, Side};
use super::revisions::{look_up, name_commit};
use super::{Audience, Base, Project, Revision, Revisions};
use crate::SpecError;
use crate::error::ensure;

pub struct Finder<'a> {
    project: &'a Project,
    pub(super) work_tree: WorkTree,
    /// From the top of the repository.
    project_file: PathBuf,
    url: String,
    /// They hold for every revision.
    warnings: Vec<String>,
    usual_base_branch: Option<String>,
    /// By a remote's name and its branch's. `None` where the remote did not answer.
    present_tips: HashMap<(String, String), Option<String>>,
    /// The commits at which the branches of `url` end.
    pushed_tips: Option<Vec<String>>,
    /// Those that workers are known to be able to fetch, by their ids.
    commits: HashMap<String, Commit>,
}

impl Project {
    pub fn finder(&self, audience: Audience) -> Result<Finder<'_>, SpecError> {
        let work_tree = self.work_tree()?;
        let mut warnings = Vec::new();
        let finder = Finder {
            project: self,
            project_file: self.path_within(&work_tree),
            url: self.url_for(&work_tree, audience, &mut warnings),
            work_tree,
            warnings,
            usual_base_branch: None,
            present_tips: HashMap::new(),
            pushed_tips: None,
            commits: HashMap::new(),
        };
        finder.require_committed_recipe().map(|()| finder)
    }
}

impl Finder<'_> {
    /// Without a `candidate`, it is the commit that is checked out.
    pub fn revisions(&mut self, candidate: Option<&str>, base: Base) -> Result<Revisions, SpecError> {
        let mut warnings = self.warnings.clone();
        let candidate = name_commit(&self.work_tree, candidate.unwrap_or("HEAD"))?;
        let (base, fork) = match base {
            Base::Exactly(base) => (name_commit(&self.work_tree, base)?, None),
            Base::ForkPoint(branch) => {
                let branch = branch.map_or_else(|| self.usual_base_branch(), str::to_owned);
                let tips = self.base_tips(&branch, &candidate, &mut warnings)?;
                let (fork, id) = find_fork(self.work_tree.history(), &candidate, &tips)?;
                (Named { name: branch, id }, Some(fork))
            }
        };
        let [candidate_side, base_side] = self.recipes().sides([&candidate.id, &base.id], &self.project.recipe)?;
        let candidate = self.look_up(candidate, candidate_side)?;
        let base = self.look_up(base, base_side)?;
        Ok(Revisions { url: self.url.clone(), candidate, base, fork, warnings })
    }

    /// What the stages of their test need to share games with others.
    pub fn pooling(&self, Revisions { base, fork, .. }: &Revisions) -> Result<Pooling, SpecError> {
        let base_time = self.work_tree.history().commit_time(&base.commit.id)?;
        let base_branch = fork.as_ref().and_then(|_| self.work_tree.common_name(&base.name));
        Ok(Pooling { base_branch, base_time })
    }

    fn recipes(&self) -> Recipes<'_> {
        Recipes { history: self.work_tree.history(), project_file: &self.project_file }
    }

    fn require_committed_recipe(&self) -> Result<(), SpecError> {
        let committed = self.recipes().of(&name_commit(&self.work_tree, "HEAD")?.id)?;
        ensure(
            committed.is_none_or(|committed| committed == self.project.recipe),
            format!(
                "{}: each commit is built by its own `dir`, `make`, `args` and `net`, and a change of those is not \
                 committed; commit or stash it",
                self.project.path.display()
            ),
        )
    }

    fn usual_base_branch(&mut self) -> String {
        self.usual_base_branch.get_or_insert_with(|| self.project.base_branch()).clone()
    }

    /// Every copy of the base branch: the clone's own and its remotes'. Any of them may be the newest.
    fn base_tips(
        &mut self,
        branch: &str,
        candidate: &Named,
        warnings: &mut Vec<String>,
    ) -> Result<Vec<Named>, SpecError> {
        let mut tips = self.work_tree.tips(branch);
        if tips.is_empty() {
            return Ok(vec![name_commit(&self.work_tree, branch)?]);
        }
        // An author who commits on the base branch itself means the state in which it was last pushed.
        if tips.len() > 1 {
            tips.retain(|tip| tip.remote.is_some() || tip.commit != candidate.id);
        }
        let named = |tip: &Tip| Named { name: tip.name(branch), id: tip.commit.clone() };
        let mut named_tips: Vec<Named> = tips.iter().map(named).collect();

        // A branch that was fetched by itself may hold commits of a base branch that is newer than any here.
        let known: Vec<&str> = tips.iter().map(|tip| tip.commit.as_str()).collect();
        if self.work_tree.history().commits_beyond(&candidate.id, &known)? > 1 {
            for remote in tips.iter().filter_map(|tip| tip.remote.as_deref()) {
                let name = format!("{remote}/{branch}");
                let asked = self.present_tips.entry((remote.to_owned(), branch.to_owned()));
                match asked.or_insert_with(|| self.work_tree.present_tip(remote, branch)) {
                    Some(id) => named_tips.push(Named { name, id: id.clone() }),
                    None => {
                        warnings.push(format!("{remote} does not answer, so {name} is taken as it was last fetched"));
                    }
                }
            }
        }
        let mut seen = HashSet::new();
        named_tips.retain(|tip| seen.insert(tip.id.clone()));
        Ok(named_tips)
    }

    fn look_up(&mut self, named: Named, side: Side) -> Result<Revision, SpecError> {
        if let Some(commit) = self.commits.get(&named.id) {
            return Ok(Revision { name: named.name, commit: commit.clone(), side });
        }
        // What the remote is known to have need not be fetched from there.
        let own_clone = self.work_tree.top().display().to_string();
        let place = if self.is_pushed_tip(&named.id)? { &own_clone } else { &self.url };
        let revision = look_up(&self.work_tree, place, named, side)?;
        self.commits.insert(revision.commit.id.clone(), revision.commit.clone());
        Ok(revision)
    }

    fn is_pushed_tip(&mut self, id: &str) -> Result<bool, SpecError> {
        if self.pushed_tips.is_none() && Path::new(&self.url) != self.work_tree.top() {
            self.pushed_tips = Some(git::branches(&self.url)?.into_iter().map(|(_, tip)| tip).collect());
        }
        Ok(self.pushed_tips.iter().flatten().any(|tip| tip == id))
    }
}
