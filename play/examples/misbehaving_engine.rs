//! A UCI engine for tests, which plays real chess until it is told to misbehave.
//!
//! Options may also be given as `Name=Value` arguments. `Fault` strikes from ply `Fault Ply` on, which by default is
//! later than the preflight looks. `Log` names a file to which each command is added after the process's id.

use std::collections::HashMap;
use std::fs::OpenOptions;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufRead, Write};
use std::time::Duration;

use opposition_core::{Board, Colour, Evaluator, Game, Limits, Params, SearchResult, Searcher};

const FAULTS: &str = "none crash hang chatter flood flood-stderr long-line illegal no-move late \
                      mute deaf overshoot undershoot ignore-depth ignore-nodes soft-nodes random stateful \
                      white-view stray-move prefix-names fragile lingering no-scores";

const OPTIONS: [&str; 16] = [
    "Fault Ply type spin default 12 min 0 max 1000",
    "Log type string default <empty>",
    "Knight type spin default 320 min 100 max 900",
    "Knight Bonus type spin default 150 min 100 max 200",
    "Bishop Value type spin default 330 min 100 max 900",
    "Rook Scale type string default 1.0",
    "Sees Queen type check default true",
    "Rook Style type combo default Sound var Blind var Sound var Half Blind",
    "Unused type spin default 3 min 2 max 5",
    "Spares type spin default 0 min 0 max 10000",
    "Threads type spin default 2 min 1 max 64",
    "Hash type spin default 1 min 1 max 64",
    "OwnBook type check default true",
    "Ponder type check default true",
    "UCI_Chess960 type check default false",
    "EvalFile type string default <empty>",
];

struct Engine {
    options: HashMap<String, String>,
    game: Game,
    searcher: Searcher,
    /// The position of the last search.
    last_key: u64,
}

/// `genfens N seed S book None`, and perhaps `stuck`, which makes it ignore the seed.
fn print_openings(command: &str) {
    let words: Vec<&str> = command.split(' ').collect();
    let seed = if words.contains(&"stuck") { 0 } else { words[3].parse().unwrap() };
    for index in 0..words[1].parse().unwrap() {
        println!("info string genfens {}", opposition_core::openings::generate(seed, index).fen());
    }
}

fn main() {
    if let Some(command) = std::env::args().find(|argument| argument.starts_with("genfens ")) {
        return print_openings(&command);
    }
    let arguments = std::env::args()
        .filter_map(|argument| argument.split_once('=').map(|(name, value)| (name.into(), value.into())));
    let searcher = Searcher::new(&Params::default(), Evaluator::Classical, 64);
    let mut engine = Engine { options: arguments.collect(), game: Game::new(Board::start()), searcher, last_key: 0 };
    io::stdout().write_all(b"A banner in Latin-1: caf\xe9\r\n").unwrap();
    for line in io::stdin().lock().lines().map_while(Result::ok) {
        engine.obey(&line);
        if let Ok(mut log) = OpenOptions::new().create(true).append(true).open(engine.option("Log")) {
            log.write_all(format!("{} {line}\n", std::process::id()).as_bytes()).unwrap();
        }
        match line.split_once(' ').unwrap_or((&line, "")) {
            ("go", limits) => engine.go(limits),
            ("isready", _) => println!("readyok\r"),
            ("quit", _) => return,
            _ => {}
        }
    }
}

impl Engine {
    fn option(&self, name: &str) -> &str {
        self.options.get(name).map_or("", String::as_str)
    }

    fn number(&self, name: &str, default: f64) -> f64 {
        self.option(name).parse().unwrap_or(default)
    }

    fn obey(&mut self, line: &str) {
        match line.split_once(' ').unwrap_or((line, "")) {
            ("uci", _) if self.option("Fault") != "mute" => self.introduce(),
            ("setoption", rest) => {
                if let Some((name, value)) = rest.trim_start_matches("name ").split_once(" value ") {
                    let is_misread = self.option("Fault") == "prefix-names" && name.starts_with("Knight");
                    self.options.insert(if is_misread { "Knight" } else { name }.into(), value.into());
                }
            }
            ("ucinewgame", _) if self.option("Fault") != "stateful" => self.searcher.new_game(),
            ("position", rest) => {
                let (start, moves) = rest.split_once(" moves ").unwrap_or((rest, ""));
                self.game = Game::new(
                    start.strip_prefix("fen ").map_or_else(Board::start, |fen| Board::from_fen(fen).unwrap()),
                );
                for text in moves.split_whitespace() {
                    self.game.play(self.game.board().parse_uci(text).unwrap());
                }
            }
            _ => {}
        }
    }

