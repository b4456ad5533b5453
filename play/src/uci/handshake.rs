//! What an engine answers to `uci`.

use std::collections::HashMap;

use super::option_line::{self, Declaration, split_at_word};
use super::{EngineOption, Identity, OptionError, OptionKind};
use crate::error::one_line;

#[derive(Clone, Debug, Default)]
pub(crate) struct Handshake {
    pub identity: Identity,
    /// By lower-case name, since a tune sets hundreds of options for every game.
    declarations: HashMap<String, Declaration>,
}

impl Handshake {
    /// `name` stands until the engine gives its own.
    pub(super) fn new(name: String) -> Self {
        Self { identity: Identity { name, options: Vec::new() }, declarations: HashMap::new() }
    }

    pub(super) fn read_line(&mut self, line: &str) {
        if let Some(("id", name)) = split_at_word(line, "name")
            && !name.is_empty()
        {
            self.identity.name = one_line(name, 100);
        } else if let Some(declaration) = option_line::parse(line) {
            self.identity.options.push(declaration.option.clone());
            self.declarations.entry(declaration.option.name.to_ascii_lowercase()).or_insert(declaration);
        }
    }

    fn declaration(&self, name: &str) -> Option<&Declaration> {
        self.declarations.get(&name.to_ascii_lowercase())
    }

    /// Like [`Identity::require`], but quick among hundreds of options.
    pub(super) fn require(&self, name: &str) -> Result<&EngineOption, OptionError> {
        self.declaration(name).map_or_else(|| self.identity.require(name), |declaration| Ok(&declaration.option))
    }

    /// The `min` and `max` that an option for a real number was declared with.
    pub(crate) fn real_range(&self, name: &str) -> Option<(f64, f64)> {
        self.declaration(name)?.real_range
    }

    /// The options whose defaults would make a match unfair, with their fair values.
    ///
    /// An option that is fair already is left alone, since setting `Threads` is slow.
    pub(crate) fn fair_values(&self) -> Vec<(&'static str, &'static str)> {
        let kind = |name| self.declaration(name).map(|declaration| &declaration.option.kind);
        let mut values = Vec::new();
        if let Some(&OptionKind::Spin { default, min, max }) = kind(super::THREADS)
            && default != 1
            && (min..=max).contains(&1)
        {
            values.push((super::THREADS, "1"));
        }
        for name in ["OwnBook", "Ponder"] {
            if kind(name) == Some(&OptionKind::Check { default: true }) {
                values.push((name, "false"));
            }
        }
        values
    }
}
