//! Groups tokens into games.

use std::io::BufRead;

use super::{
    Error, MAX_NESTING, MAX_PLIES, MAX_TAGS, Problem, Record,
    lexer::{Lexer, Token},
};
use crate::{Board, Move, text::excerpt};

/// Streams games in bounded memory. A broken game is an error item, and the games after it are still read.
///
/// For a user's file, give it [`text::open`](crate::text::open).
pub struct Reader<R> {
    input: R,
    parser: Parser,
}

impl<R: BufRead> Reader<R> {
    pub fn new(input: R) -> Reader<R> {
        Reader {
            input,
            parser: Parser {
                lexer: Lexer::default(),
                held: None,
                standard_start: Board::start(),
                reads_variations: false,
            },
        }
    }

    /// Reads the moves of variations too, which must then be legal.
    #[must_use]
    pub fn with_variations(mut self) -> Reader<R> {
        self.parser.reads_variations = true;
        self
    }
}

impl<R: BufRead> Iterator for Reader<R> {
    type Item = Result<Record, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        self.parser.next_game(&mut self.input)
    }
}

struct Parser {
    lexer: Lexer,
    /// The token that showed the last game to be over, and belongs to the next.
    held: Option<Token>,
    standard_start: Board,
    reads_variations: bool,
}

impl Parser {
    fn next_game(&mut self, input: &mut dyn BufRead) -> Option<Result<Record, Error>> {
        let mut draft: Option<Draft> = None;
        loop {
            let token = self.held.take().unwrap_or_else(|| self.lexer.next(input));
            if draft.as_ref().is_some_and(|draft| draft.ends_before(&token, &self.lexer)) {
                self.held = Some(token);
                break;
            }
            if let Token::End = token {
                break;
            }
            let line = self.lexer.line_number;
            let game = draft.get_or_insert_with(|| Draft::new(self.standard_start, line, self.reads_variations));
            let outcome = match token {
                Token::Tag(name, value) => game.add_tag(name, value),
                Token::Word => game.add_word(self.lexer.word()),
                Token::Open => game.open_variation(),
                Token::Close => game.close_variation(),
                Token::Fault(problem) => Err(problem),
                Token::End => Ok(()),
            };
            if let Err(problem) = outcome {
                game.fail(if matches!(problem, Problem::OpenComment) { game.last_line } else { line }, problem);
            }
            game.last_line = line;
            if game.is_over {
                break;
            }
        }
        draft.map(Draft::finish)
    }
}

/// A game being read. After an error its tokens are still followed, to find where it ends.
struct Draft {
    record: Record,
    before_last_move: Board,
    error: Option<Error>,
    nesting: usize,
    /// The open variations, if they are read: the position before the last move of each, and after it.
    branches: Option<Vec<[Board; 2]>>,
    last_line: u64,
    in_moves: bool,
    is_over: bool,
}

impl Draft {
    fn new(start: Board, line: u64, reads_variations: bool) -> Draft {
        let record = Record {
            line,
            tags: Vec::new(),
            start,
            moves: Vec::with_capacity(128),
            variations: Vec::new(),
            end: start,
            result: "*",
        };
        Draft {
            record,
            before_last_move: start,
            error: None,
            nesting: 0,
            branches: reads_variations.then(Vec::new),
            last_line: line,
            in_moves: false,
            is_over: false,
        }
    }

    /// A tag starts a new game after moves. After tags alone it takes a blank line and a name that was seen already.
    fn ends_before(&self, token: &Token, lexer: &Lexer) -> bool {
        let after_blank = lexer.after_blank;
        match token {
            // A plain list of openings has neither tags nor results.
            Token::Word => {
                self.record.tags.is_empty() && self.in_moves && self.nesting == 0 && lexer.is_at_first_move()
            }
            Token::Tag(name, _) => self.in_moves || (after_blank && self.record.tag(name).is_some()),
            Token::Fault(Problem::Tag(_)) => self.in_moves && after_blank,
            Token::Fault(Problem::Io(_)) => self.error.is_some(),
            _ => false,
        }
    }

    fn fail(&mut self, line: u64, problem: Problem) {
        self.is_over |= matches!(problem, Problem::OpenComment);
        self.in_moves |= matches!(problem, Problem::LineTooLong);
        self.error.get_or_insert(Error { line, problem });
    }

    fn add_tag(&mut self, name: String, value: String) -> Result<(), Problem> {
        if self.record.tags.len() == MAX_TAGS {
            return Err(Problem::TooLong);
        }
        if name.eq_ignore_ascii_case("FEN") && !value.trim().is_empty() {
            if self.record.tag("FEN").is_some_and(|first| !first.trim().is_empty() && first != value) {
                return Err(Problem::SecondFen);
            }
            self.record.start = Board::from_fen(&value).map_err(Problem::Fen)?;
            (self.record.end, self.before_last_move) = (self.record.start, self.record.start);
        } else if name.eq_ignore_ascii_case("Result") {
            self.record.result = parse_result(&value).unwrap_or("*");
        } else if name.eq_ignore_ascii_case("Variant") && has_other_rules(&value) {
            return Err(Problem::Variant(excerpt(&value)));
        }
        self.record.tags.push((name, value));
        Ok(())
    }

