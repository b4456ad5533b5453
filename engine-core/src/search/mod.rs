//! Iterative alpha-beta search, in integers only and without allocation.

mod alpha_beta;
mod correction;
mod deepening;
mod history;
mod judging;
mod late_moves;
mod learning;
mod limits;
mod node;
mod picker;
mod pruning;
mod quiescence;
mod singular;
mod table;
mod tablebase;
mod thread;

use std::{collections::TryReserveError, sync::atomic::Ordering::Relaxed, time::Duration};

pub(crate) use deepening::Progress;
pub(crate) use limits::Signals;
pub use limits::{Clock, Limits};
use table::Table;
use thread::{Memory, Thread};

use crate::{Evaluator, Game, Move, Params, Score, Tablebases};

/// What a search found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SearchResult {
    /// A legal move, whatever the limits; `None` only if there is none.
    pub best: Option<Move>,
    pub score: Score,
    /// The last depth that was searched to the end.
    pub depth: u8,
    pub nodes: u64,
}

/// A search with everything that UCI can ask for.
pub(crate) struct Request<'a> {
    pub game: &'a Game,
    pub limits: &'a Limits,
    pub signals: &'a Signals,
    /// How many best lines to find.
    pub lines: usize,
    /// The root moves to choose from; empty for all.
    pub only: &'a [Move],
    /// Stop at a mate in this many moves or fewer.
    pub mate: Option<i32>,
    pub overhead: Duration,
    pub tablebases: Option<&'a Tablebases>,
}

/// One player: its parameters, evaluator and tables.
///
/// After [`new_game`](Searcher::new_game), searches limited by nodes or depth give the same results on every machine.
///
/// ```
/// use opposition_core::{Board, Evaluator, Game, Limits, Params, Searcher};
///
/// let game = Game::new(Board::from_fen("6k1/5ppp/8/8/8/8/8/R3K3 w - -").unwrap());
/// let limits = Limits { nodes: Some(1_000), ..Limits::default() };
/// let mut searcher = Searcher::new(&Params::default(), Evaluator::Classical, Searcher::hash_kib_for(&limits));
/// let result = searcher.search(&game, &limits);
/// assert_eq!(game.board().san(result.best.unwrap()), "Ra8#");
/// assert_eq!(result.score.mate_in(), Some(1));
/// ```
pub struct Searcher {
    params: Params,
    evaluator: Evaluator,
    table: Table,
    /// One for each thread, the main thread's first.
    memories: Vec<Memory>,
}

impl Searcher {
    /// A stack for a thread that searches: enough for the longest line with its move lists, many times over.
    pub const STACK_BYTES: usize = 8 << 20;

    pub fn new(params: &Params, evaluator: Evaluator, hash_kib: usize) -> Searcher {
        Searcher {
            params: params.clone(),
            table: Table::new(hash_kib).expect("out of memory for the hash table"),
            memories: vec![Memory::new(&evaluator, params, hash_kib)],
            evaluator,
        }
    }

    /// A table size that suits these limits: small ones get a table that stays in the cache and clears at once.
    pub fn hash_kib_for(limits: &Limits) -> usize {
        const LARGEST: u64 = 16 * 1024;
        let for_depth = limits.depth.map(|depth| 32 << depth.min(20));
        let nodes = limits.nodes.into_iter().chain(for_depth).min();
        nodes.map_or(LARGEST, |nodes| (nodes / 16).clamp(32, LARGEST).next_power_of_two()) as usize
    }

    /// Call [`new_game`](Searcher::new_game) as well, to forget scores that came from the old values.
    pub fn set_params(&mut self, params: &Params) {
        if self.params != *params {
            self.params.clone_from(params);
            self.memories.iter_mut().for_each(|memory| memory.evaluation.set_params(params));
        }
    }

    /// Forgets everything that earlier searches learnt.
    pub fn new_game(&mut self) {
        self.table.clear();
        self.memories.iter_mut().for_each(Memory::clear);
    }

    /// Finds the best move in the game's current position.
    pub fn search(&mut self, game: &Game, limits: &Limits) -> SearchResult {
        let signals = &Signals::default();
        let request = Request {
            game,
            limits,
            signals,
            lines: 1,
            only: &[],
            mate: None,
            overhead: Duration::ZERO,
            tablebases: None,
        };
        self.analyse(&request, None).0
    }

    /// Searches on all threads. Returns the result and the reply that it expects.
    pub(crate) fn analyse(
        &mut self,
        request: &Request,
        report: Option<&mut dyn FnMut(&Progress)>,
    ) -> (SearchResult, Option<Move>) {
        self.table.grow_older();
        let (params, table) = (&self.params, &self.table);
        let (main, helpers) = self.memories.split_first_mut().expect("there is always a main thread");
        let lead = || Thread::new(main, params, table, request, true).deepen(report);
        if helpers.is_empty() {
            return lead();
        }
        // Lazy SMP: helpers search the same position, and help only through what they leave in the table.
        std::thread::scope(|scope| {
            for memory in helpers {
                let help = move || Thread::new(memory, params, table, request, false).deepen(None);
                // A helper that the system refuses to start only costs speed.
                let _ = std::thread::Builder::new().stack_size(Self::STACK_BYTES).spawn_scoped(scope, help);
            }
            let outcome = lead();
            request.signals.finished.store(true, Relaxed);
            outcome
        })
    }

    pub(crate) fn set_evaluator(&mut self, evaluator: &Evaluator) {
        self.evaluator = evaluator.clone();
        self.memories.fill_with(|| Memory::new(evaluator, &self.params, self.table.kib()));
        self.table.clear();
    }

    pub(crate) fn set_threads(&mut self, threads: usize) {
        self.memories.resize_with(threads.max(1), || Memory::new(&self.evaluator, &self.params, self.table.kib()));
    }

    /// Keeps the old table if there is no memory for the new one.
    pub(crate) fn set_hash(&mut self, kib: usize) -> Result<(), TryReserveError> {
        self.table = Table::new(kib)?;
        Ok(())
    }
}
