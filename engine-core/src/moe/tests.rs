use std::array::from_fn;

use rand::{RngExt, SeedableRng, seq::IndexedRandom};
use rand_pcg::Pcg64;

use super::{
    Backend, Expert, Moe, Network, WdlModel, bench,
    model::{EXPERTS, GLANCE, Inputs, Shape, Tensor, Weights, planes_of},
    network::Question,
    simd::{Cell, Simd, Work},
};
use crate::{
    Board, Colour, Evaluator, Game, Limits, Params, Score, Searcher,
    record::{Outcome, Record},
};

fn board(fen: &str) -> Board {
    Board::from_fen(fen).unwrap()
}

/// Random games, half of them Chess960, with sibling moves and null moves between their positions as in a search.
fn random_walk(games: u64) -> Vec<Board> {
    let mut boards = Vec::new();
    for seed in 0..games {
        let mut random = Pcg64::seed_from_u64(seed);
        let shuffled = board(&format!("{:#}", cozy_chess::Board::chess960_startpos(random.random_range(0..960))));
        let mut game = Game::new(if seed % 2 == 0 { Board::start() } else { shuffled });
        while game.ending().is_none() {
            let (now, moves) = (*game.board(), game.board().legal_moves());
            boards.extend([now, now.play(*moves.choose(&mut random).unwrap())]);
            boards.extend(now.null_move().filter(|_| random.random_ratio(1, 8)));
            game.play(*moves.choose(&mut random).unwrap());
        }
    }
    boards
}

/// A network whose sums overflow all the time.
fn extreme_network() -> Network {
    let shape = Shape::new(384, 4).unwrap().with_glance(true);
    let (mut weights, mut random) = (Weights::zeros(shape), Pcg64::seed_from_u64(1));
    weights.all_mut().fill_with(|| random.random_range(-100.0..=100.0));
    weights.set_wdl(&WdlModel::UNFITTED);
    Network::new(weights)
}

fn with(settings: &[(&str, i32)]) -> Params {
    let mut params = Params::default();
    settings.iter().for_each(|&(name, value)| params.set(name, value).unwrap());
    params
}

#[test]
fn every_back_end_updates_to_what_scalar_computes_afresh() {
    let (boards, params) = (random_walk(8), Params::default());
    for network in [Network::built_in().unwrap(), extreme_network()] {
        let scalar = network.with_backend(Backend::named("scalar").unwrap());
        let fresh: Vec<_> = boards.iter().map(|board| scalar.explain(&params, board)).collect();
        let glances: Vec<_> = boards.iter().map(|board| Moe::new(&scalar, &params).glance(board)).collect();
        for backend in Backend::available() {
            let mut moe = Moe::new(&network.with_backend(backend), &params);
            for ((board, fresh), glance) in boards.iter().zip(&fresh).zip(&glances) {
                assert_eq!(moe.glance(board), *glance, "{backend:?} {board:?}");
                assert_eq!(moe.evaluate(board), fresh.score, "{backend:?} {board:?}");
                assert_eq!(moe.explain(board), *fresh, "{backend:?} {board:?}");
            }
        }
    }
}

/// The built-in network with nothing but its glance, which then stands in for every expert.
fn only_the_glance() -> Network {
    let built_in = Network::built_in().unwrap();
    let (source, shape) = (built_in.weights(), built_in.weights().shape());
    let mut weights = Weights::zeros(shape.with_glance(false));
    for tensor in [Tensor::Wide, Tensor::WideBiases, Tensor::Wdl] {
        weights[tensor].copy_from_slice(&source[tensor]);
    }
    for tensor in [Tensor::WideHeads, Tensor::HeadBiases] {
        let glance = source[tensor].chunks(source[tensor].len() / shape.heads()).nth(GLANCE).unwrap();
        weights[tensor].copy_from_slice(&glance.repeat(EXPERTS));
    }
    Network::new(weights)
}

#[test]
fn a_glance_is_a_plain_network_that_lies_near_the_experts() {
    let (boards, params) = (random_walk(2), Params::neutral());
    let mut whole = Moe::new(&Network::built_in().unwrap(), &params);
    let mut plain = Moe::new(&only_the_glance(), &params);
    let mut misses = Vec::new();
    for board in &boards {
        assert_eq!((whole.glance(board), plain.glance(board)), (Some(plain.evaluate(board)), None));
        misses.push(whole.evaluate(board).abs_diff(plain.evaluate(board)));
    }
    misses.sort_unstable();
    assert!((1..60).contains(&misses[misses.len() / 2]), "{}", misses[misses.len() / 2]);
}

