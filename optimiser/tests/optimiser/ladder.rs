//! What the ladder promises, on engines whose truth is known.

use std::collections::{HashSet, VecDeque};

use opposition_optimiser::simulation::{Drift, Landscape, SimulatedEngine};
use opposition_optimiser::{Config, Ladder, Parameter, TellError, Trial, Tuner};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

use crate::support::{self, assert_sound};

const SEEDS: u64 = 12;

fn config(parameters: Vec<Parameter>, pairs: u64, seed: u64) -> Config {
    Config { window: 60, ..support::config(parameters, pairs, seed) }
}

fn percentages(count: usize, pairs: u64, seed: u64) -> Config {
    config(vec![Parameter { start: 50.0, min: 0.0, max: 100.0, ..Default::default() }; count], pairs, seed)
}

/// The best value of the first parameter is 70, and 8 less for each halving of the limit. The others' is 30.
fn first_drifts(values: &[f64], ratio: u32) -> f64 {
    let best = |i: usize| if i == 0 { 70.0 - 8.0 * f64::from(ratio).log2() } else { 30.0 };
    -values.iter().enumerate().map(|(i, value)| 0.04 * (value - best(i)).powi(2)).sum::<f64>()
}

/// Drives `ladder` as a coordinator does, and calls `after_tell` on the way.
fn drive(mut ladder: Ladder, elo: impl Fn(&[f64], u32) -> f64, mut after_tell: impl FnMut(&mut Ladder)) -> Ladder {
    let ratios = ladder.ratios();
    let mut in_flight = VecDeque::new();
    loop {
        in_flight.extend(std::iter::from_fn(|| ladder.ask()));
        assert!(in_flight.len() as u64 <= ladder.config().window);
        assert_eq!(in_flight.is_empty(), ladder.is_finished());
        let Some((trial, rung)) = in_flight.pop_front() else { return ladder };
        let edge = elo(&trial.first, ratios[rung]) - elo(&trial.second, ratios[rung]);
        let expected = 1.0 / (1.0 + libm::pow(10.0, -edge / 400.0));
        let mut dice = Pcg64Mcg::seed_from_u64(ladder.config().seed << 32 | trial.pair);
        ladder.tell(trial.pair, (0..4).map(|_| u8::from(dice.random_bool(expected))).sum()).unwrap();
        after_tell(&mut ladder);
    }
}

fn run(config: Config, ratios: &[u32]) -> Ladder {
    drive(Ladder::new(config, ratios), first_drifts, |_| {})
}

fn engines() -> impl Iterator<Item = (SimulatedEngine, u64)> {
    (0..SEEDS).map(|seed| (SimulatedEngine::new(Landscape::Bowl, 20, 60.0, seed), seed))
}

fn guided_loss(pairs: u64) -> f64 {
    let loss =
        |(engine, seed): (SimulatedEngine, u64)| engine.tune(&mut Tuner::new(config(engine.parameters(), pairs, seed)));
    engines().map(loss).sum::<f64>() / SEEDS as f64
}

/// The mean loss, and the mean share of the cost that went to the target.
fn ladder_loss(pairs: u64, drift: Drift) -> (f64, f64) {
    let mut loss = 0.0;
    let mut target_pairs = 0;
    for (engine, seed) in engines() {
        let mut ladder = Ladder::new(config(engine.parameters(), pairs, seed), Ladder::RATIOS);
        loss += engine.climb(&mut ladder, drift);
        target_pairs += ladder.rung_pairs()[0];
    }
    (loss / SEEDS as f64, target_pairs as f64 / (SEEDS * pairs) as f64)
}

#[test]
fn cheap_games_that_carry_over_are_worth_twice_the_budget() {
    let (loss, target_share) = ladder_loss(1000, Drift::None);
    assert!(loss < guided_loss(2000) && target_share < 0.7, "{loss}, {target_share}");
}

