//! Reads the value of a definition: one literal, or the literals of an array.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use crate::lexer::{Kind, Language, Lexer};

/// An element's place in an array, one number for each dimension. A plain variable has none.
pub(crate) type Indices = Vec<usize>;

const MOST_DIMENSIONS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LiteralType {
    Signed,
    Unsigned,
    Real,
    /// `false` has the value 0, and `true` has 1.
    Switch,
}

#[derive(Clone, Debug)]
pub(crate) struct Literal {
    pub value: f64,
    pub literal_type: LiteralType,
    /// With its sign, and without a suffix such as `f` or `_i32`.
    pub bytes: Range<usize>,
}

/// Reads `70`, `-0.5f`, `true`, `(70)` or `Value(70)`, if that is what comes next.
pub(crate) fn read(lexer: &mut Lexer) -> Option<Literal> {
    let mut ahead = lexer.clone();
    let first = ahead.peek();
    let is_wrapper = first.kind == Kind::Word && first.text[0].is_ascii_uppercase();
    if is_wrapper {
        ahead.next();
    }
    let is_bracketed = ahead.take(b'(');
    let literal = read_bare(&mut ahead)?;
    let is_whole = if is_bracketed { ahead.take(b')') } else { !is_wrapper };
    is_whole.then(|| {
        *lexer = ahead;
        literal
    })
}

fn read_bare(lexer: &mut Lexer) -> Option<Literal> {
    let first = lexer.next();
    if let b"true" | b"false" = first.text {
        let value = f64::from(u8::from(first.text == b"true"));
        return Some(Literal { value, literal_type: LiteralType::Switch, bytes: first.bytes });
    }
    let number = if matches!(first.kind, Kind::Mark(b'-' | b'+')) { lexer.next() } else { first.clone() };
    let text = std::str::from_utf8(number.text).ok().filter(|_| number.kind == Kind::Number)?;
    let suffix_start = text.find(|c: char| c.is_alphabetic() && !matches!(c, 'e' | 'E')).unwrap_or(text.len());
    let (digits, suffix) = (text[..suffix_start].trim_end_matches('_'), &text[suffix_start..]);
    let is_octal = matches!(digits.as_bytes(), [b'0', b'0'..=b'9', ..]);
    let literal_type = match suffix.bytes().next().map(|letter| letter.to_ascii_lowercase()) {
        Some(b'f') => LiteralType::Real,
        None | Some(b'l') if digits.contains(['.', 'e', 'E']) => LiteralType::Real,
        _ if is_octal => return None,
        Some(b'u') => LiteralType::Unsigned,
        None | Some(b'l' | b'i') => LiteralType::Signed,
        // Such as `0x40`.
        Some(_) => return None,
    };
    let magnitude: f64 = digits.replace(['_', '\''], "").parse().ok()?;
    let value = if first.kind == Kind::Mark(b'-') { -magnitude } else { magnitude };
    Some(Literal { value, literal_type, bytes: first.bytes.start..number.bytes.start + digits.len() })
}

/// Collects some of the literals of an array.
pub(crate) struct ArrayReader<'a, 'source> {
    lexer: Lexer<'source>,
    wanted: &'a HashSet<Indices>,
    /// A `std::array` may have two braces for one dimension.
    has_double_braces: bool,
    found: HashMap<Indices, Literal>,
}

impl<'a, 'source> ArrayReader<'a, 'source> {
    /// `lexer` is at the array's opening bracket. Reading ends at the first element whose place is not certain.
    pub(crate) fn read(
        lexer: Lexer<'source>,
        wanted: &'a HashSet<Indices>,
        is_std_array: bool,
    ) -> HashMap<Indices, Literal> {
        let mut reader = Self { lexer, wanted, has_double_braces: is_std_array, found: HashMap::new() };
        reader.read_list(&[]);
        reader.found
    }

    fn brackets(&self) -> (u8, u8) {
        if self.lexer.language == Language::Rust { (b'[', b']') } else { (b'{', b'}') }
    }

    fn read_list(&mut self, outer: &[usize]) -> Option<()> {
        let (opening, closing) = self.brackets();
        (outer.len() < MOST_DIMENSIONS && self.lexer.take(opening)).then_some(())?;
        let is_doubled = self.has_double_braces && self.lexer.take(opening);
        for index in 0.. {
            if self.lexer.take(closing) {
                break;
            }
            self.read_element([outer, &[index]].concat())?;
            self.lexer.take(b',');
        }
        (!is_doubled || self.lexer.take(closing)).then_some(())
    }

    fn read_element(&mut self, indices: Indices) -> Option<()> {
        let (opening, closing) = self.brackets();
        match self.lexer.peek().kind {
            Kind::Mark(mark) if mark == opening => return self.read_list(&indices),
            // `[PAWN] = 100` and `.x = 1` name their own places.
            Kind::Mark(b'[' | b'.') => return None,
            _ => {}
        }
        let is_at_end = |lexer: &Lexer| [Kind::Mark(b','), Kind::Mark(closing)].contains(&lexer.peek().kind);
        if let Some(literal) =
            read(&mut self.lexer).filter(|_| is_at_end(&self.lexer) && self.wanted.contains(&indices))
        {
            self.found.insert(indices, literal);
        }
        let mut depth = 0_usize;
        while depth > 0 || !is_at_end(&self.lexer) {
            match self.lexer.next().kind {
                Kind::Mark(b'(' | b'[' | b'{') => depth += 1,
                Kind::Mark(b')' | b']' | b'}') => depth = depth.checked_sub(1)?,
                // A directive may add or remove elements, and `[0; 8]` repeats one.
                Kind::Directive | Kind::Define | Kind::Mark(b';') | Kind::End => return None,
                _ => {}
            }
        }
        Some(())
    }
}
