use std::{
    io::{self, BufRead, BufReader, PipeWriter, Write},
    sync::mpsc::{self, Receiver},
    thread,
    time::Duration,
};

use opposition_core::{Params, uci};

use crate::support::*;

/// The engine at the other end of two pipes.
pub(crate) struct Engine {
    input: PipeWriter,
    output: Receiver<String>,
}

impl Engine {
    pub(crate) fn start() -> Engine {
        let ((commands, input), (answers, engine_output)) = (io::pipe().unwrap(), io::pipe().unwrap());
        let (sender, output) = mpsc::channel();
        thread::spawn(move || uci::run(BufReader::new(commands), engine_output));
        thread::spawn(move || BufReader::new(answers).lines().try_for_each(|line| sender.send(line.unwrap())));
        Engine { input, output }
    }

    /// Sends commands, and returns the answers up to the first that starts with `last`.
    pub(crate) fn ask(&mut self, commands: &str, last: &str) -> Vec<String> {
        writeln!(self.input, "{commands}").unwrap();
        let mut lines: Vec<String> = Vec::new();
        while !lines.last().is_some_and(|line| line.starts_with(last)) {
            let line = self.output.recv_timeout(Duration::from_secs(60));
            lines.push(line.unwrap_or_else(|_| panic!("no `{last}` after `{commands}`: {lines:?}")));
        }
        lines
    }

    /// The last `info` line and the best move.
    pub(crate) fn search(&mut self, commands: &str) -> (String, String) {
        let lines = self.ask(commands, "bestmove");
        (lines[lines.len() - 2].clone(), field(&lines[lines.len() - 1], "bestmove").into())
    }
}

pub(crate) fn field<'a>(line: &'a str, name: &str) -> &'a str {
    line.split(' ').skip_while(|&word| word != name).nth(1).unwrap_or_else(|| panic!("no {name} in `{line}`"))
}

#[test]
fn tunables_are_listed_on_request_and_can_always_be_set() {
    let mut engine = Engine::start();
    let plain = engine.ask("uci", "uciok");
    for name in ["Hash", "Threads", "MultiPV", "Move Overhead", "Ponder", "UCI_Chess960", "SyzygyPath"] {
        assert!(plain.iter().any(|line| line.starts_with(&format!("option name {name} type "))), "{name}");
    }
    let nodes_after = |engine: &mut Engine, setting: &str| {
        field(&engine.search(&format!("{setting}\nucinewgame\ngo depth 8")).0, "nodes").to_string()
    };
    let before = nodes_after(&mut engine, "");
    assert_eq!(nodes_after(&mut engine, ""), before);
    assert_ne!(nodes_after(&mut engine, "setoption name RFP_Margin value 30"), before);
    let full = engine.ask("setoption name ListTunables value true\nuci", "uciok");
    assert_eq!(full.len(), plain.len() + Params::tunables().len());
}

#[test]
fn every_kind_of_limit_ends_a_search() {
    let mut engine = Engine::start();
    assert_eq!(field(&engine.search("go depth 5").0, "depth"), "5");
    assert_eq!(field(&engine.search("go nodes 3000").0, "nodes"), "3000");
    assert_eq!(engine.search("go searchmoves h2h4 depth 4").1, "h2h4");
    for go in
        ["movetime 20", "wtime 200 btime 1 winc 5 binc 5", "wtime 50 movestogo 1", "wtime -5", "depth x", "btime 50"]
    {
        assert!(board(START).parse_uci(&engine.search(&format!("go {go}")).1).is_some(), "{go}");
    }
    let (info, best) = engine.search("position fen r5k1/5Npp/8/8/2Q5/8/8/6K1 w - - 0 1\ngo mate 3");
    assert_eq!((field(&info, "mate"), best.as_str()), ("3", "f7h6"));
    let (info, best) = engine.search("position startpos moves f2f3 e7e5 g2g4 d8h4\ngo depth 3");
    assert_eq!((info.as_str(), best.as_str()), ("info depth 0 score mate 0", "0000"));
}

