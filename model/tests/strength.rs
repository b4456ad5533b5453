//! The interval that sentences and pages give holds the truth as often as it says, although an SPRT picks its own end.

use opposition_model::stats::{Model, Pentanomial, Sprt, Strength};
use rand::SeedableRng;
use rand::distr::Distribution;
use rand::distr::weighted::WeightedIndex;
use rand_pcg::Pcg64;

const TESTS: u32 = 2000;
/// The shares of the five outcomes of a pair between equal engines.
const LEVEL: [f64; 5] = [0.03, 0.23, 0.48, 0.23, 0.03];

/// The shares of a player that is this much stronger.
fn shares_at(elo: f64) -> [f64; 5] {
    let lead = |outcome: usize| outcome as f64 / 4.0 - 0.5;
    let variance: f64 = (0..5).map(|outcome| LEVEL[outcome] * lead(outcome).powi(2)).sum();
    let mean_lead = 1.0 / (1.0 + 10_f64.powf(-elo / 400.0)) - 0.5;
    std::array::from_fn(|outcome| LEVEL[outcome] * (1.0 + lead(outcome) * mean_lead / variance))
}

/// Shares of the simulated tests.
#[derive(Debug)]
struct Rates {
    holding_the_truth: f64,
    too_high: f64,
    plainly_too_high: f64,
}

fn simulate(sprt: &Sprt, most_pairs: u64, true_elo: f64) -> Rates {
    let (mut random, outcomes) = (Pcg64::seed_from_u64(true_elo.to_bits()), WeightedIndex::new(shares_at(true_elo)));
    let outcomes = outcomes.unwrap();
    let play = |_| {
        let mut results = Pentanomial::default();
        while results.pairs() < most_pairs && !sprt.verdict(&results).is_decided() {
            results.add(outcomes.sample(&mut random) as u8);
        }
        (Strength::of(&results, Some(sprt)), results.estimate().elo)
    };
    let tests: Vec<(Strength, f64)> = (0..TESTS).map(play).collect();
    let share = |holds: &dyn Fn(&(Strength, f64)) -> bool| {
        tests.iter().filter(|test| holds(test)).count() as f64 / f64::from(TESTS)
    };
    let rates = Rates {
        holding_the_truth: share(&|(strength, _)| (strength.low..=strength.high).contains(&true_elo)),
        too_high: share(&|(strength, _)| strength.elo > true_elo),
        plainly_too_high: share(&|(_, plain_elo)| *plain_elo > true_elo),
    };
    println!("{sprt:?} at {true_elo} Elo: {rates:?}");
    assert!((0.93..=0.97).contains(&rates.holding_the_truth), "{rates:?} at {true_elo} Elo");
    assert!((0.45..=0.55).contains(&rates.too_high), "{rates:?} at {true_elo} Elo");
    rates
}

/// 50 normalised Elo are about 30 Elo here, so the truth is at either bound and halfway between them.
#[test]
fn the_interval_of_a_stopped_sprt_holds_the_truth_95_times_in_100_and_its_estimate_leans_neither_way() {
    let sprt = Sprt::new(0.0, 50.0, Model::Normalised).unwrap();
    let [at_null, _, at_alternative] = [0.0, 15.0, 30.0].map(|elo| simulate(&sprt, u64::MAX, elo));
    assert!(at_null.plainly_too_high < 0.45 && at_alternative.plainly_too_high > 0.55, "the plain Elo leans outwards");
}

#[test]
fn so_does_that_of_a_logistic_sprt_whose_games_may_run_out() {
    let sprt = Sprt::new(-20.0, 10.0, Model::Logistic).unwrap();
    for elo in [-40.0, -5.0, 10.0] {
        simulate(&sprt, 150, elo);
    }
}

#[test]
fn without_an_sprt_the_ends_are_those_of_the_plain_interval() {
    let results = Pentanomial([60, 480, 1000, 580, 80]);
    let (strength, plain) = (Strength::of(&results, None), results.estimate());
    assert_eq!((strength.elo, strength.nelo, strength.los), (plain.elo, plain.nelo, plain.los));
    assert!((strength.high - strength.low - 2.0 * plain.elo_error).abs() < 1e-9);
}

#[test]
fn the_likelihood_of_superiority_agrees_with_the_interval() {
    let sprt = Sprt::new(0.0, 5.0, Model::Normalised).unwrap();
    let strengths = (400..700).map(|won| Strength::of(&Pentanomial([60, 540, 1000, won, 60]), Some(&sprt)));
    for Strength { elo, low, high, los, .. } in strengths {
        assert_eq!([low > 0.0, elo > 0.0, high > 0.0], [los > 0.975, los > 0.5, los > 0.025], "{elo} with {los}");
    }
}
