//! What is sent to UCI engines, and what happens when they misbehave in a game.

use std::process::{Command, Stdio};
use std::time::Duration;

use opposition_model::{Artefact, Binary, Limit, Matchup, Player, Rules, Score, Source, Termination};
use opposition_play::{PairPlayer, uci};

use crate::misbehaving;
use crate::support::*;

const SHORT_GAME: &str = "7k/8/8/8/8/8/8/KR6 w - - 96 90";

/// Plays a pair in which the first player has this fault, and checks that only it suffers.
fn assert_loses_both_games(first: Player, patience: Duration, termination: Termination, cause: &str) {
    let scratch = Scratch::new();
    let options = [first.options, external(&[("Log", &scratch.text("log"))]).options].concat();
    let mut players = pair_player(&matchup(Player { options, ..first }, builtin()));
    players.set_patience(patience);
    for game in players.play(&pair(0)).unwrap().games {
        let fault = game.fault.unwrap().summary;
        assert_eq!((game.score, game.termination), (0, termination), "{fault}");
        assert!(fault.contains(cause) && fault.len() <= 200, "{fault}");
    }
    let pids = scratch.receivers_of("go");
    assert!(pids.iter().all(|pid| !is_alive(pid)), "a faulty engine is killed");
}

#[test]
fn a_crash_loses_the_game_and_its_last_words_are_kept() {
    assert_loses_both_games(external(&[("Fault", "crash")]), AGES, Termination::Crash, "3 after `assertion failed");
}

#[test]
fn a_flood_loses_the_game() {
    for (fault, cause) in [("flood", "16 MiB"), ("flood-stderr", "16 MiB"), ("long-line", "64 KiB")] {
        assert_loses_both_games(external(&[("Fault", fault)]), AGES, Termination::Flood, cause);
    }
}

#[test]
fn an_illegal_move_loses_the_game() {
    for (fault, cause) in [("illegal", "`a1a1` in "), ("no-move", "`(none)` in ")] {
        assert_loses_both_games(external(&[("Fault", fault)]), AGES, Termination::IllegalMove, cause);
    }
}

#[test]
fn the_watchdog_ends_a_hang_whether_silent_or_not() {
    for (fault, patience_ms) in [("hang", 200), ("chatter", 100)] {
        assert_loses_both_games(
            external(&[("Fault", fault)]),
            Duration::from_millis(patience_ms),
            Termination::Hang,
            "",
        );
    }
}

#[test]
fn a_late_move_loses_on_time_and_never_reaches_the_next_game() {
    let late = Player { own_limit: clock("0.3"), ..external(&[("Fault", "late"), ("Fault Ply", "0")]) };
    assert_loses_both_games(late.clone(), AGES, Termination::TimeLoss, "300 ms");
    let forgiving = Matchup { rules: Rules { time_margin_ms: 60_000, ..Rules::default() }, ..matchup(late, builtin()) };
    let result = pair_player(&forgiving).play(&pair_from("6k1/5ppp/8/8/8/8/8/R3K3 w - - 0 1")).unwrap();
    assert_eq!(result.faults(), [0, 0]);
}

#[test]
fn an_engine_is_replaced_after_a_fault_and_loses_if_it_cannot_start() {
    let scratch = Scratch::new();
    // A helper keeps the pipes open after the first crash. The second start fails, and the third is sound.
    let program = scratch.script(
        "engine",
        r#"mkdir "$SCRATCH/1" 2>/dev/null && { sleep 100 & exec "$ENGINE" Fault=crash; }
           mkdir "$SCRATCH/2" 2>/dev/null && exit 9
           exec "$ENGINE""#,
    );
    let mut players = PairPlayer::new(&matchup(builtin(), external(&[])), &files(&program)).unwrap();
    let result = players.play(&pair(0)).unwrap();
    assert_eq!(result.games.iter().map(|game| game.termination).collect::<Vec<_>>(), [Termination::Crash; 2]);
    assert_eq!((result.score(), result.faults()), (4, [0, 2]));
    assert_eq!(players.play(&pair(0)).unwrap().faults(), [0, 0]);
}

