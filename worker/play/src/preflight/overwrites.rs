//! Options that change more than themselves, as they do in an engine that matches their names by prefix.
//!
//! Setting an option to its own default must change no search.

use opposition_proto::{Limit, Setting};

use super::probe::{Probe, ProbeFault, Subject};
use super::trace::Trace;
use crate::pair::ExternalSetup;

/// The options to try, each with its default: the tuned ones, and the fixed ones that begin with another's name.
pub(super) fn suspects(subject: &Subject) -> Vec<Setting> {
    let tuned = subject.parameters.iter().map(|range| &range.name);
    let fixed = subject.setup.player.settings.iter().map(|setting| &setting.name);
    let mut suspects: Vec<Setting> = Vec::new();
    for name in tuned.chain(fixed.filter(|name| shorter_namesake(subject, name).is_some())) {
        if let Some(option) = subject.identity.option(name)
            && let Ok(default) = option.check_tunable()
            && default.parse::<f64>().is_ok()
            && option.accept(&default).is_ok()
            && suspects.iter().all(|suspect| suspect.name != option.name)
        {
            suspects.push(Setting { name: option.name.clone(), value: default });
        }
    }
    suspects
}

/// A fault ends this check without a word, since the other checks report those.
pub(super) fn check(subject: &Subject, suspects: &[Setting], limit: &Limit) -> Option<String> {
    let Setting { name, value } = find_culprit(subject, suspects, limit).ok()??;
    let cause = match shorter_namesake(subject, &name) {
        Some(other) => format!("it seems to overwrite `{other}`; have the engine compare whole names"),
        None => "it overwrites another option, or the engine declares a default that it does not start with".to_owned(),
    };
    Some(format!("setting `{name}` to its own default, {value}, changes the search of {}: {cause}", subject.name()))
}

/// Another option with whose name this one's begins.
fn shorter_namesake<'a>(subject: &'a Subject, name: &str) -> Option<&'a str> {
    let name = name.to_ascii_lowercase();
    let names = subject.identity.options.iter().map(|option| option.name.as_str());
    names.filter(|other| other.len() < name.len()).find(|other| name.starts_with(&other.to_ascii_lowercase()))
}

fn find_culprit(subject: &Subject, suspects: &[Setting], limit: &Limit) -> Result<Option<Setting>, ProbeFault> {
    if suspects.is_empty() {
        return Ok(None);
    }
    let mut untouched = ExternalSetup { tuned: Vec::new(), ..subject.setup.clone() };
    let is_suspect =
        |setting: &Setting| suspects.iter().any(|suspect| suspect.name.eq_ignore_ascii_case(&setting.name));
    untouched.player.settings.retain(|setting| !is_suspect(setting));
    let trace = Trace::record(&mut Probe::new(untouched.clone()), &[], limit)?;
    // Each try needs a new process, since what has been overwritten may be beyond the reach of `setoption`.
    let is_harmless = |settings: &[Setting]| {
        let mut setup = untouched.clone();
        setup.player.settings.extend_from_slice(settings);
        trace.is_repeated_by(&mut Probe::new(setup), &[], limit)
    };
    // An overwritten option that is set later is thereby mended, so both orders are tried.
    for settings in [suspects.to_vec(), suspects.iter().rev().cloned().collect()] {
        if is_harmless(&settings)? {
            continue;
        }
        let mut harmless_count = 0;
        let mut harmful_count = settings.len();
        while harmful_count - harmless_count > 1 {
            let middle = harmless_count.midpoint(harmful_count);
            if is_harmless(&settings[..middle])? {
                harmless_count = middle;
            } else {
                harmful_count = middle;
            }
        }
        return Ok(Some(settings[harmless_count].clone()));
    }
    Ok(None)
}
