//! `train policy`.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;
use clap::Args;
use opposition_core::policy::{Network, Teacher};
use opposition_trainer::policy::{self, Trained, Training, save};
use serde_json::json;

use super::teach::{RepertoireOptions, teach_repertoire};
use super::{FilterOptions, hits_in_words, percent, warn_of_broken_games};
use crate::failure::{Unfinished, bad_input};
use crate::globals::{Globals, thread_count, threads_or_all};
use crate::out_file::OutFile;
use crate::output::emit;
use crate::progress::Progress;

/// A trained network needs gentler steps than a random one, or it forgets what it knew.
const FRESH_RATE: f32 = 0.003;
const REFINING_RATE: f32 = 0.0003;

const EXAMPLES: &str = "Examples:
  opposition train policy games/*.pgn.zst --min-rating 2200 --out masters.safetensors
  opposition train policy games.pgn --player Tal --from builtin --out tal.safetensors";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct TrainArgs {
    /// Games in PGN: plain, gzip or zstd
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Where to write the network; gzipped if the name ends in .gz
    #[arg(long, value_name = "NET", default_value = "policy.safetensors")]
    out: PathBuf,
    /// Refine this network, or `builtin`, instead of starting from nothing
    #[arg(long, value_name = "NET")]
    from: Option<PathBuf>,
    /// Passes over the games
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=10_000))]
    epochs: u32,
    /// The highest learning rate [default: 0.003, or 0.0003 with --from]
    #[arg(long, value_parser = rate)]
    rate: Option<f32>,
    /// The same seed and number of threads give the same network
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// [default: every core]
    #[arg(long, value_name = "N", value_parser = thread_count())]
    threads: Option<u16>,
    /// Carry on an interrupted training from NET.checkpoint
    #[arg(long)]
    resume: bool,
    #[command(flatten)]
    repertoire: RepertoireOptions,
    #[command(flatten)]
    filter: FilterOptions,
}

fn rate(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|&rate| rate > 0.0 && rate <= 0.1).ok_or("give a number above 0, and at most 0.1")
}

impl TrainArgs {
    fn training(&self) -> Result<Training> {
        let start = self.from.as_ref().map(|path| match path.to_str() {
            Some("builtin") => Ok(Network::built_in().clone()),
            _ => Network::load(path).map_err(bad_input),
        });
        let checkpoint = self.out.with_added_extension("checkpoint");
        if checkpoint.exists() && !self.resume {
            return Err(bad_input(format!(
                "{} is an unfinished training; add --resume, or delete it",
                checkpoint.display()
            )));
        }
        Ok(Training {
            files: self.files.clone(),
            filter: self.filter.filter(),
            epochs: self.epochs,
            rate: self.rate.unwrap_or(if start.is_some() { REFINING_RATE } else { FRESH_RATE }),
            seed: self.seed,
            threads: threads_or_all(self.threads),
            start: start.transpose()?,
            checkpoint,
            resume: self.resume,
        })
    }
}

/// Blocks its thread until the training ends; call it inside the runtime, which listens for Ctrl-C.
pub(crate) fn run(globals: &Globals, args: &TrainArgs) -> Result<()> {
    OutFile::check(&args.out)?
        .must_not_replace(args.files.iter().map(PathBuf::as_path).chain(args.repertoire.file()))?;
    let (training, repertoire) = (args.training()?, args.repertoire.read()?);
    let (started, mut progress) = (Instant::now(), Progress::new("positions")?);
    let outcome = training.run(|report| match report {
        Some(report) => show(&mut progress, report),
        None => progress.flow(),
    });
    drop(progress);
    let Some(Trained { network, reading, positions, held_out }) = outcome? else {
        let advice = if training.checkpoint.exists() { "; repeat the command with --resume to carry on" } else { "" };
        return Err(Unfinished(format!("interrupted{advice}")).into());
    };
    warn_of_broken_games(&reading);
    save(&network, &args.out)?;
    // There is none if the training was short.
    let _ = std::fs::remove_file(&training.checkpoint);

    let mut taught = None;
    if let Some(repertoire) = repertoire {
        let mut teacher = Teacher::new(network);
        taught = Some(teach_repertoire(&mut teacher, &repertoire));
        save(teacher.network(), &args.out)?;
    }
    let name = args.out.display().to_string();
    let object = json!({
        "file": name, "games": reading.games, "skipped": reading.skipped, "positions": positions,
        "held_out": held_out, "repertoire": taught, "seconds": started.elapsed().as_secs_f64(),
    });
    emit(globals, &object, |_| {
        let (held_out, taught) = (hits_in_words(&held_out.all), taught.map(|t| t.in_words()).unwrap_or_default());
        format!("learnt {positions} positions of {} games\nheld out: {held_out}\n{taught}wrote {name}\n", reading.games)
    })
}

fn show(progress: &mut Progress, report: &policy::Progress) -> ControlFlow<()> {
    let policy::Progress { positions, total, loss, top1, held_out } = *report;
    if let Some(held_out) = held_out {
        progress.meter.say(&format!("after {positions} positions, held out: {}", hits_in_words(&held_out.all)));
    }
    progress.show(positions, Some(total), &format!(", loss {loss:.3}, top 1 {}", percent(Some(top1))))
}
