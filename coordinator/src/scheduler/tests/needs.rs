//! Which workers get a run.

use super::calls::ask;
use super::world::offer;
use super::*;
use crate::scheduler::Time;

/// Why the worker gets no pairs, or `None` if it does.
fn obstacle(run: Run, offer: Offer) -> Option<String> {
    let mut world = World::new(Database::new(run), 0);
    world.scheduler.join(Time::ZERO, offer).unwrap();
    let batch = ask(&mut world.scheduler, 1);
    world.commit();
    let waiting = world.database.record.unwrap().waiting;
    assert_eq!(batch.is_none(), waiting.is_some());
    waiting.map(|waiting| waiting.to_string())
}

#[test]
fn a_worker_gets_the_runs_whose_needs_it_meets_and_otherwise_waits_with_the_reason() {
    let usual = || offer(1, 1);
    let of_another_build = || Offer { core: Core { version: "9".into(), signature: 12_345 }, ..usual() };
    let needing_avx2 = || tune_spec("play.cpu_features = ['avx2']");
    assert_eq!(obstacle(tune_spec(""), usual()), None);
    assert_eq!(obstacle(of_uci_engines(tune_spec("")), of_another_build()), None);
    assert_eq!(obstacle(needing_avx2(), Offer { cpu_features: vec!["avx2".into()], ..usual() }), None);
    let without_clock = || Offer { refuses_timed_games: true, ..usual() };
    assert_eq!(obstacle(tune_spec(""), without_clock()), None);
    let mut on_two_threads = of_uci_engines(tune_spec(""));
    on_two_threads.players[0].options.push(Setting::new("Threads", "2"));
    for (run, offer, reason) in [
        (tune_spec(""), of_another_build(), "built-in engine differs"),
        (needing_avx2(), usual(), "`cpu:avx2`"),
        (of_uci_engines(tune_spec("")), Offer { allow_engines: false, ..usual() }, "--allow-engines"),
        (tune_spec("play.tc = '1+0'"), without_clock(), "--no-timed-games"),
        (tune_spec("verify_at = ['1+0']"), without_clock(), "--no-timed-games"),
        (on_two_threads, usual(), "2 threads, and it has only 1"),
        (tune_spec(""), Offer { only_runs: vec![2], ..usual() }, "waiting for a worker"),
    ] {
        assert!(obstacle(run, offer).unwrap().contains(reason), "{reason}");
    }
}
