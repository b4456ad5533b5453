//! Finds the commit against which a branch shows its own changes, and nothing else.

use std::collections::HashSet;

use opposition_model::Refusal;

use super::history::History;
use super::repository::is_commit_id;

/// Where a branch left the base branch, which may have several tips: the clone's own and each remote's.
#[derive(Debug, PartialEq, Eq)]
pub enum ForkPoint {
    /// This ancestor has all that the branch shares with the tips, and none of its own commits.
    At(String),
    /// The tips have the whole branch.
    NothingOfItsOwn,
    /// What the branch shares with the tips is in no single ancestor, as after merges in both directions.
    Tangled,
    Unrelated,
    /// The clone is shallow, and its history ends before the fork point is certain.
    BeyondTheClone,
}

impl History {
    pub fn fork_point(&self, branch: &str, tips: &[&str]) -> Result<ForkPoint, Refusal> {
        let mut copies = HashSet::new();
        for tip in tips {
            copies.extend(self.copies(branch, tip)?);
        }
        let mut borrowed = self.borrowed(branch, tips, tips)?;
        // A branch that was copied whole into the base branch is still the change that its author asks about.
        if borrowed.contains(branch) {
            copies.clear();
            borrowed = self.borrowed(branch, tips, &[])?;
        }
        let mut command = vec!["merge-base", "--all", branch];
        command.extend(tips.iter().copied().chain(borrowed.iter().map(String::as_str)));
        // It fails if there is none.
        let shared = self.ids(&command).unwrap_or_default();
        if self.hides_history(branch, tips, &shared)? {
            return Ok(ForkPoint::BeyondTheClone);
        }
        for commit in &shared {
            if commit == branch {
                return Ok(ForkPoint::NothingOfItsOwn);
            } else if self.has_the_changes_of_all(commit, &shared)? && self.has_each_change(commit, &copies)? {
                return Ok(ForkPoint::At(commit.clone()));
            }
        }
        Ok(if shared.is_empty() { ForkPoint::Unrelated } else { ForkPoint::Tangled })
    }

    /// How many commits `commit` has that all of `others` lack. Merges do not count.
    pub fn commits_beyond(&self, commit: &str, others: &[&str]) -> Result<u64, Refusal> {
        let answer = self.git(&[&["rev-list", "--count", "--no-merges", commit, "--not"], others].concat())?;
        Ok(answer.lines().find_map(|line| line.parse().ok()).unwrap_or(0))
    }

    /// The branch's commits whose change the tip has under another id, as after a rebase.
    fn copies(&self, branch: &str, tip: &str) -> Result<Vec<String>, Refusal> {
        let range = format!("{tip}...{branch}");
        // The path leaves out commits that change nothing, which would all be copies of one another.
        let marked = self.git(&[
            "rev-list",
            "--cherry-mark",
            "--right-only",
            "--no-merges",
            "--full-history",
            &range,
            "--",
            ".",
        ])?;
        Ok(marked.lines().filter_map(|line| line.strip_prefix('=')).map(str::to_owned).collect())
    }

    /// The commits at the start of the branch that bring nothing new: merges of what the `tips` have, and copies of
    /// what the `originals` have.
    fn borrowed(&self, branch: &str, tips: &[&str], originals: &[&str]) -> Result<HashSet<String>, Refusal> {
        let oldest_first = ["rev-list", "--reverse", "--topo-order", "--parents", branch, "--not"];
        let listing = self.git(&[&oldest_first, tips].concat())?;
        let (mut own, mut borrowed) = (HashSet::new(), HashSet::new());
        for line in listing.lines() {
            let ids: Vec<&str> = line.split(' ').collect();
            let Some((&commit, parents)) = ids.split_first().filter(|(commit, _)| is_commit_id(commit)) else {
                continue;
            };
            let follows_own_work = parents.iter().any(|parent| own.contains(parent));
            if !follows_own_work && (parents.len() > 1 || self.any_has_the_change(originals, commit)?) {
                borrowed.insert(commit.to_owned());
            } else {
                own.insert(commit);
            }
        }
        Ok(borrowed)
    }

    fn has_the_changes_of_all(&self, commit: &str, others: &[String]) -> Result<bool, Refusal> {
        for other in others.iter().filter(|other| *other != commit) {
            if !self.changes_beyond(other, commit)?.is_empty() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// A rebase onto a stale base can put copies of the base branch's commits on top of the branch's own.
    fn has_each_change(&self, commit: &str, copies: &HashSet<String>) -> Result<bool, Refusal> {
        for copy in copies {
            if !self.any_has_the_change(&[commit], copy)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn any_has_the_change(&self, others: &[&str], commit: &str) -> Result<bool, Refusal> {
        for other in others {
            if !self.changes_beyond(commit, other)?.iter().any(|beyond| beyond == commit) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The commits that lead to `commit`, and whose change `other` does not have under any id.
    fn changes_beyond(&self, commit: &str, other: &str) -> Result<Vec<String>, Refusal> {
        self.ids(&["rev-list", "--cherry-pick", "--right-only", "--no-merges", &format!("{other}...{commit}")])
    }

    /// Whether a line of history is cut off before it reaches the `shared` commits.
    fn hides_history(&self, branch: &str, tips: &[&str], shared: &[String]) -> Result<bool, Refusal> {
        if self.git(&["rev-parse", "--is-shallow-repository"])?.trim() != "true" {
            return Ok(false);
        }
        let mut without_parents = [&["rev-list", "--max-parents=0", branch], tips, &["--not"]].concat();
        without_parents.extend(shared.iter().map(String::as_str));
        Ok(!self.ids(&without_parents)?.is_empty())
    }
}
