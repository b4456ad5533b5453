//! What each column of a parameter file means: what its title says, or else what is usual in that place.

use super::parameter::{Number, is_type};
use crate::error::{Place, SpecError, excerpt};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Column {
    Name,
    Type,
    Start,
    Min,
    Max,
    CEnd,
    REnd,
    /// Says nothing that a run needs.
    Other,
}

const OPENBENCH: [Column; 7] =
    [Column::Name, Column::Type, Column::Start, Column::Min, Column::Max, Column::CEnd, Column::REnd];
const FISHTEST: [Column; 6] = [Column::Name, Column::Start, Column::Min, Column::Max, Column::CEnd, Column::REnd];

/// Where a table has several titles of one row, the earliest here wins. So in a table of results, the value that was
/// reached is where a further tune starts, and `start` is history.
const TITLES: [(Column, &[&str]); 8] = [
    (Column::Name, &["name", "param", "parameter", "option"]),
    (Column::Type, &["type", "datatype"]),
    (Column::Start, &["value", "curr", "current", "theta", "start", "initial", "default"]),
    (Column::Min, &["min", "minimum", "minvalue", "lower", "low"]),
    (Column::Max, &["max", "maximum", "maxvalue", "upper", "high"]),
    (Column::CEnd, &["cend", "step", "c"]),
    (Column::REnd, &["rend", "learningrate", "lr", "r"]),
    (Column::Other, &["uncertainty", "importance", "note"]),
];

impl Column {
    /// OpenBench's order for a row that has a type, and otherwise fishtest's.
    pub fn usual_order(fields: &[String]) -> &'static [Self] {
        if has_type(fields, 0) { &OPENBENCH } else { &FISHTEST }
    }

    fn title(self) -> &'static str {
        match self {
            Self::Name => "the name",
            Self::Type => "the type",
            Self::Start => "the start",
            Self::Min => "min",
            Self::Max => "max",
            Self::CEnd => "c_end",
            Self::REnd => "r_end",
            Self::Other => "nothing",
        }
    }
}

pub(super) struct Header {
    columns: Vec<Column>,
    has_warned: bool,
}

impl Header {
    /// `None` if the fields are a parameter's, not titles.
    pub fn read(fields: &[String], place: &Place, warnings: &mut Vec<String>) -> Result<Option<Self>, SpecError> {
        let titles: Vec<&str> = match fields {
            [only] => only.split_whitespace().collect(),
            _ => fields.iter().map(String::as_str).collect(),
        };
        let meanings: Vec<_> = titles.iter().map(|title| meaning_of(title)).collect();
        let known = meanings.iter().flatten().count();
        let has_name = meanings.iter().flatten().any(|(column, _)| *column == Column::Name);
        // A lone field may be a name of several words.
        let is_header =
            if fields.len() == 1 { known >= 3 || has_name && titles.len() == 1 } else { known >= 2 || has_name };
        if !is_header || titles.iter().any(|title| title.parse::<Number>().is_ok()) {
            return Ok(None);
        }

        let mut columns = winners(&meanings);
        let usual: &[Column] = if columns.contains(&Column::Type) { &OPENBENCH } else { &FISHTEST };
        for (index, title) in titles.iter().enumerate().filter(|&(index, _)| meanings[index].is_none()) {
            let unclaimed = usual.get(index).filter(|column| !columns.contains(column));
            columns[index] = unclaimed.copied().unwrap_or(Column::Other);
            let read_as = columns[index].title();
            warnings
                .push(format!("{place}the title `{}` is unknown, so its column is read as {read_as}", excerpt(title)));
        }
        if !columns.contains(&Column::Name) {
            return Err(place.error("no column of this header holds the names; call one `name`"));
        }
        Ok(Some(Self { columns, has_warned: false }))
    }

    /// Rows that were pasted in under another tuner's header show by their type, or by their length, whose they are.
    pub fn columns_of(&mut self, fields: &[String], place: &Place, warnings: &mut Vec<String>) -> &[Column] {
        let name_index = self.columns.iter().position(|column| *column == Column::Name).unwrap_or(0);
        let fits = self.columns.contains(&Column::Type) == has_type(fields, name_index)
            && (self.columns.len() > 1 || fields.len() == 1);
        if fits {
            return &self.columns;
        }
        if !std::mem::replace(&mut self.has_warned, true) && fields.len() > 1 {
            warnings.push(format!("{place}this row does not fit the header, so it is read in the usual order"));
        }
        Column::usual_order(fields)
    }
}

fn has_type(fields: &[String], name_index: usize) -> bool {
    fields.iter().enumerate().any(|(index, field)| index != name_index && is_type(field))
}

/// The column that a title stands for, and its rank among that column's titles.
fn meaning_of(title: &str) -> Option<(Column, usize)> {
    let title = title.to_lowercase().replace(['_', '-', ' '], "");
    TITLES.iter().find_map(|(column, titles)| Some((*column, titles.iter().position(|known| *known == title)?)))
}

/// Gives each meaning to the one title that has the best claim to it.
fn winners(meanings: &[Option<(Column, usize)>]) -> Vec<Column> {
    let mut columns = vec![Column::Other; meanings.len()];
    for (column, _) in TITLES {
        let claims = meanings.iter().enumerate().filter_map(|(index, meaning)| {
            meaning.filter(|(claimed, _)| *claimed == column).map(|(_, rank)| (rank, index))
        });
        if let Some((_, index)) = claims.min() {
            columns[index] = column;
        }
    }
    columns
}
