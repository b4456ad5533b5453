//! Parameters that are no plain numbers: choices among words, and intervals that span decades.

use opposition_model::Tunable;
use opposition_optimiser::{Parameter, Scale};

use crate::draft::parameter::ParameterDraft;
use crate::error::{SpecError, excerpt};

pub(super) fn number(parameter: Parameter, scale: Scale) -> Result<Tunable, SpecError> {
    let refusal = match scale {
        Scale::Choice => "only a `check` or `combo` option is a choice; remove the scale",
        _ if !scale.fits(&parameter) => "a logarithmic scale has no 0; raise min above that, or remove the scale",
        _ => return Ok(Tunable { parameter, scale, words: None }),
    };
    Err(SpecError::new(format!("{}: {refusal}", parameter.name)))
}

/// `default` is the word that the engine has unless it is told another.
pub(super) fn choice(
    draft: &ParameterDraft,
    name: &str,
    words: Vec<String>,
    default: &str,
) -> Result<Tunable, SpecError> {
    let refuse = |why: String| Err(SpecError::new(format!("{name}: {why}")));
    if draft.scale.is_some_and(|scale| scale != Scale::Choice) {
        return refuse("this option is a choice, which has no scale; remove that".to_owned());
    }
    let place_of = |text: &str| words.iter().position(|word| word.eq_ignore_ascii_case(text));
    let start = match draft.start.map(|start| start.value) {
        // In another tuner's line, and for a switch, a number is a place among the words.
        Some(number) if draft.min.is_some() || words == ["false", "true"] => {
            (0..words.len()).find(|&place| place as f64 == number)
        }
        Some(number) => words.iter().position(|word| word.parse() == Ok(number)),
        None => place_of(draft.start_word.as_deref().unwrap_or(default)),
    };
    let Some(start) = start else { return refuse(format!("it must start as one of {}", words.join(", "))) };
    let parameter = Parameter {
        name: name.to_owned(),
        start: start as f64,
        min: 0.0,
        max: (words.len() - 1) as f64,
        integer: true,
        c_end: Some(0.5),
        r_end: draft.r_end,
    };
    if !Scale::Choice.fits(&parameter) {
        return refuse(format!("{} choices are too many to tune; make it a fixed option", words.len()));
    }
    Ok(Tunable { parameter, scale: Scale::Choice, words: Some(words) })
}

pub(super) fn not_a_number(name: &str, word: &str) -> SpecError {
    SpecError::new(format!("{name}: `{}` is not a number; write one such as 240 or 0.5", excerpt(word)))
}
