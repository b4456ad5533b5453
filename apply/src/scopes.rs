//! Follows the brackets and statements of a source file, to know what a name can be where it stands.

use crate::lexer::{Kind, Language, Token};

/// No real source nests its brackets deeper.
const MOST_SCOPES: usize = 1000;

/// What lies between two brackets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Region {
    /// The file itself, a namespace, a class or a module.
    Items,
    /// The body of a `#define`, which may be used anywhere.
    Define,
    /// The body of a function.
    Code,
    /// That of Rust's `fn default` or `fn new`.
    Constructor,
    /// Names with their values: an enum, the fields of a constant, or a Rust macro that declares tunables.
    Table,
    /// The arguments of a macro that stands for a declaration, such as `PARAM(gap, 70, 10, 200)`.
    Row,
    Expression,
}

/// What has been read of the statement, or of the table's entry, that is under way.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Statement {
    tokens: usize,
    pub commas: usize,
    /// A type was followed by a name.
    pub is_declaration: bool,
    pub has_equals: bool,
    /// It has `const` or a word like it, and is not `mut`.
    pub is_constant: bool,
    /// It names a type of real numbers.
    pub is_real: bool,
    pub is_std_array: bool,
    /// It has `struct`, `namespace` or a word like them.
    pub opens_items: bool,
    is_enum: bool,
    is_constructor: bool,
    has_call: bool,
    /// It has `return`, `else` or another word after which a name is not being declared.
    has_control: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Scope {
    pub region: Region,
    pub statement: Statement,
}

pub(crate) struct Scopes<'a> {
    language: Language,
    pub current: Scope,
    outer: Vec<Scope>,
    pub previous: Token<'a>,
    before_previous: Token<'a>,
    /// How many scopes lie outside the `#define` that is under way.
    outside_define: Option<usize>,
}

impl<'a> Scopes<'a> {
    pub(crate) fn new(language: Language) -> Self {
        let nothing = Token { kind: Kind::End, text: b"", bytes: 0..0 };
        let current = Scope { region: Region::Items, statement: Statement::default() };
        let (previous, before_previous) = (nothing.clone(), nothing);
        Self { language, current, outer: Vec::new(), previous, before_previous, outside_define: None }
    }

    pub(crate) fn is_too_deep(&self) -> bool {
        self.outer.len() > MOST_SCOPES
    }

    pub(crate) fn is_in_define(&self) -> bool {
        self.outside_define.is_some()
    }

    /// Takes in the next token. It then counts as part of `current`, but is not yet `previous`.
    pub(crate) fn enter(&mut self, token: &Token<'a>) {
        match token.kind {
            Kind::Word if self.previous.kind == Kind::Define => {}
            Kind::Word => self.add_word(token.text),
            Kind::Define => {
                self.outside_define = Some(self.outer.len());
                self.open(Scope { region: Region::Define, statement: Statement::default() });
            }
            Kind::EndOfDefine => {
                let outside = self.outside_define.take().unwrap_or_default();
                self.outer.truncate(outside + 1);
                self.current = self.outer.pop().unwrap_or(self.current);
            }
            Kind::Mark(bracket @ (b'(' | b'[' | b'{')) => self.open_bracket(bracket),
            Kind::Mark(bracket @ (b')' | b']' | b'}')) => self.close_bracket(bracket),
            Kind::Mark(b';') => self.current.statement = Statement::default(),
            Kind::Mark(b',') if self.current.region == Region::Table => self.current.statement = Statement::default(),
            Kind::Directive | Kind::End => {}
            kind => {
                let statement = &mut self.current.statement;
                statement.tokens += 1;
                statement.commas += usize::from(kind == Kind::Mark(b','));
                statement.has_equals |= kind == Kind::Mark(b'=');
            }
        }
    }

    pub(crate) fn leave(&mut self, token: Token<'a>) {
        self.before_previous = std::mem::replace(&mut self.previous, token);
    }

