use std::{
    collections::HashSet,
    fs,
    ops::ControlFlow,
    path::{Path, PathBuf},
};

use opposition_core::{
    Board, Evaluator, Game, Limits, Move, Params,
    moe::{
        Network, WdlModel,
        model::{CENTIPAWNS_PER_LOGIT, Inputs, Shape, Tensor},
    },
    record::{Outcome, Record},
};
use rand::{RngExt, SeedableRng, seq::IndexedRandom};
use rand_pcg::Pcg64Mcg;

use super::{
    data::DataWriter,
    gradient::{Model, Pass, Tally, unfold},
    loss::Objective,
    optimiser::Optimiser,
    sample::is_quiet,
    shuffle::DataSet,
    *,
};

const OBJECTIVE: Objective = Objective { result_weight: 0.3, guidance: 0.02, tolls: [0.01, 0.0, 0.03, 0.02] };

/// Each position, with the move played in it.
fn random_game(seed: u64) -> Vec<(Board, Move)> {
    let (mut game, mut random) = (Game::new(Board::start()), Pcg64Mcg::seed_from_u64(seed));
    let mut played = Vec::new();
    while game.ending().is_none() && played.len() < 160 {
        let mv = *game.board().legal_moves().choose(&mut random).unwrap();
        played.push((*game.board(), mv));
        game.play(mv);
    }
    played
}

/// Positions of random games, scored by their material and numbered by their move counter.
fn records(count: usize) -> Vec<Record> {
    let boards = (0..).flat_map(random_game).map(|(board, mv)| board.play(mv));
    let record = |(index, board): (usize, Board)| {
        let fen = board.fen();
        let board = Board::from_fen(&format!("{} {}", fen.rsplit_once(' ').unwrap().0, index + 1)).unwrap();
        let lead = board.by_colour(board.side_to_move()).count() as i16 * 2 - board.occupied().count() as i16;
        Record { board, score: 100 * lead, outcome: (index % 3 == 0).then_some(Outcome::Win) }
    };
    boards.take(count).enumerate().map(record).collect()
}

fn data_file(folder: &Path, count: usize) -> PathBuf {
    let path = folder.join("records.data");
    DataWriter::open(&path, 7).unwrap().append(&records(count), 0).unwrap();
    path
}

fn proceed<T>(_: T) -> ControlFlow<()> {
    ControlFlow::Continue(())
}

fn wide_design() -> Design {
    Design { shape: Shape::new(256, 4).unwrap().with_glance(true), is_plain: false }
}

#[test]
fn the_gradient_agrees_with_finite_differences() {
    check_gradient(Design::default());
    check_gradient(wide_design());
}

#[test]
fn passing_over_well_judged_positions_keeps_the_mean_gradient() {
    const DRAWS: usize = 200;
    let model = Model::of(Network::built_in().unwrap().weights());
    let (shape, mut passed_over) = (model.weights.shape(), 0);
    let mut pass = Pass::new(shape, true);
    for record in records(200).iter().step_by(10) {
        let inputs = Inputs::of(&record.board);
        let mut head_slopes = |draws: &[Option<f32>]| {
            let mut gradient = Model::zeros(shape);
            for draw in draws {
                pass.forward(&model, &OBJECTIVE, record, &inputs, &mut Tally::default());
                if draw.is_none_or(|draw| pass.is_drawn_for_backward(draw)) {
                    pass.backward(&model.weights, &inputs, &mut gradient);
                } else {
                    passed_over += 1;
                }
            }
            gradient.weights[Tensor::HeadBiases].iter().map(|sum| sum / draws.len() as f32).collect::<Vec<_>>()
        };
        let even_draws: Vec<_> = (0..DRAWS).map(|draw| Some((draw as f32 + 0.5) / DRAWS as f32)).collect();
        for (mean, exact) in head_slopes(&even_draws).into_iter().zip(head_slopes(&[None])) {
            assert!((mean - exact).abs() <= 0.02 * exact.abs(), "{mean} for {exact}");
        }
    }
    assert!(passed_over > 2 * DRAWS, "{passed_over}");
}

