//! How a command ends whose run has not, and the command that carries on from there.

use std::path::Path;

use anyhow::Result;
use opposition_spec::status::{KindName, Progress, State, Summary};

use crate::failure::Unfinished;
use crate::globals::Globals;
use crate::render::option_words;

/// Fails unless the run came to an end of its own or was stopped on purpose.
pub fn require_end(globals: &Globals, progress: &Progress) -> Result<()> {
    let command = match progress.kind_name() {
        KindName::Data => "data generate --out DIR",
        kind => kind.as_str(),
    };
    require_end_of(globals, progress, command)
}

/// The same, given the command that resumes the run, with the options that name its output.
pub fn require_end_of(globals: &Globals, progress: &Progress, command: &str) -> Result<()> {
    let (run, state) = (progress.run, progress.state);
    let why = progress.message.as_ref().map(|message| format!(": {message}")).unwrap_or_default();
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

/// The same for a test, whose command may be interrupted after one stage has passed and before the next has begun.
pub fn require_end_of_test(globals: &Globals, latest_stage: &Summary) -> Result<()> {
    let has_next_stage = latest_stage.awaits_next_stage() || latest_stage.background.next_stage.is_some();
    if !has_next_stage {
        return require_end_of(globals, &latest_stage.progress, "test");
    }
    let (run, place) = (latest_stage.progress.run, same_place(globals));
    let unfinished = format!(
        "run {run} has passed, and a stage is still to come\nto follow it: opposition test --resume {run}{place}"
    );
    Err(Unfinished(unfinished).into())
}

/// An option and its path as words of a command, after a space. Empty without a path.
pub fn path_option(option: &str, path: Option<&Path>) -> String {
    path.map(|path| option_words(option, &path.to_string_lossy())).unwrap_or_default()
}

/// The options that lead another command to the same runs.
pub fn same_place(globals: &Globals) -> String {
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

#[cfg(test)]
mod tests {
    use clap::{Args, Command, FromArgMatches};
    use serde_json::json;

    use super::*;

    #[test]
    fn a_test_that_is_interrupted_between_two_stages_has_not_ended() {
        let arguments = Globals::augment_args(Command::new("opposition")).get_matches_from(["opposition"]);
        let globals = Globals::from_arg_matches(&arguments).unwrap();
        let ending = |stages_left: u64, next_stage: Option<u64>| {
            let passed = json!({
                "run": 7, "name": "short", "state": "finished", "kind": "match", "priority": 0, "generation": 0,
                "games": 20, "games_total": 20, "games_per_second": 1, "seconds": 20, "faults": [0, 0],
                "stages_left": stages_left, "next_stage": next_stage,
            });
            require_end_of_test(&globals, &serde_json::from_value(passed).unwrap())
        };
        assert!(ending(0, None).is_ok());
        for interrupted in [ending(1, None), ending(0, Some(8))] {
            assert!(interrupted.unwrap_err().to_string().contains("opposition test --resume 7"));
        }
    }
}
