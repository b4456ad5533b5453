//! What an engine says about itself in the handshake.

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

    /// Like [`Identity::option`], with a message that names the nearest option.
    pub(crate) fn require(&self, name: &str) -> Result<&EngineOption, String> {
        self.option(name).ok_or_else(|| {
            let remedy = match opposition_core::text::nearest(name, self.options.iter().map(|option| &*option.name)) {
                Some(nearest) => format!("the nearest is `{nearest}`; correct the name, or declare it"),
                None => "it has none at all; declare it".to_owned(),
            };
            format!("{} has no option `{name}`: {remedy} in the engine's answer to `uci`", self.name)
        })
    }

    pub(super) fn read_line(&mut self, line: &str) {
        match split_at_word(line, "name") {
            Some(("id", name)) if !name.is_empty() => self.name = crate::error::one_line(name, 100),
            Some(("option", rest)) => self.options.extend(parse_option(rest)),
            _ => {}
        }
    }
}

impl EngineOption {
    /// The value as the engine spells it. Engines ignore values that they cannot take, so those are refused here.
    pub(crate) fn accept(&self, value: &str) -> Result<String, String> {
        let name = &self.name;
        if value.contains(char::is_control) {
            return Err(format!("the value of option `{name}` holds a line break or control character; remove it"));
        }
        let one_of = |choices: &[&str]| match choices.iter().find(|choice| choice.eq_ignore_ascii_case(value)) {
            Some(choice) => Ok((*choice).to_owned()),
            None => Err(format!("option `{name}` cannot be `{value}`; choose one of {}", choices.join(", "))),
        };
        match &self.kind {
            OptionKind::Spin { min, max, .. } => match value.trim().parse::<i64>() {
                Ok(number) if (min..=max).contains(&&number) => Ok(number.to_string()),
                _ => Err(format!("option `{name}` cannot be `{value}`; give a whole number from {min} to {max}")),
            },
            OptionKind::Check { .. } => one_of(&["true", "false"]),
            OptionKind::Combo { choices, .. } if !choices.is_empty() => {
                one_of(&choices.iter().map(String::as_str).collect::<Vec<_>>())
            }
            _ => Ok(value.to_owned()),
        }
    }
}

/// The trimmed text before and after the first `word` that stands alone.
fn split_at_word<'a>(text: &'a str, word: &str) -> Option<(&'a str, &'a str)> {
    let is_gap = |neighbour: Option<char>| neighbour.is_none_or(char::is_whitespace);
    text.match_indices(word)
        .map(|(at, _)| (&text[..at], &text[at + word.len()..]))
        .find(|(before, after)| is_gap(before.chars().next_back()) && is_gap(after.chars().next()))
        .map(|(before, after)| (before.trim(), after.trim()))
}

/// Reads what follows `option name`.
fn parse_option(text: &str) -> Option<EngineOption> {
    let (name, mut rest) = split_at_word(text, "type")?;
    let mut name = name.to_owned();
    // The word `type` may be part of the name.
    while !matches!(rest.split_whitespace().next()?, "spin" | "string" | "check" | "combo" | "button" | "float") {
        let (more, after) = split_at_word(rest, "type")?;
        name = format!("{name} type {more}").trim().to_owned();
        rest = after;
    }
    let word_after = |key| split_at_word(rest, key).and_then(|(_, after)| after.split_whitespace().next());
    let number = |key| word_after(key).and_then(|word| word.parse::<i64>().ok());
    let default = split_at_word(rest, "default").map_or("", |(_, after)| after);
    let first_word = || word_after("default").unwrap_or_default().to_owned();
    let kind = match rest.split_whitespace().next()? {
        "spin" => match number("default") {
            Some(default) => OptionKind::Spin {
                default,
                min: number("min").unwrap_or(i64::MIN),
                max: number("max").unwrap_or(i64::MAX),
            },
            None => OptionKind::String { default: first_word() },
        },
        "float" => OptionKind::String { default: first_word() },
        "check" => OptionKind::Check { default: first_word().eq_ignore_ascii_case("true") },
        "combo" => {
            let words: Vec<_> = default.split_whitespace().collect();
            let mut parts = words.split(|&word| word == "var").map(|part| part.join(" "));
            OptionKind::Combo { default: parts.next().unwrap_or_default(), choices: parts.collect() }
        }
        "button" => OptionKind::Button,
        _ => OptionKind::String { default: if default == "<empty>" { "" } else { default }.to_owned() },
    };
    (!name.is_empty()).then_some(EngineOption { name, kind })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn identity(lines: &str) -> Identity {
        let mut identity = Identity::default();
        lines.lines().for_each(|line| identity.read_line(line.trim()));
        identity
    }

    #[test]
    fn every_kind_of_option_is_read() {
        let identity = identity(
            "A banner with a name in it
             id name Some Engine 1.0
             option name Skill Level type spin default 20 min -5 max 20
             option  name\tLMR base  type string default 0.75
             option name Book type type combo default Very solid var Very solid var Wild
             option name Path type string default <empty>
             option name Ponder type check default TRUE
             option name Clear Hash type button
             option name Loose type spin default 3
             option name type spin
             option name Broken",
        );
        let kind = |name| identity.option(name).unwrap().kind.clone();
        assert_eq!((identity.name.as_str(), identity.options.len()), ("Some Engine 1.0", 7));
        assert_eq!(kind("skill LEVEL"), OptionKind::Spin { default: 20, min: -5, max: 20 });
        assert_eq!(kind("LMR base"), OptionKind::String { default: "0.75".into() });
        let choices = vec!["Very solid".into(), "Wild".into()];
        assert_eq!(kind("Book type"), OptionKind::Combo { default: "Very solid".into(), choices });
        assert_eq!(kind("Path"), OptionKind::String { default: String::new() });
        assert_eq!(kind("Ponder"), OptionKind::Check { default: true });
        assert_eq!(kind("Clear Hash"), OptionKind::Button);
        assert_eq!(kind("Loose"), OptionKind::Spin { default: 3, min: i64::MIN, max: i64::MAX });
    }

    #[test]
    fn values_that_an_engine_would_ignore_are_refused() {
        let identity = identity(
            "option name Hash type spin default 16 min 1 max 64
             option name Style type combo default Solid var Solid var Wild
             option name Path type string default",
        );
        let accept = |name, value| identity.option(name).unwrap().accept(value);
        assert_eq!(accept("Style", "wild").unwrap(), "Wild");
        assert_eq!(accept("Hash", "64").unwrap(), "64");
        for (name, value) in [("Hash", "65"), ("Hash", "1.5"), ("Style", "Tame"), ("Path", "a\nquit")] {
            assert!(accept(name, value).unwrap_err().contains(name));
        }
    }
}
