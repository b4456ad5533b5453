//! Reads remote repositories with this machine's own git and credentials.

use std::path::Path;
use std::process::Command;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use opposition_proto::Blame;
use tempfile::TempDir;

use crate::error::refuse;
use crate::os::NEVER_STOP;
use crate::{SetupError, tool};

const GIT_TIMEOUT: Duration = Duration::from_secs(600);

/// Set by git for its hooks; they would point our commands at the caller's repository.
pub(super) const REPOSITORY_VARIABLES: [&str; 5] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR"];

const UNATTENDED: [(&str, &str); 5] = [
    ("GIT_ALLOW_PROTOCOL", "file:git:http:https:ssh"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("GCM_INTERACTIVE", "never"),
    // Unlike BatchMode, this leaves the user's own ssh command alone.
    ("SSH_ASKPASS", "false"),
    ("SSH_ASKPASS_REQUIRE", "force"),
];

/// The full commit id of a branch, a tag, or a full or short commit id. An empty revision means `HEAD`.
pub fn resolve(url: &str, revision: &str) -> Result<String, SetupError> {
    let revision = if revision.is_empty() { "HEAD" } else { revision };
    if revision.starts_with(['-', '^']) || revision.contains(|c: char| c.is_control() || " :*?[\\".contains(c)) {
        refuse!(Run, "{revision:?} is not a git revision; give a branch, a tag or a commit id");
    }
    let folder = temporary_folder()?;
    let repository = Repository::new(url, folder.path(), &NEVER_STOP)?;
    if is_commit_id(revision) {
        return Ok(revision.to_ascii_lowercase());
    }
    let listing = repository.git(&["ls-remote", "--", &repository.url, revision, &format!("{revision}^{{}}")])?;
    let commit_of = |wanted: &str| {
        listing.lines().filter_map(|line| line.split_once('\t')).find(|(id, name)| is_commit_id(id) && *name == wanted)
    };
    // Names are tried in git's own order. `^{}` gives the commit that an annotated tag points to.
    let names = ["", "refs/", "refs/tags/", "refs/heads/"].map(|prefix| format!("{prefix}{revision}"));
    if let Some((id, _)) = names.iter().find_map(|name| commit_of(&format!("{name}^{{}}")).or_else(|| commit_of(name)))
    {
        return Ok(id.to_owned());
    }
    repository.git(&["clone", "--quiet", "--bare", "--filter=tree:0", "--", &repository.url, "."])?;
    let found = repository.git(&["rev-parse", "--quiet", "--verify", &format!("{revision}^{{commit}}")]);
    match found.unwrap_or_default().lines().find(|line| is_commit_id(line)) {
        Some(id) => Ok(id.to_owned()),
        None => {
            refuse!(
                Run,
                "{url} has no branch, tag or single commit `{revision}`; check the name, and that it is pushed"
            )
        }
    }
}

pub(super) fn temporary_folder() -> Result<TempDir, SetupError> {
    tempfile::tempdir()
        .map_err(|error| SetupError::new(Blame::Passing, format!("cannot make a temporary folder: {error}")))
}

pub(super) fn is_commit_id(text: &str) -> bool {
    matches!(text.len(), 40 | 64) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// A remote, and the folder in which to work on it.
pub(super) struct Repository<'a> {
    url: String,
    folder: &'a Path,
    stop: &'a AtomicBool,
}

impl<'a> Repository<'a> {
    pub fn new(url: &str, folder: &'a Path, stop: &'a AtomicBool) -> Result<Self, SetupError> {
        let names_a_helper = url.split_once("::").is_some_and(|(helper, _)| !helper.contains(['/', '[']));
        if url.is_empty() || url.starts_with('-') || url.contains(char::is_control) || names_a_helper {
            refuse!(Run, "{url:?} is not a git URL that may be used; give an https, ssh, git or file URL, or a path");
        }
        // Git runs in another folder, where a relative path would mean something else.
        let url = Path::new(url).canonicalize().map_or_else(|_| url.to_owned(), |path| path.display().to_string());
        Ok(Self { url, folder, stop })
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    /// Whether the remote has the commit.
    pub fn fetch(&self, commit: &str) -> Result<bool, SetupError> {
        let format = if commit.len() == 64 { "--object-format=sha256" } else { "--object-format=sha1" };
        self.git(&["init", "--quiet", format])?;
        self.git(&["remote", "add", "--", "origin", &self.url])?;
        // Not every server hands out a commit by its id.
        if self.git(&["fetch", "--quiet", "--depth=1", "origin", commit]).is_err() {
            self.git(&["fetch", "--quiet", "--tags", "origin"])?;
        }
        Ok(self.git(&["cat-file", "-e", &format!("{commit}^{{commit}}")]).is_ok())
    }

    pub fn check_out(&self, commit: &str) -> Result<(), SetupError> {
        if !self.fetch(commit)? {
            refuse!(Run, "{} has no commit {commit}; push it first", self.url);
        }
        self.git(&["checkout", "--quiet", "--detach", commit])?;
        if self.folder.join(".gitmodules").exists() {
            self.git(&["submodule", "--quiet", "update", "--init", "--recursive"])?;
        }
        Ok(())
    }

    pub fn message(&self, commit: &str) -> Result<String, SetupError> {
        self.git(&["log", "-1", "--no-show-signature", "--format=%B", commit, "--"])
    }

    pub fn git(&self, arguments: &[&str]) -> Result<String, SetupError> {
        let mut command = Command::new("git");
        command.args(arguments).current_dir(self.folder).envs(UNATTENDED);
        for variable in REPOSITORY_VARIABLES {
            command.env_remove(variable);
        }
        let task = format!("read {} with `git {}`", self.url, arguments[0]);
        // Git's status does not tell a server that is down from one that is gone, so both are worth another try.
        tool::run(command, &task, GIT_TIMEOUT, self.stop).map_err(|error| match error.blame() {
            Blame::Run => error.with_blame(Blame::Passing),
            _ => error,
        })
    }
}
