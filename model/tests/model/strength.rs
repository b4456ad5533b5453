//! Intervals, forecasts and ratings, against simulated games whose truth is known.

use opposition_model::stats::{Model, Pentanomial, Rating, Sprt, Strength};
use rand::distr::Distribution;
use rand::distr::weighted::WeightedIndex;
use rand::{RngExt, SeedableRng};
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

#[test]
fn the_forecast_of_an_sprt_agrees_with_simulated_tests() {
    const TESTS: u32 = 250;
    let normalised = Sprt::new(0.0, 20.0, Model::Normalised).unwrap();
    let logistic = Sprt::new(-12.0, 0.0, Model::Logistic).unwrap().with_error_rates(0.05, 0.2).unwrap();
    for (sprt, logistic_elo) in [(normalised, 0.0), (normalised, 6.0), (normalised, 20.0), (logistic, -4.0)] {
        let shares = shares_at(logistic_elo);
        let nelo = Pentanomial(shares.map(|share| (1e9 * share) as u64)).estimate().nelo;
        let forecast = sprt.forecast(if sprt == logistic { logistic_elo } else { nelo });

        let (mut random, outcomes) = (Pcg64::seed_from_u64(1), WeightedIndex::new(shares).unwrap());
        let (mut games, mut passes) = (0, 0);
        let (lower, upper) = sprt.bounds();
        for _ in 0..TESTS {
            let (mut results, mut llr) = (Pentanomial::default(), 0.0);
            while lower < llr && llr < upper {
                // The ratio is slow to work out, and a pair moves it by less than a quarter.
                let safe_pairs = (4.0 * f64::min(llr - lower, upper - llr)).ceil() as u32;
                (0..safe_pairs).for_each(|_| results.add(outcomes.sample(&mut random) as u8));
                llr = sprt.llr(&results);
            }
            games += 2 * results.pairs();
            passes += u32::from(llr >= upper);
        }
        let (games, chance) = (games as f64 / f64::from(TESTS), f64::from(passes) / f64::from(TESTS));
        println!("{forecast:?}; simulated: {games:.0} games, {chance:.3}");
        assert!((games / forecast.games as f64 - 1.0).abs() < 0.1, "{games} against {forecast:?}");
        assert!((chance - forecast.chance_to_pass).abs() < 0.05, "{chance} against {forecast:?}");
    }
}

#[test]
fn the_ratings_of_a_round_robin_hold_the_true_ones_95_times_in_100() {
    const TOURNAMENTS: u32 = 500;
    let players = [("c", -20.0), ("a", 45.0), ("d", -40.0), ("b", 15.0)];
    let mut random = Pcg64::seed_from_u64(1);
    let mut times_held = [0; 4];
    for _ in 0..TOURNAMENTS {
        let mut matches = Vec::new();
        for (place, (first, first_elo)) in players.into_iter().enumerate() {
            for &(second, second_elo) in &players[place + 1..] {
                let chance = 1.0 / (1.0 + 10_f64.powf((second_elo - first_elo) / 400.0));
                let mut results = Pentanomial::default();
                for _ in 0..100 * (1 + place) {
                    results.add(2 * u8::from(random.random_bool(chance)) + 2 * u8::from(random.random_bool(chance)));
                }
                matches.push(([first, second], results));
            }
        }
        let ratings = Rating::list(&matches);
        assert!(ratings.is_sorted_by(|one, other| one.elo >= other.elo));
        for ((name, elo), times) in players.into_iter().zip(&mut times_held) {
            let rating = ratings.iter().find(|rating| rating.name == name).unwrap();
            *times += u32::from((rating.elo - elo).abs() <= rating.elo_error);
        }
    }
    assert!(times_held.iter().all(|times| (460..=490).contains(times)), "{times_held:?} of {TOURNAMENTS}");
}

#[test]
fn a_sweep_or_an_unplayed_match_leaves_the_ratings_finite_and_in_order() {
    for pairs in [0, 1, 1000, 1_000_000_000] {
        let sweep = Pentanomial([0, 0, 0, 0, pairs]);
        let ratings = Rating::list(&[(["b", "c"], sweep), (["a", "b"], sweep), (["a", "c"], sweep)]);
        assert!(ratings.iter().all(|rating| rating.elo.is_finite() && rating.elo_error.is_finite()), "{ratings:?}");
        assert!(ratings[0].elo_error > 400.0, "{ratings:?}");
        assert!(pairs == 0 || ratings.iter().map(|rating| &rating.name).eq(["a", "b", "c"]), "{ratings:?}");
    }
}
