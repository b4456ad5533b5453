//! Finds, builds and tries the revisions that `test` is given.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;
use opposition_spec::project::{Audience, Base, Finder, Project, Revisions, Wanted};
use opposition_spec::{Draft, Resolved, SideSettings, SpecError};

use super::Choice;
use crate::failure::bad_input;
use crate::globals::Globals;
use crate::output::{remark, warn};
use crate::resolve::Resolver;
use crate::run_options::RunOptions;
use crate::worker_options::WorkerOptions;

/// All that holds for every revision.
pub(super) struct Preparer<'a> {
    pub project: &'a Project,
    pub choice: &'a Choice,
    pub sides: [SideSettings; 2],
    pub options: &'a RunOptions,
    pub audience: Audience,
    pub globals: &'a Globals,
    pub worker: &'a WorkerOptions,
}

/// One of several revisions, with its stages or the reason why it cannot be tested.
pub(super) struct Prepared {
    pub revision: String,
    pub stages: Result<Vec<Resolved>, String>,
}

impl Preparer<'_> {
    /// The stages of the only revision, which is the one that is checked out unless it is named.
    pub(super) fn one(&self) -> Result<Vec<Resolved>> {
        let revision = self.choice.revisions.first().map(String::as_str);
        if revision.is_none() {
            let inputs = [&self.options.basic.book, &self.sides[0].network, &self.sides[1].network];
            let inputs: Vec<&Path> = inputs.into_iter().filter_map(Option::as_deref).collect();
            self.project.require_committed(&inputs, ", or say `opposition test HEAD`")?;
        }
        let mut finder = self.project.finder(self.audience)?;
        let revisions = self.find(&mut finder, revision)?;
        revisions.fork.iter().for_each(remark);
        let drafts = self.drafts(&mut finder, revisions)?;
        Resolver::new(self.globals, self.worker, &drafts)?.resolve_all(drafts)
    }

    /// It fails for a mistake in the command, but not for what is wrong with one revision.
    pub(super) fn several(&self) -> Result<Vec<Prepared>> {
        if self.choice.bench.is_some() {
            return Err(bad_input("--bench is that of one revision; test that one by itself, or mend its message"));
        }
        let mut finder = self.project.finder(self.audience)?;
        let (wanted, remarks) = finder.wanted(&self.choice.revisions)?;
        remarks.into_iter().for_each(remark);

        // Every name is looked up before anything is built.
        let mut drafted = Vec::new();
        for wanted in wanted {
            let Some(found) = self.find_unless_idle(&mut finder, &wanted).transpose() else {
                remark(format!("skipping {}: it has no change of its own", wanted.name));
                continue;
            };
            let drafts = match found {
                Ok(revisions) => {
                    revisions.fork.iter().for_each(|fork| remark(format!("{}: {fork}", wanted.name)));
                    Ok(self.drafts(&mut finder, revisions)?)
                }
                Err(error) => Err(error.into()),
            };
            drafted.push((wanted.name, drafts));
        }
        let prepared = self.resolve_each(drafted)?;
        require_something_to_test(&prepared).map(|()| prepared)
    }

    fn resolve_each(&self, drafted: Vec<(String, Result<Vec<Draft>>)>) -> Result<Vec<Prepared>> {
        let all_drafts = drafted.iter().flat_map(|(_, drafts)| drafts.iter().flatten());
        let resolver = Resolver::new(self.globals, self.worker, all_drafts)?;
        let mut prepared: Vec<Prepared> = Vec::new();
        for (revision, drafts) in drafted {
            let resolve = |drafts: Vec<Draft>| drafts.into_iter().map(|draft| resolver.resolve(draft)).collect();
            let mut stages: Result<Vec<Resolved>, _> = drafts.and_then(resolve).map_err(|error| error.to_string());
            if let Err(why) = &stages {
                warn(&[format!("{revision} is left out: {why}")]);
            }
            // A book may be large, and is sent with the first test.
            for (stage, earlier) in stages.iter_mut().flatten().zip(first_ready(&prepared)) {
                stage.files.retain(|file| !earlier.files.contains(file));
            }
            prepared.push(Prepared { revision, stages });
        }
        warn(&warnings_of(&prepared));
        first_ready(&prepared).iter().for_each(|stage| resolver.tell_cost(stage));
        Ok(prepared)
    }

    /// `None` for a branch that a pattern has matched, and that has no change of its own.
    fn find_unless_idle(&self, finder: &mut Finder, wanted: &Wanted) -> Result<Option<Revisions>, SpecError> {
        match self.find(finder, Some(&wanted.name)) {
            Ok(found) if wanted.is_matched && found.candidate.commit.id == found.base.commit.id => Ok(None),
            Err(error) if wanted.is_matched && error.is_for_lack_of_a_change() => Ok(None),
            found => found.map(Some),
        }
    }

    fn find(&self, finder: &mut Finder, revision: Option<&str>) -> Result<Revisions, SpecError> {
        let Choice { base, base_branch, .. } = self.choice;
        let base = base.as_deref().map_or(Base::ForkPoint(base_branch.as_deref()), Base::Exactly);
        let revisions = match finder.revisions(revision, base) {
            Err(error) if error.is_for_lack_of_a_change() && self.sides[0] != self.sides[1] => {
                finder.revisions(revision, Base::Exactly(revision.unwrap_or("HEAD")))?
            }
            found => found?,
        };
        warn(&revisions.warnings);
        Ok(revisions)
    }

    fn drafts(&self, finder: &mut Finder, mut revisions: Revisions) -> Result<Vec<Draft>> {
        let Self { choice, sides, .. } = self;
        let benches = [(&mut revisions.candidate, choice.bench), (&mut revisions.base, choice.base_bench)];
        for ((revision, bench), side) in benches.into_iter().zip(sides) {
            // A commit's message has the bench of its own network.
            revision.commit.bench = bench.or(revision.commit.bench.filter(|_| side.network.is_none()));
        }
        let pooling = (!choice.alone).then(|| finder.pooling(&revisions)).transpose()?;
        let mut drafts = self.project.test(&revisions, &choice.stages)?;
        for (draft, stage) in drafts.iter_mut().zip(0..) {
            // With one seed, all stages would generate the same openings.
            let mut options = self.options.clone();
            options.basic.seed = options.basic.seed.map(|seed| seed.wrapping_add(stage));
            draft.set_sides(sides);
            options.apply(draft)?;
            if let Some(pooling) = &pooling {
                draft.allow_pooling(pooling);
            }
        }
        Ok(drafts)
    }
}

