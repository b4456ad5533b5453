//! What `guided` promises beyond the other methods, on engines whose truth is known.

use std::collections::HashSet;

use opposition_optimiser::simulation::{Landscape, SimulatedEngine};
use opposition_optimiser::{Answer, Config, Method, Note, Parameter, Tuner};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

use crate::support::{config, real};

fn finish(mut tuner: Tuner, elo: impl Fn(&[f64]) -> f64) -> Tuner {
    let mut dice = Pcg64Mcg::seed_from_u64(tuner.config().seed);
    while let Some(trial) = tuner.ask() {
        let expected = 1.0 / (1.0 + 10f64.powf((elo(&trial.second) - elo(&trial.first)) / 400.0));
        tuner.tell(trial.pair, (0..4).map(|_| u8::from(dice.random_bool(expected))).sum()).unwrap();
    }
    tuner
}

/// The mean loss over a few engines.
fn mean_loss(landscape: Landscape, start_loss: f64, method: Method, pairs: u64) -> f64 {
    let loss = |seed| {
        let engine = SimulatedEngine::new(landscape, 20, start_loss, seed);
        engine.tune(&mut Tuner::new(Config { method, ..config(engine.parameters(), pairs, seed) }))
    };
    (0..6).map(loss).sum::<f64>() / 6.0
}

#[test]
fn it_beats_default_spsa_on_every_landscape() {
    for landscape in Landscape::ALL {
        let [guided, spsa] = [Method::Guided, Method::Spsa].map(|method| mean_loss(landscape, 100.0, method, 3000));
        assert!(guided < spsa && guided < 30.0, "{landscape:?}: {guided} against {spsa}");
    }
}

#[test]
fn good_values_are_not_spoilt() {
    assert!(mean_loss(Landscape::Bowl, 1.0, Method::Guided, 3000) < 3.0);
}

#[test]
fn a_best_value_outside_the_interval_is_noted() {
    let elo = |x: &[f64]| -100.0 * ((x[0] - 1.4).powi(2) + (x[1] + 0.4).powi(2) + (x[2] - 0.3).powi(2));
    let answer = finish(Tuner::new(config(vec![real(0.5, 0.0, 1.0); 3], 30_000, 1)), elo).answer();
    let notes: Vec<_> = answer.iter().map(|answer| answer.note).collect();
    assert_eq!(notes, [Some(Note::AboveInterval), Some(Note::BelowInterval), None]);
    assert_eq!((answer[0].value, answer[1].value), (1.0, 0.0));
    assert!((25.0..75.0).contains(&answer[2].importance.unwrap()), "49 Elo are at stake: {answer:?}");
}

#[test]
fn the_best_value_is_usually_within_two_uncertainties() {
    let best = [0.2, 0.35, 0.5, 0.6, 0.7];
    let elo = |x: &[f64]| -x.iter().zip(best).map(|(x, best)| 300.0 * (x - best).powi(2)).sum::<f64>();
    let mut errors = Vec::new();
    for seed in 0..20 {
        let answer = finish(Tuner::new(config(vec![real(0.4, 0.0, 1.0); 5], 2000, seed)), elo).answer();
        // These hills are exact parabolas, so the factor of 1.5 for real games is taken out.
        let error = |(found, best): (&Answer, f64)| (found.value - best) / (found.uncertainty.unwrap() / 1.5);
        errors.extend(answer.iter().zip(best).map(error));
    }
    let within = |limit: f64| errors.iter().filter(|error| error.abs() < limit).count();
    assert!(within(2.0) >= 85 && within(0.5) <= 60, "{} and {} of 100", within(2.0), within(0.5));
}

#[test]
fn tiny_integer_ranges_are_explored_from_their_ends() {
    let whole = |start, max| Parameter { integer: true, ..real(start, 0.0, max) };
    let elo = |x: &[f64]| 30.0 * x[0] - 30.0 * x[1] - 20.0 * (x[2] - 1.0).powi(2) - 20.0 * (x[3] - 3.0).powi(2);
    for seed in 0..5 {
        let parameters = vec![whole(0.0, 1.0), whole(1.0, 1.0), whole(2.0, 2.0), whole(0.0, 4.0)];
        let answer = finish(Tuner::new(config(parameters, 4000, seed)), elo).answer();
        assert_eq!(answer.iter().map(|answer| answer.value.round()).collect::<Vec<_>>(), [1.0, 0.0, 1.0, 3.0]);
    }
}

