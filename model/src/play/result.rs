//! How a pair ended.

use serde::{Deserialize, Serialize};

use super::Limit;

/// One worker's play of a pair.
#[derive(Clone, Debug, PartialEq)]
pub struct PairResult {
    pub number: u64,
    /// As a FEN of six fields.
    pub opening: String,
    /// The game in which the first player had White, then the other.
    pub games: [Game; 2],
    /// A hash of both games' moves. Two plays of a deterministic pair agree on it.
    pub digest: u64,
    /// The limits that the players really had, after the worker scaled them. `None` stands for their matchup's.
    pub played_limits: Option<[Limit; 2]>,
    /// What an engine did wrong without losing by it, each in one short line.
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Game {
    /// Half-points of the first player: 0, 1 or 2.
    pub score: u8,
    pub termination: Termination,
    pub plies: u32,
    /// Empty, unless the pair was to keep its moves or had a fault.
    pub moves: Vec<PlayedMove>,
    /// Set if [`Termination::is_fault`].
    pub fault: Option<Box<Fault>>,
}

/// How the loser of a game misbehaved, with all that its author needs to repeat that. A built-in player has no logs.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Fault {
    /// What it did, in one short line.
    pub summary: String,
    /// The last 16 KiB that it wrote to its standard error.
    pub standard_error: String,
    /// The shell command that started it.
    pub start_command: String,
    /// `uci`, and all that it was sent for this game. Beyond 256 KiB, the middle is left out.
    pub commands: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct PlayedMove {
    /// The engine core's 16-bit move.
    pub bits: u32,
    /// The mover's own view, if it gave one.
    pub score: Option<Score>,
    pub depth: u32,
    pub time_ms: u32,
}

/// An engine's view of a position, from the side to move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Score {
    Centipawns(i32),
    /// In moves. It is negative for the side that is mated.
    MateIn(i32),
}

/// Why a game ended. The numbers are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, strum::FromRepr)]
#[serde(rename_all = "snake_case")]
#[repr(i32)]
pub enum Termination {
    Checkmate = 1,
    Stalemate = 2,
    Repetition = 3,
    FiftyMoves = 4,
    InsufficientMaterial = 5,
    ResignRule = 6,
    DrawRule = 7,
    Tablebase = 8,
    Crash = 20,
    Hang = 21,
    Flood = 22,
    IllegalMove = 23,
    TimeLoss = 24,
}

impl Termination {
    /// Whether the loser misbehaved, rather than lost at chess.
    pub fn is_fault(self) -> bool {
        self >= Self::Crash
    }

    pub fn describe(self) -> &'static str {
        match self {
            Self::Checkmate => "checkmate",
            Self::Stalemate => "stalemate",
            Self::Repetition => "threefold repetition",
            Self::FiftyMoves => "fifty-move rule",
            Self::InsufficientMaterial => "insufficient material",
            Self::ResignRule => "resign adjudication",
            Self::DrawRule => "draw adjudication",
            Self::Tablebase => "tablebase adjudication",
            Self::Crash => "crash",
            Self::Hang => "hang",
            Self::Flood => "output flood",
            Self::IllegalMove => "illegal move",
            Self::TimeLoss => "loss on time",
        }
    }
}

impl Game {
    /// Without its moves, or any word of what a fault was.
    pub fn new(score: u8, termination: Termination, plies: u32) -> Self {
        Self { score, termination, plies, moves: Vec::new(), fault: termination.is_fault().then(Box::default) }
    }

    /// 0 for the first player and 1 for the second, if the game was not drawn.
    pub fn loser(&self) -> usize {
        usize::from(self.score > 0)
    }

    /// Such as `crash: exited with status 3`. `None` if the game ended by the rules or by adjudication.
    pub fn cause_of_fault(&self) -> Option<String> {
        let fault = self.fault.as_ref()?;
        Some(format!("{}: {}", self.termination.describe(), fault.summary))
    }
}

impl PairResult {
    /// Half-points of the first player, from 0 to 4.
    pub fn score(&self) -> u8 {
        self.games[0].score + self.games[1].score
    }

    /// Whether each game has the same score, for the same reason.
    pub fn ends_like(&self, other: &Self) -> bool {
        let ending = |game: &Game| (game.score, game.termination);
        self.games.each_ref().map(ending) == other.games.each_ref().map(ending)
    }

    pub fn has_fault(&self) -> bool {
        self.faults() != [0, 0]
    }

    /// Games lost through a fault, by the first player and by the second.
    pub fn faults(&self) -> [u64; 2] {
        let mut faults = [0; 2];
        for game in self.games.iter().filter(|game| game.termination.is_fault()) {
            faults[game.loser()] += 1;
        }
        faults
    }
}
