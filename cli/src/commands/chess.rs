//! `params`, `stats`, `book` and `perft`.

use std::path::Path;
use std::time::Instant;

use anyhow::Result;
use clap::Args;
use opposition_core::{Board, Params, Preset};
use opposition_model::stats::{Forecast, Model, Pentanomial, Sprt};
use opposition_model::status::Claim;
use opposition_spec::{SprtBounds, SprtDraft};
use serde_json::{Map, Value, json};

use crate::failure::bad_input;
use crate::globals::Globals;
use crate::output::emit;
use crate::render;
use crate::run_options::SprtTerms;

#[derive(Args)]
pub(crate) struct StatsArgs {
    /// The pairs in which the candidate took 0, ½, 1, 1½ and 2 points. Without them, what the SPRT will cost
    #[arg(value_name = "N0,N1,N2,N3,N4", value_parser = pentanomial, allow_hyphen_values = true)]
    #[arg(required_unless_present = "sprt")]
    counts: Option<Pentanomial>,
    /// The Elo of the two hypotheses
    #[arg(long, value_name = "ELO0,ELO1", allow_hyphen_values = true)]
    sprt: Option<SprtBounds>,
    #[command(flatten)]
    terms: SprtTerms,
}

#[derive(Args)]
pub(crate) struct PerftArgs {
    #[arg(value_parser = clap::value_parser!(u8).range(0..=20))]
    depth: u8,
    /// The position [default: the start]
    #[arg(long)]
    fen: Option<String>,
}

pub(crate) fn params(globals: &Globals, preset: Option<Preset>) -> Result<()> {
    let rows: Vec<(&str, [i32; 3])> = match preset {
        Some(preset) => preset.parameters().iter().map(|p| (p.name, [p.start, p.min, p.max])).collect(),
        None => Params::tunables().iter().map(|t| (t.name, [t.default, t.min, t.max])).collect(),
    };
    let object =
        |(name, [start, min, max]): &(&str, [i32; 3])| json!({ "name": name, "start": start, "min": min, "max": max });
    emit(globals, &json!({ "parameters": rows.iter().map(object).collect::<Vec<_>>() }), |_| {
        let cells = |(name, numbers): &(&str, [i32; 3])| {
            std::iter::once((*name).to_owned()).chain(numbers.iter().map(i32::to_string)).collect()
        };
        render::table(&["name", "start", "min", "max"], &rows.iter().map(cells).collect::<Vec<_>>())
    })
}

fn pentanomial(text: &str) -> Result<Pentanomial, String> {
    const MOST_PAIRS: u64 = 1 << 48;
    let fields = text.split(|c: char| c.is_whitespace() || ",[]".contains(c)).filter(|field| !field.is_empty());
    let counts: Option<Vec<u64>> = fields.map(|field| field.parse().ok().filter(|&n| n <= MOST_PAIRS)).collect();
    let counts = counts.and_then(|counts| counts.try_into().ok());
    counts.map(Pentanomial).ok_or_else(|| "give five counts of pairs, such as 60,480,1000,580,80".to_owned())
}

pub(crate) fn stats(globals: &Globals, args: &StatsArgs) -> Result<()> {
    let SprtTerms { model, alpha, beta } = args.terms;
    if args.sprt.is_none() && args.terms != SprtTerms::default() {
        return Err(bad_input("--model, --alpha and --beta belong to an SPRT; add --sprt ELO0,ELO1, or remove them"));
    }
    let sprt = SprtDraft { bounds: args.sprt, model, alpha, beta }.resolve()?;
    let Some(counts) = args.counts else {
        return forecast(globals, &sprt.expect("clap requires it without counts"));
    };
    let claim = Claim::new(String::new(), counts, sprt);
    let mut object: Map<String, Value> = serde_json::from_value(json!(claim))?;
    // Counts of pairs say nothing of these.
    object.retain(|key, _| !["limit", "wdl", "fault_kinds", "fails_by_faults"].contains(&key.as_str()));
    object.entry("llr").or_insert(Value::Null);
    emit(globals, &object, |_| render::claim("candidate", &claim))
}

fn forecast(globals: &Globals, sprt: &Sprt) -> Result<()> {
    let forecasts = sprt.forecasts();
    let result = json!({ "elo0": sprt.elo0(), "elo1": sprt.elo1(), "model": sprt.model(), "forecasts": forecasts });
    let unit = if sprt.model() == Model::Logistic { "true logistic Elo" } else { "true normalised Elo" };
    let row = |Forecast { elo, games, chance_to_pass }| {
        vec![render::signed(elo, 2), games.to_string(), format!("{:.1}", 100.0 * chance_to_pass)]
    };
    emit(globals, &result, |_| render::table(&[unit, "games to expect", "% that pass"], &forecasts.map(row)))
}

pub(crate) fn book(globals: &Globals, file: &Path) -> Result<()> {
    #[derive(serde::Serialize)]
    struct Book {
        positions: Vec<String>,
    }
    let positions = opposition_core::book::read(file).map_err(bad_input)?.iter().map(Board::fen).collect();
    emit(globals, &Book { positions }, |book| book.positions.join("\n") + "\n")
}

/// The value of `--fen`, or the start.
pub(super) fn position(fen: Option<&str>) -> Result<Board> {
    fen.map_or(Ok(Board::start()), Board::from_fen).map_err(bad_input)
}

pub(crate) fn perft(globals: &Globals, args: &PerftArgs) -> Result<()> {
    let board = position(args.fen.as_deref())?;
    let started = Instant::now();
    let nodes = opposition_core::perft(&board, args.depth);
    let seconds = started.elapsed().as_secs_f64();
    emit(globals, &json!({ "nodes": nodes, "seconds": seconds }), |_| format!("{nodes} nodes in {seconds:.3} s\n"))
}
