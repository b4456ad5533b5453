//! The patches that the players of a run divide between them. They are fetched once for all its builds.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::atomic::AtomicBool;

use opposition_model::{Blame, Clash, ClashCause, Git, Patch, Player, Refusal};

use super::Build;
use super::cached_build::{build_from_set, key};
use super::merge::Merger;
use super::repository::{Repository, missing_commit};
use crate::cache::{Cache, CacheEntry};

/// A refusal's reason names this many of its clashes.
const NAMED_CLASHES: usize = 4;

/// A commit, and all the patches of which some are merged onto it.
#[derive(Clone)]
pub struct PatchSet(Git);

impl PatchSet {
    /// `None` unless the players are one commit with different patches.
    pub fn of_players([first, second]: &[Player; 2]) -> Option<Self> {
        let (first, second) = (first.git()?, second.git()?);
        let patches = [first.patches.clone(), second.patches.clone()].concat();
        let is_set = (&first.url, &first.commit) == (&second.url, &second.commit) && !patches.is_empty();
        is_set.then(|| Self(Git { patches, ..first.clone() }))
    }

    pub(super) fn of(git: &Git) -> Self {
        Self(git.clone())
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.patches.is_empty()
    }

    /// Refuses with all the clashes that git can find, if there are any.
    pub fn survey(&self, cache: &Cache, stop: &AtomicBool) -> Result<(), Refusal> {
        let (commits, folder) = (self.fetched(cache, stop)?, cache.draft()?);
        let repository = Repository::new(&self.0.url, folder.path(), stop)?;
        repository.borrow_from(&commits.folder, &self.0.commit)?;
        let clashes = Merger::within(&repository, stop)?.survey(&self.0.commit, &self.0.patches)?;
        if clashes.is_empty() { Ok(()) } else { Err(refusal_for(&self.0, clashes)) }
    }

    /// Like [`build_commit`](super::build_commit), for one of the players. If its merge does not build, further builds
    /// find the clash.
    pub fn build(
        &self,
        git: &Git,
        network: Option<&Path>,
        cache: &Cache,
        stop: &AtomicBool,
    ) -> Result<(Build, CacheEntry), Refusal> {
        let build = |git: &Git| build_from_set(self, git, network, cache, stop);
        let failure = match build(git) {
            Err(failure) if is_unexplained(&failure) && !git.patches.is_empty() => failure,
            outcome => return outcome,
        };
        let (clash, failure) =
            bisect(&git.patches, failure, |patches| build(&Git { patches, bench: None, ..git.clone() }).map(drop))?;
        let refusal = refusal_for(git, vec![clash]);
        Err(Refusal { reason: format!("{refusal}: {failure}"), log: failure.log, ..refusal })
    }

    /// A repository in the cache that has all the commits, and none of their history.
    pub(super) fn fetched(&self, cache: &Cache, stop: &AtomicBool) -> Result<CacheEntry, Refusal> {
        let Git { url, commit, patches, .. } = &self.0;
        let commits: BTreeSet<&str> = patches.iter().flat_map(commits_of).chain([commit.as_str()]).collect();
        let key = key("commits", &format!("{:?}", (url, &commits)));
        if let Some(entry) = cache.get(&key) {
            return Ok(entry);
        }
        let draft = cache.draft()?;
        let missing = Repository::new(url, draft.path(), stop)?.fetch_all(&Vec::from_iter(commits))?;
        let Some(first_missing) = missing.first() else { return cache.publish(draft, &key) };
        let is_incomplete = |patch: &&Patch| commits_of(patch).any(|id| id != commit && missing.contains(&id));
        let unbuildable = |patch: &Patch| Clash { tip: patch.tip().to_owned(), other: None, cause: ClashCause::Build };
        let clashes = patches.iter().filter(is_incomplete).map(unbuildable).collect();
        Err(Refusal { clashes, ..missing_commit(url, first_missing) })
    }
}