fn check_gradient(design: Design) {
    let batch: Vec<_> = records(640).into_iter().step_by(40).collect();
    let (mut model, mut gradient, mut pass) =
        (Model::zeros(design.shape), Model::zeros(design.shape), Pass::new(design.shape, true));
    let mut loss = |optimiser: &mut Optimiser, mut gradient: Option<&mut Model>| {
        optimiser.write_weights(&mut model.weights);
        model.tables.fill(&model.weights);
        let mut tally = Tally::default();
        for record in &batch {
            let inputs = Inputs::of(&record.board);
            pass.forward(&model, &OBJECTIVE, record, &inputs, &mut tally);
            gradient.iter_mut().for_each(|gradient| pass.backward(&model.weights, &inputs, gradient));
        }
        gradient.into_iter().for_each(|gradient| unfold(&model, gradient));
        tally.loss
    };
    // The experts start alike, which would leave the blend without a gradient.
    let (mut optimiser, mut random) = (Optimiser::new(1, None, design, None), Pcg64Mcg::seed_from_u64(5));
    optimiser.state[0].iter_mut().for_each(|parameter| *parameter += random.random_range(-0.02..0.02));
    loss(&mut optimiser, Some(&mut gradient));
    let slopes = optimiser.gather(&gradient.weights).to_vec();

    for (tensor, range) in optimiser.trained_parts() {
        let mut indices: Vec<usize> = range.collect();
        indices.sort_by(|&a, &b| slopes[b].abs().total_cmp(&slopes[a].abs()));
        for &index in indices.iter().step_by(3).take(2) {
            const STEP: f32 = 2e-4;
            let start = optimiser.state[0][index];
            let [above, below] = [STEP, -STEP].map(|step| {
                optimiser.state[0][index] = start + step;
                loss(&mut optimiser, None)
            });
            optimiser.state[0][index] = start;
            let (expected, found) = ((above - below) as f32 / (2.0 * STEP), slopes[index]);
            assert!(
                found != 0.0 && (found - expected).abs() < 0.03 * expected.abs() + 1e-3,
                "{tensor:?}: {found} {expected}"
            );
        }
    }
}

#[test]
fn the_engine_computes_what_was_trained() {
    let folder = tempfile::tempdir().unwrap();
    data_file(folder.path(), 3000);
    let mut job = TrainJob { epochs: 1, learning_rate: 0.005, ..train_job(folder.path(), "net") };
    for design in [wide_design(), Design { is_plain: true, ..wide_design() }] {
        job.design = design;
        train(&job, |_| proceed(())).unwrap();
        let network = Network::load(&job.out).unwrap();
        assert_eq!(network.weights().shape(), design.shape);
        assert_eq!(network.weights()[Tensor::PooledHeads].iter().all(|&weight| weight == 0.0), design.is_plain);
        check_scores(&network);
    }
    check_scores(&Network::built_in().unwrap());
}

fn check_scores(network: &Network) {
    let model = Model::of(network.weights());
    let mut pass = Pass::new(model.weights.shape(), true);
    let (mut explain, records) = (network.explainer(&Params::neutral()), records(1000));
    let mut miss = |record: &Record| {
        let logit = pass.forward(&model, &OBJECTIVE, record, &Inputs::of(&record.board), &mut Tally::default());
        (logit * CENTIPAWNS_PER_LOGIT as f32 - explain(&record.board).score as f32).abs()
    };
    let mean = records.iter().map(&mut miss).sum::<f32>() / records.len() as f32;
    assert!(mean < 10.0, "{mean}");
}

