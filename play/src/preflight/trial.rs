//! The order of the checks that play.

use opposition_model::Limit;

use super::findings::Searches;
use super::probe::{Probe, Subject};
use super::repeatability::{self, Repeatability};
use super::{Findings, PreflightError, Report, defaults, effects, limit, namesakes, scores, short_limit};
use crate::uci::THREADS;

/// An engine that has taken a player's settings, and is ready to search.
pub struct Trial {
    pub(super) subject: Subject,
    pub(super) probe: Probe,
}

impl Trial {
    /// Checks that the limit is obeyed, whose side the scores are from, that searches repeat, and what the options do.
    pub fn examine(&mut self) -> Result<Report, PreflightError> {
        let mut findings = Findings::default();
        let sample = limit::check(&self.subject, &mut self.probe, &mut findings)?;
        scores::check(&self.subject, &mut self.probe, &sample.limit, &mut findings.remedies);
        let mut report = Report {
            may_be_chance: sample.had_fault || (sample.limit.is_timed() && !findings.warnings.is_empty()),
            findings,
            limit: self.subject.limit,
            pace: sample.pace,
            sample: Searches::new(sample.reports.iter().map(Some)),
            trace: None,
            lacks_scores: !sample.reports.is_empty() && sample.reports.iter().all(|search| search.score.is_none()),
        };
        if sample.had_fault {
            return Ok(report);
        }
        if self.subject.setup.player.threads() == 1 {
            self.compare_searches(&mut report)?;
        } else {
            // Threads race, so only the searches of one can be compared. They say nothing of the run's own.
            self.on_one_thread().compare_searches(&mut report)?;
            report.findings.deterministic = false;
            report.trace = None;
        }
        Ok(report)
    }

    fn compare_searches(&mut self, report: &mut Report) -> Result<(), PreflightError> {
        let Self { subject, probe } = self;
        let Findings { deterministic, remedies, warnings, .. } = &mut report.findings;
        let quick_limit = &limit::quick(&report.limit);
        let mut faults = Vec::new();
        let (mut repeatability, mut trace) = repeatability::check(subject, probe, quick_limit, &mut faults);
        if repeatability == Repeatability::OnlyInNewProcesses {
            remedies.restart = true;
            if let Some(uci) = subject.setup.player.uci_mut() {
                uci.restart = true;
            }
            *probe = Probe::new(subject.setup.clone());
            faults.clear();
            (repeatability, trace) = repeatability::check(subject, probe, quick_limit, &mut faults);
        }
        report.may_be_chance |= !faults.is_empty();
        warnings.extend(faults);
        if trace.is_some() {
            namesakes::check(subject, quick_limit)?;
            warnings.extend(defaults::check(subject, quick_limit));
            warnings.extend(effects::check(subject, quick_limit));
        }
        *deterministic = repeatability == Repeatability::Always && !report.limit.is_timed();
        report.trace = trace.map(|trace| trace.searches());
        Ok(())
    }

    fn on_one_thread(&self) -> Self {
        let mut subject = self.subject.clone();
        subject.setup.player.options.retain(|setting| !setting.name.eq_ignore_ascii_case(THREADS));
        Self { probe: Probe::new(subject.setup.clone()), subject }
    }

    /// Whether games at a limit would say anything about longer ones: the engine gets well beyond depth 1, has no
    /// fault, and is in no danger of losing on time. Under a clock, the answer holds for this machine as it is now.
    pub fn plays_sensibly_at(&mut self, limit: &Limit) -> bool {
        short_limit::is_sensible(&self.subject, &mut self.probe, limit)
    }
}
