//! `train eval` and `train wdl`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{Args, value_parser};
use opposition_core::moe::{Expert, Network, model::Shape};
use opposition_trainer::evaluator::{self, Assessment, Bin, Design, Routing, TrainJob, WdlJob};
use serde_json::json;

use super::{NetworkOption, Part, USUAL_NODES, percent};
use crate::failure::{Unfinished, bad_input};
use crate::globals::{Globals, thread_count, threads_or_all};
use crate::out_file::{OutFile, must_not_replace};
use crate::output::emit;
use crate::progress::{Progress, interrupted};
use crate::render;

#[derive(Args)]
pub(crate) struct EvalArgs {
    /// Files that `data label` or `data generate` has made
    #[arg(required = true, value_name = "FILE")]
    data: Vec<PathBuf>,
    /// The network file; the same command carries on an unfinished training
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Start from this network instead of at random
    #[arg(long, value_name = "FILE")]
    from: Option<PathBuf>,
    /// Do without this part, to see what it is worth
    #[arg(long, value_enum, value_name = "PART", conflicts_with = "from")]
    without: Option<Part>,
    /// Train nothing but the board-wide layer and one head, as most engines have it
    #[arg(long, conflicts_with_all = ["from", "without"])]
    plain: bool,
    /// Neurons of the board-wide layer for each side: a multiple of 128
    #[arg(long, value_name = "N", default_value_t = 128, conflicts_with = "from")]
    width: usize,
    /// 4 gives that layer weights of its own for each zone that the king may stand in
    #[arg(long, value_name = "1|4", default_value_t = 1, conflicts_with = "from")]
    king_zones: usize,
    /// Also train a head on that layer alone, so that the search can spare the experts the clear positions
    #[arg(long, conflicts_with_all = ["from", "plain"])]
    glance: bool,
    /// Passes over the data
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = value_parser!(u64).range(1..=100_000))]
    epochs: u64,
    /// Positions in one step
    #[arg(long, value_name = "N", default_value_t = 4096, value_parser = value_parser!(u32).range(1..=1 << 20))]
    batch: u32,
    /// At its peak
    #[arg(long, value_name = "X", default_value_t = 0.005, value_parser = fraction)]
    learning_rate: f32,
    /// The share of the game's result in the target, where it is known
    #[arg(long, value_name = "X", default_value_t = 0.0, value_parser = fraction)]
    result_weight: f32,
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// [default: every core]
    #[arg(long, value_name = "N", value_parser = thread_count())]
    threads: Option<u16>,
}

#[derive(Args)]
pub(crate) struct WdlArgs {
    #[command(flatten)]
    network: NetworkOption,
    /// The same network, with the fitted model
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Self-play games to fit the model to
    #[arg(long, value_name = "N", default_value_t = 4000, value_parser = value_parser!(u64).range(10..=100_000_000))]
    games: u64,
    /// Fresh games to check it on
    #[arg(long, value_name = "N", default_value_t = 4000, value_parser = value_parser!(u64).range(0..=100_000_000))]
    verify: u64,
    /// Nodes a move
    #[arg(long, value_name = "N", default_value_t = USUAL_NODES, value_parser = value_parser!(u64).range(1..))]
    nodes: u64,
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// [default: every core]
    #[arg(long, value_name = "N", value_parser = thread_count())]
    threads: Option<u16>,
}

fn fraction(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|number| (0.0..=1.0).contains(number)).ok_or("give a number from 0 to 1")
}

/// A network file is replaced as a whole, which a device or a pipe must not be. A link is followed.
fn network_file(out: &Path) -> Result<PathBuf> {
    OutFile::check(out)?;
    if out.exists() && !out.is_file() {
        return Err(bad_input(format!("{} is not a plain file; name one with --out", out.display())));
    }
    Ok(out.canonicalize().unwrap_or_else(|_| out.to_owned()))
}