#[test]
fn cheap_games_that_mislead_are_given_up() {
    let (loss, target_share) = ladder_loss(1000, Drift::Against);
    assert!(loss < guided_loss(500) && target_share > 0.8, "{loss}, {target_share}");
}

#[test]
fn cheap_games_that_pull_too_far_still_pay() {
    let lead = |seed| {
        let engine = SimulatedEngine::new(Landscape::Bowl, 40, 70.0, seed);
        let config = config(engine.parameters(), 2000, seed);
        engine.tune(&mut Tuner::new(config.clone()))
            - engine.climb(&mut Ladder::new(config, Ladder::RATIOS), Drift::Further)
    };
    let lead = (0..SEEDS).map(lead).sum::<f64>() / SEEDS as f64;
    assert!(lead > 0.0, "{lead}");
}

#[test]
fn the_target_holds_back_from_a_plateau_that_cheap_games_lead_onto() {
    // Six parameters loosen one pruning, until it is off. Short searches want it off, and the target only loosened.
    let looseness = |values: &[f64]| values[..6].iter().map(|value| value - 50.0).sum::<f64>() / 70.0;
    let elo = |values: &[f64], ratio: u32| {
        let steps = looseness(values);
        let spared = if steps > 0.0 { 1.0 - (-steps).exp() } else { steps };
        let best = 0.6 + 0.25 * f64::from(ratio).log2();
        let others: f64 = values[6..].iter().map(|value| 0.01 * (value - 40.0).powi(2)).sum();
        -100.0 * (spared - best).powi(2) - others
    };
    let reached = |seed| {
        let answer = drive(Ladder::new(percentages(40, 2000, seed), Ladder::RATIOS), elo, |_| {}).answer();
        looseness(&answer.iter().map(|answer| answer.value).collect::<Vec<_>>())
    };
    // The best is 0.9. A ladder that takes the cheaper rung's move at its word ends near 3.
    let mean = (0..SEEDS).map(reached).sum::<f64>() / SEEDS as f64;
    assert!((0.7..2.4).contains(&mean), "{mean}");
}

#[test]
fn a_parameter_that_is_idle_on_the_cheap_rungs_is_tuned_at_the_target() {
    let elo = |values: &[f64], ratio| {
        let first = if ratio == 1 { values[0] } else { 0.0 };
        first_drifts(&[first, values[1], values[2], values[3]], 1)
    };
    for seed in 0..4 {
        let answer = drive(Ladder::new(percentages(4, 2000, seed), Ladder::RATIOS), elo, |_| {}).answer()[0];
        assert!((answer.value - 70.0).abs() < 10.0 && answer.note.is_none(), "{answer:?}");
    }
}

#[test]
fn a_drift_is_reported_with_its_size_and_only_where_there_is_one() {
    for seed in 0..4 {
        let drifts = run(percentages(8, 4000, seed), Ladder::RATIOS).drifts();
        assert!(drifts[0].is_some_and(|rise| (4.0..12.0).contains(&rise)), "{drifts:?}");
        assert_eq!(drifts[1..], [None; 7]);
    }
}

#[test]
fn any_rungs_and_any_window_spend_the_budget_exactly() {
    let mut random = Pcg64Mcg::seed_from_u64(1);
    for ratios in [&[1][..], &[1, 4], &[1, 3, 7], Ladder::RATIOS] {
        for window in [1, 26, 5000] {
            let pairs: u64 = random.random_range(1..300);
            let mut spent = 0;
            let ladder =
                drive(Ladder::new(Config { window, ..percentages(2, pairs, 1) }, ratios), first_drifts, |ladder| {
                    assert!((spent..=spent + 1).contains(&ladder.spent()));
                    spent = ladder.spent();
                });
            let costs =
                ladder.rung_pairs().into_iter().zip(ratios).map(|(pairs, &ratio)| pairs as f64 / f64::from(ratio));
            assert_eq!((spent, costs.sum::<f64>()), (pairs.next_multiple_of(25), spent as f64));
            assert_eq!(ladder.rung_pairs().iter().sum::<u64>(), ladder.told());
        }
    }
}

