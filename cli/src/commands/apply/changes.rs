//! What a tune's values change in some files, before anything is written.

use std::fmt::Write as _;

use anyhow::Result;
use opposition_apply::{Placement, SourceEdits, SourceFile};
use opposition_spec::project::with_new_starts;
use serde::Serialize;

use super::Tuned;
use crate::failure::Unfinished;
use crate::output::remark;
use crate::render;

/// The names of the parameters, by what became of them.
#[derive(Default, Serialize)]
pub(super) struct Applied<'a> {
    pub changed: Vec<&'a str>,
    unchanged: Vec<&'a str>,
    not_found: Vec<&'a str>,
    ambiguous: Vec<&'a str>,
}

pub(super) struct Changes<'a> {
    tuned: &'a Tuned,
    pub applied: Applied<'a>,
    /// Each file as it is, and its new contents.
    pub files: Vec<(SourceFile, Vec<u8>)>,
    /// A line for each change, and for each value that is left out.
    lines: String,
}

impl<'a> Changes<'a> {
    pub(super) fn find(tuned: &'a Tuned, sources: Vec<SourceFile>) -> Result<Self> {
        let edits = SourceEdits::find(&sources, &tuned.values());
        let mut files = Vec::new();
        for (index, source) in sources.into_iter().enumerate().filter(|&(index, _)| edits.changes_file(index)) {
            let mut edited = Vec::new();
            edits.write_edited(index, &source, &mut edited)?;
            files.push((source, edited));
        }
        let mut applied = Applied::default();
        let (mut changes, mut left_alone) = (String::new(), String::new());
        for (parameter, placement) in tuned.status.parameters().iter().zip(&edits.0) {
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
        Ok(Self { tuned, applied, files, lines: changes + &left_alone })
    }

    /// Has the next tune start from the values that the source gets.
    pub(super) fn move_starts(&mut self, file: SourceFile) {
        let Applied { changed, unchanged, .. } = &self.applied;
        let is_placed = |name: &str| changed.contains(&name) || unchanged.contains(&name);
        let placed: Vec<_> = self.tuned.status.parameters().iter().filter(|it| is_placed(&it.name)).collect();
        match with_new_starts(&file.path, &file.bytes, &placed) {
            Ok(moved) if moved == file.bytes => {}
            Ok(moved) => {
                let _ = writeln!(self.lines, "{}: the values become the starts", file.path.display());
                self.files.push((file, moved));
            }
            Err(why) => remark(format!("warning: the parameter file keeps its old starts: {why}")),
        }
    }

    pub(super) fn left_out(&self) -> usize {
        self.applied.not_found.len() + self.applied.ambiguous.len()
    }

    pub(super) fn describe(&self, are_written: bool) -> String {
        let changed = render::count(self.applied.changed.len() as u64, "value");
        format!("{}{changed} {}\n", self.lines, if are_written { "changed" } else { "would change" })
    }

    /// `sequel` ends the message.
    pub(super) fn require_whole(&self, sequel: &str) -> Result<()> {
        match self.left_out() {
            0 => Ok(()),
            left_out => {
                let left_out = render::count(left_out as u64, "value");
                Err(Unfinished(format!("error: {left_out} not placed{sequel}")).into())
            }
        }
    }
}
