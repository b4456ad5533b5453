//! Whether an engine starts with the defaults that it declares. If so, setting an option to its own changes no search.

use opposition_model::{Limit, Setting};

use super::probe::Subject;
use super::trace::{Trace, first_harmful};

/// A fault ends this check without a word, since the other checks report those.
pub(super) fn check(subject: &Subject, limit: &Limit) -> Option<String> {
    let defaults: Vec<Setting> =
        subject.parameters.iter().filter_map(|range| subject.default_of(&range.name)).collect();
    if defaults.is_empty() {
        return None;
    }
    let trace = Trace::record(&mut subject.probe_with(&[]), &[], limit).ok()?;
    let is_harmless = |settings: &[Setting]| trace.is_repeated_by(&mut subject.probe_with(settings), &[], limit);
    let Setting { name, value } = first_harmful(&defaults, is_harmless).ok()??;
    Some(format!(
        "setting `{name}` to its own default, {value}, changes the search of {}: the engine does not start with that \
         value, so the tune's gain is measured against another start than the engine's own",
        subject.name()
    ))
}
