//! `apply`: writes a tune's values into the engine's source.

use std::fmt::Write as _;
use std::io::Write as _;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use opposition_spec::export::{Placement, SourceEdits};
use opposition_spec::status::{Outcome, Report};
use serde::Serialize;

use super::export::tune_report;
use crate::failure::bad_input;
use crate::globals::Globals;
use crate::out_file::OutFile;
use crate::output::{emit, remark};
use crate::render;

const MAX_SOURCE_BYTES: u64 = 64 << 20;

#[derive(Args)]
#[command(after_help = "Example:\n  opposition apply 7 src/search.c src/tunables.h --dry-run")]
pub struct ApplyArgs {
    run: u64,
    /// The source files that define the parameters
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// Show the change, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// The values as they stood after this many tuning games
    #[arg(long, value_name = "GAMES")]
    at: Option<u64>,
}

/// The names of the parameters, by what became of them.
#[derive(Default, Serialize)]
struct Applied<'a> {
    changed: Vec<&'a str>,
    unchanged: Vec<&'a str>,
    not_found: Vec<&'a str>,
    ambiguous: Vec<&'a str>,
}

pub async fn apply(globals: &Globals, ApplyArgs { run, mut files, dry_run, at }: ApplyArgs) -> Result<()> {
    // A file that is named twice would seem to define everything twice.
    let mut seen = std::collections::HashSet::new();
    files.retain(|file| seen.insert(file.canonicalize().unwrap_or_else(|_| file.clone())));
    let sources: Vec<Vec<u8>> = files.iter().map(|file| read_source(file)).collect::<Result<_>>()?;
    let report = tune_report(globals, run, at).await?;
    if let Some(conclusion) = report.findings.conclusion.as_ref().filter(|it| it.outcome != Outcome::Gain) {
        remark(format!("warning: {}", conclusion.sentence));
    }
    let mut edits = SourceEdits::find(&sources, &report.status.parameters);
    for (parameter, placement) in report.status.parameters.iter().zip(&mut edits.0) {
        if report.status.is_choice(parameter) {
            let why = "it is a choice, which no number in the source stands for with certainty".to_owned();
            *placement =
                if parameter.value == parameter.start { Placement::Unchanged } else { Placement::Ambiguous(why) };
        }
    }
    if !dry_run {
        write_all(&files, &sources, &edits)?;
    }
    let (applied, mut text) = describe(&report, &files, &edits);
    let changed = render::count(applied.changed.len() as u64, "value");
    let _ = writeln!(text, "{changed} {}", if dry_run { "would change" } else { "changed" });
    emit(globals, &applied, |_| text)
}

fn read_source(file: &Path) -> Result<Vec<u8>> {
    let unreadable = |error| bad_input(format!("cannot read {}: {error}; name a source file", file.display()));
    if file.metadata().map_err(unreadable)?.len() > MAX_SOURCE_BYTES {
        return Err(bad_input(format!(
            "{} is over {} MiB; name a source file",
            file.display(),
            MAX_SOURCE_BYTES >> 20
        )));
    }
    std::fs::read(file).map_err(unreadable)
}

/// No file is replaced until all are known to be writable.
fn write_all(files: &[PathBuf], sources: &[Vec<u8>], edits: &SourceEdits) -> Result<()> {
    let mut changes = Vec::new();
    for (index, (file, source)) in files.iter().zip(sources).enumerate() {
        if let Some(edited) = edits.edited(index, source) {
            changes.push((OutFile::check(file)?, edited));
        }
    }
    for (file, edited) in &changes {
        let mut writer = file.open()?;
        writer.file().write_all(edited)?;
        writer.finish()?;
    }
    Ok(())
}

fn describe<'a>(report: &'a Report, files: &[PathBuf], edits: &SourceEdits) -> (Applied<'a>, String) {
    let mut applied = Applied::default();
    let (mut changes, mut left_alone) = (String::new(), String::new());
    for (parameter, placement) in report.status.parameters.iter().zip(&edits.0) {
        let (name, value) = (parameter.name.as_str(), report.status.value_text(parameter));
        match placement {
            Placement::Changed(edit) => {
                let _ = writeln!(
                    changes,
                    "{}:{}: {name} {} -> {}",
                    files[edit.file].display(),
                    edit.line,
                    edit.old,
                    edit.new
                );
                applied.changed.push(name);
            }
            Placement::Unchanged => applied.unchanged.push(name),
            Placement::Ambiguous(why) => {
                let _ = writeln!(left_alone, "left alone: {name}, which should be {value}: {why}");
                applied.ambiguous.push(name);
            }
            _ => {
                let _ = writeln!(left_alone, "not found: {name}, which should be {value}");
                applied.not_found.push(name);
            }
        }
    }
    (applied, changes + &left_alone)
}
