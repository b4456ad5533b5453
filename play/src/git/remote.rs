//! Asks a remote repository about its branches and commits, without building them.

use opposition_model::Refusal;

use super::commit::Commit;
use super::repository::{Repository, ambiguous, is_commit_id, temporary_folder};
use crate::error::refuse;
use crate::os::NEVER_STOP;

/// The full commit id of a branch, a tag, or a full or short commit id. An empty revision means `HEAD`.
pub fn resolve(url: &str, revision: &str) -> Result<String, Refusal> {
    let revision = if revision.is_empty() { "HEAD" } else { revision };
    if revision.starts_with(['-', '^']) || revision.contains(|c: char| c.is_control() || " :*?[\\".contains(c)) {
        refuse!(Run, "{revision:?} is not a git revision; give a branch, a tag or a commit id");
    }
    let folder = temporary_folder()?;
    let repository = Repository::new(url, folder.path(), &NEVER_STOP)?;
    if is_commit_id(revision) {
        return Ok(revision.to_ascii_lowercase());
    }
    let name = revision.split(['~', '^']).next().unwrap_or_default();
    let listing = repository.list(&[], &[name, &format!("{name}^{{}}")])?;
    let listed = |wanted: &str| {
        let mut lines = listing.lines().filter_map(|line| line.split_once('\t'));
        lines.find(|(id, name)| is_commit_id(id) && *name == wanted).map(|(id, _)| id)
    };
    // `^{}` gives the commit that an annotated tag points to.
    let commit_of = |name: &str| listed(&format!("{name}^{{}}")).or_else(|| listed(name));
    let names @ [_, _, tag, branch] =
        &["", "refs/", "refs/tags/", "refs/heads/"].map(|prefix| format!("{prefix}{name}"));
    if commit_of(branch).zip(commit_of(tag)).is_some_and(|(of_branch, of_tag)| of_branch != of_tag) {
        return Err(ambiguous(name, branch, tag));
    }
    if let Some(id) = names.iter().find_map(|name| commit_of(name)).filter(|_| name == revision) {
        return Ok(id.to_owned());
    }
    repository.git(&[
        "clone",
        "--quiet",
        "--bare",
        "--filter=tree:0",
        repository.server(),
        "--",
        repository.url(),
        ".",
    ])?;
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

/// `None` if the repository does not have this full commit id.
pub fn commit_at(url: &str, id: &str) -> Result<Option<Commit>, Refusal> {
    if !is_commit_id(id) {
        refuse!(Run, "{id:?} is not a full commit id");
    }
    let folder = temporary_folder()?;
    let repository = Repository::new(url, folder.path(), &NEVER_STOP)?;
    if !repository.fetch(id)? {
        return Ok(None);
    }
    Ok(Some(Commit::from_message(id, &repository.message(id)?)))
}

/// The name and the commit id of each branch.
pub fn branches(url: &str) -> Result<Vec<(String, String)>, Refusal> {
    let folder = temporary_folder()?;
    let repository = Repository::new(url, folder.path(), &NEVER_STOP)?;
    let listing = repository.list(&["--heads"], &[])?;
    let lines = listing.lines().filter_map(|line| line.split_once("\trefs/heads/"));
    Ok(lines.filter(|(id, _)| is_commit_id(id)).map(|(id, name)| (name.to_owned(), id.to_owned())).collect())
}

/// The branch that others are merged into: `main` if the repository has one, or else the one that a clone starts on.
pub fn default_branch(url: &str) -> Option<String> {
    let folder = temporary_folder().ok()?;
    let repository = Repository::new(url, folder.path(), &NEVER_STOP).ok()?;
    let listing = repository.list(&["--symref"], &["HEAD", "refs/heads/main"]).ok()?;
    if listing.lines().any(|line| line.ends_with("\trefs/heads/main")) {
        return Some("main".to_owned());
    }
    listing.lines().find_map(|line| line.strip_prefix("ref: refs/heads/")?.strip_suffix("\tHEAD")).map(str::to_owned)
}
