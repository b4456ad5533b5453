//! Moves the starts in a parameter file to a tune's values, whatever the file's form, and changes no other byte.
//!
//! The reader of such files says where the starts are: it is given a copy in which each figure is replaced by its place.

use std::collections::HashMap;
use std::io::Cursor;
use std::ops::Range;
use std::path::Path;

use opposition_model::status::ParameterStatus;

use crate::SpecError;
use crate::draft::parameter::{Number, ParameterDraft};
use crate::draft::parameter_file;
use crate::error::Source;

const SWITCH_WORDS: [&str; 2] = ["false", "true"];

/// The new contents of the file at `path`. A row without a start follows the engine's default, and so stays as it is.
pub fn with_new_starts(path: &Path, contents: &[u8], tuned: &[&ParameterStatus]) -> Result<Vec<u8>, SpecError> {
    let tuned: HashMap<String, &ParameterStatus> = tuned.iter().map(|&it| (it.name.to_lowercase(), it)).collect();
    let old_rows = rows_of(path, contents)?;
    let mut moves = Vec::new();
    for (index, row) in old_rows.iter().enumerate() {
        let Some(parameter) = tuned.get(&row.name.to_lowercase()) else { continue };
        moves.extend(new_start(row, parameter)?.map(|start| (index, start)));
    }
    if moves.is_empty() {
        return Ok(contents.to_owned());
    }
    let file = File { path, contents, old_rows };
    [Comma::Separates, Comma::IsDecimal].into_iter().find_map(|comma| file.moved(&moves, comma)).ok_or_else(|| {
        SpecError::new(format!("{}: its starts cannot be found among its bytes; save it as UTF-8", path.display()))
    })
}

/// `None` if the row needs no other.
fn new_start(row: &ParameterDraft, parameter: &ParameterStatus) -> Result<Option<String>, SpecError> {
    let (value, word) = (parameter.value, parameter.value_text());
    // No other choice is ever written into a source.
    if parameter.words.as_ref().is_some_and(|words| words != &SWITCH_WORDS) {
        return Ok(None);
    }
    if row.min.zip(row.max).is_some_and(|(min, max)| !(min.value..=max.value).contains(&value)) {
        return Err(row.place.error(format!("the range of {} does not hold {word}; widen it", row.name)));
    }
    Ok(match (row.start, &row.start_word) {
        // The point may be all that says that the option takes real numbers.
        (Some(start), _) if start.value != value && !parameter.integer => Some(format!("{value:?}")),
        (Some(start), _) if start.value != value => Some(value.to_string()),
        (None, Some(start)) if !start.eq_ignore_ascii_case(&word) => Some(word),
        _ => None,
    })
}

/// What a comma between digits does.
#[derive(Clone, Copy, PartialEq)]
enum Comma {
    Separates,
    IsDecimal,
}

struct File<'a> {
    path: &'a Path,
    contents: &'a [u8],
    old_rows: Vec<ParameterDraft>,
}

impl File<'_> {
    /// Each move is a row's place and its new start. `None` unless the result reads back as just that.
    fn moved(&self, moves: &[(usize, String)], comma: Comma) -> Option<Vec<u8>> {
        let figures = figures_in(self.contents, comma);
        let places = figures.iter().enumerate().map(|(place, figure)| (figure, place.to_string()));
        let numbered = rows_of(self.path, &self.replacing(places)).ok()?;

        let mut expected: Vec<Summary> = self.old_rows.iter().map(Summary::of).collect();
        let mut edits = Vec::new();
        for (row, start) in moves {
            let place: usize = Summary::of(numbered.get(*row)?).start?.parse().ok()?;
            edits.push((figures.get(place)?, start.clone()));
            expected[*row].start = Some(start.parse::<f64>().map_or_else(|_| start.clone(), |it| it.to_string()));
        }
        if !edits.is_sorted_by(|(one, _), (next, _)| one.end <= next.start) {
            return None;
        }
        let moved = self.replacing(edits);
        rows_of(self.path, &moved).ok()?.iter().map(Summary::of).eq(expected).then_some(moved)
    }

    /// The `edits` are in the order of the file.
    fn replacing<'r>(&self, edits: impl IntoIterator<Item = (&'r Range<usize>, String)>) -> Vec<u8> {
        let (mut edited, mut copied) = (Vec::new(), 0);
        for (old, new) in edits {
            edited.extend([&self.contents[copied..old.start], new.as_bytes()].concat());
            copied = old.end;
        }
        [&edited, &self.contents[copied..]].concat()
    }
}

/// What a row says.
#[derive(PartialEq)]
struct Summary {
    name: String,
    start: Option<String>,
    other_figures: [Option<f64>; 4],
}

