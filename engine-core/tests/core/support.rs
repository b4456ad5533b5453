use std::{
    fs,
    path::{Path, PathBuf},
};

use opposition_core::{Board, Evaluator, Game, Limits, Params, Searcher};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

pub(crate) const START: &str = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1";
pub(crate) const KIWIPETE: &str = "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq - 0 1";

pub(crate) fn board(fen: &str) -> Board {
    Board::from_fen(fen).unwrap_or_else(|error| panic!("{fen}: {error}"))
}

/// The game from `fen` after moves in algebraic notation.
pub(crate) fn game(fen: &str, moves: &str) -> Game {
    let mut game = Game::new(board(fen));
    for san in moves.split_whitespace() {
        game.play(game.board().parse_san(san).unwrap_or_else(|| panic!("{san} in {:?}", game.board())));
    }
    game
}

pub(crate) fn random(seed: u64) -> Pcg64 {
    Pcg64::seed_from_u64(seed)
}

/// Random moves to the end of the game: from the standard start for even seeds, and a Chess960 one for odd seeds.
pub(crate) fn random_game(seed: u64) -> Game {
    let mut random = random(seed);
    let shuffled =
        cozy_chess::Board::double_chess960_startpos(random.random_range(0..960), random.random_range(0..960));
    let mut game = Game::new(if seed.is_multiple_of(2) { Board::start() } else { board(&format!("{shuffled:#}")) });
    while game.ending().is_none() {
        let moves = game.board().legal_moves();
        let rare = moves.iter().find(|mv| (mv.is_castling() || mv.is_en_passant()) && random.random_bool(0.5));
        game.play(rare.copied().unwrap_or_else(|| moves[random.random_range(0..moves.len())]));
    }
    game
}

/// Every position of some random games, the last ones included.
pub(crate) fn random_positions(games: u64) -> Vec<Board> {
    let mut boards = Vec::new();
    for game in (0..games).map(random_game) {
        boards.push(*game.start());
        for &mv in game.moves() {
            boards.push(boards[boards.len() - 1].play(mv));
        }
    }
    boards
}

pub(crate) fn nodes(nodes: u64) -> Limits {
    Limits { nodes: Some(nodes), ..Limits::default() }
}

pub(crate) fn searcher() -> Searcher {
    Searcher::new(&Params::default(), Evaluator::Classical, 256)
}

pub(crate) fn test_data(name: &str) -> PathBuf {
    Path::new(&std::env::var_os("OPPOSITION_TEST_DATA").expect("set OPPOSITION_TEST_DATA")).join(name)
}

pub(crate) fn file_with(bytes: impl AsRef<[u8]>) -> tempfile::NamedTempFile {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(file.path(), bytes).unwrap();
    file
}
