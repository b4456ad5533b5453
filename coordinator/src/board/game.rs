//! The rules, for a page that knows none.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use opposition_core::{Board, Colour, Ending, Game, Move, pgn};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tonic::Status;

use super::{Answer, Body, Host};

const MAX_PLIES: usize = 2_000;

/// A game as the page holds it: a FEN, or none for the usual start, and moves in coordinate notation.
#[derive(Deserialize, Serialize)]
pub(super) struct Line {
    start: Option<String>,
    moves: Vec<String>,
}

impl Line {
    pub fn of(game: &Game) -> Line {
        Line { start: Some(game.start().fen()), moves: steps(game).map(|(board, mv)| board.uci(mv, false)).collect() }
    }

    pub fn replay(&self) -> Result<Game, Status> {
        if self.moves.len() > MAX_PLIES {
            return Err(Status::invalid_argument(format!("the board takes games of at most {MAX_PLIES} plies")));
        }
        let mut game = Game::new(self.start.as_deref().map_or(Ok(Board::start()), read_fen)?);
        for text in &self.moves {
            game.play(read_move(game.board(), text)?);
        }
        Ok(game)
    }
}

pub(super) fn read_fen(fen: &str) -> Result<Board, Status> {
    Board::from_fen(fen).map_err(|error| Status::invalid_argument(error.to_string()))
}

pub(super) fn read_move(board: &Board, text: &str) -> Result<Move, Status> {
    let illegal = || Status::invalid_argument(format!("`{text:.12}` is not a legal move in {}", board.fen()));
    board.parse_uci(text).ok_or_else(illegal)
}

fn steps(game: &Game) -> impl Iterator<Item = (Board, Move)> {
    game.moves().iter().scan(*game.start(), |board, &mv| Some((std::mem::replace(board, board.play(mv)), mv)))
}

pub(super) fn describe_move(board: &Board, mv: Move) -> Value {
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
pub(super) struct GameRequest {
    line: Line,
    white: Option<String>,
    black: Option<String>,
    /// A result that the rules did not bring about, such as by resignation.
    result: Option<String>,
}

pub(super) async fn describe(Body(request): Body<GameRequest>) -> Answer {
    let game = request.line.replay()?;
    let (board, ending) = (game.board(), game.ending());
    let position = |board: &Board, mv: Option<Value>| {
        let check = board.in_check().then(|| board.king(board.side_to_move()).to_string());
        json!({ "fen": board.fen(), "check": check, "move": mv })
    };
    let later = steps(&game).map(|(board, mv)| position(&board.play(mv), Some(describe_move(&board, mv))));
    let positions: Vec<_> = std::iter::once(position(game.start(), None)).chain(later).collect();
    let legal: Vec<_> =
        board.legal_moves().iter().filter(|_| ending.is_none()).map(|&mv| describe_move(board, mv)).collect();
    let result = match (ending, board.side_to_move()) {
        (Some(Ending::Checkmate), Colour::White) => "0-1",
        (Some(Ending::Checkmate), Colour::Black) => "1-0",
        (Some(_), _) => "1/2-1/2",
        (None, _) => request.result.as_deref().filter(|r| matches!(*r, "1-0" | "0-1" | "1/2-1/2")).unwrap_or("*"),
    };

    let [white, black] = [&request.white, &request.black].map(|name| name.as_deref().unwrap_or("?"));
    let tags =
        [("Event", "?"), ("Site", "?"), ("Date", "????.??.??"), ("Round", "?"), ("White", white), ("Black", black)];
    let mut text = Vec::new();
    pgn::write(&mut text, &tags, &game, &[], result).map_err(Status::from)?;
    let (ending, pgn) = (ending.map(|ending| ending.to_string()), String::from_utf8_lossy(&text));
    Ok(Json(json!({ "positions": positions, "legal": legal, "ending": ending, "result": result, "pgn": pgn })))
}

#[derive(Deserialize)]
pub(super) struct ImportRequest {
    /// A FEN, or PGN whose first game is taken.
    text: String,
}

pub(super) async fn import(State(host): State<Arc<Host>>, Body(request): Body<ImportRequest>) -> Answer {
    host.compute(move |_| {
        let text = request.text.replace("\r\n", "\n").replace('\u{feff}', "");
        let text = text.trim();
        let first_word = text.split_whitespace().next().unwrap_or_default();
        if !text.starts_with(['[', '{', ';', '%']) && first_word.matches('/').count() > 2 {
            return Ok(Json(json!({ "line": Line::of(&Game::new(read_fen(text)?)), "result": "*" })));
        }
        let record = pgn::Reader::new(text.as_bytes())
            .next()
            .ok_or_else(|| Status::invalid_argument("paste a FEN or a game"))?;
        let record = record.map_err(|error| Status::invalid_argument(error.to_string()))?;
        let game = record.game().ok_or_else(|| Status::invalid_argument("the game has a null move; remove it"))?;
        let (white, black) = (record.tag("White"), record.tag("Black"));
        Ok(Json(json!({ "line": Line::of(&game), "white": white, "black": black, "result": record.result })))
    })
    .await
}
