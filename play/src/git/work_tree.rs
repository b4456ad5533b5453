//! An author's own clone: its names for commits, its remotes, and what is not committed.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use opposition_model::Refusal;

use super::credentials::{set_credentials_aside, set_settings_aside};
use super::history::History;
use super::names::Names;
use super::remote;
use super::repository::{ambiguous, is_commit_id, located};

/// An author who is offline should not wait long.
const PATIENCE_WITH_REMOTES: Duration = Duration::from_secs(20);

/// The settings by which a clone gets at its remotes. Of those for HTTP, only such as name their host are among them.
const ACCESS_KEYS: &str = r"^(http\..+\..+|credential\..+|url\..+\.insteadof|core\.sshcommand)$";

/// It knows the branches and tags as they are when it is first asked for one.
pub struct WorkTree {
    history: History,
    names: OnceLock<Names>,
}

/// Where one copy of a branch ends.
pub struct Tip {
    /// `None` for the clone's own branch.
    pub remote: Option<String>,
    pub commit: String,
}

impl Tip {
    /// What git calls this copy of the branch.
    pub fn name(&self, branch: &str) -> String {
        self.remote.as_ref().map_or_else(|| branch.to_owned(), |remote| format!("{remote}/{branch}"))
    }
}

impl WorkTree {
    /// `None` if the folder is in no repository, or in one that git will not read.
    pub fn around(folder: &Path) -> Option<Self> {
        Self::open(folder).ok().flatten()
    }

    /// `None` if the folder is in no repository. It fails with git's own reason, as for a clone of another user's.
    pub fn open(folder: &Path) -> Result<Option<Self>, Refusal> {
        match History::of(folder.to_owned()).git(&["rev-parse", "--show-toplevel"]) {
            Ok(top) => {
                let history = History::of(located(top.trim_end_matches('\n'), folder).into());
                Ok(Some(Self { history, names: OnceLock::new() }))
            }
            Err(error) if folder.ancestors().any(|folder| folder.join(".git").exists()) => Err(error),
            Err(_) => Ok(None),
        }
    }

    pub fn top(&self) -> &Path {
        self.history.folder()
    }

    pub fn history(&self) -> &History {
        &self.history
    }

    /// The origin's URL as others can use it: without credentials, and not as a relative path or an alias.
    pub fn origin(&self) -> Option<String> {
        let written = self.ask(&["config", "--get", "remote.origin.url"])?;
        // Others have their own ways to a real address, so `insteadOf` is followed only from an alias such as `gh:`.
        let is_address =
            ["https://", "http://", "ssh://", "git://", "git@"].iter().any(|start| written.starts_with(start));
        let url = if is_address { written } else { self.ask(&["remote", "get-url", "origin"])? };
        Some(located(&set_credentials_aside(&url), self.top()))
    }

    /// Lets all git commands of this process reach what this clone can, as by the token that a CI job leaves in it.
    pub fn share_access(&self) {
        let listing = self.history.git(&["config", "--local", "--includes", "--null", "--get-regexp", ACCESS_KEYS]);
        let listing = listing.unwrap_or_default();
        let settings = listing.split('\0').filter_map(|entry| entry.split_once('\n'));
        set_settings_aside(self.top(), settings.map(|(key, value)| (key.to_owned(), value.to_owned())).collect());
    }

    /// The branch that others are merged into: `main` if there is one, or else the origin's default, or a usual name.
    pub fn default_branch(&self) -> Option<String> {
        let known = |name: &str| (!self.tips(name).is_empty()).then(|| name.to_owned());
        let as_cloned = || {
            let head = self.ask(&["symbolic-ref", "--quiet", "refs/remotes/origin/HEAD"])?;
            known(head.strip_prefix("refs/remotes/origin/")?)
        };
        known("main")
            .or_else(as_cloned)
            .or_else(|| remote::default_branch(&self.origin()?))
            .or_else(|| ["master", "trunk", "develop"].into_iter().find_map(known))
    }

    /// `None` on a detached head.
    pub fn branch(&self) -> Option<String> {
        self.ask(&["symbolic-ref", "--quiet", "HEAD"])?.strip_prefix("refs/heads/").map(str::to_owned)
    }

