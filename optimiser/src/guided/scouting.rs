//! Tries whether the intervals are as much too wide as their authors' steps say.
//!
//! A frame that is too narrow shows nothing, and so never grows. So where steps have narrowed the search, the first
//! generation moves those parameters by a share of their whole intervals. If that does little harm, the steps were too
//! small.

use super::Guided;
use super::corner::Corner;
use super::guess::Guess;
use crate::config::Places;

/// How far a scout strays, as a share of each interval. That is under half of a usual frame's width.
const STRIDE: f64 = 0.1;
/// Scouts that take this share of the points show that the whole intervals can be searched.
const HARMLESS_SCORE: f64 = 0.28;

impl Guided {
    /// Scouts those of `parameters` whose search is narrowed.
    pub(super) fn scouting(self, parameters: impl Iterator<Item = usize>) -> Self {
        Self { scouted: parameters.filter(|&i| self.axes[i].guess.scale < 1.0).collect(), ..self }
    }

    /// The parameters at `places` whose scales this search has not tried.
    pub(super) fn untried<'a>(&'a self, places: &'a Places) -> impl Iterator<Item = usize> + 'a {
        (0..places.len()).filter(|&i| places[i].is_none_or(|place| self.scouted.binary_search(&place).is_ok()))
    }

    /// Whether the oldest planned generation scouts, and plays nothing else.
    pub(super) fn is_scouting(&self) -> bool {
        !self.scouted.is_empty()
    }

    /// The player that meets the `centre`.
    pub(super) fn scout(&self, centre: &[f64], corner: &Corner) -> Vec<f64> {
        let mut scout = centre.to_vec();
        for &i in &self.scouted {
            scout[i] += STRIDE * corner.sign(i);
        }
        scout
    }

    /// Takes the scouts' half-points, and returns the parameters whose whole intervals are to be searched.
    pub(super) fn finish_scouting(&mut self, scores: &[u8]) -> Vec<usize> {
        let share = scores.iter().map(|&score| f64::from(score) / 4.0).sum::<f64>() / scores.len() as f64;
        let scouted = std::mem::take(&mut self.scouted);
        if share >= HARMLESS_SCORE { scouted } else { Vec::new() }
    }

    /// Forgets all that was guessed of `parameters` on their narrow scales.
    pub(super) fn widen(&mut self, parameters: &[usize]) {
        for &i in parameters {
            self.axes[i].guess = Guess::default();
        }
    }
}
