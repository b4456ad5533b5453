//! Progress on standard error: a bar on a terminal, and a line now and then in a log.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};

use crate::failure::Unfinished;
use crate::output::remark;
use crate::render;
use crate::signals::Signals;

/// A log soon shows that the work has begun, and then grows slowly.
const FIRST_LINE_AFTER: Duration = Duration::from_secs(2);
const LINE_INTERVAL: Duration = Duration::from_secs(10);

pub(crate) struct Meter {
    bar: ProgressBar,
    next_line: Instant,
}

impl Meter {
    pub(crate) fn new() -> Self {
        let style = ProgressStyle::with_template("[{bar:20}] {wide_msg}").expect("the template is valid");
        let bar = ProgressBar::new(1).with_style(style.progress_chars("=> "));
        Self { bar, next_line: Instant::now() + FIRST_LINE_AFTER }
    }

    pub(crate) fn show(&mut self, done: u64, total: u64, line: String) {
        if !self.bar.is_hidden() {
            self.bar.set_length(total);
            self.bar.set_position(done);
            self.bar.set_message(line);
        } else if Instant::now() >= self.next_line {
            self.next_line = Instant::now() + LINE_INTERVAL;
            remark(line);
        }
    }

    /// Writes a line that stays.
    pub(crate) fn say(&self, line: &str) {
        self.bar.suspend(|| remark(line));
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

/// The progress of a job that this process does itself, and that Ctrl-C interrupts.
pub(crate) struct Progress {
    pub meter: Meter,
    unit: &'static str,
    signals: Signals,
    /// The first report, from which the speed is measured: earlier commands may have done much of the work.
    first: Option<(Instant, u64)>,
}

impl Progress {
    /// From now on Ctrl-C makes [`show`](Progress::show) break.
    pub(crate) fn new(unit: &'static str) -> Result<Self> {
        Ok(Self { meter: Meter::new(), unit, signals: Signals::listen()?, first: None })
    }

    pub(crate) fn show(&mut self, done: u64, total: Option<u64>, details: &str) -> ControlFlow<()> {
        let (since, done_then) = *self.first.get_or_insert_with(|| (Instant::now(), done));
        let mut line = format!("{done}{} {}", total.map(|total| format!("/{total}")).unwrap_or_default(), self.unit);
        if done > done_then {
            let speed = (done - done_then) as f64 / since.elapsed().as_secs_f64();
            line += &format!(", {speed:.0}/s");
            line.extend(total.map(|total| format!(", {} left", render::duration((total - done) as f64 / speed))));
        }
        self.meter.show(done, total.unwrap_or(u64::MAX), line + details);
        self.flow()
    }

    pub(crate) fn flow(&self) -> ControlFlow<()> {
        if self.signals.first.is_cancelled() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

pub(crate) fn interrupted() -> anyhow::Error {
    Unfinished("interrupted; the same command carries on from here".to_owned()).into()
}
