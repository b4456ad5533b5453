//! The state of one search thread, and the bookkeeping that every kind of node shares.

use std::{sync::atomic::Ordering::Relaxed, time::Instant};

use arrayvec::ArrayVec;

use super::{
    Request,
    correction::Corrections,
    history::{Arrival, History, Precursors, Quiet},
    limits::{TimeBudget, thousandths},
    table::Table,
};
use crate::{
    Board, Evaluator, Move, MoveList, Params, Tablebases,
    eval::Evaluation,
    rules::{PieceValues, Threats},
    score::MAX_PLY,
    syzygy::Wdl,
};

/// Nodes between looks at the clock and the signals.
const POLL_INTERVAL: u64 = 512;
/// Earlier positions than this cannot recur before the fifty-move rule ends the game.
const REPEATABLE: usize = 100;

pub(crate) type Variation = ArrayVec<Move, MAX_PLY>;

/// What a thread keeps between searches, and the buffers that are too large to set up for each.
pub(crate) struct Memory {
    pub evaluation: Evaluation,
    history: Box<History>,
    corrections: Box<Corrections>,
    /// The best line from each ply.
    variations: Box<[Variation; MAX_PLY + 1]>,
}

impl Memory {
    pub(crate) fn new(evaluator: &Evaluator, params: &Params, hash_kib: usize) -> Memory {
        Memory {
            evaluation: Evaluation::new(evaluator, params, hash_kib),
            history: Box::new(History::new()),
            corrections: Box::new(Corrections::new()),
            variations: Box::new(std::array::from_fn(|_| Variation::new())),
        }
    }

    pub(crate) fn clear(&mut self) {
        self.evaluation.clear();
        self.history.clear();
        self.corrections.clear();
    }
}

/// What is known of one position on the current line.
#[derive(Clone, Copy, Default)]
pub(crate) struct Frame {
    /// The static evaluation; `None` in check.
    pub eval: Option<i32>,
    /// The move being searched from here; `None` for a null move.
    pub played: Option<Move>,
    arrival: Arrival,
    /// The same move, if it is a quiet one of the main search.
    pub quiet: Option<Quiet>,
    pub threats: Threats,
    /// The quiet move that last cut off in a sibling of this position.
    pub killer: Option<Move>,
    /// How many siblings and cousins of this position have cut off.
    pub cutoffs: i32,
    /// The size of the correction in `eval`. Where the evaluator errs, the search prunes less.
    pub complexity: i32,
    /// Whether the position is or has been on a principal variation.
    pub was_pv: bool,
    /// Whether the side to move stands better than at its previous turn, or as well as it needs to.
    pub is_improving: bool,
    /// The plies by which the search of `played` is reduced.
    pub reduction: i32,
}

pub(crate) struct Thread<'a> {
    pub params: &'a Params,
    pub piece_values: PieceValues,
    pub table: &'a Table,
    pub request: &'a Request<'a>,
    pub history: &'a mut History,
    pub corrections: &'a mut Corrections,
    pub variations: &'a mut [Variation; MAX_PLY + 1],
    pub evaluation: &'a mut Evaluation,

    pub frames: [Frame; MAX_PLY + 2],
    /// The keys of all positions before the current one, from the game and then from the search.
    path: ArrayVec<u64, { REPEATABLE + MAX_PLY }>,
    /// The root moves that the line being searched may start with, the one to try first at the front.
    pub root_moves: MoveList,
    pub root_depth: usize,
    /// The score of the root's variation.
    pub root_score: i32,
    /// The tablebases to probe below the root.
    pub tablebases: Option<&'a Tablebases>,
    /// The tablebases' verdict on the root.
    pub root_wdl: Option<Wdl>,
    pub tablebase_hits: u64,
    pub is_main: bool,
    pub nodes: u64,
    /// Those below the best root move, since it became the best.
    pub best_move_nodes: u64,
    /// The thousandths of the soft limit that this position deserves.
    pub patience: i32,
    pub deepest_ply: usize,
    pub stopped: bool,
    pub budget: TimeBudget,
    /// When the clock began to run; `None` if there is no time limit, or while pondering.
    pub clock_started: Option<Instant>,
    /// When the search began, pondering included; `None` without a soft limit.
    began: Option<Instant>,
    next_poll: u64,
    published_nodes: u64,
}

