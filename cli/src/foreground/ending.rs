//! How a command ends whose run has not, and the command that carries on from there.

use std::path::Path;

use anyhow::Result;
use opposition_model::KindName;
use opposition_model::stats::Verdict;
use opposition_model::status::{State, Status, Test};

use crate::failure::{NotPassed, Unfinished};
use crate::globals::Globals;
use crate::render::{count, option_words};

/// Fails unless the run came to an end of its own or was stopped on purpose.
pub(crate) fn require_end(globals: &Globals, status: &Status) -> Result<()> {
    let command = match status.kind {
        KindName::Parts => "test",
        KindName::SelfPlay => "data generate --out DIR",
        KindName::Tune => "tune",
        KindName::Match => "match",
    };
    require_end_of(globals, status, command)
}

/// The same, given the command that resumes the run, with the options that name its output.
pub(crate) fn require_end_of(globals: &Globals, status: &Status, command: &str) -> Result<()> {
    let (run, state) = (status.run, status.state);
    let why = status.message.as_ref().map(|message| format!(": {message}")).unwrap_or_default();
    let unfinished = match state {
        State::Finished | State::Stopped => return Ok(()),
        State::Failed => format!("run {run} failed{why}"),
        _ if state.is_active() && globals.coordinator.is_some() => format!(
            "run {run} goes on without this command\nto follow it again: opposition {command} --resume {run}{}",
            same_place(globals)
        ),
        _ => format!(
            "run {run} is {state}{why}\nto carry on: opposition {command} --resume {run}{}",
            same_place(globals)
        ),
    };
    Err(Unfinished(unfinished).into())
}

/// The same for several tests, which one command resumes. One that has failed holds up no other.
pub(crate) fn require_end_of_tests(globals: &Globals, tests: &[&Test]) -> Result<()> {
    let unended: Vec<&Status> =
        tests.iter().filter_map(|test| test.unended_stage()).filter(|stage| !stage.state.has_ended()).collect();
    if unended.is_empty() {
        return Ok(());
    }
    let go_on = globals.coordinator.is_some() && unended.iter().all(|stage| stage.state.is_active());
    let (how, purpose) =
        if go_on { ("going on without this command", "follow them again") } else { ("paused", "carry on") };
    let resume = resume_option(tests.iter().map(|test| test.stages()[0].run));
    let (unended, place) = (count(unended.len() as u64, "test"), same_place(globals));
    Err(Unfinished(format!("{unended} {how}\nto {purpose}: opposition test {resume}{place}")).into())
}

pub(crate) fn resume_option(runs: impl IntoIterator<Item = u64>) -> String {
    runs.into_iter().fold("--resume".to_owned(), |words, run| format!("{words} {run}"))
}

/// For `--exit-status`.
pub(crate) fn require_pass(verdict: Verdict) -> Result<()> {
    if verdict == Verdict::H1 { Ok(()) } else { Err(NotPassed(verdict).into()) }
}

/// An option and its path as words of a command, after a space. Empty without a path.
pub(crate) fn path_option(option: &str, path: Option<&Path>) -> String {
    path.map(|path| option_words(option, &path.to_string_lossy())).unwrap_or_default()
}

/// The options that lead another command to the same runs.
pub(crate) fn same_place(globals: &Globals) -> String {
    match (&globals.coordinator, &globals.database_url) {
        (Some(url), _) => [
            option_words("--coordinator", url),
            path_option("--token-file", globals.token_file.as_deref()),
            path_option("--tls-ca", globals.tls_ca.as_deref()),
        ]
        .concat(),
        // The URL may hold a password.
        (None, Some(_)) => " # with the same database URL".to_owned(),
        (None, None) => path_option("--data-dir", globals.data_dir.as_deref()),
    }
}
