//! Makes a commit and a branch in an author's clone, and leaves its files, its index and its other branches alone.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use opposition_model::Refusal;
use tempfile::TempDir;

use super::repository::{REPOSITORY_VARIABLES, temporary_folder};
use super::work_tree::WorkTree;
use crate::os::NEVER_STOP;
use crate::tool::Tool;

const TIMEOUT: Duration = Duration::from_secs(600);
/// With these, git would write into the clone's own folder for the sake of our index, or leave files out of it.
const PLAIN_INDEX: [&str; 6] =
    ["-c", "core.splitIndex=false", "-c", "core.fsmonitor=false", "-c", "core.sparseCheckout=false"];
/// For an author who has never told git a name.
const STAND_IN: [&str; 4] = ["-c", "user.name=opposition", "-c", "user.email=opposition@localhost"];

impl WorkTree {
    /// By their paths from the top, without those of submodules.
    pub fn tracked_files(&self) -> Result<Vec<PathBuf>, Refusal> {
        Ok(plain_files(&self.history().git(&["ls-files", "-z", "--stage"])?))
    }

    /// Refuses a name that git does not allow, or by which it knows a commit already.
    pub fn check_new_branch(&self, name: &str) -> Result<(), Refusal> {
        let checked = self.history().git(&["check-ref-format", "--branch", name]);
        if !checked.is_ok_and(|checked| checked.trim_end() == name) {
            return Err(Refusal::of_run(format!("git allows no branch to be called `{name}`; choose another name")));
        }
        if self.find(name)?.is_some() || !self.tips(name).is_empty() {
            return Err(Refusal::of_run(format!("there is a branch or tag `{name}` already; choose another name")));
        }
        Ok(())
    }
}

/// A commit in the making, with an index and files of its own.
///
/// Until it has a branch, the clone only gains objects that nothing names, which git clears away.
pub struct CommitDraft {
    git_folder: PathBuf,
    parent: String,
    scratch: TempDir,
}

impl CommitDraft {
    /// It begins with the files of `parent`, a full commit id.
    pub fn on_top_of(clone: &WorkTree, parent: &str) -> Result<Self, Refusal> {
        let git_folder = clone.history().git(&["rev-parse", "--absolute-git-dir"])?.trim_end_matches('\n').into();
        let draft = Self { git_folder, parent: parent.to_owned(), scratch: temporary_folder()? };
        fs::create_dir(draft.top()).map_err(|error| unusable(&draft.top(), &error))?;
        draft.git("read the commit", ["read-tree", parent])?;
        Ok(draft)
    }

    /// As [`WorkTree::tracked_files`].
    pub fn files(&self) -> Result<Vec<PathBuf>, Refusal> {
        Ok(plain_files(&self.git("list the commit's files", ["ls-files", "-z", "--stage"])?))
    }

    /// These files as a checkout would write them.
    pub fn read(&self, files: &[PathBuf]) -> Result<Vec<Vec<u8>>, Refusal> {
        // Windows has room for few paths on one command line.
        for some in files.chunks(100) {
            let words = ["checkout-index", "--force", "--"].map(OsStr::new).into_iter();
            self.git("read the commit's files", words.chain(some.iter().map(AsRef::as_ref)))?;
        }
        files.iter().map(|file| fs::read(self.top().join(file)).map_err(|error| unusable(file, &error))).collect()
    }

    /// Changes a file that has been [read](Self::read).
    pub fn replace(&self, file: &Path, contents: &[u8]) -> Result<(), Refusal> {
        fs::write(self.top().join(file), contents).map_err(|error| unusable(file, &error))?;
        self.git("add a file", [OsStr::new("update-index"), OsStr::new("--"), file.as_os_str()]).map(drop)
    }

    /// Returns the id of a commit of the files as they stand.
    pub fn commit(&self, message: &str) -> Result<String, Refusal> {
        let is_known = |role| self.git("name the author", ["var", role]).is_ok();
        let identity =
            if is_known("GIT_AUTHOR_IDENT") && is_known("GIT_COMMITTER_IDENT") { &[] } else { &STAND_IN[..] };
        let tree = self.git("commit", ["write-tree"])?;
        let words = ["commit-tree", "-p", &self.parent, "-m", message, tree.trim_end()];
        Ok(self.git("commit", [identity, &words[..]].concat())?.trim_end().to_owned())
    }

    /// It fails if the branch exists.
    pub fn create_branch(&self, name: &str, commit: &str) -> Result<(), Refusal> {
        self.git(&format!("create the branch {name}"), ["branch", "--no-track", "--", name, commit]).map(drop)
    }

    fn top(&self) -> PathBuf {
        self.scratch.path().join("files")
    }

    /// `task` completes "could not ...".
    fn git(&self, task: &str, words: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<String, Refusal> {
        let mut git = Command::new("git");
        for variable in REPOSITORY_VARIABLES {
            git.env_remove(variable);
        }
        git.env("GIT_DIR", &self.git_folder).env("GIT_WORK_TREE", self.top());
        git.env("GIT_INDEX_FILE", self.scratch.path().join("index"));
        git.current_dir(self.top()).args(PLAIN_INDEX).args(words);
        let exit = Tool { answers: true, ..Tool::new(task, TIMEOUT, &NEVER_STOP) }.run(git)?;
        Ok(String::from_utf8_lossy(&exit.successful(task)?.answer).into_owned())
    }
}

/// Those in a listing of an index that are neither links nor submodules.
fn plain_files(listing: &str) -> Vec<PathBuf> {
    let entries = listing.split('\0').filter(|entry| entry.starts_with("100"));
    entries.filter_map(|entry| Some(entry.split_once('\t')?.1.into())).collect()
}

fn unusable(file: &Path, error: &std::io::Error) -> Refusal {
    Refusal::of_run(format!("cannot work on a copy of {} in the temporary folder: {error}", file.display()))
}
