//! Finds out about commits without building them.

use std::path::{Path, PathBuf};

use super::commit;
use super::repository::{Repository, is_commit_id, temporary_folder};
use crate::SetupError;
use crate::error::refuse;
use crate::os::NEVER_STOP;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Commit {
    pub id: String,
    pub subject: String,
    /// The node count that its message promises.
    pub bench: Option<u64>,
}

/// `None` if the repository does not have this full commit id.
pub fn commit_at(url: &str, id: &str) -> Result<Option<Commit>, SetupError> {
    if !is_commit_id(id) {
        refuse!(Run, "{id:?} is not a full commit id");
    }
    let folder = temporary_folder()?;
    let repository = Repository::new(url, folder.path(), &NEVER_STOP)?;
    if !repository.fetch(id)? {
        return Ok(None);
    }
    let message = repository.message(id)?;
    Ok(Some(Commit { id: id.to_owned(), subject: commit::subject(&message), bench: commit::promised_bench(&message) }))
}

/// The name and the commit id of each branch.
pub fn branches(url: &str) -> Result<Vec<(String, String)>, SetupError> {
    let folder = temporary_folder()?;
    let repository = Repository::new(url, folder.path(), &NEVER_STOP)?;
    let listing = repository.git(&["ls-remote", "--heads", "--", repository.url()])?;
    let lines = listing.lines().filter_map(|line| line.split_once("\trefs/heads/"));
    Ok(lines.filter(|(id, _)| is_commit_id(id)).map(|(id, name)| (name.to_owned(), id.to_owned())).collect())
}

/// An author's own clone.
pub struct WorkTree(PathBuf);

impl WorkTree {
    /// `None` if the folder is in no repository.
    pub fn around(folder: &Path) -> Option<Self> {
        Self(folder.to_owned()).ask(&["rev-parse", "--show-toplevel"]).map(|top| Self(top.into()))
    }

    pub fn top(&self) -> &Path {
        &self.0
    }

    pub fn origin(&self) -> Option<String> {
        self.ask(&["config", "--get", "remote.origin.url"])
    }

    /// `None` on a detached head.
    pub fn branch(&self) -> Option<String> {
        self.ask(&["symbolic-ref", "--quiet", "--short", "HEAD"])
    }

    /// The full id for anything that git takes as a commit, such as `HEAD~1`.
    pub fn commit_id(&self, revision: &str) -> Option<String> {
        let commit = format!("{revision}^{{commit}}");
        self.ask(&["rev-parse", "--quiet", "--verify", "--end-of-options", &commit]).filter(|id| is_commit_id(id))
    }

    pub fn has_uncommitted_changes(&self) -> bool {
        self.ask(&["status", "--porcelain", "--untracked-files=no"]).is_some()
    }

    /// The last line that git prints, if it succeeds.
    fn ask(&self, arguments: &[&str]) -> Option<String> {
        let answer = Repository::new(".", &self.0, &NEVER_STOP).ok()?.git(arguments).ok()?;
        answer.lines().rfind(|line| !line.is_empty()).map(str::to_owned)
    }
}