#[test]
fn a_pass_holds_every_record_but_the_held_out_ones_once() {
    let folder = tempfile::tempdir().unwrap();
    let set = DataSet::new(vec![DataFile::open(&data_file(folder.path(), 3500)).unwrap()]).unwrap();
    let read = |seed, position, count| {
        let mut batch = Vec::new();
        set.stream(seed, position).read(count, &mut batch).unwrap();
        batch.iter().map(|bytes| Record::from_bytes(bytes).unwrap().board.fullmove_number()).collect::<Vec<_>>()
    };
    let length = set.training_records() as usize;
    let two_passes = read(1, 0, 2 * length);
    let held_out: Vec<_> = set.held_out().unwrap().iter().map(|record| record.board.fullmove_number()).collect();
    assert_eq!(length + held_out.len(), 3500);
    for pass in two_passes.chunks(length) {
        assert_eq!(pass.iter().chain(&held_out).collect::<HashSet<_>>().len(), 3500);
    }
    assert_ne!(two_passes[..length], two_passes[length..]);
    assert_ne!(two_passes[..100], read(2, 0, 100));
    assert_eq!(two_passes[2000..3000], read(1, 2000, 1000));
}

fn train_job(folder: &Path, out: &str) -> TrainJob {
    let (data, out) = (vec![folder.join("records.data")], folder.join(out));
    TrainJob {
        data,
        out,
        from: None,
        design: Design::default(),
        without: None,
        epochs: 3,
        batch: 512,
        learning_rate: 0.03,
        result_weight: 0.0,
        seed: 1,
        threads: 2,
    }
}

#[test]
fn an_ablation_leaves_its_part_without_effect() {
    use opposition_core::moe::Ablation;
    let folder = tempfile::tempdir().unwrap();
    data_file(folder.path(), 3000);
    let trained = |without| {
        let job = TrainJob { without, epochs: 1, ..train_job(folder.path(), "net") };
        train(&job, |_| ControlFlow::Continue(())).unwrap();
        let network = Network::load(&job.out).unwrap();
        let differ = |record: &Record| {
            let [first, second] = network.explain(&Params::neutral(), &record.board).experts;
            first.score != second.score
        };
        (records(50).iter().any(differ), network.weights()[Tensor::SquareHeads].iter().any(|&weight| weight != 0.0))
    };
    let found = [None, Some(Ablation::Experts), Some(Ablation::Convolutions)].map(trained);
    assert_eq!(found, [(true, true), (false, true), (true, false)]);
}

#[test]
fn training_learns_and_resumes_to_the_same_network() {
    let folder = tempfile::tempdir().unwrap();
    data_file(folder.path(), 6000);
    let (whole, mut broken) = (train_job(folder.path(), "whole"), train_job(folder.path(), "broken"));
    let mut first_loss = None;
    let trained = train(&whole, |progress| proceed(first_loss.get_or_insert(progress.loss))).unwrap().unwrap();
    assert!(trained.loss < first_loss.unwrap() / 2.0, "{trained:?} {first_loss:?}");
    assert_eq!(Network::load(&whole.out).unwrap().wdl(), WdlModel::UNFITTED);

    let stop = |progress: &TrainProgress| if progress.positions > 7000 { ControlFlow::Break(()) } else { proceed(()) };
    assert_eq!(train(&broken, stop).unwrap(), None);
    broken.seed = 2;
    assert!(
        train(&broken, |_| proceed(())).unwrap_err().to_string().contains("broken.checkpoint: it was begun with other")
    );
    broken.seed = 1;
    let went_on =
        |progress: &TrainProgress| if progress.positions > 7500 { proceed(()) } else { ControlFlow::Break(()) };
    assert_eq!(train(&broken, went_on).unwrap(), Some(trained));
    assert!(fs::read(&whole.out).unwrap() == fs::read(&broken.out).unwrap());
    assert!(!folder.path().join("broken.checkpoint").exists());
}

