//! `test`: a revision of the project's engine against its base, stage by stage.

use std::path::Path;

use anyhow::Result;
use clap::Args;
use opposition_model::status::{Status, Test};
use opposition_spec::export::test_block;
use opposition_spec::project::{Audience, Base};
use opposition_spec::{Draft, SideSettings};
use serde_json::{Value, json};

use super::submit::{audience_when_queued, queue_family};
use crate::failure::bad_input;
use crate::foreground::{self, FamilyStart};
use crate::globals::Globals;
use crate::output::{emit, remark, warn};
use crate::render;
use crate::resolve::{audience, current_project, resolve_all};
use crate::run_options::{RunOptions, SideOptions};
use crate::session::{Purpose, Session, Succession};
use crate::worker_options::WorkerOptions;

const EXAMPLES: &str =
    "It needs opposition.toml, which `opposition init --project` writes. Run options hold for every stage.

Examples:
  opposition test
  opposition test simplify-qsearch --stages stc --sprt=-5,0
  opposition test --net new.nnue
  opposition test --base v1.0 --stages ltc --sprt none --games 2000
  opposition test --coordinator HOST:7171 --token-file author.token --detach";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct TestArgs {
    #[command(flatten)]
    choice: Choice,
    /// Follow or carry on the test that this run is a stage of
    #[arg(long, value_name = "RUN", conflicts_with_all = ["Choice", "SideOptions", "detach"])]
    resume: Option<u64>,
    /// Queue it for a fleet or for `opposition worker`, and return
    #[arg(long)]
    detach: bool,
    /// Exit with 3 if the verdict is H0, and with 4 if it is undecided
    #[arg(long, conflicts_with = "detach")]
    exit_status: bool,
    #[command(flatten)]
    sides: SideOptions,
    #[command(flatten)]
    worker: WorkerOptions,
    #[command(flatten)]
    options: RunOptions,
}

/// What is tested, against what, and by which stages.
#[derive(Args)]
struct Choice {
    /// A branch, tag or commit [default: the one that is checked out]
    #[arg(value_name = "REV")]
    revision: Option<String>,
    /// Its opponent [default: the commit at which it left the base branch]
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// The branch that it is to be merged into [default: the project's base]
    #[arg(long, value_name = "BRANCH", conflicts_with = "base")]
    base_branch: Option<String>,
    /// Each is played if the one before it has passed [default: the project's stages]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    stages: Vec<String>,
    /// The nodes of its bench, in place of its commit message's; 0 takes any
    #[arg(long, value_name = "NODES")]
    bench: Option<u64>,
    /// The same for the base
    #[arg(long, value_name = "NODES")]
    base_bench: Option<u64>,
}

pub(crate) async fn test(globals: &Globals, args: TestArgs) -> Result<()> {
    let TestArgs { choice, resume, detach, exit_status, sides, worker, options } = args;
    let start = match resume {
        Some(_) if options != RunOptions::default() => {
            return Err(bad_input("a test keeps its stages as they are; leave out the run options, or use `rerun`"));
        }
        Some(run) => FamilyStart::Resume(run),
        None => {
            let audience = if detach { audience_when_queued(globals)? } else { audience(globals)? };
            let drafts = drafts(&choice, &sides.into_settings()?, audience, &options)?;
            let stages = resolve_all(globals, drafts, &worker)?;
            if detach {
                return queue_family(globals, &stages, Succession::Stages).await;
            }
            FamilyStart::New(stages, Succession::Stages)
        }
    };
    let play = async |session: &mut Session| foreground::run_family(session, globals, start, &worker).await;
    let stages = Session::with(globals, Purpose::play(), play).await?;

    let test = Test::new(stages).expect("a test has a stage");
    let block = test_block(test.stages());
    let stages: Value = test.stages().iter().map(Status::to_json).collect();
    let result = json!({ "verdict": test.verdict(), "stages": stages, "block": block });
    emit(globals, &result, |_| render::test(&test, &block))?;
    if let Some(stage) = test.unended_stage() {
        foreground::require_end_of(globals, stage, "test")?;
    }
    if exit_status { foreground::require_pass(test.verdict()) } else { Ok(()) }
}

fn drafts(choice: &Choice, sides: &[SideSettings; 2], audience: Audience, options: &RunOptions) -> Result<Vec<Draft>> {
    let project = current_project()?;
    if choice.revision.is_none() {
        let inputs = [&options.basic.book, &sides[0].network, &sides[1].network];
        let inputs: Vec<&Path> = inputs.into_iter().filter_map(Option::as_deref).collect();
        project.require_committed(&inputs, ", or say `opposition test HEAD`")?;
    }
    let base = choice.base.as_deref().map_or(Base::ForkPoint(choice.base_branch.as_deref()), Base::Exactly);
    let revision = choice.revision.as_deref();
    let mut revisions = match project.revisions(revision, base, audience) {
        Err(error) if error.is_for_lack_of_a_change() && sides[0] != sides[1] => {
            project.revisions(revision, Base::Exactly(revision.unwrap_or("HEAD")), audience)?
        }
        found => found?,
    };
    warn(&revisions.warnings);
    revisions.fork.iter().for_each(|fork| remark(fork.to_string()));
    let benches = [(&mut revisions.candidate, choice.bench), (&mut revisions.base, choice.base_bench)];
    for ((revision, bench), side) in benches.into_iter().zip(sides) {
        // A commit's message has the bench of its own network.
        revision.commit.bench = bench.or(revision.commit.bench.filter(|_| side.network.is_none()));
    }
    let mut drafts = project.test(&revisions, &choice.stages)?;
    for (draft, stage) in drafts.iter_mut().zip(0..) {
        // With one seed, all stages would generate the same openings.
        let mut options = options.clone();
        options.basic.seed = options.basic.seed.map(|seed| seed.wrapping_add(stage));
        draft.set_sides(sides);
        options.apply(draft)?;
    }
    Ok(drafts)
}
