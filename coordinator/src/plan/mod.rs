//! Which pairs a run plays, as a pure function of the run, of its results so far and of its [`Journal`].
//!
//! A plan is a list of [`Phase`]s. It numbers their pairs as they are asked, and takes the results in that order, so
//! neither the fleet nor a crash can change a run. Drive it like this: [`Plan::ask`], then [`Plan::take_due_input`] or
//! else [`Plan::tell`] one result, and repeat.

mod fresh_match;
mod journal;
mod openings;
mod optimiser;
mod parts;
mod phase;
mod request;
mod series;
#[cfg(test)]
mod tests;
mod tune;

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use fresh_match::MatchPhase;
pub(crate) use journal::{Input, Journal, JournalEntry};
use openings::OpeningPlace;
pub(crate) use openings::{BookTexts, Openings};
use opposition_model::stats::Pentanomial;
use opposition_model::{Kind, MatchupId, Pair, Run};
pub(crate) use optimiser::{Optimiser, Snapshot};
use parts::PartsPhase;
use phase::Phase;
pub(crate) use request::{PairKind, PairScore};
use request::{Request, Supply, Values};
use serde::{Deserialize, Serialize};
pub(crate) use series::SERIES_WINDOW;
use series::Series;
pub(crate) use tune::Milestone;
use tune::{Ending, TunePhase};

const FORMAT: u32 = 2;
/// Unless the run keeps all games, one pair in this many keeps its moves.
const KEPT_GAMES_INTERVAL: u64 = 50;

/// Its serialised form is a complete checkpoint.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Plan {
    format: u32,
    /// In the order in which they are played. Only the first can be a tune.
    #[serde(rename = "stages")]
    phases: Vec<Phase>,
    told: u64,
    /// Of the told pairs, in pairs at the run's own limit.
    told_cost: f64,
    /// What each pair from `told` on was asked for.
    pending: VecDeque<Purpose>,
    /// How many fresh openings have been given out.
    fresh_openings: u64,
}

/// Why a pair is played, and by whom. A checkpoint holds thousands, so it is stored as a short array.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "(usize, PairKind, MatchupId)", into = "(usize, PairKind, MatchupId)")]
pub(crate) struct Purpose {
    /// Its place among the plan's phases.
    phase: usize,
    pub kind: PairKind,
    pub matchup: MatchupId,
}

impl From<(usize, PairKind, MatchupId)> for Purpose {
    fn from((phase, kind, matchup): (usize, PairKind, MatchupId)) -> Self {
        Self { phase, kind, matchup }
    }
}

impl From<Purpose> for (usize, PairKind, MatchupId) {
    fn from(purpose: Purpose) -> Self {
        (purpose.phase, purpose.kind, purpose.matchup)
    }
}

/// How far a phase that is not a tune has come.
pub(crate) struct SeriesState {
    /// The numbers of its told pairs.
    pub pairs: Range<u64>,
    /// Those in which both games were drawn.
    pub drawn_pairs: Option<u64>,
    pub is_over: bool,
}

/// A pair that has been asked. Its opening is looked up only if it must be played, which in a replay is rare.
pub(crate) struct Job {
    pub number: u64,
    pub purpose: Purpose,
    opening: OpeningPlace,
    values: Values,
}

impl Job {
    pub(crate) fn into_pair(self, run: &Run, openings: &Openings) -> Pair {
        Pair {
            number: self.number,
            matchup: self.purpose.matchup,
            opening: openings.allot(self.opening),
            values: self.values,
            keep_moves: run.keep_all_games || self.number.is_multiple_of(KEPT_GAMES_INTERVAL),
        }
    }
}

impl Plan {
    pub(crate) fn new(run: &Run) -> Self {
        Self::with_optimiser(run, Optimiser::new(run))
    }

    /// The plan of a tune that starts from the values of `earlier`. It takes over the history too, if that applies.
    pub(crate) fn continuing(run: &Run, earlier: &Run, earlier_plan: &Self) -> Self {
        let has_same_target = run.label(MatchupId::FIRST) == earlier.label(MatchupId::FIRST);
        let history = earlier_plan.optimiser().filter(|_| have_the_same_words(run, earlier));
        let continued = history.and_then(|optimiser| optimiser.continued_by(run, has_same_target));
        Self::with_optimiser(run, continued.or_else(|| Optimiser::new(run)))
    }

