//! What an engine's crashes do to a claim.

use opposition_model::stats::Verdict;
use opposition_model::status::Claim;

use super::*;
use crate::scheduler::RunRecord;

/// The first player is clearly the stronger. Its one worker meets these crashes.
fn claim_with_crashes_in(pairs: &[u64], seed: u64, faults: Faults) -> (Claim, [u64; 2]) {
    let mut world = World::new(Database::new(of_uci_engines(spec("games = 2000\nsprt = [0, 30]\n[opponent]"))), seed);
    world.faults = faults;
    world.add_worker(4, SECOND).crashes_in = pairs.to_vec();
    world.run();
    let record = world.database.record.unwrap();
    assert_eq!(record.state, State::Finished);
    (record.claims[0].clone(), record.faults)
}

#[test]
fn one_crash_fails_a_match_only_if_it_comes_again_in_the_same_pair() {
    for (pairs, verdict, crashes) in
        [(&[][..], Verdict::H1, 0), (&[5], Verdict::H1, 1), (&[5, 5], Verdict::H0, 1), (&[5, 9], Verdict::H0, 2)]
    {
        let (claim, totals) = claim_with_crashes_in(pairs, 0, Faults::default());
        assert!(claim.sprt.as_ref().unwrap().llr > 2.9);
        assert_eq!((claim.verdict(), totals), (Some(verdict), [crashes, 0]), "{pairs:?}");
        assert_eq!(claim.fault_kinds.totals(), totals);
    }
}

#[test]
fn no_schedule_of_faults_hides_a_crash_that_always_comes() {
    for seed in 0..100 {
        let faults = Faults { crash: 0.1, freeze: 0.01, lost_reply: 0.05, ..Faults::default() };
        let (claim, totals) = claim_with_crashes_in(&[5; 100], seed, faults);
        assert_eq!((claim.verdict(), totals), (Some(Verdict::H0), [1, 0]), "seed {seed}");
    }
}

/// Two crashes come in pairs that are played ahead, and that the SPRT turns out not to need.
fn with_late_crashes(database: impl Fn() -> Database) -> RunRecord {
    let undisturbed = undisturbed(database()).database;
    let (tuning_pairs, end) = (undisturbed.count(PairKind::Tune), undisturbed.pairs.len() as u64);
    let mut world = World::new(database(), 0);
    world.add_worker(1, SECOND);
    world.run_until(|world| world.database.pairs.len() as u64 >= tuning_pairs && world.scheduler.leased_pairs() > 0);
    world.workers[0].frozen_until = Duration::MAX;
    world.add_worker(64, SECOND).crashes_in = vec![end + 1, end + 2];
    world.run_until(|world| world.database.record.as_ref().unwrap().faults == [2, 0]);
    assert!(world.database.steering.state.is_active(), "the SPRT waits for the frozen worker's pair");
    world.run();
    assert_eq!(world.database.load().tally.faults.len() as u64, world.database.record.as_ref().unwrap().faults[0]);
    world.database.record.unwrap()
}

#[test]
fn a_match_keeps_the_faults_beyond_the_end_of_its_sprt_and_a_tune_drops_them_with_their_numbers() {
    const TIMED: &str = "sprt = [-30, 0]\n[play]\ntc = '1+0.01'";
    let of_match =
        with_late_crashes(|| Database::new(of_uci_engines(spec(&format!("games = 2000\n{TIMED}\n[opponent]")))));
    assert_eq!((of_match.claims[0].verdict(), of_match.faults), (Some(Verdict::H0), [2, 0]));
    assert!(of_match.claims[0].sprt.as_ref().unwrap().llr > 2.9);

    let settings = format!("optimiser = 'spsa'\ngames = 100\nverify = 2000\n{TIMED}");
    assert_eq!(with_late_crashes(|| Database::new(of_uci_engines(tune_spec(&settings)))).faults, [0, 0]);
}

#[test]
fn a_match_ends_only_once_it_knows_whether_a_crash_beyond_the_end_of_its_sprt_repeats() {
    let end = claim_with_crashes_in(&[], 0, Faults::default()).0.games / 2;
    let mut verdicts_of_late_crashes = Vec::new();
    // The SPRT's end voids the leases, so a crash that always comes may be met more than twice.
    for (seed, times) in (0..40).zip([1, 100].into_iter().cycle()) {
        let (claim, [crashes, _]) = claim_with_crashes_in(&vec![end; times], seed, Faults::default());
        assert_eq!(claim.games / 2, end, "seed {seed}");
        verdicts_of_late_crashes.extend((crashes > 0).then_some((times, claim.verdict())));
    }
    verdicts_of_late_crashes.sort_by_key(|&(times, _)| times);
    verdicts_of_late_crashes.dedup();
    assert_eq!(verdicts_of_late_crashes, [(1, Some(Verdict::H1)), (100, Some(Verdict::H0))]);
}
