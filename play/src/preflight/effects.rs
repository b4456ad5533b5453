//! Which parameters change no search, and which make the engine fail.

use std::ops::Range;
use std::time::{Duration, Instant};

use opposition_model::{Limit, Setting};

use super::probe::{Probe, ProbeFault, Subject};
use super::trace::Trace;
use crate::pair::ExternalSetup;

/// Only a very slow engine, or one that hangs, is cut short by this.
const LONGEST_TIME: Duration = Duration::from_secs(30);
const NAMED_PARAMETERS: usize = 40;
const NAMED_FAULTS: usize = 3;
const HASH: &str = "Hash";

/// Tries every parameter at its extremes, with the others at their start.
///
/// A parameter that matters shows it within a search or two, but an idle one takes the whole trace, twice. Idle ones
/// tend to stand together, as those for the clock do. So the group that is tried doubles while it finds only idle
/// ones, and halves when it does not.
pub(super) fn check(subject: &Subject, limit: &Limit) -> Vec<String> {
    let count = subject.parameters.len();
    let Some(mut tester) = Tester::new(subject, limit) else { return Vec::new() };
    let started = Instant::now();
    let mut idle = Vec::new();
    let mut faults = Vec::new();
    let mut tried = 0;
    let mut group_size = 1;
    while tried < count && started.elapsed() < LONGEST_TIME {
        let group = tried..count.min(tried + group_size);
        match tester.effect_of(group.clone()) {
            Effect::None => {
                idle.extend(subject.parameters[group.clone()].iter().map(|range| range.name.as_str()));
                tried = group.end;
                group_size *= 2;
            }
            _ if group.len() > 1 => group_size = group.len() / 2,
            effect => {
                if let Effect::Fault { value, fault } = effect {
                    let parameter = &subject.parameters[tried].name;
                    faults.push(format!("with `{parameter}` at {value}, {} {fault}; narrow its range", subject.name()));
                }
                tried += 1;
            }
        }
    }
    faults.truncate(NAMED_FAULTS);
    let cut_short = (tried < count).then(|| format!("there was time to try only {tried} of the {count} parameters"));
    faults.into_iter().chain(idle_warning(subject, &idle, limit)).chain(cut_short).collect()
}

fn idle_warning(subject: &Subject, idle: &[&str], limit: &Limit) -> Option<String> {
    let count = subject.parameters.len();
    if idle.is_empty() {
        return None;
    }
    if idle.len() == count {
        return Some(format!(
            "{} seems to ignore its parameters: the lowest and the highest values give the same search \
             at {limit}; unless they only manage time, check that `setoption` reaches them",
            subject.name()
        ));
    }
    let named: Vec<_> = idle.iter().take(NAMED_PARAMETERS).map(|name| format!("`{name}`")).collect();
    let mut names = named.join(", ");
    if idle.len() > named.len() {
        names += &format!(" and {} more", idle.len() - named.len());
    }
    let advice =
        if subject.limit.is_timed() { "" } else { ". This run has no clock, so leave out those that manage time" };
    Some(format!(
        "the extremes of {names} give the same search at {limit} ({} of {count} parameters); \
         that is expected only of what matters deeper or on a clock{advice}",
        idle.len()
    ))
}

enum Effect {
    None,
    OtherSearch,
    /// With the value that the group's first parameter had.
    Fault {
        value: f64,
        fault: ProbeFault,
    },
}

struct Tester<'a> {
    subject: &'a Subject,
    limit: &'a Limit,
    probe: Probe,
    at_start: Trace,
}

impl<'a> Tester<'a> {
    /// `None` if there is nothing to try, or the engine fails even at its start values.
    fn new(subject: &'a Subject, limit: &'a Limit) -> Option<Self> {
        if subject.parameters.is_empty() {
            return None;
        }
        let mut probe = Probe::new(with_smallest_hash(subject));
        let at_start = Trace::record(&mut probe, &subject.start_values(), limit).ok()?;
        Some(Self { subject, limit, probe, at_start })
    }

    fn effect_of(&mut self, group: Range<usize>) -> Effect {
        let mut farther = self.subject.start_values();
        let mut nearer = farther.clone();
        for index in group.clone() {
            let range = &self.subject.parameters[index];
            let is_max_farther = range.max - range.start > range.start - range.min;
            farther[index] = if is_max_farther { range.max } else { range.min };
            nearer[index] = if is_max_farther { range.min } else { range.max };
        }
        for values in [farther, nearer] {
            match self.at_start.is_repeated_by(&mut self.probe, &values, self.limit) {
                Ok(true) => {}
                Ok(false) => return Effect::OtherSearch,
                Err(fault) => return Effect::Fault { value: values[group.start], fault },
            }
        }
        Effect::None
    }
}

/// Clearing a large hash table for each parameter would take longer than the searches.
fn with_smallest_hash(subject: &Subject) -> ExternalSetup {
    let mut setup = subject.setup.clone();
    if let Some((min, max)) = subject.identity.option(HASH).and_then(|option| option.range()) {
        setup.player.options.retain(|setting| !setting.name.eq_ignore_ascii_case(HASH));
        setup.player.options.push(Setting { name: HASH.to_owned(), value: min.max(1).min(max).to_string() });
    }
    setup
}
