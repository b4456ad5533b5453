use super::*;

#[test]
#[ignore]
fn explore() {
    for line in std::env::var("SIM").unwrap().split(';') {
        let w: Vec<f64> = line.split_whitespace().map(|x| x.parse().unwrap()).collect();
        let s = Settings {
            branches: if w[0] == 1.0 { Branches::AtBounds } else { Branches::Usual },
            is_pooled: w[0] != 2.0,
            open_tests: w[1] as usize,
            verdicts: w[2] as u64,
            upper_bound: w[3],
            workers: w[4] as usize,
            cores_of_a_worker: w[5] as u32,
            seconds_of_a_game: w[6],
            seed: w[7] as u64,
            ..Settings::default()
        };
        let t = std::time::Instant::now();
        let f = simulate_pools(&s);
        println!(
            "{line}: saving {:.2} build {:.3} wait {:.2} {:?}/{:?} broken {}/{} blamed {} in {:?}",
            f.saving(),
            f.building / f.core_seconds,
            f.longest_wait,
            f.wrong,
            f.at_bounds,
            f.broken_passed,
            f.broken,
            f.wrongly_blamed,
            t.elapsed()
        );
    }
}
