//! Queues the tests of several revisions, and sees them through side by side.

use anyhow::Result;
use opposition_model::status::Test;
use serde_json::{Value, json};

use super::prepare::Prepared;
use super::report::{self, Outcome};
use crate::commands::submit::tell_how_to_go_on;
use crate::failure::{BadInput, Unfinished};
use crate::foreground::{self, FamilyStart};
use crate::globals::Globals;
use crate::output::{emit, remark, warn};
use crate::session::{Purpose, Session, Succession};
use crate::signals::Signals;
use crate::worker_options::WorkerOptions;

pub(super) enum Start {
    New(Vec<Prepared>),
    /// From any one stage of each test.
    Resume(Vec<u64>),
}

/// A revision, and the number of its test or the reason why it has none.
struct Queued {
    revision: String,
    run: Result<u64, String>,
}

/// For `--detach`.
pub(super) async fn leave_queued(globals: &Globals, prepared: Vec<Prepared>) -> Result<()> {
    for stage in prepared.iter().flat_map(|prepared| prepared.stages.iter().flatten()) {
        remark(format!("{}: seed {}", stage.run.name, stage.run.seed));
    }
    let queued = Session::ask(globals, async |session: &mut Session| submit(session, prepared).await).await?;
    let runs = runs_of(&queued);
    if !runs.is_empty() {
        tell_how_to_go_on(globals, "test", &runs)?;
    }
    let entry = |Queued { revision, run }: &Queued| match run {
        Ok(run) => {
            (json!({ "revision": revision, "run": run, "runs": [run] }), format!("queued run {run}: {revision}\n"))
        }
        Err(why) => {
            let outcome = Outcome { revision: revision.clone(), test: Err(why.clone()) };
            (outcome.to_json(), format!("not queued: {revision}\n"))
        }
    };
    let (tests, lines): (Vec<Value>, String) = queued.iter().map(entry).unzip();
    emit(globals, &json!({ "tests": tests, "runs": runs }), |_| lines)?;
    if runs.is_empty() { Err(nothing_was_tested()) } else { Ok(()) }
}

pub(super) async fn play(globals: &Globals, start: Start, worker: &WorkerOptions, exit_status: bool) -> Result<()> {
    let play = async |session: &mut Session| {
        let signals = Signals::listen()?;
        let queued = match start {
            Start::New(prepared) => submit(session, prepared).await?,
            Start::Resume(runs) => resume(session, &runs).await?,
        };
        let played = foreground::run_families(session, globals, &runs_of(&queued), worker, &signals).await?;
        let mut tests = played.into_iter().map(Test::new);
        let outcome = |Queued { revision, run }| {
            let test = run.and_then(|run| tests.next().flatten().ok_or(format!("run {run} has been deleted")));
            Outcome { revision, test }
        };
        Ok(queued.into_iter().map(outcome).collect::<Vec<_>>())
    };
    let outcomes = Session::with(globals, Purpose::play(), play).await?;
    report::emit_all(globals, &outcomes)?;

    let tests: Vec<&Test> = outcomes.iter().flat_map(|outcome| &outcome.test).collect();
    foreground::require_end_of_tests(globals, &tests)?;
    match outcomes.iter().map(Outcome::verdict).min() {
        Some(worst) if exit_status => foreground::require_pass(worst),
        _ if outcomes.iter().all(|outcome| outcome.reason().is_some()) => Err(nothing_was_tested()),
        _ => Ok(()),
    }
}

/// The coordinator may refuse one and take the others, as when its commits have had every opening of the book.
async fn submit(session: &mut Session, prepared: Vec<Prepared>) -> Result<Vec<Queued>> {
    let mut queued = Vec::new();
    for Prepared { revision, stages } in prepared {
        let run = match stages {
            Ok(stages) => match FamilyStart::New(stages, Succession::Stages).queue(session).await {
                Err(refusal) if refusal.is::<BadInput>() => {
                    warn(&[format!("{revision} is left out: {refusal}")]);
                    Err(refusal.to_string())
                }
                run => Ok(run?),
            },
            Err(why) => Err(why),
        };
        queued.push(Queued { revision, run });
    }
    Ok(queued)
}

async fn resume(session: &mut Session, runs: &[u64]) -> Result<Vec<Queued>> {
    // A wrong number must show before any test is resumed.
    let mut revisions = Vec::new();
    for &run in runs {
        revisions.push(session.run(run).await?.players[0].name.clone());
    }
    let mut queued: Vec<Queued> = Vec::new();
    for (&run, revision) in runs.iter().zip(revisions) {
        let run = Ok(FamilyStart::Resume(run).queue(session).await?);
        if queued.iter().all(|earlier| earlier.run != run) {
            queued.push(Queued { revision, run });
        }
    }
    Ok(queued)
}

fn runs_of(queued: &[Queued]) -> Vec<u64> {
    queued.iter().flat_map(|queued| queued.run.as_ref().copied()).collect()
}

fn nothing_was_tested() -> anyhow::Error {
    Unfinished("no revision could be tested".to_owned()).into()
}
