//! `apply`: writes a tune's values into the engine's source.

use std::fmt::Write as _;
use std::io::Write as _;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use opposition_apply::{Placement, SourceEdits, SourceFile, TunedValue};
use opposition_model::status::{Outcome, ParameterStatus};
use serde::Serialize;

use super::export::tune_status;
use crate::failure::{Unfinished, bad_input};
use crate::globals::Globals;
use crate::out_file::OutFile;
use crate::output::{emit, remark};
use crate::render;

const MAX_SOURCE_BYTES: u64 = 64 << 20;

#[derive(Args)]
#[command(after_help = "Example:\n  opposition apply 7 src/search.c src/tunables.h --dry-run")]
pub(crate) struct ApplyArgs {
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
    /// Write values that were shown to lose
    #[arg(long)]
    force: bool,
}

/// The names of the parameters, by what became of them.
#[derive(Default, Serialize)]
struct Applied<'a> {
    changed: Vec<&'a str>,
    unchanged: Vec<&'a str>,
    not_found: Vec<&'a str>,
    ambiguous: Vec<&'a str>,
}

pub(crate) async fn apply(
    globals: &Globals,
    ApplyArgs { run, mut files, dry_run, at, force }: ApplyArgs,
) -> Result<()> {
    let status = tune_status(globals, run, at).await?;
    let conclusion = status.conclusion();
    if conclusion.outcome != Outcome::Gain {
        if conclusion.outcome == Outcome::Loss && !(force || dry_run) {
            return Err(bad_input(format!("{}; to write them all the same, give --force", conclusion.sentence)));
        }
        remark(format!("warning: {}", conclusion.sentence));
    }
    // A file that is named twice would seem to define everything twice.
    let mut seen = std::collections::HashSet::new();
    files.retain(|file| seen.insert(file.canonicalize().unwrap_or_else(|_| file.clone())));
    let sources: Vec<SourceFile> = files.into_iter().map(read_source).collect::<Result<_>>()?;
    let values: Vec<_> = status.parameters().iter().map(TunedValue::new).collect();
    let edits = SourceEdits::find(&sources, &values);
    if !dry_run {
        write_all(&sources, &edits)?;
    }

    let (applied, mut text) = describe(status.parameters(), &edits);
    let changed = render::count(applied.changed.len() as u64, "value");
    let _ = writeln!(text, "{changed} {}", if dry_run { "would change" } else { "changed" });
    emit(globals, &applied, |_| text)?;
    match applied.not_found.len() + applied.ambiguous.len() {
        0 => Ok(()),
        left_out => {
            let left_out = render::count(left_out as u64, "value");
            Err(Unfinished(format!("error: {left_out} not placed; name further files, or edit by hand")).into())
        }
    }
}

fn read_source(path: PathBuf) -> Result<SourceFile> {
    let refuse = |why: String| bad_input(format!("{}: {why}; name a source file", path.display()));
    let metadata = path.metadata().map_err(|error| refuse(error.to_string()))?;
    if !metadata.is_file() {
        return Err(refuse("this is not a plain file".into()));
    }
    if metadata.len() > MAX_SOURCE_BYTES {
        return Err(refuse(format!("it is over {} MiB", MAX_SOURCE_BYTES >> 20)));
    }
    let bytes = std::fs::read(&path).map_err(|error| refuse(error.to_string()))?;
    Ok(SourceFile { path, bytes })
}

/// No file is replaced until all the new ones are written, and if one cannot be, the others are put back.
fn write_all(sources: &[SourceFile], edits: &SourceEdits) -> Result<()> {
    let changed = sources.iter().enumerate().filter(|&(index, _)| edits.changes_file(index));
    let changed: Vec<_> =
        changed.map(|(index, source)| Ok((index, source, writable(&source.path)?))).collect::<Result<_>>()?;
    let mut writers = Vec::new();
    for (index, source, file) in &changed {
        let mut writer = file.open()?;
        let written = edits.write_edited(*index, source, writer.file());
        written.with_context(|| format!("cannot write {}", source.path.display()))?;
        writers.push(writer);
    }
    for (replaced, writer) in writers.into_iter().enumerate() {
        if let Err(error) = writer.finish() {
            let put_back = changed[..=replaced].iter().try_for_each(|(_, source, file)| put_back(source, file));
            return Err(if put_back.is_ok() { error } else { error.context("some files may have changed") });
        }
    }
    Ok(())
}

/// A rename would replace even a file that is protected.
fn writable(path: &Path) -> Result<OutFile> {
    let opened = std::fs::File::options().write(true).open(path).and_then(|file| file.metadata());
    if !opened.is_ok_and(|metadata| !metadata.permissions().readonly()) {
        return Err(bad_input(format!("{} is read-only, so no file is changed; make it writable", path.display())));
    }
    OutFile::check(path)
}

fn put_back(source: &SourceFile, file: &OutFile) -> Result<()> {
    if std::fs::read(&source.path)? == source.bytes {
        return Ok(());
    }
    let mut writer = file.open()?;
    writer.file().write_all(&source.bytes)?;
    writer.finish()
}

fn describe<'a>(parameters: &'a [ParameterStatus], edits: &SourceEdits) -> (Applied<'a>, String) {
    let mut applied = Applied::default();
    let (mut changes, mut left_alone) = (String::new(), String::new());
    for (parameter, placement) in parameters.iter().zip(&edits.0) {
        let (name, value) = (parameter.name.as_str(), parameter.value_text());
        match placement {
            Placement::Changed(edit) => {
                let _ = writeln!(changes, "{}: {name} {} -> {}", edit.place, edit.old, edit.new);
                applied.changed.push(name);
            }
            Placement::Unchanged => applied.unchanged.push(name),
            Placement::Ambiguous(why) => {
                let _ = writeln!(left_alone, "left alone: {name}, which should be {value}: {why}");
                applied.ambiguous.push(name);
            }
            Placement::NotFound => {
                let _ = writeln!(left_alone, "not found: {name}, which should be {value}");
                applied.not_found.push(name);
            }
        }
    }
    (applied, changes + &left_alone)
}
