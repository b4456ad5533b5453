//! Reads the lines in which engines declare their options, many of which bend UCI's grammar.

use super::{EngineOption, OptionKind};

const STANDARD_TYPES: [&str; 6] = ["spin", "string", "check", "combo", "button", "float"];

/// All that one line says.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Declaration {
    pub option: EngineOption,
    /// The `min` and `max` of a real number, for which [`OptionKind`] has no place.
    pub real_range: Option<(f64, f64)>,
}

/// Reads a line that begins `option name`.
pub(super) fn parse(line: &str) -> Option<Declaration> {
    let ("option", text) = split_at_word(line, "name")? else { return None };
    let standard = split_at_type(text, |word| STANDARD_TYPES.contains(&word));
    let is_known = |word: &str| STANDARD_TYPES.contains(&word.to_ascii_lowercase().as_str());
    let (name, type_name, rest) = standard.or_else(|| split_at_type(text, is_known)).or_else(|| split_untyped(text))?;

    let word_after = |key| split_at_word(rest, key).and_then(|(_, after)| after.split_whitespace().next());
    let whole = |key| word_after(key).and_then(|word| word.parse::<i64>().ok());
    let real = |key| word_after(key).and_then(|word| word.parse::<f64>().ok()).filter(|number| number.is_finite());
    let default = split_at_word(rest, "default").map_or("", |(_, after)| after);
    let first_word = word_after("default").unwrap_or_default();
    let has_bound = real("min").or(real("max")).is_some();
    let has_whole_bounds = ["min", "max"].into_iter().all(|key| whole(key).is_some() || real(key).is_none());
    let spin = whole("default").map(|default| OptionKind::Spin {
        default,
        min: whole("min").or(real("min").map(|min| min.ceil() as i64)).unwrap_or(i64::MIN),
        max: whole("max").or(real("max").map(|max| max.floor() as i64)).unwrap_or(i64::MAX),
    });
    let real_number = OptionKind::String { default: first_word.to_owned() };
    let check = OptionKind::Check { default: first_word.eq_ignore_ascii_case("true") };

    let kind = match type_name.to_ascii_lowercase().as_str() {
        "spin" => spin.unwrap_or(real_number),
        "float" => real_number,
        "check" => check,
        "combo" => combo(default),
        "button" => OptionKind::Button,
        "string" if has_bound && real("default").is_some() => real_number,
        "string" => text_option(default),
        // Without a type that we know, the default shows it.
        _ if ["true", "false"].contains(&first_word.to_ascii_lowercase().as_str()) => check,
        _ if word_after("var").is_some() => combo(default),
        _ if has_bound => spin.filter(|_| has_whole_bounds).unwrap_or(real_number),
        _ => text_option(default),
    };
    let is_real = matches!(kind, OptionKind::String { .. }) && real("default").is_some();
    let real_range = real("min").zip(real("max")).filter(|_| is_real);
    let option = EngineOption { name: name.to_owned(), kind };
    (!name.is_empty()).then_some(Declaration { option, real_range })
}

fn combo(after_default: &str) -> OptionKind {
    let words: Vec<_> = after_default.split_whitespace().collect();
    let mut parts = words.split(|&word| word == "var").map(|part| part.join(" "));
    OptionKind::Combo { default: parts.next().unwrap_or_default(), choices: parts.collect() }
}

fn text_option(default: &str) -> OptionKind {
    OptionKind::String { default: if default == "<empty>" { "" } else { default }.to_owned() }
}

/// The name, the type and what follows it. The word `type` may also be part of the name.
fn split_at_type(text: &str, is_type: impl Fn(&str) -> bool) -> Option<(&str, &str, &str)> {
    splits_at_word(text, "type").find_map(|(name, rest)| {
        let type_name = rest.split_whitespace().next().filter(|word| is_type(word))?;
        Some((name, type_name, rest))
    })
}

/// Like [`split_at_type`], for a line with a default, and with no type or an unknown one.
fn split_untyped(text: &str) -> Option<(&str, &str, &str)> {
    let (before_default, _) = split_at_word(text, "default")?;
    let name = splits_at_word(before_default, "type").last().map_or(before_default, |(name, _)| name);
    Some((name, "", &text[name.len()..]))
}

/// The trimmed text before and after the first `word` that stands alone.
pub(super) fn split_at_word<'a>(text: &'a str, word: &'static str) -> Option<(&'a str, &'a str)> {
    splits_at_word(text, word).next()
}

fn splits_at_word<'a>(text: &'a str, word: &'static str) -> impl Iterator<Item = (&'a str, &'a str)> {
    let is_gap = |neighbour: Option<char>| neighbour.is_none_or(char::is_whitespace);
    text.match_indices(word)
        .map(move |(at, _)| (&text[..at], &text[at + word.len()..]))
        .filter(move |(before, after)| is_gap(before.chars().next_back()) && is_gap(after.chars().next()))
        .map(|(before, after)| (before.trim(), after.trim()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spin(default: i64, min: i64, max: i64) -> OptionKind {
        OptionKind::Spin { default, min, max }
    }

    fn text(default: &str) -> OptionKind {
        OptionKind::String { default: default.into() }
    }

    #[test]
    fn every_kind_of_option_is_read() {
        let solid =
            OptionKind::Combo { default: "Very solid".into(), choices: vec!["Very solid".into(), "Wild".into()] };
        for (line, name, kind) in [
            ("option name Skill Level type spin default 20 min -5 max 20", "Skill Level", spin(20, -5, 20)),
            ("option  name\tLMR base  type string default 0.75", "LMR base", text("0.75")),
            ("option name Book type type combo default Very solid var Very solid var Wild", "Book type", solid),
            ("option name Path type string default <empty>", "Path", text("")),
            ("option name Motto type string default the min 3 max", "Motto", text("the min 3 max")),
            ("option name Ponder type check default TRUE", "Ponder", OptionKind::Check { default: true }),
            ("option name Clear Hash type button", "Clear Hash", OptionKind::Button),
            ("option name Loose type spin default 3", "Loose", spin(3, i64::MIN, i64::MAX)),
        ] {
            let option = EngineOption { name: name.into(), kind };
            assert_eq!(parse(line), Some(Declaration { option, real_range: None }), "{line}");
        }
        for line in ["option name type spin", "option name Broken", "A banner with a name in it"] {
            assert_eq!(parse(line), None, "{line}");
        }
    }

    #[test]
    fn odd_lines_are_read_as_their_authors_mean_them() {
        for (rest, kind, real_range) in [
            ("type string default 0.75 min 0 max 2", text("0.75"), Some((0.0, 2.0))),
            ("type float default 0.75 min -0.5 max 2", text("0.75"), Some((-0.5, 2.0))),
            ("type spin default 0.75 min 0 max 2", text("0.75"), Some((0.0, 2.0))),
            ("type spin default 3 min 1.0 max 9.0", spin(3, 1, 9), None),
            ("type String default none", text("none"), None),
            ("type SPIN default 3 min 1 max 9", spin(3, 1, 9), None),
            ("type int default 3 min 1 max 9", spin(3, 1, 9), None),
            ("default 3 min 1 max 9", spin(3, 1, 9), None),
            ("default 1 min 0.5 max 2", text("1"), Some((0.5, 2.0))),
            ("default false", OptionKind::Check { default: false }, None),
            ("default <empty>", text(""), None),
        ] {
            let found = parse(&format!("option name Some Name {rest}")).unwrap();
            assert_eq!(found.option, EngineOption { name: "Some Name".into(), kind }, "{rest}");
            assert_eq!(found.real_range, real_range, "{rest}");
        }
    }
}
