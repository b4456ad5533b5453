//! Lets the stages of tests share games.

#[cfg(test)]
mod tests;

use opposition_model::Pooling;

use crate::Draft;

impl Draft {
    /// For a stage of a test. It has no effect where the project file is against it.
    pub fn allow_pooling(&mut self, pooling: &Pooling) {
        self.sources.pooling = self.may_pool().then(|| pooling.clone());
    }

    /// The moves of shared games are not kept.
    pub(super) fn may_pool(&self) -> bool {
        !self.sources.plays_alone && self.play.keep_all_games != Some(true)
    }
}
