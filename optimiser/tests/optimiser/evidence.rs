//! That `guided` says no more than its games show, on engines whose truth is known.

use opposition_optimiser::{Answer, Note, Parameter, Scale, Space, Tuner};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

use crate::support::{config, real};

fn whole(start: f64, max: f64) -> Parameter {
    Parameter { integer: true, ..real(start, 0.0, max) }
}

/// Equal players make the same moves, as real engines do under a node limit.
fn finish(mut tuner: Tuner, elo: impl Fn(&[f64]) -> f64) -> Tuner {
    let mut dice = Pcg64Mcg::seed_from_u64(tuner.config().seed);
    while let Some(trial) = tuner.ask() {
        let edge = elo(&trial.first) - elo(&trial.second);
        let expected = 1.0 / (1.0 + libm::pow(10.0, -edge / 400.0));
        let score = if edge == 0.0 { 2 } else { (0..4).map(|_| u8::from(dice.random_bool(expected))).sum() };
        tuner.tell(trial.pair, score).unwrap();
    }
    tuner
}

fn tune(parameters: &[Parameter], scales: &[Scale], pairs: u64, seed: u64, elo: impl Fn(&[f64]) -> f64) -> Vec<Answer> {
    let space = Space::new(parameters, scales);
    let tuner = Tuner::new(config(space.coordinates(), pairs, seed));
    space.answers(&finish(tuner, |point| elo(&space.values(point))).answer())
}

fn values(answers: &[Answer]) -> Vec<f64> {
    answers.iter().map(|answer| answer.value).collect()
}

#[test]
fn idle_parameters_keep_their_start_at_little_cost() {
    let elo = |x: &[f64]| -(0..15).map(|i| 200.0 * (x[i] - 0.2 - 0.04 * i as f64).powi(2)).sum::<f64>();
    let parameters = vec![real(0.5, 0.0, 1.0); 30];
    let mut mean_loss = 0.0;
    for seed in 0..8 {
        let answers = tune(&parameters, &[], 5000, seed, elo);
        let is_left_alone = |answer: &&Answer| answer.value == 0.5 && answer.note == Some(Note::DoesNotMatter);
        assert!(answers[15..].iter().filter(is_left_alone).count() >= 14, "seed {seed}: {answers:?}");
        assert_eq!(answers[..15].iter().find(|answer| answer.note == Some(Note::DoesNotMatter)), None);
        mean_loss -= elo(&values(&answers)) / 8.0;
    }
    assert!(mean_loss < 3.0, "{mean_loss}");
}

#[test]
fn an_importance_holds_where_the_hill_is_no_parabola() {
    // A plateau with a far cliff, a narrow well, a term that is worth next to nothing, and an idle one.
    let elo = |x: &[f64]| -1200.0 * (0.25 - x[0]).max(0.0) - (3000.0 * (x[1] - 0.5).powi(2)).min(150.0) + 0.5 * x[2];
    let parameters = [real(0.6, 0.0, 1.0), real(0.45, 0.0, 1.0), whole(0.0, 1.0), real(0.5, 0.0, 1.0)];
    for seed in 0..8 {
        let importances: Vec<_> = tune(&parameters, &[], 3000, seed, elo).iter().map(|a| a.importance).collect();
        for (importance, truth) in importances.iter().zip([150.0..600.0, 75.0..300.0, 0.0..20.0, 0.0..20.0]) {
            assert!(importance.is_some_and(|elo| truth.contains(&elo)), "seed {seed}: {importances:?}");
        }
    }
}

/// Prints the figures of the manual.
#[test]
fn nine_importances_in_ten_lie_within_their_error_and_none_tends_to_be_too_high() {
    for (count, largest, pairs) in [(5, 400.0, 2000), (5, 60.0, 2000), (4, 600.0, 750), (20, 200.0, 4000)] {
        let mut found = Vec::new();
        for seed in 0..200 / count {
            // Lopsided hills, each of which loses its stake at the upper end, and less at the lower.
            let mut random = Pcg64Mcg::seed_from_u64(!seed);
            let hills: Vec<(f64, f64)> = (0..count)
                .map(|_| (random.random_range(0.35..0.5), largest * random.random::<f64>().powi(2)))
                .collect();
            let loss =
                |(x, &(best, stake)): (&f64, &(f64, f64))| stake * libm::pow(((x - best) / (1.0 - best)).abs(), 1.6);
            let elo = |x: &[f64]| -x.iter().zip(&hills).map(loss).sum::<f64>();
            let answers = tune(&vec![real(0.5, 0.0, 1.0); hills.len()], &[], pairs, seed, elo);
            let figures = |(answer, &(_, stake)): (&Answer, &(f64, f64))| {
                Some((answer.importance?, answer.importance_error?, stake))
            };
            found.extend(answers.iter().zip(&hills).filter_map(figures));
        }
        let within = found.iter().filter(|(shown, error, truth)| (shown - truth).abs() <= *error).count();
        let [shown, error, truth] = found
            .iter()
            .fold([0.0; 3], |sums, each| [sums[0] + each.0, sums[1] + each.1, sums[2] + each.2])
            .map(|sum| sum / found.len() as f64);
        let text =
            format!("{within} of {} within their error; {shown:.0} ± {error:.0} for a true {truth:.0}", found.len());
        println!("{count} parameters of up to {largest} Elo, {} games: {text}", 2 * pairs);
        assert!(found.len() >= 50 && 10 * within >= 9 * found.len() && shown < 1.05 * truth, "{text}");
    }
}

