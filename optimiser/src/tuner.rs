//! The ask and tell loop that every method shares.

use serde::{Deserialize, Serialize};

use crate::classic::Classic;
use crate::guided::Guided;
use crate::spsa::Spsa;
use crate::version::Version;
use crate::{Ablation, Answer, Archived, Config, Lesson, Member, Method, TellError, Trial};

/// A run of one optimiser. Its serialised form is a complete checkpoint.
///
/// A run is reproducible, from any checkpoint, when driven like this: ask until there is nothing to ask, tell one
/// result, and repeat.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tuner {
    version: Version<3>,
    config: Config,
    asked: u64,
    told: u64,
    search: Search,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Search {
    Guided(Box<Guided>),
    Classic(Classic),
    Spsa(Spsa),
}

impl Tuner {
    /// # Panics
    /// If [`Config::validate`] refuses `config`.
    pub fn new(config: Config) -> Self {
        Self::remembering(config, &[])
    }

    /// As [`new`](Self::new), but `guided` takes the [`lessons`](Self::lessons) of earlier runs as its first guess.
    /// They are matched by name, and must be [sound](Lesson::is_sound).
    pub fn remembering(config: Config, lessons: &[Lesson]) -> Self {
        Self::start(config, None, lessons)
    }

    /// As [`new`](Self::new), but `guided` does without one of its parts. Other methods are unaffected.
    pub fn ablated(config: Config, ablation: Ablation) -> Self {
        Self::start(config, Some(ablation), &[])
    }

    /// A new run that starts from the answer of `earlier`, which need not have ended. Use a new seed.
    ///
    /// Parameters are matched by name, and one that `earlier` lacks keeps its start in `config`. If the method is the
    /// same, the run also takes over the history of those that both have. Intervals may differ.
    ///
    /// # Panics
    /// If [`Config::validate`] refuses `config`.
    pub fn continuing(mut config: Config, earlier: &Self) -> Self {
        let places = config.start_from(&earlier.config, &earlier.answer());
        let mut tuner = Self::new(config);
        if places.iter().all(Option::is_none) {
            return tuner;
        }
        match (&mut tuner.search, &earlier.search) {
            (Search::Guided(new), Search::Guided(old)) => **new = old.continued(&tuner.config, &places),
            (Search::Classic(new), Search::Classic(old)) => new.inherit(&tuner.config, old, &earlier.config, &places),
            (Search::Classic(new), _) => new.seat_start(&tuner.config),
            _ => {}
        }
        tuner
    }

    fn start(mut config: Config, ablation: Option<Ablation>, lessons: &[Lesson]) -> Self {
        config.assert_valid();
        config.pairs = config.method.round_up(config.pairs);
        let search = match config.method {
            Method::Guided => Search::Guided(Box::new(Guided::new(&config, ablation, lessons))),
            Method::Classic { opposition, history } => Search::Classic(Classic::new(&config, opposition, history)),
            Method::Spsa => Search::Spsa(Spsa::new(&config)),
        };
        Self { version: Version::NEWEST, config, asked: 0, told: 0, search }
    }

    /// The configuration, with the budget as rounded and extended.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// The next pair to play. `None` while results are awaited, and once the whole budget has been asked.
    ///
    /// A checkpoint of `guided` or `classic` of format 1 asks nothing. It can be read and continued.
    pub fn ask(&mut self) -> Option<Trial> {
        let pair = self.asked;
        let has_these_rules = u32::from(self.version) > 1 || self.config.method == Method::Spsa;
        if !has_these_rules || pair >= self.config.pairs || pair - self.told >= self.config.window {
            return None;
        }
        let is_ahead = pair / self.config.method.step() > self.generation();
        let trial = match &mut self.search {
            Search::Guided(guided) => guided.ask(&self.config.parameters, self.config.seed, pair)?,
            Search::Classic(_) if is_ahead => return None,
            Search::Classic(classic) => classic.ask(&self.config, pair),
            Search::Spsa(spsa) => spsa.ask(&self.config, pair, self.told),
        };
        self.asked += 1;
        Some(trial)
    }

    /// Takes the half-points, 0 to 4, that `first` scored in the oldest pair in flight.
    pub fn tell(&mut self, pair: u64, score: u8) -> Result<(), TellError> {
        TellError::check(pair, score, self.told..self.asked)?;
        match &mut self.search {
            Search::Guided(guided) => guided.tell(&self.config, score),
            Search::Classic(classic) => classic.tell(&self.config, pair, score),
            Search::Spsa(spsa) => spsa.tell(&self.config, pair, score),
        }
        self.told += 1;
        Ok(())
    }

    pub fn asked(&self) -> u64 {
        self.asked
    }

    pub fn told(&self) -> u64 {
        self.told
    }

    /// Raises the budget to `pairs` in all, rounded up to the method's step. A smaller number changes nothing.
    pub fn extend(&mut self, pairs: u64) {
        self.config.pairs = self.config.pairs.max(self.config.method.round_up(pairs));
    }

    /// The number of finished generations.
    pub fn generation(&self) -> u64 {
        self.told / self.config.method.step()
    }

    /// The best values so far, in the order of the parameters.
    pub fn answer(&self) -> Vec<Answer> {
        match &self.search {
            Search::Guided(guided) => guided.answer(&self.config),
            Search::Classic(classic) => classic.answer(&self.config),
            Search::Spsa(spsa) => spsa.answer(&self.config, self.told),
        }
    }

    /// What a later run can [remember](Self::remembering) of each parameter. Only `guided` learns any.
    pub fn lessons(&self) -> Vec<Lesson> {
        match &self.search {
            Search::Guided(guided) => guided.lessons(&self.config),
            Search::Classic(_) | Search::Spsa(_) => Vec::new(),
        }
    }

    /// The Elo that `more_pairs` pairs beyond those told should add. Only `guided` knows, and only after 500 pairs.
    pub fn forecast(&self, more_pairs: u64) -> Option<f64> {
        match &self.search {
            Search::Guided(guided) => guided.forecast(more_pairs),
            Search::Classic(_) | Search::Spsa(_) => None,
        }
    }

    /// Everyone who played in the last finished generation. SPSA has no population.
    pub fn population(&self) -> Vec<Member> {
        match &self.search {
            Search::Guided(guided) => guided.population(),
            Search::Classic(classic) => classic.population(&self.config),
            Search::Spsa(_) => Vec::new(),
        }
    }

    /// The history archive, the most efficient first. SPSA has none.
    pub fn archive(&self) -> Vec<Archived> {
        match &self.search {
            Search::Guided(guided) => guided.archive(),
            Search::Classic(classic) => classic.archive(&self.config),
            Search::Spsa(_) => Vec::new(),
        }
    }
}
