//! Which stages of tests may share their games, and the run that a pool of them plays.

use serde::{Deserialize, Serialize};

use super::{Book, Change, Kind, MAX_GAMES, Openings, Origin, Parts, Run};
use crate::{Git, Patch, Player, Setting, Source, Uci};

/// Two readings of one engine's speed, on busy or unlike machines, may differ by this factor and mean the same clock.
const LIKE_SPEEDS: f64 = 1.5;

/// A stage that has this may share its games.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pooling {
    /// The branch, without a remote's name, if the base is where the revision left it. Any later commit of that branch
    /// may then be the base of a pool. Without it, only the stage's own base may.
    pub base_branch: Option<String>,
    /// When the base was committed, in seconds since 1970.
    pub base_time: i64,
}

/// A stage as a change to its base.
#[derive(Clone, Debug)]
pub struct Candidate {
    pub change: Change,
    pub base_commit: String,
    pooling: Pooling,
    /// Unless the project states it, it is measured anew for each test.
    reference_nps: Option<u64>,
    /// All that must be the same throughout a pool.
    conditions: Run,
}

impl Run {
    /// `None` if it must play alone, as when its sides differ in more than their commits and options.
    pub fn pool_candidate(&self) -> Option<Candidate> {
        let pooling = self.pooling.clone().filter(|_| matches!(self.kind, Kind::Match(_)))?;
        let [revision, base] = &self.players;
        let (tip, base_commit) = (&revision.git()?.commit, &base.git()?.commit);
        let [own_network, base_network] = &self.origin.committed_network_hashes;
        let keeps_option = |option: &Setting| revision.options.iter().any(|own| own.name == option.name);
        let is_built_alike = Player { options: base.options.clone(), ..anonymous(revision) } == anonymous(base);
        let is_plain = is_built_alike && own_network == base_network && revision.threads() == base.threads();
        if !is_plain || !base.options.iter().all(keeps_option) {
            return None;
        }
        let change = Change {
            name: revision.name.clone(),
            patch: (tip != base_commit).then(|| Patch::between(base_commit, tip)),
            options: revision.options.iter().filter(|option| !base.options.contains(option)).cloned().collect(),
        };
        let mut conditions = self.conditions();
        let reference_nps = conditions.rules.reference_nps.take();
        Some(Candidate { change, base_commit: base_commit.clone(), pooling, reference_nps, conditions })
    }

    fn conditions(&self) -> Self {
        let mut base = anonymous(&self.players[1]);
        base.options.iter_mut().for_each(|option| option.name.make_ascii_lowercase());
        base.options.retain(|option| *option != Setting::new("threads", "1"));
        base.options.sort_by(|one, other| one.name.cmp(&other.name));
        // Its engines are other than those that have had these openings.
        let whole = |book: &Book| Openings::Book(Book { reserved: book.positions, avoided: None, ..book.clone() });
        Self {
            name: String::new(),
            seed: 0,
            priority: 0,
            games: 0,
            players: [base.clone(), base],
            openings: self.book().map_or(Openings::Generated, whole),
            deterministic: true,
            keep_all_games: false,
            kind: Kind::Parts(Parts { changes: Vec::new() }),
            origin: Origin::default(),
            pooling: None,
            ..self.clone()
        }
    }

    /// The run of a pool of these `members`, which have these `changes`. `self` is the one whose base they are merged onto.
    #[must_use]
    pub fn pool_of(&self, members: &[&Self], changes: Vec<Change>) -> Self {
        let parts = Parts { changes };
        let cycle = 2 * parts.matchups() as u64;
        let mut base = self.players[1].clone();
        if let Some(uci) = base.uci_mut() {
            uci.restart =
                members.iter().flat_map(|member| &member.players).filter_map(Player::uci).any(|uci| uci.restart);
        }
        let pool = Self {
            name: "pool".to_owned(),
            seed: self.seed,
            openings: self.openings.clone(),
            players: [base.clone(), base],
            deterministic: members.iter().all(|member| member.deterministic),
            kind: Kind::Parts(parts),
            ..self.conditions()
        };
        // A matchup gets no opening twice.
        let most_games = pool.most_distinct_pairs(crate::MatchupId::FIRST).map_or(MAX_GAMES, |pairs| 2 * pairs);
        Self { games: (most_games / cycle).max(1) * cycle, ..pool }
    }
}

impl Candidate {
    /// Whether the two play by the same settings, against bases of which one may stand for the other.
    pub fn is_like(&self, other: &Self) -> bool {
        let follow_one_branch =
            self.pooling.base_branch.is_some() && self.pooling.base_branch == other.pooling.base_branch;
        let have_like_clocks = match (self.reference_nps, other.reference_nps) {
            (Some(own), Some(others)) => own.max(others) as f64 <= LIKE_SPEEDS * own.min(others) as f64,
            (own, others) => own == others,
        };
        (follow_one_branch || self.base_commit == other.base_commit)
            && have_like_clocks
            && self.conditions == other.conditions
    }

    /// Whether they test the same commit or the same option, so that no merge could tell them apart.
    pub fn overlaps(&self, other: &Self) -> bool {
        let sets =
            |option: &Setting| other.change.options.iter().any(|own| own.name.eq_ignore_ascii_case(&option.name));
        self.tip().is_some() && self.tip() == other.tip() || self.change.options.iter().any(sets)
    }

    pub fn tip(&self) -> Option<&str> {
        self.change.patch.as_ref().map(Patch::tip)
    }

    /// A pool's base is the one for which this is greatest.
    pub fn base_age(&self) -> (i64, &str) {
        (self.pooling.base_time, &self.base_commit)
    }
}

/// Without its name, its commit and its need of restarts, and with one spelling of its repository.
fn anonymous(player: &Player) -> Player {
    let mut player = Player { name: String::new(), ..player.clone() };
    if let Some(Uci { source: Source::Git(git), restart, .. }) = player.uci_mut() {
        *git = Git { url: repository_of(&git.url), commit: String::new(), bench: None, ..git.clone() };
        *restart = false;
    }
    player
}

/// One author may clone by ssh and another by https.
pub(super) fn repository_of(url: &str) -> String {
    let place = url.split_once("://").map_or(url, |(_, place)| place);
    let place = place.split_once('@').filter(|(user, _)| !user.contains('/')).map_or(place, |(_, place)| place);
    place.trim_end_matches('/').trim_end_matches(".git").replacen(':', "/", 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repository_is_known_however_it_was_cloned() {
        for url in ["https://example.org/a/b", "git@example.org:a/b.git", "ssh://git@example.org/a/b.git/"] {
            assert_eq!(repository_of(url), "example.org/a/b");
        }
        assert_ne!(repository_of("/home/ann@work/engine"), repository_of("/home/ben@work/engine"));
    }
}
