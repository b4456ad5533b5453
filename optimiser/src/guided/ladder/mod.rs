//! `guided` at several limits at once, for the sake of the longest.
//!
//! Each limit, or rung, has a search of its own. What a rung has learnt is the prior of the next longer one, as far as
//! the games there bear it out (`carry`). The budget is handed out in blocks that all cost the same, each to the rung
//! that promises the most at the target (`outlook`).

mod blend;
mod carry;
mod drift;
mod outlook;

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use self::carry::Fit;
use self::outlook::Outlook;
use super::verdict::ELO_PER_LOGIT;
use super::{FORECAST_FACTOR, FORECAST_GENERATIONS, GENERATION_PAIRS, Guided, axis, generations_in_reach};
use crate::config::Places;
use crate::random::{Purpose, Random};
use crate::version::Version;
use crate::{Answer, Archived, Config, Lesson, Member, Method, TellError, Trial};

/// The index of the target's rung.
const TARGET: usize = 0;
/// The target gets one block in this many at least, since only its games can show that the others mislead.
const BLOCKS_PER_CHECK: u64 = 5;
/// The model is fitted, and the rung chosen, whenever the games have grown by one part in this many.
const GROWTH_PER_FIT: u64 = 12;

/// A run of `guided` for one limit, the target, that plays at cheaper limits as far as those help.
///
/// It is driven as a [`Tuner`](crate::Tuner) is, and its serialised form is a complete checkpoint. The budget,
/// `config.pairs`, is a cost: a pair on a rung with the ratio 4 counts as a quarter of a pair.
///
/// ```
/// use opposition_optimiser::{Config, Ladder, Method, Parameter};
///
/// let margin = Parameter { start: 50.0, min: 0.0, max: 200.0, ..Default::default() };
/// let config = Config { method: Method::Guided, parameters: vec![margin], pairs: 2000, window: 50, seed: 1 };
/// let mut ladder = Ladder::new(config, &[1, 4]);
/// while let Some((trial, rung)) = ladder.ask() {
///     // In place of two games: the best margin is 120 at the target, and 20 at a quarter of its limit.
///     let best = [120.0, 20.0][rung];
///     let first_wins = (trial.first[0] - best).abs() < (trial.second[0] - best).abs();
///     ladder.tell(trial.pair, if first_wins { 4 } else { 0 })?;
/// }
/// assert!((ladder.answer()[0].value - 120.0).abs() < 10.0);
/// # Ok::<(), opposition_optimiser::TellError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ladder {
    version: Version<2>,
    config: Config,
    /// The target first, and then ever cheaper ones.
    rungs: Vec<Rung>,
    /// The planned generations that are not finished, the oldest first.
    schedule: VecDeque<Slot>,
    stint: Stint,
    /// The rung of the last finished generation.
    last_played: usize,
    asked: u64,
    told: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Rung {
    /// How many of its pairs cost as much as one at the target. A block has this many generations.
    ratio: u32,
    seed: u64,
    search: Guided,
}

/// A planned generation.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Slot {
    rung: usize,
    /// Its number among the generations of that rung.
    generation: u64,
    /// The number of its block. A block costs as much as one generation at the target.
    block: u64,
}

/// The blocks that were last given to a rung, as far as they are not yet planned.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Stint {
    rung: usize,
    generations: u64,
}

impl Ladder {
    /// How many times cheaper than the target each rung should be. Leave out those that are too short for the engine.
    pub const RATIOS: &[u32] = &[1, 4, 16];

    /// A run on the rungs that are `ratios` times cheaper than the target. `config.method` becomes `Guided`.
    ///
    /// # Panics
    /// If [`Config::validate`] refuses `config`, or `ratios` do not rise from 1.
    pub fn new(config: Config, ratios: &[u32]) -> Self {
        Self::remembering(config, ratios, &[])
    }

    /// As [`new`](Self::new), with `lessons` as in [`Tuner::remembering`](crate::Tuner::remembering).
    pub fn remembering(config: Config, ratios: &[u32], lessons: &[Lesson]) -> Self {
        Self::with_histories(config, ratios, &[], &Places::new(), lessons)
    }

