//! Merges patches onto a commit, without their history, and with the same result on every machine.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;
use std::sync::atomic::AtomicBool;

use opposition_model::{Blame, ClashCause, Patch, Refusal, Step};
use tempfile::TempDir;

use super::labels::{LABEL_PATTERN, keep_our_labels};
use super::repository::{Repository, missing_commit, temporary_folder};
use crate::error::refuse;
use crate::os::NEVER_STOP;

/// The first that has `merge-tree --write-tree`.
const OLDEST_GIT: [u32; 2] = [2, 38];

/// Works in a repository of our own. It takes full ids, and where it returns one, that is of a commit or of a tree.
pub struct Merger<'a> {
    url: String,
    folder: PathBuf,
    stop: &'a AtomicBool,
    /// What git has answered to each command that depends on nothing but its words.
    answers: RefCell<HashMap<String, String>>,
    /// Deletes a copy when it is dropped.
    _copy: Option<TempDir>,
}

impl<'a> Merger<'a> {
    /// Works on a passing copy of these commits. `url` may be the path of a clone, which is only read.
    pub fn fetch(url: &str, commits: &[&str]) -> Result<Self, Refusal> {
        let copy = temporary_folder()?;
        let repository = Repository::new(url, copy.path(), &NEVER_STOP)?;
        if let Some(commit) = repository.fetch_all(commits)?.first() {
            return Err(missing_commit(url, commit));
        }
        let merger = Self::within(&repository, &NEVER_STOP)?;
        Ok(Self { _copy: Some(copy), ..merger })
    }

    pub(super) fn within(repository: &Repository, stop: &'a AtomicBool) -> Result<Self, Refusal> {
        require_recent(&repository.git(&["version"])?)?;
        let (url, folder) = (repository.url().to_owned(), repository.folder().to_owned());
        Ok(Self { url, folder, stop, answers: RefCell::default(), _copy: None })
    }

    /// `None` on a conflict.
    pub fn merge(&self, base: &str, patches: &[Patch]) -> Result<Option<String>, Refusal> {
        let mut merged = base.to_owned();
        for step in patches.iter().flat_map(|patch| &patch.0) {
            let Some(next) = self.merge_step(&merged, step)? else { return Ok(None) };
            merged = next;
        }
        Ok(Some(merged))
    }

    /// Merges one patch, if each of its steps changes as much there as it does by itself.
    pub fn fit(&self, base: &str, patch: &Patch) -> Result<Result<String, ClashCause>, Refusal> {
        let mut merged = base.to_owned();
        for step in &patch.0 {
            let Some(next) = self.merge_step(&merged, step)? else { return Ok(Err(ClashCause::Conflict)) };
            if self.size_of_change(&merged, &next)? != self.size_of_change(&step.from, &step.to)? {
                return Ok(Err(ClashCause::Overlap));
            }
            merged = next;
        }
        Ok(Ok(merged))
    }

    /// Whether the two differ at most in lines that hold a version or a bench.
    pub fn are_alike(&self, one: &str, other: &str) -> Result<bool, Refusal> {
        Ok(self.size_of_change(one, other)? == 0)
    }

    /// A commit with the files of `content`. Its id depends on nothing else but the `parent`.
    pub(super) fn commit(&self, content: &str, parent: &str) -> Result<String, Refusal> {
        self.ask(&["commit-tree", "-m", "Merge", "-p", parent, &format!("{content}^{{tree}}")])
    }

    pub(super) fn changed_files(&self, from: &str, to: &str) -> Result<Vec<String>, Refusal> {
        Ok(self.ask(&["diff", "--name-only", "--no-renames", from, to, "--"])?.lines().map(str::to_owned).collect())
    }

    /// The lines that are added and deleted, labels aside. A binary file counts as one of each.
    fn size_of_change(&self, from: &str, to: &str) -> Result<u64, Refusal> {
        // A label within the context of another change would be counted.
        let diff = ["-c", "diff.context=0", "diff", "--numstat", "--no-renames", "-I", LABEL_PATTERN, from, to, "--"];
        let listing = self.ask(&diff)?;
        let counts = listing.lines().flat_map(|line| line.split('\t').take(2));
        Ok(counts.map(|count| count.parse().unwrap_or(1)).sum())
    }

