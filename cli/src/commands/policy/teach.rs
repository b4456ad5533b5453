//! `policy teach`.

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Result, bail};
use clap::{Args, ValueEnum};
use opposition_core::Colour;
use opposition_core::policy::{Predictor, Teacher};
use opposition_trainer::policy::{Repertoire, save};
use serde::Serialize;
use serde_json::json;

use super::{NetOption, position};
use crate::failure::bad_input;
use crate::globals::Globals;
use crate::out_file::OutFile;
use crate::output::{emit, remark};

#[derive(Args)]
pub(crate) struct TeachArgs {
    /// The position [default: the start]
    #[arg(long, conflicts_with = "repertoire")]
    fen: Option<String>,
    /// The move to play there
    #[arg(long = "move", value_name = "SAN", required_unless_present = "repertoire", conflicts_with = "repertoire")]
    wanted: Option<String>,
    #[command(flatten)]
    repertoire: RepertoireOptions,
    #[command(flatten)]
    net: NetOption,
    /// Where to write the taught network
    #[arg(long, value_name = "NET")]
    out: PathBuf,
}

#[derive(Args)]
pub(super) struct RepertoireOptions {
    /// Teach the moves of this PGN file, variations included
    #[arg(long, value_name = "FILE")]
    repertoire: Option<PathBuf>,
    /// Teach only this side's moves of the repertoire
    #[arg(long, value_enum, requires = "repertoire")]
    side: Option<Side>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Side {
    White,
    Black,
}

impl RepertoireOptions {
    pub(crate) fn file(&self) -> Option<&Path> {
        self.repertoire.as_deref()
    }

    pub(crate) fn read(&self) -> Result<Option<Repertoire>> {
        let side = self.side.map(|side| Colour::ALL[side as usize]);
        Ok(self.repertoire.as_ref().map(|path| Repertoire::read(path, side)).transpose()?)
    }
}

#[derive(Serialize)]
pub(super) struct RepertoireReport {
    positions: usize,
    /// The positions in which the network now plays the repertoire's move.
    known: usize,
    corrections: usize,
    conflicts: usize,
}

impl RepertoireReport {
    pub(crate) fn in_words(&self) -> String {
        let Self { positions, known, corrections, .. } = self;
        format!("it plays the repertoire in {known} of {positions} positions; corrections: {corrections}\n")
    }
}

pub(super) fn teach_repertoire(teacher: &mut Teacher, repertoire: &Repertoire) -> RepertoireReport {
    let Repertoire { lessons, conflicts } = repertoire;
    if *conflicts > 0 {
        remark(format!("warning: moves left out because an earlier line plays another: {conflicts}; --side may help"));
    }
    let mut corrections = 0;
    let unknown = teacher.teach_all(lessons, |_| {
        corrections += 1;
        if corrections % 25 == 0 {
            remark(format!("{corrections} corrections made"));
        }
    });
    for (board, mv) in unknown.iter().map(|&index| &lessons[index]) {
        remark(format!("warning: it has not learnt {} in {}", board.san(*mv), board.fen()));
    }
    RepertoireReport {
        positions: lessons.len(),
        known: lessons.len() - unknown.len(),
        corrections,
        conflicts: *conflicts,
    }
}

pub(crate) fn run(globals: &Globals, args: &TeachArgs) -> Result<()> {
    OutFile::check(&args.out)?.must_not_replace(args.repertoire.file())?;
    let Some(repertoire) = args.repertoire.read()? else { return teach_move(globals, args) };
    let mut teacher = Teacher::new(args.net.load()?.into_owned());
    let report = teach_repertoire(&mut teacher, &repertoire);
    save(teacher.network(), &args.out)?;
    emit(globals, &report, |report| format!("{}wrote {}\n", report.in_words(), args.out.display()))
}

fn teach_move(globals: &Globals, args: &TeachArgs) -> Result<()> {
    let (board, text) = (position(args.fen.as_deref())?, args.wanted.as_deref().unwrap_or_default().trim());
    let Some(wanted) = board.parse_san(text) else {
        let legal: Vec<_> = board.legal_moves().iter().map(|&mv| board.san(mv)).collect();
        return Err(bad_input(format!(
            "{text:?} is not a legal move in {}; these are: {}",
            board.fen(),
            legal.join(" ")
        )));
    };
    let (network, started) = (args.net.load()?.into_owned(), Instant::now());
    let before = board.san(Predictor::new(&network).best(&board).unwrap_or(wanted));
    let mut teacher = Teacher::new(network);
    let correction = teacher.teach(&board, wanted);
    let (san, seconds) = (board.san(wanted), started.elapsed().as_secs_f64());
    if !correction.learnt {
        bail!("no correction was found that makes {san} the highest output; nothing was written");
    }
    save(teacher.network(), &args.out)?;

    let changes: Vec<_> = (correction.changes.iter())
        .map(|c| json!({ "neuron": c.neuron.to_string(), "part": c.part.to_string(), "amount": c.amount }))
        .collect();
    let object = json!({ "move": san, "before": before, "changes": changes, "disturbed": correction.disturbed, "seconds": seconds });
    emit(globals, &object, |_| {
        if correction.changes.is_empty() {
            return format!("it already plays {san}; wrote {} unchanged\n", args.out.display());
        }
        let lines = correction.changes.iter().map(|c| format!("  {}: {} {:+.3}\n", c.neuron, c.part, c.amount));
        format!(
            "it now plays {san} instead of {before}\n{}the top move changed in {:.2}% of other positions\nwrote {}\n",
            lines.collect::<String>(),
            correction.disturbed * 100.0,
            args.out.display()
        )
    })
}
