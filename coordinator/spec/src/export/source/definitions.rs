//! Finds where C, C++ or Rust source gives a name a number.

use std::ops::Range;

pub(super) struct Definition {
    pub name: String,
    /// The number as it is written, without a suffix such as `f` or `_i32`.
    pub literal: String,
    pub value: f64,
    pub bytes: Range<usize>,
    pub line: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Word,
    Number,
    Mark(u8),
}

struct Token {
    kind: Kind,
    bytes: Range<usize>,
    line: usize,
}

/// `FooGap`, `foo_gap` and `FOO_GAP` are one name.
pub(super) fn plain_name(name: &str) -> String {
    name.chars().filter(|character| character.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

pub(super) fn find(source: &[u8]) -> Vec<Definition> {
    use Kind::{Mark, Number, Word};
    let tokens = tokens(source);
    let kinds: Vec<Kind> = tokens.iter().map(|token| token.kind).collect();
    let text = |bytes: &Range<usize>| String::from_utf8_lossy(&source[bytes.clone()]).into_owned();
    let definition = |index: usize| {
        let is_first_argument = index > 0 && kinds[index - 1] == Mark(b'(');
        let distance = match kinds[index..] {
            // `int gap = 70;`, and in macros `gap = 70, 10, 200;` and `i32 gap: 70;`.
            [Word, Mark(b'=' | b':'), Number, Mark(b';' | b','), ..] => 2,
            // In macros, `gap: 70 in 10..=200;`.
            [Word, Mark(b'=' | b':'), Number, Word, ..] if source[tokens[index + 3].bytes.clone()] == *b"in" => 2,
            // `const GAP: i32 = 70;`
            [Word, Mark(b':'), Word, Mark(b'='), Number, Mark(b';' | b','), ..] => 4,
            // `PARAM(gap, 70, 10, 200)`. With only two numbers, they are the bounds of a variable.
            [Word, Mark(b','), Number, Mark(b','), Number, Mark(b','), Number, ..] if is_first_argument => 2,
            _ => return None,
        };
        let number = &tokens[index + distance];
        let whole = text(&number.bytes);
        let literal = without_suffix(&whole)?;
        Some(Definition {
            name: text(&tokens[index].bytes),
            value: literal.replace(['_', '\''], "").parse().ok()?,
            literal: literal.to_owned(),
            bytes: number.bytes.start..number.bytes.start + literal.len(),
            line: number.line,
        })
    };
    (0..tokens.len()).filter_map(definition).collect()
}

/// `None` for a number that is not plain decimal, such as `0x40`, `010` or `1e3`.
fn without_suffix(number: &str) -> Option<&str> {
    let (digits, suffix) = number.split_at(number.find(|c: char| c.is_ascii_alphabetic()).unwrap_or(number.len()));
    let is_octal = matches!(digits.trim_start_matches('-').as_bytes(), [b'0', b'0'..=b'9', ..]);
    let is_type = suffix.is_empty() || suffix.starts_with(['f', 'F', 'i', 'u', 'U', 'l', 'L']);
    (is_type && !is_octal).then(|| digits.trim_end_matches('_'))
}

/// All but spaces, comments and strings.
fn tokens(source: &[u8]) -> Vec<Token> {
    let mut tokens = Vec::new();
    let (mut start, mut line) = (0, 1);
    while start < source.len() {
        let (kind, length) = next_token(&source[start..]);
        let bytes = start..start + length;
        start = bytes.end;
        let line_breaks = source[bytes.clone()].iter().filter(|&&byte| byte == b'\n').count();
        tokens.extend(kind.map(|kind| Token { kind, bytes, line }));
        line += line_breaks;
    }
    tokens
}

/// Its kind, unless it is skipped, and its length.
fn next_token(rest: &[u8]) -> (Option<Kind>, usize) {
    let length_while = |holds: fn(u8) -> bool| 1 + rest[1..].iter().take_while(|&&byte| holds(byte)).count();
    match rest {
        [b'/', b'/', ..] => (None, length_while(|byte| byte != b'\n')),
        [b'/', b'*', inside @ ..] => {
            (None, inside.windows(2).position(|two| two == b"*/").map_or(rest.len(), |at| at + 4))
        }
        [b'\'', b'"', b'\'', ..] => (None, 3),
        [b'"', ..] => (None, string_length(rest)),
        [b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..] => {
            (Some(Kind::Number), length_while(|byte| byte.is_ascii_alphanumeric() || b"._'".contains(&byte)))
        }
        [first, ..] if is_in_word(*first) => (Some(Kind::Word), length_while(is_in_word)),
        [first, ..] if !first.is_ascii_whitespace() => (Some(Kind::Mark(*first)), 1),
        _ => (None, 1),
    }
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

/// A string ends with its line at the latest, so that a stray quote cannot hide the rest of the file.
fn string_length(rest: &[u8]) -> usize {
    let mut length = 1;
    while let Some(&byte) = rest.get(length) {
        length += if byte == b'\\' { 2 } else { 1 };
        if matches!(byte, b'"' | b'\n') {
            break;
        }
    }
    length.min(rest.len())
}
