//! Whether an engine takes a setting or a tuned range. Engines ignore what they cannot take, so it is refused here.

use opposition_core::Params;
use opposition_core::text::{excerpt, nearest};

use super::{CHESS960_OPTION, EngineOption, Identity, OptionKind, THREADS};

/// A declared range wider than this, and than [`WIDEST_IN_DEFAULTS`] times its default, only says what fits in a type.
const WIDEST_RANGE: f64 = 20_000.0;
const WIDEST_IN_DEFAULTS: f64 = 20.0;
/// Some engines print such a range in their own parameter lines. Up to this width, whoever asks for it gets it.
const WIDEST_ASKED_RANGE: f64 = 1e6;
/// Past this size, whole numbers are no longer exact.
const LARGEST: f64 = 1e15;

/// Why an engine would not take a name, a value or a range, with the remedy.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct OptionError(String);

impl Identity {
    /// The built-in engine's parameters, as the options that its UCI program declares.
    pub fn of_builtin_engine() -> Self {
        let options = Params::tunables().iter().map(|tunable| EngineOption {
            name: tunable.name.to_owned(),
            kind: OptionKind::Spin {
                default: tunable.default.into(),
                min: tunable.min.into(),
                max: tunable.max.into(),
            },
        });
        Self { name: "the built-in engine".to_owned(), options: options.collect() }
    }

    /// Like [`Identity::option`], with a message that names the nearest option.
    pub fn require(&self, name: &str) -> Result<&EngineOption, OptionError> {
        self.option(name).ok_or_else(|| {
            let remedy = match nearest(name, self.options.iter().map(|option| option.name.as_str())) {
                Some(nearest) => format!("did you mean `{nearest}`?"),
                None => "correct the name, or declare it in the engine's answer to `uci`".to_owned(),
            };
            OptionError(format!("{} has no option `{}`; {remedy}", self.name, excerpt(name)))
        })
    }

    /// Checks that one of this engine's options can be tuned from `min` to `max`.
    pub fn check_range(&self, option: &EngineOption, min: f64, max: f64) -> Result<(), OptionError> {
        option.check_tunable()?;
        if let Some(words) = option.choices() {
            let last = words.len() - 1;
            let remedy = format!("its values are {}, which count as 0 to {last}; give no range", words.join(", "));
            return if (min, max) == (0.0, last as f64) { Ok(()) } else { Err(option.error(&remedy)) };
        }
        let declared = option.range().map(|(least, most)| (least as f64, most as f64));
        let is_all_that_fits =
            declared == Some((min, max)) && option.tuning_range().is_none() && max - min > WIDEST_ASKED_RANGE;
        if is_all_that_fits || !(min.abs() <= LARGEST && max.abs() <= LARGEST) {
            return Err(option.error(&format!("{} gives no useful range for this option; add min and max", self.name)));
        }
        declared.map_or(Ok(()), |declared| self.check_within(option, declared, (min, max)))
    }

    pub(crate) fn check_within(
        &self,
        option: &EngineOption,
        (least, most): (f64, f64),
        (min, max): (f64, f64),
    ) -> Result<(), OptionError> {
        if min < least || max > most {
            let engine = &self.name;
            return Err(
                option.error(&format!("{engine} accepts only {least}..={most}, not {min}..={max}; narrow the range"))
            );
        }
        Ok(())
    }
}

impl EngineOption {
    /// The value as the engine spells it, if the engine takes it.
    ///
    /// ```
    /// use opposition_play::uci::{EngineOption, OptionKind};
    ///
    /// let hash = EngineOption { name: "Hash".into(), kind: OptionKind::Spin { default: 16, min: 1, max: 64 } };
    /// assert_eq!(hash.accept("32.0").unwrap(), "32");
    /// assert!(hash.accept("65").is_err());
    /// ```
    pub fn accept(&self, value: &str) -> Result<String, OptionError> {
        let refusal =
            |remedy: String| OptionError(format!("{} = {} is not accepted; {remedy}", self.name, excerpt(value)));
        if value.contains(char::is_control) {
            return Err(refusal("remove its line break or control character".to_owned()));
        }
        let one_of = |choices: &[&str]| match choices.iter().find(|choice| choice.eq_ignore_ascii_case(value)) {
            Some(choice) => Ok((*choice).to_owned()),
            None => Err(refusal(format!("choose one of {}", choices.join(", ")))),
        };
        match &self.kind {
            OptionKind::Spin { min, max, .. } => match whole_number(value) {
                Some(number) if (*min..=*max).contains(&number) => Ok(number.to_string()),
                _ => Err(refusal(format!("give a whole number in {min}..={max}"))),
            },
            OptionKind::Check { .. } => one_of(&["true", "false"]),
            OptionKind::Combo { choices, .. } if !choices.is_empty() => {
                one_of(&choices.iter().map(String::as_str).collect::<Vec<_>>())
            }
            _ => Ok(value.to_owned()),
        }
    }

