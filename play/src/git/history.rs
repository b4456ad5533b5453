//! Reads the commits of a repository on this machine: an author's clone, or a passing copy of a remote.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use opposition_model::Refusal;
use tempfile::TempDir;

use super::commit::Commit;
use super::repository::{Repository, is_commit_id, temporary_folder};
use crate::os::NEVER_STOP;

pub struct History {
    folder: PathBuf,
    /// What git has said of the files of commits, by the command.
    answers: Mutex<HashMap<String, String>>,
    /// Deletes a copy when it is dropped.
    _copy: Option<TempDir>,
}

impl History {
    pub(super) fn of(folder: PathBuf) -> Self {
        Self { folder, answers: Mutex::default(), _copy: None }
    }

    /// All that leads to these full commit ids of a remote. Files are fetched only when they are read.
    pub fn fetch(url: &str, commits: &[&str]) -> Result<Self, Refusal> {
        let copy = temporary_folder()?;
        Repository::new(url, copy.path(), &NEVER_STOP)?.fetch_history(commits)?;
        Ok(Self { folder: copy.path().to_owned(), answers: Mutex::default(), _copy: Some(copy) })
    }

    /// The top of the repository.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn commit(&self, id: &str) -> Result<Commit, Refusal> {
        Ok(Commit::from_message(id, &self.repository()?.message(id)?))
    }

    /// When it was committed, in seconds since 1970.
    pub fn commit_time(&self, id: &str) -> Result<i64, Refusal> {
        let answer = self.about(id, &["log", "-1", "--no-show-signature", "--format=%ct", id, "--"])?;
        Ok(answer.lines().find_map(|line| line.parse().ok()).unwrap_or(0))
    }

    /// The text of a commit's file, by its path from the top. `None` if it has no such file.
    pub fn read(&self, commit: &str, path: &str) -> Result<Option<String>, Refusal> {
        if self.kind_of(commit, path)?.as_deref() != Some("blob") {
            return Ok(None);
        }
        self.about(commit, &["cat-file", "blob", &format!("{commit}:{path}")]).map(Some)
    }

    /// Whether checking the commit out decides what is at this path: it is one of its files, or within a submodule.
    pub fn tracks(&self, commit: &str, path: &str) -> Result<bool, Refusal> {
        for (slash, _) in path.match_indices('/') {
            if self.kind_of(commit, &path[..slash])?.as_deref() == Some("commit") {
                return Ok(true);
            }
        }
        Ok(self.kind_of(commit, path)?.is_some())
    }

    /// `blob`, `tree`, or `commit` for a submodule.
    fn kind_of(&self, commit: &str, path: &str) -> Result<Option<String>, Refusal> {
        let listing = self.about(commit, &["--literal-pathspecs", "ls-tree", "--full-tree", commit, "--", path])?;
        let entry = listing.lines().find(|line| line.contains('\t'));
        Ok(entry.and_then(|entry| entry.split(' ').nth(1)).map(str::to_owned))
    }

    /// Asks git only once about a commit that is given by its id, since that never changes.
    fn about(&self, commit: &str, arguments: &[&str]) -> Result<String, Refusal> {
        let mut answers = self.answers.lock().expect("nothing panics under this lock");
        let command = arguments.join(" ");
        if let Some(answer) = answers.get(&command).filter(|_| is_commit_id(commit)) {
            return Ok(answer.clone());
        }
        let answer = self.git(arguments)?;
        answers.insert(command, answer.clone());
        Ok(answer)
    }

    /// The lines of git's answer that are commit ids.
    pub(super) fn ids(&self, arguments: &[&str]) -> Result<Vec<String>, Refusal> {
        Ok(self.git(arguments)?.lines().filter(|line| is_commit_id(line)).map(str::to_owned).collect())
    }

    pub(super) fn git(&self, arguments: &[&str]) -> Result<String, Refusal> {
        self.repository()?.git(arguments)
    }

    pub(super) fn repository(&self) -> Result<Repository<'_>, Refusal> {
        Repository::new(&self.folder.display().to_string(), &self.folder, &NEVER_STOP)
    }
}