/// The stages of the first revision that can be tested, if there is one.
fn first_ready(prepared: &[Prepared]) -> &[Resolved] {
    prepared.iter().find_map(|one| one.stages.as_deref().ok()).unwrap_or_default()
}

/// Each once, with the revisions that it is about unless those are all.
fn warnings_of(prepared: &[Prepared]) -> Vec<String> {
    let ready: Vec<_> = prepared.iter().filter_map(|one| Some((&*one.revision, one.stages.as_ref().ok()?))).collect();
    let mut concerned: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for &(revision, stages) in &ready {
        for warning in stages.iter().flat_map(|stage| &stage.warnings) {
            concerned.entry(warning).or_default().insert(revision);
        }
    }
    let in_words = |(warning, revisions): (&str, BTreeSet<&str>)| match revisions.len() == ready.len() {
        true => warning.to_owned(),
        false => format!("{}: {warning}", Vec::from_iter(revisions).join(", ")),
    };
    concerned.into_iter().map(in_words).collect()
}

/// What fails in the same words for all revisions, such as their base or a book, is no fault of theirs.
fn require_something_to_test(prepared: &[Prepared]) -> Result<()> {
    let reasons: Vec<_> = prepared.iter().map(|prepared| prepared.stages.as_ref().err()).collect();
    match reasons[..] {
        [] => Err(bad_input("no branch that matches has a change of its own, so there is nothing to test")),
        [Some(first), ref others @ ..] if !others.is_empty() && others.iter().all(|other| *other == Some(first)) => {
            Err(bad_input(first))
        }
        _ => Ok(()),
    }
}
