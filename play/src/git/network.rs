//! Finds the network that a build is given as `EVALFILE`.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use opposition_model::{Blame, Git, Refusal};

use super::repository::Repository;
use crate::error::refuse;

/// How the small file begins that Git LFS commits in place of a large one.
const LFS_POINTER: &[u8] = b"version https://git-lfs.";

/// Whether a file with this start only stands for one that Git LFS has not fetched.
pub fn is_lfs_pointer(start: &[u8]) -> bool {
    start.starts_with(LFS_POINTER)
}

/// The commit's own network or the `given` one, at a path that needs no quotes. A copy goes into `workspace`.
///
/// `name` names the source in messages.
pub(super) fn for_build(
    checkout: &Repository,
    git: &Git,
    given: Option<&Path>,
    workspace: &Path,
    name: &str,
) -> Result<Option<PathBuf>, Refusal> {
    let network = match (&git.committed_network, given) {
        (None, None) => return Ok(None),
        (None, Some(given)) => {
            // Without this, two networks would both give the commit's usual one, which would then play itself.
            let is_named = git.make.iter().any(|word| word.contains("EVALFILE"))
                || checkout.git(&["grep", "--quiet", "--recurse-submodules", "EVALFILE"]).is_ok();
            if !is_named {
                refuse!(Run, "{name} never reads EVALFILE, so it cannot be built with `net`; use it in the Makefile");
            }
            std::path::absolute(given).map_err(|error| unreadable(given, &error))?
        }
        (Some(path), _) => committed(checkout.folder(), path, name)?,
    };
    if is_plain(&network) {
        return Ok(Some(network));
    }
    let copy = workspace.join("network");
    fs::copy(&network, &copy).map_err(|error| unreadable(&network, &error))?;
    Ok(Some(copy))
}

fn committed(source: &Path, path: &str, name: &str) -> Result<PathBuf, Refusal> {
    let network = source.join(path);
    let is_within =
        matches!((network.canonicalize(), source.canonicalize()), (Ok(file), Ok(top)) if file.starts_with(&top));
    if !is_within || !network.is_file() {
        refuse!(Run, "{name} has no network {path}; commit it, or correct `net`");
    }
    let mut start = Vec::new();
    let read = File::open(&network).and_then(|file| file.take(LFS_POINTER.len() as u64).read_to_end(&mut start));
    read.map_err(|error| unreadable(&network, &error))?;
    if is_lfs_pointer(&start) {
        refuse!(Run, "{path} of {name} is only a pointer of Git LFS; track it in .gitattributes, and push its content");
    }
    Ok(network)
}

pub(super) fn unreadable(path: &Path, error: &std::io::Error) -> Refusal {
    Refusal::new(Blame::Passing, format!("cannot read the network {}: {error}", path.display()))
}

/// Whether a Makefile can put the path in a command without quoting it, as most do.
pub(super) fn is_plain(path: &Path) -> bool {
    let is_plain_character =
        |c: char| c.is_alphanumeric() || "/._-+".contains(c) || (cfg!(windows) && ":\\".contains(c));
    path.to_str().is_some_and(|text| text.chars().all(is_plain_character))
}
