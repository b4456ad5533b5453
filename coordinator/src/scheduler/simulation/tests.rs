use super::*;

/// Wide bounds keep it quick. `opposition bench pools` has the figures for the usual ones.
fn quick(branches: Branches, verdicts: u64) -> Settings {
    Settings {
        branches,
        verdicts,
        upper_bound: 20.0,
        workers: 2,
        cores_of_a_worker: 8,
        seconds_of_a_game: 10.0,
        seconds_of_a_build: 5.0,
        ..Settings::default()
    }
}

#[test]
fn pools_halve_the_cost_of_a_verdict_and_starve_no_test() {
    let pooled = simulate_pools(&quick(Branches::Usual, 40));
    assert!(pooled.saving() > 2.0 && pooled.longest_wait < 2.0, "{pooled:?}");
    assert!(pooled.building < 0.05 * pooled.core_seconds, "{pooled:?}");
    let alone = simulate_pools(&Settings { is_pooled: false, ..quick(Branches::Usual, 8) });
    assert!((0.97..=1.0).contains(&alone.saving()), "{alone:?}");
}

#[test]
fn most_verdicts_are_right_beside_large_and_broken_branches() {
    let findings = simulate_pools(&quick(Branches::AtBounds, 120));
    let (verdicts, wrong): (u64, u64) = (findings.at_bounds.iter().sum(), findings.wrong.iter().sum());
    assert!(verdicts > 90 && wrong <= 12 && findings.wrongly_blamed == 0, "{findings:?}");
}
