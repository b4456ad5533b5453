//! The promises that every method keeps.

use std::collections::{HashSet, VecDeque};

use opposition_optimiser::simulation::{Landscape, SimulatedEngine};
use opposition_optimiser::{Config, Ladder, Lesson, Method, Origin, Parameter, TellError, Trial, Tuner, VERSION};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

use crate::support::assert_sound;

const CLASSIC: Method = Method::Classic { opposition: true, history: true };
const METHODS: [Method; 3] = [Method::Guided, CLASSIC, Method::Spsa];
const BEST: [f64; 4] = [310.0, 330.0, 500.0, 950.0];

fn pieces(method: Method, pairs: u64, seed: u64) -> Config {
    let piece = Parameter { start: 650.0, min: 100.0, max: 1200.0, integer: true, ..Default::default() };
    Config { method, parameters: vec![piece; 4], pairs, window: 130, seed }
}

fn elo(values: &[f64]) -> f64 {
    -values.iter().zip(BEST).map(|(value, best)| 300.0 * (value / best).ln().powi(2)).sum::<f64>()
}

fn play(trial: &Trial) -> u8 {
    let expected = 1.0 / (1.0 + 10f64.powf((elo(&trial.second) - elo(&trial.first)) / 400.0));
    let mut dice = Pcg64Mcg::seed_from_u64(trial.pair);
    (0..4).map(|_| u8::from(dice.random_bool(expected))).sum()
}

/// Drives `tuner` as a coordinator does, and calls `after_tell` on the way.
fn finish(mut tuner: Tuner, mut after_tell: impl FnMut(&mut Tuner, &Trial)) -> Tuner {
    let mut in_flight = VecDeque::new();
    loop {
        in_flight.extend(std::iter::from_fn(|| tuner.ask()));
        assert!(in_flight.len() as u64 <= tuner.config().window);
        let Some(trial) = in_flight.pop_front() else { break };
        tuner.tell(trial.pair, play(&trial)).unwrap();
        after_tell(&mut tuner, &trial);
    }
    assert_eq!(tuner.told(), tuner.config().pairs);
    tuner
}

fn run(config: Config) -> Tuner {
    finish(Tuner::new(config), |_, _| {})
}

fn values(tuner: &Tuner) -> Vec<f64> {
    tuner.answer().iter().map(|answer| answer.value).collect()
}

#[test]
fn every_method_gains() {
    for method in METHODS {
        for seed in 0..5 {
            let found = values(&run(pieces(method, 3000, seed)));
            assert!(elo(&found) > elo(&[650.0; 4]) + 200.0, "{method:?} found {found:?}");
        }
    }
}

#[test]
fn the_answer_before_any_game_is_the_start() {
    for method in METHODS {
        assert_eq!(values(&Tuner::new(pieces(method, 100, 1))), [650.0; 4]);
    }
}

#[test]
fn a_checkpoint_resumes_exactly() {
    for method in METHODS {
        let interrupted = finish(Tuner::new(pieces(method, 1000, 1)), |tuner, trial| {
            if trial.pair % 37 == 0 {
                *tuner = serde_json::from_str(&serde_json::to_string(tuner).unwrap()).unwrap();
            }
        });
        assert_eq!(interrupted, run(pieces(method, 1000, 1)));
        assert_ne!(values(&interrupted), values(&run(pieces(method, 1000, 2))));
    }
}

#[test]
fn a_checkpoint_of_another_format_is_refused() {
    let mut stored = serde_json::to_value(Tuner::new(pieces(CLASSIC, 100, 1))).unwrap();
    stored["version"] = 99.into();
    assert!(serde_json::from_value::<Tuner>(stored).unwrap_err().to_string().contains("format 99"));
}

#[test]
fn an_extended_run_equals_a_longer_one() {
    for method in METHODS.into_iter().filter(|&method| method != Method::Spsa) {
        let mut tuner = run(pieces(method, 450, 1));
        tuner.extend(1000);
        assert_eq!(finish(tuner, |_, _| {}), run(pieces(method, 1000, 1)));
    }
}

