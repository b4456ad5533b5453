//! Plays the same match with fastchess and with a `PairPlayer`, and fails unless every game is the same.
//!
//! ```text
//! OPPOSITION_FASTCHESS=PATH cargo run --release -p opposition-play --example versus_fastchess -- A B [PAIRS] [NODES]
//! ```
//!
//! `A` and `B` are deterministic UCI engines that play Chess960.
//! The CPU time of each runner, without its engines', is read from `/proc`.

use std::error::Error;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use opposition_core::{Game, openings, pgn};
use opposition_model::{
    Adjudication, Artefact, Binary, Draw, Engine, Limit, Matchup, Opening, Pair, Player, Resign, Rules, Source, Uci,
};
use opposition_play::{LocalFiles, PairPlayer, PgnTags, PlayerFiles, write_pgn};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_pcg::Pcg64;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const USAGE: &str = "set OPPOSITION_FASTCHESS to the path of fastchess, and give: ENGINE ENGINE [PAIRS] [NODES]";
const SEED: u64 = 1;

struct Match {
    fastchess: PathBuf,
    engines: [PathBuf; 2],
    openings: Vec<String>,
    chess960: bool,
    nodes: u64,
}

struct Played {
    /// Each game with its `Result` and `Termination` tags.
    games: Vec<(Game, [Option<String>; 2])>,
    pentanomial: [u32; 5],
    wall_time: Duration,
    own_cpu_time: Option<Duration>,
}

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [first, second, numbers @ ..] = &arguments[..] else { return Err(USAGE.into()) };
    let number = |index: usize, default| numbers.get(index).map_or(Ok(default), |text| text.parse::<u64>());
    let pairs = number(0, 50)?;
    let mut contest = Match {
        fastchess: fs::canonicalize(std::env::var_os("OPPOSITION_FASTCHESS").ok_or(USAGE)?)?,
        engines: [fs::canonicalize(first)?, fs::canonicalize(second)?],
        openings: (0..pairs).map(|index| openings::generate(SEED, index).fen()).collect(),
        chess960: false,
        nodes: number(1, 1000)?,
    };
    for (name, adjudication) in adjudications() {
        contest.compare(name, adjudication)?;
    }
    let mut random = Pcg64::seed_from_u64(SEED);
    contest.openings = (0..pairs).map(|_| double_chess960(&mut random)).collect();
    contest.chess960 = true;
    contest.compare("double Chess960", Adjudication::default())?;
    println!("Every move, result and count is the same.");
    Ok(())
}

/// A start position in which each side's pieces are shuffled apart from the other's.
fn double_chess960(random: &mut Pcg64) -> String {
    let [white, black] = [(); 2].map(|()| back_rank(random));
    let rook_files =
        |rank: &str| -> String { rank.rmatch_indices('r').map(|(file, _)| &"abcdefgh"[file..=file]).collect() };
    let rights = rook_files(&white).to_uppercase() + &rook_files(&black);
    format!("{black}/pppppppp/8/8/8/8/PPPPPPPP/{} w {rights} - 0 1", white.to_uppercase())
}

/// The king stands between the rooks, and the bishops on squares of both colours.
fn back_rank(random: &mut Pcg64) -> String {
    let mut pieces = ['r', 'n', 'b', 'q', 'k', 'b', 'n', 'r'];
    loop {
        pieces.shuffle(random);
        let rank = String::from_iter(pieces);
        let bishop_files: usize = rank.match_indices('b').map(|(file, _)| file).sum();
        if rank.replace(['n', 'b', 'q'], "") == "rkr" && bishop_files % 2 == 1 {
            return rank;
        }
    }
}

