//! Finds where C, C++ or Rust source defines a name. An assignment, an argument or a local variable is no definition.

use std::collections::{HashMap, HashSet};

use crate::lexer::{Kind, Language, Lexer, Token};
use crate::literal::{self, ArrayReader, Indices, Literal, LiteralType};
use crate::scopes::{Region, Scope, Scopes};

/// Two make a name ambiguous, so a file that has millions need not fill the memory.
const MOST_DEFINITIONS_OF_A_NAME: usize = 100;
/// Between a name and its value stand at most this many tokens of type or dimensions.
const LONGEST_TYPE: usize = 64;

pub(crate) struct Definition {
    pub file: usize,
    /// As the source spells it.
    pub name: String,
    /// Where the name stands.
    pub offset: usize,
    /// Those of the wanted elements that are literals. It is empty if the value is an expression.
    pub literals: HashMap<Indices, Literal>,
    /// `TUNE(gap, 70, 200)` may as well give the bounds of a variable that is defined elsewhere.
    pub may_be_bounds: bool,
}

#[derive(Default)]
struct Wanted {
    elements: HashSet<Indices>,
    definitions: Vec<Definition>,
}

/// The definitions of some names, gathered from file after file.
#[derive(Default)]
pub(crate) struct Definitions(HashMap<Vec<u8>, Wanted>);

/// `FooGap`, `foo_gap` and `FOO_GAP` are one name.
pub(crate) fn plain_name(name: &[u8]) -> Vec<u8> {
    name.iter().filter(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii()).map(u8::to_ascii_lowercase).collect()
}

impl Definitions {
    pub(crate) fn want(&mut self, name: &str, indices: Indices) {
        self.0.entry(plain_name(name.as_bytes())).or_default().elements.insert(indices);
    }

    /// Those of the name in any spelling.
    pub(crate) fn of(&self, name: &str) -> &[Definition] {
        self.0.get(&plain_name(name.as_bytes())).map_or(&[], |wanted| &wanted.definitions)
    }

    pub(crate) fn add_from(&mut self, file: usize, source: &[u8], language: Language) {
        let (mut lexer, mut scopes) = (Lexer::new(source, language), Scopes::new(language));
        loop {
            let token = lexer.next();
            if token.kind == Kind::End || scopes.is_too_deep() {
                return;
            }
            scopes.enter(&token);
            if token.kind == Kind::Word
                && let Some(wanted) = self.0.get_mut(&plain_name(token.text))
                && wanted.definitions.len() < MOST_DEFINITIONS_OF_A_NAME
            {
                let site = Site { file, name: &token, after: lexer.clone(), scopes: &scopes };
                wanted.definitions.extend(site.definition(&wanted.elements));
            }
            scopes.leave(token);
        }
    }
}

/// A place where a wanted name stands.
struct Site<'a, 'source> {
    file: usize,
    name: &'a Token<'source>,
    after: Lexer<'source>,
    scopes: &'a Scopes<'source>,
}

impl Site<'_, '_> {
    fn definition(mut self, elements: &HashSet<Indices>) -> Option<Definition> {
        let Scope { region, statement } = self.scopes.current;
        let previous = self.scopes.previous.kind;
        let is_declared = statement.is_declaration
            && (previous == Kind::Mark(b',')
                || !statement.has_equals && matches!(previous, Kind::Word | Kind::Path | Kind::Mark(b'>')));
        match region {
            _ if previous == Kind::Define => self.in_define(),
            Region::Items | Region::Define if is_declared => self.in_declaration(elements),
            // A function's constant may be a tunable, but its variables are not, nor is what it computes.
            Region::Code | Region::Constructor if is_declared && statement.is_constant => {
                self.in_declaration(elements).filter(|constant| !constant.literals.is_empty())
            }
            Region::Table if !statement.has_equals => self.in_table(),
            // The name may follow a type, as in `PARAM(int, gap, 70, 10, 200)`.
            Region::Row if statement.commas <= 1 && matches!(previous, Kind::Mark(b'(' | b',')) => self.in_row(),
            _ => None,
        }
    }

