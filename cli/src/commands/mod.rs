//! The commands that a worker-only build leaves out: their list, and one module for each job.

mod apply;
mod backup;
mod bench;
mod chess;
mod coordinator;
mod delete;
mod each;
mod export;
mod init;
mod network;
mod play_match;
mod policy;
mod projects;
mod report;
mod rerun;
mod self_play;
mod sql;
mod status;
mod steer;
mod submit;
mod test;
mod tokens;
mod tune;

use std::path::PathBuf;

use anyhow::Result;
use clap::Subcommand;
use opposition_core::Preset;
use opposition_proto::steer_request::Action;

use crate::globals::Globals;
use crate::run_options::TuneOptions;

#[derive(Subcommand)]
#[allow(clippy::large_enum_variant, reason = "there is only ever one")]
pub(crate) enum Command {
    /// Test a branch against its base, stage by stage
    Test(test::TestArgs),
    /// Tune an engine for the limit that it plays at
    Tune(tune::TuneArgs),
    /// Play one engine against another, or against several
    Match(play_match::MatchArgs),
    /// Serve a fleet of workers
    Coordinator(coordinator::CoordinatorArgs),
    /// Queue a run
    #[command(after_help = "Example:
  opposition submit tune.toml --coordinator HOST:7171 --token-file admin.token")]
    Submit(TuneOptions),
    /// Show one run, or list all
    #[command(after_help = "Examples:
  opposition status
  opposition status --user ada --verdict H1 --since 2026-01-31
  opposition status 7 --wait --json")]
    Status(status::StatusArgs),
    /// Show a run's failed builds and faulty games, with the commands that repeat them
    Logs { run: u64 },
    /// Hand out no more games of a run or a test for now
    Pause { run: u64 },
    /// Carry on a paused run or test, or extend a run
    #[command(after_help = "Example:
  opposition resume 7 --games 40000")]
    Resume {
        run: u64,
        /// A larger budget
        #[arg(long, value_name = "N")]
        games: Option<u64>,
    },
    /// End a tune now, and verify its values
    Finish { run: u64 },
    /// End a run or a test for good, keeping its results
    Stop { run: u64 },
    /// Play a run again from before a quarantined worker's first pair
    Redo { run: u64 },
    /// Change the name, note or priority of a run or a test
    #[command(after_help = "Example:
  opposition edit 7 --note 'try again after the merge' --priority -1")]
    Edit(steer::EditArgs),
    /// Play a run again, on new openings
    #[command(after_help = "Without --seed, each rerun gets a new one.

Example:
  opposition rerun 7 --tc 40+0.4 --option Hash=64")]
    Rerun(rerun::RerunArgs),
    /// Delete runs or tests that have ended, with their games
    Delete(delete::DeleteArgs),
    /// Write a tune's values into the engine's source
    Apply(apply::ApplyArgs),
    /// Print a run's values, result, spec or games
    #[command(after_help = "Examples:
  opposition export 7 --format openbench
  opposition export 7 --format block
  opposition export 7 --format pgn > games.pgn")]
    Export(export::ExportArgs),
    /// Write a run's page as one HTML file
    #[command(after_help = "Example:
  opposition report 7 --out run.html")]
    Report(report::ReportArgs),
    /// Run one read-only query on the views
    #[command(after_help = "Examples:
  opposition sql 'select * from run_progress'
  opposition sql 'select games, value from parameter_history where run = 7'")]
    Sql { query: String },
    /// Make, list and revoke access tokens
    #[command(after_help = "Examples:
  opposition token create --role worker --name lab > worker.token
  opposition token create --role author --user ada > ada.token")]
    #[command(subcommand)]
    Token(tokens::TokenCommand),
    /// Register the engines whose branches can be tested from the pages
    #[command(subcommand)]
    Project(projects::ProjectCommand),
    /// Write every run and token to a file
    #[command(after_help = "Example:
  opposition backup runs.gz")]
    Backup { file: PathBuf },
    /// Read a backup into a new database, of either kind
    #[command(after_help = "Example:
  opposition restore runs.gz --database-url postgres://USER@HOST/NAME")]
    Restore { file: PathBuf },
    /// List the built-in engine's tunables
    #[command(after_help = "Example:
  opposition params --preset search")]
    Params {
        /// Only those of this preset, with its starts and intervals
        #[arg(long)]
        preset: Option<Preset>,
    },
    /// Write a project file, or a spec of one run
    Init(init::InitArgs),
    /// Work out Elo and LLR from pentanomial counts, or what an SPRT will cost
    #[command(after_help = "Examples:
  opposition stats 60,480,1000,580,80 --sprt 0,5
  opposition stats --sprt 0,5")]
    Stats(chess::StatsArgs),
    /// Check an opening book and print its positions
    Book { file: PathBuf },
    /// Count the move sequences of a given length
    Perft(chess::PerftArgs),
    /// Show a position's score, and the experts behind it
    #[command(after_help = "Example:
  opposition eval --fen '8/5pk1/r5p1/P6p/7P/6P1/5PK1/R7 w - -'")]
    Eval(network::inspect::EvalArgs),
    /// Make and export training data
    #[command(after_help = "Examples:
  opposition data label games.pgn --teacher stockfish --depth 1 --successors 8 --out games.data
  opposition data export games.data")]
    #[command(subcommand)]
    Data(Data),
    /// Train a network
    #[command(subcommand)]
    Train(Train),
    /// Open a board, to play the move predictor or the engine
    Play(policy::play::PlayArgs),
    /// Ask, test and teach the move predictor
    #[command(after_help = "Example:
  opposition policy test games.pgn")]
    #[command(subcommand)]
    Policy(policy::PolicyCommand),
    /// Measure speed
    #[command(subcommand)]
    Bench(Bench),
    #[cfg(feature = "embedded")]
    #[command(hide = true)]
    QuerySnapshot { snapshot: PathBuf },
}