#[test]
fn the_margin_decides_between_the_glance_and_the_experts() {
    let asked = |margin: i32| {
        let questions = Network::built_in().unwrap().trace(|network| {
            let mut searcher = Searcher::new(&with(&[("glance_margin", margin)]), Evaluator::Moe(network), 64);
            searcher.search(&Game::new(Board::start()), &Limits { nodes: Some(5000), ..Limits::default() });
        });
        // The main search asks the experts without a glance, so only what follows one counts.
        let glances: Vec<_> = questions.windows(2).filter(|pair| pair[0].0 == Question::Glance).collect();
        let followed_up = glances.iter().filter(|pair| pair[1] == (Question::Evaluate, pair[0].1));
        100 * followed_up.count() / glances.len()
    };
    let [never, usual, always] = [-1000, Params::default().glance_margin(), 3000].map(asked);
    assert!(never < 2 && (5..50).contains(&usual) && always == 100, "{never} {usual} {always}");
}

#[test]
fn the_operations_agree_on_extreme_numbers() {
    #[derive(Clone, Copy)]
    struct Operations([[Cell; 8]; 3]);
    impl Work for Operations {
        type Output = ([Cell; 8], i32);
        fn run(self, simd: impl Simd) -> Self::Output {
            let [mut sums, old, new] = self.0;
            let total = simd.finish(simd.add_activated(simd.zero(), &sums, &old));
            simd.replace(&mut sums, &old, &new);
            (sums, total)
        }
    }
    let mut random = Pcg64::seed_from_u64(2);
    let mut lane =
        || *[i16::MIN, -256, -1, 0, 1, 254, 255, 256, i16::MAX, random.random()].choose(&mut random).unwrap();
    for _ in 0..200 {
        let work = Operations(from_fn(|_| from_fn(|_| Cell(from_fn(|_| lane())))));
        let results: Vec<_> = Backend::available().into_iter().map(|backend| backend.run(work)).collect();
        assert!(results.iter().all(|result| *result == results[0]));
    }
}

#[test]
fn an_unknown_back_end_is_refused_with_the_choices() {
    let message = Backend::named("sse9").unwrap_err().to_string();
    assert!(message.contains("OPPOSITION_SIMD=sse9") && message.contains("scalar"), "{message}");
    assert_eq!(Backend::named(" Scalar ").unwrap().name(), "scalar");
}

#[test]
fn the_planes_hold_piece_distances_and_pawn_flags() {
    let inputs = Inputs::of(&board("6k1/8/2p5/7P/2P5/2P5/5N2/6K1 w - -"));
    let planes = |square| planes_of(inputs.occupants.iter().find(|o| o.square == square).unwrap().code).to_vec();
    let (knight_f2, pawn_c3, pawn_h5, pawn_c6) = (13, 18, 39, 42);
    assert_eq!(planes(knight_f2), [1, 12, 19]);
    assert_eq!(planes(pawn_c3), [0, 15, 19, 21, 22]);
    assert_eq!(planes(pawn_h5), [0, 15, 18, 20, 21]);
    assert_eq!(planes(pawn_c6), [6, 15, 19, 21]);
}

#[test]
fn swapping_the_colours_or_the_wings_changes_nothing() {
    let explain = |fen| Network::built_in().unwrap().explain(&Params::default(), &board(fen));
    let verdict = explain("2r3k1/pp3ppp/2n5/3q4/3P4/P4N2/1Q3PPP/1K1R4 w - -");
    assert_eq!(verdict, explain("1k1r4/1q3ppp/p4n2/3p4/3Q4/2N5/PP3PPP/2R3K1 b - -"));
    assert_eq!(verdict, explain("1k3r2/ppp3pp/5n2/4q3/4P3/2N4P/PPP3Q1/4R1K1 w - -"));
}

#[test]
fn each_kind_of_position_goes_to_its_expert() {
    for (fen, expert) in [
        ("r1bqk2r/ppp2ppp/2n2n2/1B1pP3/1b1P4/2N2N2/PP3PPP/R1BQK2R b KQkq -", Expert::Tactical),
        ("r1bq1rk1/ppp1bppp/2np1n2/4p3/4P3/2NP1N2/PPP1BPPP/R1BQ1RK1 w - -", Expert::Strategic),
        ("8/5pk1/r5p1/P6p/7P/6P1/5PK1/R7 w - -", Expert::MajorEndgame),
        ("8/pp3k2/2n1p1p1/3p3p/3P1P2/2P1K1P1/PPB4P/8 b - -", Expert::MinorEndgame),
    ] {
        assert_eq!(Expert::by_rule(&board(fen)), expert);
        assert_eq!(
            Network::built_in().unwrap().explain(&Params::default(), &board(fen)).experts[0].expert,
            expert,
            "{fen}"
        );
    }
}

