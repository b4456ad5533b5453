//! The `position` command.

use crate::{Board, Game, text::excerpt};

pub(crate) fn parse(words: &[&str]) -> Result<Game, String> {
    let (setup, moves) = match words.iter().position(|&word| word == "moves") {
        Some(index) => (&words[..index], &words[index + 1..]),
        None => (words, &[][..]),
    };
    let mut game = Game::new(match setup {
        ["startpos"] => Board::start(),
        ["fen", fields @ ..] => Board::from_fen(&fields.join(" ")).map_err(|error| format!("bad position: {error}"))?,
        _ => return Err("write `position startpos` or `position fen FEN`, then `moves ...` if there are any".into()),
    });
    for &text in moves {
        let board = *game.board();
        match (board.parse_uci(text), board.null_move()) {
            (Some(mv), _) => game.play(mv),
            (None, Some(passed)) if text == "0000" => game = Game::new(passed),
            _ => return Err(format!("`{}` is not a legal move in {}", excerpt(text), board.fen())),
        }
    }
    Ok(game)
}
