//! `eval` and `bench eval`.

use anyhow::Result;
use clap::{Args, value_parser};
use opposition_core::Params;
use opposition_core::moe::{self, Expert, Opinion};
use serde_json::json;

use super::{NetworkOption, Part, percent};
use crate::commands::chess::position;
use crate::globals::Globals;
use crate::output::emit;
use crate::render;

#[derive(Args)]
pub(crate) struct EvalArgs {
    /// The position [default: the start]
    #[arg(long)]
    fen: Option<String>,
    #[command(flatten)]
    network: NetworkOption,
}

#[derive(Args)]
pub(crate) struct BenchArgs {
    /// The self-play games whose searches are replayed
    #[arg(long, value_name = "N", default_value_t = 8, value_parser = value_parser!(u64).range(1..=100_000))]
    games: u64,
    /// Leave this part's work out of the time
    #[arg(long, value_enum, value_name = "PART")]
    without: Option<Part>,
    #[command(flatten)]
    network: NetworkOption,
}

pub(crate) fn eval(globals: &Globals, args: &EvalArgs) -> Result<()> {
    let board = position(args.fen.as_deref())?;
    let network = args.network.load()?;
    let (verdict, model) = (network.explain(&Params::default(), &board), network.wdl());
    let (score, [win, draw, loss]) = (model.normalise(verdict.score, &board), model.per_mille(verdict.score, &board));
    let own_score = |opinion: &Opinion| model.normalise(opinion.score, &board);
    let experts = verdict.experts.map(|opinion| {
        let Opinion { expert, weight, .. } = opinion;
        json!({ "expert": expert as u8, "name": expert.name(), "weight": weight, "score": own_score(&opinion) })
    });
    let object = json!({ "score": score, "raw_score": verdict.score, "wdl": [win, draw, loss], "experts": experts });
    emit(globals, &object, |_| {
        let row = |opinion: Opinion| {
            vec![opinion.expert.name().to_owned(), percent(opinion.weight), format!("{:+}", own_score(&opinion))]
        };
        let table = render::table(&["expert", "weight", "score"], &verdict.experts.map(row));
        let [win, draw, loss] = [win, draw, loss].map(|rate| percent(f64::from(rate) / 1000.0));
        format!("{table}{score:+} centipawns for {}: win {win}, draw {draw}, loss {loss}\n", board.side_to_move())
    })
}

pub(crate) fn bench(globals: &Globals, args: &BenchArgs) -> Result<()> {
    let network = args.network.load()?;
    let result = moe::bench(&network, args.games, args.without.map(Into::into));
    let (positions, backend) = (result.positions, network.backend().name());
    let nanoseconds = result.elapsed.as_nanos() as f64 / positions as f64;
    let shares = result.uses.map(|uses| uses as f64 / positions as f64);
    let object =
        json!({ "ns_per_position": nanoseconds, "backend": backend, "expert_share": shares, "positions": positions });
    emit(globals, &object, |_| {
        let rows = Expert::ALL.map(|expert| vec![expert.name().to_owned(), percent(shares[expert as usize])]);
        let table = render::table(&["expert", "used in"], &rows);
        format!("{table}{nanoseconds:.0} ns a position on {backend}, over {positions} positions\n")
    })
}
