//! Splits source into tokens, one at a time. Comments, the insides of strings and code under `#if 0` give none.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Language {
    /// C, C++, and whatever looks like them.
    C,
    Rust,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Word,
    /// Without its sign, and with any suffix.
    Number,
    /// A string or a character.
    Quoted,
    /// `::`
    Path,
    Mark(u8),
    /// `#define`. The rest of its line follows as tokens.
    Define,
    EndOfDefine,
    /// Any other line of the preprocessor.
    Directive,
    End,
}

#[derive(Clone, Debug)]
pub(crate) struct Token<'a> {
    pub kind: Kind,
    pub text: &'a [u8],
    pub bytes: Range<usize>,
}

/// A clone is cheap, and is the way to look ahead.
#[derive(Clone)]
pub(crate) struct Lexer<'a> {
    source: &'a [u8],
    pub language: Language,
    at: usize,
    is_in_define: bool,
    /// A bit for each open `#if`, the innermost lowest. It is set where the condition is known to hold.
    sure_conditions: u64,
}

impl<'a> Lexer<'a> {
    pub(crate) fn new(source: &'a [u8], language: Language) -> Self {
        const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";
        let at = if source.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
        Self { source, language, at, is_in_define: false, sure_conditions: 0 }
    }

    pub(crate) fn next(&mut self) -> Token<'a> {
        self.skip_blanks();
        let start = self.at;
        let kind = match self.rest() {
            [] | [b'\n', ..] if self.is_in_define => {
                self.is_in_define = false;
                Kind::EndOfDefine
            }
            [] => Kind::End,
            [b'#', ..] if self.language == Language::C && !self.is_in_define => self.read_directive(),
            rest => {
                let (kind, length) = measure_token(rest, self.language);
                self.at += length;
                kind
            }
        };
        Token { kind, text: &self.source[start..self.at], bytes: start..self.at }
    }

    pub(crate) fn peek(&self) -> Token<'a> {
        self.clone().next()
    }

    /// Takes the next token if it is this mark.
    pub(crate) fn take(&mut self, mark: u8) -> bool {
        let is_next = self.peek().kind == Kind::Mark(mark);
        if is_next {
            self.next();
        }
        is_next
    }

    fn rest(&self) -> &'a [u8] {
        &self.source[self.at..]
    }

    fn skip_blanks(&mut self) {
        self.skip_blanks_in_line();
        while !self.is_in_define && self.rest().starts_with(b"\n") {
            self.at += 1;
            self.skip_blanks_in_line();
        }
    }

    fn skip_blanks_in_line(&mut self) {
        loop {
            self.at += match self.rest() {
                [b'\n', ..] => return,
                [blank, ..] if blank.is_ascii_whitespace() => 1,
                [b'\\', b'\n', ..] => 2,
                [b'\\', b'\r', b'\n', ..] => 3,
                rest @ [b'/', b'/', ..] => line_comment_length(rest, self.language),
                rest @ [b'/', b'*', ..] => block_comment_length(rest, self.language),
                _ => return,
            };
        }
    }

    /// Empty at the end of the line.
    fn next_in_line(&mut self) -> &'a [u8] {
        self.skip_blanks_in_line();
        let rest = self.rest();
        let length = if matches!(rest, [] | [b'\n', ..]) { 0 } else { measure_token(rest, self.language).1 };
        self.at += length;
        &rest[..length]
    }

    /// Reads the rest of the line. `None` unless it is a plain truth.
    fn read_condition(&mut self) -> Option<bool> {
        let tokens = std::iter::repeat_with(|| self.next_in_line()).take_while(|token| !token.is_empty());
        let mut words = tokens.filter(|token| !matches!(token, [b'(' | b')']));
        let (first, further) = (words.next(), words.count());
        match first.filter(|_| further == 0)? {
            b"0" | b"false" => Some(false),
            b"1" | b"true" => Some(true),
            _ => None,
        }
    }

    fn read_directive(&mut self) -> Kind {
        self.at += 1;
        let name = self.next_in_line();
        if name == b"define" {
            self.is_in_define = true;
            return Kind::Define;
        }
        let condition = self.read_condition();
        let mut is_dead = self.enter_branch(name, condition);
        while is_dead {
            is_dead = self.skip_branch().is_some_and(|(name, condition)| self.enter_branch(name, condition));
        }
        Kind::Directive
    }

    /// Whether the code after this directive is never compiled.
    fn enter_branch(&mut self, directive: &[u8], condition: Option<bool>) -> bool {
        if directive == b"endif" {
            self.sure_conditions >>= 1;
            return false;
        }
        if directive.starts_with(b"if") {
            self.sure_conditions <<= 1;
        } else if !directive.starts_with(b"el") {
            return false;
        }
        let is_decided = self.sure_conditions & 1 == 1;
        self.sure_conditions |= u64::from(condition == Some(true));
        is_decided || condition == Some(false)
    }

    /// Skips to the `#elif`, `#else` or `#endif` that ends a branch, and returns it with its condition.
    fn skip_branch(&mut self) -> Option<(&'a [u8], Option<bool>)> {
        let mut depth = 0_usize;
        while !self.rest().is_empty() {
            // Each round begins at the end of a line.
            self.at += 1;
            let name = if self.next_in_line() == b"#" { self.next_in_line() } else { b"" };
            let condition = self.read_condition();
            match name {
                [b'i', b'f', ..] => depth += 1,
                b"endif" if depth > 0 => depth -= 1,
                b"endif" | [b'e', b'l', ..] if depth == 0 => return Some((name, condition)),
                _ => {}
            }
        }
        None
    }
}

