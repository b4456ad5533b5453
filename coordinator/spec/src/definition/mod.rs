//! A run as the coordinator works with it: checked once, and with its kind and its needs worked out.

mod book;
mod check;
mod describe;
mod evidence;
mod needs;
mod results;
mod tested;
mod tune;

pub use needs::{BuiltInNeed, Needs, Shortfall};
use opposition_optimiser::stats::Sprt;
use opposition_optimiser::{Config, Parameter, Scale};
use opposition_proto::player::Engine;
use opposition_proto::{Artefact, Limit, Player, Terms, Uci, uci};
use serde::{Deserialize, Serialize};
pub use tune::{Search, Tune, playable};

use crate::error::ensure;
use crate::status::KindName;
use crate::{Book, DataFormat, Spec, SpecError, limit};

/// A tune pauses this often to play its answer so far against its start.
pub const PROGRESS_MATCHES: u64 = 7;

#[derive(Clone, Debug)]
pub struct Definition {
    pub kind: Kind,
    pub players: [Player; 2],
    /// Every limit that the run plays at; see [`LimitId`].
    pub limits: Vec<PlayedLimit>,
    pub needs: Needs,
    pub cores_per_game: u32,
    spec: Spec,
}

#[derive(Clone, Debug)]
pub enum Kind {
    Tune(Tune),
    Match(Test),
    /// Games for training data, which make no claim.
    SelfPlay,
}

/// Fresh games that make a claim: a match, or a tune's verification.
#[derive(Clone, Copy, Debug)]
pub struct Test {
    pub limit: LimitId,
    pub most_pairs: u64,
    pub sprt: Option<Sprt>,
}

/// A place in [`Definition::limits`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct LimitId(pub usize);

impl LimitId {
    /// The limits that the players have in the run's rules.
    pub const OWN: Self = Self(0);
}

#[derive(Clone, Debug)]
pub struct PlayedLimit {
    /// What a pair names in place of the players' own limits.
    pub assigned: Option<Limit>,
    /// Such as `N=40000` or `8+0.08`.
    pub label: String,
    /// Of a game, in games at the run's own limit. It is nominal, and fixed when the run is submitted.
    pub cost: f64,
    pub is_timed: bool,
}

impl PlayedLimit {
    fn own(players: &[Player; 2]) -> Self {
        let limits = players.each_ref().map(|player| player.limit.unwrap_or_default());
        Self {
            assigned: None,
            label: label_of_players(&limits),
            cost: 1.0,
            is_timed: limits.iter().any(Limit::is_timed),
        }
    }

    fn assigned(limit: Limit, cost: f64) -> Self {
        Self { assigned: Some(limit), label: limit::label(&limit), cost, is_timed: limit.is_timed() }
    }
}

impl Kind {
    pub fn name(&self) -> KindName {
        match self {
            Self::Tune(_) => KindName::Tune,
            Self::Match(_) => KindName::Match,
            Self::SelfPlay => KindName::Data,
        }
    }

    /// The only place that works out what kind of run a spec describes. It adds the further limits to `limits`.
    fn of(spec: &Spec, limits: &mut Vec<PlayedLimit>) -> Result<Self, SpecError> {
        let additions = &spec.additions;
        let own_test = |games: u64| Test { limit: LimitId::OWN, most_pairs: games / 2, sprt: spec.sprt };
        let Some((tuning, config)) = spec.tuning.as_ref().zip(spec.tuner_config()) else {
            let has_one_limit = additions.rungs.is_empty() && additions.further_verifications.is_empty();
            ensure(has_one_limit, "only a tune plays at several limits")?;
            return Ok(if spec.is_self_play { Self::SelfPlay } else { Self::Match(own_test(spec.games)) });
        };

        let cheaper_rungs = additions.rungs.iter().skip(1);
        limits.extend(cheaper_rungs.map(|rung| PlayedLimit::assigned(rung.limit, 1.0 / f64::from(rung.ratio))));
        let search = match additions.rungs.iter().map(|rung| rung.ratio).collect::<Vec<_>>() {
            ratios if ratios.is_empty() => Search::AtOneLimit,
            ratios => Search::Ladder { ratios },
        };
        let mut verifications = vec![own_test(tuning.verify_games)];
        for further in &additions.further_verifications {
            verifications.push(Test { limit: LimitId(limits.len()), most_pairs: further.games / 2, sprt: None });
            limits.push(PlayedLimit::assigned(further.limit, further.cost));
        }
        let space = tune::space_of(&config, &additions.scales)?;
        Ok(Self::Tune(Tune {
            config: Config { parameters: space.coordinates(), ..config },
            space,
            is_revised: additions.is_revised,
            search,
            progress_pairs: tuning.progress_pairs,
            verifications,
            from: tuning.from,
        }))
    }
}

impl Definition {
    /// Checks all that the scheduler takes for granted, since a spec may come from any client.
    pub fn new(spec: Spec) -> Result<Self, SpecError> {
        let players = spec.players().filter(|player| player.engine.is_some()).cloned().collect::<Vec<_>>();
        let players: [Player; 2] = players.try_into().map_err(|_| SpecError::new("a run needs two players"))?;
        let mut limits = vec![PlayedLimit::own(&players)];
        let kind = Kind::of(&spec, &mut limits)?;
        let needs = Needs::of(&spec, &limits);
        let cores_per_game = opposition_play::cores_per_game(&spec.rules);
        let definition = Self { kind, players, limits, needs, cores_per_game, spec };
        definition.check()?;
        Ok(definition)
    }

