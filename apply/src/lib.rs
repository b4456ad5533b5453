//! Writes a tune's values into an engine's source, wherever that can be done for certain.
//!
//! A parameter is placed if its name has exactly one definition in all the files, and the literal there is the tune's
//! start or the engine's default.

mod definitions;
mod lexer;
mod literal;
mod rewrite;
mod scopes;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::io::{self, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use definitions::{Definition, Definitions, plain_name};
use lexer::Language;
use literal::Indices;
pub use rewrite::TunedValue;
use rewrite::ValueType;

const SOURCE_EXTENSIONS: [&str; 13] =
    ["c", "cc", "cpp", "cxx", "h", "hh", "hpp", "hxx", "inc", "inl", "ipp", "tpp", "rs"];

/// Whether a file is named as those of C, C++ or Rust are.
pub fn is_source(file: &Path) -> bool {
    file.extension().is_some_and(|own| SOURCE_EXTENSIONS.iter().any(|known| own.eq_ignore_ascii_case(known)))
}

pub struct SourceFile {
    pub path: PathBuf,
    /// Not text, so that its encoding and its line ends stay as they are.
    pub bytes: Vec<u8>,
}

/// What became of each parameter, in the order of the parameters.
#[derive(Clone, Debug)]
pub struct SourceEdits(pub Vec<Placement>);

#[derive(Clone, Debug, PartialEq)]
pub enum Placement {
    Changed(SourceEdit),
    /// The source has the value already.
    Unchanged,
    NotFound,
    /// It is left alone, for this reason.
    Ambiguous(String),
}

/// One literal that is replaced.
#[derive(Clone, Debug, PartialEq)]
pub struct SourceEdit {
    /// As `FILE:LINE`.
    pub place: String,
    pub old: String,
    pub new: String,
    /// The file's place among those that were given.
    file: usize,
    bytes: Range<usize>,
}

impl SourceFile {
    fn language(&self) -> Language {
        if self.path.extension().is_some_and(|extension| extension == "rs") { Language::Rust } else { Language::C }
    }

    fn place_of(&self, offset: usize) -> String {
        format!("{}:{}", self.path.display(), self.bytes[..offset].split(|&byte| byte == b'\n').count())
    }
}

impl SourceEdits {
    pub fn find(files: &[SourceFile], values: &[TunedValue]) -> Self {
        let mut definitions = Definitions::default();
        let mut namesakes: HashMap<_, usize> = HashMap::new();
        for (name, indices) in values.iter().map(|value| split_indices(&value.name)) {
            definitions.want(name, indices.clone());
            *namesakes.entry((plain_name(name.as_bytes()), indices)).or_default() += 1;
        }
        for (index, file) in files.iter().enumerate() {
            definitions.add_from(index, &file.bytes, file.language());
        }
        let placement = |value: &TunedValue| {
            let (name, indices) = split_indices(&value.name);
            let mut found: Vec<&Definition> = definitions.of(name).iter().collect();
            let is_spelt_so = |definition: &&Definition| definition.name == name;
            if found.iter().any(is_spelt_so) || namesakes[&(plain_name(name.as_bytes()), indices.clone())] > 1 {
                found.retain(is_spelt_so);
            }
            if found.iter().any(|definition| !definition.may_be_bounds) {
                found.retain(|definition| !definition.may_be_bounds);
            }
            place(files, &found, value, &indices)
        };
        Self(values.iter().map(placement).collect())
    }

    pub fn changes_file(&self, file: usize) -> bool {
        !self.edits_of(file).is_empty()
    }

    /// Writes the new contents of the file that had this place among those given.
    pub fn write_edited(&self, file: usize, source: &SourceFile, out: &mut impl Write) -> io::Result<()> {
        let mut copied = 0;
        for edit in self.edits_of(file) {
            out.write_all(&source.bytes[copied..edit.bytes.start])?;
            out.write_all(edit.new.as_bytes())?;
            copied = edit.bytes.end;
        }
        out.write_all(&source.bytes[copied..])
    }

    /// In the order of the file.
    fn edits_of(&self, file: usize) -> Vec<&SourceEdit> {
        let edits = self.0.iter().filter_map(|placement| match placement {
            Placement::Changed(edit) if edit.file == file => Some(edit),
            _ => None,
        });
        let mut edits: Vec<_> = edits.collect();
        edits.sort_by_key(|edit| edit.bytes.start);
        edits
    }
}

/// `bonus[1][2]` is an element of `bonus`.
fn split_indices(full_name: &str) -> (&str, Indices) {
    let element = full_name.strip_suffix(']').and_then(|rest| rest.split_once('[')).and_then(|(name, indices)| {
        Some((name, indices.split("][").map(|index| index.parse().ok()).collect::<Option<_>>()?))
    });
    element.unwrap_or((full_name, Indices::new()))
}

fn place(files: &[SourceFile], found: &[&Definition], value: &TunedValue, indices: &Indices) -> Placement {
    let place_of = |definition: &Definition| files[definition.file].place_of(definition.offset);
    let is_switch_defined = value.value_type == ValueType::Switch && !found.is_empty();
    if matches!(value.value_type, ValueType::Choice | ValueType::Switch) && !is_switch_defined {
        let why = "it is a choice, which no number in the source stands for with certainty";
        return if value.value == value.default { Placement::Unchanged } else { Placement::Ambiguous(why.into()) };
    }
    let definition = match found {
        [] => return Placement::NotFound,
        [definition] => definition,
        [one, other, ..] => {
            return Placement::Ambiguous(format!("it is defined at both {} and {}", place_of(one), place_of(other)));
        }
    };
    let Some(literal) = definition.literals.get(indices) else {
        return Placement::Ambiguous(format!("{} does not give it as a plain decimal number", place_of(definition)));
    };
    let file = &files[definition.file];
    let place = file.place_of(literal.bytes.start);
    let old = String::from_utf8_lossy(&file.bytes[literal.bytes.clone()]).into_owned();
    match value.rewrite(literal) {
        Ok(None) => Placement::Unchanged,
        Ok(Some(_)) if definition.may_be_bounds && literal.value == value.min => {
            Placement::Ambiguous(format!("{place} has {old}, which may be its lower bound"))
        }
        Ok(Some(new)) => {
            Placement::Changed(SourceEdit { place, old, new, file: definition.file, bytes: literal.bytes.clone() })
        }
        Err(why) => Placement::Ambiguous(format!("{place} has {old}, {why}")),
    }
}
