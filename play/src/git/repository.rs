//! Runs this machine's own git and credentials.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use opposition_model::{Blame, Refusal, scrub_credentials};
use tempfile::TempDir;

use super::credentials;
use super::work_tree::WorkTree;
use crate::error::refuse;
use crate::tool::{self, Exit, Tool};

const GIT_TIMEOUT: Duration = Duration::from_secs(600);
/// A host that sends nothing for this long has hung.
const LONGEST_SILENCE: Duration = Duration::from_secs(60);

/// Serves a clone that git trusts for this user. Left to itself, git would not fetch the files that a partial clone
/// lacks, and would want the clone's `.git` in `safe.directory` too.
const TRUSTING_SERVER: &str = "--upload-pack=GIT_NO_LAZY_FETCH=0 git -c 'safe.directory=*' upload-pack";
const USUAL_SERVER: &str = "--upload-pack=git-upload-pack";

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

/// Leaves out this machine's settings, its user and the time. The index is not the one that a checkout goes by.
const BY_DEFAULTS: [(&str, &str); 13] = [
    ("GIT_CONFIG_GLOBAL", "/dev/null"),
    ("GIT_CONFIG_NOSYSTEM", "1"),
    ("GIT_CONFIG_COUNT", "0"),
    ("GIT_CONFIG_PARAMETERS", "'core.attributesFile=/dev/null' 'safe.directory=*'"),
    ("GIT_ATTR_NOSYSTEM", "1"),
    ("GIT_NO_REPLACE_OBJECTS", "1"),
    ("GIT_INDEX_FILE", ".git/index-of-merges"),
    ("GIT_AUTHOR_NAME", "opposition"),
    ("GIT_AUTHOR_EMAIL", ""),
    ("GIT_AUTHOR_DATE", "2000-01-01T00:00:00Z"),
    ("GIT_COMMITTER_NAME", "opposition"),
    ("GIT_COMMITTER_EMAIL", ""),
    ("GIT_COMMITTER_DATE", "2000-01-01T00:00:00Z"),
];
/// The status with which `merge-tree` ends after an answer that lists conflicts.
const CONFLICTS: i32 = 1;

/// Has a checkout fetch the files that are in Git LFS, or fail. Without this it would write their pointers.
const WITH_LFS: [&str; 4] = ["-c", "filter.lfs.process=git-lfs filter-process", "-c", "filter.lfs.required=true"];

/// `first` and `second` are the full names that `name` could stand for.
pub(super) fn ambiguous(name: &str, first: &str, second: &str) -> Refusal {
    Refusal::of_run(format!("`{name}` is ambiguous: it names two different commits; give {first} or {second}"))
}

pub(super) fn missing_commit(url: &str, commit: &str) -> Refusal {
    Refusal::of_run(format!("{url} has no commit {commit}; push it first"))
}

pub(super) fn temporary_folder() -> Result<TempDir, Refusal> {
    tempfile::tempdir()
        .map_err(|error| Refusal::new(Blame::Passing, format!("cannot make a temporary folder: {error}")))
}

/// A URL that is a path, from `folder`, becomes absolute. Git takes the `\\?\` of Windows for a host, so it has none.
pub(super) fn located(url: &str, folder: &Path) -> String {
    dunce::canonicalize(folder.join(url)).map_or_else(|_| url.to_owned(), |path| path.display().to_string())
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
    longest_silence: Duration,
}

impl<'a> Repository<'a> {
    pub(crate) fn new(url: &str, folder: &'a Path, stop: &'a AtomicBool) -> Result<Self, Refusal> {
        let names_a_helper = url.split_once("::").is_some_and(|(helper, _)| !helper.contains(['/', '[']));
        if url.is_empty() || url.starts_with('-') || url.contains(char::is_control) || names_a_helper {
            refuse!(Run, "{url:?} is not a git URL that may be used; give an https, ssh, git or file URL, or a path");
        }
        // Git runs in another folder, where a relative path would mean something else.
        let url = located(url, Path::new(""));
        Ok(Self { url, folder, stop, timeout: GIT_TIMEOUT, longest_silence: LONGEST_SILENCE })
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

    /// The remote, if it is a clone on this machine that git trusts.
    fn local_clone(&self) -> Option<WorkTree> {
        let path = Path::new(&self.url);
        path.join(".git").exists().then(|| WorkTree::around(path)).flatten().filter(|clone| clone.top() == path)
    }

    /// The option by which a command names the program that serves it.
    pub(crate) fn server(&self) -> &'static str {
        if self.local_clone().is_some() { TRUSTING_SERVER } else { USUAL_SERVER }
    }

