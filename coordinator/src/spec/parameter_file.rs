//! Reads the parameter files of other tuners, and lists of values, as people paste them.

use std::path::Path;

use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::draft::SettingDraft;
use super::error::{Place, Source, SpecError, excerpt};
use super::parameters::{Number, NumberType, ParameterDraft};

const FORMS: &str = "write `name, int|float, start, min, max, c_end, r_end`, `name, start, min, max`, or just the name";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Column {
    Name,
    Type,
    Start,
    Min,
    Max,
    CEnd,
    REnd,
    Other,
}

const OPENBENCH: [Column; 7] =
    [Column::Name, Column::Type, Column::Start, Column::Min, Column::Max, Column::CEnd, Column::REnd];
const FISHTEST: [Column; 6] = [Column::Name, Column::Start, Column::Min, Column::Max, Column::CEnd, Column::REnd];

pub(super) fn read_parameters(path: &Path) -> Result<Vec<ParameterDraft>, SpecError> {
    parse(&Source::read(path)?)
}

/// The values in any file that `export` writes, or the starts in a parameter file.
pub(super) fn read_values(path: &Path) -> Result<Vec<SettingDraft>, SpecError> {
    let setting = |ParameterDraft { name, start, place, .. }| match start {
        Some(start) => Ok(SettingDraft { name, value: start.value.to_string(), place }),
        None => Err(place.error(format!("`{}` has no value; write `name, value`", excerpt(&name)))),
    };
    read_parameters(path)?.into_iter().map(setting).collect()
}

pub(super) fn parse(source: &Source) -> Result<Vec<ParameterDraft>, SpecError> {
    let lines: Vec<&str> = source.text.lines().map(without_comment).collect();
    let source = &source.with_text(lines.join(
        "
",
    ));
    let parameters = if source.text.trim_start().starts_with('{') { parse_json(source) } else { parse_lines(source) }?;
    if parameters.is_empty() {
        return Err(source.line(1).error(format!("the file names no parameter; {FORMS}")));
    }
    Ok(parameters)
}

fn parse_lines(source: &Source) -> Result<Vec<ParameterDraft>, SpecError> {
    let mut parameters = Vec::new();
    let mut header = None;
    for (index, line) in source.text.lines().enumerate() {
        let fields = split(line.trim_end());
        if fields.is_empty() {
            continue;
        }
        if let Some(columns) = as_header(&fields) {
            header =
                Some(columns).filter(|columns| columns.contains(&Column::Name) && columns.contains(&Column::Start));
            continue;
        }
        parameters.push(parse_row(&fields, header.as_deref(), source.line(index + 1))?);
    }
    Ok(parameters)
}

fn without_comment(line: &str) -> &str {
    let line = line.trim();
    // Lines copied from a chat come with their code fence.
    if line.starts_with("```") {
        return "";
    }
    let begins_comment = |&(at, _): &(usize, char)| {
        let rest = &line[at..];
        let is_marker = rest.starts_with("//") || rest.starts_with("# ") || (at == 0 && rest.starts_with('#'));
        is_marker && (at == 0 || line[..at].ends_with(char::is_whitespace))
    };
    line.char_indices().find(begins_comment).map_or(line, |(at, _)| &line[..at])
}

/// Splits at whichever separator gives the most fields, so that a decimal comma survives between semicolons.
fn split(line: &str) -> Vec<String> {
    if let Some((name, value)) = line.strip_prefix("setoption name ").and_then(|rest| rest.rsplit_once(" value ")) {
        return vec![name.trim().to_owned(), value.trim().to_owned()];
    }
    if line.chars().all(|c| c.is_whitespace() || matches!(c, ',' | ';' | '"')) || line.starts_with("sep=") {
        return Vec::new();
    }
    let filled = |fields: &Vec<String>| fields.iter().filter(|field| !field.is_empty()).count();
    // Of equals, `max_by_key` takes the last.
    let fields = ['\t', ',', ';']
        .map(|separator| split_at(line, separator))
        .into_iter()
        .max_by_key(|fields| (filled(fields), std::cmp::Reverse(fields.first().map_or(0, String::len))));
    match fields.unwrap_or_default() {
        fields if fields.len() == 1 => split_words(&fields[0]),
        fields => fields,
    }
}

fn split_at(line: &str, separator: char) -> Vec<String> {
    let mut is_quoted = false;
    let is_separator = |c: char| {
        is_quoted ^= c == '"';
        c == separator && !is_quoted
    };
    let mut fields: Vec<String> = line.split(is_separator).map(unquote).collect();
    while fields.last().is_some_and(String::is_empty) {
        fields.pop();
    }
    fields
}

fn unquote(field: &str) -> String {
    let field = field.trim();
    let Some(inner) = field.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) else { return field.to_owned() };
    // `export` puts an apostrophe before a name that a spreadsheet would take for a formula.
    let inner = inner.strip_prefix('\'').filter(|rest| rest.starts_with(['=', '+', '-', '@'])).unwrap_or(inner);
    inner.trim().replace("\"\"", "\"")
}

/// A name may hold spaces and end in a number, so it takes at least three numbers to make the spaces separators.
fn split_words(line: &str) -> Vec<String> {
    let words: Vec<&str> = line.split_whitespace().collect();
    let numbers = words.iter().skip(1).rev().take_while(|word| word.parse::<Number>().is_ok()).count().min(5);
    if numbers < 3 {
        return vec![line.to_owned()];
    }
    let mut name_end = words.len() - numbers;
    if name_end > 1 && words[name_end - 1].parse::<NumberType>().is_ok() {
        name_end -= 1;
    }
    let rest = words[name_end..].iter().map(|&word| word.to_owned());
    std::iter::once(words[..name_end].join(" ")).chain(rest).collect()
}

