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
    (Column::Min, &["min", "minimum", "minvalue", "lower", "low", "lo", "from"]),
    (Column::Max, &["max", "maximum", "maxvalue", "upper", "high", "hi", "to"]),
    (Column::CEnd, &["cend", "step", "c"]),
    (Column::REnd, &["rend", "learningrate", "lr", "r"]),
    (Column::Other, &["uncertainty", "importance", "note", "comment", "description"]),
];

impl Column {
    /// OpenBench's order for a row that has a type, and otherwise fishtest's.
    pub(crate) fn usual_order(fields: &[String]) -> &'static [Self] {
        if has_type(fields, 0) { &OPENBENCH } else { &FISHTEST }
    }

    /// Skipping any other column leaves the starts and the intervals as they are meant.
    fn decides_what_is_tuned(self, may_have_bounds: bool) -> bool {
        match self {
            Self::Name | Self::Type | Self::Start => true,
            Self::Min | Self::Max => may_have_bounds,
            Self::CEnd | Self::REnd | Self::Other => false,
        }
    }

    fn title(self) -> &'static str {
        TITLES.iter().find(|(column, _)| *column == self).map_or("", |(_, titles)| titles[0])
    }
}

pub(super) struct Header {
    columns: Vec<Column>,
    /// The columns whose titles are unknown, and which stand where a start or a bound is usual that no other column gives.
    doubts: Vec<Doubt>,
}

struct Doubt {
    index: usize,
    refusal: SpecError,
}

impl Header {
    /// `None` if the fields are a parameter's, not titles.
    pub(crate) fn read(
        fields: &[String],
        place: &Place,
        warnings: &mut Vec<String>,
    ) -> Result<Option<Self>, SpecError> {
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
        if let Some(index) = first_repeat(&meanings) {
            return Err(place.error(format!("two columns have the title `{}`; remove one", excerpt(titles[index]))));
        }

        let (mut columns, mut doubts) = (winners(&meanings), Vec::new());
        let usual: &[Column] = if columns.contains(&Column::Type) { &OPENBENCH } else { &FISHTEST };
        // Bounds come in twos, so a lone column is not one.
        let may_be_given = |wanted: Column| {
            let is_open = |(column, meaning): (&Column, &Option<_>)| *column == wanted && meaning.is_none();
            columns.contains(&wanted) || usual.iter().zip(&meanings).any(is_open)
        };
        let may_have_bounds = may_be_given(Column::Min) && may_be_given(Column::Max);
        for (index, title) in titles.iter().enumerate().filter(|&(index, _)| meanings[index].is_none()) {
            let unknown = format!("the title `{}` is unknown", excerpt(title));
            match usual.get(index).filter(|column| !columns.contains(column)) {
                // The engine refuses whatever is not a name.
                Some(Column::Name) => columns[index] = Column::Name,
                Some(column) if column.decides_what_is_tuned(may_have_bounds) => {
                    let remedy = format!("call its column `{}` if it is that, or `note` to skip it", column.title());
                    doubts.push(Doubt { index, refusal: place.error(format!("{unknown}; {remedy}")) });
                }
                _ => warnings.push(format!("{place}{unknown}, so its column is skipped")),
            }
        }
        if !columns.contains(&Column::Name) {
            return Err(place.error("no column of this header holds the names; call one `name`"));
        }
        Ok(Some(Self { columns, doubts }))
    }

    /// Rows that were pasted in under another tuner's header show by their type, or by their length, whose they are.
    pub(crate) fn columns_of(&self, fields: &[String], place: &Place) -> Result<&[Column], SpecError> {
        let index_of = |wanted: Column| self.columns.iter().position(|column| *column == wanted);
        let has_type = has_type(fields, index_of(Column::Name).unwrap_or(0));
        let fits = match index_of(Column::Type) {
            Some(index) => has_type || fields.get(index).is_none_or(String::is_empty),
            None => !has_type && (self.columns.len() > 1 || fields.len() == 1),
        };
        if fits {
            let holds_number = |doubt: &&Doubt| fields.get(doubt.index).is_some_and(|it| it.parse::<Number>().is_ok());
            return self.doubts.iter().find(holds_number).map_or(Ok(&self.columns), |doubt| Err(doubt.refusal.clone()));
        }
        if !self.has_usual_order() {
            return Err(place.error("this row does not fit the header above it; give it the same columns"));
        }
        Ok(Column::usual_order(fields))
    }

    fn has_usual_order(&self) -> bool {
        let titled = self.columns.iter().filter(|column| !matches!(column, Column::Type | Column::Other));
        titled.zip(&FISHTEST).all(|(column, usual)| column == usual)
    }
}

fn first_repeat(meanings: &[Option<(Column, usize)>]) -> Option<usize> {
    let is_needed = |index: &usize| meanings[*index].is_some_and(|(column, _)| column != Column::Other);
    (0..meanings.len()).filter(is_needed).find(|&index| meanings[..index].contains(&meanings[index]))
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
