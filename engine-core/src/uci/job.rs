//! Runs one search, and reports it.

use std::{
    fmt::Write,
    sync::{Arc, atomic::Ordering::Relaxed},
    thread,
    time::{Duration, Instant},
};

use super::{Output, go::Go};
use crate::{
    Game, Move, Searcher, Tablebases,
    search::{Progress, Request, Signals},
};

/// One `go`, from its start to `bestmove`.
pub(crate) struct Job {
    pub game: Game,
    pub go: Go,
    pub signals: Arc<Signals>,
    pub output: Output,
    pub lines: usize,
    pub overhead: Duration,
    pub chess960: bool,
    pub tablebases: Option<Tablebases>,
    /// The classical evaluator has none.
    pub model: Option<crate::moe::WdlModel>,
    pub shows_wdl: bool,
}

impl Job {
    pub(crate) fn run(self, mut searcher: Searcher) -> Searcher {
        let Job { game, go, signals, lines, overhead, .. } = &self;
        let (limits, only, mate, tablebases) = (&go.limits, &go.only[..], go.mate, self.tablebases.as_ref());
        let request = Request { game, limits, signals, lines: *lines, only, mate, overhead: *overhead, tablebases };
        let started = Instant::now();
        let mut report = |progress: &Progress| self.output.line(&self.info(progress, started.elapsed()));
        let (result, reply) = searcher.analyse(&request, Some(&mut report));
        if result.best.is_none() {
            self.output.line(&format!("info depth 0 score {}", result.score));
        }
        // The protocol forbids a move before the GUI has ended an infinite search or pondering.
        while (go.infinite || signals.pondering.load(Relaxed)) && !signals.stop.load(Relaxed) {
            thread::park();
        }
        // This tells the session that joining this thread will not keep it waiting.
        signals.stop.store(true, Relaxed);
        let moves: Vec<Move> = result.best.into_iter().chain(reply).collect();
        let moves = if moves.is_empty() { "0000".into() } else { self.spell(&moves).join(" ponder ") };
        self.output.line(&format!("bestmove {moves}"));
        searcher
    }

    fn info(&self, progress: &Progress, elapsed: Duration) -> String {
        let Progress { depth, deepest_ply, rank, score, nodes, permille_full, tablebase_hits, moves } = progress;
        let score =
            self.model.map_or(score.to_string(), |model| model.in_uci(*score, self.game.board(), self.shows_wdl));
        let speed = u128::from(*nodes) * 1_000_000 / elapsed.as_micros().max(1);
        let mut line = format!("info depth {depth} seldepth {deepest_ply} multipv {rank} score {score} nodes {nodes}");
        let _ =
            write!(line, " nps {speed} hashfull {permille_full} tbhits {tablebase_hits} time {}", elapsed.as_millis());
        line + " pv " + &self.spell(moves).join(" ")
    }

    fn spell(&self, moves: &[Move]) -> Vec<String> {
        let mut board = *self.game.board();
        let spell_and_play = |&mv| {
            let text = board.uci(mv, self.chess960);
            board = board.play(mv);
            text
        };
        moves.iter().map(spell_and_play).collect()
    }
}
