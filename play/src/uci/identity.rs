//! An engine's name and options.

/// An engine's name and options.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Identity {
    pub name: String,
    pub options: Vec<EngineOption>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct EngineOption {
    /// In the engine's own spelling.
    pub name: String,
    pub kind: OptionKind,
}

#[derive(Clone, Debug, PartialEq)]
pub enum OptionKind {
    /// A bound that the engine does not state is `i64::MIN` or `i64::MAX`.
    Spin {
        default: i64,
        min: i64,
        max: i64,
    },
    /// Also how engines declare real numbers, for which UCI has no type.
    String {
        default: String,
    },
    Check {
        default: bool,
    },
    Combo {
        default: String,
        choices: Vec<String>,
    },
    Button,
}

impl Identity {
    /// Finds an option without regard to case.
    pub fn option(&self, name: &str) -> Option<&EngineOption> {
        self.options.iter().find(|option| option.name.eq_ignore_ascii_case(name))
    }
}