#[test]
fn bad_data_files_are_refused_by_name() {
    let folder = tempfile::tempdir().unwrap();
    let path = data_file(folder.path(), 3000);
    let good = fs::read(&path).unwrap();
    let with = |at: usize, byte| [&good[..at], &[byte], &good[at + 1..]].concat();
    for (bytes, problem) in [
        (b"1. e4 e5".to_vec(), "not a file of training records"),
        (good[..good.len() - 1].to_vec(), "cut off after 2999 of 3000"),
        (with(8, 9), "its format is version 9"),
        (with(64 + 32 * 2500 + 31, 0xFF), "record 2501 is damaged"),
    ] {
        fs::write(&path, bytes).unwrap();
        let message = train(&train_job(folder.path(), "net"), |_| proceed(())).unwrap_err().to_string();
        assert!(message.contains(&format!("records.data: {problem}")), "{message}");
    }
}

fn label_job(folder: &Path, out: &str) -> LabelJob {
    let mut text = "[Event \"broken\"]\n\n1. e5 *\n\n".to_owned();
    for game in (0..60).map(random_game) {
        let moves: Vec<_> = game.iter().map(|(board, mv)| board.san(*mv)).collect();
        text += &format!("[Event \"random\"]\n\n{} 1-0\n\n", moves.join(" "));
    }
    fs::write(folder.join("games.pgn"), text).unwrap();
    LabelJob {
        inputs: vec![folder.join("games.pgn")],
        out: folder.join(out),
        teacher: Teacher::Builtin(Evaluator::Classical),
        limits: Limits { depth: Some(1), ..Limits::default() },
        every: 1,
        successors: 0,
        positions: None,
        seed: 1,
        threads: 1,
    }
}

fn read_all(path: &Path) -> Vec<Record> {
    DataFile::open(path).unwrap().iter().map(Result::unwrap).collect()
}

#[test]
fn labelling_resumes_to_the_same_quiet_records_on_any_number_of_threads() {
    let folder = tempfile::tempdir().unwrap();
    let (whole, mut broken) =
        (LabelJob { threads: 3, ..label_job(folder.path(), "whole") }, label_job(folder.path(), "broken"));
    let done = label(&whole, |_| proceed(())).unwrap();
    assert_eq!(done.broken_games, 1);
    assert!(done.first_problem.unwrap().contains("games.pgn:3: `e5`"));
    let records = read_all(&whole.out);
    assert!(records.iter().all(|record| is_quiet(&record.board)));
    assert!(records.iter().any(|record| record.outcome.is_none()));
    assert!(records.iter().all(|r| r.outcome.is_none() || r.outcome == Outcome::of("1-0", r.board.side_to_move())));

    assert!(label(&broken, |_| ControlFlow::Break(())).unwrap().records < done.records);
    // A writer that is killed leaves part of a record behind.
    fs::write(&broken.out, [fs::read(&broken.out).unwrap(), vec![0xFF; 45]].concat()).unwrap();
    label(&broken, |_| proceed(())).unwrap();
    assert!(read_all(&broken.out) == records);

    broken.seed = 2;
    assert!(label(&broken, |_| proceed(())).unwrap_err().to_string().contains("other inputs or settings"));
    let games = fs::read(&broken.inputs[0]).unwrap();
    assert!(label(&LabelJob { out: broken.inputs[0].clone(), ..broken }, |_| proceed(())).is_err());
    assert!(fs::read(&whole.inputs[0]).unwrap() == games);
}

fn label_a_queen_up(teacher: Teacher) {
    let folder = tempfile::tempdir().unwrap();
    let job = LabelJob { teacher, ..label_job(folder.path(), "out") };
    let (white, black) = ("4k3/pppp4/8/8/8/8/PPPP4/3QK3 w - - 0 1", "4k3/pppp4/8/8/8/8/PPPP4/3QK3 b - - 0 1");
    fs::write(&job.inputs[0], format!("\u{FEFF}# a book\r\n{white}\r\n{black}")).unwrap();
    label(&job, |_| proceed(())).unwrap();
    let records = read_all(&job.out);
    assert!(records[0].score > 300 && records[1].score < -300, "{records:?}");
    assert_eq!(records[1].to_string(), format!("{black} | {}", -records[1].score));
}

