//! Where a branch of tuned values starts, and its bench.

use opposition_play::git::WorkTree;

use crate::project::{Audience, Base, Project};
use crate::resolve::engines::Engines;
use crate::{Machine, SpecError};

/// A commit that a tune's values may be put on top of.
pub struct Parent {
    pub id: String,
    /// What it is to the author.
    pub description: String,
}

impl Project {
    /// The clone, and the commits for a branch of values to start from, the best first.
    ///
    /// A tune takes days. If the base branch has gone on from the `tuned` commit, the values belong on its tip.
    pub fn parents_for_values(&self, tuned: Option<&str>) -> Result<(WorkTree, Vec<Parent>), SpecError> {
        let clone = self.work_tree()?;
        let revision = tuned.unwrap_or("HEAD");
        let id = clone.find(revision)?.ok_or_else(|| {
            SpecError::new(format!(
                "{} has no commit {revision:.10} for the branch to start from; fetch it, or go to the tuned engine's \
                 repository",
                clone.top().display()
            ))
        })?;
        let mut parents = Vec::new();
        if tuned.is_some() {
            parents.extend(self.tip_beyond(&clone, &id)?);
        }
        let role = if tuned.is_some() { "was tuned" } else { "is checked out" };
        parents.push(Parent { description: format!("the commit that {role}, {id:.10}"), id });
        Ok((clone, parents))
    }

    /// The newest copy of the base branch, if that has gone on from this commit.
    fn tip_beyond(&self, clone: &WorkTree, commit: &str) -> Result<Option<Parent>, SpecError> {
        let (branch, history) = (self.base_branch(), clone.history());
        let (mut newest, mut most_commits) = (None, 0);
        for tip in clone.tips(&branch) {
            let commits = history.commits_beyond(&tip.commit, &[commit])?;
            if commits > most_commits && history.commits_beyond(commit, &[&tip.commit])? == 0 {
                let name = tip.name(&branch);
                let description = format!("{name}, which has gone on from the commit that was tuned");
                (newest, most_commits) = (Some(Parent { id: tip.commit, description }), commits);
            }
        }
        Ok(newest)
    }

    /// Builds a commit of the clone as a test would. `None` if its bench has no steady count.
    pub fn bench_of(&self, commit: &str, machine: &Machine) -> Result<Option<u64>, SpecError> {
        let revisions = self.revisions(Some(commit), Base::Exactly(commit), Audience::ThisMachine)?;
        let (source, network) = revisions.candidate.source(&revisions.url);
        Ok(machine.build(&source, network)?.bench)
    }
}