    /// Checks that the option is of a kind that can be tuned, and returns its default as the engine wrote it.
    pub fn check_tunable(&self) -> Result<String, OptionError> {
        match &self.kind {
            _ if self.name.eq_ignore_ascii_case(THREADS) => {
                Err(self.error("cores are allotted by this option, so it cannot be tuned; make it a fixed option"))
            }
            _ if [CHESS960_OPTION, "Ponder"].iter().any(|name| name.eq_ignore_ascii_case(&self.name)) => {
                Err(self.error("this option says how the games are played, so it cannot be tuned; remove it"))
            }
            OptionKind::Spin { default, .. } => Ok(default.to_string()),
            OptionKind::Check { default } => Ok(default.to_string()),
            OptionKind::Combo { default, .. } if self.choices().is_some() => Ok(default.clone()),
            OptionKind::String { default } => Ok(default.clone()),
            _ => Err(self.error("this option is neither a number nor a choice, so it cannot be tuned; remove it")),
        }
    }

    /// The values of a `check` option, or of a `combo` that has several. A tune numbers them from 0.
    pub fn choices(&self) -> Option<Vec<String>> {
        match &self.kind {
            OptionKind::Check { .. } => Some(vec!["false".to_owned(), "true".to_owned()]),
            OptionKind::Combo { choices, .. } if choices.len() > 1 => Some(choices.clone()),
            _ => None,
        }
    }

    /// The bounds of an option that takes whole numbers only.
    pub fn range(&self) -> Option<(i64, i64)> {
        match self.kind {
            OptionKind::Spin { min, max, .. } => Some((min, max)),
            _ => None,
        }
    }

    /// [`EngineOption::range`], unless a bound is missing or the range is far too wide to search.
    pub fn tuning_range(&self) -> Option<(i64, i64)> {
        let OptionKind::Spin { default, min, max } = self.kind else { return None };
        let widest = WIDEST_RANGE.max(WIDEST_IN_DEFAULTS * (default as f64).abs());
        (max as f64 - min as f64 <= widest).then_some((min, max))
    }

    fn error(&self, problem: &str) -> OptionError {
        OptionError(format!("{}: {problem}", self.name))
    }
}

/// Reads `64` or `64.0`.
fn whole_number(text: &str) -> Option<i64> {
    let text = text.trim();
    let from_real = || text.parse::<f64>().ok().filter(|real| real.fract() == 0.0 && real.abs() <= LARGEST);
    text.parse().ok().or_else(|| from_real().map(|real| real as i64))
}

#[cfg(test)]
mod tests {
    use super::super::option_line::parse;
    use super::*;

    fn option(rest: &str) -> EngineOption {
        parse(&format!("option name Margin type {rest}")).unwrap().option
    }

    #[test]
    fn values_that_an_engine_would_ignore_are_refused() {
        let spin = option("spin default 16 min 1 max 64");
        let combo = option("combo default Solid var Solid var Wild");
        let text = option("string default");
        assert_eq!(combo.accept("wild").unwrap(), "Wild");
        assert_eq!(spin.accept("64").unwrap(), "64");
        for (option, value) in [(&spin, "65"), (&spin, "1.5"), (&spin, "nan"), (&combo, "Tame"), (&text, "a\nquit")] {
            assert!(option.accept(value).unwrap_err().to_string().starts_with("Margin = "));
        }
    }

    #[test]
    fn a_range_that_only_says_what_fits_is_not_tuned_over() {
        let engine = Identity::default();
        for bounds in ["", "min 0", "min -999999999 max 999999999", "min -100000 max 100000", "min -32768 max 32767"] {
            let option = option(&format!("spin default 100 {bounds}"));
            let (min, max) = option.range().unwrap();
            assert_eq!(option.tuning_range(), None, "{bounds}");
            let refusal = engine.check_range(&option, min as f64, max as f64).err().map(|error| error.to_string());
            let may_be_asked_for = ["min -100000 max 100000", "min -32768 max 32767"].contains(&bounds);
            assert_eq!(refusal.is_none(), may_be_asked_for, "{bounds}");
            assert!(refusal.is_none_or(|refusal| refusal.ends_with("add min and max")), "{bounds}");
            assert_eq!(engine.check_range(&option, 50.0, 200.0), Ok(()));
        }
        assert_eq!(option("spin default 16384 min 0 max 65536").tuning_range(), Some((0, 65_536)));
        assert!(Identity::of_builtin_engine().options.iter().all(|option| option.tuning_range().is_some()));
    }
}