#[test]
fn wrong_results_are_refused_and_change_nothing() {
    for method in METHODS {
        let mut tuner = Tuner::new(pieces(method, 100, 1));
        tuner.ask().and(tuner.ask()).unwrap();
        let before = tuner.clone();
        assert_eq!(tuner.tell(2, 2), Err(TellError::NotAsked { pair: 2 }));
        assert_eq!(tuner.tell(1, 2), Err(TellError::OutOfOrder { pair: 1, expected: 0 }));
        assert_eq!(tuner.tell(0, 5), Err(TellError::Score { score: 5 }));
        assert_eq!(tuner, before);
    }
}

#[test]
fn trials_are_whole_numbers_within_bounds() {
    for method in METHODS {
        finish(Tuner::new(pieces(method, 1000, 1)), |_, trial| {
            let is_playable = |value: &f64| value.fract() == 0.0 && (100.0..=1200.0).contains(value);
            assert!(trial.first.iter().chain(&trial.second).all(is_playable), "{trial:?}");
        });
    }
}

#[test]
fn classic_shows_only_the_mechanisms_that_are_switched_on() {
    for (opposition, history) in [(true, true), (true, false), (false, true), (false, false)] {
        let mut origins = HashSet::new();
        let tuner = finish(Tuner::new(pieces(Method::Classic { opposition, history }, 3000, 1)), |tuner, _| {
            origins.extend(tuner.population().iter().map(|member| member.origin.name()));
        });
        assert_eq!(origins.contains(Origin::Opposite.name()), opposition);
        assert_eq!(origins.contains(Origin::Injected.name()), history);
        assert_eq!(tuner.archive().iter().any(|archived| archived.games > 10), history);
    }
}

#[test]
fn classic_gains_among_hundreds_of_parameters() {
    let loss = |seed| {
        let engine = SimulatedEngine::new(Landscape::Bowl, 190, 100.0, seed);
        engine.tune(&mut Tuner::new(Config { parameters: engine.parameters(), ..pieces(CLASSIC, 10_000, seed) }))
    };
    let mean_loss = (0..6).map(loss).sum::<f64>() / 6.0;
    assert!(mean_loss < 75.0, "{mean_loss} of 100 Elo are still lost");
}

#[test]
fn a_continued_classic_keeps_its_centre() {
    let earlier = run(pieces(CLASSIC, 3000, 1));
    let continued = Tuner::continuing(pieces(CLASSIC, 100, 2), &earlier);
    for (new, old) in values(&finish(continued, |_, _| {})).into_iter().zip(values(&earlier)) {
        assert!((new - old).abs() < 20.0, "one generation has moved {old} to {new}");
    }
}

#[test]
fn spsa_follows_the_published_schedule() {
    let parameter = Parameter { start: 240.0, min: 100.0, max: 400.0, ..Default::default() };
    let config = Config { method: Method::Spsa, parameters: vec![parameter], pairs: 1000, window: 1, seed: 1 };
    let mut tuner = Tuner::new(config);
    let c = 15.0 * 1000f64.powf(0.101);
    let a = 0.002 * 15.0 * 15.0 * (1100.0f64 / 101.0).powf(0.602);

    let trial = tuner.ask().unwrap();
    let sign = (trial.first[0] - 240.0).signum();
    assert!((trial.first[0] - (240.0 + sign * c)).abs() < 1e-9);
    assert!((trial.second[0] - (240.0 - sign * c)).abs() < 1e-9);
    tuner.tell(0, 4).unwrap();
    assert!((values(&tuner)[0] - (240.0 + a / c * sign * 2.0)).abs() < 1e-9);
}

#[test]
fn any_method_continues_any_other() {
    for first in METHODS {
        let earlier = run(pieces(first, 2000, 1));
        for second in METHODS {
            let continued = Tuner::continuing(pieces(second, 1000, 2), &earlier);
            let moved = values(&continued).into_iter().zip(values(&earlier)).map(|(new, old)| (new - old).abs());
            assert!(moved.fold(0.0, f64::max) < 1.0, "{first:?}, then {second:?}");
            assert!(elo(&values(&finish(continued, |_, _| {}))) > elo(&[650.0; 4]) + 200.0);
        }
    }
}