impl<'a> Thread<'a> {
    pub(crate) fn new(
        memory: &'a mut Memory,
        params: &'a Params,
        table: &'a Table,
        request: &'a Request<'a>,
        is_main: bool,
    ) -> Thread<'a> {
        let keys = request.game.repeatable_keys();
        let mut thread = Thread {
            params,
            piece_values: params.piece_values(),
            table,
            request,
            history: &mut memory.history,
            corrections: &mut memory.corrections,
            variations: &mut memory.variations,

            evaluation: &mut memory.evaluation,
            frames: [Frame::default(); MAX_PLY + 2],
            path: keys[keys.len().saturating_sub(REPEATABLE)..].iter().copied().collect(),
            root_moves: MoveList::new(),
            root_depth: 0,
            root_score: 0,
            tablebases: request.tablebases,
            root_wdl: None,
            tablebase_hits: 0,
            is_main,
            nodes: 0,
            best_move_nodes: 0,
            patience: 1000,
            deepest_ply: 0,
            stopped: false,
            budget: TimeBudget::new(request.limits, request.overhead, params),
            clock_started: None,
            began: request.limits.clock.map(|_| Instant::now()),
            next_poll: 0,
            published_nodes: 0,
        };
        thread.start_clock();
        thread.schedule_poll();
        thread
    }

    /// Counts a move from `board` and notes it on the current line. False if the search must stop instead.
    #[inline]
    pub(crate) fn descend(&mut self, board: &Board, played: Option<Move>, ply: usize) -> bool {
        if self.nodes >= self.next_poll && self.poll() {
            return false;
        }
        self.nodes += 1;
        self.frames[ply].played = played;
        self.frames[ply].quiet = None;
        self.frames[ply].reduction = 0;
        self.frames[ply].arrival = played.map(|mv| Arrival::of(board, mv)).unwrap_or_default();
        self.path.push(board.key());
        true
    }

    /// Undoes [`descend`](Thread::descend).
    #[inline]
    pub(crate) fn ascend(&mut self) {
        self.path.pop();
    }

    #[inline]
    pub(crate) fn precursors(&self, ply: usize) -> Precursors {
        [1, 2].map(|back| ply.checked_sub(back).map(|earlier| self.frames[earlier].arrival))
    }

    /// Scores the quiet moves of the position at `ply` by their history.
    #[inline]
    pub(crate) fn quiet_scorer(&self, ply: usize) -> impl Fn(Quiet) -> i32 {
        self.history.scorer(self.precursors(ply), self.params.history_continuation())
    }

    /// The nodes of all threads, as far as the main thread knows.
    pub(crate) fn total_nodes(&self) -> u64 {
        self.nodes + self.request.signals.helper_nodes.load(Relaxed)
    }

    #[cold]
    fn poll(&mut self) -> bool {
        let signals = self.request.signals;
        if self.is_main {
            let was_pondering = self.clock_started.is_none();
            self.start_clock();
            self.stopped |= was_pondering && self.root_depth > 1 && self.is_past_soft_limit();
            let out_of_nodes = self.request.limits.nodes.is_some_and(|limit| self.total_nodes() >= limit);
            let out_of_time = self.clock_started.zip(self.budget.hard).is_some_and(|(at, hard)| at.elapsed() >= hard);
            self.stopped |= out_of_nodes || out_of_time || signals.stop.load(Relaxed);
        } else {
            signals.helper_nodes.fetch_add(self.nodes - self.published_nodes, Relaxed);
            self.published_nodes = self.nodes;
            self.stopped |= signals.finished.load(Relaxed);
        }
        if !self.stopped {
            self.schedule_poll();
        }
        self.stopped
    }

    pub(crate) fn is_past_soft_limit(&self) -> bool {
        let soft = self.budget.soft.map(|soft| thousandths(soft, self.patience));
        self.clock_started.is_some() && self.began.zip(soft).is_some_and(|(at, soft)| at.elapsed() >= soft)
    }

    fn schedule_poll(&mut self) {
        let limit = self.request.limits.nodes.filter(|_| self.is_main);
        self.next_poll = (self.nodes + POLL_INTERVAL).min(limit.unwrap_or(u64::MAX));
    }

    fn start_clock(&mut self) {
        if self.clock_started.is_none() && self.budget.hard.is_some() && !self.request.signals.pondering.load(Relaxed) {
            self.clock_started = Some(Instant::now());
        }
    }

    /// Whether the position counts as drawn. One repetition is enough: what was best once is best again.
    #[inline]
    pub(crate) fn is_draw(&self, board: &Board) -> bool {
        let clock = usize::from(board.halfmove_clock());
        if clock >= 100 {
            return !board.in_check() || board.count_legal_moves() > 0;
        }
        let mut same_side_to_move = self.path.iter().rev().take(clock).skip(3).step_by(2);
        board.has_insufficient_material() || (clock >= 4 && same_side_to_move.any(|&key| key == board.key()))
    }

    /// Makes the line from `ply` be `mv` followed by the line from the next ply.
    pub(crate) fn extend_variation(&mut self, ply: usize, mv: Move) {
        let (head, tail) = self.variations.split_at_mut(ply + 1);
        head[ply].clear();
        head[ply].push(mv);
        head[ply].extend(tail[0].iter().copied());
    }
}