    fn add_word(&mut self, word: &[u8]) {
        let statement = &mut self.current.statement;
        let follows_type = matches!(self.previous.kind, Kind::Word | Kind::Mark(b'>')) && statement.tokens > 0;
        statement.is_declaration |=
            follows_type && !(statement.has_equals || statement.has_call || statement.has_control);
        statement.tokens += 1;
        match word {
            b"const" | b"constexpr" | b"constinit" | b"static" | b"let" | b"final" => statement.is_constant = true,
            b"mut" => statement.is_constant = false,
            b"float" | b"double" if self.language == Language::C => statement.is_real = true,
            b"array" => statement.is_std_array = true,
            b"enum" => statement.is_enum = true,
            b"namespace" | b"struct" | b"class" | b"union" | b"extern" | b"mod" | b"impl" | b"trait" => {
                statement.opens_items = true;
            }
            b"default" | b"new" if self.previous.text == b"fn" => statement.is_constructor = true,
            b"return" | b"else" | b"do" | b"case" | b"goto" | b"throw" | b"if" | b"while" | b"template" => {
                (statement.has_control, statement.is_declaration) = (true, false);
            }
            _ => {}
        }
    }

    fn open(&mut self, scope: Scope) {
        self.outer.push(std::mem::replace(&mut self.current, scope));
    }

    fn open_bracket(&mut self, bracket: u8) {
        let region = self.region_after(bracket);
        let name = self.previous.text;
        let is_attribute = matches!(name, b"alignas" | b"pub" | b"__attribute__" | b"__declspec");
        self.current.statement.has_call |= bracket == b'(' && self.previous.kind == Kind::Word && !is_attribute;
        let is_real = region == Region::Row && self.language == Language::C && has_part(name, &["FLOAT", "DOUBLE"]);
        self.open(Scope { region, statement: Statement { is_real, ..Statement::default() } });
    }

    fn region_after(&self, bracket: u8) -> Region {
        let Scope { region, statement } = self.current;
        let is_among_items = matches!(region, Region::Items | Region::Define);
        let name = self.previous.text;
        let is_rust_macro = self.previous.kind == Kind::Mark(b'!') && self.before_previous.kind == Kind::Word;
        let is_struct_value = self.language == Language::Rust && name.first().is_some_and(u8::is_ascii_uppercase);
        match bracket {
            _ if is_rust_macro && is_among_items && !statement.has_equals => Region::Table,
            b'(' if is_among_items && statement.tokens == 1 && is_declaring_macro(name) => Region::Row,
            b'(' if region == Region::Table && statement.tokens == 0 => Region::Row,
            b'(' | b'[' => Region::Expression,
            _ if region == Region::Constructor && is_struct_value && !statement.has_control => Region::Table,
            _ if !is_among_items || statement.has_call => {
                if statement.is_constructor {
                    Region::Constructor
                } else {
                    Region::Code
                }
            }
            _ if statement.has_equals && (name == b"=" || is_struct_value) => Region::Table,
            _ if statement.is_enum => Region::Table,
            _ if statement.opens_items => Region::Items,
            _ => Region::Code,
        }
    }

    fn close_bracket(&mut self, bracket: u8) {
        // A `#define` may close what it has not opened.
        if self.current.region == Region::Define {
            return;
        }
        let Some(outer) = self.outer.pop() else { return };
        let inner = std::mem::replace(&mut self.current, outer).region;
        // A declaration goes on after its value, as in `int a[] = {1}, b = 2;`.
        let ends_block = bracket == b'}' && !outer.statement.has_equals;
        if ends_block || inner == Region::Row || (inner == Region::Table && !outer.statement.has_equals) {
            self.current.statement = Statement::default();
        }
    }
}

fn is_declaring_macro(name: &[u8]) -> bool {
    name.first().is_some_and(u8::is_ascii_uppercase) && !has_part(name, &["ASSERT", "CHECK"])
}

fn has_part(name: &[u8], parts: &[&str]) -> bool {
    let name = String::from_utf8_lossy(name);
    parts.iter().any(|part| name.contains(part))
}