fn named(mut config: Config, names: [&str; 4]) -> Config {
    for (parameter, name) in config.parameters.iter_mut().zip(names) {
        parameter.name = name.to_owned();
    }
    config
}

#[test]
fn a_run_that_has_not_ended_is_continued_by_the_names_of_its_parameters() {
    for first in METHODS {
        let mut halfway = None;
        let whole = Tuner::new(named(pieces(first, 4000, 1), ["knight", "bishop", "rook", "queen"]));
        finish(whole, |tuner, trial| {
            if trial.pair == 2010 {
                halfway = Some(tuner.clone());
            }
        });
        let earlier = halfway.unwrap();
        let [knight, _, rook, queen] = values(&earlier)[..] else { panic!("there are four parameters") };
        for second in METHODS {
            let config = named(pieces(second, 3000, 2), ["Queen", "archbishop", "knight", "rook"]);
            let mut continued = Tuner::continuing(config, &earlier);
            for (new, old) in values(&continued).into_iter().zip([queen, 650.0, knight, rook]) {
                assert!((new - old).abs() < 10.0, "{first:?}, then {second:?}: {new} for {old}");
            }
            let in_order = |x: &[f64]| vec![x[2], x[1], x[3], x[0]];
            let start = elo(&in_order(&values(&continued)));
            while let Some(Trial { pair, first, second }) = continued.ask() {
                continued
                    .tell(pair, play(&Trial { pair, first: in_order(&first), second: in_order(&second) }))
                    .unwrap();
            }
            assert!(elo(&in_order(&values(&continued))) > start + 80.0, "{first:?}, then {second:?}");
        }
    }
}

#[test]
fn a_run_with_no_name_in_common_takes_over_nothing() {
    for method in METHODS {
        let config = named(pieces(method, 500, 2), ["a", "b", "c", "d"]);
        assert_eq!(Tuner::continuing(config.clone(), &run(pieces(method, 500, 1))), Tuner::new(config));
    }
}

#[test]
fn a_checkpoint_of_format_1_is_read_and_continued_but_only_spsa_plays_on() {
    for method in METHODS {
        let earlier = run(pieces(method, 3000, 1));
        let mut stored = serde_json::to_value(&earlier).unwrap();
        stored["version"] = 1.into();
        let search = stored["search"][method.name()].as_object_mut().unwrap();
        search.retain(|key, _| key != "survey" && key != "centre");
        for axis in search.get_mut("axes").into_iter().flat_map(|axes| axes.as_array_mut().unwrap()) {
            axis.as_object_mut().unwrap().remove("guess").unwrap();
        }
        let mut read: Tuner = serde_json::from_value(stored).unwrap();

        let continued = finish(Tuner::continuing(pieces(method, 100, 2), &read), |_, _| {});
        assert!(elo(&values(&continued)) > elo(&values(&earlier)) - 10.0, "{method:?}");
        read.extend(4000);
        assert_eq!(read.ask().is_some(), method == Method::Spsa);
    }
}

#[test]
fn senseless_results_and_extreme_intervals_leave_every_number_finite() {
    let interval = |start, min, max, integer| Parameter { start, min, max, integer, ..Default::default() };
    let parameters = vec![
        interval(0.0, -1e15, 1e15, true),
        interval(0.0, 0.0, 1e-12, false),
        interval(1.0, 0.0, 1.0, true),
        Parameter { c_end: Some(1e-300), ..interval(0.0, -1e15, 1e15, false) },
    ];
    let referees: [fn(&Trial) -> u8; 4] =
        [|_| 0, |_| 2, |_| 4, |trial| if trial.first[0] > trial.second[0] { 4 } else { 0 }];
    for method in METHODS {
        for referee in referees {
            let mut tuner = Tuner::new(Config { parameters: parameters.clone(), ..pieces(method, 5000, 1) });
            while let Some(trial) = tuner.ask() {
                tuner.tell(trial.pair, referee(&trial)).unwrap();
            }
            assert_eq!(serde_json::from_str::<Tuner>(&serde_json::to_string(&tuner).unwrap()).unwrap(), tuner);
            assert!(tuner.lessons().iter().all(Lesson::is_sound), "{:?}", tuner.lessons());
            for (answer, parameter) in tuner.answer().iter().zip(&parameters) {
                assert_sound(answer, parameter);
                assert!(tuner.forecast(u64::MAX).is_none_or(f64::is_finite));
            }
        }
    }
}