    fn introduce(&self) {
        println!("id name Misbehaving Engine");
        println!("option name Fault type combo default none var {}", FAULTS.replace(' ', " var "));
        OPTIONS.iter().for_each(|option| println!("option name {option}"));
        (0..self.number("Spares", 0.0) as u32)
            .for_each(|n| println!("option name Spare{n} type spin default 0 min 0 max 9"));
        println!("uciok");
    }

    fn go(&mut self, arguments: &str) {
        let fault = self.option("Fault").to_owned();
        let limit = |name| {
            arguments.split(' ').skip_while(|&word| word != name).nth(1).and_then(|word| word.parse::<u64>().ok())
        };
        let mut limits =
            Limits { nodes: limit("nodes"), depth: limit("depth").map(|depth| depth as u8), ..Limits::default() };
        match fault.as_str() {
            "overshoot" if limits.nodes.is_some() => limits.nodes = Some(30_000),
            "undershoot" => limits.depth = Some(1),
            "ignore-depth" => limits.depth = Some(8),
            "random" => limits.nodes = Some(50 + RandomState::new().hash_one(()) % 100),
            "lingering" if self.game.moves().is_empty() && self.last_key % 8 == 7 => limits.nodes = Some(50),
            _ if limits == Limits::default() => limits.nodes = Some(100),
            _ => {}
        }
        self.last_key = self.game.board().key();
        if fault != "deaf" {
            self.searcher.set_params(&self.params());
        }
        assert!(fault != "fragile" || self.option("Unused") != "5", "division by zero");
        let result = match (fault.as_str(), limits.nodes) {
            ("soft-nodes", Some(nodes)) => self.deepen_past(nodes),
            ("ignore-nodes", Some(_)) => self.deepen_past(u64::MAX),
            _ => {
                let result = self.searcher.search(&self.game, &limits);
                self.report(&result, result.nodes);
                result
            }
        };
        let best = self.game.board().uci(result.best.unwrap(), self.option("UCI_Chess960") == "true");
        let is_due = self.game.moves().len() as f64 >= self.number("Fault Ply", 12.0);
        println!("bestmove {}", if is_due { misbehave(&fault, &best) } else { &best });
        if is_due && fault == "stray-move" {
            println!("bestmove {best}");
        }
    }

    /// Finishes the depth in which it passes this many nodes.
    fn deepen_past(&mut self, enough: u64) -> SearchResult {
        let mut nodes = 0;
        let mut depth = 0;
        loop {
            depth += 1;
            let result = self.searcher.search(&self.game, &Limits { depth: Some(depth), ..Limits::default() });
            nodes += result.nodes;
            self.report(&result, nodes);
            if nodes >= enough || depth == 20 {
                return result;
            }
        }
    }

    fn report(&self, result: &SearchResult, nodes: u64) {
        let is_reversed = self.option("Fault") == "white-view" && self.game.board().side_to_move() == Colour::Black;
        let score = match result.score.centipawns() {
            Some(centipawns) if is_reversed => format!("cp {}", -centipawns),
            _ => result.score.to_string(),
        };
        let score = if self.option("Fault") == "no-scores" { String::new() } else { format!("score {score} ") };
        println!("info depth {} {score}nodes {nodes}", result.depth);
    }

    fn params(&self) -> Params {
        let mut params = Params::default();
        params.set("knight", self.number("Knight", 320.0) as i32).unwrap();
        params.set("bishop", self.number("Bishop Value", 330.0) as i32).unwrap();
        let rook = if self.option("Rook Style").ends_with("Blind") { 0.0 } else { 500.0 };
        params.set("rook", (rook * self.number("Rook Scale", 1.0)) as i32).unwrap();
        if self.option("Sees Queen") == "false" {
            params.set("queen", 0).unwrap();
        }
        params
    }
}

/// Returns the move to play, if it returns at all.
fn misbehave<'a>(fault: &str, best: &'a str) -> &'a str {
    let sleep = |milliseconds| std::thread::sleep(Duration::from_millis(milliseconds));
    let noise = format!("info string {}", "x".repeat(4000));
    loop {
        match fault {
            "crash" => {
                eprintln!("assertion failed: the king is missing");
                std::process::exit(3);
            }
            "hang" => sleep(1000),
            "chatter" => {
                println!("info string still thinking");
                sleep(10);
            }
            "flood" => println!("{noise}"),
            "flood-stderr" => eprintln!("{noise}"),
            "long-line" => print!("{noise}"),
            "illegal" => return "a1a1",
            "no-move" => return "(none)",
            "late" => {
                sleep(1500);
                return best;
            }
            _ => return best,
        }
    }
}
