use std::time::Duration;

use opposition_core::{Clock, Ending, Evaluator, Game, Limits, Params, Searcher, bench, openings};
use rand::RngExt;

use crate::support::*;

fn play_out(searcher: &mut Searcher, mut game: Game, limits: &Limits) -> Game {
    while game.ending().is_none() {
        game.play(searcher.search(&game, limits).best.unwrap());
    }
    game
}

#[test]
fn mates_are_found_and_counted() {
    for (fen, mate) in [
        ("7k/8/5K2/8/8/8/8/R7 w - -", 2),
        ("7k/8/6K1/8/8/8/8/R7 b - -", -1),
        ("r5k1/5Npp/8/8/2Q5/8/8/6K1 w - -", 3),
        ("R6k/8/6K1/8/8/8/8/8 b - -", 0),
    ] {
        let score = searcher().search(&game(fen, ""), &nodes(100_000)).score;
        assert_eq!((score.mate_in(), score.centipawns()), (Some(mate), None), "{fen}");
    }
}

#[test]
fn a_smothered_mate_in_three_is_found_by_depth_eight() {
    for fen in [
        "r5k1/5Npp/8/8/8/1Q6/8/6K1 w - -",
        "r5k1/5Npp/8/8/2Q5/8/8/6K1 w - -",
        "2r3k1/5Npp/8/8/8/1Q6/6PP/7K w - -",
        "6k1/8/1q6/8/8/8/5nPP/R5K1 b - -",
    ] {
        let mut searcher = Searcher::new(&Params::default(), Evaluator::default(), 256);
        let result = searcher.search(&game(fen, ""), &Limits { depth: Some(8), ..Limits::default() });
        assert_eq!(result.score.mate_in(), Some(3), "{fen}");
    }
}

#[test]
fn draws_are_seen() {
    for game in [
        game("7k/5Q2/6K1/8/8/8/8/8 b - -", ""),
        game("7k/8/8/8/8/8/8/KQ6 w - - 99 90", ""),
        // The side that is a queen down can repeat a position from before the search.
        game("6nk/8/8/8/8/8/8/KQ4N1 b - -", "Nf6 Nf3 Ng8 Ng1"),
    ] {
        assert_eq!(searcher().search(&game, &nodes(5_000)).score.centipawns(), Some(0), "{game:?}");
    }
}

#[test]
fn a_bare_king_is_mated_at_a_small_node_limit() {
    for evaluator in [Evaluator::Classical, Evaluator::default()] {
        let mut searcher = Searcher::new(&Params::default(), evaluator, 256);
        for fen in ["8/8/8/4k3/8/8/8/KQ6 w - -", "8/8/8/4k3/8/8/8/KR6 w - -", "kbb5/8/8/8/4K3/8/8/8 w - -"] {
            assert_eq!(
                play_out(&mut searcher, game(fen, ""), &nodes(2_000)).ending(),
                Some(Ending::Checkmate),
                "{fen}"
            );
        }
    }
}

#[test]
fn any_limit_gives_a_legal_move_and_nodes_are_never_exceeded() {
    let mut searcher = searcher();
    let flagged = Clock { remaining: Duration::ZERO, increment: Duration::MAX, moves_to_go: Some(0) };
    for (index, board) in random_positions(6).into_iter().enumerate() {
        let limits = match index % 50 {
            0 => Limits { depth: Some(0), ..Limits::default() },
            1 => Limits { move_time: Some(Duration::ZERO), ..Limits::default() },
            2 => Limits { clock: Some(flagged), ..Limits::default() },
            n => nodes((n as u64 - 3).pow(2)),
        };
        let result = searcher.search(&Game::new(board), &limits);
        assert_eq!(result.best.is_some_and(|mv| board.is_legal(mv)), board.count_legal_moves() > 0, "{board:?}");
        assert!(result.nodes <= limits.nodes.unwrap_or(u64::MAX));
    }
}

#[test]
fn a_game_does_not_depend_on_what_the_searcher_did_before() {
    let opening = Game::new(openings::generate(1, 1));
    let fresh = play_out(&mut searcher(), opening.clone(), &nodes(1_000));

    let mut other = Params::default();
    other.set("isolated_pawn_mg", 90).unwrap();
    let mut used = Searcher::new(&other, Evaluator::Classical, 256);
    assert_ne!(play_out(&mut used, opening.clone(), &nodes(1_000)), fresh);
    used.set_params(&Params::default());
    used.new_game();
    assert_eq!(play_out(&mut used, opening, &nodes(1_000)), fresh);
}

/// A coordinator gives a run of the built-in engine only to workers with this number, so change it on purpose.
#[test]
fn the_signature_is_pinned() {
    assert_eq!(bench::signature(), 14_410);
}

/// The signature is too short to meet rare cases. A change that moves these counts must move the signature too.
#[test]
fn the_bench_counts_are_pinned() {
    assert_eq!(bench::run(Evaluator::default()).nodes, 1_465_387);
    assert_eq!(bench::run(Evaluator::Classical).nodes, 1_529_311);
}

#[test]
fn no_accepted_values_break_the_search() {
    let mut random = random(5);
    let mut boards = random_positions(8);
    boards.push(board("QQQQQQQQ/QQQQQQQ1/8/8/8/8/pp6/kb5K w - -"));
    for round in 0..300 {
        let mut params = Params::default();
        let chance_of_max = [0.0, 1.0, 0.5, 0.5, 0.5][round % 5];
        for (index, tunable) in Params::tunables().iter().enumerate() {
            params.set_at(index, if random.random_bool(chance_of_max) { tunable.max } else { tunable.min }).unwrap();
        }
        let mut searcher = Searcher::new(&params, Evaluator::Classical, 32);
        for board in [boards[random.random_range(0..boards.len())], boards[boards.len() - 1]] {
            let best = searcher.search(&Game::new(board), &nodes(4_000)).best;
            assert_eq!(best.is_some_and(|mv| board.is_legal(mv)), board.count_legal_moves() > 0);
        }
    }
}

#[test]
fn every_parameter_of_the_search_preset_matters() {
    let games: Vec<Game> = (0..60).map(|index| Game::new(openings::generate(2, index))).collect();
    let outcome = |name, value, game| {
        let mut params = Params::default();
        params.set(name, value).unwrap();
        Searcher::new(&params, Evaluator::default(), 256).search(game, &Limits { depth: Some(10), ..Limits::default() })
    };
    for p in opposition_core::Preset::Search.parameters().into_iter().filter(|p| !p.needs_a_clock()) {
        assert!(games.iter().any(|game| outcome(p.name, p.min, game) != outcome(p.name, p.max, game)), "{p:?}");
    }
}

#[test]
fn the_deepest_search_ends() {
    let result = searcher().search(&game("8/8/8/p1p1p1p1/P1P1P1P1/8/8/K6k w - - 90 90", ""), &nodes(3_000_000));
    assert!(result.best.is_some() && result.depth > 10);
    assert_eq!(searcher().search(&game("7k/8/8/8/8/8/8/KN6 w - -", ""), &Limits::default()).depth, 120);
}