fn adjudications() -> [(&'static str, Adjudication); 3] {
    let rules = |resign_score, two_sided, from_move, draw_score| Adjudication {
        resign: Some(Resign { moves: 3, score: resign_score, two_sided }),
        draw: Some(Draw { from_move, moves: 8, score: draw_score }),
        syzygy_pieces: None,
    };
    [
        ("no adjudication", Adjudication::default()),
        ("OpenBench's adjudication", rules(400, false, 40, 10)),
        ("two-sided resignation, and draws early and often", rules(600, true, 20, 150)),
    ]
}

impl Match {
    fn compare(&self, name: &str, adjudication: Adjudication) -> Result<()> {
        let theirs = self.by_fastchess(&adjudication)?;
        let ours = self.by_us(adjudication)?;
        println!("{name}:\n  fastchess   {theirs}\n  opposition  {ours}");
        if let Some(index) = (0..ours.games.len()).find(|&index| theirs.games.get(index) != ours.games.get(index)) {
            return Err(format!("game {} differs: {}", index + 1, self.openings[index / 2]).into());
        }
        if theirs.pentanomial != ours.pentanomial {
            return Err("the pentanomial counts differ".into());
        }
        Ok(())
    }

    fn by_fastchess(&self, adjudication: &Adjudication) -> Result<Played> {
        // fastchess writes its state to the current folder.
        let folder = tempfile::tempdir()?;
        fs::write(folder.path().join("book.epd"), self.openings.join("\n") + "\n")?;
        let mut options = format!(
            "-each nodes={} -rounds {} -repeat -concurrency 1 -openings file=book.epd format=epd order=sequential \
             -pgnout file=games.pgn -ratinginterval 0 -autosaveinterval 0",
            self.nodes,
            self.openings.len()
        );
        if let Some(Resign { moves, score, two_sided }) = adjudication.resign {
            options += &format!(" -resign movecount={moves} score={score} twosided={two_sided}");
        }
        if let Some(Draw { from_move, moves, score }) = adjudication.draw {
            options += &format!(" -draw movenumber={from_move} movecount={moves} score={score}");
        }
        if self.chess960 {
            options += " -variant fischerandom";
        }
        let mut command = Command::new(&self.fastchess);
        for (engine, name) in self.engines.iter().zip(["A", "B"]) {
            command.arg("-engine").arg(format!("cmd={}", engine.display())).arg(format!("name={name}"));
        }
        let started = Instant::now();
        let mut child = command.args(options.split(' ')).current_dir(&folder).stdout(Stdio::piped()).spawn()?;
        let output = io::read_to_string(child.stdout.take().expect("it is piped"))?;
        let own_cpu_time = cpu_time(child.id());
        if !child.wait()?.success() {
            return Err(format!("fastchess failed: {output}").into());
        }
        let counts = output.rsplit_once("Ptnml(0-2): [").and_then(|(_, rest)| rest.split_once(']'));
        let counts =
            counts.ok_or("fastchess printed no counts")?.0.split(", ").flat_map(str::parse).collect::<Vec<u32>>();
        Ok(Played {
            wall_time: started.elapsed(),
            games: read_games(BufReader::new(File::open(folder.path().join("games.pgn"))?))?,
            pentanomial: counts.as_slice().try_into()?,
            own_cpu_time,
        })
    }

    fn by_us(&self, adjudication: Adjudication) -> Result<Played> {
        // Only a worker looks at a player's source. Here `files` name the programs.
        let binary = Binary { file: Artefact::of(&[]), path: String::new(), dir: None, system: None };
        let engine = Engine::Uci(Uci::new(Source::Binary(binary)));
        let players = ["A", "B"].map(|name| Player::new(name, engine.clone()));
        let rules = Rules { adjudication, chess960: self.chess960, ..Rules::default() };
        let matchup = Matchup { rules, ..Matchup::new(players, Limit::of_nodes(self.nodes)) };
        let programs = self.engines.each_ref().map(|engine| PlayerFiles::new(Some(engine), None));
        let files = LocalFiles { players: programs, tablebases: None };

        let started = Instant::now();
        let cpu_time_before = cpu_time(std::process::id());
        let mut players = PairPlayer::new(&matchup, &files)?;
        let mut text = Vec::new();
        let mut pentanomial = [0; 5];
        for fen in &self.openings {
            let result = players.play(&Pair { keep_moves: true, ..Pair::new(0, Opening::Fen(fen.clone())) })?;
            pentanomial[usize::from(result.score())] += 1;
            write_pgn(&mut text, &PgnTags::default(), &matchup, &result)?;
        }
        drop(players);
        Ok(Played {
            wall_time: started.elapsed(),
            own_cpu_time: cpu_time(std::process::id()).zip(cpu_time_before).map(|(after, before)| after - before),
            games: read_games(text.as_slice())?,
            pentanomial,
        })
    }
}

fn read_games(input: impl BufRead) -> Result<Vec<(Game, [Option<String>; 2])>> {
    let read = |record: pgn::Record| {
        let tags = ["Result", "Termination"].map(|name| record.tag(name).map(str::to_owned));
        Ok((record.game().ok_or("a game has no valid moves")?, tags))
    };
    pgn::Reader::new(input).map(|record| read(record?)).collect()
}

/// The user and system time of a process that has not been reaped, without its children's.
fn cpu_time(pid: u32) -> Option<Duration> {
    const TICK: Duration = Duration::from_millis(10);
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    let ticks = stat.rsplit_once(") ")?.1.split(' ').skip(11).take(2).flat_map(str::parse::<u32>).sum();
    Some(TICK.saturating_mul(ticks))
}

impl std::fmt::Display for Played {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let games = self.games.len() as f64;
        write!(f, "{:?}, {:.2} games a second", self.pentanomial, games / self.wall_time.as_secs_f64())?;
        self.own_cpu_time
            .map_or(Ok(()), |time| write!(f, ", {:.2} ms of own CPU time a game", 1e3 * time.as_secs_f64() / games))
    }
}
