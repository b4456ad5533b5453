//! Finds the commits that an author means, and a place from which workers can fetch them.

use opposition_play::git::lookup::{WorkTree, commit_at};

use super::{Project, Revision};
use crate::SpecError;
use crate::error::{ensure, excerpt};

/// Who must be able to fetch a revision.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Audience {
    /// What is not pushed can be built from the author's own clone.
    ThisMachine,
    Fleet,
}

pub struct Revisions {
    pub url: String,
    pub candidate: Revision,
    pub base: Revision,
    pub warnings: Vec<String>,
}

/// A revision's name, and its full commit id.
struct Named(String, String);

impl Project {
    /// By default the commit that is checked out, and the project's base.
    pub fn revisions(
        &self,
        candidate: Option<&str>,
        base: Option<&str>,
        audience: Audience,
    ) -> Result<Revisions, SpecError> {
        let work_tree = self.work_tree()?;
        let mut warnings = uncommitted_warning(&work_tree, candidate);
        let candidate = name_commit(&work_tree, candidate.unwrap_or("HEAD"))?;
        let base = match base {
            Some(base) => name_commit(&work_tree, base)?,
            None => self.usual_base(&work_tree, &candidate)?,
        };
        let (url, [candidate, base]) = self.locate(&work_tree, [candidate, base], audience, &mut warnings)?;
        Ok(Revisions { url, candidate, base, warnings })
    }

    /// The commit that is checked out, where to fetch it from, and warnings.
    pub(super) fn head(&self, audience: Audience) -> Result<(String, Revision, Vec<String>), SpecError> {
        let work_tree = self.work_tree()?;
        let mut warnings = uncommitted_warning(&work_tree, None);
        let head = name_commit(&work_tree, "HEAD")?;
        let (url, [head]) = self.locate(&work_tree, [head], audience, &mut warnings)?;
        Ok((url, head, warnings))
    }

    /// An author who commits on the base branch itself means the state in which it was last pushed.
    fn usual_base(&self, work_tree: &WorkTree, candidate: &Named) -> Result<Named, SpecError> {
        let own = name_commit(work_tree, &self.base)?;
        let pushed = name_commit(work_tree, &format!("origin/{}", self.base)).ok();
        let base = if own.1 == candidate.1 { pushed.unwrap_or(own) } else { own };
        ensure(
            base.1 != candidate.1,
            format!(
                "{} is the very commit of the base, {}; commit the change on a branch, or give --base HEAD~1",
                candidate.0, self.base
            ),
        )?;
        Ok(base)
    }

    fn locate<const N: usize>(
        &self,
        work_tree: &WorkTree,
        wanted: [Named; N],
        audience: Audience,
        warnings: &mut Vec<String>,
    ) -> Result<(String, [Revision; N]), SpecError> {
        let url = self.url()?;
        let own_clone = work_tree.top().display().to_string();
        if audience == Audience::ThisMachine {
            return Ok((own_clone.clone(), look_up(&own_clone, &wanted)?));
        }
        if url == own_clone {
            warnings.push(format!(
                "the project has no `git` and the repository no origin, so only workers that can read {url} can build it"
            ));
        }
        let revisions = look_up(&url, &wanted)?;
        Ok((url, revisions))
    }
}

fn look_up<const N: usize>(url: &str, wanted: &[Named; N]) -> Result<[Revision; N], SpecError> {
    let mut revisions = Vec::new();
    for Named(name, id) in wanted {
        let not_pushed = || {
            SpecError::new(format!(
                "the fleet cannot see {name} ({id:.10}), since it is not pushed to {url}; push it, and try again"
            ))
        };
        let commit = commit_at(url, id).map_err(SpecError::from_other)?.ok_or_else(not_pushed)?;
        revisions.push(Revision { name: name.clone(), commit });
    }
    Ok(revisions.try_into().expect("there is one for each"))
}

/// A branch that was never checked out here is known only as the origin's.
fn name_commit(work_tree: &WorkTree, revision: &str) -> Result<Named, SpecError> {
    let id = work_tree.commit_id(revision).or_else(|| work_tree.commit_id(&format!("origin/{revision}")));
    let id = id.ok_or_else(|| {
        SpecError::new(format!(
            "{} has no branch, tag or commit `{}`; check the name, or `base` in the project file, or fetch it",
            work_tree.top().display(),
            excerpt(revision)
        ))
    })?;
    let name = if revision == "HEAD" {
        work_tree.branch().unwrap_or_else(|| format!("{id:.10}"))
    } else {
        revision.to_owned()
    };
    Ok(Named(name, id))
}

fn uncommitted_warning(work_tree: &WorkTree, revision: Option<&str>) -> Vec<String> {
    let applies = revision.is_none_or(|revision| revision == "HEAD") && work_tree.has_uncommitted_changes();
    applies.then(|| "only what is committed is built, and some changes here are not".to_owned()).into_iter().collect()
}
