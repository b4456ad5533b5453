//! A range of commits as parts, each of which can be measured without the others.

mod division;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::path::Path;

use division::Division;
use opposition_model::{Blame, Git, Kind, MAX_PARTS, Patch, Refusal};
use opposition_play::git::{Line, WorkTree};

use super::fork::Named;
use super::recipe::Recipes;
use super::revisions::name_commit;
use super::{Audience, Base, Project, Revisions, short_name};
use crate::error::{ensure, excerpt};
use crate::{Draft, Resolved, SpecError, SprtDraft};

/// They measure each part to about 5 normalised Elo, which is what a usual SPRT asks about.
const USUAL_GAMES: u64 = 20_000;

pub struct Range {
    /// Its last commit as the candidate, and the one before its first as the base.
    pub ends: Revisions,
    /// How it differs from what its author may expect.
    pub remarks: Vec<String>,
    division: Division,
}

impl Project {
    /// `text` is `A..B` as git means it: the commits that B has and A lacks. An end that is left out is `HEAD`.
    pub fn range(&self, text: &str, audience: Audience) -> Result<Range, SpecError> {
        let malformed = || SpecError::new(format!("`{}` is no range; write one as v1.0..main", excerpt(text)));
        let (base, tip) = text.split_once("..").filter(|(_, tip)| !tip.starts_with('.')).ok_or_else(malformed)?;
        let [base, tip] = [base, tip].map(|end| if end.is_empty() { "HEAD" } else { end });
        let work_tree = self.work_tree()?;
        let named = [name_commit(&work_tree, base)?, name_commit(&work_tree, tip)?];
        let line = line_between(&work_tree, &named)?;
        self.require_one_recipe(&work_tree, &line)?;

        let mut remarks = Vec::new();
        let start = if line.start == named[0].id { base } else { &line.start };
        if start != base {
            remarks.push(format!("{tip} left {base} at {start:.10}, so the range starts there"));
        }
        if line.hidden_commits > 0 {
            remarks.push(format!(
                "{:.10} merges {base} in, so it stands for the commits before it too; rebase to measure them apart",
                line.commits[0]
            ));
        }
        let mut ends = self.revisions(Some(tip), Base::Exactly(start), audience)?;
        for end in [&mut ends.candidate, &mut ends.base].into_iter().filter(|end| end.name == end.commit.id) {
            end.name.truncate(10);
        }
        let division = Division::find(work_tree.history(), &line)?;
        Ok(Range { ends, remarks, division })
    }

    /// The run that measures each part, with the settings of this stage or else of the first.
    pub fn each(&self, range: &Range, stage: Option<&String>) -> Result<Draft, SpecError> {
        let stage = Vec::from_iter(stage.or(self.usual_stages.first()).cloned());
        let mut draft = self.test(&range.ends, &stage)?.remove(0);
        let Revisions { base, candidate, .. } = &range.ends;
        draft.name = Some(format!("{}..{} {}", short_name(&base.name), short_name(&candidate.name), stage[0]));
        // With an SPRT, a stage's games are only a cap.
        draft.games = draft.games.filter(|_| draft.sprt.bounds.is_none()).or(Some(USUAL_GAMES));
        draft.sprt = SprtDraft::default();
        draft.sources.pooling = None;
        draft.sources.range = Some(range.division.described());
        Ok(draft)
    }

    /// All players are built alike, so a commit that asks for another build could not show what that is worth.
    fn require_one_recipe(&self, work_tree: &WorkTree, line: &Line) -> Result<(), SpecError> {
        let recipes = Recipes { history: work_tree.history(), project_file: &self.path_within(work_tree) };
        for commit in &line.commits {
            let [own, first] = recipes.sides([commit, &line.start], &self.recipe)?;
            ensure(
                own.recipe == first.recipe && own.network == first.network,
                format!(
                    "{commit:.10} changes `dir`, `make`, `args` or `net`, and all parts are built alike; measure the \
                     ranges before and after it, and it by `opposition test {commit:.10} --base {commit:.10}^`"
                ),
            )?;
        }
        Ok(())
    }
}

impl Range {
    /// Has every player built, and unites the parts that do not build apart, in `resolved` too.
    ///
    /// `build` is given the names of the parts in a merge, the merge, and its network.
    pub fn build_all(
        &mut self,
        resolved: &mut Resolved,
        mut build: impl FnMut(&str, &Git, Option<&Path>) -> Result<(), Refusal>,
    ) -> Result<(), SpecError> {
        let (base, network) = self.ends.base.source(&self.ends.url);
        let mut known: HashMap<String, Option<Refusal>> = HashMap::new();
        self.division.unite_until_built(|names: &str, patches: Vec<Patch>| {
            if !known.contains_key(names) {
                let failure = match build(names, &Git { patches, ..base.clone() }, network) {
                    // This machine's trouble says nothing about the parts.
                    Err(refusal) if refusal.blame != Blame::Run => return Err(refusal.into()),
                    built => built.err(),
                };
                known.insert(names.to_owned(), failure);
            }
            Ok(known[names].clone())
        })?;
        // A cycle of fewer parts divides the longer one, so the games still fill whole cycles.
        let parts = self.division.described();
        resolved.run.kind = Kind::Parts(parts.measured);
        resolved.run.origin.parts = parts.all;
        Ok(())
    }
}

/// It has between 1 and [`MAX_PARTS`] commits.
fn line_between(work_tree: &WorkTree, [base, tip]: &[Named; 2]) -> Result<Line, SpecError> {
    let line = work_tree.history().line(&base.id, &tip.id)?;
    let (base, tip) = (&base.name, &tip.name);
    let unrelated = || {
        SpecError::new(format!("{base} and {tip} share no commit in this clone; check the names, or fetch all history"))
    };
    let line = line.ok_or_else(unrelated)?;
    let count = line.commits.len();
    ensure(count > 0, format!("{tip} has no commit that {base} lacks; write the older one first, as in v1.0..main"))?;
    ensure(
        count <= MAX_PARTS,
        format!(
            "{base}..{tip} has {count} commits, and one run measures at most {MAX_PARTS}; take it in pieces, such as \
             {tip}~{MAX_PARTS}..{tip}"
        ),
    )?;
    Ok(line)
}
