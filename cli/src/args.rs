//! The commands, and the options that all of them take.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Args, CommandFactory, Parser, Subcommand};
use opposition_coordinator::Database;
use opposition_core::Preset;
use opposition_proto::Address;

use crate::commands::{bench, chess, export, network, play, policy, runs, serve, tokens};
use crate::failure::bad_input;
use crate::run_options::TuneOptions;

const EXAMPLES: &str = "Examples:
  opposition tune                                        Tune the built-in engine's piece values
  opposition tune --engine ./my-engine --params spsa.txt Tune your own engine
  opposition match cmd=./dev cmd=./base --sprt 0,5       Test a change
  opposition sql 'select * from run_progress'            Ask the database";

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
pub enum Command {
    /// Run a whole tune on this machine
    Tune(play::TuneArgs),
    /// Play two engines against each other
    Match(play::MatchArgs),
    /// Serve a fleet of workers
    Coordinator(serve::CoordinatorArgs),
    /// Play a coordinator's games until stopped
    Worker(serve::WorkerArgs),
    /// Queue a run
    Submit(TuneOptions),
    /// Show one run, or list all
    Status(runs::StatusArgs),
    /// Hand out no more of a run's games for now
    Pause { run: u64 },
    /// Carry on a paused run, or extend one
    Resume {
        run: u64,
        /// A larger budget
        #[arg(long, value_name = "N")]
        games: Option<u64>,
    },
    /// End a run for good, keeping its results
    Stop { run: u64 },
    /// Play a run again from before a quarantined worker's first pair
    Redo { run: u64 },
    /// Print a run's values or games
    Export(export::ExportArgs),
    /// Write a run's page as one HTML file
    Report(crate::commands::report::ReportArgs),
    /// Run one read-only query on the views
    Sql { query: String },
    /// Make, list and revoke access tokens
    #[command(subcommand)]
    Token(tokens::TokenCommand),
    /// Write every run and token to a file
    Backup { file: PathBuf },
    /// Read a backup into a new database, of either kind
    Restore { file: PathBuf },
    /// List the built-in engine's tunables
    Params {
        /// Only those of this preset, with its starts and intervals
        #[arg(long)]
        preset: Option<Preset>,
    },
    /// Write a commented spec
    Init {
        #[arg(default_value = "tune.toml")]
        file: PathBuf,
    },
    /// Work out Elo and LLR from pentanomial counts
    Stats(chess::StatsArgs),
    /// Check an opening book and print its positions
    Book { file: PathBuf },
    /// Count the move sequences of a given length
    Perft(chess::PerftArgs),
    /// Show a position's score, and the experts behind it
    Eval(network::inspect::EvalArgs),
    /// Make and export the evaluator's training data
    #[command(subcommand)]
    Data(network::data::DataCommand),
    /// Train a network
    #[command(subcommand)]
    Train(Train),
    /// Open a board, to play the move predictor or the engine
    Play(policy::play::PlayArgs),
    /// Ask, test and teach the move predictor
    #[command(subcommand)]
    Policy(policy::PolicyCommand),
    /// Measure speed
    #[command(subcommand)]
    Bench(Bench),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    #[cfg(feature = "embedded")]
    #[command(hide = true)]
    QuerySnapshot { snapshot: PathBuf },
}

#[derive(Subcommand)]
pub enum Train {
    /// The evaluator, from labelled positions
    Eval(network::train::EvalArgs),
    /// An evaluator's win-draw-loss model, from self-play
    Wdl(network::train::WdlArgs),
    /// The move predictor, from games in PGN
    Policy(policy::train::TrainArgs),
}

#[derive(Subcommand)]
pub enum Bench {
    /// The network's time for a position, along real searches
    Eval(network::inspect::BenchArgs),
    /// A tune's games a second, beside a bare loop over the same games
    Games(bench::games::GamesArgs),
    /// The Elo that each optimiser gains from the same games
    Optimisers(crate::study::Args),
    /// The workers and pairs a second that one coordinator can take
    Fleet(bench::fleet::FleetArgs),
    #[command(hide = true)]
    SimulatedWorkers,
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
    token_file: Option<PathBuf>,
    /// Trust this PEM certificate for an https:// coordinator, besides the system's
    #[arg(long, global = true, env = "OPPOSITION_TLS_CA", value_name = "FILE")]
    tls_ca: Option<PathBuf>,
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

    pub fn server(&self) -> Option<Database> {
        self.database_url.clone().filter(|url| !url.is_empty()).map(|url| Database::Server { url })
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
