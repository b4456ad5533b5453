use std::ops::ControlFlow;

use opposition_core::policy::layers::{Activity, Inputs, OUTPUTS, output_of, softmax};
use opposition_core::policy::{Network, Predictor};
use opposition_core::{Board, Move};
use rand::SeedableRng;
use rand::seq::IndexedRandom;
use rand_pcg::Pcg64;
use safetensors::SafeTensors;

use super::adam::{Adam, constrain, random_network};
use super::gradient::{Backpropagator, CENTRING};
use super::{Filter, Training};

const BUSY: &str = "r3k2r/pPppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/P1PBBPPP/R3K2R w KQkq - 0 1";

fn loss(network: &Network, inputs: &Inputs, played: Move) -> f32 {
    let mut activity = Activity::default();
    network.run(inputs, &mut activity);
    let drive = activity.drives[inputs.choice_of(played).unwrap()];
    let shift = softmax(&mut activity.drives);
    shift - drive + CENTRING * shift * shift / 2.0
}

#[test]
fn gradients_match_finite_differences() {
    const STEP: f32 = 0.002;
    let board = Board::from_fen(BUSY).unwrap();
    let (inputs, played) = (Inputs::new(&board), board.parse_san("Nxf7").unwrap());
    let mut network = random_network(1);
    let mut backpropagator = Backpropagator::new();
    backpropagator.add(&network, &board, played);
    for (table, (name, _, gradients)) in backpropagator.sum.tables().into_iter().enumerate() {
        let steepest = (0..gradients.len()).max_by(|&a, &b| gradients[a].abs().total_cmp(&gradients[b].abs())).unwrap();
        let weight = network.tables_mut()[table][steepest];
        let [above, below, _] = [STEP, -STEP, 0.0].map(|step| {
            network.tables_mut()[table][steepest] = weight + step;
            loss(&network, &inputs, played)
        });
        let (measured, gradient) = ((above - below) / (2.0 * STEP), gradients[steepest]);
        assert!((measured - gradient).abs() <= 0.05 * gradient.abs(), "{name}: {measured} and {gradient}");
        assert_eq!(gradient == 0.0, name.starts_with("promotion"), "{name}");
    }
}

#[test]
fn broken_constraints_are_restored() {
    let mut network = random_network(1);
    (network.thresholds[7], network.steepnesses[9]) = (5.0, -1.0);
    assert!(!network.keeps_constraints());
    constrain(&mut network);
    assert!(network.keeps_constraints());
}

#[test]
fn exactly_the_legal_moves_are_enabled() {
    let (mut predictor, mut random) = (Predictor::new(Network::built_in()), Pcg64::seed_from_u64(1));
    let chess960 = "bqnb1rkr/pp3ppp/3ppn2/2p5/5P2/P2P4/NPP1P1PP/BQ1BNRKR w HFhf - 2 9";
    for fen in [BUSY, chess960, "6qk/1QQ3qq/1QQ3qq/1QQ3qq/1QQ3qq/8/PP6/KQ6 w - - 0 1"].repeat(8) {
        let mut board = Board::from_fen(fen).unwrap();
        for _ in 0..200 {
            let (legal, predictions) = (board.legal_moves(), predictor.predict(&board));
            assert!(predictions.iter().all(|prediction| legal.contains(&prediction.mv)), "{board:?}");
            for &mv in &legal {
                let output = output_of(&board, mv);
                let enabled = predictions.iter().filter(|prediction| output_of(&board, prediction.mv) == output);
                assert!(output < OUTPUTS && enabled.count() == 1, "{mv:?} in {board:?}");
            }
            let Some(&mv) = legal.choose(&mut random) else { break };
            board = board.play(mv);
        }
    }
}

#[test]
fn an_interrupted_training_ends_in_the_same_network() {
    let folder = tempfile::tempdir().unwrap();
    let games = folder.path().join("games.pgn");
    std::fs::write(&games, "1. e4 e5 2. Nf3 Nc6 *\n\n1. d4 d5 2. c4 e6 *\n\n".repeat(20)).unwrap();
    let mut training = Training {
        files: vec![games],
        filter: Filter::default(),
        epochs: 3,
        rate: 0.003,
        seed: 1,
        threads: 2,
        start: None,
        checkpoint: folder.path().join("checkpoint"),
        resume: false,
    };
    let finish = |training: &Training| training.run(|_| ControlFlow::Continue(())).map(|done| done.unwrap().network);
    let whole = finish(&training).unwrap();
    let stopped = training.run(|progress| progress.map_or(ControlFlow::Continue(()), |_| ControlFlow::Break(())));
    assert!(stopped.unwrap().is_none());
    training.resume = true;
    assert!(finish(&training).unwrap() == whole);
    let refuses = |training: &Training, why| finish(training).is_err_and(|error| error.to_string().contains(why));
    training.seed = 2;
    assert!(refuses(&training, "other games or options"));

    let format_1 = in_format_1(&std::fs::read(&training.checkpoint).unwrap());
    std::fs::write(&training.checkpoint, &format_1).unwrap();
    assert!(refuses(&training, "other games or options"));
    training.seed = 1;
    assert!(finish(&training).unwrap() == whole);
    std::fs::write(&training.checkpoint, &format_1[..format_1.len() - 1]).unwrap();
    assert!(refuses(&training, "not a whole checkpoint"));
}

/// The same checkpoint in format 1. A real one is too large to keep as a sample.
fn in_format_1(checkpoint: &[u8]) -> Vec<u8> {
    let fields = SafeTensors::read_metadata(checkpoint).unwrap().1.metadata().clone().unwrap();
    let (job, step) = (&fields["job"], &fields["step"]);
    let header = format!("{{\"format\":\"opposition-policy-checkpoint 1\",\"plan\":{job},\"blocks\":{step}}}\n");
    let file = SafeTensors::deserialize(checkpoint).unwrap();
    let mut bytes = header.into_bytes();
    for name in Adam::new(Network::zeroed()).tensor_names() {
        bytes.extend(file.tensor(&name).unwrap().data());
    }
    bytes
}