#[test]
fn a_continued_run_knows_the_earlier_games_in_a_wider_interval() {
    let elo = |x: &[f64]| -0.02 * ((x[0] - 130.0).powi(2) + (x[1] - 30.0).powi(2));
    let earlier = finish(Tuner::new(config(vec![real(50.0, 0.0, 100.0); 2], 3000, 1)), elo);
    let wider = config(vec![real(50.0, 0.0, 200.0); 2], 2000, 2);

    let continued = Tuner::continuing(wider.clone(), &earlier);
    let (before, fresh) = (continued.answer()[1], Tuner::new(wider).answer()[1]);
    assert!((before.value - earlier.answer()[1].value).abs() < 2.0, "{before:?}");
    assert!(before.uncertainty.unwrap() < fresh.uncertainty.unwrap() / 4.0, "{before:?}");
    assert!((finish(continued, elo).answer()[0].value - 130.0).abs() < 10.0);
}

#[test]
fn a_continued_run_knows_the_games_of_the_parameters_that_it_keeps() {
    let named = |names: [&str; 2]| names.map(|name| Parameter { name: name.into(), ..real(50.0, 0.0, 100.0) }).into();
    let elo = |x: &[f64]| -0.02 * ((x[0] - 80.0).powi(2) + (x[1] - 30.0).powi(2));
    let earlier = finish(Tuner::new(config(named(["gone", "kept"]), 3000, 1)), elo);

    let answer = Tuner::continuing(config(named(["kept", "new"]), 100, 2), &earlier).answer();
    let (kept, new) = (answer[0], answer[1]);
    assert!((kept.value - earlier.answer()[1].value).abs() < 2.0, "{kept:?}");
    assert_eq!(new.value, 50.0);
    let before = earlier.answer()[1].uncertainty.unwrap();
    assert!((0.8..1.25).contains(&(kept.uncertainty.unwrap() / before)), "{kept:?} after {before}");
    assert!(new.uncertainty.unwrap() > 2.0 * before, "{new:?}");
}

#[test]
fn opposites_and_injections_are_visible() {
    let engine = SimulatedEngine::new(Landscape::Bowl, 10, 100.0, 1);
    let mut tuner = Tuner::new(config(engine.parameters(), 0, 1));
    let mut origins = HashSet::new();
    for generation in 1..=20 {
        tuner.extend(generation * Method::Guided.step());
        engine.tune(&mut tuner);
        let population = tuner.population();
        assert_eq!(population.iter().map(|member| member.individual).collect::<HashSet<_>>().len(), population.len());
        origins.extend(population.iter().map(|member| member.origin.name()));
    }
    assert_eq!(origins, HashSet::from(["random", "trial", "opposite", "injected"]));
    assert!(!tuner.archive().is_empty());
}

#[test]
fn a_window_for_a_thousand_cores_keeps_the_checkpoint_small() {
    let engine = SimulatedEngine::new(Landscape::Bowl, 200, 100.0, 1);
    let mut tuner = Tuner::new(Config { window: 4000, ..config(engine.parameters(), 10_000, 1) });
    assert!(engine.tune(&mut tuner) < 70.0);
    assert!(serde_json::to_string(&tuner).unwrap().len() < 1_000_000);
}

#[test]
fn the_forecast_is_near_what_more_games_bring() {
    let (mut forecast, mut gained) = (0.0, 0.0);
    for seed in 0..12 {
        let engine = SimulatedEngine::new(Landscape::Bowl, 40, 100.0, seed);
        let mut tuner = Tuner::new(config(engine.parameters(), 2000, seed));
        assert_eq!(tuner.forecast(4000), None);
        let loss = engine.tune(&mut tuner);
        forecast += tuner.forecast(4000).unwrap();
        tuner.extend(6000);
        gained += loss - engine.tune(&mut tuner);
    }
    assert!((0.66..1.5).contains(&(forecast / gained)), "{forecast} against {gained}");
}

/// Where equal players do not make the same moves, this takes many games.
#[test]
fn most_idle_parameters_are_found_and_no_weighty_one_is_called_idle() {
    let elo = |x: &[f64]| -x[..3].iter().map(|x| 300.0 * (x - 0.3).powi(2)).sum::<f64>();
    let mut found = 0;
    for seed in 0..10 {
        let answer = finish(Tuner::new(config(vec![real(0.5, 0.0, 1.0); 6], 100_000, seed)), elo).answer();
        let is_idle = |answer: &&Answer| answer.note == Some(Note::DoesNotMatter);
        assert_eq!(answer[..3].iter().find(is_idle), None);
        found += answer[3..].iter().filter(is_idle).count();
        assert_eq!(answer.iter().filter(is_idle).find(|answer| answer.value != 0.5), None);
    }
    assert!(found > 15, "{found} of 30");
}
