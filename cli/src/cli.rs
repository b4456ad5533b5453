//! The command line as a whole.

use anyhow::{Context, Result};
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::globals::Globals;
use crate::secrets::{without_secrets, without_values_of_variables};
use crate::worker::WorkerArgs;

#[cfg(not(feature = "coordinator"))]
const EXAMPLES: &str = "This build is only a worker. Example:
  opposition worker --coordinator HOST:7171 --token-file worker.token";
#[cfg(feature = "coordinator")]
const EXAMPLES: &str = "Examples:
  # Test the branch that is checked out
  opposition test
  # Tune for a clock
  opposition tune --engine ./my-engine --params spsa.txt --for 40+0.4 --hours 100
  # Compare two programs
  opposition match cmd=./dev cmd=./base --tc 8+0.08 --sprt 0,5
  # Try it on the built-in engine
  opposition tune
  # Ask the database
  opposition sql 'select * from run_progress'";

/// The order of `--help`.
const COMMANDS_BY_JOB: [(&str, &[&str]); 6] = [
    ("Work on your engine", &["init", "test", "tune", "match", "apply", "data"]),
    ("See results", &["status", "logs", "export", "report", "sql", "stats"]),
    ("Keep the queue", &["submit", "pause", "resume", "finish", "stop", "edit", "rerun", "delete"]),
    ("Run a fleet", &["coordinator", "worker", "token", "project", "redo", "backup", "restore"]),
    ("Other tools", &["book", "bench", "completions"]),
    ("The built-in engine", &["params", "eval", "perft", "train", "policy", "play"]),
];

/// Tests and tunes chess engines by playing games, on one machine or a fleet.
#[derive(Parser)]
#[command(name = "opposition", version, after_help = EXAMPLES)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub globals: Globals,
}

#[derive(Subcommand)]
#[allow(clippy::large_enum_variant, reason = "there is only ever one")]
pub(crate) enum Command {
    #[cfg(feature = "coordinator")]
    #[command(flatten)]
    Full(crate::commands::Command),
    /// Play this machine's queue until it is empty, or a coordinator's games until stopped
    Worker(WorkerArgs),
    /// Print a shell's completion script
    #[command(
        after_help = "Example:\n  opposition completions bash > ~/.local/share/bash-completion/completions/opposition"
    )]
    Completions { shell: clap_complete::Shell },
}

impl Cli {
    /// Exits if the arguments are wrong, or ask for help.
    pub(crate) fn from_arguments() -> Self {
        let matches = without_values_of_variables(with_commands_by_job()).try_get_matches();
        let cli = matches.and_then(|matches| Self::from_arg_matches(&matches));
        let cli = cli.unwrap_or_else(|error| without_secrets(error).exit());
        Self { globals: cli.globals.without_empty_urls(), ..cli }
    }
}

/// Clap itself can put commands under only one heading.
fn with_commands_by_job() -> clap::Command {
    let all = Cli::command();
    let line = |name: &&str| Some(format!("  {name:12} {}\n", all.find_subcommand(name)?.get_about()?));
    let section = |(job, names): (&str, &[&str])| {
        let lines: String = names.iter().filter_map(line).collect();
        if lines.is_empty() { lines } else { format!("{job}:\n{lines}\n") }
    };
    let sections = COMMANDS_BY_JOB.map(section).concat();
    all.help_template(format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n\n{sections}Options:\n{{options}}{{after-help}}"
    ))
}

impl Command {
    pub(crate) fn is_coordinator(&self) -> bool {
        #[cfg(feature = "coordinator")]
        if let Self::Full(crate::commands::Command::Coordinator(_)) = self {
            return true;
        }
        false
    }
}

pub(crate) fn print_completions(shell: clap_complete::Shell) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "opposition", &mut script);
    crate::output::print(&String::from_utf8(script).context("the script is not text")?)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn examples(command: &clap::Command) -> Vec<String> {
        let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
        let own = help.lines().filter(|line| line.starts_with("  opposition ")).map(str::to_owned);
        own.chain(command.get_subcommands().flat_map(examples)).collect()
    }

    /// The words before a redirection or a description, with what is quoted as one.
    fn words(line: &str) -> Vec<&str> {
        let command = line.trim().split(['>', '#']).next().unwrap();
        let split = |(index, part)| if index % 2 == 1 { vec![part] } else { str::split_whitespace(part).collect() };
        command.split('\'').enumerate().flat_map(split).collect()
    }

    #[test]
    fn the_help_lists_every_command_once() {
        let help = with_commands_by_job().render_help().to_string();
        for command in Cli::command().get_subcommands().filter(|command| !command.is_hide_set()) {
            assert_eq!(help.matches(&format!("\n  {} ", command.get_name())).count(), 1, "{}", command.get_name());
        }
    }

    #[test]
    fn every_example_in_the_help_is_accepted() {
        let examples = examples(&Cli::command());
        assert!(examples.len() > 2);
        for example in examples {
            assert_eq!(Cli::try_parse_from(words(&example)).err().map(|error| error.to_string()), None, "{example}");
        }
    }
}
