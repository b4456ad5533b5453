//! The remotes, branches and tags of a clone, read at once. Each question to git would cost a process.

use std::collections::HashMap;

use super::history::History;

pub(super) struct Names {
    pub remotes: Vec<String>,
    /// By full names, such as `refs/heads/main`.
    objects: HashMap<String, String>,
}

impl Names {
    pub(super) fn read(history: &History) -> Self {
        let remotes = history.git(&["remote"]).unwrap_or_default();
        let list = ["for-each-ref", "--format=%(refname) %(objectname)", "refs/heads", "refs/remotes", "refs/tags"];
        let listing = history.git(&list).unwrap_or_default();
        let entries = listing.lines().filter_map(|line| line.split_once(' '));
        Self {
            remotes: remotes.lines().map(str::to_owned).collect(),
            objects: entries.map(|(name, object)| (name.to_owned(), object.to_owned())).collect(),
        }
    }

    /// A branch's commit. That of an annotated tag is the tag itself.
    pub(super) fn object(&self, full_name: &str) -> Option<String> {
        self.objects.get(full_name).cloned()
    }

    /// The remote, if any, and the branch that `refs/heads/main` or `refs/remotes/origin/main` stands for.
    pub(super) fn split<'a>(&'a self, full_name: &'a str) -> Option<(Option<&'a str>, &'a str)> {
        if let Some(branch) = full_name.strip_prefix("refs/heads/") {
            return Some((None, branch));
        }
        let name = full_name.strip_prefix("refs/remotes/")?;
        let of_remote =
            |remote: &'a String| Some((Some(remote.as_str()), name.strip_prefix(remote)?.strip_prefix('/')?));
        self.remotes.iter().find_map(of_remote).filter(|(_, branch)| *branch != "HEAD")
    }
}
