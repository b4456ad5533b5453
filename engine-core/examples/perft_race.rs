//! Times perft beside `cozy-chess`, both counting the last ply in bulk on one thread without a hash table.

use std::time::Instant;

use opposition_core::{Board, perft};

fn cozy_perft(board: &cozy_chess::Board, depth: u8) -> u64 {
    let mut nodes = 0;
    board.generate_moves(|moves| {
        if depth == 1 {
            nodes += moves.len() as u64;
        } else {
            for mv in moves {
                let mut next = board.clone();
                next.play_unchecked(mv);
                nodes += cozy_perft(&next, depth - 1);
            }
        }
        false
    });
    nodes
}

fn time(name: &str, count: impl Fn() -> u64) {
    let started = Instant::now();
    let nodes = count();
    println!("  {name:<12}{nodes} nodes, {:.0} million a second", nodes as f64 / started.elapsed().as_secs_f64() / 1e6);
}

fn main() {
    for (fen, depth) in [
        ("rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1", 6),
        ("r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq - 0 1", 5),
        ("8/2p5/3p4/KP5r/1R3p1k/8/4P1P1/8 w - - 0 1", 7),
    ] {
        println!("{fen}, depth {depth}");
        time("opposition", || perft(&Board::from_fen(fen).unwrap(), depth));
        time("cozy-chess", || cozy_perft(&fen.parse().unwrap(), depth));
    }
}