    /// The full id for anything that git takes as a commit, such as `HEAD~1`, or for a branch of the origin's.
    ///
    /// Git would prefer a tag to a branch of the same name. That is refused.
    pub fn find(&self, revision: &str) -> Result<Option<String>, Refusal> {
        let name = revision.split(['~', '^']).next().unwrap_or_default();
        let reference = |full: String| {
            let object = self.names().object(&full)?;
            let commit = if full.starts_with("refs/tags/") { self.commit_id(&object)? } else { object };
            Some((full, commit))
        };
        let branch = reference(format!("refs/heads/{name}")).or_else(|| {
            // The origin's HEAD is no rival of ours.
            (name != "HEAD").then(|| reference(format!("refs/remotes/origin/{name}"))).flatten()
        });
        let meanings = [branch, reference(format!("refs/tags/{name}")), reference(format!("refs/remotes/{name}"))];
        let meanings: Vec<_> = meanings.into_iter().flatten().collect();
        if let Some(((first, _), (second, _))) = meanings.iter().zip(meanings.iter().skip(1)).find(|(a, b)| a.1 != b.1)
        {
            return Err(ambiguous(name, first, second));
        }
        if let Some((_, commit)) = meanings.into_iter().next().filter(|_| name == revision && name != "HEAD") {
            return Ok(Some(commit));
        }
        Ok(self.commit_id(revision).or_else(|| self.commit_id(&format!("origin/{revision}"))))
    }

    /// The clone's own branch of this name, and each remote's as it was last fetched.
    pub fn tips(&self, branch: &str) -> Vec<Tip> {
        let names = self.names();
        let tip = |remote: Option<&str>| {
            let folder = remote.map_or_else(|| "heads".to_owned(), |remote| format!("remotes/{remote}"));
            let commit = names.object(&format!("refs/{folder}/{branch}"))?;
            Some(Tip { remote: remote.map(str::to_owned), commit })
        };
        std::iter::once(None).chain(names.remotes.iter().map(|remote| Some(remote.as_str()))).filter_map(tip).collect()
    }

    /// The name by which all clones know a branch, as `main` for `origin/main`. `None` for what is no branch.
    pub fn common_name(&self, branch: &str) -> Option<String> {
        let names = self.names();
        let full_names = ["refs/heads/", "refs/remotes/", "refs/", ""].map(|prefix| format!("{prefix}{branch}"));
        match full_names.iter().find(|full_name| names.object(full_name).is_some()) {
            Some(full_name) => names.split(full_name).map(|(_, name)| name.to_owned()),
            None => (!self.tips(branch).is_empty()).then(|| branch.to_owned()),
        }
    }

    /// The branches that match a pattern such as `idea/*`, by their names without a remote's, and each copy of them.
    pub fn branches_matching(&self, pattern: &str) -> Result<Vec<(String, Tip)>, Refusal> {
        let names = self.names();
        let of_remotes: Vec<String> = names.remotes.iter().map(|remote| format!("{remote}/{pattern}")).collect();
        let mut command = vec!["branch", "--all", "--list", "--no-column", "--format=%(refname)", "--", pattern];
        command.extend(of_remotes.iter().map(String::as_str));
        let copy = |full_name: &str| {
            let (remote, branch) = names.split(full_name)?;
            Some((branch.to_owned(), Tip { remote: remote.map(str::to_owned), commit: names.object(full_name)? }))
        };
        Ok(self.history.git(&command)?.lines().filter_map(copy).collect())
    }

    /// Where a remote's branch ends at present. Its commits are fetched, but no name in the clone changes.
    pub fn present_tip(&self, remote: &str, branch: &str) -> Option<String> {
        let repository = self.history.repository().ok()?.within(PATIENCE_WITH_REMOTES);
        let name = format!("refs/heads/{branch}");
        let listing = repository.git(&["ls-remote", "--", remote, &name]).ok()?;
        let (commit, _) = listing.lines().filter_map(|line| line.split_once('\t')).find(|line| line.1 == name)?;
        self.commit_id(commit).or_else(|| {
            let only_objects = ["--refmap=", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"];
            repository
                .git(&[&["fetch", "--quiet", "--no-auto-gc"], &only_objects[..], &["--", remote, &name]].concat())
                .ok()?;
            self.commit_id(commit)
        })
    }

    /// The tracked files that differ from the commit which is checked out.
    pub fn uncommitted_files(&self) -> Result<Vec<PathBuf>, Refusal> {
        self.history.repository()?.paths(&["diff", "--name-only", "--ignore-submodules=untracked", "HEAD", "--"])
    }

    fn names(&self) -> &Names {
        self.names.get_or_init(|| Names::read(&self.history))
    }

    fn commit_id(&self, revision: &str) -> Option<String> {
        let commit = format!("{revision}^{{commit}}");
        self.ask(&["rev-parse", "--quiet", "--verify", "--end-of-options", &commit]).filter(|id| is_commit_id(id))
    }

    /// The last line that git prints, if it succeeds.
    fn ask(&self, arguments: &[&str]) -> Option<String> {
        self.history.git(arguments).ok()?.lines().rfind(|line| !line.is_empty()).map(str::to_owned)
    }
}
