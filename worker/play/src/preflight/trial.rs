//! The order of the checks that play.

use opposition_proto::Limit;

use super::probe::{Probe, Subject};
use super::repeatability::{self, Repeatability};
use super::{Findings, PreflightError, Report, effects, limit, overwrites, scores, short_limit};
use crate::pair::threads;

/// An engine that has taken a player's settings, and is ready to search.
pub struct Trial {
    pub(super) subject: Subject,
    pub(super) probe: Probe,
}

impl Trial {
    /// Checks that the limit is obeyed, that scores are the mover's, that searches repeat, and what the parameters do.
    pub fn examine(&mut self) -> Result<Report, PreflightError> {
        let Self { subject, probe } = self;
        let mut findings = Findings::default();
        let sample = limit::check(subject, probe, &mut findings)?;
        let mut report = Report { findings, limit: subject.limit(), sample: sample.reports, trace: None };
        if sample.had_fault {
            return Ok(report);
        }
        let warnings = &mut report.findings.warnings;
        warnings.extend(scores::check(subject, probe, &sample.limit));

        // The remaining checks compare searches, which tells nothing if threads race.
        let is_timed = report.limit.is_timed();
        let suspects = overwrites::suspects(subject);
        if threads(&subject.setup.player) > 1 || (is_timed && subject.parameters.is_empty() && suspects.is_empty()) {
            return Ok(report);
        }
        let quick_limit = &limit::quick(&report.limit);
        let (repeatability, trace) = repeatability::check(subject, probe, quick_limit, warnings);
        if trace.is_some() {
            warnings.extend(overwrites::check(subject, &suspects, quick_limit));
            warnings.extend(effects::check(subject, repeatability, quick_limit));
        }
        report.findings.deterministic = repeatability == Repeatability::Always && !is_timed;
        report.trace = trace;
        Ok(report)
    }

    /// Whether games at a limit would say anything about longer ones: the engine gets well beyond depth 1, has no
    /// fault, and is in no danger of losing on time. Under a clock, the answer holds for this machine as it is now.
    pub fn plays_sensibly_at(&mut self, limit: &Limit) -> bool {
        short_limit::is_sensible(&self.subject, &mut self.probe, limit)
    }
}
