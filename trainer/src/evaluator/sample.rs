//! Chooses the positions that are worth a label.

use std::{
    io::{BufRead, Read},
    ops::ControlFlow,
    path::{Path, PathBuf},
};

use opposition_core::{
    Board, book, pgn,
    record::{Outcome, winning_capture},
    text,
};
use rand::{
    RngExt, SeedableRng,
    seq::{IndexedRandom, SliceRandom},
};
use rand_pcg::Pcg64Mcg;

use super::Error;

/// Earlier positions recur in too many games, unless they are disturbed.
const OPENING_PLIES: usize = 8;
/// Games are given up long before the board is bare, so each is carried on by this many random moves.
const TAIL_PLIES: usize = 60;
/// Positions of the tail are taken this many times less often than those of the game.
const TAIL_RARITY: u32 = 6;
/// One disturbed position in this many also loses pieces, since no game shows most of the lopsided endings.
const THINNING_RARITY: u32 = 4;

#[derive(Clone, Copy)]
pub(super) struct Sample {
    pub board: Board,
    pub outcome: Option<Outcome>,
}

/// What to do with a sample. `Break` ends the sampling.
pub(super) type Visit<'a> = dyn FnMut(Sample) -> Result<ControlFlow<()>, Error> + 'a;

pub(super) struct Sampler {
    random: Pcg64Mcg,
    /// One position in this many is taken from a game.
    every: u32,
    pub broken_games: u64,
    /// Where the first broken game is, and what is wrong with it.
    pub first_problem: Option<String>,
}

impl Sampler {
    pub(crate) fn new(seed: u64, every: u32) -> Sampler {
        Sampler { random: Pcg64Mcg::seed_from_u64(seed), every: every.max(1), broken_games: 0, first_problem: None }
    }

    /// Visits quiet positions of PGN games, and every quiet position of EPD or FEN files as it stands.
    pub(crate) fn run(&mut self, inputs: &[PathBuf], visit: &mut Visit) -> Result<(), Error> {
        for path in inputs {
            let flow = if holds_positions(path)? { positions(path, visit)? } else { self.games(path, visit)? };
            if flow.is_break() {
                break;
            }
        }
        Ok(())
    }

    fn games(&mut self, path: &Path, visit: &mut Visit) -> Result<ControlFlow<()>, Error> {
        for game in pgn::Reader::new(open(path)?) {
            match game {
                Ok(game) => {
                    for sample in self.samples_of(&game) {
                        if visit(sample)?.is_break() {
                            return Ok(ControlFlow::Break(()));
                        }
                    }
                }
                Err(pgn::Error { problem: pgn::Problem::Io(cause), .. }) => return Err(Error::reading(path)(cause)),
                Err(pgn::Error { line, problem }) => {
                    self.broken_games += 1;
                    self.first_problem.get_or_insert_with(|| format!("{}:{line}: {problem}", path.display()));
                }
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    fn samples_of(&mut self, game: &pgn::Record) -> Vec<Sample> {
        let mut samples = Vec::new();
        for (ply, (board, _)) in game.positions().enumerate() {
            if !self.random.random_ratio(1, self.every) {
                continue;
            }
            // Good games seldom show unequal material or a misplaced piece, while a search meets little else.
            if self.random.random() {
                let board = if self.random.random_ratio(1, THINNING_RARITY) { self.thinned(board) } else { board };
                let moves = self.random.random_range(1..=3);
                let disturbed = (0..moves).try_fold(board, |board, _| self.after_random_move(&board).map(settled));
                samples.extend(disturbed.map(|board| Sample { board, outcome: None }));
            } else if ply >= OPENING_PLIES {
                samples.push(Sample { board, outcome: Outcome::of(game.result, board.side_to_move()) });
            }
        }
        let mut board = game.end;
        for _ in 0..if game.moves.len() > OPENING_PLIES { TAIL_PLIES } else { 0 } {
            let Some(next) = self.after_random_move(&board) else { break };
            board = settled(next);
            if self.random.random_ratio(1, self.every.saturating_mul(TAIL_RARITY)) {
                samples.push(Sample { board, outcome: None });
            }
        }
        samples.retain(|sample| is_quiet(&sample.board));
        samples
    }

    /// Takes any number of pieces off the board, at random.
    fn thinned(&mut self, board: Board) -> Board {
        let mut squares: Vec<_> = board.occupied().into_iter().collect();
        squares.shuffle(&mut self.random);
        squares.truncate(self.random.random_range(1..squares.len()));
        squares.into_iter().fold(board, |board, square| board.without(square).unwrap_or(board))
    }

    /// Half of the time the move is a capture, if there is one.
    fn after_random_move(&mut self, board: &Board) -> Option<Board> {
        let mut moves = board.legal_moves();
        if self.random.random() && moves.iter().any(|mv| mv.is_capture()) {
            moves.retain(|mv| mv.is_capture());
        }
        moves.choose(&mut self.random).map(|&mv| board.play(mv))
    }
}

fn settled(mut board: Board) -> Board {
    while let Some(capture) = winning_capture(&board) {
        board = board.play(capture);
    }
    board
}

pub(super) fn is_quiet(board: &Board) -> bool {
    !board.in_check()
        && !board.has_insufficient_material()
        && board.halfmove_clock() < 100
        && winning_capture(board).is_none()
        && board.count_legal_moves() > 0
}

fn positions(path: &Path, visit: &mut Visit) -> Result<ControlFlow<()>, Error> {
    for board in book::read(path).map_err(|error| Error::Input(error.to_string()))? {
        if is_quiet(&board) && visit(Sample { board, outcome: None })?.is_break() {
            return Ok(ControlFlow::Break(()));
        }
    }
    Ok(ControlFlow::Continue(()))
}

fn open(path: &Path) -> Result<impl BufRead + use<>, Error> {
    text::open(path).map_err(|error| Error::Input(error.to_string()))
}

/// Whether the first line that is no comment starts with a board.
pub(super) fn holds_positions(path: &Path) -> Result<bool, Error> {
    let mut head = Vec::new();
    open(path)?.take(1 << 16).read_to_end(&mut head).map_err(Error::reading(path))?;
    let head = String::from_utf8_lossy(&head);
    let mut first_words = head.lines().filter_map(|line| line.split_whitespace().next());
    let word = first_words.find(|word| !word.starts_with(['#', ';', '%']) && !word.starts_with("//"));
    Ok(word.is_some_and(|word| !word.starts_with(['[', '{']) && word.matches('/').count() > 2))
}