    /// A new run for the same target that starts from the answer of `earlier`, and knows its games on the rungs that
    /// both have. Parameters are matched as by [`Tuner::continuing`](crate::Tuner::continuing). Use a new seed.
    ///
    /// # Panics
    /// As [`new`](Self::new) does.
    pub fn continuing(mut config: Config, ratios: &[u32], earlier: &Self) -> Self {
        let places = config.start_from(&earlier.config, &earlier.answer());
        if places.iter().all(Option::is_none) {
            return Self::new(config, ratios);
        }
        Self::with_histories(config, ratios, &earlier.rungs, &places, &[])
    }

    /// How many pairs may be in flight, at little cost in strength, in a run that costs `pairs` at the target.
    pub fn default_window(pairs: u64, ratios: &[u32]) -> u64 {
        // Cheap pairs wait for the dear ones before them, so they need room. But the whole window may be at the target.
        let room = ratios.last().map_or(1, |&cheapest| cheapest.min(4));
        Method::Guided.default_window(pairs.saturating_mul(room.into()))
    }

    fn with_histories(
        mut config: Config,
        ratios: &[u32],
        earlier: &[Rung],
        places: &Places,
        lessons: &[Lesson],
    ) -> Self {
        config.assert_valid();
        assert!(ratios.first() == Some(&1) && ratios.is_sorted_by(|a, b| a < b), "{ratios:?} do not rise from 1");
        config.method = Method::Guided;
        config.pairs = config.method.round_up(config.pairs);

        // All rungs must measure from the same anchors, which an earlier run has fixed.
        let anchored = match earlier.first() {
            Some(target) => target.search.anchored(&config.parameters, places),
            None => axis::with_level_switches(&config.parameters),
        };
        let mut fresh = Guided::unplanned(&anchored, None).remembering(&anchored, lessons);
        if let Some(target) = earlier.first() {
            // And on the same scales.
            fresh.axes = target.search.inherited(&anchored, places).axes;
        }
        let rung = |&ratio: &u32| {
            let search = match earlier.iter().find(|old| old.ratio == ratio) {
                Some(old) => old.search.inherited(&anchored, places),
                None => fresh.clone(),
            };
            let search = match (ratio, earlier.first()) {
                (1, Some(target)) => search.surveying().scouting(target.search.untried(places)),
                (1, None) => search.surveying().scouting(0..anchored.len()),
                _ => search,
            };
            Rung { ratio, seed: Random::new(config.seed, Purpose::Rungs, ratio.into()).bits(), search }
        };
        let mut ladder = Self {
            version: Version::NEWEST,
            rungs: ratios.iter().map(rung).collect(),
            config,
            schedule: VecDeque::new(),
            stint: Stint::default(),
            last_played: TARGET,
            asked: 0,
            told: 0,
        };
        for (rung, fit) in refit(&mut ladder.rungs).iter().enumerate() {
            let search = &mut ladder.rungs[rung].search;
            search.frames.push_back(search.next_frame(&fit.beliefs, &[]));
        }
        ladder.plan();
        ladder
    }

    /// The configuration, with the budget as rounded and extended.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// How many times cheaper than the target each rung is.
    pub fn ratios(&self) -> Vec<u32> {
        self.rungs.iter().map(|rung| rung.ratio).collect()
    }

    /// The next pair, and the index of the rung to play it on. `None` while results are awaited, and once the whole
    /// budget has been asked.
    pub fn ask(&mut self) -> Option<(Trial, usize)> {
        let pair = self.asked;
        let slot = self.schedule.get((pair / GENERATION_PAIRS - self.generation()) as usize)?;
        if slot.block >= self.config.pairs / GENERATION_PAIRS || pair - self.told >= self.config.window {
            return None;
        }
        let Rung { seed, search, .. } = &self.rungs[slot.rung];
        let pair_on_rung = slot.generation * GENERATION_PAIRS + pair % GENERATION_PAIRS;
        let trial = search.ask(&self.config.parameters, *seed, pair_on_rung)?;
        self.asked += 1;
        Some((Trial { pair, ..trial }, slot.rung))
    }

