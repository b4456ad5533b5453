//! `bench pools`: what sharing games saves, and how often its verdicts are wrong, in simulation.

use anyhow::Result;
use clap::{Args, value_parser};
use opposition_coordinator::simulation::{Branches, Findings, Settings, simulate_pools};
use serde_json::json;

use crate::globals::Globals;
use crate::output::emit;

#[derive(Args)]
pub(crate) struct PoolsArgs {
    /// The tests that are open at any time
    #[arg(long, value_name = "N", default_value_t = 8, value_parser = value_parser!(u32).range(1..=128))]
    open: u32,
    /// It ends after so many tests
    #[arg(long, value_name = "N", default_value_t = Settings::default().verdicts, value_parser = value_parser!(u64).range(1..))]
    verdicts: u64,
    /// Count wrong verdicts, on branches that lie on a bound beside large and broken ones
    #[arg(long)]
    errors: bool,
    /// Share no games, to check the simulation itself
    #[arg(long)]
    alone: bool,
    /// Simulated workers
    #[arg(long, value_name = "N", default_value_t = Settings::default().workers as u32, value_parser = value_parser!(u32).range(1..=1000))]
    workers: u32,
    /// The cores of each
    #[arg(long, value_name = "N", default_value_t = Settings::default().cores_of_a_worker, value_parser = value_parser!(u32).range(1..=256))]
    cores: u32,
    /// The same seed gives the same figures
    #[arg(long, value_name = "N", default_value_t = Settings::default().seed)]
    seed: u64,
}

pub(crate) fn run(globals: &Globals, args: &PoolsArgs) -> Result<()> {
    let findings = simulate_pools(&Settings {
        branches: if args.errors { Branches::AtBounds } else { Branches::Usual },
        open_tests: args.open as usize,
        verdicts: args.verdicts,
        workers: args.workers as usize,
        cores_of_a_worker: args.cores,
        is_pooled: !args.alone,
        seed: args.seed,
        ..Settings::default()
    });
    let mut result = json!(findings);
    result["saving"] = findings.saving().into();
    emit(globals, &result, |_| cost(&findings) + &if args.errors { errors(&findings) } else { String::new() })
}

fn cost(findings: &Findings) -> String {
    format!(
        "{} verdicts took {:.2} times less CPU time than alone, {:.1}% of it for builds\n\
         the slowest took {:.2} times as long as with an equal share of the workers\n",
        findings.verdicts,
        findings.saving(),
        100.0 * findings.building / findings.core_seconds,
        findings.longest_wait
    )
}

fn errors(Findings { at_bounds, wrong, broken, broken_passed, wrongly_blamed, .. }: &Findings) -> String {
    let rate = |bound: usize| {
        let percent = 100.0 * wrong[bound] as f64 / at_bounds[bound].max(1) as f64;
        format!("{} of {} ({percent:.1}%)", wrong[bound], at_bounds[bound])
    };
    format!(
        "passed at the lower bound: {}\nfailed at the upper bound: {}\n\
         passed though they crash: {broken_passed} of {broken}\nfailed for another's faults: {wrongly_blamed}\n",
        rate(0),
        rate(1)
    )
}
