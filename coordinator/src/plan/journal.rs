//! What happens to a plan from outside, and when. With the results, it decides all that the plan asks.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

/// Its JSON is stored.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Input {
    /// Raises the budget of the first phase to so many pairs.
    Extend { pairs: u64 },
    /// Ends a tune's tuning with the generation that is being played.
    Finish,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct JournalEntry {
    /// How many results the plan has been told when it takes the input.
    pub told: u64,
    pub input: Input,
}

/// The entries that a plan has yet to take, the oldest first. Many wait only while a run is played again.
pub(crate) struct Journal(VecDeque<JournalEntry>);

impl Journal {
    pub(crate) fn new(entries: impl IntoIterator<Item = JournalEntry>) -> Self {
        Self(entries.into_iter().collect())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether some entry already brings about all that `input` would.
    pub(crate) fn covers(&self, input: Input) -> bool {
        self.0.iter().any(|entry| match (entry.input, input) {
            (Input::Extend { pairs: entered }, Input::Extend { pairs }) => entered >= pairs,
            (entered, _) => entered == input,
        })
    }

    /// The input is due once the plan has been `told` so many results, and has taken all earlier entries.
    pub(crate) fn add(&mut self, told: u64, input: Input) -> JournalEntry {
        let entry = JournalEntry { told: self.0.back().map_or(told, |latest| latest.told), input };
        self.0.push_back(entry);
        entry
    }

    /// A run that is played again may end sooner than the first time, and then takes its next input at once.
    pub(crate) fn take_due(&mut self, told: u64, is_finished: impl FnOnce() -> bool) -> Option<Input> {
        let entry = self.0.pop_front_if(|next| next.told <= told || is_finished())?;
        Some(entry.input)
    }
}