    /// Takes the half-points, 0 to 4, that `first` scored in the oldest pair in flight.
    pub fn tell(&mut self, pair: u64, score: u8) -> Result<(), TellError> {
        TellError::check(pair, score, self.told..self.asked)?;
        self.told += 1;
        let rung = self.schedule[0].rung;
        self.rungs[rung].search.scores.push(score);
        if self.is_at_generation_end() {
            let Rung { seed, search, .. } = &mut self.rungs[rung];
            let too_narrow = search.finish_generation(&self.config.parameters, *seed);
            self.rungs.iter_mut().for_each(|rung| rung.search.widen(&too_narrow));
            self.schedule.pop_front();
            self.last_played = rung;
            self.plan();
        }
        Ok(())
    }

    /// The pairs that were told, on all rungs.
    pub fn told(&self) -> u64 {
        self.told
    }

    /// The pairs that were told on each rung.
    pub fn rung_pairs(&self) -> Vec<u64> {
        self.rungs.iter().map(Rung::told).collect()
    }

    /// The cost of the told pairs, in pairs at the target and rounded down. At the end it is the budget.
    pub fn spent(&self) -> u64 {
        self.rungs.iter().map(|rung| rung.told() / u64::from(rung.ratio)).sum()
    }

    /// Whether the whole budget has been told.
    pub fn is_finished(&self) -> bool {
        self.spent() >= self.config.pairs
    }

    /// Raises the budget to `pairs` in all, rounded up to a generation. A smaller number changes nothing.
    pub fn extend(&mut self, pairs: u64) {
        self.config.pairs = self.config.pairs.max(self.config.method.round_up(pairs));
    }

    /// The number of finished generations, on all rungs. Each is played on one rung.
    pub fn generation(&self) -> u64 {
        self.told / GENERATION_PAIRS
    }

    /// Whether no generation is partly told.
    pub fn is_at_generation_end(&self) -> bool {
        self.told.is_multiple_of(GENERATION_PAIRS)
    }

    /// The best values so far for the target, in the order of the parameters.
    pub fn answer(&self) -> Vec<Answer> {
        self.rungs[TARGET].search.answer_from(&self.config.parameters, &carry::fits(&self.rungs)[TARGET].beliefs)
    }

    /// What a later run can [remember](Self::remembering) of each parameter.
    pub fn lessons(&self) -> Vec<Lesson> {
        let fit = &carry::fits(&self.rungs)[TARGET];
        let has_compared = self.rungs[TARGET + 1..].iter().any(|rung| rung.search.history.generations() > 0);
        let carried = has_compared.then_some(&fit.carried[..]);
        self.rungs[TARGET].search.lessons_from(&self.config.parameters, &fit.beliefs, carried)
    }

    /// The Elo at the target that a further cost of `more_pairs` should add. `None` in the first 500 pairs.
    pub fn forecast(&self, more_pairs: u64) -> Option<f64> {
        let generations: u64 = self.rungs.iter().map(|rung| rung.search.history.generations()).sum();
        (generations >= FORECAST_GENERATIONS).then(|| {
            let outlook = Outlook::new(&self.rungs, &carry::fits(&self.rungs));
            FORECAST_FACTOR * outlook.gain_from(more_pairs as f64) * ELO_PER_LOGIT
        })
    }

    /// For each parameter, how far its best value rises when the limit is doubled, if the games clearly show a drift.
    pub fn drifts(&self) -> Vec<Option<f64>> {
        drift::drifts(&self.rungs)
    }

    /// Everyone who played in the last finished generation, each with the index of its rung.
    pub fn population(&self) -> Vec<(Member, usize)> {
        let rung = self.last_played;
        let place = |member: Member| (Member { individual: self.number(member.individual, rung), ..member }, rung);
        self.rungs[rung].search.population().into_iter().map(place).collect()
    }

