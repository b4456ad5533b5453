//! What a reported pair means.

use crate::{GameResult, PairResult, Termination};

impl Termination {
    /// Whether the loser misbehaved, rather than lost at chess.
    pub fn is_fault(self) -> bool {
        self >= Self::Crash
    }

    pub fn describe(self) -> &'static str {
        match self {
            Self::Unspecified => "unknown",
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

impl GameResult {
    /// 0 for the first player and 1 for the second, if the game was not drawn.
    pub fn loser(&self) -> usize {
        usize::from(self.score > 0)
    }
}

impl PairResult {
    pub fn games(&self) -> impl Iterator<Item = &GameResult> {
        self.as_white.iter().chain(&self.as_black)
    }

    /// Half-points of the first player, from 0 to 4.
    pub fn score(&self) -> u8 {
        self.games().map(|game| game.score.min(2) as u8).sum()
    }

    /// Whether each game has the same score, for the same reason.
    pub fn ends_like(&self, other: &Self) -> bool {
        let ending = |game: &GameResult| (game.score, game.termination);
        self.games().map(ending).eq(other.games().map(ending))
    }

    pub fn has_fault(&self) -> bool {
        self.faults() != [0, 0]
    }

    /// Games lost through a fault, by the first player and by the second.
    pub fn faults(&self) -> [u64; 2] {
        let mut faults = [0; 2];
        for game in self.games().filter(|game| game.termination().is_fault()) {
            faults[game.loser()] += 1;
        }
        faults
    }
}
