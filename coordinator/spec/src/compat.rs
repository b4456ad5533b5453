//! What programs that were written against the first release still use.

use crate::Draft;

impl Draft {
    /// Moves the settings that the first release had on the draft itself to where its programs read and change them.
    pub(crate) fn with_released_fields(mut self) -> Self {
        self.time_margin_ms = self.play.time_margin_ms.take();
        self.reference_nps = self.play.reference_nps.take();
        self.keep_all_games = self.play.keep_all_games.take();
        self
    }

    /// Moves them back.
    pub(crate) fn without_released_fields(mut self) -> Self {
        self.play.time_margin_ms = self.play.time_margin_ms.or(self.time_margin_ms.take());
        self.play.reference_nps = self.play.reference_nps.or(self.reference_nps.take());
        self.play.keep_all_games = self.play.keep_all_games.or(self.keep_all_games.take());
        self
    }
}