pub(crate) fn eval(globals: &Globals, args: EvalArgs) -> Result<()> {
    must_not_replace(&args.out, args.data.iter().map(PathBuf::as_path))?;
    let shape = Shape::new(args.width, args.king_zones).map_err(bad_input)?.with_glance(args.glance);
    let job = TrainJob {
        data: args.data,
        out: network_file(&args.out)?,
        from: args.from.as_deref().map(Network::load).transpose().map_err(bad_input)?,
        design: Design { shape, is_plain: args.plain },
        without: args.without.map(Into::into),
        epochs: args.epochs,
        batch: args.batch as usize,
        learning_rate: args.learning_rate,
        result_weight: args.result_weight,
        seed: args.seed,
        threads: threads_or_all(args.threads),
    };
    let mut progress = Progress::new("positions")?;
    let trained = evaluator::train(&job, |now| {
        let held_out = now.held_out_loss.map(|loss| format!(", held out {loss:.5}")).unwrap_or_default();
        progress.show(now.positions, Some(now.total_positions), &format!(", loss {:.5}{held_out}", now.loss))
    });
    drop(progress);
    let Assessment { positions, loss, quantised_loss, routing } = trained?.ok_or_else(interrupted)?;

    let name = args.out.display().to_string();
    let kinds = || Expert::ALL.into_iter().zip(routing).filter(|(_, routing)| routing.positions > 0);
    let shares = |routing: &Routing| routing.uses.map(|uses| uses as f64 / routing.positions as f64);
    let weights = |routing: &Routing| routing.weights.map(|weight| weight / routing.positions as f64);
    let by_kind = kinds().map(|(kind, routing)| {
        json!({ "kind": kind.name(), "positions": routing.positions, "expert_share": shares(&routing), "expert_weight": weights(&routing) })
    });
    let object = json!({
        "file": name, "held_out_positions": positions, "held_out_loss": loss, "quantised_loss": quantised_loss,
        "routing": by_kind.collect::<Vec<_>>(),
    });
    emit(globals, &object, |_| {
        let row = |(kind, routing): (Expert, Routing)| {
            [kind.name().to_owned(), routing.positions.to_string()]
                .into_iter()
                .chain(weights(&routing).map(percent))
                .collect()
        };
        let titles: Vec<_> =
            ["mean weight, by kind", "positions"].into_iter().chain(Expert::ALL.map(Expert::name)).collect();
        let table = render::table(&titles, &kinds().map(row).collect::<Vec<_>>());
        format!("{table}held-out loss {loss:.6}, and {quantised_loss:.6} in integers\nwrote {name}\n")
    })
}

pub(crate) fn wdl(globals: &Globals, args: &WdlArgs) -> Result<()> {
    /// The rates of a smaller bin are mostly noise.
    const FEWEST_POSITIONS: u64 = 1000;
    let job = WdlJob {
        network: args.network.load()?,
        out: network_file(&args.out)?,
        games: args.games,
        verify_games: args.verify,
        nodes: args.nodes,
        seed: args.seed,
        threads: threads_or_all(args.threads),
    };
    let mut progress = Progress::new("games")?;
    let fitted = evaluator::fit_wdl(&job, |games| progress.show(games, Some(args.games + args.verify), ""));
    drop(progress);
    let mut bins = fitted?.ok_or_else(|| Unfinished("interrupted; nothing was written".to_owned()))?;
    bins.retain(|bin| bin.positions >= FEWEST_POSITIONS);

    let (name, largest_error) = (args.out.display().to_string(), bins.iter().map(Bin::error).reduce(f64::max));
    let as_json = |bin: &Bin| {
        json!({
            "material": [bin.material.start(), bin.material.end()], "score": [bin.score.start(), bin.score.end()],
            "positions": bin.positions, "predicted": bin.predicted, "seen": bin.seen,
        })
    };
    let object =
        json!({ "file": name, "largest_error": largest_error, "bins": bins.iter().map(as_json).collect::<Vec<_>>() });
    emit(globals, &object, |_| {
        let row = |bin: &Bin| {
            let [predicted, seen] = [bin.predicted, bin.seen].map(|rates| rates.map(percent).join(" "));
            vec![format!("{:?}", bin.material), format!("{:?}", bin.score), bin.positions.to_string(), predicted, seen]
        };
        let check = largest_error.map(|error| {
            let titles = ["material", "score", "positions", "predicted W D L", "seen W D L"];
            let table = render::table(&titles, &bins.iter().map(row).collect::<Vec<_>>());
            format!("{table}on fresh games, the largest error is {:.1} points\n", 100.0 * error)
        });
        format!("{}wrote {name}\n", check.unwrap_or_default())
    })
}