#[test]
fn infinite_searches_and_pondering_wait_for_the_gui() {
    let mut engine = Engine::start();
    for (go, release) in [("infinite", "stop"), ("ponder wtime 100", "ponderhit"), ("ponder wtime 100000", "stop")] {
        // The search of this dead position is over at once.
        let mut lines = engine.ask(&format!("position fen 7k/8/8/8/8/8/8/KN6 w - -\ngo {go}"), "info depth 120");
        lines.extend(engine.ask("setoption name Hash value 2\nisready", "readyok"));
        assert!(!lines.iter().any(|line| line.starts_with("bestmove")), "{go}");
        engine.ask(release, "bestmove");

        engine.ask(&format!("position startpos\ngo {go}"), "info depth 9");
        engine.ask("isready", "readyok");
        engine.ask(release, "bestmove");
    }
}

#[test]
fn several_lines_are_distinct_and_in_order() {
    let commands = format!("setoption name MultiPV value 4\nposition fen {KIWIPETE}\ngo depth 7");
    let lines = Engine::start().ask(&commands, "bestmove");
    let [last @ .., best] = &lines[lines.len() - 5..] else { unreachable!() };
    assert_eq!(last.iter().map(|line| field(line, "multipv")).collect::<Vec<_>>(), ["1", "2", "3", "4"]);
    assert!(last.is_sorted_by_key(|line| -field(line, "cp").parse::<i32>().unwrap()));
    assert_eq!(last.iter().map(|line| field(line, "pv")).collect::<std::collections::HashSet<_>>().len(), 4);
    assert_eq!(field(best, "bestmove"), field(&last[0], "pv"));
}

#[test]
fn a_search_that_is_cut_short_still_reports_every_line() {
    let mut engine = Engine::start();
    engine.ask("setoption name MultiPV value 3\nisready", "readyok");
    for nodes in (1000..5000).step_by(40) {
        let lines = engine.ask(&format!("ucinewgame\nposition startpos\ngo nodes {nodes}"), "bestmove");
        let last = &lines[lines.len() - 4..lines.len() - 1];
        assert_eq!(last.iter().map(|line| field(line, "multipv")).collect::<Vec<_>>(), ["1", "2", "3"], "{nodes}");
        assert_eq!(last.iter().map(|line| field(line, "pv")).collect::<std::collections::HashSet<_>>().len(), 3);
    }
}

#[test]
fn several_threads_find_a_mate() {
    let commands = "setoption name Threads value 3\nposition fen r5k1/5Npp/8/8/2Q5/8/8/6K1 w - -\ngo mate 3";
    let (info, best) = Engine::start().search(commands);
    assert_eq!((field(&info, "mate"), best.as_str()), ("3", "f7h6"));
}

#[test]
fn castling_is_spelt_as_the_option_says() {
    let mut engine = Engine::start();
    let search = format!("position fen {KIWIPETE}\ngo depth 2 searchmoves e1g1");
    assert_eq!(engine.search(&search).1, "e1g1");
    assert_eq!(engine.search(&format!("setoption name UCI_Chess960 value true\n{search}")).1, "e1h1");
}

#[test]
fn bad_commands_get_a_remark() {
    let mut engine = Engine::start();
    for (command, remark) in [
        ("hello", "unknown command `hello`"),
        ("setoption", "write `setoption name"),
        ("setoption name Hush value 1", "unknown option `Hush`"),
        ("setoption name Hash value 0", "Hash takes a whole number"),
        ("setoption name Ponder value maybe", "true or false"),
        ("setoption name queen value 99999", "outside 0..=3000"),
        ("setoption name SyzygyPath value no such  folder", "no such  folder: "),
        (&"x".repeat(2 << 20), "ignored a line"),
        ("position fen 8/8/8/8/8/8/8/8 w - - 0 1", "0 kings"),
        ("position startpos moves e2e5", "`e2e5` is not a legal move"),
    ] {
        let lines = engine.ask(&format!("{command}\nisready"), "readyok");
        assert!(lines[0].starts_with("info string ") && lines[0].contains(remark), "{lines:?}");
    }
    assert_eq!(engine.search("go depth 1").1, "0000");
}
