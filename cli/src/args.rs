//! The commands, and the options that all of them take.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Args, CommandFactory, Parser, Subcommand};
use opposition_proto::Address;

use crate::failure::bad_input;
use crate::worker::WorkerArgs;

#[cfg(not(feature = "coordinator"))]
const EXAMPLES: &str = "This build is only a worker. Example:
  opposition worker --coordinator HOST:7171 --token-file worker.token";
#[cfg(feature = "coordinator")]
const EXAMPLES: &str = "Examples:
  opposition tune                                          # the built-in engine's piece values
  opposition tune --engine ./my-engine --params spsa.txt   # your own engine
  opposition match cmd=./dev cmd=./base --sprt 0,5         # test a change
  opposition sql 'select * from run_progress'              # ask the database";

const MAX_TOKEN_FILE_BYTES: u64 = 4096;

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

#[derive(Args, Clone)]
#[command(next_help_heading = "Everywhere")]
pub struct Globals {
    /// Print one JSON object and nothing else
    #[arg(long, global = true)]
    pub json: bool,
    /// The folder of the embedded database and the caches
    #[arg(long, global = true, env = "OPPOSITION_DATA_DIR", value_name = "DIR")]
    pub data_dir: Option<PathBuf>,
    /// Use a PostgreSQL server instead of the embedded database
    #[cfg(feature = "coordinator")]
    #[arg(long, global = true, env = "OPPOSITION_DATABASE_URL", hide_env_values = true, value_name = "URL")]
    pub database_url: Option<String>,
    /// Send the command to a running coordinator
    #[arg(long, global = true, env = "OPPOSITION_COORDINATOR", value_name = "URL")]
    pub coordinator: Option<String>,
    /// The token to show a coordinator, or the one that a coordinator asks for
    #[arg(long, global = true, env = "OPPOSITION_TOKEN", hide_env_values = true)]
    token: Option<String>,
    /// Read the token from a file
    #[arg(long, global = true, env = "OPPOSITION_TOKEN_FILE", value_name = "FILE")]
    pub token_file: Option<PathBuf>,
    /// Trust this PEM certificate for an https:// coordinator, besides the system's
    #[arg(long, global = true, env = "OPPOSITION_TLS_CA", value_name = "FILE")]
    pub tls_ca: Option<PathBuf>,
    /// error, warn, info or debug
    #[arg(long, global = true, env = "OPPOSITION_LOG", value_name = "LEVEL")]
    pub log_level: Option<tracing::Level>,
    /// Write each log line as a JSON object
    #[arg(long, global = true, env = "OPPOSITION_LOG_JSON", value_parser = clap::builder::BoolishValueParser::new())]
    pub log_json: bool,
}

impl Globals {
    pub fn data_folder(&self) -> Result<PathBuf> {
        let usual = || dirs::data_local_dir().map(|folder| folder.join("opposition"));
        let folder = self.data_dir.clone().or_else(usual);
        folder.ok_or_else(|| bad_input("this account has no data folder; give --data-dir"))
    }

    #[cfg(feature = "coordinator")]
    pub fn server(&self) -> Option<opposition_coordinator::Database> {
        let url = self.database_url.clone().filter(|url| !url.is_empty())?;
        Some(opposition_coordinator::Database::Server { url })
    }

    pub fn cache_folder(&self) -> Result<PathBuf> {
        Ok(self.data_folder()?.join("cache"))
    }

    pub fn token(&self) -> Result<Option<String>> {
        let Some(file) = &self.token_file else { return Ok(self.token.clone().filter(|token| !token.is_empty())) };
        match opposition_core::text::read(file, MAX_TOKEN_FILE_BYTES).map_err(bad_input)?.trim() {
            "" => Err(bad_input(format!("{}:1: the file is empty; write the token into it", file.display()))),
            token => Ok(Some(token.to_owned())),
        }
    }

    /// The coordinator that `--coordinator` names.
    pub fn remote(&self) -> Result<Option<Address>> {
        let Some(url) = self.coordinator.as_deref().filter(|url| !url.is_empty()) else { return Ok(None) };
        let address = Address::new(url, self.token()?.as_deref()).map_err(bad_input)?;
        let Some(file) = &self.tls_ca else { return Ok(Some(address)) };
        address.trusting(&read_pem(file)?).map(Some).map_err(bad_input)
    }
}

pub fn read_pem(file: &std::path::Path) -> Result<Vec<u8>> {
    const MAX_BYTES: u64 = 4 << 20;
    opposition_core::text::read(file, MAX_BYTES).map(String::into_bytes).map_err(bad_input)
}

pub fn print_completions(shell: clap_complete::Shell) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "opposition", &mut script);
    crate::output::print(&String::from_utf8(script).context("the script is not text")?)
}

/// The value of `--threads`, or every core.
pub fn threads_or_all(threads: Option<u16>) -> usize {
    threads.map_or_else(|| std::thread::available_parallelism().map_or(1, usize::from), usize::from)
}

pub fn thread_count() -> clap::builder::RangedI64ValueParser<u16> {
    clap::value_parser!(u16).range(1..=4096)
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
