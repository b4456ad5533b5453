//! The options that every kind of run takes.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, value_parser};
use opposition_model::Limit;
use opposition_spec::{Draft, USUAL_ADJUDICATION};

use crate::failure::bad_input;

#[derive(Args, Clone, Default, PartialEq)]
pub(crate) struct BasicOptions {
    /// A clock, as [moves/]seconds[+increment]; or N=20000, D=8 or MT=100
    #[arg(long, value_name = "LIMIT", group = "limit")]
    tc: Option<Limit>,
    /// Nodes a move
    #[arg(long, value_name = "N", group = "limit")]
    nodes: Option<u64>,
    /// Plies of search a move
    #[arg(long, value_name = "N", group = "limit")]
    depth: Option<u32>,
    /// Milliseconds a move
    #[arg(long, value_name = "MS", group = "limit")]
    movetime: Option<u32>,
    /// Set an option of the engine, and in a match of both players; may be repeated
    #[arg(long = "option", value_name = "NAME=VALUE")]
    options: Vec<String>,
    /// Openings as EPD, FEN or PGN; without it they are made from the seed
    #[arg(long, value_name = "FILE")]
    pub book: Option<PathBuf>,
    /// Without a clock, the same seed gives the same result [default: a new one, which is printed]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// Among one owner's runs, higher goes first [default: 0]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    priority: Option<i32>,
    /// What status and SQL call the run
    #[arg(long)]
    name: Option<String>,
    /// End games by Syzygy tables with up to this many pieces
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(3..=7))]
    syzygy_pieces: Option<u32>,
}

impl BasicOptions {
    pub(super) fn limit(&self) -> Option<Limit> {
        let by_amount = Limit { nodes: self.nodes, depth: self.depth, move_time_ms: self.movetime, clock: None };
        self.tc.or((by_amount != Limit::default()).then_some(by_amount))
    }

    /// Tablebases are added to whatever adjudication the draft has by now.
    pub(crate) fn apply(self, draft: &mut Draft) -> Result<()> {
        if let Some(limit) = self.limit() {
            draft.set_limit(limit);
        }
        draft.book = self.book.or(draft.book.take());
        draft.seed = self.seed.or(draft.seed);
        draft.priority = self.priority.or(draft.priority);
        draft.name = self.name.or(draft.name.take());
        if let Some(pieces) = self.syzygy_pieces {
            draft.adjudication.get_or_insert(USUAL_ADJUDICATION).syzygy_pieces = Some(pieces);
        }
        for option in &self.options {
            let (name, value) = split_option(option)?;
            draft.set_option_of_all(&name, &value)?;
        }
        Ok(())
    }
}

/// The name and the value of an `--option`.
pub(crate) fn split_option(option: &str) -> Result<(String, String)> {
    let malformed = || bad_input(format!("the option `{option}` has no value; write NAME=VALUE"));
    let (name, value) = option.split_once('=').ok_or_else(malformed)?;
    Ok((name.trim().to_owned(), value.trim().to_owned()))
}
