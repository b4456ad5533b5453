//! That a right first guess gains and a wrong one costs little. With `--nocapture`, this prints the manual's figures.

use opposition_optimiser::simulation::{Drift, Landscape, SimulatedEngine, misremember};
use opposition_optimiser::{Config, Ladder, Lesson, Parameter, Tuner};

use crate::support::config;

const SEEDS: std::ops::Range<u64> = 500..532;
const PARAMETERS: usize = 30;
const START_LOSS: f64 = 100.0;
const PAIRS: u64 = 1200;

fn engine(seed: u64) -> SimulatedEngine {
    SimulatedEngine::new(Landscape::Bowl, PARAMETERS, START_LOSS, seed)
}

/// `parameters` with each interval as wide as `width` says of its place. An engine's own are 1 wide.
fn widened(mut parameters: Vec<Parameter>, width: impl Fn(usize) -> f64, c_end: Option<f64>) -> Vec<Parameter> {
    for (i, parameter) in parameters.iter_mut().enumerate() {
        (parameter.min, parameter.max, parameter.c_end) = (0.5 - width(i) / 2.0, 0.5 + width(i) / 2.0, c_end);
    }
    parameters
}

fn mean(figures: impl Iterator<Item = f64>) -> f64 {
    let figures: Vec<f64> = figures.collect();
    figures.iter().sum::<f64>() / figures.len() as f64
}

#[test]
fn a_right_step_makes_up_for_a_wide_interval_and_a_wrong_one_costs_little() {
    let gain = |case: &str, width: fn(usize) -> f64, c_end: Option<f64>| {
        let gain = |seed| {
            let engine = engine(seed);
            START_LOSS - engine.tune(&mut Tuner::new(config(widened(engine.parameters(), width, c_end), PAIRS, seed)))
        };
        let gain = mean(SEEDS.map(gain));
        println!("{case}: {gain:.0} Elo");
        gain
    };
    let few_wide = |i: usize| if i.is_multiple_of(5) { 30.0 } else { 1.0 };
    let usual = gain("right intervals", |_| 1.0, None);
    assert!(gain("a fifth are 30 times too wide, without steps", few_wide, None) < 0.6 * usual);
    assert!(gain("a fifth are 30 times too wide", few_wide, Some(0.05)) > 0.95 * usual);
    assert!(gain("all are 100 times too wide", |_| 100.0, Some(0.05)) > 0.95 * usual);
    assert!(gain("steps are 100 times too small", |_| 1.0, Some(0.0005)) > 0.9 * usual);
}

#[test]
fn a_ladder_takes_steps_alike_and_resumes_exactly_while_it_scouts() {
    for (width, c_end) in [(100.0, 0.05), (1.0, 0.0005)] {
        let engine = engine(1);
        let start = |pairs| config(widened(engine.parameters(), |_| width, Some(c_end)), pairs, 1);
        let mut whole = Ladder::new(start(600), Ladder::RATIOS);
        assert!(engine.climb(&mut whole, Drift::None) < 0.4 * START_LOSS, "{width}");

        let checkpoint = serde_json::to_string(&Ladder::new(start(25), Ladder::RATIOS)).unwrap();
        let mut resumed: Ladder = serde_json::from_str(&checkpoint).unwrap();
        engine.climb(&mut resumed, Drift::None);
        resumed.extend(600);
        engine.climb(&mut resumed, Drift::None);
        assert_eq!(resumed, whole);

        // Steps that an earlier run never got to try are tried by the one that continues it.
        let mut heir = Ladder::continuing(start(600), Ladder::RATIOS, &Ladder::new(start(25), Ladder::RATIOS));
        assert!(engine.climb(&mut heir, Drift::None) < 0.4 * START_LOSS, "{width}");

        // A continued run keeps the scales, on a new rung too.
        let mut continued = Ladder::continuing(Config { seed: 2, ..start(200) }, &[1, 2, 4], &whole);
        assert!(engine.climb(&mut continued, Drift::None) < 0.4 * START_LOSS, "{width}");
    }
}

/// The mean gain of a revised engine's tune without memory, with it, with it from half of the games, and with a wrong one.
fn second_gains(width: fn(usize) -> f64) -> [f64; 4] {
    let gains = |seed| {
        let engine = engine(seed);
        let mut first = Tuner::new(config(widened(engine.parameters(), width, None), 3 * PAIRS, seed));
        engine.tune(&mut first);
        let (revised, parameters) = engine.revised(&first.answer());
        let start_loss = revised.loss(&parameters.iter().map(|parameter| parameter.start).collect::<Vec<_>>());
        let (right, wrong) = (first.lessons(), misremember(&first.lessons(), &first.config().parameters));
        [(&[][..], PAIRS), (&right, PAIRS), (&right, PAIRS / 2), (&wrong, PAIRS)].map(|(lessons, pairs)| {
            let config = config(widened(parameters.clone(), width, None), pairs, !seed);
            start_loss - revised.tune(&mut Tuner::remembering(config, lessons))
        })
    };
    let gains: Vec<[f64; 4]> = SEEDS.map(gains).collect();
    std::array::from_fn(|case| mean(gains.iter().map(|gains| gains[case])))
}

#[test]
fn memory_gains_where_intervals_are_uneven_and_a_wrong_one_loses_under_a_tenth() {
    let even = second_gains(|_| 1.0);
    let uneven = second_gains(|i| [1.0, 2.0, 4.0, 10.0][i % 4]);
    for (intervals, [without, right, halved, wrong]) in [("even", even), ("uneven", uneven)] {
        println!("{intervals}: {without:.1} without, {right:.1} with, {halved:.1} from half, {wrong:.1} if wrong");
        assert!(right > 0.95 * without && wrong > 0.9 * without);
    }
    assert!(uneven[1] > 1.1 * uneven[0]);
}

#[test]
fn lessons_are_matched_by_name_and_move_no_value() {
    let engine = engine(1);
    let mut first = Ladder::new(config(engine.parameters(), 500, 1), Ladder::RATIOS);
    engine.climb(&mut first, Drift::Few);
    let mut lessons = first.lessons();
    assert!(lessons.iter().all(|lesson| lesson.is_sound() && lesson.carried.is_some()), "{lessons:?}");

    let second = |lessons: &[Lesson]| Ladder::remembering(config(engine.parameters(), 100, 2), Ladder::RATIOS, lessons);
    let remembering = second(&lessons);
    assert!(remembering.answer().iter().all(|answer| answer.value == 0.5));
    assert_ne!(remembering, second(&[]));
    lessons.reverse();
    lessons.iter_mut().for_each(|lesson| lesson.name.make_ascii_uppercase());
    assert_eq!(second(&lessons), remembering);
    lessons.iter_mut().for_each(|lesson| lesson.name.push('x'));
    assert_eq!(second(&lessons), second(&[]));
}

#[test]
fn a_parameter_that_was_idle_is_tuned_once_it_matters() {
    let idle =
        Lesson { name: "term 0".into(), steepness: -200.0, steepness_error: 0.0, idle: true, carried: Some(0.0) };
    let loss = |seed| {
        let engine = SimulatedEngine::new(Landscape::Flat, 10, START_LOSS, seed);
        engine.tune(&mut Tuner::remembering(config(engine.parameters(), PAIRS, seed), std::slice::from_ref(&idle)))
    };
    let loss = mean((0..8).map(loss));
    assert!(loss < 0.1 * START_LOSS, "{loss}");
}
