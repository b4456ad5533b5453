//! Reads what a person has pasted or opened: a FEN, or a game in PGN.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use opposition_core::{Game, pgn};
use opposition_site::Refusal;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::game::{Line, check_length, read_fen, result_of};
use crate::host::Host;
use crate::request::{Answer, Body};

/// The page holds these apart from the other tags, or they follow from the game.
const OWN_TAGS: [&str; 6] = ["White", "Black", "Result", "FEN", "SetUp", "Variant"];

#[derive(Deserialize)]
pub(crate) struct ImportRequest {
    text: String,
}

pub(crate) async fn import(State(host): State<Arc<Host>>, Body(request): Body<ImportRequest>) -> Answer {
    host.compute(move |_| read(&request.text).map(Json)).await
}

fn read(text: &str) -> Answer<Value> {
    let text = text.replace("\r\n", "\n").replace('\u{feff}', "");
    let text = text.trim();
    let first_word = text.split_whitespace().next().unwrap_or_default();
    let is_fen = !text.starts_with(['[', '{', ';', '%']) && first_word.matches('/').count() > 2;
    if is_fen {
        return Ok(json!({ "line": Line::of(&Game::new(read_fen(text)?)), "result": "*" }));
    }
    read_first_game(text)
}

fn read_first_game(text: &str) -> Answer<Value> {
    let no_game = || Refusal::bad_request("this is neither a position nor a game; paste a FEN or PGN");
    let mut reader = pgn::Reader::new(text.as_bytes());
    let record = reader.next().ok_or_else(no_game)?.map_err(Refusal::bad_request)?;
    // Move numbers, comments and results alone are valid PGN, but nobody means them as a game.
    if record.moves.is_empty() && record.tags.is_empty() {
        return Err(no_game());
    }
    check_length(record.moves.len())?;
    let game = record.game().ok_or_else(|| Refusal::bad_request("the game has a null move; remove it"))?;
    let is_own = |name: &str| OWN_TAGS.iter().any(|own| own.eq_ignore_ascii_case(name));
    let tags: Vec<_> = record.tags.iter().filter(|(name, _)| !is_own(name)).collect();

    let mut left_out = Vec::new();
    if text.lines().any(|line| !line.starts_with('[') && line.contains(['{', '(', ';'])) {
        left_out.push("comments and variations");
    }
    if record.result != "*" && result_of(&game, Some(record.result)) != record.result {
        left_out.push("a result that the last position contradicts");
    }
    let has_more_games = reader.next().is_some();
    if has_more_games {
        left_out.push("the games after the first");
    }
    Ok(json!({
        "line": Line::of(&game),
        "white": record.tag("White"),
        "black": record.tag("Black"),
        "result": record.result,
        "tags": tags,
        "left_out": left_out,
        "has_more_games": has_more_games,
    }))
}

#[cfg(test)]
mod tests {
    use opposition_core::Board;

    use super::*;
    use crate::game::GameRequest;

    fn exported(text: &str) -> String {
        let request: GameRequest = serde_json::from_value(read(text).unwrap()).unwrap();
        request.describe().unwrap()["pgn"].as_str().unwrap().to_owned()
    }

    #[test]
    fn a_game_is_exported_as_it_was_loaded() {
        let tags = [
            ("Event", "A \"quoted\" (open)"),
            ("Site", "Zürich"),
            ("Date", "1953.08.30"),
            ("Round", "1"),
            ("White", "One"),
            ("Black", "Other"),
            ("ECO", "A00"),
        ];
        let starts = [Board::start(), Board::from_fen("4k3/P7/8/8/8/8/7p/R3K3 b Q - 0 30").unwrap()];
        for stride in 1..40 {
            let mut game = Game::new(starts[stride % 2]);
            while game.moves().len() < 2 * stride {
                let legal = game.board().legal_moves();
                let mut longer = game.clone();
                longer.play(legal[stride * (game.moves().len() + 1) % legal.len()]);
                if longer.ending().is_some() {
                    break;
                }
                game = longer;
            }
            let mut text = Vec::new();
            pgn::write(&mut text, &tags, &game, &[], "1-0").unwrap();
            let text = String::from_utf8(text).unwrap();
            assert_eq!(exported(&text), text);
            assert_eq!(read(&text).unwrap()["left_out"], json!([]));
        }
    }

    #[test]
    fn only_mate_and_stalemate_overrule_a_stated_result() {
        let repetition = "1. Nf3 Nf6 2. Ng1 Ng8 3. Nf3 Nf6 4. Ng1 Ng8";
        let from = |fen| format!("[FEN \"{fen}\"]\n\n");
        for (game, stated, wanted) in [
            (repetition.to_owned(), "1-0", "1-0"),
            (repetition.to_owned(), "*", "1/2-1/2"),
            (from("7k/8/8/8/8/8/R7/K7 w - - 100 80"), "0-1", "0-1"),
            (from("7k/8/8/8/8/8/B7/K7 w - - 0 80"), "1-0", "1-0"),
            (from("7k/5Q2/6K1/8/8/8/8/8 b - - 0 1"), "1-0", "1/2-1/2"),
            ("1. f3 e5 2. g4 Qh4#".to_owned(), "1-0", "0-1"),
        ] {
            let text = format!("{game} {stated}");
            assert!(exported(&text).contains(&format!("[Result \"{wanted}\"]")), "{text}");
            let is_named = read(&text).unwrap()["left_out"] == json!(["a result that the last position contradicts"]);
            assert_eq!(is_named, stated != "*" && stated != wanted, "{text}");
        }
    }

    #[test]
    fn missing_tags_are_written_as_unknown() {
        assert!(exported("1. e4").starts_with("[Event \"?\"]\n[Site \"?\"]\n[Date \"????.??.??\"]\n"));
    }

    #[test]
    fn text_without_a_game_is_refused() {
        for text in ["", "12345", "1. 2. 3.", "1-0", "*", "{a comment}", "!?"] {
            assert!(read(text).unwrap_err().reason().contains("neither a position nor a game"), "{text}");
        }
    }

    #[test]
    fn what_the_board_cannot_hold_is_named() {
        let left_out = |text| read(text).unwrap()["left_out"].clone();
        assert_eq!(left_out("1. e4 {best} e5"), json!(["comments and variations"]));
        assert_eq!(left_out("1. e4 1-0\n\n1. d4 0-1"), json!(["the games after the first"]));
    }
}