#[test]
fn bad_parameters_are_refused_by_name() {
    let good = Parameter { name: "rook".into(), start: 1.0, min: 0.0, max: 2.0, ..Default::default() };
    for bad in [
        Parameter { start: f64::NAN, ..good.clone() },
        Parameter { start: 3.0, ..good.clone() },
        Parameter { min: 1.0, max: 1.0, ..good.clone() },
        Parameter { min: 0.5, max: 1.5, integer: true, ..good.clone() },
        Parameter { c_end: Some(0.0), ..good.clone() },
    ] {
        let config = Config { parameters: vec![good.clone(), bad], ..pieces(Method::Guided, 100, 1) };
        assert!(config.validate().unwrap_err().to_string().starts_with("parameter 2 (\"rook\")"));
    }
}

/// Adds a trial to `digest`, and scores it.
fn digest_and_score(digest: &mut u32, Trial { first, second, .. }: &Trial) -> u8 {
    for &value in first.iter().chain(second) {
        *digest = digest.wrapping_mul(31).wrapping_add(value as u32);
    }
    if (first[0] - 300.0).abs() < (second[0] - 300.0).abs() { 3 } else { 1 }
}

fn with_a_switch() -> Config {
    let mut config = pieces(Method::Guided, 1000, 1);
    config.parameters[3] = Parameter { start: 1.0, min: 0.0, max: 1.0, integer: true, ..Default::default() };
    config
}

fn sequel(mut config: Config) -> Config {
    config.seed = 2;
    config.parameters[0].max = 1500.0;
    config
}

/// Stored runs are replayed, so a change to what any method asks needs a new `VERSION`.
#[test]
fn this_version_always_asks_the_same_pairs() {
    let digest_of = |tuner: &mut Tuner| {
        let mut digest = 0;
        while let Some(trial) = tuner.ask() {
            tuner.tell(trial.pair, digest_and_score(&mut digest, &trial)).unwrap();
        }
        digest
    };
    // With many parameters, guided's frame is sized by other rules.
    let mut many = pieces(Method::Guided, 1000, 1);
    many.parameters = vec![many.parameters[0].clone(); 200];
    assert_eq!(VERSION, 3);
    for (config, digests) in [
        (pieces(Method::Guided, 1000, 1), [897_045_768, 2_362_104_394]),
        (pieces(CLASSIC, 1000, 1), [3_690_694_496, 3_006_912_507]),
        (pieces(Method::Spsa, 1000, 1), [311_993_320, 3_895_472_981]),
        (many, [2_728_617_495, 2_783_135_745]),
        (with_a_switch(), [844_999_994, 3_477_125_272]),
    ] {
        let mut tuner = Tuner::new(config.clone());
        assert_eq!(digest_of(&mut tuner), digests[0]);
        assert_eq!(digest_of(&mut Tuner::continuing(sequel(config), &tuner)), digests[1]);
    }
}

#[test]
fn this_version_always_asks_the_same_pairs_on_a_ladder() {
    let digest_of = |ladder: &mut Ladder| {
        let mut digest = 0;
        while let Some((trial, _)) = ladder.ask() {
            ladder.tell(trial.pair, digest_and_score(&mut digest, &trial)).unwrap();
        }
        digest
    };
    let mut ladder = Ladder::new(with_a_switch(), Ladder::RATIOS);
    assert_eq!(digest_of(&mut ladder), 2_322_217_573);
    assert_eq!(digest_of(&mut Ladder::continuing(sequel(with_a_switch()), Ladder::RATIOS, &ladder)), 2_037_121_398);
}
