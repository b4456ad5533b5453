//! The lines that say, before the first game, what a run will play.

use std::collections::BTreeSet;

use super::{Kind, Run, Tune};
use crate::{Artefact, Engine, Limit, MatchupId, Player, Source, Uci};

/// Beyond this many, differences are only counted.
const LISTED_DIFFERENCES: usize = 12;

impl Run {
    /// Names the limits, and in a match every difference between the players.
    pub fn describe(&self) -> Vec<String> {
        let limit = self.label(MatchupId::FIRST);
        let [first, second] = &self.players;
        match &self.kind {
            Kind::Tune(tune) => vec![self.describe_tune(tune)],
            Kind::Match(_) => {
                vec![format!("{} against {}, at {limit}", first.name, second.name), self.compare_players()]
            }
            Kind::SelfPlay(_) => vec![format!("self-play at {limit}")],
            Kind::Parts(parts) if parts.changes.len() == 1 => {
                vec![format!("one part on top of {}, at {limit}", first.name)]
            }
            Kind::Parts(parts) => {
                vec![format!("{} parts on top of {}, in shared games at {limit}", parts.changes.len(), first.name)]
            }
        }
    }

    /// [`Self::describe`], and the seed that plays the run again.
    pub fn introduce(&self) -> Vec<String> {
        let seed = self.origin.given_seed.unwrap_or(self.seed);
        [self.describe(), vec![format!("seed {seed}")]].concat()
    }

    /// The second line of a match's description. Other runs have one player.
    pub fn differences(&self) -> Option<String> {
        matches!(self.kind, Kind::Match(_)).then(|| self.compare_players())
    }

    fn describe_tune(&self, tune: &Tune) -> String {
        let cheaper: Vec<_> = tune.cheaper_rungs().iter().map(|rung| rung.limit.label()).collect();
        let mut line = if cheaper.is_empty() {
            format!("tuning at {}", self.limit.label())
        } else {
            format!("tuning for {}, with cheaper games at {}", self.limit.label(), cheaper.join(" and "))
        };
        let verifications = self.fresh_matches().into_iter().filter(|fresh| fresh.most_pairs > 0);
        let (of_defaults, of_start): (Vec<_>, Vec<_>) =
            verifications.partition(|fresh| self.defaults_in(fresh.matchup).is_some());
        let limits: Vec<_> = of_start.iter().map(|fresh| self.label(fresh.matchup)).collect();
        if !limits.is_empty() {
            line += &format!("; verifying at {}", limits.join(" and "));
        }
        if !of_defaults.is_empty() {
            line += ", and against the engine's defaults, which are not the starts";
        }
        line
    }

    fn compare_players(&self) -> String {
        let limits = self.limits(MatchupId::FIRST);
        let sides = [0, 1].map(|side| traits(&self.players[side], limits[side]));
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
fn traits(player: &Player, limit: Limit) -> Vec<(String, String)> {
    let short_hash = |file: &Artefact| format!("{:.8}", file.sha256);
    let words = |words: &[String]| Some(words.join(" ")).filter(|text| !text.is_empty());
    let (engine, dir) = match &player.engine {
        Engine::Builtin { evaluator, .. } => (format!("builtin {evaluator}"), None),
        Engine::Policy { .. } => ("policy".to_owned(), None),
        Engine::Uci(Uci { source: Source::Binary(binary), .. }) => {
            (format!("binary {}", short_hash(&binary.file)), binary.dir.clone())
        }
        Engine::Uci(Uci { source: Source::Git(git), .. }) => (format!("commit {:.10}", git.commit), git.dir.clone()),
    };
    let traits = [
        ("engine", Some(engine)),
        ("limit", Some(limit.label())),
        ("network", player.network.as_ref().map(short_hash)),
        ("restart", player.uci().filter(|uci| uci.restart).map(|_| "on".to_owned())),
        ("network", player.git().and_then(|git| git.committed_network.clone())),
        ("args", player.uci().and_then(|uci| words(&uci.args))),
        ("dir", dir),
        ("make", player.git().and_then(|git| words(&git.make))),
    ];
    let present = traits.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?)));
    let options = player.options.iter().map(|option| (format!("option.{}", option.name), option.value.clone()));
    present.chain(options).collect()
}