    /// The answer of `git ls-remote`.
    pub(crate) fn list(&self, options: &[&str], names: &[&str]) -> Result<String, Refusal> {
        let arguments = [&["ls-remote", self.server()], options, &["--", &self.url], names].concat();
        self.answer(&arguments, self.run(&arguments, Some(self.longest_silence))?)
    }

    /// Whether the remote has the commit.
    pub(crate) fn fetch(&self, commit: &str) -> Result<bool, Refusal> {
        Ok(self.fetch_all(&[commit])?.is_empty())
    }

    /// Fetches them without their history, and returns those that the remote lacks.
    pub(crate) fn fetch_all<'c>(&self, commits: &[&'c str]) -> Result<Vec<&'c str>, Refusal> {
        if let Some(revision) = commits.iter().find(|commit| !is_commit_id(commit)) {
            refuse!(Run, "the revision {revision:?} of {} is not a full commit id", self.url);
        }
        self.fetch_commits(commits, "--depth=1")?;
        let present = self.git(&[&["rev-list", "--no-walk", "--ignore-missing"], commits, &["--"]].concat())?;
        let mut missing = Vec::new();
        for &commit in commits.iter().filter(|commit| !present.contains(*commit)) {
            // One that is missing spoils the fetch of all, even of a commit that is on no branch.
            if commits.len() > 1 {
                self.fetch_by_id(&[commit], "--depth=1")?;
            }
            if self.git(&["cat-file", "-e", &format!("{commit}^{{commit}}")]).is_err() {
                missing.push(commit);
            }
        }
        Ok(missing)
    }

    /// In place of a fetch, this reads the commits of the repository in `other`, which must stay. `commit` is any of them.
    pub(crate) fn borrow_from(&self, other: &Path, commit: &str) -> Result<(), Refusal> {
        self.create(&[commit])?;
        let (own, other) = (self.folder.join(".git"), other.join(".git"));
        let link = || {
            if other.join("shallow").exists() {
                fs::copy(other.join("shallow"), own.join("shallow"))?;
            }
            fs::write(own.join("objects/info/alternates"), other.join("objects").as_os_str().as_encoded_bytes())
        };
        link().map_err(|error| Refusal::new(Blame::Passing, format!("cannot write in {}: {error}", own.display())))
    }

    pub(crate) fn fetch_history(&self, commits: &[&str]) -> Result<(), Refusal> {
        self.fetch_commits(commits, "--filter=blob:none")
    }

    /// `saving` is an option of `git fetch` that leaves out what is not needed.
    fn fetch_commits(&self, commits: &[&str], saving: &str) -> Result<(), Refusal> {
        self.create(commits)?;
        // Not every server hands out a commit by its id.
        if !self.fetch_by_id(commits, saving)? {
            self.git(&["fetch", "--quiet", self.server(), "--tags", "origin"])?;
        }
        Ok(())
    }

    /// An empty repository, for ids of the kind that these are.
    fn create(&self, commits: &[&str]) -> Result<(), Refusal> {
        let has_long_ids = commits.iter().any(|commit| commit.len() == 64);
        self.git(&["init", "--quiet", if has_long_ids { "--object-format=sha256" } else { "--object-format=sha1" }])?;
        self.git(&["remote", "add", "--", "origin", &self.url]).map(drop)
    }

    /// Whether it succeeds.
    fn fetch_by_id(&self, commits: &[&str], saving: &str) -> Result<bool, Refusal> {
        // Its progress tells a slow host from one that hangs. Git shows none while it unpacks a small fetch.
        let by_id = ["-c", "fetch.unpackLimit=1", "fetch", "--progress", self.server(), saving, "origin"];
        Ok(self.run(&[&by_id, commits].concat(), Some(self.longest_silence))?.status.success())
    }

    pub(crate) fn check_out(&self, commit: &str) -> Result<(), Refusal> {
        self.git_with_lfs(&["checkout", "--quiet", "--detach", commit])?;
        if self.folder.join(".gitmodules").exists() {
            self.check_out_submodules()?;
        }
        Ok(())
    }

    /// A relative URL goes by the remote. If that is an author's clone, it may also go by the clone's own origin.
    fn check_out_submodules(&self) -> Result<(), Refusal> {
        let update = || self.git_with_lfs(&["submodule", "--quiet", "update", "--init", "--recursive"]);
        update().or_else(|error| {
            let origin = self.local_clone().and_then(|clone| clone.origin()).ok_or(error)?;
            self.git(&["remote", "set-url", "--", "origin", &origin])?;
            self.git(&["submodule", "--quiet", "sync", "--recursive"])?;
            update()?;
            // Files in Git LFS that the Makefile asks for may be in the clone alone.
            self.git(&["remote", "set-url", "--", "origin", &self.url]).map(drop)
        })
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
        Ok(listing.lines().map(PathBuf::from).collect())
    }

    /// The whole standard output of a command that succeeds.
    pub(crate) fn git(&self, arguments: &[&str]) -> Result<String, Refusal> {
        self.answer(arguments, self.run(arguments, None)?)
    }

    /// Like [`Self::git`], with an answer that is the same on every machine. A merge with conflicts has one too.
    pub(crate) fn git_by_defaults(&self, arguments: &[&str]) -> Result<Vec<u8>, Refusal> {
        let exit = self.run_with(&BY_DEFAULTS, arguments, None)?;
        let has_conflicts = exit.status.code() == Some(CONFLICTS) && !exit.answer.is_empty();
        if has_conflicts { Ok(exit.answer) } else { self.bytes_of(arguments, exit) }
    }

    fn run(&self, arguments: &[&str], longest_silence: Option<Duration>) -> Result<Exit, Refusal> {
        self.run_with(&[], arguments, longest_silence)
    }

    fn run_with(
        &self,
        variables: &[(&str, &str)],
        arguments: &[&str],
        longest_silence: Option<Duration>,
    ) -> Result<Exit, Refusal> {
        let mut command = Command::new("git");
        command.args(arguments).current_dir(self.folder).envs(UNATTENDED);
        for variable in REPOSITORY_VARIABLES {
            command.env_remove(variable);
        }
        credentials::lend_to(&mut command, self.folder);
        command.envs(variables.iter().copied());
        let task = self.task(arguments);
        let tool = Tool { longest_silence, answers: true, ..Tool::new(&task, self.timeout, self.stop) };
        tool.run(command).map_err(|error| fit_to_show(&error, &task))
    }

    fn answer(&self, arguments: &[&str], exit: Exit) -> Result<String, Refusal> {
        Ok(String::from_utf8_lossy(&self.bytes_of(arguments, exit)?).into_owned())
    }

    fn bytes_of(&self, arguments: &[&str], exit: Exit) -> Result<Vec<u8>, Refusal> {
        let task = self.task(arguments);
        exit.successful(&task).map(|exit| exit.answer).map_err(|error| fit_to_show(&error, &task))
    }

    fn task(&self, arguments: &[&str]) -> String {
        let verb = arguments.iter().find(|word| !word.starts_with('-') && !word.contains('=')).unwrap_or(&"");
        format!("read {} with `git {verb}`", self.url)
    }
}

/// A failure of git, without credentials.
fn fit_to_show(error: &Refusal, task: &str) -> Refusal {
    // Git's status does not tell a server that is down from one that is gone, so both are worth another try.
    let blame = if error.blame == Blame::Run { Blame::Passing } else { error.blame };
    let log = scrub_credentials(&error.log);
    // The message quotes lines that are cut short, perhaps in the middle of a password.
    let message =
        if log == error.log { error.to_string() } else { format!("could not {task}: {}", tool::last_lines(&log)) };
    Refusal::new(blame, scrub_credentials(&message)).with_log(log)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::os::NEVER_STOP;

    #[test]
    fn a_host_that_never_answers_is_given_up() {
        let host = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("git://{}/engine", host.local_addr().unwrap());
        let folder = temporary_folder().unwrap();
        let usual = Repository::new(&url, folder.path(), &NEVER_STOP).unwrap();
        let repository = Repository { longest_silence: Duration::from_millis(200), ..usual };
        for error in [repository.list(&[], &[]).unwrap_err(), repository.fetch(&"1".repeat(40)).unwrap_err()] {
            assert!(error.reason.contains("no answer for") && error.blame == Blame::Passing, "{error}");
        }
    }
}
