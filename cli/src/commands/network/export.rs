//! `data export`.

use std::fmt::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use opposition_trainer::evaluator::DataFile;
use serde_json::json;

use crate::failure::bad_input;
use crate::globals::Globals;
use crate::out_file::{OutFile, must_not_replace};
use crate::output::{emit, print_part, remark};
use crate::render;

#[derive(Args)]
pub(crate) struct ExportArgs {
    /// Files that `data label` or `data generate` has made
    #[arg(required = true, value_name = "FILE")]
    inputs: Vec<PathBuf>,
    /// [default: standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Leave out the positions that no game went through, which have no result
    #[arg(long)]
    only_with_results: bool,
}

pub(crate) fn export(globals: &Globals, args: &ExportArgs) -> Result<()> {
    let files = args.inputs.iter().map(|path| DataFile::open(path)).collect::<Result<Vec<_>, _>>()?;
    let Some(path) = &args.out else {
        if globals.json {
            return Err(bad_input("the records are not JSON; with --json, name a file for them with --out"));
        }
        return write_records(&files, args.only_with_results, print_part).map(drop);
    };
    must_not_replace(path, args.inputs.iter().map(PathBuf::as_path))?;
    let file = OutFile::check(path)?;
    let mut writer = file.open()?;
    let records = write_records(&files, args.only_with_results, |lines| writer.append(lines))?;
    writer.finish().context("the export is not complete")?;
    let name = path.display().to_string();
    emit(globals, &json!({ "file": name, "records": records }), |_| {
        format!("wrote {} to {name}\n", render::count(records, "record"))
    })
}

/// Passes the lines to `write`, many at a time, and returns their count.
fn write_records(
    files: &[DataFile],
    only_with_results: bool,
    mut write: impl FnMut(&str) -> Result<()>,
) -> Result<u64> {
    const BUFFER_BYTES: usize = 1 << 16;
    let mut lines = String::new();
    let mut count = 0;
    let mut has_warned = false;
    for record in files.iter().flat_map(DataFile::iter) {
        let record = record?;
        if record.outcome.is_none() && only_with_results {
            continue;
        }
        if record.outcome.is_none() && !has_warned {
            has_warned = true;
            remark(
                "warning: some positions have no result, so their lines have two fields; \
                 --only-with-results leaves them out",
            );
        }
        writeln!(lines, "{record}")?;
        count += 1;
        if lines.len() >= BUFFER_BYTES {
            write(&std::mem::take(&mut lines))?;
        }
    }
    write(&lines)?;
    Ok(count)
}
