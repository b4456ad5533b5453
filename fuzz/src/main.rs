//! Feeds any bytes to one of the parsers, which must refuse or understand them. `FUZZ_TARGET` names the parser.
//!
//! `scripts/fuzz` links this with libFuzzer. Built as usual, it tries the files that it is given.
#![cfg_attr(fuzzing, no_main)]

use std::path::Path;
use std::sync::LazyLock;

use opposition_core::{Board, Evaluator, Game, Limits, Params, Searcher, book, moe, pgn, policy, uci};
use opposition_spec::{Draft, ParameterList};
use opposition_trainer::evaluator::DataFile;

#[cfg(not(fuzzing))]
fn main() -> std::io::Result<()> {
    std::env::args_os().skip(1).try_for_each(|path| std::fs::read(path).map(|bytes| feed(&bytes)))
}

/// # Safety
/// `data` points to `size` bytes.
#[cfg(fuzzing)]
#[unsafe(no_mangle)]
unsafe extern "C" fn LLVMFuzzerTestOneInput(data: *const u8, size: usize) -> i32 {
    // SAFETY: as the caller promises.
    feed(unsafe { std::slice::from_raw_parts(data, size) });
    0
}

fn feed(bytes: &[u8]) {
    static TARGET: LazyLock<String> = LazyLock::new(|| std::env::var("FUZZ_TARGET").expect("set FUZZ_TARGET"));
    let with_file = |read: fn(&Path)| {
        let file = tempfile::NamedTempFile::new().expect("there is a folder for temporary files");
        std::fs::write(&file, bytes).expect("there is room for the input");
        read(file.path());
    };
    match TARGET.as_str() {
        "fen" => Board::from_fen(&String::from_utf8_lossy(bytes)).iter().for_each(search),
        "book" => with_file(|path| book::read(path).iter().flatten().for_each(check_board)),
        "pgn" => pgn::Reader::new(bytes).with_variations().flatten().for_each(check_game),
        "uci" => speak_uci(&String::from_utf8_lossy(bytes)),
        "parameters" => with_file(|path| drop(ParameterList::read(path))),
        "spec" => with_file(|path| drop(Draft::read(path))),
        "network" => with_file(use_network),
        "data" => with_file(|path| {
            DataFile::open(path)
                .iter()
                .flat_map(DataFile::iter)
                .flatten()
                .for_each(|record| check_board(&record.board));
        }),
        other => panic!("there is no target {other}"),
    }
}

fn check_board(board: &Board) {
    assert_eq!(Board::from_fen(&board.fen()).as_ref(), Ok(board));
    for mv in board.legal_moves() {
        assert_eq!(board.parse_san(&board.san(mv)), Some(mv));
        assert!(Board::from_fen(&board.play(mv).fen()).is_ok());
    }
}

fn search(board: &Board) {
    check_board(board);
    let limits = Limits { nodes: Some(50), ..Limits::default() };
    let result = Searcher::new(&Params::default(), Evaluator::Classical, 1).search(&Game::new(*board), &limits);
    assert_eq!(result.best.is_some(), board.count_legal_moves() > 0);
}

fn check_game(record: pgn::Record) {
    assert!(record.positions().chain(record.variations.iter().copied()).all(|(board, mv)| board.is_legal(mv)));
}

/// Leaves out the options that take memory or open files, and ends each search at once.
fn speak_uci(text: &str) {
    let is_harmless =
        |line: &&str| !["hash", "threads", "file", "path"].iter().any(|word| line.to_lowercase().contains(word));
    let script: String = text.split(['\n', '\r']).filter(is_harmless).flat_map(|line| [line, "\nstop\n"]).collect();
    uci::run(script.as_bytes(), std::io::sink());
}

fn use_network(path: &Path) {
    if let Ok(network) = moe::Network::load(path) {
        network.wdl().per_mille(network.explain(&Params::default(), &Board::start()).score, &Board::start());
    }
    if let Ok(network) = policy::Network::load(path) {
        assert!(policy::Predictor::new(&network).best(&Board::start()).is_some());
    }
}