/// `rest` is not empty, and begins with no blank.
fn measure_token(rest: &[u8], language: Language) -> (Kind, usize) {
    match rest {
        [b'"', ..] => (Kind::Quoted, string_length(rest, language)),
        [b'\'', ..] => character_length(rest).map_or((Kind::Mark(b'\''), 1), |length| (Kind::Quoted, length)),
        [b':', b':', ..] => (Kind::Path, 2),
        [b'0'..=b'9', ..] => (Kind::Number, number_length(rest)),
        [b'.', b'0'..=b'9', ..] if language == Language::C => (Kind::Number, number_length(rest)),
        [first, ..] if is_in_word(*first) => {
            let (word, after) = rest.split_at(rest.iter().take_while(|&&byte| is_in_word(byte)).count());
            raw_string_length(word, after, language)
                .map_or((Kind::Word, word.len()), |it| (Kind::Quoted, word.len() + it))
        }
        _ => (Kind::Mark(rest[0]), 1),
    }
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

fn number_length(rest: &[u8]) -> usize {
    let is_within = |at: &usize| match (rest[at - 1], &rest[*at..]) {
        (_, [b'.', b'.', ..]) => false,
        (b'e' | b'E', [b'+' | b'-', ..]) => !rest.starts_with(b"0x"),
        (_, [b'\'', digit, ..]) => digit.is_ascii_alphanumeric(),
        (_, tail) => tail[0] == b'.' || is_in_word(tail[0]),
    };
    1 + (1..rest.len()).take_while(is_within).count()
}

/// In C a backslash at its end carries a comment on to the next line.
fn line_comment_length(rest: &[u8], language: Language) -> usize {
    let is_carried_on = |at: usize| language == Language::C && matches!(rest[..at], [.., b'\\'] | [.., b'\\', b'\r']);
    (0..rest.len()).find(|&at| rest[at] == b'\n' && !is_carried_on(at)).unwrap_or(rest.len())
}

/// In Rust they nest.
fn block_comment_length(rest: &[u8], language: Language) -> usize {
    let (mut length, mut depth) = (2, 1_usize);
    while depth > 0 && length < rest.len() {
        match rest[length..] {
            [b'*', b'/', ..] => (length, depth) = (length + 2, depth - 1),
            [b'/', b'*', ..] if language == Language::Rust => (length, depth) = (length + 2, depth + 1),
            _ => length += 1,
        }
    }
    length
}

/// In C a string ends with its line at the latest, so that a stray quote cannot hide the rest of the file.
fn string_length(rest: &[u8], language: Language) -> usize {
    let mut length = 1;
    loop {
        length += match rest[length..] {
            [] => return length,
            [b'\n', ..] if language == Language::C => return length,
            [b'"', ..] => return length + 1,
            [b'\\', b'\r', b'\n', ..] => 3,
            [b'\\', _, ..] => 2,
            _ => 1,
        };
    }
}

/// `None` for an apostrophe that begins no character, as that of a lifetime. A character of several bytes holds
/// nothing that could mislead, so it may pass for a word.
fn character_length(rest: &[u8]) -> Option<usize> {
    const LONGEST_ESCAPE: usize = r"u{10FFFF}".len();
    match rest {
        [_, b'\\', _, escape @ ..] => {
            escape.iter().take(LONGEST_ESCAPE).position(|&byte| byte == b'\'').map(|at| at + 4)
        }
        [_, character, b'\'', ..] if *character != b'\n' => Some(3),
        _ => None,
    }
}

/// The length of what follows the prefix in `r#"text"#` or `R"tag(text)tag"`.
fn raw_string_length(prefix: &[u8], after: &[u8], language: Language) -> Option<usize> {
    const LONGEST_TAG: usize = 16;
    let (opening, closing) = match (language, prefix) {
        (Language::Rust, b"r" | b"br" | b"cr") => {
            let hashes = &after[..after.iter().take_while(|&&byte| byte == b'#').take(LONGEST_TAG).count()];
            after[hashes.len()..].starts_with(b"\"").then(|| (hashes.len() + 1, [b"\"", hashes].concat()))?
        }
        (Language::C, b"R" | b"LR" | b"uR" | b"UR" | b"u8R") => {
            let inside = after.strip_prefix(b"\"")?;
            let tag = &inside[..inside.iter().take(LONGEST_TAG + 1).position(|&byte| byte == b'(')?];
            (tag.len() + 2, [b")", tag, b"\""].concat())
        }
        _ => return None,
    };
    let end = after[opening..].windows(closing.len()).position(|window| window == closing);
    Some(end.map_or(after.len(), |at| opening + at + closing.len()))
}
