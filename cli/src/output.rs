//! Results go to standard output, and remarks to standard error. Either may be full or closed.

use std::fmt::Display;
use std::io::{ErrorKind, Write};
use std::sync::LazyLock;

use anyhow::{Context, Result};
use serde::Serialize;
use tokio_util::sync::CancellationToken;

use crate::globals::Globals;

/// Cancelled once the reader of our remarks has gone, as `head` does.
pub(crate) static UNHEARD: LazyLock<CancellationToken> = LazyLock::new(CancellationToken::new);

/// The reader of our results has seen enough, which is no failure.
#[derive(Debug, thiserror::Error)]
#[error("the output was closed")]
pub(crate) struct ReaderLeft;

/// Prints a command's result, as JSON or for people.
pub(crate) fn emit<T: Serialize>(globals: &Globals, result: &T, for_people: impl FnOnce(&T) -> String) -> Result<()> {
    if globals.json { print(&(serde_json::to_string(result)? + "\n")) } else { print(&for_people(result)) }
}

/// Prints all that is known of a run.
#[cfg(feature = "coordinator")]
pub(crate) fn emit_status(globals: &Globals, status: &opposition_model::status::Status) -> Result<()> {
    emit(globals, &status.to_json(), |_| crate::render::status(status))
}

/// The command goes on even if nobody reads this.
pub(crate) fn print(text: &str) -> Result<()> {
    match print_part(text) {
        Err(error) if error.is::<ReaderLeft>() => Ok(()),
        other => other,
    }
}

/// Prints a part of a long result. Fails with [`ReaderLeft`] if the rest is not wanted.
pub(crate) fn print_part(text: &str) -> Result<()> {
    let mut out = std::io::stdout().lock();
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Err(ReaderLeft.into()),
        other => other.context("cannot write the output"),
    }
}

/// Writes a line to standard error. Unlike `eprintln!`, it cannot panic.
pub(crate) fn remark(line: impl Display) {
    remark_part(format_args!("{line}\n"));
}

/// Like [`remark`], without a line end.
pub(crate) fn remark_part(text: impl Display) {
    let written = std::io::stderr().write_all(text.to_string().as_bytes());
    if written.is_err_and(|error| error.kind() == ErrorKind::BrokenPipe) {
        UNHEARD.cancel();
    }
}

/// A command gives each warning once, however many stages or matches it holds for.
#[cfg(feature = "coordinator")]
pub(crate) fn warn(warnings: &[String]) {
    use std::collections::BTreeSet;
    use std::sync::{Mutex, PoisonError};

    static GIVEN: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    let mut given = GIVEN.lock().unwrap_or_else(PoisonError::into_inner);
    for warning in warnings.iter().filter(|&warning| given.insert(warning.clone())) {
        remark(format_args!("warning: {warning}"));
    }
}