#[test]
fn every_run_time_parameter_counts_and_no_extreme_overflows() {
    let boards = random_walk(2);
    let scores = |network: &Network, params: &Params| {
        let mut moe = Moe::new(network, params);
        boards.iter().map(|board| moe.evaluate(board)).collect::<Vec<_>>()
    };
    let (network, usual) = (Network::built_in().unwrap(), scores(&Network::built_in().unwrap(), &Params::default()));
    for parameter in crate::Preset::Moe.parameters() {
        assert_ne!(scores(&network, &with(&[(parameter.name, parameter.max)])), usual, "{}", parameter.name);
    }
    let own = Params::tunables().iter().filter(|tunable| tunable.name.starts_with("moe_"));
    let (least, most): (Vec<_>, Vec<_>) = own.map(|t| ((t.name, t.min), (t.name, t.max))).unzip();
    for params in [with(&least), with(&most)] {
        assert!(scores(&extreme_network(), &params).iter().all(|score| score.abs() <= crate::score::MAX_EVAL));
    }
}

#[test]
fn only_enough_force_against_a_bare_king_counts_as_won() {
    let score = |params: &Params, pieces| {
        Network::built_in().unwrap().explain(params, &board(&format!("4k3/8/8/8/8/8/8/{pieces} b - -"))).score
    };
    for (pieces, is_won) in [("KR6", true), ("KBB5", true), ("KBN5", true), ("KB1B4", false), ("KNN5", false)] {
        assert_eq!(score(&Params::default(), pieces) < -3000, is_won, "{pieces}");
        assert!(score(&Params::neutral(), pieces) > -3000, "{pieces}");
    }
}

#[test]
fn a_saved_network_loads_as_the_same_tables() {
    let file = tempfile::NamedTempFile::new().unwrap();
    for network in [Network::built_in().unwrap(), extreme_network()] {
        std::fs::write(file.path(), network.weights().to_bytes()).unwrap();
        assert_eq!(Network::load(file.path()).unwrap(), network);
    }
    assert_ne!(extreme_network(), Network::built_in().unwrap());
}

#[test]
fn bad_files_are_refused_by_name() {
    let good = Network::built_in().unwrap().weights().to_bytes();
    let replaced = |old: &str, new: &str| {
        let at = good.windows(old.len()).position(|window| window == old.as_bytes()).unwrap();
        [&good[..at], new.as_bytes(), &good[at + old.len()..]].concat()
    };
    let with_first = |tensor: Tensor, value| {
        let mut weights = Network::built_in().unwrap().weights().clone();
        weights[tensor][0] = value;
        weights.to_bytes()
    };
    for (bytes, problem) in [
        (Vec::new(), "not a network"),
        (b"[Event \"a game\"]\n1. e4".to_vec(), "not a network"),
        (good[..100].to_vec(), "cut off"),
        (good[..good.len() - 1].to_vec(), "cut off"),
        (vec![0; 9 << 20], "over 8 MiB"),
        (replaced("opposition-moe", "somebody-elses"), "not an evaluator's"),
        (replaced("opposition-moe 3", "opposition-moe 4"), "version 4"),
        (replaced("mixer.weight", "mixer.height"), "`mixer.weight` is missing"),
        (replaced("[23,48]", "[48,23]"), "F32 [48, 23], not F32 [23, 48]"),
        (with_first(Tensor::Wide, f32::NAN), "`wide.weight` holds NaN"),
        (with_first(Tensor::Wdl, 0.0), "`wdl`"),
    ] {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(file.path(), bytes).unwrap();
        let message = Network::load(file.path()).unwrap_err().to_string();
        assert!(message.starts_with(file.path().to_str().unwrap()) && message.contains(problem), "{message}");
    }
}