    fn merge_step(&self, onto: &str, step: &Step) -> Result<Option<String>, Refusal> {
        if onto == step.from {
            return Ok(Some(step.to.clone()));
        }
        // With `from` as the parent of both sides, git takes that for their common ancestor.
        let (ours, theirs) = (self.commit(onto, &step.from)?, self.commit(&step.to, &step.from)?);
        let style = "merge.conflictStyle=diff3";
        let answer = self.ask(&["-c", style, "merge-tree", "--write-tree", "--no-messages", "-z", &ours, &theirs])?;
        let mut fields = answer.split_terminator('\0');
        let tree = fields.next().unwrap_or_default();
        let stages: Vec<Stage> = fields.filter_map(Stage::read).collect();
        if stages.is_empty() { Ok(Some(tree.to_owned())) } else { self.settle(tree, &stages, &ours) }
    }

    /// The merged `tree` with our side of each conflict, if all are about labels.
    fn settle(&self, tree: &str, stages: &[Stage], ours: &str) -> Result<Option<String>, Refusal> {
        let repository = self.repository()?;
        let mut entries = Vec::new();
        for file in stages.chunk_by(|one, other| one.path == other.path) {
            // With fewer, a side has added, moved or deleted the file.
            let [ancestor, our, their] = file else { return Ok(None) };
            if !file.iter().all(Stage::is_plain_file) {
                return Ok(None);
            }
            let merged = repository.git_by_defaults(&["cat-file", "blob", &format!("{tree}:{}", our.path)])?;
            let Some(settled) = keep_our_labels(&merged, ours) else { return Ok(None) };
            let mode = if our.mode == ancestor.mode { their.mode } else { our.mode };
            entries.push(format!("{mode},{},{}", self.store(&settled)?, our.path));
        }
        self.git(&["read-tree", tree])?;
        let replacements = entries.iter().flat_map(|entry| ["--cacheinfo", entry]);
        self.git(&std::iter::once("update-index").chain(replacements).collect::<Vec<_>>())?;
        self.git(&["write-tree"]).map(Some)
    }

    /// Returns the id of a file with this content.
    fn store(&self, content: &[u8]) -> Result<String, Refusal> {
        let path = ".git/settled";
        fs::write(self.folder.join(path), content)
            .map_err(|error| Refusal::new(Blame::Passing, format!("cannot write a merged file: {error}")))?;
        self.git(&["hash-object", "-w", "--no-filters", path])
    }

    /// Like [`Self::git`], for a command that always gives the same answer.
    fn ask(&self, arguments: &[&str]) -> Result<String, Refusal> {
        let command = arguments.join(" ");
        if let Some(answer) = self.answers.borrow().get(&command) {
            return Ok(answer.clone());
        }
        let answer = self.git(arguments)?;
        self.answers.borrow_mut().insert(command, answer.clone());
        Ok(answer)
    }

    fn git(&self, arguments: &[&str]) -> Result<String, Refusal> {
        Ok(String::from_utf8_lossy(&self.repository()?.git_by_defaults(arguments)?).trim_end().to_owned())
    }

    fn repository(&self) -> Result<Repository<'_>, Refusal> {
        Repository::new(&self.url, &self.folder, self.stop)
    }
}

/// The ancestor's version of a file with a conflict, or ours, or theirs. Git lists them in that order.
struct Stage<'a> {
    mode: &'a str,
    path: &'a str,
}

impl<'a> Stage<'a> {
    fn read(entry: &'a str) -> Option<Self> {
        let (details, path) = entry.split_once('\t')?;
        Some(Self { mode: details.split(' ').next()?, path })
    }

    /// It is no link or submodule, and has a name that we can give back to git.
    fn is_plain_file(&self) -> bool {
        self.mode.starts_with("100") && !self.path.contains(char::REPLACEMENT_CHARACTER)
    }
}

/// `version` is what `git version` prints.
fn require_recent(version: &str) -> Result<(), Refusal> {
    let numbers = version.split([' ', '.', '\n']).filter_map(|word| word.parse::<u32>().ok());
    if numbers.lt(OLDEST_GIT) {
        let [major, minor] = OLDEST_GIT;
        refuse!(Worker, "merging branches takes git {major}.{minor} or later, and this machine has {}", version.trim());
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_old_git_is_the_workers_fault() {
        for version in ["2.38.0", "2.39.5 (Apple Git-154)", "2.47.1.windows.2", "3.0"] {
            assert_eq!(require_recent(&format!("git version {version}\n")), Ok(()));
        }
        let refusal = require_recent("git version 2.34.1\n").unwrap_err();
        assert!(refusal.blame == Blame::Worker && refusal.reason.contains("git 2.38 or later"), "{refusal}");
    }
}
