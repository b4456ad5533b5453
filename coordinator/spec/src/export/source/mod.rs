//! Writes a tune's values into an engine's source, wherever that can be done for certain.
//!
//! A parameter is placed if its name has exactly one definition in all the files, and the number there is the tune's
//! start. A real number in the source may also be the start divided by a power of ten, or by 1,024 or its like.

mod definitions;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::ops::Range;

use definitions::{Definition, plain_name};

use crate::status::ParameterStatus;

/// What an option may multiply a real number of the source by.
const FACTORS: [f64; 10] = [1.0, 10.0, 100.0, 1e3, 1e4, 1e5, 128.0, 256.0, 1024.0, 4096.0];

/// What became of each parameter, in the order of the parameters.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SourceEdits(pub Vec<Placement>);

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Placement {
    Changed(SourceEdit),
    /// The source has the value already.
    Unchanged,
    NotFound,
    /// It is left alone, for this reason.
    Ambiguous(String),
}

/// One number that is replaced.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SourceEdit {
    /// The file's place among those that were given.
    pub file: usize,
    pub line: usize,
    pub old: String,
    pub new: String,
    bytes: Range<usize>,
}

impl SourceEdits {
    /// The files are bytes, so that their encoding and their line ends stay as they are.
    pub fn find(files: &[Vec<u8>], parameters: &[ParameterStatus]) -> Self {
        let mut by_name: HashMap<String, Vec<(usize, Definition)>> = HashMap::new();
        for (file, bytes) in files.iter().enumerate() {
            for definition in definitions::find(bytes) {
                by_name.entry(plain_name(&definition.name)).or_default().push((file, definition));
            }
        }
        let mut namesakes: HashMap<String, usize> = HashMap::new();
        for parameter in parameters {
            *namesakes.entry(plain_name(&parameter.name)).or_default() += 1;
        }
        let placement = |parameter: &ParameterStatus| {
            let name = plain_name(&parameter.name);
            let alike = by_name.get(&name).map_or(&[][..], Vec::as_slice);
            let exact: Vec<_> = alike.iter().filter(|(_, definition)| definition.name == parameter.name).collect();
            let found = if exact.is_empty() && namesakes[&name] == 1 { alike.iter().collect() } else { exact };
            match found[..] {
                [] => Placement::NotFound,
                [(file, definition)] => place(*file, definition, parameter),
                _ => Placement::Ambiguous(format!("it is defined in {} places", found.len())),
            }
        };
        Self(parameters.iter().map(placement).collect())
    }

    /// The new contents of the file at this place, or `None` if it stays as it is.
    pub fn edited(&self, file: usize, bytes: &[u8]) -> Option<Vec<u8>> {
        let mut edits: Vec<&SourceEdit> = self.edits().filter(|edit| edit.file == file).collect();
        edits.sort_by_key(|edit| edit.bytes.start);
        let mut edited = Vec::with_capacity(bytes.len());
        let mut copied = 0;
        for edit in &edits {
            edited.extend(&bytes[copied..edit.bytes.start]);
            edited.extend(edit.new.as_bytes());
            copied = edit.bytes.end;
        }
        edited.extend(&bytes[copied..]);
        (!edits.is_empty()).then_some(edited)
    }

    fn edits(&self) -> impl Iterator<Item = &SourceEdit> {
        self.0.iter().filter_map(|placement| match placement {
            Placement::Changed(edit) => Some(edit),
            _ => None,
        })
    }
}

fn place(file: usize, definition: &Definition, parameter: &ParameterStatus) -> Placement {
    let Definition { literal, value: old, line, .. } = definition;
    let is_real = literal.contains('.');
    let factors = if is_real { &FACTORS[..] } else { &FACTORS[..1] };
    let is_same = |one: f64, other: f64| (one - other).abs() <= 1e-9 * one.abs().max(other.abs());
    let written = |factor: f64| number_text(parameter, factor, is_real);
    let Some(&factor) = factors.iter().find(|&&factor| is_same(old * factor, parameter.start)) else {
        if factors.iter().any(|&factor| written(factor).parse() == Ok(*old)) {
            return Placement::Unchanged;
        }
        return Placement::Ambiguous(format!(
            "line {line} has {literal}, but the tune started from {}",
            parameter.start
        ));
    };
    if parameter.value == parameter.start || written(factor).parse() == Ok(*old) {
        return Placement::Unchanged;
    }
    if is_real && parameter.integer && *old == 0.0 {
        return Placement::Ambiguous(format!(
            "line {line} has {literal}, which does not show what the option multiplies it by"
        ));
    }
    if !is_real && !parameter.integer {
        return Placement::Ambiguous(format!(
            "line {line} has the whole number {literal}, and the value is real; add .0"
        ));
    }
    let bytes = definition.bytes.clone();
    Placement::Changed(SourceEdit { file, line: *line, old: literal.clone(), new: written(factor), bytes })
}

/// A real number is given to a thousandth of its interval, which no tune resolves.
fn number_text(parameter: &ParameterStatus, factor: f64, is_real: bool) -> String {
    let value = parameter.value / factor;
    if !is_real {
        return value.to_string();
    }
    if parameter.integer {
        return format!("{value:?}");
    }
    let resolution = (parameter.max - parameter.min) / factor / 1000.0;
    format!("{value:.*}", (-resolution.log10()).ceil().clamp(1.0, 17.0) as usize)
}
