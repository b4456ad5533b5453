//! Commits the values on a new branch, with its bench. The branch comes last, so a failure leaves none.

use std::path::{Path, PathBuf};

use anyhow::Result;
use opposition_apply::{SourceFile, is_source};
use opposition_play::git::{CommitDraft, WorkTree};
use opposition_spec::project::Parent;
use opposition_spec::project::Project;
use opposition_spec::{Machine, export};
use serde::Serialize;

use super::changes::{Applied, Changes};
use super::{ApplyArgs, Tuned};
use crate::failure::bad_input;
use crate::globals::Globals;
use crate::output::{emit, remark};
use crate::render;
use crate::resolve::current_project;

#[derive(Serialize)]
struct Committed<'a> {
    #[serde(flatten)]
    applied: &'a Applied<'a>,
    branch: &'a str,
    commit: &'a str,
    bench: Option<u64>,
}

/// The values on top of one commit.
struct Attempt<'a> {
    parent: &'a Parent,
    draft: CommitDraft,
    changes: Changes<'a>,
}

pub(super) fn apply(globals: &Globals, args: &ApplyArgs, tuned: &Tuned, branch: &str) -> Result<()> {
    let project = current_project()?;
    let (clone, parents) = project.parents_for_values(tuned.run.players[0].git().map(|git| git.commit.as_str()))?;
    clone.check_new_branch(branch).map_err(bad_input)?;
    let Attempt { parent, draft, mut changes } = first_that_fits(&clone, &parents, &args.paths, tuned)?;
    remark(format!("starting from {}", parent.description));
    move_starts(&project, &clone, &draft, &mut changes)?;
    if args.dry_run || changes.left_out() > 0 {
        emit(globals, &changes.applied, |_| changes.describe(false))?;
        return changes.require_whole(
            ", so there is no branch; name the files that define them, or leave out --branch and edit those by hand",
        );
    }
    if changes.applied.changed.is_empty() {
        return Err(bad_input("that commit has all the values already, so there is nothing to commit or to test"));
    }

    for (source, edited) in &changes.files {
        draft.replace(&source.path, edited)?;
    }
    let mut message = message(tuned, args.at, changes.applied.changed.len());
    let machine = Machine::new(globals.cache_folder()?).announcing_builds(|_| remark("building it for its bench"));
    let bench = project.bench_of(&draft.commit(&message)?, &machine)?;
    match bench {
        Some(bench) => message += &format!("\nBench: {bench}\n"),
        None => remark("warning: the engine's `bench` prints no steady count, so the commit's message has none"),
    }
    let commit = draft.commit(&message)?;
    draft.create_branch(branch, &commit)?;

    let quoted = shlex::try_quote(branch)?;
    let committed = Committed { applied: &changes.applied, branch, commit: &commit, bench };
    emit(globals, &committed, |_| {
        let bench = bench.map(|bench| format!(", bench {bench}")).unwrap_or_default();
        format!("{}committed {commit:.10}{bench}; to test it: opposition test {quoted}\n", changes.describe(true))
    })
}

/// On the first of the `parents` that has a place for every value, or else on the last.
fn first_that_fits<'a>(
    clone: &WorkTree,
    parents: &'a [Parent],
    paths: &[PathBuf],
    tuned: &'a Tuned,
) -> Result<Attempt<'a>> {
    let outside = |path: &Path| bad_input(format!("{} is not in this repository; check the path", path.display()));
    let paths: Vec<PathBuf> =
        paths.iter().map(|path| from_the_top(clone, path).ok_or_else(|| outside(path))).collect::<Result<_>>()?;
    let is_searched = |file: &PathBuf| {
        paths.contains(file) || is_source(file) && (paths.is_empty() || paths.iter().any(|path| file.starts_with(path)))
    };
    let attempt = |parent: &'a Parent| -> Result<Attempt<'a>> {
        let draft = CommitDraft::on_top_of(clone, &parent.id)?;
        let sources = read(&draft, draft.files()?.into_iter().filter(is_searched).collect())?;
        Ok(Attempt { parent, changes: Changes::find(tuned, sources)?, draft })
    };
    let (last, better) = parents.split_last().expect("a branch has some commit to start from");
    for parent in better {
        let tried = attempt(parent)?;
        if tried.changes.left_out() == 0 {
            return Ok(tried);
        }
        remark(format!("not every value has a place in {}", parent.description));
    }
    attempt(last)
}

fn move_starts(project: &Project, clone: &WorkTree, draft: &CommitDraft, changes: &mut Changes) -> Result<()> {
    let Some(file) = project.parameter_file() else { return Ok(()) };
    let committed = draft.files()?;
    let file = from_the_top(clone, file).filter(|file| committed.contains(file));
    read(draft, Vec::from_iter(file))?.into_iter().for_each(|file| changes.move_starts(file));
    Ok(())
}

fn read(draft: &CommitDraft, files: Vec<PathBuf>) -> Result<Vec<SourceFile>> {
    let contents = draft.read(&files)?;
    Ok(files.into_iter().zip(contents).map(|(path, bytes)| SourceFile { path, bytes }).collect())
}

/// `None` if there is nothing at this path, or it is outside the clone.
fn from_the_top(clone: &WorkTree, path: &Path) -> Option<PathBuf> {
    Some(path.canonicalize().ok()?.strip_prefix(clone.top().canonicalize().ok()?).ok()?.to_owned())
}

/// Without a bench. `at` is given for values from before the tune's end, of which its result says nothing.
fn message(Tuned { status, .. }: &Tuned, at: Option<u64>, changed: usize) -> String {
    let subject = format!("Tune {} for {}", render::count(changed as u64, "parameter"), status.limit());
    if let Some(games) = at {
        return format!("{subject}\n\nThe values of run {} after at most {games} games, not verified.\n", status.run);
    }
    let block = export::block(status).unwrap_or_default();
    // The block's own bench is that of the build that was tuned.
    let result: String = block.split_inclusive('\n').filter(|line| !line.starts_with("Bench:")).collect();
    let body = format!("Run {}: {}.\n\n{result}", status.run, status.conclusion().sentence);
    format!("{subject}\n\n{}\n", body.trim_end())
}
