//! A run's progress, in one line.

use std::time::{Duration, Instant};

use opposition_optimiser::stats::Strength;
use opposition_spec::status::{FEWEST_PAIRS, KindName, Progress, ProgressMatch, State, Summary};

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
        progress.kind_name() == KindName::Tune && self.last_evidence.elapsed() >= EVIDENCE_INTERVAL
    }

    pub fn set_evidence(&mut self, evidence: Option<ProgressMatch>) {
        self.evidence = evidence;
        self.last_evidence = Instant::now();
    }

    pub fn show(&mut self, summary: &Summary) {
        let progress = &summary.progress;
        if progress.message != self.message && self.started.elapsed() >= MESSAGE_DELAY {
            self.message.clone_from(&progress.message);
            if let Some(message) = &self.message {
                self.meter.say(message);
            }
        }
        self.meter.show(progress.games, progress.games_total, format!("{}: {}", progress.state, self.line(summary)));
    }

    fn line(&self, Summary { progress, findings, .. }: &Summary) -> String {
        let verification = findings.verifications.last();
        let mut parts = vec![match verification.filter(|_| progress.state == State::Verifying) {
            Some(verification) => format!("{} fresh games", verification.games),
            None => format!("{}/{} games", progress.games, progress.games_total),
        }];
        parts.push(format!("{} games/s", render::speed(progress.games_per_second)));
        parts.extend(render::time_left(progress));
        parts.extend(render::faults(progress.faults).map(|faults| format!("faults {faults}")));

        let (rating, limit) = match verification {
            Some(claim) => (Some(&claim.rating), &claim.limit),
            None => (progress.rating.as_ref().filter(|_| progress.kind_name() == KindName::Match), &findings.limit),
        };
        match (rating.filter(|rating| rating.pairs() >= FEWEST_PAIRS), &self.evidence) {
            (Some(rating), _) => {
                let Strength { elo, low, high, .. } = rating.strength;
                parts.push(format!("{} Elo at {limit}", render::elo_within(elo, low, high, 0)));
                parts.extend(rating.sprt.as_ref().map(|sprt| format!("LLR {:.2}", sprt.llr)));
            }
            (None, Some(evidence)) => {
                parts.push(format!("so far {} at {}", render::standing(evidence), findings.limit))
            }
            (None, None) => {}
        }
        parts.join(", ")
    }
}
