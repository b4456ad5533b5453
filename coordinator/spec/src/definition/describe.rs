//! The lines that say, before the first game, what a run will play.

use std::collections::BTreeSet;

use opposition_proto::player::Engine;
use opposition_proto::{Artefact, Player, PlayerTerms, Uci, uci};

use super::{Definition, Kind, LimitId, Search, Tune};

/// Beyond this many, differences are only counted.
const LISTED_DIFFERENCES: usize = 12;

impl Definition {
    /// Names the limits, and in a match every difference between the players.
    pub fn describe(&self) -> Vec<String> {
        let limit = &self.limit(LimitId::OWN).label;
        let [first, second] = &self.players;
        match &self.kind {
            Kind::Tune(tune) => vec![self.describe_tune(tune)],
            Kind::Match(_) => {
                vec![format!("{} against {}, at {limit}", first.name, second.name), self.compare_players()]
            }
            Kind::SelfPlay => vec![format!("self-play at {limit}")],
        }
    }

    /// [`Self::describe`], and the seed that plays the run again.
    pub fn introduce(&self) -> Vec<String> {
        let seed = self.spec.provenance.given_seed.unwrap_or(self.seed());
        [self.describe(), vec![format!("seed {seed}")]].concat()
    }

    /// The second line of a match's description. Other runs have one player.
    pub fn differences(&self) -> Option<String> {
        matches!(self.kind, Kind::Match(_)).then(|| self.compare_players())
    }

    fn describe_tune(&self, tune: &Tune) -> String {
        let label = |limit: LimitId| self.limit(limit).label.as_str();
        let mut line = match &tune.search {
            Search::Ladder { ratios } if ratios.len() > 1 => {
                let cheaper: Vec<_> = (1..ratios.len()).map(|rung| label(LimitId(rung))).collect();
                format!("tuning for {}, with cheaper games at {}", label(LimitId::OWN), cheaper.join(" and "))
            }
            _ => format!("tuning at {}", label(LimitId::OWN)),
        };
        let tests = tune.verifications.iter().filter(|test| test.most_pairs > 0);
        let limits: Vec<_> = tests.map(|test| label(test.limit)).collect();
        if !limits.is_empty() {
            line += &format!("; verifying at {}", limits.join(" and "));
        }
        line
    }

    fn compare_players(&self) -> String {
        let terms = &self.spec.additions.terms;
        let [first, second] = &self.players;
        let sides = [traits(first, terms.first.as_ref()), traits(second, terms.second.as_ref())];
        let mut seen = BTreeSet::new();
        let names = sides.iter().flatten().map(|(name, _)| name).filter(|name| seen.insert(name.to_lowercase()));
        let difference = |name: &String| {
            let [first, second] = sides.each_ref().map(|side| {
                let found = side.iter().find(|(own, _)| own.eq_ignore_ascii_case(name));
                found.map_or("default", |(_, value)| value)
            });
            (first != second).then(|| format!("{name} {first} against {second}"))
        };
        let mut differences: Vec<String> = names.filter_map(difference).collect();
        if differences.is_empty() {
            return "the players are the same".to_owned();
        }
        let unlisted = differences.len().saturating_sub(LISTED_DIFFERENCES);
        differences.truncate(LISTED_DIFFERENCES);
        differences.extend((unlisted > 0).then(|| format!("and {unlisted} more options")));
        format!("they differ in: {}", differences.join("; "))
    }
}

/// All that decides how a player plays, by name, with its options last.
fn traits(player: &Player, terms: Option<&PlayerTerms>) -> Vec<(String, String)> {
    let short_hash = |file: &Artefact| format!("{:.8}", file.sha256);
    let engine = match &player.engine {
        Some(Engine::Builtin(builtin)) => format!("builtin {}", builtin.evaluator),
        Some(Engine::Uci(Uci { source: Some(uci::Source::Binary(binary)), .. })) => {
            format!("binary {}", binary.file.as_ref().map(short_hash).unwrap_or_default())
        }
        Some(Engine::Uci(Uci { source: Some(uci::Source::Git(git)), .. })) => format!("commit {:.10}", git.revision),
        _ => "policy".to_owned(),
    };
    let mut traits = vec![("engine", engine), ("limit", crate::limit::label(&player.limit.unwrap_or_default()))];
    traits.extend(player.network.as_ref().map(|network| ("network", short_hash(network))));
    if matches!(player.engine, Some(Engine::Uci(Uci { restart: true, .. }))) {
        traits.push(("restart", "on".to_owned()));
    }
    if let Some(terms) = terms {
        let of_terms = [
            ("network", terms.committed_network.clone()),
            ("args", terms.args.join(" ")),
            ("dir", terms.dir.clone()),
            ("make", terms.make.join(" ")),
        ];
        traits.extend(of_terms.into_iter().filter(|(_, value)| !value.is_empty()));
    }
    let options = player.settings.iter().map(|setting| (format!("option.{}", setting.name), setting.value.clone()));
    traits.into_iter().map(|(name, value)| (name.to_owned(), value)).chain(options).collect()
}