#[test]
fn a_checkpoint_resumes_exactly() {
    let reread = |ladder: &mut Ladder| {
        if ladder.told().is_multiple_of(37) {
            *ladder = serde_json::from_str(&serde_json::to_string(ladder).unwrap()).unwrap();
        }
    };
    let resumed = drive(Ladder::new(percentages(3, 400, 1), Ladder::RATIOS), first_drifts, reread);
    assert_eq!(resumed, run(percentages(3, 400, 1), Ladder::RATIOS));

    let mut checkpoint = serde_json::to_value(&resumed).unwrap();
    checkpoint["version"] = 3.into();
    assert!(serde_json::from_value::<Ladder>(checkpoint).unwrap_err().to_string().contains("format 3"));
}

#[test]
fn an_extended_run_equals_a_longer_one() {
    let mut ladder = run(percentages(3, 200, 1), Ladder::RATIOS);
    ladder.extend(490);
    assert_eq!(drive(ladder, first_drifts, |_| {}), run(percentages(3, 500, 1), Ladder::RATIOS));
}

#[test]
fn wrong_results_are_refused_and_change_nothing() {
    let mut ladder = Ladder::new(percentages(3, 100, 1), Ladder::RATIOS);
    assert_eq!(ladder.tell(0, 2), Err(TellError::NotAsked { pair: 0 }));
    while ladder.ask().is_some() {}
    let before = ladder.clone();
    assert_eq!(ladder.tell(1, 2), Err(TellError::OutOfOrder { pair: 1, expected: 0 }));
    assert_eq!(ladder.tell(0, 5), Err(TellError::Score { score: 5 }));
    assert_eq!(ladder, before);
    assert!(ladder.answer().iter().all(|answer| answer.value == 50.0));
}

#[test]
fn a_continued_run_knows_the_earlier_games_on_other_rungs_and_in_a_wider_interval() {
    let earlier = run(percentages(3, 2000, 1), &[1, 4]);
    let mut wider = percentages(3, 500, 2);
    wider.parameters[1].max = 200.0;
    let continued = Ladder::continuing(wider.clone(), Ladder::RATIOS, &earlier);
    let fresh = Ladder::new(wider, Ladder::RATIOS).answer();
    for ((now, before), fresh) in continued.answer().iter().zip(earlier.answer()).zip(fresh) {
        assert!((now.value - before.value).abs() < 1.5 * before.uncertainty.unwrap(), "{now:?} after {before:?}");
        assert!(now.uncertainty.unwrap() < fresh.uncertainty.unwrap() / 3.0, "{now:?}");
    }
    assert_eq!(continued.spent(), 0);
    assert!((drive(continued, first_drifts, |_| {}).answer()[0].value - 70.0).abs() < 8.0);
}

#[test]
fn a_continued_run_matches_parameters_by_name() {
    let named = |mut config: Config, names: &[&str]| {
        for (parameter, &name) in config.parameters.iter_mut().zip(names) {
            parameter.name = name.to_owned();
        }
        config
    };
    let earlier = run(named(percentages(3, 3000, 1), &["drifts", "gone", "kept"]), Ladder::RATIOS);
    let config = named(percentages(4, 3000, 2), &["drifts", "kept", "new", "newer"]);
    let continued = Ladder::continuing(config, Ladder::RATIOS, &earlier);

    let (before, now) = (earlier.answer()[2], continued.answer());
    assert!((now[1].value - before.value).abs() < 1.5 * before.uncertainty.unwrap(), "{now:?} after {before:?}");
    assert!(now[1].uncertainty.unwrap() < now[2].uncertainty.unwrap() / 3.0, "{now:?}");
    assert_eq!(now[2].value, 50.0);
    for (found, best) in drive(continued, first_drifts, |_| {}).answer().iter().zip([70.0, 30.0, 30.0, 30.0]) {
        assert!((found.value - best).abs() < 8.0, "{found:?}");
    }
}

