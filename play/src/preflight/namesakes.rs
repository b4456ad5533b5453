//! Whether an engine matches the names of its options by prefix, so that `ProbCutDepth` sets `ProbCut`.
//!
//! Such an engine often cannot set the longer name at all, so no order of the commands would help, and it is refused.

use std::cmp::Reverse;
use std::convert::Infallible;

use opposition_model::{Limit, Setting, Tuned};

use super::PreflightError;
use super::probe::Subject;
use super::trace::{Trace, first_harmful};

/// Sets the longer names and then the shorter ones, which mends whatever was overwritten. In a sound engine, setting a
/// longer name once more, to the value that it has, then changes no search.
pub(super) fn check(subject: &Subject, limit: &Limit) -> Result<(), PreflightError> {
    let mut longer: Vec<Setting> = Vec::new();
    let mut shorter: Vec<Setting> = Vec::new();
    for name in names_in_the_run(subject) {
        let namesakes = namesakes_of(subject, name);
        longer.extend(namesakes.first().and_then(|namesake| telling_setting(subject, name, namesake)));
        shorter.extend(namesakes);
    }
    if longer.is_empty() {
        return Ok(());
    }
    // The first of each name stays, so an option that is of both kinds has one value.
    let mut all: Vec<Setting> = longer.iter().cloned().chain(shorter).collect();
    all.sort_by_key(|setting| (Reverse(setting.name.len()), setting.name.clone()));
    all.dedup_by(|later, earlier| later.name == earlier.name);

    // The other checks report a fault that has another cause.
    let Ok(trace) = Trace::record(&mut subject.probe_with(&all), &[], limit) else { return Ok(()) };
    let is_harmless = |again: &[Setting]| {
        let mut probe = subject.probe_with(&[&all, again].concat());
        // An overwritten option may get a value that makes the engine fail.
        Ok::<_, Infallible>(trace.is_repeated_by(&mut probe, &[], limit).unwrap_or(false))
    };
    let Ok(Some(Setting { name, .. })) = first_harmful(&longer, is_harmless) else { return Ok(()) };
    let victims: Vec<String> = namesakes_of(subject, name).iter().map(|other| format!("`{}`", other.name)).collect();
    let mut error = PreflightError::new(format!(
        "setting `{name}` overwrites {}, since {} matches names by their beginning; \
         have it compare whole names, or leave `{name}` out",
        victims.join(" or "),
        subject.name()
    ));
    error.parameter = subject.parameter(name).map(|range| range.name.clone());
    Err(error)
}

/// The options that are tuned or fixed, as the engine spells them.
fn names_in_the_run(subject: &Subject) -> impl Iterator<Item = &str> {
    let tuned = subject.parameters.iter().map(|range| &range.name);
    let fixed = subject.setup.player.options.iter().map(|setting| &setting.name);
    tuned.chain(fixed).filter_map(|name| Some(subject.identity.option(name)?.name.as_str()))
}

/// The options with whose names this one's begins, each with the value that it has when the run starts.
fn namesakes_of(subject: &Subject, name: &str) -> Vec<Setting> {
    let is_prefix = |other: &&str| {
        other.len() < name.len() && name.as_bytes()[..other.len()].eq_ignore_ascii_case(other.as_bytes())
    };
    let at_start = |other: &str| match subject.parameter(other) {
        Some(range) => Some(tuned_setting(subject, other, range.start)),
        None => fixed_setting(subject, other).or_else(|| subject.default_of(other)),
    };
    subject.identity.options.iter().map(|option| option.name.as_str()).filter(is_prefix).filter_map(at_start).collect()
}

/// Of the values that the run gives an option, the one that would show most in its namesake.
fn telling_setting(subject: &Subject, name: &str, namesake: &Setting) -> Option<Setting> {
    let Some(range) = subject.parameter(name) else { return fixed_setting(subject, name) };
    let other: f64 = namesake.value.parse().unwrap_or(0.0);
    let is_max_farther = (range.max - other).abs() > (range.min - other).abs();
    Some(tuned_setting(subject, name, if is_max_farther { range.max } else { range.min }))
}

fn tuned_setting(subject: &Subject, name: &str, value: f64) -> Setting {
    let is_named = |tuned: &&Tuned| tuned.name.eq_ignore_ascii_case(name);
    let tuned = subject.setup.tuned.iter().find(is_named).expect("the caller has found it among the parameters");
    Setting { name: name.to_owned(), value: tuned.text_of(value) }
}

fn fixed_setting(subject: &Subject, name: &str) -> Option<Setting> {
    let setting = subject.setup.player.options.iter().rfind(|setting| setting.name.eq_ignore_ascii_case(name))?;
    Some(Setting { name: name.to_owned(), value: setting.value.clone() })
}