fn commits_of(patch: &Patch) -> impl Iterator<Item = &str> {
    patch.0.iter().flat_map(|step| [step.from.as_str(), step.to.as_str()])
}

pub(super) fn refusal_for(git: &Git, clashes: Vec<Clash>) -> Refusal {
    let base = format!("the base {:.12}", git.commit);
    let in_words = |Clash { tip, other, cause }: &Clash| match other {
        Some(other) => format!("{tip:.12} {cause} {other:.12}"),
        None => format!("{tip:.12} {cause} {base}"),
    };
    let mut named: Vec<String> = clashes.iter().take(NAMED_CLASHES).map(in_words).collect();
    if clashes.len() > NAMED_CLASHES {
        named.push(format!("and {} more", clashes.len() - NAMED_CLASHES));
    }
    Refusal { clashes, ..Refusal::of_run(format!("in {}, {}", git.url, named.join("; "))) }
}

/// Whether the source is at fault, and it is not known which of its patches.
fn is_unexplained(failure: &Refusal) -> bool {
    failure.blame == Blame::Run && failure.clashes.is_empty()
}

/// The clash for which `patches` gave this `failure`, and the failure of the smallest merge that shows it.
///
/// It is an error if the base itself does not build, or if a build fails for another reason than its source.
fn bisect(
    patches: &[Patch],
    mut failure: Refusal,
    build: impl Fn(Vec<Patch>) -> Result<(), Refusal>,
) -> Result<(Clash, Refusal), Refusal> {
    // How few of the `suspects`, from the first on, fail to build together with `last`. All of them are known to.
    let mut fewest_that_fail = |suspects: &[Patch], last: &[Patch]| {
        let (mut fewest, mut most) = (0, suspects.len());
        while fewest < most {
            // The base, and a branch by itself, have usually been built already.
            let count = if fewest == 0 { 0 } else { fewest.midpoint(most) };
            match build([&suspects[..count], last].concat()) {
                Ok(()) => fewest = count + 1,
                Err(refusal) if is_unexplained(&refusal) => (most, failure) = (count, refusal),
                Err(refusal) => return Err(refusal),
            }
        }
        Ok(most)
    };
    let Some((culprit, before)) = patches[..fewest_that_fail(patches, &[])?].split_last() else { return Err(failure) };
    let other = before[..fewest_that_fail(before, std::slice::from_ref(culprit))?].last();
    let other = other.map(|other| other.tip().to_owned());
    Ok((Clash { tip: culprit.tip().to_owned(), other, cause: ClashCause::Build }, failure))
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    #[test]
    fn any_one_or_two_culprits_among_sixteen_are_found_in_few_builds() {
        let patches: Vec<Patch> = (0..16).map(|number| Patch::between("base", number.to_string())).collect();
        for (later, earlier) in (0..16).flat_map(|later| (0..=later).map(move |earlier| (later, earlier))) {
            let builds = Cell::new(0);
            let build = |merged: Vec<Patch>| {
                builds.set(builds.get() + 1);
                let fails = merged.contains(&patches[later]) && merged.contains(&patches[earlier]);
                if fails { Err(Refusal::of_run("error")) } else { Ok(()) }
            };
            let (clash, _) = bisect(&patches, Refusal::of_run("error"), build).unwrap();
            assert_eq!((clash.tip, clash.other), (later.to_string(), (earlier < later).then(|| earlier.to_string())));
            assert!(builds.get() <= 10);
        }
    }

    #[test]
    fn no_patch_is_blamed_for_the_base_or_the_machine() {
        let patches = [Patch::between("base", "a"), Patch::between("base", "b")];
        for fault in [Refusal::of_run("the base"), Refusal::new(Blame::Passing, "a full disk")] {
            assert_eq!(bisect(&patches, Refusal::of_run("error"), |_| Err(fault.clone())), Err(fault));
        }
    }
}
