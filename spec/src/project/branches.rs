//! The revisions that the words of a command stand for, of which some may be patterns such as `idea/*`.

use std::collections::HashMap;

use opposition_play::git::Tip;

use super::Finder;
use super::revisions::name_commit;
use crate::SpecError;
use crate::error::{ensure, excerpt};

/// A revision to test.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Wanted {
    pub name: String,
    /// A pattern has found it, so its author may not have it in mind.
    pub is_matched: bool,
}

/// No branch has a wildcard in its name, but a search of messages may, as in `:/fix.*` or `HEAD^{/fix.*}`.
pub fn is_pattern(word: &str) -> bool {
    word.contains(['*', '?', '[']) && !word.contains([':', '{'])
}

impl Finder<'_> {
    /// Each commit once, under the first name that it is given. It also returns a remark on each other name.
    pub fn wanted(&self, words: &[String]) -> Result<(Vec<Wanted>, Vec<String>), SpecError> {
        let (mut wanted, mut remarks) = (Vec::new(), Vec::new());
        let mut first_names: HashMap<String, String> = HashMap::new();
        for word in words {
            let is_matched = is_pattern(word);
            let found = match is_matched {
                true => self.matching(word)?,
                false => vec![(word.clone(), name_commit(&self.work_tree, word)?.id)],
            };
            for (name, commit) in found {
                match first_names.get(&commit) {
                    Some(first) if *first == name => {}
                    Some(first) => remarks.push(format!("skipping {name}: it is the same commit as {first}")),
                    None => {
                        first_names.insert(commit, name.clone());
                        wanted.push(Wanted { name, is_matched });
                    }
                }
            }
        }
        Ok((wanted, remarks))
    }

    /// The name and the commit of each branch. Of its copies, the clone's own goes first, and then the origin's.
    fn matching(&self, pattern: &str) -> Result<Vec<(String, String)>, SpecError> {
        let mut copies = self.work_tree.branches_matching(pattern)?;
        ensure(
            !copies.is_empty(),
            format!(
                "{} has no branch that matches `{}`; check the pattern, or fetch the branches",
                self.work_tree.top().display(),
                excerpt(pattern)
            ),
        )?;
        copies.sort_by_key(|(branch, tip)| {
            (branch.clone(), tip.remote.is_some(), tip.remote.as_deref() != Some("origin"))
        });
        copies.dedup_by(|(branch, _), (earlier, _)| branch == earlier);
        Ok(copies.into_iter().map(|(branch, tip)| (self.shortest_name(branch, &tip), tip.commit)).collect())
    }

    fn shortest_name(&self, branch: String, tip: &Tip) -> String {
        let is_enough = || self.work_tree.find(&branch).is_ok_and(|found| found.as_ref() == Some(&tip.commit));
        if tip.remote.is_none() || is_enough() { branch } else { tip.name(&branch) }
    }
}
