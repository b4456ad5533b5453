//! Reads the parameter files of other tuners, and lists of values, as people paste them.

use std::path::Path;

use opposition_optimiser::Scale;

use super::SettingDraft;
use super::columns::{Column, Header};
use super::parameter::{LOG, Number, ParameterDraft, is_type};
use crate::error::{Place, Source, SpecError, excerpt};

const FORMS: &str = "write `name, int|float, start, min, max, c_end, r_end`, `name, start, min, max`, or just the name";

pub(super) fn read_parameters(path: &Path, warnings: &mut Vec<String>) -> Result<Vec<ParameterDraft>, SpecError> {
    parse(&Source::read(path)?, warnings)
}

/// The values in any file that `export` or another tuner writes, or the starts in a parameter file.
pub(super) fn read_values(path: &Path, warnings: &mut Vec<String>) -> Result<Vec<SettingDraft>, SpecError> {
    let setting = |ParameterDraft { name, start, start_word, place, .. }| match start
        .map(|start| start.value.to_string())
        .or(start_word)
    {
        Some(value) => Ok(SettingDraft { name, value, place, may_be_rounded: true }),
        None => Err(place.error(format!("`{}` has no value; write `name, value`", excerpt(&name)))),
    };
    let settings: Vec<_> = read_parameters(path, warnings)?.into_iter().map(setting).collect::<Result<_, _>>()?;
    SettingDraft::refuse_contradictions(&settings)?;
    Ok(settings)
}

pub(crate) fn parse(source: &Source, warnings: &mut Vec<String>) -> Result<Vec<ParameterDraft>, SpecError> {
    let without_comments = |syntax| source.text.lines().map(move |line| without_comment(line, syntax));
    let is_json =
        without_comments(Syntax::Lines).find(|line| !line.is_empty()).is_some_and(|line| line.starts_with('{'));
    let syntax = if is_json { Syntax::Json } else { Syntax::Lines };
    let source = &source.with_text(without_comments(syntax).collect::<Vec<_>>().join("\n"));
    let parameters = if is_json { super::parameter_json::parse(source)? } else { parse_lines(source, warnings)? };
    if parameters.is_empty() {
        return Err(source.line(1).error(format!("the file names no parameter; {FORMS}")));
    }
    Ok(parameters)
}

fn parse_lines(source: &Source, warnings: &mut Vec<String>) -> Result<Vec<ParameterDraft>, SpecError> {
    let mut parameters = Vec::new();
    let (mut header, mut first_with_extra) = (None, None);
    for (index, line) in source.text.lines().enumerate() {
        let (mut fields, place) = (split(line.trim_end()), source.line(index + 1));
        if fields.is_empty() {
            continue;
        }
        if let Some(titles) = Header::read(&fields, &place, warnings)? {
            header = Some(titles);
            continue;
        }
        let columns = match &header {
            Some(header) => header.columns_of(&fields, &place)?,
            None => Column::usual_order(&fields),
        };
        // Several further fields would rather be numbers with decimal commas.
        if header.is_none() && columns.contains(&Column::Type) && fields.len() == columns.len() + 1 {
            fields.pop();
            first_with_extra.get_or_insert(place.clone());
        }
        parameters.push(parse_row(&fields, columns, place)?);
    }
    warnings
        .extend(first_with_extra.map(|place| format!("{place}the column after r_end is unknown, so it is skipped")));
    Ok(parameters)
}

#[derive(Clone, Copy, PartialEq)]
enum Syntax {
    Lines,
    /// A backslash in quotes hides the next character.
    Json,
}

fn without_comment(line: &str, syntax: Syntax) -> &str {
    let line = line.trim();
    // Lines copied from a chat come with their code fence.
    if line.starts_with("```") {
        return "";
    }
    // The name in a `setoption` command cannot be quoted.
    let name_end = line.rfind(" value ").filter(|_| line.starts_with("setoption name ")).unwrap_or(0);
    let (mut is_quoted, mut is_escaped) = (false, false);
    for (at, character) in line.char_indices().skip_while(|&(at, _)| at < name_end) {
        let rest = &line[at..];
        let is_marker = rest.starts_with("//") || rest.starts_with("# ") || (at == 0 && character == '#');
        if is_marker && !is_quoted && (at == 0 || line[..at].ends_with(char::is_whitespace)) {
            return &line[..at];
        }
        is_quoted ^= character == '"' && !is_escaped;
        is_escaped = syntax == Syntax::Json && character == '\\' && !is_escaped;
    }
    line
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
    let inner = inner.strip_prefix('\'').filter(|rest| crate::export::looks_like_formula(rest)).unwrap_or(inner);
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
    if name_end > 1 && is_type(words[name_end - 1]) {
        name_end -= 1;
    }
    let rest = words[name_end..].iter().map(|&word| word.to_owned());
    std::iter::once(words[..name_end].join(" ")).chain(rest).collect()
}

fn parse_row(fields: &[String], columns: &[Column], place: Place) -> Result<ParameterDraft, SpecError> {
    if fields.len() > columns.len() {
        return Err(place.error(format!("`{}` fits no form; {FORMS}", excerpt(&fields.join(", ")))));
    }
    let mut draft = ParameterDraft { place: place.clone(), ..ParameterDraft::default() };
    let may_be_a_choice = columns.iter().zip(fields).all(|(column, field)| *column != Column::Min || field.is_empty());
    for (column, field) in columns.iter().zip(fields).filter(|(_, field)| !field.is_empty()) {
        let number = || field.parse::<Number>().map_err(|why| place.error(format!("`{}` {why}", excerpt(field))));
        match column {
            Column::Name => draft.name.clone_from(field),
            Column::Type if field.eq_ignore_ascii_case(LOG) => draft.scale = Some(Scale::Log),
            Column::Type => {
                let unknown = |()| place.error(format!("`{}` is not a type; write int, float or log", excerpt(field)));
                draft.number_type = Some(field.parse().map_err(unknown)?);
            }
            Column::Start
                if may_be_a_choice && field.parse::<Number>().is_err() && field.contains(char::is_alphabetic) =>
            {
                draft.start_word = Some(field.clone());
            }
            Column::Start => draft.start = Some(number()?),
            Column::Min => draft.min = Some(number()?),
            Column::Max => draft.max = Some(number()?),
            Column::CEnd => draft.c_end = Some(number()?.value),
            Column::REnd => draft.r_end = Some(number()?.value),
            Column::Other => {}
        }
    }
    if draft.name.is_empty() {
        return Err(place.error("this row has no name; add it"));
    }
    if draft.min.is_some() != draft.max.is_some() {
        return Err(place.error(format!("`{}` has only one bound; {FORMS}", excerpt(&draft.name))));
    }
    Ok(draft)
}