/// A row of titles: no numbers, and at least one title that is known.
fn as_header(fields: &[String]) -> Option<Vec<Column>> {
    let titles: Vec<&str> = match fields {
        [only] => only.split_whitespace().collect(),
        _ => fields.iter().map(String::as_str).collect(),
    };
    let mut columns: Vec<Column> = titles.iter().map(|title| column_titled(title)).collect();
    let known = columns.iter().filter(|column| **column != Column::Other).count();
    let is_header = if fields.len() == 1 { columns == [Column::Name] || known >= 3 } else { known > 0 };
    if !is_header || titles.iter().any(|title| title.parse::<Number>().is_ok()) {
        return None;
    }
    // In a table of results, `value` is where a further tune starts, and `start` is history.
    if titles.iter().any(|title| title.eq_ignore_ascii_case("value")) {
        for (column, _) in columns.iter_mut().zip(&titles).filter(|(_, title)| title.eq_ignore_ascii_case("start")) {
            *column = Column::Other;
        }
    }
    // Where the titles do not account for a bound, the usual order of columns is the safer guess.
    if columns.len() > 2 && !(columns.contains(&Column::Min) && columns.contains(&Column::Max)) {
        columns.clear();
    }
    Some(columns)
}

fn column_titled(title: &str) -> Column {
    match title.to_lowercase().replace(['_', '-', ' '], "").as_str() {
        "name" | "param" | "parameter" | "option" => Column::Name,
        "type" | "datatype" => Column::Type,
        "start" | "value" | "default" | "current" | "initial" => Column::Start,
        "min" | "minimum" | "minvalue" => Column::Min,
        "max" | "maximum" | "maxvalue" => Column::Max,
        "cend" | "c" | "step" => Column::CEnd,
        "rend" | "r" | "lr" | "learningrate" => Column::REnd,
        _ => Column::Other,
    }
}

fn parse_row(fields: &[String], header: Option<&[Column]>, place: Place) -> Result<ParameterDraft, SpecError> {
    let has_type = fields.iter().any(|field| field.parse::<NumberType>().is_ok());
    let fits = |columns: &&[Column]| columns.contains(&Column::Type) == has_type;
    let columns = header.filter(fits).unwrap_or(if has_type { &OPENBENCH } else { &FISHTEST });
    if fields.len() > columns.len() {
        return Err(place.error(format!("`{}` fits no form; {FORMS}", excerpt(&fields.join(", ")))));
    }
    let mut draft = ParameterDraft { place: place.clone(), ..ParameterDraft::default() };
    for (column, field) in columns.iter().zip(fields).filter(|(_, field)| !field.is_empty()) {
        let number = || field.parse::<Number>().map_err(|why| place.error(format!("`{}` {why}", excerpt(field))));
        match column {
            Column::Name => draft.name.clone_from(field),
            Column::Type => {
                let unknown = |()| place.error(format!("`{}` is not a type; write int or float", excerpt(field)));
                draft.number_type = Some(field.parse().map_err(unknown)?);
            }
            Column::Start => draft.start = Some(number()?),
            Column::Min => draft.min = Some(number()?),
            Column::Max => draft.max = Some(number()?),
            Column::CEnd => draft.c_end = Some(number()?.value),
            Column::REnd => draft.r_end = Some(number()?.value),
            Column::Other => {}
        }
    }
    if draft.min.is_some() != draft.max.is_some() {
        return Err(place.error(format!("`{}` has only one bound; {FORMS}", excerpt(&draft.name))));
    }
    Ok(draft)
}

/// An entry of weather-factory's `config.json`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct JsonEntry {
    value: Option<Number>,
    min_value: Option<Number>,
    max_value: Option<Number>,
    step: Option<f64>,
}

/// An object's members in order and with repeats, each with its place in the text.
struct Members<'a>(Vec<(String, &'a RawValue)>);

impl<'de> Deserialize<'de> for Members<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Members(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Members<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("an object with a member for each parameter")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}

fn parse_json(source: &Source) -> Result<Vec<ParameterDraft>, SpecError> {
    const FORM: &str = r#"write {"Name": {"value": 240, "min_value": 100, "max_value": 400, "step": 15}}"#;
    let explain = |error: &serde_json::Error| {
        let message = error.to_string();
        format!("{}; {FORM}", excerpt(message.split(" at line ").next().unwrap_or_default()))
    };
    let Members(members) =
        serde_json::from_str(&source.text).map_err(|error| source.line(error.line()).error(explain(&error)))?;
    let parameter = |(name, raw): (String, &RawValue)| {
        let place = source.place_of(raw.get().as_ptr().addr() - source.text.as_ptr().addr());
        let entry = match serde_json::from_str::<Number>(raw.get()) {
            Ok(value) => JsonEntry { value: Some(value), min_value: None, max_value: None, step: None },
            Err(_) => serde_json::from_str(raw.get()).map_err(|error| place.error(explain(&error)))?,
        };
        let JsonEntry { value: start, min_value: min, max_value: max, step: c_end } = entry;
        Ok(ParameterDraft { name, start, min, max, c_end, place, ..ParameterDraft::default() })
    };
    members.into_iter().map(parameter).collect()
}
