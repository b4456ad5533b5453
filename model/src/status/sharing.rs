//! Whether a stage shares its games, with whom, and if not, why.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Faults, Status};
use crate::ClashCause;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Sharing {
    /// The runs that it has shared games with, in order.
    pub pooled_with: Vec<u64>,
    /// The pools that have given it games, the oldest first.
    pub pools: Vec<PoolShare>,
    /// `None` if it never asked to share.
    pub standing: Option<Standing>,
}

/// What one pool has given one member.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PoolShare {
    pub pool: u64,
    /// All members get a pool's games from its first on, so those of one that left early are among those of the others.
    pub games: u64,
    /// How many were merged, with this one and those that were decided.
    pub branches: u64,
    /// The commit that they were merged onto.
    pub base: String,
    /// It gets no more games from this pool.
    pub has_left: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RunName {
    pub run: u64,
    pub name: String,
}

/// What the coordinator has found of a stage that asks to share. Its JSON is stored.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Standing {
    /// It is playing its first games, which are against its base alone.
    pub is_on_trial: bool,
    /// A reason that lies in its score holds only while the score does. Others hold to the end of the stage.
    pub alone: Option<Alone>,
    /// The open stages that it could share with, but for a clash.
    pub parted: Vec<Parted>,
    /// The breakdowns in shared games, on its side and on the other. Those games count for nobody.
    pub shared_faults: Faults,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Parted {
    pub run: u64,
    pub cause: ClashCause,
    /// The clash is between a branch and the newer base of the other.
    pub is_of_base: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Alone {
    FarOff,
    BreaksDown,
    BreaksDownInPools,
    PlaysLikeItsBase,
    PoolFailed(String),
}

impl fmt::Display for Alone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::FarOff => f.write_str("it is so far from its base that it could distort the others"),
            Self::BreaksDown => f.write_str("it or its base has lost games through faults"),
            Self::BreaksDownInPools => {
                f.write_str("merges with it have crashed, hung or moved illegally, so it has started again")
            }
            Self::PlaysLikeItsBase => {
                f.write_str("nearly all its pairs are level, so shared games would only add noise")
            }
            Self::PoolFailed(why) => write!(f, "its pool could not be played: {why}"),
        }
    }
}

impl Sharing {
    /// Those of the run's games that came from pools.
    pub fn games(&self) -> u64 {
        self.pools.iter().map(|share| share.games).sum()
    }

    /// Such as `pooled with up to 7 other branches`. `None` if no game was shared.
    pub fn company(&self) -> Option<String> {
        match self.pools.iter().map(|share| share.branches.saturating_sub(1)).max()? {
            1 => Some("pooled with 1 other branch".to_owned()),
            most => Some(format!("pooled with up to {most} other branches")),
        }
    }

    /// The runs whose names it takes to put all this into words.
    pub fn other_runs(&self) -> Vec<u64> {
        let parted = self.standing.iter().flat_map(|standing| &standing.parted);
        self.pooled_with.iter().copied().chain(parted.map(|parted| parted.run)).collect()
    }
}

impl Standing {
    /// Why an active stage can be in no pool at all.
    pub fn why_alone(&self) -> Option<String> {
        let trial = || self.is_on_trial.then(|| "its first games are a trial against its base".to_owned());
        self.alone.as_ref().map(ToString::to_string).or_else(trial)
    }
}

/// One sentence for each kind of clash, with all the runs that it parts a stage from.
pub(super) fn clashes_in_words<'a>(parted: impl IntoIterator<Item = &'a Parted>, names: &[RunName]) -> Vec<String> {
    let mut by_kind: Vec<((ClashCause, bool), Vec<String>)> = Vec::new();
    for &Parted { run, cause, is_of_base } in parted {
        let other = RunName::among(names, run);
        match by_kind.iter_mut().find(|(kind, _)| *kind == (cause, is_of_base)) {
            Some((_, others)) => others.push(other),
            None => by_kind.push(((cause, is_of_base), vec![other])),
        }
    }
    let sentence = |((cause, is_of_base), others): (_, Vec<String>)| {
        let others = others.join(", ");
        if is_of_base {
            format!("it cannot join {others}, since one's branch {cause} the other's newer base")
        } else {
            format!("it {cause} {others}")
        }
    };
    by_kind.into_iter().map(sentence).collect()
}

