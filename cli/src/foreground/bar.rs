//! A run's progress, in one line.

use std::time::{Duration, Instant};

use opposition_model::KindName;
use opposition_model::stats::Strength;
use opposition_model::status::{FEWEST_PAIRS, ProgressMatch, State, Status};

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
    message: Option<String>,
}

impl Bar {
    pub(super) fn new() -> Self {
        let now = Instant::now();
        Self { meter: Meter::new(), started: now, progress_match: None, progress_match_read_at: now, message: None }
    }

    pub(super) fn wants_progress_match(&self, status: &Status) -> bool {
        status.kind == KindName::Tune && self.progress_match_read_at.elapsed() >= PROGRESS_MATCH_INTERVAL
    }

    pub(super) fn set_progress_match(&mut self, progress_match: Option<ProgressMatch>) {
        self.progress_match = progress_match;
        self.progress_match_read_at = Instant::now();
    }

    pub(super) fn show(&mut self, status: &Status) {
        if status.message != self.message && self.started.elapsed() >= MESSAGE_DELAY {
            self.message.clone_from(&status.message);
            if let Some(message) = &self.message {
                self.meter.say(message);
            }
        }
        self.meter.show(status.games, status.games_total, format!("{}: {}", status.state, self.line(status)));
    }

    fn line(&self, status: &Status) -> String {
        let verification = status.verifications().pop();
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
