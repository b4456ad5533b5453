//! Runs this machine's own git and credentials.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use opposition_model::{Blame, Refusal, scrub_credentials};
use tempfile::TempDir;

use super::credentials;
use crate::error::refuse;
use crate::tool;

const GIT_TIMEOUT: Duration = Duration::from_secs(600);

/// Set by git for its hooks; they would point our commands at the caller's repository.
pub(super) const REPOSITORY_VARIABLES: [&str; 5] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR"];

const UNATTENDED: [(&str, &str); 6] = [
    ("GIT_LFS_SKIP_SMUDGE", "0"),
    ("GIT_ALLOW_PROTOCOL", "file:git:http:https:ssh"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("GCM_INTERACTIVE", "never"),
    // Unlike BatchMode, this leaves the user's own ssh command alone.
    ("SSH_ASKPASS", "false"),
    ("SSH_ASKPASS_REQUIRE", "force"),
];

/// Has a checkout fetch the files that are in Git LFS, or fail. Without this it would write their pointers.
const WITH_LFS: [&str; 4] = ["-c", "filter.lfs.process=git-lfs filter-process", "-c", "filter.lfs.required=true"];

/// `first` and `second` are the full names that `name` could stand for.
pub(super) fn ambiguous(name: &str, first: &str, second: &str) -> Refusal {
    Refusal::of_run(format!("`{name}` is ambiguous: it names two different commits; give {first} or {second}"))
}

pub(super) fn temporary_folder() -> Result<TempDir, Refusal> {
    tempfile::tempdir()
        .map_err(|error| Refusal::new(Blame::Passing, format!("cannot make a temporary folder: {error}")))
}

pub(super) fn is_commit_id(text: &str) -> bool {
    matches!(text.len(), 40 | 64) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// A remote, and the folder in which to work on it.
pub(super) struct Repository<'a> {
    url: String,
    folder: &'a Path,
    stop: &'a AtomicBool,
    timeout: Duration,
}

impl<'a> Repository<'a> {
    pub(crate) fn new(url: &str, folder: &'a Path, stop: &'a AtomicBool) -> Result<Self, Refusal> {
        let names_a_helper = url.split_once("::").is_some_and(|(helper, _)| !helper.contains(['/', '[']));
        if url.is_empty() || url.starts_with('-') || url.contains(char::is_control) || names_a_helper {
            refuse!(Run, "{url:?} is not a git URL that may be used; give an https, ssh, git or file URL, or a path");
        }
        // Git runs in another folder, where a relative path would mean something else.
        let url = Path::new(url).canonicalize().map_or_else(|_| url.to_owned(), |path| path.display().to_string());
        Ok(Self { url, folder, stop, timeout: GIT_TIMEOUT })
    }

    /// Gives each command this long.
    pub(crate) fn within(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    pub(crate) fn folder(&self) -> &Path {
        self.folder
    }

    pub(crate) fn url(&self) -> &str {
        &self.url
    }

    /// Whether the remote has the commit.
    pub(crate) fn fetch(&self, commit: &str) -> Result<bool, Refusal> {
        self.fetch_commits(&[commit], "--depth=1")?;
        Ok(self.git(&["cat-file", "-e", &format!("{commit}^{{commit}}")]).is_ok())
    }

    pub(crate) fn fetch_history(&self, commits: &[&str]) -> Result<(), Refusal> {
        self.fetch_commits(commits, "--filter=blob:none")
    }

    /// `saving` is an option of `git fetch` that leaves out what is not needed.
    fn fetch_commits(&self, commits: &[&str], saving: &str) -> Result<(), Refusal> {
        let has_long_ids = commits.iter().any(|commit| commit.len() == 64);
        self.git(&["init", "--quiet", if has_long_ids { "--object-format=sha256" } else { "--object-format=sha1" }])?;
        self.git(&["remote", "add", "--", "origin", &self.url])?;
        // Not every server hands out a commit by its id.
        if self.git(&[&["fetch", "--quiet", saving, "origin"], commits].concat()).is_err() {
            self.git(&["fetch", "--quiet", "--tags", "origin"])?;
        }
        Ok(())
    }

    pub(crate) fn check_out(&self, commit: &str) -> Result<(), Refusal> {
        if !self.fetch(commit)? {
            refuse!(Run, "{} has no commit {commit}; push it first", self.url);
        }
        self.git_with_lfs(&["checkout", "--quiet", "--detach", commit])?;
        if self.folder.join(".gitmodules").exists() {
            self.git_with_lfs(&["submodule", "--quiet", "update", "--init", "--recursive"])?;
        }
        Ok(())
    }

    fn git_with_lfs(&self, arguments: &[&str]) -> Result<(), Refusal> {
        match self.git(&[&WITH_LFS, arguments].concat()) {
            Err(error) if error.log.contains("git-lfs") && self.git(&["lfs", "version"]).is_err() => {
                refuse!(Worker, "{} keeps files in Git LFS, which this machine lacks; install git-lfs", self.url)
            }
            outcome => outcome.map(|_| ()),
        }
    }

    pub(crate) fn message(&self, commit: &str) -> Result<String, Refusal> {
        self.git(&["log", "-1", "--no-show-signature", "--format=%B", commit, "--"])
    }

    /// The answer of a command that lists files.
    pub(crate) fn paths(&self, arguments: &[&str]) -> Result<Vec<PathBuf>, Refusal> {
        let listing = self.git(&[&["-c", "core.quotePath=false"], arguments].concat())?;
        Ok(listing.lines().filter(|line| !line.starts_with("warning: ")).map(PathBuf::from).collect())
    }

    pub(crate) fn git(&self, arguments: &[&str]) -> Result<String, Refusal> {
        let mut command = Command::new("git");
        command.args(arguments).current_dir(self.folder).envs(UNATTENDED);
        for variable in REPOSITORY_VARIABLES {
            command.env_remove(variable);
        }
        credentials::lend_to(&mut command);
        let verb = arguments.iter().find(|word| !word.starts_with('-') && !word.contains('=')).unwrap_or(&"");
        let task = format!("read {} with `git {verb}`", self.url);
        tool::run(command, &task, self.timeout, self.stop).map_err(|error| {
            // Git's status does not tell a server that is down from one that is gone, so both are worth another try.
            let blame = if error.blame == Blame::Run { Blame::Passing } else { error.blame };
            let log = scrub_credentials(&error.log);
            // The message quotes lines that are cut short, perhaps in the middle of a password.
            let message = if log == error.log {
                error.to_string()
            } else {
                format!("could not {task}: {}", tool::last_lines(&log))
            };
            Refusal::new(blame, scrub_credentials(&message)).with_log(log)
        })
    }
}