    fn open_variation(&mut self) -> Result<(), Problem> {
        self.in_moves = true;
        self.nesting += 1;
        if self.nesting > MAX_NESTING {
            return Err(Problem::TooDeep);
        }
        if let Some(branches) = self.branches.as_mut().filter(|_| self.error.is_none()) {
            let before = branches.last().map_or(self.before_last_move, |[before, _]| *before);
            branches.push([before; 2]);
        }
        Ok(())
    }

    fn close_variation(&mut self) -> Result<(), Problem> {
        self.nesting = self.nesting.checked_sub(1).ok_or(Problem::Brackets)?;
        self.branches.iter_mut().for_each(|branches| branches.truncate(self.nesting));
        Ok(())
    }

    fn add_to_variation(&mut self, word: &str) -> Result<(), Problem> {
        let branch = self.branches.as_mut().and_then(|branches| branches.last_mut());
        let Some(branch) = branch.filter(|_| self.error.is_none() && parse_result(word).is_none()) else {
            return Ok(());
        };
        let before = branch[1];
        if let Some((mv, after)) = read_move(&before, word)? {
            *branch = [before, after];
            self.record.variations.extend(mv.map(|mv| (before, mv)));
        }
        if self.record.variations.len() > MAX_PLIES { Err(Problem::TooLong) } else { Ok(()) }
    }

    fn add_word(&mut self, word: &str) -> Result<(), Problem> {
        self.in_moves = true;
        if self.nesting > 0 {
            return self.add_to_variation(word);
        }
        if let Some(result) = parse_result(word) {
            if result != "*" {
                self.record.result = result;
            }
            self.is_over = true;
            return Ok(());
        }
        if self.error.is_some() {
            return Ok(());
        }
        let Some((mv, after)) = read_move(&self.record.end, word)? else { return Ok(()) };
        self.before_last_move = std::mem::replace(&mut self.record.end, after);
        self.record.moves.push(mv);
        if self.record.moves.len() > MAX_PLIES { Err(Problem::TooLong) } else { Ok(()) }
    }

    fn finish(mut self) -> Result<Record, Error> {
        if self.nesting > 0 {
            self.fail(self.last_line, Problem::Brackets);
        }
        self.error.map_or(Ok(self.record), Err)
    }
}

/// A move, or `None` for a null move, with the position after it. Move numbers and annotations give nothing.
#[inline]
fn read_move(board: &Board, word: &str) -> Result<Option<(Option<Move>, Board)>, Problem> {
    if word.bytes().all(|byte| byte.is_ascii_digit()) {
        return Ok(None);
    }
    let illegal = || Problem::Move { text: excerpt(word), fen: board.fen() };
    // The lexer splits `exd6e.p.` at its full stops.
    match board.parse_san(word).or_else(|| board.parse_san(word.strip_suffix('e')?).filter(|mv| mv.is_en_passant())) {
        Some(mv) => Ok(Some((Some(mv), board.play(mv)))),
        None if matches!(word, "--" | "Z0" | "@@@@") => Ok(Some((None, board.null_move().ok_or_else(illegal)?))),
        None if is_annotation(word) => Ok(None),
        None => Err(illegal()),
    }
}

fn parse_result(word: &str) -> Option<&'static str> {
    match word {
        "1-0" | "1–0" => Some("1-0"),
        "0-1" | "0–1" => Some("0-1"),
        "1/2-1/2" | "1/2" | "½-½" | "½–½" => Some("1/2-1/2"),
        "*" => Some("*"),
        _ => None,
    }
}

/// A numeric annotation, a verdict such as `+-` or `!?`, the mark of a novelty, or half of `e.p.`.
fn is_annotation(word: &str) -> bool {
    word.strip_prefix('$').is_some_and(|number| number.bytes().all(|byte| byte.is_ascii_digit()))
        || word.chars().all(|c| "!?+-=/#~±∓⩲⩱∞".contains(c))
        || matches!(word, "N" | "e" | "p" | "ep")
}

/// The `Variant` tag is also used for harmless remarks, so only known variants are refused.
fn has_other_rules(variant: &str) -> bool {
    let variant = variant.to_ascii_lowercase();
    ["anti", "atomic", "check", "giveaway", "hill", "horde", "house", "losers", "racing", "suicide"]
        .iter()
        .any(|word| variant.contains(word))
}
