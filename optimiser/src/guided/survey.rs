//! Measures what each parameter has at stake, by playing the ends of its interval against the frame's centre.
//!
//! The model cannot tell: its parabolas hold only near the optimum, where its games are played.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::evidence::Stake;
use super::importance::Likelihood;
use super::verdict::ELO_PER_LOGIT;

/// With more parameters, each end would get too few pairs to show anything.
pub(super) const MOST_PARAMETERS: usize = 100;
/// An end that seems to lose gets more pairs, until its loss is this many standard errors.
const SETTLED: f64 = 4.0;
/// Added to the squared leads, so that a few level pairs do not pass for certainty.
const DOUBT: f64 = 0.01;
/// An end's own scatter is blended with the usual one, which weighs as much as this many pairs.
const USUAL_SCATTER_PAIRS: f64 = 12.0;

/// The lower or the upper end of one parameter's interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct End {
    pub parameter: usize,
    pub is_upper: bool,
}

/// How an end has fared against the centre.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Record {
    /// Its pairs, with those that are not played yet.
    planned: u64,
    played: u64,
    /// The sum of the centre's leads, each its share of a pair's points less a half, and the sum of their squares.
    leads: f64,
    squared_leads: f64,
}

impl Record {
    /// The centre's lead, in the standard errors that it would have if the end lost nothing.
    fn clarity(&self) -> f64 {
        self.leads / (self.squared_leads + DOUBT).sqrt()
    }

    fn stake(&self) -> Stake {
        // One level pair more keeps a clean sweep finite.
        let pairs = self.played as f64 + 1.0;
        let lead = self.leads / pairs;
        let elo = ELO_PER_LOGIT * libm::log((0.5 + lead) / (0.5 - lead));
        let error = 4.0 * ELO_PER_LOGIT * (self.squared_leads + DOUBT).sqrt() / pairs;
        Stake { elo, error, is_exactly_level: self.squared_leads == 0.0 }
    }

    /// The log-likelihood of its pairs for a loss in logits. See `History::dispersion` for the usual one.
    fn log_likelihood(&self, usual_dispersion: f64) -> impl Fn(f64) -> f64 + use<> {
        let (pairs, leads) = (self.played as f64, self.leads);
        let lead = leads / (pairs + 1.0);
        let own = (self.squared_leads - lead * leads) / (0.25 - lead * lead);
        let dispersion = (own + USUAL_SCATTER_PAIRS * usual_dispersion) / (pairs + USUAL_SCATTER_PAIRS);
        move |loss| ((pairs / 2.0 + leads) * loss - pairs * libm::log1p(libm::exp(loss))) / dispersion
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Survey {
    /// For each parameter, its lower end and its upper one.
    records: Vec<[Record; 2]>,
    /// The ends that play in each planned generation that is not finished, the oldest first.
    plans: VecDeque<Vec<End>>,
}

impl Survey {
    pub(crate) fn new(parameters: usize) -> Self {
        Self { records: vec![[Record::default(); 2]; parameters], plans: VecDeque::new() }
    }

    /// Plans one more generation, in which the ends get this many `pairs`.
    pub(crate) fn plan(&mut self, pairs: usize) {
        let ends = (0..pairs).map_while(|_| self.enlist()).collect();
        self.plans.push_back(ends);
    }

    /// The ends that play in the generation that is `ahead` of the oldest planned one.
    pub(crate) fn planned(&self, ahead: usize) -> &[End] {
        &self.plans[ahead]
    }

    /// Records that `end` took the share `score` of the points from the centre.
    pub(crate) fn record(&mut self, end: End, score: f64) {
        let record = &mut self.records[end.parameter][usize::from(end.is_upper)];
        let lead = 0.5 - score;
        record.played += 1;
        record.leads += lead;
        record.squared_leads += lead * lead;
    }

    pub(crate) fn finish_generation(&mut self) {
        self.plans.pop_front();
    }

    /// What each end loses against the centre.
    pub(crate) fn stakes(&self, parameter: usize) -> [Stake; 2] {
        self.records[parameter].map(|record| record.stake())
    }

    pub(crate) fn likelihood(&self, parameter: usize, usual_dispersion: f64) -> Likelihood {
        Likelihood::of_ends(self.records[parameter].map(|record| record.log_likelihood(usual_dispersion)))
    }

    /// The pairs that both ends of an interval have played together.
    pub(crate) fn pairs(&self, parameter: usize) -> u64 {
        self.records[parameter].iter().map(|record| record.played).sum()
    }

    fn enlist(&mut self) -> Option<End> {
        let ends =
            (0..self.records.len()).flat_map(|parameter| [false, true].map(|is_upper| End { parameter, is_upper }));
        let (_, end) = ends.map(|end| (self.turn(end), end)).min_by(|a, b| a.0.total_cmp(&b.0))?;
        self.records[end.parameter][usize::from(end.is_upper)].planned += 1;
        Some(end)
    }

    /// The end with the lowest number plays next. Ends take turns, but one whose pairs may soon give a figure takes more.
    fn turn(&self, end: End) -> f64 {
        let records = &self.records[end.parameter];
        let own = records[usize::from(end.is_upper)];
        let other = records[usize::from(!end.is_upper)];
        let is_known = records.iter().all(|record| record.stake().is_negligible());
        let is_the_better_end = other.stake().elo > own.stake().elo + 2.0 * own.stake().error;
        let eagerness = if is_known || is_the_better_end || own.clarity() >= SETTLED {
            0.25
        } else if own.played > 0 && records.iter().all(|record| record.squared_leads == 0.0) {
            // A few more level pairs would show that the parameter is idle.
            8.0
        } else {
            1.0 + own.clarity().max(0.0).powi(2)
        };
        (own.planned as f64 + 1.0) / eagerness
    }
}
