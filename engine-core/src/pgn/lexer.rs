//! Splits PGN into tokens, dropping comments.

use std::io::BufRead;

use super::{MAX_LINE_BYTES, Problem};
use crate::text::{self, LineRead, excerpt};

pub(crate) enum Token {
    Tag(String, String),
    /// A move, a move number, an annotation or a result: see [`Lexer::word`].
    Word,
    Open,
    Close,
    Fault(Problem),
    End,
}

/// The part of the reader that does not depend on the type of its input, and so is compiled with this crate.
#[derive(Default)]
pub(crate) struct Lexer {
    line: String,
    word_start: usize,
    position: usize,
    pub line_number: u64,
    /// Whether the line before this one was blank.
    pub after_blank: bool,
    /// Whether the rest of an overlong line is still to be skipped.
    in_long_line: bool,
    ended: bool,
}

impl Lexer {
    /// The text of the last [`Token::Word`].
    pub(crate) fn word(&self) -> &str {
        &self.line[self.word_start..self.position]
    }

    /// Whether the last word is the move number `1.` at the start of a line, and not Black's `1...`.
    pub(crate) fn is_at_first_move(&self) -> bool {
        self.word_start == 0 && self.line.starts_with("1.") && !self.line[2..].trim_start().starts_with('.')
    }

    pub(crate) fn next(&mut self, input: &mut dyn BufRead) -> Token {
        self.try_next(input).unwrap_or_else(Token::Fault)
    }

    fn try_next(&mut self, input: &mut dyn BufRead) -> Result<Token, Problem> {
        loop {
            let Some(&byte) = self.line.as_bytes().get(self.position) else {
                if self.next_line(input)? {
                    continue;
                }
                return Ok(Token::End);
            };
            self.word_start = self.position;
            self.position += 1;
            match byte {
                ..=b' ' | b'.' => {}
                b';' => self.position = self.line.len(),
                b'%' if self.word_start == 0 => self.position = self.line.len(),
                b'{' => self.skip_comment(input)?,
                b'(' => return Ok(Token::Open),
                b')' => return Ok(Token::Close),
                b'[' => return self.tag(),
                b'*' => return Ok(Token::Word),
                _ => {
                    let rest = &self.line.as_bytes()[self.position..];
                    let ends_word =
                        |byte: &u8| matches!(byte, 0..=b' ' | b'.' | b';' | b'{' | b'(' | b')' | b'$' | b'*' | b'[');
                    self.position += rest.iter().position(ends_word).unwrap_or(rest.len());
                    return Ok(Token::Word);
                }
            }
        }
    }

    /// False at the end of the input.
    fn next_line(&mut self, input: &mut dyn BufRead) -> Result<bool, Problem> {
        if self.ended {
            return Ok(false);
        }
        self.after_blank = self.line.trim_start().is_empty();
        self.position = 0;
        self.line_number += 1;
        let skipped = if std::mem::take(&mut self.in_long_line) { input.skip_until(b'\n') } else { Ok(0) };
        let read = skipped.and_then(|_| text::read_line(input, &mut self.line, MAX_LINE_BYTES));
        self.ended = matches!(read, Err(_) | Ok(LineRead::End));
        if read.map_err(Problem::Io)? == LineRead::TooLong {
            self.in_long_line = true;
            return Err(Problem::LineTooLong);
        }
        // Text pasted from a web page has no-break spaces, and ellipses after move numbers.
        if !self.line.is_ascii() && !self.line.trim_start().starts_with('[') {
            self.line = self.line.replace(['\u{A0}', '…'], " ");
        }
        Ok(!self.ended)
    }

    fn skip_comment(&mut self, input: &mut dyn BufRead) -> Result<(), Problem> {
        loop {
            if let Some(offset) = self.line[self.position..].find('}') {
                self.position += offset + 1;
                return Ok(());
            }
            // A tag after a blank line is the next game, which a missing brace must not swallow.
            if !self.next_line(input)?
                || (self.after_blank && self.line.strip_prefix('[').and_then(split_tag).is_some())
            {
                return Err(Problem::OpenComment);
            }
        }
    }

    fn tag(&mut self) -> Result<Token, Problem> {
        let Some((name, value, rest)) = split_tag(&self.line[self.position..]) else {
            self.position = self.line.len();
            return Err(Problem::Tag(excerpt(self.word().trim_end())));
        };
        self.position = self.line.len() - rest.len();
        Ok(Token::Tag(name.into(), unescape(value)))
    }
}

/// Splits the text after `[` into the name, the raw value and whatever follows `]`.
fn split_tag(text: &str) -> Option<(&str, &str, &str)> {
    let (name, text) = text.split_once('"')?;
    let name = name.trim();
    if name.is_empty() || !name.chars().all(|c| c.is_alphanumeric() || "_+#=:-".contains(c)) {
        return None;
    }
    // Many programs escape nothing, so only a quote before `]` ends the value, and failing all else an escaped one.
    let mut found = None;
    let mut is_escaped = false;
    for (index, byte) in text.bytes().enumerate() {
        if byte == b'"'
            && let Some(rest) = text[index + 1..].trim_start().strip_prefix(']')
        {
            found = Some((name, &text[..index], rest));
            if !is_escaped {
                break;
            }
        }
        is_escaped = byte == b'\\' && !is_escaped;
    }
    found
}

fn unescape(value: &str) -> String {
    let mut text = String::with_capacity(value.len());
    let mut characters = value.chars().peekable();
    while let Some(character) = characters.next() {
        text.push(characters.next_if(|&next| character == '\\' && matches!(next, '"' | '\\')).unwrap_or(character));
    }
    text
}
