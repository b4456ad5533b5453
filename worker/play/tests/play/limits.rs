//! Pairs with a limit of their own, and scaled clocks.

use std::sync::atomic::AtomicBool;

use opposition_play::for_worker::measure_clock_scale;
use opposition_play::{LATEST_ARBITER, LocalFiles, PairPlayer, PlayerFiles, write_played_pgn};
use opposition_proto::{Clock, Limit, Player, Rules};

use crate::support::*;

const MATE_IN_ONE: &str = "6k1/5ppp/8/8/8/8/8/R3K3 w - - 0 1";

fn both_at(limit: Option<Limit>, first: Player) -> Rules {
    rules(Player { limit, ..first }, Player { limit, ..builtin() })
}

#[test]
fn a_pair_at_its_own_limit_is_the_pair_that_rules_with_that_limit_give() {
    let scratch = Scratch::new();
    // The built-in engine's table has another size at each of these, and at the limit of the rules.
    let limits = [nodes(1100), nodes(300), Some(Limit { depth: 4, ..Limit::default() })];
    let mut players = latest_pair_player(both_at(nodes(100_000), external(&[("Log", &scratch.text("log"))])));
    for limit in limits {
        let expected = latest_pair_player(both_at(limit, external(&[]))).play(&pair(1)).unwrap();
        assert_eq!(players.play_at(&pair(1), &limit.unwrap()).unwrap(), expected, "{limit:?}");
    }
    let processes = scratch.receivers_of("go");
    assert!(processes.iter().all(|process| *process == processes[0]), "the engine was restarted");
    assert!(players.play_at(&pair(1), &Limit::default()).is_err());
}

#[test]
fn a_scaled_clock_is_what_is_sent_reported_and_written() {
    let scratch = Scratch::new();
    let rules = rules(external(&[]), external(&[]));
    let files = scratch.scripted_engines("a1a8:0");
    let mut players = PairPlayer::with_terms(&terms(LATEST_ARBITER, rules.clone()), &files).unwrap();
    players.set_clock_scale(1.5);
    let played = players.play_in_full(&pair_from(MATE_IN_ONE), clock("40+0.4").as_ref()).unwrap();
    assert!(scratch.heard_by("first").contains(&"go wtime 60600 btime 60600 winc 600 binc 600".to_owned()));

    let details = played.details.unwrap();
    assert_eq!(
        (details.first_limit, details.second_limit, details.clock_scale),
        (clock("60+0.6"), clock("60+0.6"), 1.5)
    );
    let mut pgn = Vec::new();
    write_played_pgn(&mut pgn, "Test", &rules, &played.result, [details.first_limit, details.second_limit]).unwrap();
    assert_eq!(String::from_utf8(pgn).unwrap().matches("[TimeControl \"60+0.6\"]").count(), 2);
}

#[test]
fn a_clock_of_only_an_increment_is_playable() {
    let scratch = Scratch::new();
    let limit = Some(Limit { clock: Some(Clock { base_ms: 0, increment_ms: 60_000, moves: 0 }), ..Limit::default() });
    let player = Player { limit, ..external(&[]) };
    let terms = terms(LATEST_ARBITER, rules(player.clone(), player));
    let mut players = PairPlayer::with_terms(&terms, &scratch.scripted_engines("a1a8:0")).unwrap();
    assert_eq!(players.play(&pair_from(MATE_IN_ONE)).unwrap().faults(), [0, 0]);
    assert!(scratch.heard_by("first").contains(&"go wtime 60000 btime 60000 winc 60000 binc 60000".to_owned()));
}

#[test]
fn both_clocks_are_scaled_by_one_factor_from_the_engines_own_benches() {
    let scratch = Scratch::new();
    let engine = |name, nps| PlayerFiles::new(Some(&scratch.script(name, &format!("echo 9 nodes {nps} nps"))), None);
    let files = LocalFiles { first: engine("quick", 1000), second: engine("slow", 500), tablebases: None };
    let scale = |first_nps, second_nps| {
        let mut terms = terms(LATEST_ARBITER, Rules { reference_nps: 1, ..rules(external(&[]), external(&[])) });
        terms.first.insert(Default::default()).nps = first_nps;
        terms.second.insert(Default::default()).nps = second_nps;
        measure_clock_scale(&terms, &files, 2, &AtomicBool::new(false)).unwrap()
    };
    assert_eq!([scale(1100, 0), scale(0, 250), scale(1000, 1000), scale(1_000_000, 0)], [1.1, 0.5, 1.5, 10.0]);
    assert_eq!(scale(0, 0), 0.1, "the built-in engine searches more than ten nodes a second");
}