    /// A tune needs an optimiser, and no other run has one.
    pub(crate) fn with_optimiser(run: &Run, optimiser: Option<Optimiser>) -> Self {
        let mut phases: Vec<Phase> = optimiser.map(TunePhase::new).map(Phase::Tune).into_iter().collect();
        if let Kind::SelfPlay(_) = run.kind {
            phases.push(Phase::SelfPlay { series: Series::new(run.games / 2) });
        }
        phases.extend(run.parts().map(|parts| Phase::Parts(PartsPhase::new(parts, run.games / 2))));
        phases.extend(match_phases(run));
        Self { format: FORMAT, phases, told: 0, told_cost: 0.0, pending: VecDeque::new(), fresh_openings: 0 }
    }

    pub(crate) fn skipping_openings(self, fresh_openings: u64) -> Self {
        Self { fresh_openings, ..self }
    }

    pub(crate) fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a plan is plain data")
    }

    pub(crate) fn from_json(text: &str) -> Result<Self, serde_json::Error> {
        #[derive(Deserialize)]
        struct Header {
            format: u32,
        }
        match serde_json::from_str::<Header>(text)?.format {
            FORMAT => serde_json::from_str(text),
            other => Err(serde::de::Error::custom(format!(
                "it has format {other} and this build reads format {FORMAT}; upgrade opposition"
            ))),
        }
    }

    /// How many results it has taken.
    pub(crate) fn told(&self) -> u64 {
        self.told
    }

    /// The number that the next pair will get.
    pub(crate) fn asked(&self) -> u64 {
        self.told + self.pending.len() as u64
    }

    /// Of a pair that is asked and not yet told.
    pub(crate) fn purpose(&self, number: u64) -> Option<Purpose> {
        self.pending.get(usize::try_from(number.checked_sub(self.told)?).ok()?).copied()
    }

    pub(crate) fn optimiser(&self) -> Option<&Optimiser> {
        match &self.phases[0] {
            Phase::Tune(tune) => Some(tune.optimiser()),
            Phase::Match(_) | Phase::SelfPlay { .. } | Phase::Parts(_) => None,
        }
    }

    /// The pairs that the first phase may play, which is what an extension raises.
    pub(crate) fn budget(&self) -> u64 {
        self.phases[0].budget()
    }

    /// How much of [`Self::budget`] the told pairs have used.
    pub(crate) fn spent(&self) -> u64 {
        self.phases[0].spent()
    }

    /// Of the told pairs, in pairs at the run's own limit.
    pub(crate) fn told_cost(&self) -> f64 {
        self.told_cost
    }

    /// Of the pairs that may still be told, in pairs at the run's own limit.
    pub(crate) fn cost_left(&self, run: &Run) -> f64 {
        self.phases.iter().map(|phase| phase.cost_left(run)).sum()
    }

    /// The results of each phase that is not a tune.
    pub(crate) fn results(&self) -> Vec<Pentanomial> {
        self.phases.iter().filter_map(Phase::series).map(|series| series.results).collect()
    }

    /// The results of each of its parts, if the run has any.
    pub(crate) fn results_of_parts(&self) -> Option<&[Pentanomial]> {
        match &self.phases[0] {
            Phase::Parts(phase) => Some(&phase.results),
            Phase::Tune(_) | Phase::Match(_) | Phase::SelfPlay { .. } => None,
        }
    }

    /// Of each phase that is not a tune.
    pub(crate) fn series_states(&self) -> impl Iterator<Item = SeriesState> {
        let mut next = self.told - self.results().iter().map(Pentanomial::pairs).sum::<u64>();
        self.phases.iter().filter_map(move |phase| {
            let series = phase.series()?;
            let pairs = next..next + series.results.pairs();
            next = pairs.end;
            Some(SeriesState { pairs, drawn_pairs: series.drawn_pairs, is_over: phase.is_finished() })
        })
    }

    /// Whether the first phase is over, and later ones are being played.
    pub(crate) fn is_verifying(&self) -> bool {
        self.phases.len() > 1 && self.phases[0].is_finished()
    }

    pub(crate) fn is_finished(&self) -> bool {
        self.pending.is_empty() && self.phases.iter().all(Phase::is_finished)
    }

    /// Every pair that can be asked before another result is told. A phase begins once those before it have finished.
    pub(crate) fn ask(&mut self, run: &Run) -> impl Iterator<Item = Job> {
        std::iter::repeat_with(|| self.ask_some(run)).take_while(|jobs| !jobs.is_empty()).flatten()
    }

    fn ask_some(&mut self, run: &Run) -> Vec<Job> {
        let Some(index) = self.phases.iter().position(|phase| !phase.is_finished()) else { return Vec::new() };
        let (earlier, from_current) = self.phases.split_at_mut(index);
        let answer_and_opponent = |matchup| match earlier.first() {
            Some(Phase::Tune(tune)) => {
                let [answer, start] = tune.answer_and_start(run);
                [answer, run.defaults_in(matchup).map_or(start, <[f64]>::to_vec)]
            }
            _ => Values::default(),
        };
        let requests = match &mut from_current[0] {
            Phase::Tune(tune) => tune.ask(run),
            Phase::Match(phase) => {
                let matchup = phase.matchup;
                phase.ask(self.pending.len(), || answer_and_opponent(matchup))
            }
            Phase::SelfPlay { series } => series.ask(self.pending.len(), MatchupId::FIRST, Values::default),
            Phase::Parts(phase) => phase.ask(run.parts().expect("only such a run has this phase"), self.pending.len()),
        };
        requests.into_iter().map(|request| self.number(index, request)).collect()
    }

    fn number(&mut self, phase: usize, request: Request) -> Job {
        let opening = match request.supply {
            Supply::Tuning(nth) => OpeningPlace::Tuning(nth),
            Supply::NextFresh => {
                self.fresh_openings += 1;
                OpeningPlace::Fresh(self.fresh_openings - 1)
            }
        };
        let number = self.asked();
        let purpose = Purpose { phase, kind: request.kind, matchup: request.matchup };
        self.pending.push_back(purpose);
        Job { number, purpose, opening, values: request.values }
    }

    /// Takes the score of the oldest pair in flight. A phase that it ends early gives up all later ones.
    pub(crate) fn tell(&mut self, run: &Run, score: impl Into<PairScore>) -> Option<Milestone> {
        let purpose = self.pending.pop_front().expect("only a pair that was asked has a result");
        self.told += 1;
        self.told_cost += run.cost(purpose.matchup);
        let score = score.into();
        let mut milestone = None;
        let ends_early = match &mut self.phases[purpose.phase] {
            Phase::Tune(tune) => {
                milestone = tune.tell(run, purpose.kind, score.half_points);
                tune.ending == Ending::CutShort
            }
            Phase::Match(phase) => {
                phase.tell(score);
                phase.is_finished()
            }
            Phase::SelfPlay { series } => {
                series.tell(score);
                false
            }
            Phase::Parts(phase) => {
                phase.tell(purpose.matchup, score);
                false
            }
        };
        if ends_early {
            self.pending.clear();
            if let Phase::Tune(_) = self.phases[purpose.phase] {
                // What is checked for a share of the tuning's cost shrinks with the tuning.
                let verifications = run.fresh_matches_after(2 * self.spent());
                self.phases.truncate(1);
                self.phases.extend(verifications.into_iter().map(MatchPhase::new).map(Phase::Match));
            }
        }
        milestone
    }

    /// Takes a match, or a tune's verifications, back to the start. They ask for the same pairs again, by the same numbers.
    pub(crate) fn restart_matches(&mut self, run: &Run) {
        for (index, phase) in self.phases.iter_mut().enumerate() {
            let (dropped, matchup) = match phase {
                Phase::Match(phase) => (phase.restart(), phase.matchup),
                Phase::Parts(phase) => (phase.restart(), MatchupId::FIRST),
                Phase::Tune(_) | Phase::SelfPlay { .. } => continue,
            };
            self.told -= dropped.results.pairs();
            self.told_cost -= dropped.results.pairs() as f64 * run.cost(matchup);
            self.fresh_openings -= dropped.asked;
            self.pending.retain(|purpose| purpose.phase != index);
        }
    }

    /// Only for a pool, which is never played again and so needs no journal.
    pub(crate) fn end_parts_before(&mut self, pair: u64) {
        if let Phase::Parts(PartsPhase { series, .. }) = &mut self.phases[0] {
            (series.most_pairs, series.asked) = (pair, series.asked.min(pair));
            self.pending.truncate(pair.saturating_sub(self.told) as usize);
        }
    }

    /// The part of a run's whole journal that is still ahead of this plan.
    pub(crate) fn rest_of(&self, journal: Vec<JournalEntry>) -> Journal {
        Journal::new(journal.into_iter().filter(|entry| !self.has_taken(entry.input)))
    }

    /// Enters `input` in the journal, unless it would change nothing. The entry must be stored.
    pub(crate) fn enter(&self, journal: &mut Journal, input: Input) -> Option<JournalEntry> {
        // An extension that is waiting would set a finished tuning going again.
        let is_too_late = input == Input::Finish && self.phases[0].is_finished() && journal.is_empty();
        let is_news = !(is_too_late || self.has_taken(input) || journal.covers(input));
        is_news.then(|| journal.add(self.told, input))
    }

    /// Returns whether an input was due. It may give up pairs that have been asked.
    pub(crate) fn take_due_input(&mut self, run: &Run, journal: &mut Journal) -> bool {
        let Some(input) = journal.take_due(self.told, || self.is_finished()) else { return false };
        match input {
            Input::Extend { pairs } => self.extend(run, pairs),
            Input::Finish => self.cut_short(),
        }
        true
    }

    /// Brings a checkpoint up to date with a run's whole journal, and with its `scores` as far as they have no gap.
    pub(crate) fn catch_up(&mut self, run: &Run, journal: Vec<JournalEntry>, scores: &BTreeMap<u64, PairScore>) {
        let mut journal = self.rest_of(journal);
        loop {
            self.ask(run).for_each(drop);
            if self.take_due_input(run, &mut journal) {
                continue;
            }
            match scores.get(&self.told) {
                Some(&score) if !self.pending.is_empty() => self.tell(run, score),
                _ => return,
            };
        }
    }

    fn has_taken(&self, input: Input) -> bool {
        match (input, &self.phases[0]) {
            (Input::Extend { pairs }, first) => pairs <= first.budget(),
            (Input::Finish, Phase::Tune(tune)) => tune.ending != Ending::WithItsBudget,
            (Input::Finish, _) => true,
        }
    }

    /// The later phases begin again, since the answer that they verify will change.
    fn extend(&mut self, run: &Run, pairs: u64) {
        match &mut self.phases[0] {
            Phase::Match(MatchPhase { series, .. })
            | Phase::Parts(PartsPhase { series, .. })
            | Phase::SelfPlay { series } => series.most_pairs = pairs,
            Phase::Tune(tune) => {
                tune.extend(pairs);
                self.phases.truncate(1);
                self.phases.extend(match_phases(run));
                self.pending.retain(|purpose| purpose.phase == 0);
            }
        }
    }

    fn cut_short(&mut self) {
        if !self.phases[0].is_finished()
            && let Phase::Tune(tune) = &mut self.phases[0]
        {
            tune.ending = Ending::WithThisGeneration;
        }
    }
}

/// An optimiser knows a choice's words by their places, so its history is of no use once those have moved.
fn have_the_same_words(run: &Run, earlier: &Run) -> bool {
    run.parameters().iter().filter(|choice| choice.words.is_some()).all(|choice| {
        let namesake = earlier.parameters().iter().find(|before| before.name == choice.name);
        namesake.is_none_or(|before| before.words == choice.words)
    })
}

fn match_phases(run: &Run) -> impl Iterator<Item = Phase> {
    run.fresh_matches().into_iter().map(MatchPhase::new).map(Phase::Match)
}
