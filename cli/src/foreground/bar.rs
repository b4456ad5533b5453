//! The progress of one run or of several, in one line.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use opposition_model::KindName;
use opposition_model::stats::Strength;
use opposition_model::status::{FEWEST_PAIRS, ProgressMatch, State, Status, Waiting};

use crate::progress::Meter;
use crate::render;

const PROGRESS_MATCH_INTERVAL: Duration = Duration::from_secs(5);
/// A run waits for a moment whenever it starts, which is not worth a message.
const MESSAGE_DELAY: Duration = Duration::from_secs(2);

pub(super) struct Bar {
    meter: Meter,
    started: Instant,
    progress_match: Option<ProgressMatch>,
    progress_match_read_at: Instant,
    /// A wait may come and go many times, as for the builds of each new pool.
    messages_said: HashSet<String>,
}

impl Bar {
    pub(super) fn new() -> Self {
        let now = Instant::now();
        Self {
            meter: Meter::new(),
            started: now,
            progress_match: None,
            progress_match_read_at: now,
            messages_said: HashSet::new(),
        }
    }

    pub(super) fn wants_progress_match(&self, status: &Status) -> bool {
        status.kind == KindName::Tune && self.progress_match_read_at.elapsed() >= PROGRESS_MATCH_INTERVAL
    }

    pub(super) fn set_progress_match(&mut self, progress_match: Option<ProgressMatch>) {
        self.progress_match = progress_match;
        self.progress_match_read_at = Instant::now();
    }

    /// Writes a line that stays.
    pub(super) fn say(&self, line: &str) {
        self.meter.say(line);
    }

    pub(super) fn show(&mut self, status: &Status) {
        self.say_message(status);
        let wait = self.wait_of(std::slice::from_ref(status));
        self.meter.show(status.games, status.games_total, format!("{}: {wait}{}", status.state, self.line(status)));
    }

    /// `at_first` is how many were active when the command began.
    pub(super) fn show_several(&mut self, active: &[Status], at_first: usize) {
        active.iter().for_each(|status| self.say_message(status));
        let brief = |status: &Status| match render::llr(status) {
            Some(llr) => format!("{} LLR {llr}", status.name),
            None => format!("{} {}/{}", status.name, status.games, status.games_total),
        };
        let (ended, wait) = (at_first.saturating_sub(active.len()), self.wait_of(active));
        let briefs = active.iter().map(brief).collect::<Vec<_>>().join(", ");
        self.meter.show(ended as u64, at_first as u64, format!("{ended} of {at_first} ended; {wait}{briefs}"));
    }

    fn say_message(&mut self, status: &Status) {
        // It is a matter of course that members of pools take turns.
        let message = status.message.as_ref().filter(|_| status.waiting != Some(Waiting::ForCompany));
        if let Some(message) = message.filter(|_| self.started.elapsed() >= MESSAGE_DELAY)
            && self.messages_said.insert(message.clone())
        {
            self.meter.say(message);
        }
    }

    fn wait_of(&self, active: &[Status]) -> String {
        let wait = common_wait(active.iter().map(|status| status.waiting.as_ref()));
        wait.filter(|_| self.started.elapsed() >= MESSAGE_DELAY).map(|wait| format!("{wait}; ")).unwrap_or_default()
    }

    fn line(&self, status: &Status) -> String {
        let verification = status.against_defaults().or(status.verifications().pop());
        let mut parts = vec![match verification.filter(|_| status.state == State::Verifying) {
            Some(verification) => format!("{} fresh games", verification.games),
            None => format!("{}/{} games", status.games, status.games_total),
        }];
        parts.push(format!("{} games/s", render::speed(status.games_per_second)));
        parts.extend(render::time_left(status));
        parts.extend(render::faults(status.faults).map(|faults| format!("faults {faults}")));

        let claim = verification.or(status.result());
        if let Some(claim) = claim.filter(|claim| claim.games >= 2 * FEWEST_PAIRS) {
            let Strength { elo, low, high, .. } = claim.strength;
            parts.push(format!("{} Elo at {}", render::elo_within(elo, low, high, 0), claim.limit));
            parts.extend(claim.sprt.as_ref().map(|sprt| format!("LLR {:.2}", sprt.llr)));
        } else if let Some(progress_match) = &self.progress_match {
            parts.push(format!("so far {} at {}", render::progress_match(progress_match), status.limit()));
        }
        parts.join(", ")
    }
}

/// Why the figures stand still, if none of the runs is being played. A build explains the other waits too.
fn common_wait<'a>(waits: impl IntoIterator<Item = Option<&'a Waiting>>) -> Option<&'a Waiting> {
    let waits: Vec<&Waiting> = waits.into_iter().collect::<Option<_>>()?;
    waits.into_iter().min_by_key(|wait| !matches!(wait, Waiting::Preparing { .. }))
}

/// Tells of a run that has left the queue.
pub(super) fn outcome_line(status: &Status) -> String {
    let outcome = status.message.clone().unwrap_or_else(|| status.conclusion().sentence);
    format!("run {}, {}: {}; {outcome}", status.run, status.name, status.state)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wait_is_shown_only_while_nothing_is_played_and_a_build_before_others() {
        let building = Waiting::Preparing { worker: "laptop".to_owned(), last_failure: None };
        assert_eq!(common_wait([Some(&Waiting::ForCompany), Some(&building)]), Some(&building));
        assert_eq!(common_wait([Some(&Waiting::ForCompany)]), Some(&Waiting::ForCompany));
        assert_eq!(common_wait([Some(&building), None]), None);
    }
}