    /// The archives of all rungs, the target's first, and in each the most efficient first.
    pub fn archive(&self) -> Vec<(Archived, usize)> {
        let mut all = Vec::new();
        for (rung, Rung { search, .. }) in self.rungs.iter().enumerate() {
            for archived in search.archive() {
                all.push((Archived { individual: self.number(archived.individual, rung), ..archived }, rung));
            }
        }
        all
    }

    /// A number for a rung's `individual` that no other rung uses. Opposites still have 2n and 2n + 1.
    fn number(&self, individual: u64, rung: usize) -> u64 {
        2 * (individual / 2 * self.rungs.len() as u64 + rung as u64) + individual % 2
    }

    /// Plans every generation that the window can reach. The budget has no say, so extending a run changes nothing.
    fn plan(&mut self) {
        while self.schedule.len() < generations_in_reach(self.config.window) {
            if self.stint.generations == 0 {
                let fits = refit(&mut self.rungs);
                self.stint = self.next_stint(&fits);
                self.reframe(&fits[self.stint.rung]);
            } else if self.rungs[self.stint.rung].is_fit_due() {
                let fits = refit(&mut self.rungs[self.stint.rung..]);
                self.reframe(&fits[0]);
            }
            let block = self.planned_blocks();
            let Rung { seed, search, .. } = &mut self.rungs[self.stint.rung];
            self.schedule.push_back(Slot { rung: self.stint.rung, generation: search.planned(), block });
            search.plan_generation(*seed);
            self.stint.generations -= 1;
        }
    }

    /// The blocks that are planned to their end.
    fn planned_blocks(&self) -> u64 {
        self.rungs.iter().map(|rung| rung.search.planned() / u64::from(rung.ratio)).sum()
    }

    /// Gives the stint's rung a new frame, which may go wherever that rung or a cheaper one has looked.
    fn reframe(&mut self, fit: &Fit) {
        let explored: Vec<_> = self.rungs[self.stint.rung..].iter().map(|rung| rung.search.newest_frame()).collect();
        let mut frame = self.rungs[self.stint.rung].search.next_frame(&fit.beliefs, &explored);
        if self.stint.rung == TARGET && fit.advice.is_some() {
            // Cheap games may lead onto a plateau, such as where a pruning is off. No game played there could say so.
            let target = &self.rungs[TARGET].search;
            frame = frame.tethered_to(&target.axes, &target.beliefs());
        }
        frame.advice = fit.advice.clone();
        self.rungs[self.stint.rung].search.frames.push_back(frame);
    }

    fn next_stint(&self, fits: &[Fit]) -> Stint {
        let planned = self.planned_blocks();
        let is_check_due = (self.rungs[TARGET].search.planned() + 1) * BLOCKS_PER_CHECK <= planned + 2;
        let must_scout = planned == 0 && self.rungs[TARGET].search.is_scouting();
        let rung = if is_check_due || must_scout { TARGET } else { Outlook::with_plans(&self.rungs, fits).best_rung() };
        // As with fits, choices grow rarer as each block adds less.
        let blocks = (planned / GROWTH_PER_FIT).max(1);
        Stint { rung, generations: blocks * u64::from(self.rungs[rung].ratio) }
    }
}

/// Fits `rungs`, which must reach down to the cheapest, and gives each its new model.
fn refit(rungs: &mut [Rung]) -> Vec<Fit> {
    let fits = carry::fits(rungs);
    for (rung, fit) in rungs.iter_mut().zip(&fits) {
        rung.search.adopt(&fit.beliefs, &fit.curvature_prior);
    }
    fits
}

impl Rung {
    /// A fit takes longer than `guided`'s, so it waits until the games have grown by a larger share.
    fn is_fit_due(&self) -> bool {
        let since = self.search.newest_frame().since;
        self.search.is_fit_due() && self.search.planned() >= since + self.search.finished / GROWTH_PER_FIT
    }

    fn told(&self) -> u64 {
        self.search.finished * GENERATION_PAIRS + self.search.scores.len() as u64
    }
}
