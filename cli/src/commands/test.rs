//! `test`: revisions of the project's engine against their bases, stage by stage.

mod prepare;
mod report;
mod several;

use anyhow::Result;
use clap::Args;
use opposition_model::KindName;
use opposition_model::status::Test;
use opposition_spec::project::is_pattern;
use prepare::Preparer;
use several::Start;

use super::each::{self, EachArgs, each};
use super::submit::{audience_when_queued, queue_family};
use crate::failure::bad_input;
use crate::foreground::{self, FamilyStart};
use crate::globals::Globals;
use crate::resolve::{audience, current_project};
use crate::run_options::{RunOptions, SideOptions};
use crate::session::{Purpose, Session, Succession};
use crate::worker_options::WorkerOptions;

const EXAMPLES: &str =
    "It needs opposition.toml, which `opposition init --project` writes. Run options hold for every stage.

Examples:
  opposition test
  opposition test 'idea/*'
  opposition test simplify-qsearch --stages stc --sprt=-5,0
  opposition test --net new.nnue
  opposition test --base v1.0 --stages ltc --sprt none --games 2000
  opposition test --each v1.0..main --games 20000
  opposition test --coordinator HOST:7171 --token-file author.token --detach";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct TestArgs {
    #[command(flatten)]
    choice: Choice,
    /// Follow or carry on the tests that these runs are stages of
    #[arg(long, value_name = "RUN", num_args = 1.., conflicts_with_all = ["Choice", "SideOptions", "detach"])]
    resume: Vec<u64>,
    /// Queue it for a fleet or for `opposition worker`, and return
    #[arg(long)]
    detach: bool,
    /// Exit with 3 if any verdict is H0, or else with 4 if any is undecided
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
    /// Branches, tags, commits, or patterns such as 'idea/*' [default: the one that is checked out]
    #[arg(value_name = "REV")]
    revisions: Vec<String>,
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
    /// Share no games with other tests. Only then does --seed repeat a test
    #[arg(long)]
    alone: bool,
    /// Measure what each commit of a range is worth, from one set of games [default: 20000 games, by the first stage]
    #[arg(long, value_name = "A..B")]
    #[arg(conflicts_with_all = ["revisions", "base", "base_branch", "SideOptions", "exit_status", "alone"])]
    each: Option<String>,
}

impl Choice {
    /// A pattern counts as several whatever it matches, so that a script knows which JSON to expect.
    fn has_several(&self) -> bool {
        self.revisions.len() > 1 || self.revisions.iter().any(|revision| is_pattern(revision))
    }
}

pub(crate) async fn test(globals: &Globals, args: TestArgs) -> Result<()> {
    let TestArgs { choice, resume, detach, exit_status, sides, worker, options } = args;
    if let Some(range) = &choice.each {
        let (stages, benches) = (&choice.stages, [choice.bench, choice.base_bench]);
        return each(globals, EachArgs { range, stages, benches, detach, worker: &worker, options: &options }).await;
    }
    if !resume.is_empty() {
        if options != RunOptions::default() {
            return Err(bad_input("a test keeps its stages as they are; leave out the run options, or use `rerun`"));
        }
        return match resume[..] {
            [run] => play_one(globals, FamilyStart::Resume(run), &worker, exit_status).await,
            _ => several::play(globals, Start::Resume(resume), &worker, exit_status).await,
        };
    }
    let preparer = Preparer {
        audience: if detach { audience_when_queued(globals)? } else { audience(globals)? },
        sides: sides.into_settings()?,
        project: &current_project()?,
        choice: &choice,
        options: &options,
        worker: &worker,
        globals,
    };
    match (choice.has_several(), detach) {
        (true, true) => several::leave_queued(globals, preparer.several()?).await,
        (true, false) => several::play(globals, Start::New(preparer.several()?), &worker, exit_status).await,
        (false, true) => queue_family(globals, &preparer.one()?, Succession::Stages).await,
        (false, false) => {
            play_one(globals, FamilyStart::New(preparer.one()?, Succession::Stages), &worker, exit_status).await
        }
    }
}

async fn play_one(globals: &Globals, start: FamilyStart, worker: &WorkerOptions, exit_status: bool) -> Result<()> {
    let play = async |session: &mut Session| foreground::run_family(session, globals, start, worker).await;
    let stages = Session::with(globals, Purpose::play(), play).await?;
    if stages[0].kind == KindName::Parts {
        return each::report(globals, &stages[0]);
    }

    let test = Test::new(stages).expect("a test has a stage");
    report::emit_one(globals, &test)?;
    if let Some(stage) = test.unended_stage() {
        foreground::require_end_of(globals, stage, "test")?;
    }
    if exit_status { foreground::require_pass(test.verdict()) } else { Ok(()) }
}