#[test]
fn the_benchmark_counts_two_experts_for_each_position_that_no_glance_settles() {
    let (mut weights, mut random) = (Weights::zeros(Shape::default()), Pcg64::seed_from_u64(1));
    weights.all_mut().fill_with(|| random.random_range(-0.1..=0.1));
    weights.set_wdl(&WdlModel::UNFITTED);
    let without_glance = Network::new(weights);
    let result = bench(&without_glance, 1, None);
    assert!(result.positions > 10_000);
    assert_eq!(result.uses.iter().sum::<u64>(), 2 * result.positions);
    let result = bench(&Network::built_in().unwrap(), 1, None);
    assert!((result.positions / 10..result.positions).contains(&(result.uses.iter().sum::<u64>() / 2)));
}

#[test]
fn a_normalised_pawn_is_an_even_chance_to_win() {
    let model =
        WdlModel { midpoints: from_fn(|knot| 300.0 - 20.0 * knot as f32), spreads: [60.0; 7], ..WdlModel::UNFITTED };
    assert_eq!(model.in_uci(Score::default(), &Board::start(), true), "cp 0 wdl 47 906 47");
    assert_eq!(model.normalise(180, &Board::start()), 100);
    assert_eq!(model.per_mille(180, &Board::start()), [500, 498, 2]);
    assert_eq!(model.per_mille(-180, &Board::start()), [2, 498, 500]);
    assert_eq!(model.normalise(-280, &board("4k3/8/8/8/8/8/PPPP4/3QK3 w - -")), -100);
    assert_eq!(
        (model.normalise(31_900, &Board::start()), model.per_mille(31_900, &Board::start())),
        (31_900, [1000, 0, 0])
    );
}

#[test]
fn the_chances_are_level_at_par() {
    let model = WdlModel { midpoints: [170.0; 7], spreads: [60.0; 7], pars: [10.0; 7], ..WdlModel::UNFITTED };
    assert_eq!(model.per_mille(10, &Board::start()), [56, 888, 56]);
    assert_eq!(model.in_uci(Score(180), &Board::start(), true), "cp 100 wdl 500 497 3");
    assert_eq!(model.normalise(0, &Board::start()), 0);
}

#[test]
fn any_model_gives_chances_that_sum_to_one_and_rise_with_the_score() {
    let bent = WdlModel { powers: [0.5; 7], safeties: [0.25; 7], ..WdlModel::UNFITTED };
    assert_eq!(bent.per_mille(400, &Board::start()), [731, 87, 182]);
    let mut random = Pcg64::seed_from_u64(4);
    for _ in 0..300 {
        let mut row = |middle: f32| from_fn(|_| middle * random.random_range(-4.6..4.6f32).exp());
        let model = WdlModel {
            midpoints: row(160.0),
            spreads: row(160.0),
            powers: row(1.0),
            safeties: row(1.0),
            ..WdlModel::UNFITTED
        };
        let (material, mut least) = (random.random_range(0..=78), 0.0);
        for score in [-32_000, -900, -40, -1, 0, 1, 40, 900, 32_000] {
            let [win, draw, loss] = model.chances(score, material);
            assert!(win >= least && draw >= 0.0 && (win + draw + loss - 1.0).abs() < 1e-9, "{model:?} at {score}");
            assert_eq!(model.chances(-score, material), [loss, draw, win]);
            least = win;
        }
    }
}

#[test]
fn records_survive_packing_and_damaged_ones_never_panic() {
    let mut random = Pcg64::seed_from_u64(3);
    let en_passant = board("4k3/8/8/3pP3/8/8/8/4K3 w - d6 0 9");
    for board in random_walk(6).into_iter().chain([en_passant]) {
        let outcome = Outcome::of(["1-0", "0-1", "1/2-1/2", "*"].choose(&mut random).unwrap(), Colour::White);
        let record = Record { board, score: random.random(), outcome };
        let mut bytes = record.to_bytes();
        assert_eq!(Record::from_bytes(&bytes), Some(record));
        bytes[random.random_range(0..32)] = random.random();
        if let Some(damaged) = Record::from_bytes(&bytes) {
            assert!(Inputs::of(&damaged.board).occupants.len() >= 2);
            assert_eq!(Board::from_fen(&damaged.board.fen()), Ok(damaged.board));
        }
    }
}

#[test]
fn a_record_that_no_fen_could_give_is_refused() {
    let sound = Record { board: board("4k3/8/8/8/8/8/8/RR2K3 w Q - 0 1"), score: 0, outcome: None }.to_bytes();
    // Move number 0, and two rooks that castle on one wing.
    for (at, byte) in [(28, 0), (8, 0x66)] {
        let mut bytes = sound;
        bytes[at] = byte;
        assert_eq!(Record::from_bytes(&bytes), None);
    }
}
