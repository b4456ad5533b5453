//! Makes a draft ready to submit: builds and preflight, on this machine.

use anyhow::Result;
use opposition_model::{Git, Kind, Match};
use opposition_spec::project::{self, Audience, Project};
use opposition_spec::{Draft, Machine, Resolved};

use crate::failure::bad_input;
use crate::globals::{Globals, threads_or_all};
use crate::output::{remark, warn};
use crate::render;
use crate::worker_options::WorkerOptions;

/// Who will build the engines of a command that stays to play them.
pub(crate) fn audience(globals: &Globals) -> Result<Audience> {
    let has_fleet = globals.remote()?.is_some() || globals.server().is_some();
    Ok(if has_fleet { Audience::Fleet } else { Audience::ThisMachine })
}

/// Checks a draft on this machine, and tells the user what that showed.
pub(crate) fn resolve(globals: &Globals, draft: Draft, worker: &WorkerOptions) -> Result<Resolved> {
    Ok(resolve_all(globals, vec![draft], worker)?.remove(0))
}

/// The same for several. What they share is measured and tried once.
pub(crate) fn resolve_all(globals: &Globals, drafts: Vec<Draft>, worker: &WorkerOptions) -> Result<Vec<Resolved>> {
    Resolver::new(globals, worker, &drafts)?.resolve_all(drafts)
}

pub(crate) struct Resolver {
    machine: Machine,
    threads: usize,
}

impl Resolver {
    /// `drafts` are those that it will be given.
    pub(crate) fn new<'a>(
        globals: &Globals,
        worker: &WorkerOptions,
        drafts: impl IntoIterator<Item = &'a Draft>,
    ) -> Result<Self> {
        if let Some(log) = &worker.engine_log {
            drafts.into_iter().try_for_each(|draft| crate::out_file::must_not_replace(log, draft.input_files()))?;
        }
        let threads = threads_or_all(worker.threads);
        let machine = Machine::new(globals.cache_folder()?)
            .playing_on(threads)
            .with_engine_log(worker.open_engine_log()?)
            .announcing_builds(announce_build);
        Ok(Self { machine, threads })
    }

    pub(crate) fn resolve(&self, draft: Draft) -> Result<Resolved> {
        Ok(draft.resolve_on(&self.machine)?)
    }

    pub(crate) fn tell_cost(&self, resolved: &Resolved) {
        cost_lines(resolved, self.threads).into_iter().for_each(remark);
    }

    /// It also gives the warnings of each, and tells what it will cost.
    pub(crate) fn resolve_all(&self, drafts: Vec<Draft>) -> Result<Vec<Resolved>> {
        let tell = |resolved: &Resolved| {
            warn(&resolved.warnings);
            self.tell_cost(resolved);
        };
        drafts.into_iter().map(|draft| self.resolve(draft).inspect(tell)).collect()
    }
}

pub(crate) fn announce_build(source: &Git) {
    match source.patches.len() {
        0 => remark(format!("building {:.10}", source.commit)),
        parts => remark(format!("building a merge of {}", render::count(parts as u64, "part"))),
    }
}

/// What the preflight has found, and what the run will cost on so many threads.
fn cost_lines(Resolved { run, core_seconds, .. }: &Resolved, threads: usize) -> Vec<String> {
    let time_of = |seconds: f64| render::duration(seconds / threads as f64);
    let stage = run.origin.stage.as_ref().map(|stage| format!("{stage}: ")).unwrap_or_default();
    let mut lines = Vec::new();
    if let Some(core_seconds) = *core_seconds {
        let at_most = if run.sprt().is_some() { "at most " } else { "" };
        let repeatable = if run.deterministic { "deterministic" } else { "not deterministic" };
        lines.push(format!(
            "{stage}preflight passed: games are {repeatable}; estimated time {at_most}{} on {}",
            time_of(core_seconds),
            render::count(threads as u64, "core")
        ));
    }
    if let Kind::Match(Match { sprt: Some(sprt) }) = run.kind {
        let cost_at = |elo: f64| {
            let games = sprt.forecast(elo).games.min(run.games);
            let time = core_seconds.map(|all| format!(" ({})", time_of(all * games as f64 / run.games as f64)));
            // The midpoint of two decimal fractions may have a long tail.
            let elo = elo as f32;
            format!("{}{} at {elo}", render::count(games, "game"), time.unwrap_or_default())
        };
        let [low, middle, high] = [sprt.elo0(), sprt.elo0().midpoint(sprt.elo1()), sprt.elo1()].map(cost_at);
        lines.push(format!("{stage}by the change's true Elo, expect about {low}, {middle} and {high}"));
    }
    lines
}

/// For a command that cannot do without a project file.
pub(crate) fn current_project() -> Result<Project> {
    Project::find(&std::env::current_dir()?)?.ok_or_else(|| {
        bad_input(format!(
            "there is no {} in this folder or above it; in the engine's repository, run `opposition init --project`",
            project::FILE_NAME
        ))
    })
}
