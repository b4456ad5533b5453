//! `export`: a run's values or games.

use anyhow::Result;
use clap::{Args, ValueEnum};
use opposition_spec::export::{self, Format};
use serde_json::json;

use crate::failure::bad_input;
use crate::globals::Globals;
use crate::output::{emit, print};
use crate::session::{Purpose, Session};

#[derive(Args)]
pub struct ExportArgs {
    run: u64,
    #[arg(long, value_enum, default_value = "values")]
    format: ExportFormat,
}

#[derive(Clone, Copy, ValueEnum)]
enum ExportFormat {
    /// `name, value` lines
    Values,
    /// An object of names and values
    Json,
    /// A table with starts, intervals and uncertainties
    Csv,
    /// OpenBench's input lines, starting from the values
    Openbench,
    /// Fishtest's input lines, starting from the values
    Fishtest,
    /// `setoption` commands
    Uci,
    /// The games whose moves were kept
    Pgn,
}

pub async fn export(globals: &Globals, ExportArgs { run, format }: ExportArgs) -> Result<()> {
    let format = match format {
        ExportFormat::Values => Format::Values,
        ExportFormat::Json => Format::Json,
        ExportFormat::Csv => Format::Csv,
        ExportFormat::Openbench => Format::OpenBench,
        ExportFormat::Fishtest => Format::Fishtest,
        ExportFormat::Uci => Format::Uci,
        ExportFormat::Pgn => return export_games(globals, run).await,
    };
    let status = Session::with(globals, Purpose::Ask, async |session| session.status(run).await).await?;
    if status.parameters.is_empty() {
        return Err(bad_input(format!("run {run} is no tune, so it has no values; try --format pgn")));
    }
    if let Some(real) = status.parameters.iter().find(|parameter| format == Format::Fishtest && !parameter.integer) {
        eprintln!("warning: fishtest tunes only integers, and {} is a real number", real.name);
    }
    let text = export::render(&status, format);
    emit(globals, &json!({ "run": run, "values": status.values, "text": text }), |_| text)
}

async fn export_games(globals: &Globals, run: u64) -> Result<()> {
    let mut text = String::new();
    let write = |games: &str| {
        if globals.json {
            text.push_str(games);
            return Ok(());
        }
        print(games)
    };
    Session::with(globals, Purpose::Ask, async |session| write_games(session, run, write).await).await?;
    emit(globals, &json!({ "run": run, "text": text }), |_| String::new())
}

/// Passes a run's games to `write` as PGN, a page at a time.
pub async fn write_games(session: &mut Session, run: u64, mut write: impl FnMut(&str) -> Result<()>) -> Result<()> {
    let definition = session.definition(run).await?;
    let mut from_pair = 0;
    loop {
        let page = session.played_pairs(run, from_pair).await?;
        if page.is_empty() {
            return Ok(());
        }
        let mut pgn = Vec::new();
        for pair in page {
            let (result, details) = (pair.result.unwrap_or_default(), pair.details.unwrap_or_default());
            let (name, rules) = (definition.name(), &definition.spec().rules);
            let limits = [details.first_limit, details.second_limit];
            if let Err(error) = opposition_play::write_played_pgn(&mut pgn, name, rules, &result, limits) {
                eprintln!("warning: pair {} is left out: {error}", result.number);
            }
            from_pair = result.number + 1;
        }
        write(&String::from_utf8_lossy(&pgn))?;
    }
}
