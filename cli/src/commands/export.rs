//! `export`: a run's values, result, spec or games.

use anyhow::Result;
use clap::{Args, ValueEnum};
use opposition_model::status::Status;
use opposition_model::{KindName, MatchupId};
use opposition_spec::export::{self, Format};
use serde_json::json;

use crate::failure::bad_input;
use crate::globals::Globals;
use crate::output::{emit, print_part, remark};
use crate::session::Session;

#[derive(Args)]
pub(crate) struct ExportArgs {
    run: u64,
    #[arg(long, value_enum, default_value = "values")]
    format: ExportFormat,
    /// The values as they stood after this many tuning games
    #[arg(long, value_name = "GAMES")]
    at: Option<u64>,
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
    /// The result and the bench, for a commit message; of a stage, those of its whole test
    Block,
    /// A spec that plays the run again
    Spec,
}

pub(crate) async fn export(globals: &Globals, ExportArgs { run, format, at }: ExportArgs) -> Result<()> {
    let format = match format {
        ExportFormat::Values => Format::Values,
        ExportFormat::Json => Format::Json,
        ExportFormat::Csv => Format::Csv,
        ExportFormat::Openbench => Format::OpenBench,
        ExportFormat::Fishtest => Format::Fishtest,
        ExportFormat::Uci => Format::Uci,
        ExportFormat::Pgn | ExportFormat::Block | ExportFormat::Spec if at.is_some() => {
            return Err(bad_input("--at is for a tune's values; leave it out, or choose another --format"));
        }
        ExportFormat::Pgn => return export_games(globals, run).await,
        ExportFormat::Block => return export_block(globals, run).await,
        ExportFormat::Spec => return export_spec(globals, run).await,
    };
    let status = tune_status(globals, run, at).await?;
    if let Some(real) = status.parameters().iter().find(|parameter| format == Format::Fishtest && !parameter.integer) {
        remark(format!("warning: fishtest tunes only integers, and {} is a real number", real.name));
    }
    let is_for_spsa = matches!(format, Format::OpenBench | Format::Fishtest);
    if let Some(choice) = status.parameters().iter().find(|parameter| is_for_spsa && parameter.is_choice()) {
        remark(format!("warning: this format has only numbers, so the choices of {} are numbered from 0", choice.name));
    }
    let text = export::render(&status, format);
    let games = values_after_games(&status);
    emit(globals, &json!({ "run": run, "values": status.values(), "games": games, "text": text }), |_| text)
}

/// A tune's status, with the values that it has now or had `at` some number of games.
async fn tune_status(globals: &Globals, run: u64, at: Option<u64>) -> Result<Status> {
    let read = async |session: &mut Session| session.status_after(run, at).await;
    require_tune(Session::ask(globals, read).await?, at)
}

/// Refuses any other run's status, and says if its values are from before `at`.
pub(crate) fn require_tune(status: Status, at: Option<u64>) -> Result<Status> {
    let run = status.run;
    if status.parameters().is_empty() {
        return Err(bad_input(format!(
            "run {run} is no tune, so it has no values; try `export --format pgn` or `block`"
        )));
    }
    if let Some(games) = values_after_games(&status).filter(|&games| at.is_some_and(|at| at != games)) {
        remark(format!("these are the values after {games} games, the last before that"));
    }
    Ok(status)
}

fn values_after_games(status: &Status) -> Option<u64> {
    status.detail.as_ref()?.values_after_games
}

async fn export_block(globals: &Globals, run: u64) -> Result<()> {
    let status = Session::ask(globals, async |session| session.status(run).await).await?;
    if status.kind == KindName::Parts {
        return Err(bad_input(format!(
            "run {run} measures the parts of a range, which make no block; `opposition status {run}` shows them"
        )));
    }
    let lacking = || bad_input(format!("run {run} has no result yet; a block needs a match, or a tune's verification"));
    let text = export::whole_block(&status, status.family()).ok_or_else(lacking)?;
    emit(globals, &json!({ "run": run, "text": text }), |_| text)
}

async fn export_spec(globals: &Globals, run: u64) -> Result<()> {
    let stored = Session::ask(globals, async |session| session.run(run).await).await?;
    let text = export::spec_file(&stored)?;
    emit(globals, &json!({ "run": run, "text": text }), |_| text)
}

async fn export_games(globals: &Globals, run: u64) -> Result<()> {
    let mut text = String::new();
    let write = |games: &str| {
        if globals.json {
            text.push_str(games);
            return Ok(());
        }
        print_part(games)
    };
    Session::ask(globals, async |session| write_games(session, run, write).await).await?;
    emit(globals, &json!({ "run": run, "text": text }), |_| String::new())
}

/// Passes a run's games to `write` as PGN, a page at a time.
pub(crate) async fn write_games(
    session: &mut Session,
    run: u64,
    mut write: impl FnMut(&str) -> Result<()>,
) -> Result<()> {
    let stored = session.run(run).await?;
    let tags = export::pgn_tags(&session.summary(run).await?);
    let matchups: Vec<_> = stored.matchups().collect();
    let mut from_pair = 0;
    loop {
        let page = session.pairs(run, from_pair).await?;
        let Some(last) = page.last() else { return Ok(()) };
        from_pair = last.number + 1;
        let mut pgn = Vec::new();
        for pair in &page {
            let id = stored.parts().map_or(MatchupId::FIRST, |parts| parts.matchup_of_pair(pair.number));
            if let Err(error) = opposition_play::write_pgn(&mut pgn, &tags, &matchups[id.0], pair) {
                remark(format!("warning: pair {} is left out: {error}", pair.number));
            }
        }
        write(&String::from_utf8_lossy(&pgn))?;
    }
}