    /// `#define GAP 70`
    fn in_define(&mut self) -> Option<Definition> {
        let literal = literal::read(&mut self.after).filter(|_| self.after.peek().kind == Kind::EndOfDefine);
        Some(self.of_one(literal))
    }

    /// `int gap = 70;`, `int gap{70};`, `const GAP: i32 = 70;` and `int gaps[2] = {70, 80};`
    fn in_declaration(&mut self, elements: &HashSet<Indices>) -> Option<Definition> {
        let statement = self.scopes.current.statement;
        let has_equals = self.skip_to_value();
        let is_braced = self.after.peek().kind == Kind::Mark(b'{');
        if !has_equals && (!is_braced || statement.opens_items) {
            return None;
        }
        let mut literals = ArrayReader::read(self.after.clone(), elements, statement.is_std_array);
        let is_braced = is_braced && self.after.take(b'{');
        let literal = literal::read(&mut self.after).filter(|_| !is_braced || self.after.take(b'}'));
        if matches!(self.after.peek().kind, Kind::Mark(b';' | b',') | Kind::EndOfDefine) {
            literals.extend(literal.map(|literal| (Indices::new(), literal)));
        }
        Some(self.of(literals))
    }

    /// `gap = 70, 10, 200;`, `gap: 70 in 10..=200;`, `i32 gap: 70;` and `gap: i32 = 70,`
    fn in_table(&mut self) -> Option<Definition> {
        let mut untyped = self.after.clone();
        let literal = if untyped.take(b':')
            && let Some(literal) = literal::read(&mut untyped)
        {
            self.after = untyped;
            literal
        } else {
            self.skip_to_value().then(|| literal::read(&mut self.after))??
        };
        let next = self.after.peek();
        let is_whole = matches!(next.kind, Kind::Mark(b';' | b',' | b'}' | b')' | b']')) || next.text == b"in";
        is_whole.then(|| self.of_one(Some(literal)))
    }

    /// `PARAM(gap, 70, 10, 200)`
    fn in_row(&mut self) -> Option<Definition> {
        let literal = self.after.take(b',').then(|| literal::read(&mut self.after))??;
        if !matches!(self.after.peek().kind, Kind::Mark(b',' | b')')) {
            return None;
        }
        let further = (0..2).take_while(|_| self.after.take(b',') && literal::read(&mut self.after).is_some()).count();
        let may_be_bounds = further < 2;
        // In a `#define`, it may as well be `MAX(gap, 70)`.
        (!(may_be_bounds && self.scopes.is_in_define()))
            .then(|| Definition { may_be_bounds, ..self.of_one(Some(literal)) })
    }

    /// Skips C's `[2][3]` or Rust's `: [i32; 2]`, and then `=` if that is there.
    fn skip_to_value(&mut self) -> bool {
        let has_type = self.after.take(b':');
        let mut depth = 0_usize;
        for _ in 0..LONGEST_TYPE {
            match self.after.peek().kind {
                Kind::Mark(b'[') => depth += 1,
                Kind::Mark(b']') if depth > 0 => depth -= 1,
                Kind::Word | Kind::Path if has_type => {}
                _ if depth > 0 => {}
                _ => break,
            }
            self.after.next();
        }
        self.after.take(b'=')
    }

    fn of_one(&self, literal: Option<Literal>) -> Definition {
        self.of(literal.into_iter().map(|literal| (Indices::new(), literal)).collect())
    }

    fn of(&self, mut literals: HashMap<Indices, Literal>) -> Definition {
        // In C, `double gap = 4;` is real.
        let is_real = self.scopes.current.statement.is_real;
        for literal in literals.values_mut().filter(|literal| is_real && literal.literal_type == LiteralType::Signed) {
            literal.literal_type = LiteralType::Real;
        }
        let name = String::from_utf8_lossy(self.name.text).into_owned();
        Definition { file: self.file, name, offset: self.name.bytes.start, literals, may_be_bounds: false }
    }
}
