//! Errors in what users write, with the place where they wrote it.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use opposition_core::text;
pub(crate) use opposition_core::text::excerpt;
use opposition_model::{LimitError, Refusal, RunError};

/// What is wrong with a run's description, and how to mend it.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{place}{message}")]
pub struct SpecError {
    place: Place,
    message: String,
    is_for_lack_of_a_change: bool,
}

impl SpecError {
    pub fn new(message: impl Into<String>) -> Self {
        Place::default().error(message)
    }

    pub(crate) fn for_lack_of_a_change(message: String) -> Self {
        Self { is_for_lack_of_a_change: true, ..Self::new(message) }
    }

    /// Whether a test was refused only because its revision has no commit of its own.
    pub fn is_for_lack_of_a_change(&self) -> bool {
        self.is_for_lack_of_a_change
    }

    /// For an error of another crate, whose text has the remedy already.
    pub(crate) fn from_other(error: impl fmt::Display) -> Self {
        Self::new(error.to_string())
    }

    /// Says where, unless the error does already.
    pub(crate) fn at(self, place: &Place) -> Self {
        if self.place.0.is_some() { self } else { place.error(self.message) }
    }
}

impl From<RunError> for SpecError {
    fn from(error: RunError) -> Self {
        Self::from_other(error)
    }
}

impl From<LimitError> for SpecError {
    fn from(error: LimitError) -> Self {
        Self::from_other(error)
    }
}

impl From<Refusal> for SpecError {
    fn from(refusal: Refusal) -> Self {
        Self::from_other(refusal)
    }
}

/// A line of a file, or nowhere for what comes from the command line or a preset.
#[derive(Clone, Debug, Default)]
pub(crate) struct Place(Option<(Arc<Path>, usize)>);

impl Place {
    pub(crate) fn error(&self, message: impl Into<String>) -> SpecError {
        SpecError { place: self.clone(), message: message.into(), is_for_lack_of_a_change: false }
    }

    pub(crate) fn file(&self) -> Option<&Path> {
        self.0.as_ref().map(|(file, _)| &**file)
    }

    pub(crate) fn line(&self) -> Option<usize> {
        self.0.as_ref().map(|(_, line)| *line)
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.as_ref().map_or(Ok(()), |(file, line)| write!(f, "{}:{line}: ", file.display()))
    }
}

/// A user's text file.
pub(crate) struct Source {
    path: Arc<Path>,
    pub text: String,
    line_starts: Vec<usize>,
}

impl Source {
    const MAX_BYTES: u64 = 4 << 20;

    pub(crate) fn read(path: &Path) -> Result<Self, SpecError> {
        let text = text::read(path, Self::MAX_BYTES);
        Ok(Self::new(path, text.map_err(SpecError::from_other)?))
    }

    pub(crate) fn new(path: &Path, text: String) -> Self {
        let line_starts = std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Self { path: path.into(), text, line_starts }
    }

    /// The same file with other text on the same lines.
    pub(crate) fn with_text(&self, text: String) -> Self {
        Self::new(&self.path, text)
    }

    /// The folder that the file's relative paths start from.
    pub(crate) fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    /// Lines count from 1.
    pub(crate) fn line(&self, line: usize) -> Place {
        Place(Some((Arc::clone(&self.path), line)))
    }

    pub(crate) fn place_of(&self, offset: usize) -> Place {
        self.line(self.line_starts.partition_point(|&start| start <= offset))
    }
}

/// "; did you mean `…`?" with the nearest of `known`, or a list of them where none is near.
pub(crate) fn suggestion<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    const MOST_LISTED: usize = 30;
    let known: Vec<&str> = known.into_iter().collect();
    match text::nearest(name, known.iter().copied()) {
        Some(nearest) => format!("; did you mean `{nearest}`?"),
        None if (1..=MOST_LISTED).contains(&known.len()) => format!("; choose from {}", known.join(", ")),
        None => "; check its spelling".to_owned(),
    }
}

pub(crate) fn ensure(holds: bool, otherwise: impl Into<String>) -> Result<(), SpecError> {
    if holds { Ok(()) } else { Err(SpecError::new(otherwise)) }
}

pub(crate) fn check_name(name: &str) -> Result<(), SpecError> {
    opposition_model::check_name(name).map_err(SpecError::from_other)
}