impl Summary {
    fn of(row: &ParameterDraft) -> Self {
        let [start, min, max] = [row.start, row.min, row.max].map(|number| number.map(|number| number.value));
        Self {
            name: row.name.clone(),
            start: start.map(|start| start.to_string()).or_else(|| row.start_word.clone()),
            other_figures: [min, max, row.c_end, row.r_end],
        }
    }
}

fn rows_of(path: &Path, contents: &[u8]) -> Result<Vec<ParameterDraft>, SpecError> {
    let text = opposition_core::text::decode(Cursor::new(contents.to_owned())).and_then(std::io::read_to_string);
    let text = text.map_err(|error| SpecError::new(format!("{}: {error}", path.display())))?;
    parameter_file::parse(&Source::new(path, text), &mut Vec::new())
}

/// Where there are words that are numbers, `true` or `false`.
fn figures_in(contents: &[u8], comma: Comma) -> Vec<Range<usize>> {
    let is_in_word = |byte: &u8| {
        byte.is_ascii_alphanumeric() || b"_.+-".contains(byte) || (*byte == b',' && comma == Comma::IsDecimal)
    };
    let is_figure = |word: &str| {
        word.parse::<Number>().is_ok() || SWITCH_WORDS.iter().any(|switch| switch.eq_ignore_ascii_case(word))
    };
    let (mut figures, mut start) = (Vec::new(), 0);
    for word in contents.split(|byte| !is_in_word(byte)) {
        if str::from_utf8(word).is_ok_and(is_figure) {
            figures.push(start..start + word.len());
        }
        start += word.len() + 1;
    }
    figures
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    fn moved(text: &[u8], value: f64, kind: &ParameterStatus) -> Result<Vec<u8>, SpecError> {
        let parameter = ParameterStatus { name: "gap 2".to_owned(), value, ..kind.clone() };
        with_new_starts(Path::new("spsa.txt"), text, &[&parameter])
    }

    #[test]
    fn only_the_start_moves_in_every_form() {
        let whole = ParameterStatus { integer: true, ..ParameterStatus::default() };
        let mut random = rand_pcg::Pcg64::seed_from_u64(1);
        for form in [
            "\u{feff}# 2 of 9\r\nOther, int, 2, -9, 9, 2, 0.002\r\nGap 2, int, @, -9, 9, 2, 0.002  # was 2\r\n",
            "Gap 2,@,-9,9,2,2e-3",
            "Gap 2\t@\nOther",
            "Gap 2 int @ -9 9 2 0.002",
            "min;max;name;value;step\n-9;9;Gap 2;\"@\";0,5",
            "name,start,value\nGap 2,2,@",
            "setoption name Gap 2 value @",
            r#"{"Other": 2, "Gap 2": {"min_value": -9, "max_value": 9, "value": @, "step": 2}}"#,
        ] {
            for _ in 0..20 {
                let [old, new] = [(); 2].map(|()| random.random_range(-9..=9));
                let [before, after] = [old, new].map(|start: i32| form.replace('@', &start.to_string()));
                assert_eq!(String::from_utf8(moved(before.as_bytes(), new.into(), &whole).unwrap()).unwrap(), after);
            }
        }
        assert_eq!(moved(b"Gap 2\nOther, 4 # caf\xe9", 5.0, &whole).unwrap(), b"Gap 2\nOther, 4 # caf\xe9");
        assert_eq!(moved(b"Gap 2, 4 # caf\xe9", 5.0, &whole).unwrap(), b"Gap 2, 5 # caf\xe9");
    }

    #[test]
    fn reals_and_switches_keep_their_type() {
        let real = ParameterStatus::default();
        assert_eq!(moved(b"Gap 2;0,5;0,1;2,5", 2.0, &real).unwrap(), b"Gap 2;2.0;0,1;2,5");
        let switch = ParameterStatus { integer: true, words: Some(SWITCH_WORDS.map(String::from).into()), ..real };
        assert_eq!(moved(b"Gap 2, False", 1.0, &switch).unwrap(), b"Gap 2, true");
        assert_eq!(moved(b"Gap 2, int, 0, 0, 1", 1.0, &switch).unwrap(), b"Gap 2, int, 1, 0, 1");
    }

    #[test]
    fn a_file_that_would_be_spoilt_is_refused() {
        let real = ParameterStatus::default();
        let error = |text: &[u8]| moved(text, 10.0, &real).unwrap_err().to_string();
        assert!(error(b"\nGap 2, 5, 1, 9").starts_with("spsa.txt:2: the range of Gap 2 does not hold 10"));
        let wide: Vec<u8> = "\u{feff}Gap 2, 15, 1, 99".encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert!(error(&wide).contains("save it as UTF-8"));
    }
}