impl RunName {
    /// Such as `simplify stc (run 7)`. A deleted run has only its number.
    pub fn among(names: &[Self], run: u64) -> String {
        let known = names.iter().find(|named| named.run == run);
        known.map_or_else(|| format!("run {run}"), |named| format!("{} (run {run})", named.name))
    }
}

impl Status {
    /// What its shared games measured. `None` if it has had none.
    pub fn shared_games_in_words(&self) -> Option<String> {
        let company = self.sharing.company()?;
        let mut bases = Vec::new();
        for base in self.sharing.pools.iter().map(|share| format!("{:.10}", share.base)) {
            if !bases.contains(&base) {
                bases.push(base);
            }
        }
        let (shared, games) = (self.sharing.games(), self.games);
        Some(format!("{shared} of its {games} games were {company}, merged onto {}", bases.join(" or ")))
    }

    /// Why it plays alone, or did when it ended.
    pub fn why_alone(&self) -> Option<String> {
        let standing = self.sharing.standing.as_ref()?;
        // A trial is over when its stage is.
        standing.why_alone().filter(|_| standing.alone.is_some() || !self.state.has_ended())
    }

    /// What has kept it from sharing games, each as a sentence.
    pub fn hindrances_to_sharing(&self, names: &[RunName]) -> Vec<String> {
        let Some(standing) = &self.sharing.standing else { return Vec::new() };
        let plays = if self.state.has_ended() { "ended" } else { "plays" };
        let alone = self.why_alone().map(|reason| format!("it {plays} alone: {reason}"));
        let [own, other] = standing.shared_faults.0;
        let faults = (!standing.shared_faults.is_empty()).then(|| {
            format!("faults in shared games, which count for nobody: {own} on its side, {other} on the other")
        });
        alone.into_iter().chain(clashes_in_words(&standing.parted, names)).chain(faults).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::KindName;
    use crate::status::{PlayerFaults, State};

    fn stage(state: State, sharing: Sharing) -> Status {
        Status { sharing, ..Status::sample(KindName::Match, state, Vec::new()) }
    }

    #[test]
    fn shared_games_are_added_up_with_the_most_company_and_each_base_once() {
        let share = |(branches, base): (u64, &str)| PoolShare {
            pool: 1,
            games: 4,
            branches,
            base: base.repeat(40),
            has_left: true,
        };
        let words = |pools: &[(u64, &str)]| {
            let pools = pools.iter().copied().map(share).collect();
            stage(State::Running, Sharing { pools, ..Sharing::default() }).shared_games_in_words()
        };
        assert_eq!(words(&[]), None);
        assert_eq!(
            words(&[(2, "a")]).unwrap(),
            "4 of its 20 games were pooled with 1 other branch, merged onto aaaaaaaaaa"
        );
        assert_eq!(
            words(&[(2, "b"), (8, "a"), (3, "b")]).unwrap(),
            "12 of its 20 games were pooled with up to 7 other branches, merged onto bbbbbbbbbb or aaaaaaaaaa"
        );
    }

    #[test]
    fn each_hindrance_is_named_and_a_trial_ends_with_its_stage() {
        let crashes = PlayerFaults { crashes: 2, ..PlayerFaults::default() };
        let standing = Standing {
            is_on_trial: true,
            alone: None,
            parted: vec![
                Parted { run: 7, cause: ClashCause::Build, is_of_base: false },
                Parted { run: 8, cause: ClashCause::Conflict, is_of_base: true },
                Parted { run: 9, cause: ClashCause::Build, is_of_base: false },
            ],
            shared_faults: Faults([crashes, PlayerFaults::default()]),
        };
        let sharing = Sharing { standing: Some(standing), ..Sharing::default() };
        let names = [RunName { run: 7, name: "prune stc".to_owned() }];
        let words = |state| stage(state, sharing.clone()).hindrances_to_sharing(&names);
        let all = [
            "it plays alone: its first games are a trial against its base",
            "it does not build with prune stc (run 7), run 9",
            "it cannot join run 8, since one's branch conflicts with the other's newer base",
            "faults in shared games, which count for nobody: 2 crashes on its side, none on the other",
        ];
        assert_eq!(words(State::Running), all);
        assert_eq!(words(State::Finished), all[1..]);
    }
}
