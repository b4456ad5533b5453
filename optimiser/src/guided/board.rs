//! What each pair of a generation is for.

use super::corner::Corner;
use super::frame::Frame;
use super::survey::End;
use super::{GENERATION_PAIRS, population};

/// For this many generations all spare pairs measure the cost of straying, since the first frame is a guess.
pub(super) const SIZING_GENERATIONS: u64 = 12;

/// The pairs that a generation spares for the survey.
pub(super) fn survey_pairs(parameters: usize) -> usize {
    let after_straying = GENERATION_PAIRS as usize - population::size(parameters) - 1;
    after_straying.min(3)
}

#[derive(Clone, Copy)]
pub(super) enum Board<'a> {
    /// The contender for this place meets its opposite.
    Duel(usize),
    /// A random corner meets the centre.
    Straying,
    /// Each parameter is off centre on one side only, which shows its own curvature.
    Split,
    /// The centre, with one parameter at an end of its interval, meets the centre. A switch meets its other value.
    Survey(End),
    /// The corner that a cheaper rung advises meets its opposite.
    Advice(&'a Corner),
}

impl<'a> Board<'a> {
    /// `ends` are those that the survey has planned for the pair's generation.
    pub(crate) fn of(pair: u64, frame: &'a Frame, ends: &[End]) -> Self {
        let duels = population::size(frame.centre.len());
        let is_early = pair / GENERATION_PAIRS < SIZING_GENERATIONS;
        let advice_pairs = if is_early { 2 } else { 1 };
        if let Some(corner) = &frame.advice
            && pair % GENERATION_PAIRS >= GENERATION_PAIRS - advice_pairs
        {
            return Self::Advice(corner);
        }
        match (pair % GENERATION_PAIRS) as usize {
            place if place < duels => Self::Duel(place),
            place if place == duels || is_early => Self::Straying,
            place => ends.get(place - duels - 1).map_or(Self::Split, |&end| Self::Survey(end)),
        }
    }
}
