//! A run's progress, in one line.

use std::time::{Duration, Instant};

use opposition_coordinator::status::{Progress, ProgressMatch, State};

use crate::progress::Meter;
use crate::render;

const EVIDENCE_INTERVAL: Duration = Duration::from_secs(5);
/// A run waits for a moment whenever it starts, which is not worth a message.
const MESSAGE_DELAY: Duration = Duration::from_secs(2);

pub(super) struct Bar {
    meter: Meter,
    started: Instant,
    last_evidence: Instant,
    evidence: Option<ProgressMatch>,
    message: Option<String>,
}

impl Bar {
    pub fn new() -> Self {
        let now = Instant::now();
        Self { meter: Meter::new(), started: now, last_evidence: now, evidence: None, message: None }
    }

    pub fn wants_evidence(&self, progress: &Progress) -> bool {
        progress.optimiser.is_some() && self.last_evidence.elapsed() >= EVIDENCE_INTERVAL
    }

    pub fn set_evidence(&mut self, evidence: Option<ProgressMatch>) {
        (self.evidence, self.last_evidence) = (evidence, Instant::now());
    }

    pub fn show(&mut self, progress: &Progress) {
        if progress.message != self.message && self.started.elapsed() >= MESSAGE_DELAY {
            self.message.clone_from(&progress.message);
            if let Some(message) = &self.message {
                self.meter.say(message);
            }
        }
        self.meter.show(progress.games, progress.games_total, format!("{}: {}", progress.state, self.line(progress)));
    }

    fn line(&self, progress: &Progress) -> String {
        let mut parts = vec![match (&progress.verification, progress.state) {
            (Some(verification), State::Verifying) => format!("{} fresh games", verification.games),
            _ => format!("{}/{} games", progress.games, progress.games_total),
        }];
        parts.push(format!("{} games/s", render::speed(progress.games_per_second)));
        parts.extend(progress.eta.map(|eta| format!("{} left", render::duration(eta))));
        match (progress.result().filter(|rating| rating.pairs() >= render::FEWEST_PAIRS), &self.evidence) {
            (Some(rating), _) => {
                parts.push(format!("{:+.0} ± {:.0} Elo", rating.elo, rating.elo_error));
                parts.extend(rating.sprt.as_ref().map(|sprt| format!("LLR {:.2}", sprt.llr)));
            }
            (None, Some(evidence)) => parts.push(format!("so far {}", render::standing(evidence))),
            (None, None) => {}
        }
        parts.join(", ")
    }
}
