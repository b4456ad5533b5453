//! Limits that change between pairs, and scaled clocks.

use std::sync::atomic::AtomicBool;

use opposition_model::{Limit, Matchup, Player};
use opposition_play::{LocalFiles, PairPlayer, PgnTags, PlayerFiles, measure_clock_scale, write_pgn};

use crate::support::*;

const MATE_IN_ONE: &str = "6k1/5ppp/8/8/8/8/8/R3K3 w - - 0 1";

fn both_at(limit: Option<Limit>, first: Player) -> Matchup {
    matchup(Player { own_limit: limit, ..first }, Player { own_limit: limit, ..builtin() })
}

#[test]
fn players_that_change_their_limit_play_as_in_a_matchup_with_that_limit() {
    let scratch = Scratch::new();
    // The built-in engine's table has another size at each of these, and at the first limit.
    let limits = [nodes(1100), nodes(300), Some(Limit { depth: Some(4), ..Limit::default() })];
    let mut players = pair_player(&both_at(nodes(100_000), external(&[("Log", &scratch.text("log"))])));
    for limit in limits {
        let expected = pair_player(&both_at(limit, external(&[]))).play(&pair(1)).unwrap();
        players.set_limits([limit.unwrap(); 2]);
        assert_eq!(players.play(&pair(1)).unwrap(), expected, "{limit:?}");
    }
    let processes = scratch.receivers_of("go");
    assert!(processes.iter().all(|process| *process == processes[0]), "the engine was restarted");
    players.set_limits([Limit::default(); 2]);
    assert!(players.play(&pair(1)).is_err());
}

#[test]
fn a_scaled_clock_is_what_is_sent_reported_and_written() {
    let scratch = Scratch::new();
    let matchup = matchup(external(&[]), external(&[])).at(clock("40+0.4").unwrap(), 1.0);
    let files = scratch.scripted_engines("a1a8:0");
    let mut players = PairPlayer::new(&matchup, &files).unwrap();
    players.set_clock_scale(1.5);
    let result = players.play(&pair_from(MATE_IN_ONE)).unwrap();
    assert!(scratch.heard_by("first").contains(&"go wtime 60600 btime 60600 winc 600 binc 600".to_owned()));

    assert_eq!(result.played_limits, clock("60+0.6").map(|limit| [limit; 2]));
    let mut pgn = Vec::new();
    write_pgn(&mut pgn, &PgnTags::default(), &matchup, &result).unwrap();
    assert_eq!(String::from_utf8(pgn).unwrap().matches("[TimeControl \"60+0.6\"]").count(), 2);
}

#[test]
fn a_clock_of_only_an_increment_is_playable() {
    let scratch = Scratch::new();
    let limit = clock("0+60");
    let player = Player { own_limit: limit, ..external(&[]) };
    let matchup = matchup(player.clone(), player);
    let mut players = PairPlayer::new(&matchup, &scratch.scripted_engines("a1a8:0")).unwrap();
    assert_eq!(players.play(&pair_from(MATE_IN_ONE)).unwrap().faults(), [0, 0]);
    assert!(scratch.heard_by("first").contains(&"go wtime 60000 btime 60000 winc 60000 binc 60000".to_owned()));
}

#[test]
fn both_clocks_are_scaled_by_one_factor_from_the_engines_own_benches() {
    let scratch = Scratch::new();
    let engine = |name, nps| PlayerFiles::new(Some(&scratch.script(name, &format!("echo 9 nodes {nps} nps"))), None);
    let files = LocalFiles { players: [engine("quick", 1000), engine("slow", 500)], tablebases: None };
    let scale = |first_nps, second_nps| {
        let mut matchup =
            matchup(Player { nps: first_nps, ..external(&[]) }, Player { nps: second_nps, ..external(&[]) });
        matchup.rules.reference_nps = Some(1);
        measure_clock_scale(&matchup, &files, 2, &AtomicBool::new(false)).unwrap()
    };
    assert_eq!([scale(Some(1100), None), scale(None, Some(250))], [1.1, 0.5]);
    assert_eq!([scale(Some(1000), Some(1000)), scale(Some(1_000_000), None)], [1.5, 10.0]);
    assert_eq!(scale(None, None), 0.1, "the built-in engine searches more than ten nodes a second");
}
