//! Results go to standard output, and remarks to standard error.

use std::io::{ErrorKind, Write};

use anyhow::{Context, Result};
use serde::Serialize;

use crate::globals::Globals;

/// Prints a command's result, as JSON or for people.
pub fn emit<T: Serialize>(globals: &Globals, result: &T, for_people: impl FnOnce(&T) -> String) -> Result<()> {
    if globals.json { print(&(serde_json::to_string(result)? + "\n")) } else { print(&for_people(result)) }
}

/// A reader that has seen enough, such as `head`, is no error.
pub fn print(text: &str) -> Result<()> {
    let mut out = std::io::stdout().lock();
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error).context("cannot write the output"),
        _ => Ok(()),
    }
}

#[cfg(feature = "coordinator")]
pub fn warn(warnings: &[String]) {
    for warning in warnings {
        eprintln!("warning: {warning}");
    }
}
