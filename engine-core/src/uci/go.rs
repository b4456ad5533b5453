//! The arguments of the `go` command.

use std::time::Duration;

use crate::{Board, Clock, Colour, Limits, Move, text::excerpt};

const NUMERIC: [&str; 9] = ["wtime", "btime", "winc", "binc", "movestogo", "movetime", "depth", "nodes", "mate"];

#[derive(Default)]
pub(crate) struct Go {
    pub limits: Limits,
    pub mate: Option<i32>,
    pub only: Vec<Move>,
    pub infinite: bool,
    pub ponder: bool,
}

impl Go {
    /// Reads what it can and complains of the rest, since a GUI waits for a move whatever it sent.
    pub(crate) fn parse(words: &[&str], board: &Board, mut complain: impl FnMut(String)) -> Go {
        let mut go = Go::default();
        let (mut remaining, mut clock) = (None, Clock::default());
        let mut meant_a_limit = false;
        let is_white = board.side_to_move() == Colour::White;
        let mut words = words.iter().copied().peekable();
        let is_keyword = |word: &str| NUMERIC.contains(&word) || matches!(word, "infinite" | "ponder" | "searchmoves");

        while let Some(word) = words.next() {
            match word {
                "infinite" => go.infinite = true,
                "ponder" => go.ponder = true,
                "searchmoves" => {
                    while let Some(text) = words.next_if(|word| !is_keyword(word)) {
                        match board.parse_uci(text) {
                            Some(mv) => go.only.push(mv),
                            None => complain(format!("ignored `{}` in searchmoves: not a legal move", excerpt(text))),
                        }
                    }
                }
                _ => {
                    meant_a_limit = true;
                    let value = NUMERIC.contains(&word).then(|| words.next_if(|word| !is_keyword(word)));
                    let Some(number) = value.flatten().and_then(parse_amount) else {
                        complain(format!("ignored `{}` in go: not a known limit with a number", excerpt(word)));
                        continue;
                    };
                    let time = Duration::from_millis(number);
                    match (word, is_white) {
                        ("wtime", true) | ("btime", false) => remaining = Some(time),
                        ("winc", true) | ("binc", false) => clock.increment = time,
                        ("movestogo", _) => clock.moves_to_go = u32::try_from(number).ok().filter(|&moves| moves > 0),
                        ("movetime", _) => go.limits.move_time = Some(time),
                        ("depth", _) => go.limits.depth = Some(number.try_into().unwrap_or(u8::MAX)),
                        ("nodes", _) => go.limits.nodes = Some(number),
                        ("mate", _) => go.mate = Some(number.try_into().unwrap_or(i32::MAX)),
                        _ => {}
                    }
                }
            }
        }
        go.limits.clock = remaining.map(|remaining| Clock { remaining, ..clock });
        // A limit that is malformed, or only for the other side, must not turn into a search without end.
        if meant_a_limit && !go.infinite && !go.has_limit() {
            go.limits.move_time = Some(Duration::from_millis(100));
        }
        go
    }

    fn has_limit(&self) -> bool {
        self.limits != Limits::default() || self.mate.is_some()
    }
}

/// Some GUIs send a negative time when a clock has run out, and some a fraction.
fn parse_amount(text: &str) -> Option<u64> {
    text.parse()
        .ok()
        .or_else(|| text.parse::<f64>().ok().filter(|number| number.is_finite()).map(|number| number as u64))
}
