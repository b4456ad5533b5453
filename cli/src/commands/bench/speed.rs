//! `bench speed`: the speed of a revision of the project's engine over its base's.

use std::sync::atomic::AtomicBool;

use anyhow::Result;
use clap::Args;
use opposition_bench::speed::{Comparison, USUAL_ROUNDS, Verdict, compare};
use opposition_play::Cache;
use opposition_play::git::build_commit;
use opposition_spec::project::{Audience, Base, Revision};
use serde::Serialize;

use crate::failure::bad_input;
use crate::globals::Globals;
use crate::output::{emit, remark, warn};
use crate::resolve::{announce_build, current_project};

#[derive(Args)]
#[command(after_help = "Example:\n  opposition bench speed faster-movegen")]
pub(crate) struct SpeedArgs {
    /// A branch, tag or commit [default: the one that is checked out]
    #[arg(value_name = "REV")]
    revision: Option<String>,
    /// What it is compared with [default: the commit at which it left the base branch]
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// The benches of each side. Four times as many halve the interval.
    #[arg(long, value_name = "N", default_value_t = USUAL_ROUNDS, value_parser = clap::value_parser!(u32).range(2..))]
    rounds: u32,
}

#[derive(Serialize)]
struct SpeedReport {
    /// The candidate and the base.
    engines: [Side; 2],
    #[serde(flatten)]
    comparison: Comparison,
}

#[derive(Serialize)]
struct Side {
    name: String,
    commit: String,
    bench: Option<u64>,
}

pub(crate) fn run(globals: &Globals, args: &SpeedArgs) -> Result<()> {
    let project = current_project()?;
    if args.revision.is_none() {
        project.require_committed(&[], ", or say `opposition bench speed HEAD`")?;
    }
    let base = args.base.as_deref().map_or(Base::ForkPoint(None), Base::Exactly);
    let revisions = project.revisions(args.revision.as_deref(), base, Audience::ThisMachine)?;
    warn(&revisions.warnings);
    revisions.fork.iter().for_each(remark);

    let cache = Cache::open(&globals.cache_folder()?)?.announcing_builds(announce_build);
    let build = |revision: &Revision| {
        let (source, network) = revision.source(&revisions.url);
        build_commit(&source, network, &cache, &AtomicBool::new(false)).map_err(|error| bad_input(error.to_string()))
    };
    let sides = [&revisions.candidate, &revisions.base];
    let ((candidate, _held_candidate), (base, _held_base)) = (build(sides[0])?, build(sides[1])?);
    let builds = [candidate, base];

    remark(format!("running {} benches of each, in turns", args.rounds));
    let comparison = compare(args.rounds, |side| builds[side].measure_speed(sides[side].args(), &sides[side].name));
    let comparison = comparison.map_err(|error| bad_input(error.to_string()))?;
    let engines = [0, 1].map(|side| Side {
        name: sides[side].name.clone(),
        commit: sides[side].commit.id.clone(),
        bench: builds[side].bench,
    });
    emit(globals, &SpeedReport { engines, comparison }, for_people)
}

fn for_people(SpeedReport { engines, comparison }: &SpeedReport) -> String {
    let mut text = String::new();
    for (Side { name, commit, bench }, nps) in engines.iter().zip(comparison.nps) {
        let bench = bench.map_or_else(|| "varies".to_owned(), |nodes| nodes.to_string());
        text += &format!("{name}: {commit:.10}, bench {bench}, {nps:.0} nps\n");
    }
    let [candidate, base] = engines;
    if candidate.bench != base.bench {
        text += "they search other nodes, so only `opposition test` can say which plays better\n";
    }
    let relation = match comparison.verdict {
        Verdict::Faster => "faster than",
        Verdict::Slower => "slower than",
        Verdict::Equal => "not measurably faster or slower than",
    };
    let Comparison { speedup_percent, interval_percent: [low, high], .. } = comparison;
    let (candidate, base) = (&candidate.name, &base.name);
    text + &format!("{candidate} is {relation} {base}: {speedup_percent:+.2}% (95%: {low:+.2}% to {high:+.2}%)\n")
}
