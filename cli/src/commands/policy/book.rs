//! `policy book`.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, value_parser};
use opposition_core::book::MAX_POSITIONS;
use opposition_core::{pgn, policy};
use serde_json::json;

use super::NetOption;
use crate::failure::bad_input;
use crate::globals::Globals;
use crate::out_file::OutFile;
use crate::output::emit;

#[derive(Args)]
pub(crate) struct BookArgs {
    /// Where to write it: as games if the name ends in .pgn, and otherwise as a FEN a line
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// How many different openings
    #[arg(long, value_name = "N", default_value_t = 10_000, value_parser = value_parser!(u32).range(1..=MAX_POSITIONS as i64))]
    positions: u32,
    /// The length of each
    #[arg(long, value_name = "N", default_value_t = 16, value_parser = value_parser!(u8).range(1..=80))]
    plies: u8,
    /// Leave out openings in which a short search finds a side further ahead than this
    #[arg(long, value_name = "CENTIPAWNS", default_value_t = 150)]
    max_score: u16,
    /// The same seed gives the same book
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    #[command(flatten)]
    net: NetOption,
}

pub(crate) fn run(globals: &Globals, args: &BookArgs) -> Result<()> {
    let network = args.net.load()?;
    let file = OutFile::check(&args.out)?;
    file.must_not_replace(args.net.net.as_deref())?;
    let as_games = args.out.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("pgn"));
    let (mut writer, mut count) = (file.open()?, 0);
    for game in
        policy::openings(&network, args.plies.into(), args.max_score.into(), args.seed).take(args.positions as usize)
    {
        count += 1;
        if as_games {
            let mut text = Vec::new();
            pgn::write(&mut text, &[("Event", "Opening book"), ("Round", &count.to_string())], &game, &[], "*")?;
            writer.append(&String::from_utf8(text)?)?;
        } else {
            writer.append(&(game.board().fen() + "\n"))?;
        }
    }
    if count < args.positions {
        return Err(bad_input(format!(
            "only {count} such openings were found; ask for fewer --positions, or raise --plies or --max-score"
        )));
    }
    writer.finish()?;
    let name = args.out.display().to_string();
    emit(globals, &json!({ "file": name, "positions": count }), |_| format!("wrote {count} openings to {name}\n"))
}
