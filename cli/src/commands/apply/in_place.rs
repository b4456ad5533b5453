//! Writes the values into the author's own files.

use std::io::Write as _;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use opposition_apply::SourceFile;
use opposition_spec::project::Project;

use super::changes::Changes;
use super::{ApplyArgs, Tuned, sources};
use crate::failure::bad_input;
use crate::globals::Globals;
use crate::out_file::OutFile;
use crate::output::emit;

pub(super) fn apply(globals: &Globals, args: &ApplyArgs, tuned: &Tuned) -> Result<()> {
    let changes = if args.paths.is_empty() {
        in_the_repository(tuned)?
    } else {
        Changes::find(tuned, sources::named(&args.paths)?)?
    };
    if !args.dry_run {
        write_all(&changes.files)?;
    }
    emit(globals, &changes.applied, |_| changes.describe(!args.dry_run))?;
    changes.require_whole("; name the files that define them, or edit by hand")
}

/// To the tracked sources, and to the project's parameter file if that is tracked.
fn in_the_repository(tuned: &Tuned) -> Result<Changes<'_>> {
    let tracked = sources::tracked_files()?;
    let project = Project::find(&std::env::current_dir()?)?;
    let wanted = project.as_ref().and_then(Project::parameter_file).and_then(|file| file.canonicalize().ok());
    let is_wanted = |file: &&PathBuf| wanted.is_some() && file.canonicalize().ok() == wanted;
    let parameter_file = tracked.iter().find(is_wanted).cloned();

    let mut changes = Changes::find(tuned, sources::among(tracked)?)?;
    if let Some(file) = parameter_file {
        changes.move_starts(sources::read(file)?);
    }
    Ok(changes)
}

/// No file is replaced until all the new ones are written, and if one cannot be, the others are put back.
fn write_all(files: &[(SourceFile, Vec<u8>)]) -> Result<()> {
    let targets: Vec<OutFile> = files.iter().map(|(source, _)| writable(&source.path)).collect::<Result<_>>()?;
    let mut writers = Vec::new();
    for ((source, edited), target) in files.iter().zip(&targets) {
        let mut writer = target.open()?;
        writer.file().write_all(edited).with_context(|| format!("cannot write {}", source.path.display()))?;
        writers.push(writer);
    }
    for (replaced, writer) in writers.into_iter().enumerate() {
        if let Err(error) = writer.finish() {
            let mut touched = files[..=replaced].iter().zip(&targets);
            let put_back = touched.try_for_each(|((source, _), target)| put_back(source, target));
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
