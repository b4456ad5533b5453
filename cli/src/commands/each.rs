//! `test --each`: what each commit of a range is worth, from one set of games.

use std::path::Path;

use anyhow::Result;
use opposition_model::stats::{Z_95, nelo_deviation};
use opposition_model::status::Status;
use opposition_model::{Git, PartInfo, Run};
use opposition_play::Cache;
use opposition_play::git::build_in;
use opposition_spec::Resolved;

use super::submit::{audience_when_queued, queue};
use crate::failure::bad_input;
use crate::foreground::{self, Start, ignore_progress};
use crate::globals::{Globals, threads_or_all};
use crate::output::{emit_status, remark, warn};
use crate::render::count;
use crate::resolve::{announce_build, audience, current_project, resolve};
use crate::run_options::RunOptions;
use crate::session::{Purpose, Session};
use crate::worker_options::WorkerOptions;

pub(super) struct EachArgs<'a> {
    pub range: &'a str,
    pub stages: &'a [String],
    /// Of the range's end and of its start, in place of their messages'.
    pub benches: [Option<u64>; 2],
    pub detach: bool,
    pub worker: &'a WorkerOptions,
    pub options: &'a RunOptions,
}

pub(super) async fn each(globals: &Globals, args: EachArgs<'_>) -> Result<()> {
    let resolved = prepare(globals, &args)?;
    describe(&resolved.run).into_iter().for_each(remark);
    if args.detach {
        return queue(globals, &resolved).await;
    }
    let start = Start::New(resolved.into());
    let play =
        async |session: &mut Session| foreground::run(session, globals, start, args.worker, ignore_progress).await;
    report(globals, &Session::with(globals, Purpose::play(), play).await?)
}

pub(super) fn report(globals: &Globals, status: &Status) -> Result<()> {
    emit_status(globals, status)?;
    foreground::require_end(globals, status)
}

fn prepare(globals: &Globals, args: &EachArgs) -> Result<Resolved> {
    if args.stages.len() > 1 {
        return Err(bad_input("--each plays one set of games; name one stage, whose settings it takes"));
    }
    let project = current_project()?;
    let audience = if args.detach { audience_when_queued(globals)? } else { audience(globals)? };
    let mut range = project.range(args.range, audience)?;
    warn(&range.ends.warnings);
    range.remarks.iter().for_each(remark);
    for (end, bench) in [&mut range.ends.candidate, &mut range.ends.base].into_iter().zip(args.benches) {
        end.commit.bench = bench.or(end.commit.bench);
    }
    let mut draft = project.each(&range, args.stages.first())?;
    args.options.clone().apply(&mut draft)?;

    let builds_here = !draft.skip_preflight;
    let mut resolved = resolve(globals, draft, args.worker)?;
    if builds_here {
        let cache = Cache::open(&globals.cache_folder()?)?;
        let cache = cache.building_on(threads_or_all(args.worker.threads)).announcing_builds(announce_build);
        range.build_all(&mut resolved, |names: &str, merge: &Git, network: Option<&Path>| {
            let built = build_in(merge, network, &cache);
            built.map(drop).inspect_err(|_| remark(format!("{names} does not build without other parts")))
        })?;
    }
    Ok(resolved)
}

fn describe(run: &Run) -> Vec<String> {
    let remark_on = |part: &PartInfo| {
        let commits: Vec<String> = part.commits.iter().map(|commit| format!("{commit:.10}")).collect();
        match (part.is_idle, commits.len()) {
            (true, _) => Some(format!("left out, for changing nothing: {}", commits.join(" with "))),
            (false, 2..) => Some(format!("one part, since they do not come apart: {}", commits.join(", "))),
            (false, _) => None,
        }
    };
    let error = Z_95 * nelo_deviation(run.games as f64 / 2.0);
    let promise = format!("{} measure each part to ±{error:.1} normalised Elo", count(run.games, "game"));
    run.origin.parts.iter().filter_map(remark_on).chain([promise]).collect()
}
