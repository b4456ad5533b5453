use std::io::{self, Write};

use crate::{Board, Colour, Game};

/// The standard's export format keeps lines under 80 characters, and has these tags first and the rest in ASCII order.
const LINE_WIDTH: usize = 79;
const ROSTER: [&str; 7] = ["Event", "Site", "Date", "Round", "White", "Black", "Result"];

/// Writes one game and a blank line.
///
/// `comments[n]`, if it is there and not empty, follows move `n`. The tags `FEN`, `SetUp` and `Variant` are written as
/// the game needs them, and `Result` is added if it is missing. No tag or comment can break the format.
pub fn write(
    out: &mut impl Write,
    tags: &[(&str, &str)],
    game: &Game,
    comments: &[String],
    result: &str,
) -> io::Result<()> {
    out.write_all(
        format!("{}\n{}\n\n", header(tags, game.start(), result), movetext(game, comments, result)).as_bytes(),
    )
}

fn header(tags: &[(&str, &str)], start: &Board, result: &str) -> String {
    let fen = start.fen();
    let mut tags = tags.to_vec();
    tags.retain(|(name, _)| !["FEN", "SetUp", "Variant"].iter().any(|own| name.eq_ignore_ascii_case(own)));
    if !tags.iter().any(|(name, _)| name.eq_ignore_ascii_case("Result")) {
        tags.push(("Result", result));
    }
    if start.is_chess960() {
        tags.push(("Variant", "Chess960"));
    }
    if *start != Board::start() {
        tags.extend([("SetUp", "1"), ("FEN", &fen)]);
    }
    tags.sort_by_key(|&(name, _)| (ROSTER.iter().position(|&first| first == name).unwrap_or(ROSTER.len()), name));
    let line = |(name, value): &(&str, &str)| {
        let name = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let value = value.replace('\\', "\\\\").replace('"', "\\\"").replace(char::is_control, " ");
        format!("[{name} \"{value}\"]\n")
    };
    tags.iter().map(line).collect()
}

fn movetext(game: &Game, comments: &[String], result: &str) -> String {
    let mut text = String::new();
    let mut line_start = 0;
    let mut add = |item: &str| {
        if text.len() - line_start + item.len() >= LINE_WIDTH && !text.is_empty() {
            text.push('\n');
            line_start = text.len();
        } else if !text.is_empty() {
            text.push(' ');
        }
        text.push_str(item);
    };

    let mut board = *game.start();
    let mut follows_move = false;
    for (ply, &mv) in game.moves().iter().enumerate() {
        let (number, san) = (board.fullmove_number(), board.san(mv));
        add(&match board.side_to_move() {
            Colour::White => format!("{number}. {san}"),
            Colour::Black if follows_move => san,
            Colour::Black => format!("{number}... {san}"),
        });
        let comment = comments.get(ply).filter(|comment| !comment.is_empty());
        if let Some(comment) = comment {
            // PGN has no escape inside a comment.
            add(&format!("{{{}}}", comment.replace('{', "(").replace('}', ")").replace(char::is_control, " ")));
        }
        follows_move = comment.is_none();
        board = board.play(mv);
    }
    add(if matches!(result, "1-0" | "0-1" | "1/2-1/2") { result } else { "*" });
    text
}
