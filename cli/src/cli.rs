//! The command line as a whole.

use anyhow::{Context, Result};
use clap::{CommandFactory, Parser, Subcommand};

use crate::globals::Globals;
use crate::worker::WorkerArgs;

#[cfg(not(feature = "coordinator"))]
const EXAMPLES: &str = "This build is only a worker. Example:
  opposition worker --coordinator HOST:7171 --token-file worker.token";
#[cfg(feature = "coordinator")]
const EXAMPLES: &str = "Examples:
  opposition tune --engine ./my-engine --params spsa.txt --for 40+0.4 --hours 100   # tune for a clock
  opposition match cmd=./dev cmd=./base --tc 8+0.08 --sprt 0,5                      # test a change
  opposition tune                                                                   # try it on the built-in engine
  opposition sql 'select * from run_progress'                                       # ask the database";

/// Tunes chess engines by playing games, on one machine or a fleet.
#[derive(Parser)]
#[command(name = "opposition", version, after_help = EXAMPLES)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub globals: Globals,
}

#[derive(Subcommand)]
#[allow(clippy::large_enum_variant, reason = "there is only ever one")]
pub enum Command {
    #[cfg(feature = "coordinator")]
    #[command(flatten)]
    Full(crate::commands::Command),
    /// Play a coordinator's games until stopped
    #[command(display_order = 2)]
    Worker(WorkerArgs),
    /// Print a shell's completion script
    #[command(
        after_help = "Example:\n  opposition completions bash > ~/.local/share/bash-completion/completions/opposition"
    )]
    Completions { shell: clap_complete::Shell },
}

impl Command {
    pub fn is_coordinator(&self) -> bool {
        #[cfg(feature = "coordinator")]
        if let Self::Full(crate::commands::Command::Coordinator(_)) = self {
            return true;
        }
        false
    }
}

pub fn print_completions(shell: clap_complete::Shell) -> Result<()> {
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
    fn every_example_in_the_help_is_accepted() {
        let examples = examples(&Cli::command());
        assert!(examples.len() > 2);
        for example in examples {
            assert_eq!(Cli::try_parse_from(words(&example)).err().map(|error| error.to_string()), None, "{example}");
        }
    }
}