#[test]
fn individuals_name_their_rung_and_no_two_rungs_share_a_number() {
    let mut seen = HashSet::new();
    let mut pairs_before = vec![0; 3];
    let ladder = drive(Ladder::new(percentages(3, 300, 1), Ladder::RATIOS), first_drifts, |ladder| {
        if ladder.is_at_generation_end() {
            for (member, rung) in ladder.population() {
                assert_eq!(ladder.rung_pairs()[rung], pairs_before[rung] + 25);
                seen.insert((member.individual, rung));
            }
            pairs_before = ladder.rung_pairs();
        }
    });
    assert_eq!(seen.iter().map(|(individual, _)| individual).collect::<HashSet<_>>().len(), seen.len());
    assert_eq!(ladder.archive().iter().map(|(_, rung)| *rung).collect::<HashSet<_>>().len(), 3);
    assert!(ladder.archive().iter().all(|(archived, rung)| seen.contains(&(archived.individual, *rung))));
}

#[test]
fn the_forecast_is_near_what_more_games_bring() {
    let mut forecast = 0.0;
    let mut gained = 0.0;
    for seed in 0..SEEDS {
        let engine = SimulatedEngine::new(Landscape::Bowl, 40, 100.0, seed);
        let mut ladder = Ladder::new(config(engine.parameters(), 500, seed), Ladder::RATIOS);
        assert_eq!(ladder.forecast(1500), None);
        let loss = engine.climb(&mut ladder, Drift::All);
        forecast += ladder.forecast(1500).unwrap();
        ladder.extend(2000);
        gained += loss - engine.climb(&mut ladder, Drift::All);
    }
    assert!((0.5..2.0).contains(&(forecast / gained)), "{forecast} against {gained}");
}

#[test]
fn senseless_results_and_extreme_intervals_leave_every_number_finite() {
    let interval = |start, min, max, integer| Parameter { start, min, max, integer, ..Default::default() };
    let parameters =
        [interval(0.0, -1e15, 1e15, true), interval(0.0, 0.0, 1e-12, false), interval(1.0, 0.0, 1.0, true)];
    let referees: [fn(&Trial, usize) -> u8; 5] = [
        |_, _| 0,
        |_, _| 2,
        |_, _| 4,
        |trial, _| if trial.first[0] > trial.second[0] { 4 } else { 0 },
        |trial, rung| if (trial.first[0] > trial.second[0]) == (rung == 0) { 4 } else { 0 },
    ];
    for referee in referees {
        let mut ladder = Ladder::new(config(parameters.to_vec(), 3000, 1), Ladder::RATIOS);
        while let Some((trial, rung)) = ladder.ask() {
            ladder.tell(trial.pair, referee(&trial, rung)).unwrap();
        }
        assert_eq!(serde_json::from_str::<Ladder>(&serde_json::to_string(&ladder).unwrap()).unwrap(), ladder);
        for ((answer, drift), parameter) in ladder.answer().iter().zip(ladder.drifts()).zip(&parameters) {
            assert_sound(answer, parameter);
            assert!([drift, ladder.forecast(u64::MAX)].into_iter().flatten().all(f64::is_finite));
        }
    }
}

#[test]
fn a_window_for_a_thousand_cores_keeps_the_checkpoint_small() {
    let engine = SimulatedEngine::new(Landscape::Bowl, 200, 100.0, 1);
    let mut ladder = Ladder::new(Config { window: 4000, ..config(engine.parameters(), 5000, 1) }, Ladder::RATIOS);
    assert!(engine.climb(&mut ladder, Drift::None) < 60.0);
    assert!(serde_json::to_string(&ladder).unwrap().len() < 1_500_000);
}
