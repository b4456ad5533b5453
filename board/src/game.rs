//! The rules, for a page that knows none.

use axum::Json;
use opposition_core::{Board, Colour, Ending, Game, Move, pgn};
use opposition_site::Refusal;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::host::compute_at_once;
use crate::request::{Answer, Body};

const MAX_PLIES: usize = 2_000;
/// The tags that every game must have besides its players and result, with the values that stand for "unknown".
const UNKNOWN_TAGS: [(&str, &str); 4] = [("Event", "?"), ("Site", "?"), ("Date", "????.??.??"), ("Round", "?")];

/// A game as the page holds it: a FEN, or none for the usual start, and moves in coordinate notation.
#[derive(Deserialize, Serialize)]
pub(crate) struct Line {
    start: Option<String>,
    moves: Vec<String>,
}

impl Line {
    pub(crate) fn of(game: &Game) -> Line {
        Line { start: Some(game.start().fen()), moves: steps(game).map(|(board, mv)| board.uci(mv, false)).collect() }
    }

    pub(crate) fn replay(&self) -> Result<Game, Refusal> {
        check_length(self.moves.len())?;
        let mut game = Game::new(self.start.as_deref().map_or(Ok(Board::start()), read_fen)?);
        for text in &self.moves {
            game.play(read_move(game.board(), text)?);
        }
        Ok(game)
    }
}

pub(crate) fn check_length(plies: usize) -> Result<(), Refusal> {
    if plies > MAX_PLIES {
        return Err(Refusal::bad_request(format!("the board takes games of at most {MAX_PLIES} plies")));
    }
    Ok(())
}

pub(crate) fn read_fen(fen: &str) -> Result<Board, Refusal> {
    Board::from_fen(fen).map_err(Refusal::bad_request)
}

pub(crate) fn read_move(board: &Board, text: &str) -> Result<Move, Refusal> {
    let illegal = || Refusal::bad_request(format!("`{text:.12}` is not a legal move in {}", board.fen()));
    board.parse_uci(text).ok_or_else(illegal)
}

fn steps(game: &Game) -> impl Iterator<Item = (Board, Move)> {
    game.moves().iter().scan(*game.start(), |board, &mv| Some((std::mem::replace(board, board.play(mv)), mv)))
}

pub(crate) fn describe_move(board: &Board, mv: Move) -> Value {
    // In Chess960 the king may not move at all, so there it is dropped on its rook.
    let to = if board.is_chess960() { mv.to() } else { mv.destination() };
    json!({
        "uci": board.uci(mv, false),
        "san": board.san(mv),
        "from": mv.from().to_string(),
        "to": to.to_string(),
        "rook": mv.is_castling().then(|| mv.to().to_string()),
        "promotion": mv.promotion().map(|piece| piece.letter()),
    })
}

#[derive(Deserialize)]
pub(crate) struct GameRequest {
    line: Line,
    white: Option<String>,
    black: Option<String>,
    /// A result that the rules did not bring about, such as by resignation.
    result: Option<String>,
    /// The other tags of a game that was loaded.
    #[serde(default)]
    tags: Vec<(String, String)>,
}

pub(crate) async fn describe(Body(request): Body<GameRequest>) -> Answer {
    compute_at_once(move || request.describe().map(Json)).await
}

impl GameRequest {
    pub(crate) fn describe(&self) -> Answer<Value> {
        let game = self.line.replay()?;
        let board = game.board();
        let later = steps(&game).map(|(board, mv)| describe_position(&board.play(mv), Some(describe_move(&board, mv))));
        let positions: Vec<_> = std::iter::once(describe_position(game.start(), None)).chain(later).collect();
        let may_go_on = game.ending().is_none() && game.moves().len() < MAX_PLIES;
        let legal: Vec<_> =
            board.legal_moves().iter().filter(|_| may_go_on).map(|&mv| describe_move(board, mv)).collect();
        let result = result_of(&game, self.result.as_deref());
        Ok(json!({
            "positions": positions,
            "legal": legal,
            "ending": game.ending().map(|ending| ending.to_string()),
            "result": result,
            "is_decided_by_rules": result_by_rules(&game) == Some(result),
            "pgn": self.pgn(&game, result)?,
        }))
    }

    fn pgn(&self, game: &Game, result: &str) -> Answer<String> {
        let mut tags = vec![
            ("White", self.white.as_deref().unwrap_or("?")),
            ("Black", self.black.as_deref().unwrap_or("?")),
            ("Result", result),
        ];
        let given = self.tags.iter().take(pgn::MAX_TAGS).map(|(name, value)| (name.as_str(), value.as_str()));
        for (name, value) in given.chain(UNKNOWN_TAGS) {
            if !tags.iter().any(|(known, _)| known.eq_ignore_ascii_case(name)) {
                tags.push((name, value));
            }
        }
        let mut text = Vec::new();
        pgn::write(&mut text, &tags, game, &[], result).map_err(Refusal::internal)?;
        String::from_utf8(text).map_err(Refusal::internal)
    }
}

/// A game's result, given the one that is `stated` for it. Only checkmate and stalemate overrule that: a game may be
/// resigned or lost on time in a position where a draw could have been claimed.
pub(crate) fn result_of<'a>(game: &Game, stated: Option<&'a str>) -> &'a str {
    let is_final = matches!(game.ending(), Some(Ending::Checkmate | Ending::Stalemate));
    let stated = stated.filter(|result| !is_final && matches!(*result, "1-0" | "0-1" | "1/2-1/2"));
    stated.or(result_by_rules(game)).unwrap_or("*")
}

fn result_by_rules(game: &Game) -> Option<&'static str> {
    Some(match (game.ending()?, game.board().side_to_move()) {
        (Ending::Checkmate, Colour::White) => "0-1",
        (Ending::Checkmate, Colour::Black) => "1-0",
        _ => "1/2-1/2",
    })
}

/// `last_move` led to the position.
fn describe_position(board: &Board, last_move: Option<Value>) -> Value {
    let check = board.in_check().then(|| board.king(board.side_to_move()).to_string());
    json!({ "fen": board.fen(), "check": check, "move": last_move })
}
