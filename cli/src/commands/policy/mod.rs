//! The move predictor's commands: `policy`, `train policy` and `play`.

mod book;
mod measure;
pub(crate) mod play;
mod teach;
pub(crate) mod train;

use std::borrow::Cow;
use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, Subcommand, ValueEnum};
use opposition_core::policy::{Network, Predictor};
use opposition_trainer::policy::{Filter, Hits, PlayerResult, Reading};
use serde_json::json;

use super::chess::position;
use crate::failure::bad_input;
use crate::globals::Globals;
use crate::output::{emit, remark};
use crate::render;

const MOVES_SHOWN: usize = 8;

#[derive(Subcommand)]
pub(crate) enum PolicyCommand {
    /// Name the move that a strong player would make
    Predict(PredictArgs),
    /// Measure how often the predicted move was played
    Test(measure::TestArgs),
    /// Make the network play a move, or a whole repertoire
    Teach(teach::TeachArgs),
    /// Compare what teaching and plain gradient steps make the network forget
    Compare(measure::CompareArgs),
    /// Write an opening book of lines that people play
    Book(book::BookArgs),
}

#[derive(Args)]
pub(crate) struct PredictArgs {
    /// The position [default: the start]
    #[arg(long)]
    fen: Option<String>,
    #[command(flatten)]
    net: NetOption,
}

#[derive(Args)]
struct NetOption {
    /// A network from `train policy` or `policy teach` [default: the built-in one]
    #[arg(long, value_name = "FILE")]
    net: Option<PathBuf>,
}

impl NetOption {
    fn load(&self) -> Result<Cow<'static, Network>> {
        match &self.net {
            Some(path) => Network::load(path).map(Cow::Owned).map_err(bad_input),
            None => Ok(Cow::Borrowed(Network::built_in())),
        }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Whose moves")]
struct FilterOptions {
    /// Only players rated at least this
    #[arg(long, value_name = "ELO")]
    min_rating: Option<u32>,
    /// Only players rated at most this
    #[arg(long, value_name = "ELO")]
    max_rating: Option<u32>,
    /// Only players whose name holds this text; may be repeated
    #[arg(long, value_name = "NAME")]
    player: Vec<String>,
    /// Only players for whom the game ended so
    #[arg(long, value_enum, value_delimiter = ',')]
    result: Vec<GameResult>,
}

#[derive(Clone, Copy, ValueEnum)]
enum GameResult {
    Win,
    Draw,
    Loss,
}

impl FilterOptions {
    fn filter(&self) -> Filter {
        let outcome = |result: &GameResult| match result {
            GameResult::Win => PlayerResult::Win,
            GameResult::Draw => PlayerResult::Draw,
            GameResult::Loss => PlayerResult::Loss,
        };
        let (players, results) = (self.player.clone(), self.result.iter().map(outcome).collect());
        Filter { min_rating: self.min_rating, max_rating: self.max_rating, players, results }
    }
}

pub(crate) fn run(globals: &Globals, command: PolicyCommand) -> Result<()> {
    match command {
        PolicyCommand::Predict(args) => predict(globals, &args),
        PolicyCommand::Test(args) => measure::test(globals, &args),
        PolicyCommand::Teach(args) => teach::run(globals, &args),
        PolicyCommand::Compare(args) => measure::compare(globals, &args),
        PolicyCommand::Book(args) => book::run(globals, &args),
    }
}

fn predict(globals: &Globals, args: &PredictArgs) -> Result<()> {
    let board = position(args.fen.as_deref())?;
    let predictions = Predictor::new(&*args.net.load()?).predict(&board);
    let moves: Vec<_> = (predictions.iter())
        .map(|p| json!({ "move": board.san(p.mv), "output": p.output, "probability": p.probability }))
        .collect();
    let best = predictions.first().map(|best| board.san(best.mv));
    emit(globals, &json!({ "move": best, "moves": moves }), |_| {
        let Some(best) = &best else {
            return format!("no move: {}\n", if board.in_check() { "checkmate" } else { "stalemate" });
        };
        let rows: Vec<_> = (predictions.iter().take(MOVES_SHOWN))
            .map(|p| vec![board.san(p.mv), format!("{:.3}", p.output), percent(Some(p.probability.into()))])
            .collect();
        format!("{best}\n\n{}", render::table(&["move", "output", "probability"], &rows))
    })
}

fn warn_of_broken_games(reading: &Reading) {
    for problem in &reading.problems {
        remark(format!("warning: {problem}"));
    }
    if reading.skipped > 0 {
        remark(format!("warning: broken games skipped: {}", reading.skipped));
    }
}

fn percent(share: Option<f64>) -> String {
    share.map_or_else(|| "-".to_owned(), |share| format!("{:.1}%", share * 100.0))
}

fn hits_in_words(hits: &Hits) -> String {
    format!("top 1 {}, top 3 {}, in {} positions", percent(hits.top1()), percent(hits.top3()), hits.positions)
}
