//! Elo and SPRT against known answers.

use opposition_model::stats::{Agreement, Model, Pentanomial, Sprt, Strength, Verdict};

#[test]
fn three_quarters_of_the_points_are_191_elo() {
    let estimate = Pentanomial([0, 0, 500, 0, 500]).estimate();
    assert!((estimate.elo - 400.0 * 3f64.log10()).abs() < 0.01);
    assert!((estimate.nelo - 245.67).abs() < 0.01);
    assert!(estimate.los > 0.9999);
}

#[test]
fn the_ratio_is_near_its_normal_approximation() {
    let results = Pentanomial([600, 4800, 10_000, 5100, 640]);
    let [seen, bound] = [results.estimate().nelo, 5.0].map(|nelo| nelo / 245.674);
    let approximation = results.pairs() as f64 * bound * (seen - bound / 2.0);
    let llr = Sprt::new(0.0, 5.0, Model::Normalised).unwrap().llr(&results);
    assert!((llr - approximation).abs() < 0.02, "{llr} against {approximation}");
}

#[test]
fn a_test_ends_only_past_its_bounds() {
    let sprt = Sprt::new(0.0, 5.0, Model::Logistic).unwrap();
    assert!((sprt.bounds().1 - 2.944).abs() < 0.001);
    assert_eq!(sprt.verdict(&Pentanomial::default()), Verdict::Undecided);
    assert_eq!(sprt.verdict(&Pentanomial([5, 20, 50, 22, 5])), Verdict::Undecided);
    assert_eq!(sprt.verdict(&Pentanomial([50, 400, 1000, 600, 100])), Verdict::H1);
    assert_eq!(sprt.verdict(&Pentanomial([100, 600, 1000, 400, 50])), Verdict::H0);
}

#[test]
fn every_figure_is_finite_on_extreme_counts() {
    let sizes = [0, 1, 3000, u64::MAX];
    let bounds = [(0.0, 5.0, Model::Normalised), (-200.0, 200.0, Model::Normalised), (-1e3, 1e3, Model::Logistic)];
    for code in 0..sizes.len().pow(5) {
        let results = Pentanomial(std::array::from_fn(|cell| sizes[code >> (2 * cell) & 3]));
        let estimate = results.estimate();
        assert!([estimate.elo, estimate.elo_error, estimate.nelo, estimate.los].iter().all(|x| x.is_finite()));
        for (elo0, elo1, model) in bounds {
            let sprt = Sprt::new(elo0, elo1, model).unwrap();
            let Strength { elo, low, high, nelo, los } = Strength::of(&results, Some(&sprt));
            let figures = [sprt.llr(&results), elo, low, high, nelo, los];
            assert!(figures.iter().all(|x| x.is_finite()), "{figures:?} from {results:?} at {elo1}");
        }
    }
}

#[test]
fn impossible_bounds_are_refused_even_when_stored() {
    for (elo0, elo1) in [(5.0, 0.0), (1.0, 1.0), (0.0, 232.0), (f64::NAN, 5.0), (0.0, f64::INFINITY)] {
        assert!(Sprt::new(elo0, elo1, Model::Normalised).is_err(), "{elo0}, {elo1}");
    }
    assert!(serde_json::from_str::<Sprt>(r#"{"elo0": 0, "elo1": 5, "model": "normalised"}"#).is_ok());
    assert!(serde_json::from_str::<Sprt>(r#"{"elo0": 0, "elo1": 500, "model": "normalised"}"#).is_err());
}

#[test]
fn slowly_converging_fits_are_run_to_the_end() {
    let llr = |elo0, elo1, counts| Sprt::new(elo0, elo1, Model::Normalised).unwrap().llr(&Pentanomial(counts));
    assert!((llr(-10.0, 0.0, [0, 1, 3000, 1, 1]) - 4.990_831).abs() < 1e-4);
    assert!((llr(0.0, 50.0, [30, 30, 3000, 30, 1]) + 128.843_445).abs() < 1e-4);
}

#[test]
#[ignore = "needs sprt-reference.json in $OPPOSITION_TEST_DATA"]
fn figures_agree_with_fishtest() {
    let folder = std::env::var("OPPOSITION_TEST_DATA").expect("OPPOSITION_TEST_DATA is set");
    let text = std::fs::read_to_string(format!("{folder}/sprt-reference.json")).unwrap();
    let reference: serde_json::Value = serde_json::from_str(&text).unwrap();
    let cases = reference["cases"].as_array().unwrap();
    assert!(!cases.is_empty());
    for case in cases {
        let number = |key: &str| case[key].as_f64().unwrap();
        let results: Pentanomial = serde_json::from_value(case["counts"].clone()).unwrap();
        let sprt = Sprt::new(number("elo0"), number("elo1"), case["model"].as_str().unwrap().parse().unwrap()).unwrap();
        let estimate = results.estimate();
        for (key, ours) in [
            ("llr", sprt.llr(&results)),
            ("elo", estimate.elo),
            ("elo_error_95", estimate.elo_error),
            ("nelo", estimate.nelo),
            ("los", estimate.los),
        ] {
            assert!((ours - number(key)).abs() <= 1e-6 * number(key).abs().max(1.0), "{key} = {ours} in {case}");
        }
    }
}

#[test]
fn two_workers_give_the_textbook_chi_squared() {
    let agreement = Agreement::of(&[Pentanomial([10, 20, 40, 20, 10]), Pentanomial([0, 20, 40, 40, 0])]).unwrap();
    let expected = 2.0 * (25.0 / 25.0 + 25.0 / 35.0);
    assert!((agreement.chi_squared - expected).abs() < 1e-9);
    assert!((agreement.p_value - (-expected / 2.0).exp()).abs() < 1e-9);
    assert!((agreement.residuals[0].unwrap() - 0.915).abs() < 0.001);
    assert_eq!(agreement.suspect(), None);
}

#[test]
fn a_lying_worker_is_named_and_a_new_one_is_left_out() {
    let mut workers = vec![Pentanomial([50, 250, 400, 250, 50]); 2000];
    assert_eq!(Agreement::of(&workers).unwrap().suspect(), None);
    workers[3] = Pentanomial([0, 0, 0, 0, 4]);
    workers[7] = Pentanomial([0, 0, 0, 0, 100]);
    let agreement = Agreement::of(&workers).unwrap();
    assert_eq!((agreement.residuals[3], agreement.suspect()), (None, Some(7)));
}

#[test]
fn too_few_pairs_give_no_test_of_workers() {
    let (busy, all_draws) = (Pentanomial([50, 250, 400, 250, 50]), Pentanomial([0, 0, 900, 0, 0]));
    for workers in [vec![], vec![busy], vec![busy, Pentanomial::default()], vec![all_draws; 3]] {
        assert_eq!(Agreement::of(&workers), None);
    }
}
