//! How errors reach the user, and the exit status of each kind.

use std::fmt::Display;
use std::process::ExitCode;

use opposition_model::stats::Verdict;

use crate::output::{ReaderLeft, remark};

const FAILED: u8 = 1;
const BAD_INPUT: u8 = 2;
const REJECTED: u8 = 3;
const UNDECIDED: u8 = 4;

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct BadInput(String);

/// The command has printed its result, and that result is not a success.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct Unfinished(pub String);

/// The games went well, but the user has asked for an exit status that follows their verdict.
#[derive(Debug, thiserror::Error)]
#[error("the verdict is {}", .0.name())]
pub(crate) struct NotPassed(pub Verdict);

/// An error in the arguments or in a file that they name.
pub(crate) fn bad_input(error: impl Display) -> anyhow::Error {
    BadInput(error.to_string()).into()
}

pub(crate) fn report(error: &anyhow::Error, json: bool) -> ExitCode {
    if error.is::<ReaderLeft>() {
        return ExitCode::SUCCESS;
    }
    if let Some(NotPassed(verdict)) = error.downcast_ref() {
        return (if *verdict == Verdict::H0 { REJECTED } else { UNDECIDED }).into();
    }
    if error.is::<Unfinished>() {
        remark(error);
        return FAILED.into();
    }
    // Some errors repeat their cause in their own text.
    let mut message = error.to_string();
    for cause in error.chain().skip(1).map(ToString::to_string) {
        if !message.contains(&cause) {
            message = format!("{message}: {cause}");
        }
    }
    remark(format!("error: {message}"));
    if json {
        let _ = crate::output::print(&format!("{}\n", serde_json::json!({ "error": message })));
    }
    (if is_bad_input(error) { BAD_INPUT } else { FAILED }).into()
}

fn is_bad_input(error: &anyhow::Error) -> bool {
    #[cfg(feature = "coordinator")]
    {
        use opposition_coordinator::StartError::{NeedsToken, Store, Tls};
        use opposition_coordinator::StoreError;
        use opposition_spec::SpecError;
        let is_bad_start = matches!(error.downcast_ref(), Some(NeedsToken(_) | Tls(_) | Store(StoreError::Invalid(_))));
        let is_bad_for_trainer = matches!(error.downcast_ref(), Some(opposition_trainer::Error::Input(_)));
        if is_bad_start || is_bad_for_trainer || error.is::<SpecError>() {
            return true;
        }
    }
    error.is::<BadInput>()
}