#[test]
fn a_large_importance_is_known_from_a_dozen_pairs() {
    let elo = |x: &[f64]| -x.iter().map(|x| 1000.0 * (x - 0.45).powi(2)).sum::<f64>();
    let answers = (0..10).flat_map(|seed| tune(&vec![real(0.5, 0.0, 1.0); 4], &[], 1000, seed, elo));
    let is_right = |answer: &Answer| answer.importance.is_some_and(|elo| (150.0..600.0).contains(&elo));
    let right = answers.filter(is_right).count();
    assert!(right >= 34, "{right} of 40");
}

#[test]
fn an_importance_that_too_few_games_have_measured_is_absent() {
    let elo = |x: &[f64]| -x.iter().map(|x| 100.0 * (x - 0.4).powi(2)).sum::<f64>();
    assert!(tune(&vec![real(0.5, 0.0, 1.0); 20], &[], 500, 1, elo).iter().all(|answer| answer.importance.is_none()));
}

#[test]
fn ten_switches_are_set_right_though_two_help_only_together() {
    let worths = [30.0, -30.0, 20.0, -20.0, 15.0, -15.0, 60.0, -100.0, -40.0, -15.0];
    let elo = |x: &[f64]| x.iter().zip(worths).map(|(x, worth)| x * worth).sum::<f64>() + 85.0 * x[8] * x[9];
    for seed in 0..8 {
        let answers = tune(&vec![whole(0.0, 1.0); 10], &[Scale::Choice; 10], 5000, seed, elo);
        assert_eq!(values(&answers), [1.0, 0.0, 1.0, 0.0, 1.0, 0.0, 1.0, 0.0, 1.0, 1.0], "seed {seed}");
    }
}

#[test]
fn the_best_choice_is_found_whatever_its_neighbours() {
    let worths = [0.0, -60.0, 40.0, -80.0, 10.0];
    for start in 0..5 {
        let answers = tune(&[whole(start.into(), 4.0)], &[Scale::Choice], 4000, 1, |x| worths[x[0] as usize]);
        assert_eq!(values(&answers), [2.0], "from {start}");
    }
}

#[test]
fn every_choice_can_be_a_start() {
    for count in 2..=32 {
        for start in 0..count {
            let space = Space::new(&[whole(start.into(), (count - 1).into())], &[Scale::Choice]);
            let starts: Vec<f64> = space.coordinates().iter().map(|coordinate| coordinate.start).collect();
            assert_eq!(space.values(&starts), [f64::from(start)]);
        }
    }
}

#[test]
fn a_value_is_found_three_decades_from_its_start() {
    let elo = |x: &[f64]| -40.0 * (x[0] / 0.01).log10().powi(2);
    let answers = tune(&[real(10.0, 0.0001, 100.0), real(0.3, 0.001, 7.0)], &[Scale::Log; 2], 2000, 1, elo);
    assert!((0.007..0.014).contains(&answers[0].value), "{answers:?}");
    assert!(answers[0].uncertainty.unwrap() < 0.003, "{answers:?}");
    assert_eq!(answers[1].value, 0.3);
}

#[test]
fn a_run_with_a_switch_resumes_and_extends_exactly() {
    let start = |pairs| Tuner::new(config(vec![real(0.5, 0.0, 1.0), whole(1.0, 1.0)], pairs, 3));
    let play = |mut tuner: Tuner| {
        while let Some(trial) = tuner.ask() {
            let is_nearer = (trial.first[0] - 0.3).abs() < (trial.second[0] - 0.3).abs();
            tuner.tell(trial.pair, (trial.pair % 3) as u8 + 2 * u8::from(is_nearer)).unwrap();
        }
        tuner
    };
    let checkpoint = serde_json::to_value(play(start(400))).unwrap();
    assert_eq!(checkpoint["version"], 3);
    let mut resumed: Tuner = serde_json::from_value(checkpoint).unwrap();
    resumed.extend(800);
    assert_eq!(play(resumed), play(start(800)));
}
