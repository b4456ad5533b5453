//! `policy test` and `policy compare`.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;
use clap::Args;
use opposition_trainer::policy::{self, Hits, Method};

use super::{FilterOptions, NetOption, percent, warn_of_broken_games};
use crate::globals::{Globals, thread_count, threads_or_all};
use crate::output::emit;
use crate::render;

#[derive(Args)]
pub(crate) struct TestArgs {
    /// Games in PGN: plain, gzip or zstd
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    net: NetOption,
    /// [default: every core]
    #[arg(long, value_name = "N", value_parser = thread_count())]
    threads: Option<u16>,
    #[command(flatten)]
    filter: FilterOptions,
}

#[derive(Args)]
pub(crate) struct CompareArgs {
    /// Games in PGN that the network has not learnt
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// How many positions that it gets wrong to teach
    #[arg(long, value_name = "N", default_value_t = 200, value_parser = clap::value_parser!(u16).range(1..))]
    lessons: u16,
    #[command(flatten)]
    net: NetOption,
}

pub(crate) fn test(globals: &Globals, args: &TestArgs) -> Result<()> {
    let (network, started) = (args.net.load()?, Instant::now());
    let report = policy::test(&network, &args.files, &args.filter.filter(), threads_or_all(args.threads))?;
    warn_of_broken_games(&report.reading);
    let mut object = serde_json::to_value(&report)?;
    object["seconds"] = started.elapsed().as_secs_f64().into();
    emit(globals, &object, |_| {
        let rows = [
            ("predictor", report.accuracy.all),
            ("  after ply 20", report.accuracy.after_ply_20),
            ("most frequent move", report.baseline.all),
            ("  after ply 20", report.baseline.after_ply_20),
        ];
        let cells = |(name, hits): (&str, Hits)| {
            vec![name.to_owned(), hits.positions.to_string(), percent(hits.top1()), percent(hits.top3())]
        };
        let table = render::table(&["", "positions", "top 1", "top 3"], &rows.map(cells));
        format!("{table}\ngames: {}; illegal predictions: {}\n", report.reading.games, report.illegal)
    })
}

pub(crate) fn compare(globals: &Globals, args: &CompareArgs) -> Result<()> {
    let comparison = policy::compare(&*args.net.load()?, &args.files, args.lessons.into())?;
    emit(globals, &comparison, |comparison| {
        let cells = |(name, method): (&str, &Method)| {
            vec![
                name.to_owned(),
                format!("{} of {}", method.learnt, comparison.lessons),
                format!("{:.3}%", method.mean_changed * 100.0),
                format!("{:.3}%", method.most_changed * 100.0),
                format!("{:.2} s", method.most_seconds),
            ]
        };
        let rows = [("genetic correction", &comparison.genetic), ("gradient steps", &comparison.gradient)].map(cells);
        let table = render::table(&["", "learnt", "mean changed", "most changed", "slowest"], &rows);
        format!(
            "{table}\nchanged: the share of {} other positions whose top move a lesson changes\n",
            comparison.others
        )
    })
}
