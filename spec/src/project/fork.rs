//! The usual base of a test: the commit at which its branch left the base branch.

use opposition_model::Fork;
use opposition_play::git::{ForkPoint, History};

use crate::SpecError;

/// A name for a commit, and its full id.
#[derive(Clone)]
pub(super) struct Named {
    pub name: String,
    pub id: String,
}

/// Also returns the id of the commit at which `branch` left the `tips`, of which there must be one.
pub(super) fn find_fork(history: &History, branch: &Named, tips: &[Named]) -> Result<(Fork, String), SpecError> {
    let count = |commit: &str, other: &str| history.commits_beyond(commit, &[other]).map_err(SpecError::from_other);
    let ids: Vec<&str> = tips.iter().map(|tip| tip.id.as_str()).collect();
    let fork_point = history.fork_point(&branch.id, &ids).map_err(SpecError::from_other)?;

    let mut newest = (0, &tips[0]);
    // The count walks the whole history, which one tip can do without.
    for tip in tips.iter().filter(|_| tips.len() > 1) {
        let commits = history.commits_beyond(&tip.id, &[]).map_err(SpecError::from_other)?;
        if commits > newest.0 {
            newest = (commits, tip);
        }
    }
    let (name, Named { name: base_branch, id: tip }) = (&branch.name, newest.1);
    let refusal = match fork_point {
        ForkPoint::At(base) => {
            let (ahead, behind) = (count(&branch.id, &base)?, count(tip, &branch.id)?);
            return Ok((Fork { base_branch: base_branch.clone(), ahead, behind }, base));
        }
        ForkPoint::NothingOfItsOwn => {
            return Err(SpecError::for_lack_of_a_change(format!(
                "{name} has no commit that {base_branch} lacks; commit the change on a branch, or name an opponent, \
                 as in --base HEAD~1"
            )));
        }
        ForkPoint::Tangled => format!(
            "{name} is so mixed with {base_branch} that no commit differs from it by just its own changes; \
                 bring {base_branch} up to date and merge it once more, or name an opponent with --base"
        ),
        ForkPoint::Unrelated => {
            format!("{name} shares no commit with {base_branch}; name an opponent with --base")
        }
        ForkPoint::BeyondTheClone => {
            format!("this clone is too shallow to show where {name} left {base_branch}; run `git fetch --unshallow`")
        }
    };
    Err(SpecError::new(refusal))
}