#[test]
fn positions_of_a_book_are_scored_as_they_stand() {
    label_a_queen_up(Teacher::Builtin(Evaluator::default()));
}

#[test]
#[ignore = "needs stockfish on the PATH"]
fn stockfish_can_be_the_teacher() {
    label_a_queen_up(Teacher::Uci("stockfish".into()));
}

#[test]
fn a_line_labels_its_second_position_unless_a_tactic_follows() {
    let board = Board::from_fen("4k3/8/8/3p4/8/8/4P3/4K3 w - - 0 1").unwrap();
    let read = |line| successors::read_line(line, &board).map(|(_, record)| record.map(|record| record.to_string()));
    let after = Some(Some("4k3/8/8/3p4/8/4P3/8/4K3 b - - 0 1 | 25".to_owned()));
    assert_eq!(read("info depth 1 multipv 2 score cp 25 nodes 9 pv e2e3"), after);
    assert_eq!(read("info depth 2 multipv 2 score cp 25 nodes 9 pv e2e3 e8e7"), after);
    assert_eq!(read("info depth 1 score cp -90 pv e2e4 d5e4"), Some(None));
    assert_eq!(read("info depth 9 score mate 30 pv e2e3"), Some(None));
    assert_eq!(read("info depth 9 score cp 25 lowerbound pv e2e3"), None);
    assert_eq!(read("info depth 9 score cp 25 pv a1a8"), None);
}

#[test]
#[ignore = "needs stockfish on the PATH"]
fn stockfish_labels_several_successors_in_one_search() {
    let folder = tempfile::tempdir().unwrap();
    let job = LabelJob { teacher: Teacher::Uci("stockfish".into()), successors: 5, ..label_job(folder.path(), "out") };
    fs::write(&job.inputs[0], "4k3/pppp4/8/8/8/8/PPPP4/3QK3 w - - 0 1").unwrap();
    label(&job, |_| proceed(())).unwrap();
    let records = read_all(&job.out);
    assert!(records.len() == 5 && records.iter().all(|record| record.score < -300), "{records:?}");
}

#[test]
fn the_fit_finds_the_model_that_made_the_results() {
    let midpoints = [400.0, 300.0, 220.0, 200.0, 190.0, 180.0, 180.0];
    let spreads = [60.0, 70.0, 80.0, 100.0, 120.0, 140.0, 150.0];
    let truth = WdlModel {
        midpoints,
        spreads,
        powers: [0.5, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0],
        safeties: [0.6; 7],
        pars: [15.0; 7],
    };
    let keys = (0..=78).step_by(6).flat_map(|material| (-600..=600).step_by(50).map(move |score| (material, score)));
    let counts =
        keys.map(|key| (key, truth.chances(key.1, key.0).map(|chance| (1e4 * chance).round() as u64))).collect();
    let largest_error = |model| wdl::check(&model, &counts).iter().map(Bin::error).fold(0.0, f64::max);
    assert!(largest_error(wdl_curve::fit(&counts)) < 0.01);
    assert!(largest_error(WdlModel::UNFITTED) > 0.2);
}

#[test]
fn fitting_to_self_play_changes_only_the_model_whatever_the_threads() {
    let folder = tempfile::tempdir().unwrap();
    let [one, two] = [1, 2].map(|threads| {
        let (network, out) = (Network::built_in().unwrap(), folder.path().join("net"));
        let job = WdlJob { network, out, games: 3, verify_games: 1, nodes: 100, seed: 1, threads };
        assert!(!fit_wdl(&job, proceed).unwrap().unwrap().is_empty());
        Network::load(&job.out).unwrap()
    });
    assert_eq!(one, two);
    assert_ne!(one.weights()[Tensor::Wdl], Network::built_in().unwrap().weights()[Tensor::Wdl]);
    let explain = |network: &Network| network.explain(&Params::neutral(), &Board::start());
    assert_eq!(explain(&one), explain(&Network::built_in().unwrap()));
}