#[test]
fn every_game_starts_from_all_options_in_the_engines_spelling() {
    let scratch = Scratch::new();
    let program = scratch.script("engine", r#"exec "$ENGINE" "Log=$SCRATCH/log""#);
    let tuned = vec![integer("bishop value"), real("ROOK SCALE")];
    let first = external(&[("ponder", "TRUE"), ("unused", "4")]);
    let matchup = Matchup { tuned, ..matchup(first, Player { own_limit: nodes(50), ..external(&[("threads", "3")]) }) };
    let pair = with_values(pair_from(SHORT_GAME), &[299.6, 1.125], &[330.0, 1.0]);
    PairPlayer::new(&matchup, &files(&program)).unwrap().play(&pair).unwrap();

    let heard_by = |marker| {
        let pid = scratch.receivers_of(marker).remove(0);
        let commands = scratch.log().into_iter().filter(|(receiver, _)| *receiver == pid).map(|(_, command)| command);
        commands.collect::<Vec<_>>().join("; ").replace("setoption name ", "")
    };
    let opening = "Threads value 1; OwnBook value false; Ponder value true; Unused value 4; \
                   Bishop Value value 300; Rook Scale value 1.125; ucinewgame; isready; isready; position fen 7k/";
    let first = heard_by("go nodes 100");
    assert_eq!(first.matches(opening).count(), 2, "one process plays both games: {first}");
    let second = heard_by("go nodes 50");
    assert!(second.contains("uci; Threads value 3; OwnBook value false; Ponder value false;"), "{second}");
    assert!(second.ends_with("quit"), "{second}");
}

#[test]
fn restart_gives_each_game_a_new_process() {
    let scratch = Scratch::new();
    let mut first = external(&[("Log", &scratch.text("log"))]);
    first.uci_mut().unwrap().restart = true;
    let mut players = pair_player(&matchup(first, builtin()));
    players.play(&pair_from(SHORT_GAME)).unwrap();
    let pids = scratch.receivers_of("ucinewgame");
    assert!(pids.len() == 2 && pids[0] != pids[1], "{pids:?}");
}

#[test]
fn clocks_go_to_the_engine_by_colour() {
    let scratch = Scratch::new();
    let first = Player { own_limit: clock("40/100+2"), ..external(&[("Log", &scratch.text("log"))]) };
    let second = Player { own_limit: Some(Limit { nodes: Some(50), ..clock("50+1").unwrap() }), ..builtin() };
    pair_player(&matchup(first, second)).play(&pair_from(SHORT_GAME)).unwrap();
    let goes: Vec<_> =
        scratch.log().into_iter().map(|(_, command)| command).filter(|command| command.starts_with("go")).collect();
    assert_eq!(goes[0], "go wtime 102000 btime 51000 winc 2000 binc 1000 movestogo 40");
    assert!(goes[1].ends_with("movestogo 39"), "{goes:?}");
    assert!(goes[2].ends_with("btime 102000 winc 1000 binc 2000 movestogo 40"), "{goes:?}");
}

#[test]
fn chess960_castling_is_the_king_taking_its_rook() {
    // Only castling mates.
    let castling_mates = "2rkr3/2p1p3/8/8/8/8/8/R3K3 w Q - 0 1";
    let free_to_castle = "r3k2r/pppq1ppp/2nbbn2/3pp3/3PP3/2NBBN2/PPPQ1PPP/R3K2R w KQkq - 0 8";
    let scratch = Scratch::new();
    let first = external(&[("Log", &scratch.text("log"))]);
    let mut players =
        pair_player(&Matchup { rules: Rules { chess960: true, ..Rules::default() }, ..matchup(first, builtin()) });
    for fen in [castling_mates, free_to_castle, "rk5r/pppppppp/8/8/8/8/PPPPPPPP/RK5R w KQkq - 0 1"] {
        assert_eq!(players.play(&pair_from(fen)).unwrap().faults(), [0, 0]);
    }
    let log = std::fs::read_to_string(scratch.path("log")).unwrap();
    assert!(log.contains("setoption name UCI_Chess960 value true"));
    assert!([" e1h1", " e8h8", " e1a1", " e8a8"].iter().any(|castling| log.contains(castling)));
}

#[test]
fn double_chess960_is_sent_with_the_rooks_files() {
    let scratch = Scratch::new();
    let first = external(&[("Log", &scratch.text("log"))]);
    let mut players =
        pair_player(&Matchup { rules: Rules { chess960: true, ..Rules::default() }, ..matchup(first, external(&[])) });
    let board = "nrkbbqrn/pppppppp/8/8/8/8/PPPPPPPP/RBBNQKNR w";
    assert_eq!(players.play(&pair_from(&format!("{board} KQkq - 0 1"))).unwrap().faults(), [0, 0]);
    assert!(!scratch.receivers_of(&format!("position fen {board} HAgb - 0 1")).is_empty());
}

#[test]
fn an_engine_starts_with_its_arguments_in_its_folder() {
    let scratch = Scratch::new();
    let start_in = |dir: &str| {
        let mut first = external(&[]);
        let uci = first.uci_mut().unwrap();
        uci.args = vec!["Unused=a, b".into(), "Log=log".into()];
        uci.source = Source::Binary(Binary { dir: Some(scratch.text(dir)), ..stored_binary(Artefact::of(b"")) });
        PairPlayer::new(&matchup(first, builtin()), &files(misbehaving::engine()))
    };
    start_in("").unwrap();
    assert_eq!(scratch.receivers_of("uci").len(), 1, "the relative path of the log is in the folder");

    let error = start_in("absent").err().unwrap();
    assert!(error.to_string().contains("absent is not on this machine"), "{error}");
}

#[test]
fn an_option_that_the_engine_would_ignore_is_refused_before_the_first_game() {
    let refusal =
        |matchup: &Matchup| PairPlayer::new(matchup, &files(misbehaving::engine())).err().unwrap().to_string();
    assert!(refusal(&matchup(external(&[("Knigth", "300")]), builtin())).contains("did you mean `Knight`"));
    assert!(refusal(&matchup(external(&[("Knight", "901")]), builtin())).contains("100..=900"));
    assert!(refusal(&matchup(external(&[("EvalFile", "a\nquit")]), builtin())).contains("line break"));
    let tuned = vec![integer("queen")];
    assert!(refusal(&Matchup { tuned, ..matchup(builtin(), external(&[])) }).contains("no option `queen`"));
}

#[test]
fn searches_may_be_sent_far_ahead() {
    let mut engine = uci::Engine::start(misbehaving::engine()).unwrap();
    // Both the commands and the answers are more than a pipe holds.
    for _ in 0..3000 {
        engine.send("position fen 6k1/5ppp/8/8/8/8/8/R3K3 w - - 0 1");
        engine.send("go depth 1");
    }
    for _ in 0..3000 {
        let report = engine.read_search(AGES).unwrap();
        assert_eq!((report.best_move.as_str(), report.score), ("a1a8", Some(Score::MateIn(1))));
    }
}

/// Runs a copy of this test as the parent to be killed.
#[test]
fn engines_behind_a_wrapper_die_with_a_killed_parent() {
    const PROGRAM: &str = "ENGINE_OF_DOOMED_PARENT";
    if let Some(program) = std::env::var_os(PROGRAM) {
        let mut engine = uci::Engine::start(program.as_ref()).unwrap();
        engine.send("go nodes 1");
        let _ = engine.read_search(AGES);
        return;
    }
    let scratch = Scratch::new();
    let wrapper = scratch.script("wrapper", r#""$ENGINE" Fault=hang "Fault Ply=0" "Log=$SCRATCH/log"; exit"#);
    let mut parent = Command::new(std::env::current_exe().unwrap())
        .arg("engines_behind_a_wrapper_die_with_a_killed_parent")
        .env(PROGRAM, wrapper)
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    wait_until("the engine hangs", || !scratch.receivers_of("go").is_empty());
    let engine = scratch.receivers_of("go").remove(0);
    assert!(is_alive(&engine));
    parent.kill().unwrap();
    parent.wait().unwrap();
    wait_until("the engine dies", || !is_alive(&engine));
}