#[derive(Subcommand)]
pub(crate) enum Data {
    /// Play self-play games here or on a fleet, and write them as training data
    Generate(Box<self_play::GenerateArgs>),
    /// Score quiet positions from games or books, for `train eval`
    Label(network::label::LabelArgs),
    /// Write records as `FEN | score | result` lines, from White's side; an unknown result is left out
    Export(network::export::ExportArgs),
}

#[derive(Subcommand)]
pub(crate) enum Train {
    /// The evaluator, from labelled positions
    #[command(after_help = "Example:
  opposition train eval games.data --out first.safetensors")]
    Eval(network::train::EvalArgs),
    /// An evaluator's win-draw-loss model, from self-play
    #[command(after_help = "Example:
  opposition train wdl --net first.safetensors --out mine.safetensors")]
    Wdl(network::train::WdlArgs),
    /// The move predictor, from games in PGN
    Policy(policy::train::TrainArgs),
}

#[derive(Subcommand)]
pub(crate) enum Bench {
    /// The speed of a revision of your engine over its base's
    Speed(bench::speed::SpeedArgs),
    /// The network's time for a position, along real searches
    Eval(network::inspect::BenchArgs),
    /// A tune's games a second, beside a bare loop over the same games
    Games(bench::games::GamesArgs),
    /// The Elo that each optimiser gains from the same cost
    #[command(after_help = "Examples:
  opposition bench optimisers --problems bowl-30 --optimisers guided,spsa:x3
  opposition bench optimisers --real --journal study.jsonl --plot study.svg")]
    Optimisers(Box<bench::optimisers::OptimisersArgs>),
    /// What tests save by sharing their games, and how often their verdicts are wrong, in simulation
    Pools(bench::pools::PoolsArgs),
    /// The workers and pairs a second that one coordinator can take
    Fleet(bench::fleet::FleetArgs),
    #[command(hide = true)]
    SimulatedWorkers,
}

pub(crate) async fn run(globals: &Globals, command: Command) -> Result<()> {
    match command {
        Command::Test(args) => test::test(globals, args).await,
        Command::Tune(args) => tune::tune(globals, args).await,
        Command::Match(args) => play_match::play_match(globals, args).await,
        Command::Coordinator(args) => coordinator::coordinator(globals, args).await,
        Command::Submit(options) => submit::submit(globals, options).await,
        Command::Status(args) => status::status(globals, args).await,
        Command::Logs { run } => status::logs(globals, run).await,
        Command::Pause { run } => steer::steer(globals, run, Action::Pause, None).await,
        Command::Resume { run, games } => steer::steer(globals, run, Action::Resume, games).await,
        Command::Stop { run } => steer::steer(globals, run, Action::Stop, None).await,
        Command::Redo { run } => steer::steer(globals, run, Action::Redo, None).await,
        Command::Finish { run } => steer::finish(globals, run).await,
        Command::Edit(args) => steer::edit(globals, args).await,
        Command::Rerun(args) => rerun::rerun(globals, args).await,
        Command::Delete(args) => delete::delete(globals, args).await,
        Command::Apply(args) => apply::apply(globals, args).await,
        Command::Project(command) => projects::run(globals, command).await,
        Command::Export(args) => export::export(globals, args).await,
        Command::Report(args) => report::report(globals, args).await,
        Command::Sql { query } => sql::query(globals, query).await,
        Command::Token(command) => tokens::run(globals, command).await,
        Command::Backup { file } => backup::backup(globals, &file).await,
        Command::Restore { file } => backup::restore(globals, &file).await,
        Command::Params { preset } => chess::params(globals, preset),
        Command::Init(args) => init::init(globals, &args),
        Command::Stats(args) => chess::stats(globals, &args),
        Command::Book { file } => chess::book(globals, &file),
        Command::Perft(args) => chess::perft(globals, &args),
        Command::Bench(Bench::Speed(args)) => bench::speed::run(globals, &args),
        Command::Bench(Bench::Games(args)) => bench::games::run(globals, args).await,
        Command::Bench(Bench::Optimisers(args)) => bench::optimisers::run(globals, *args),
        Command::Bench(Bench::Pools(args)) => bench::pools::run(globals, &args),
        Command::Bench(Bench::Fleet(args)) => bench::fleet::run(globals, args).await,
        Command::Bench(Bench::SimulatedWorkers) => bench::fleet::simulate_workers(globals),
        Command::Bench(Bench::Eval(args)) => network::inspect::bench(globals, &args),
        Command::Eval(args) => network::inspect::eval(globals, &args),
        Command::Data(Data::Generate(args)) => self_play::generate(globals, *args).await,
        Command::Data(Data::Label(args)) => network::label::label(globals, args),
        Command::Data(Data::Export(args)) => network::export::export(globals, &args),
        Command::Train(Train::Eval(args)) => network::train::eval(globals, args),
        Command::Train(Train::Wdl(args)) => network::train::wdl(globals, &args),
        Command::Train(Train::Policy(args)) => policy::train::run(globals, &args),
        Command::Play(args) => policy::play::run(globals, args).await,
        Command::Policy(command) => policy::run(globals, command),
        #[cfg(feature = "embedded")]
        Command::QuerySnapshot { snapshot } => sql::query_snapshot(&snapshot).await,
    }
}
