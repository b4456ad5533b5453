//! Workers of different builds.

use super::calls::ask;
use super::world::{introduction, offer};
use super::*;
use crate::scheduler::{Time, plain_offer};

fn of_another_build(mut offer: Offer) -> Offer {
    offer.introduction.as_mut().unwrap().core = Some(Core { version: "9".into(), bench_nodes: 12_345 });
    offer
}

/// Why the worker gets no pairs, or `None` if it does.
fn obstacle(spec: Spec, offer: Offer) -> Option<String> {
    let mut world = World::new(holding(spec), 0);
    world.scheduler.enrol(Time::ZERO, offer).unwrap();
    let batch = ask(&mut world.scheduler, 1);
    world.commit();
    let waiting = world.database.record.unwrap().waiting;
    assert_eq!(batch.is_none(), waiting.is_some());
    waiting
}

#[test]
fn a_worker_gets_the_runs_whose_needs_it_meets_and_otherwise_waits_with_the_reason() {
    let old = || plain_offer(introduction(1, 1));
    assert_eq!(obstacle(tune_spec(""), old()), None);
    assert_eq!(obstacle(of_uci_engines(tune_spec("")), of_another_build(old())), None);
    assert_eq!(obstacle(of_uci_engines(tune_spec("")), of_another_build(offer(1, 1))), None);
    let mut with_earlier_edition = of_another_build(offer(1, 1));
    with_earlier_edition.built_in_benches = vec![12_345, core().bench_nodes];
    assert_eq!(obstacle(tune_spec(""), with_earlier_edition), None);
    for (spec, offer, reason) in [
        (tune_spec(""), of_another_build(offer(1, 1)), "built-in engine differs"),
        (tune_spec("for = 'N=1600'"), old(), "`pair-limits`"),
        (tune_spec("play.tc = '1+0.01'"), old(), "revision 2 of the arbiter"),
        (tune_spec("play.cpu_features = ['avx2']"), offer(1, 1), "`cpu:avx2`"),
    ] {
        assert!(obstacle(spec, offer).unwrap().contains(reason), "{reason}");
    }
}

#[test]
fn old_and_new_workers_share_a_run_of_the_first_release_and_only_new_ones_play_a_ladder() {
    for (spec, is_shared) in [
        (of_uci_engines(tune_spec("games = 400\nverify = 20")), true),
        (tune_spec("for = 'N=400'\ngames = 200\nverify = 20"), false),
    ] {
        let expected = outcome(&undisturbed(holding(spec.clone())).database);
        let mut world = World::new(holding(spec), 1);
        world.faults.crash = 0.02;
        (0..2).for_each(|index| world.add_worker(2, SECOND).is_old = index == 0);
        world.run();
        assert_eq!(outcome(&world.database), expected);
        assert_eq!(world.workers[0].reported > 0, is_shared);
    }
}