    pub fn from_json(text: &str) -> Result<Self, SpecError> {
        Self::new(Spec::read_json(text)?)
    }

    /// The form in which it is sent and stored.
    pub fn spec(&self) -> &Spec {
        &self.spec
    }

    pub fn name(&self) -> &str {
        &self.spec.name
    }

    pub fn seed(&self) -> u64 {
        self.spec.seed
    }

    pub fn priority(&self) -> i32 {
        self.spec.priority
    }

    /// The first budget: a tune's tuning games, or the most games of any other run.
    pub fn games(&self) -> u64 {
        self.spec.games
    }

    pub fn book(&self) -> Option<&Book> {
        self.spec.book.as_ref()
    }

    /// The run that this one repeats on other openings.
    pub fn rerun_of(&self) -> Option<u64> {
        self.spec.provenance.rerun_of
    }

    pub fn keeps_all_games(&self) -> bool {
        self.spec.keep_all_games
    }

    /// What a worker is told.
    pub fn terms(&self) -> Terms {
        let mut terms = self.spec.additions.terms.clone();
        terms.rules = Some(self.spec.rules.clone());
        terms.arbiter = self.needs.arbiter;
        terms.built_in_bench = self.spec.core.bench_nodes;
        terms
    }

    pub fn tune(&self) -> Option<&Tune> {
        match &self.kind {
            Kind::Tune(tune) => Some(tune),
            Kind::Match(_) | Kind::SelfPlay => None,
        }
    }

    pub fn parameters(&self) -> &[Parameter] {
        self.spec.parameters()
    }

    /// Of the parameter at this place.
    pub fn scale(&self, parameter: usize) -> Scale {
        self.spec.additions.scales.get(parameter).copied().unwrap_or_default()
    }

    /// For each parameter, the words that its values stand for, if it is a choice.
    pub fn words(&self) -> Vec<Option<&[String]>> {
        let mut choices = self.spec.additions.terms.choices.iter();
        let words = |index| (self.scale(index) == Scale::Choice).then(|| choices.next()).flatten();
        (0..self.parameters().len()).map(words).map(|choices| Some(&choices?.words[..])).collect()
    }

    pub fn data_format(&self) -> DataFormat {
        self.spec.provenance.data_format.unwrap_or_default()
    }

    /// The tests that make the run's claims, in the order in which they are played.
    pub fn tests(&self) -> &[Test] {
        match &self.kind {
            Kind::Tune(tune) => &tune.verifications,
            Kind::Match(test) => std::slice::from_ref(test),
            Kind::SelfPlay => &[],
        }
    }

    pub fn limit(&self, id: LimitId) -> &PlayedLimit {
        &self.limits[id.0]
    }

    /// Whether the preflight found that every play of a pair at this limit gives the same moves.
    pub fn is_deterministic_at(&self, limit: LimitId) -> bool {
        self.spec.deterministic && !self.limit(limit).is_timed
    }

    /// `games` rounded up to whole pairs and generations.
    pub fn round_games(&self, games: u64) -> u64 {
        games.next_multiple_of(2 * self.tune().map_or(1, |tune| tune.config.method.step()))
    }

    /// The files that must be uploaded before the run is submitted.
    pub fn artefacts(&self) -> impl Iterator<Item = &Artefact> {
        let of_players = self.players.iter().flat_map(|player| {
            let binary = match &player.engine {
                Some(Engine::Uci(Uci { source: Some(uci::Source::Binary(binary)), .. })) => binary.file.as_ref(),
                _ => None,
            };
            binary.into_iter().chain(&player.network)
        });
        self.book().map(|book| &book.file).into_iter().chain(self.tuned_on_before()).chain(of_players)
    }

    /// The same tune, starting where an earlier one ended. `values` follow the parameters.
    pub fn continuing(&self, earlier_seed: u64, values: impl Iterator<Item = f64>) -> Result<Self, SpecError> {
        let mut spec = self.spec.clone();
        spec.provenance.given_seed = Some(spec.seed);
        // Its own openings and random numbers, or it would play the earlier run's over again.
        spec.seed ^= earlier_seed.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 12;
        for (parameter, value) in spec.tuning.iter_mut().flat_map(|tuning| &mut tuning.parameters).zip(values) {
            parameter.start = playable(parameter, value.clamp(parameter.min, parameter.max));
        }
        Self::new(spec)
    }
}

impl Spec {
    pub fn from_json(text: &str) -> Result<Self, SpecError> {
        Definition::from_json(text).map(|definition| definition.spec)
    }
}

/// Names the limit of both players once, or the two if they differ.
pub fn label_of_players(limits: &[Limit; 2]) -> String {
    let mut labels = limits.iter().map(limit::label).collect::<Vec<_>>();
    labels.dedup();
    labels.join(" against ")
}
