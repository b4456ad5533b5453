//! A line of EPD or FEN, as books and test suites write it.

use crate::{Board, FenError, Game, Move, text::excerpt};

/// The operations that change the position. All others, such as `bm` and `id`, are notes about it.
const HALFMOVE_CLOCK: &str = "hmvc";
const MOVE_NUMBER: &str = "fmvn";
const MOVES: &str = "moves";

/// Stands for a quoted operand, which may hold semicolons and words that look like operations.
const QUOTED: &str = "\"";

/// Lenient, so that a mistyped FEN is reported as a FEN and not as a bad move.
pub(crate) fn starts_with_board(line: &str) -> bool {
    let word = line.split_whitespace().next().unwrap_or_default();
    !word.starts_with(['[', '{']) && word.matches('/').count() > 2
}

/// Reads four fields, followed by two counters, by operations, or by both.
pub(crate) fn parse(line: &str) -> Result<Game, String> {
    let unquoted = line.split('"').step_by(2).collect::<Vec<_>>().join(&format!(" {QUOTED} "));
    let uncommented = [" #", "\t#", ";#", " //"].iter().fold(&unquoted[..], |text, mark| before(text, mark));
    let mut operations: Vec<Vec<&str>> =
        uncommented.split(';').map(|operation| operation.split_whitespace().collect()).collect();
    let mut fields = take_fields(&mut operations[0]);
    check_separators(&operations)?;

    if let [_, _, _, _, halfmove_clock, move_number] = &mut fields[..] {
        for (counter, name) in [(halfmove_clock, HALFMOVE_CLOCK), (move_number, MOVE_NUMBER)] {
            match operands(&operations, name)? {
                Some([number]) => *counter = number,
                Some(words) => return Err(FenError::Counter(excerpt(&words.join(" "))).to_string()),
                None => {}
            }
        }
    }
    let board = Board::from_fen(&fields.join(" ")).map_err(|error| error.to_string())?;
    check_notes(&board, &operations)?;

    let mut game = Game::new(board);
    for word in operands(&operations, MOVES)?.unwrap_or_default() {
        let board = game.board();
        let Some(mv) = parse_move(board, word) else {
            return Err(format!("`{}` is not a legal move in {}; correct it", excerpt(word), board.fen()));
        };
        game.play(mv);
    }
    Ok(game)
}

fn before<'a>(text: &'a str, mark: &str) -> &'a str {
    text.split_once(mark).map_or(text, |(before, _)| before)
}

/// Removes the FEN from the start of `words`, and fills in the counters that it lacks.
fn take_fields<'a>(words: &mut Vec<&'a str>) -> Vec<&'a str> {
    let is_counter = |word: &&&str| !word.starts_with(|c: char| c.is_alphabetic() || "[|\"".contains(c));
    let counters = words.iter().skip(4).take(2).take_while(is_counter).count();
    let mut fields: Vec<&str> = words.drain(..words.len().min(4 + counters)).collect();
    if fields.len() >= 4 {
        fields.extend(&["0", "1"][counters..]);
    }
    fields
}

fn operands<'a, 'line>(operations: &'a [Vec<&'line str>], name: &str) -> Result<Option<&'a [&'line str]>, String> {
    let mut named = operations.iter().filter(|words| words.first() == Some(&name));
    match (named.next(), named.next()) {
        (_, Some(_)) => Err(format!("`{name}` is given twice; remove one")),
        (words, None) => Ok(words.map(|words| &words[1..])),
    }
}

/// Refuses what a missing line end or semicolon would turn into a note.
fn check_separators(operations: &[Vec<&str>]) -> Result<(), String> {
    if operations.iter().flatten().any(|word| word.matches('/').count() == 7) {
        return Err("the line holds a second position; give each its own line".into());
    }
    let mut operands = operations.iter().flat_map(|words| words.iter().skip(1));
    match operands.find(|word| [HALFMOVE_CLOCK, MOVE_NUMBER, MOVES].contains(word)) {
        Some(name) => Err(format!("an operation is not ended; put `;` before `{name}`")),
        None => Ok(()),
    }
}

/// Refuses notes that were probably meant to change the position.
fn check_notes(board: &Board, operations: &[Vec<&str>]) -> Result<(), String> {
    for words in operations {
        let first = match words[..] {
            // `c4 "text"` is one of EPD's ten comments, not a pawn's move.
            [] | [_, QUOTED, ..] => continue,
            [first, ..] => first,
        };
        let after_number = first.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
        let is_move_number = after_number.is_empty() && first.ends_with('.');
        if is_move_number || parse_move(board, after_number).is_some() {
            return Err(format!(
                "`{}` follows the position; put `moves` before moves that are to be played, or `bm` before one that \
                 is only a note",
                excerpt(&words.join(" "))
            ));
        }
        // Three-check chess counts its checks as `+2+0`.
        if first.matches('+').count() == 2 {
            return Err(format!("`{}` is not an EPD operation; remove it", excerpt(first)));
        }
    }
    Ok(())
}

fn parse_move(board: &Board, word: &str) -> Option<Move> {
    board.parse_uci(word).or_else(|| board.parse_san(word))
}
