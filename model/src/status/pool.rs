//! What is known of one pool: whom it serves, whom it leaves out, and what it has saved.

use serde::{Deserialize, Serialize};

use super::sharing::clashes_in_words;
use super::{RunName, Standing, State};

/// Scripts and pages read its JSON.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PoolStatus {
    pub pool: u64,
    /// Whether any member still gets its games.
    pub is_open: bool,
    pub limit: String,
    /// The commit that its branches are merged onto.
    pub base: String,
    /// The games that were played and have counted.
    pub games: u64,
    /// How many more its members have had, all together.
    pub games_saved: u64,
    /// Those that have had games from it, in order.
    pub members: Vec<PoolMember>,
    /// Empty once it has ended.
    pub left_out: Vec<LeftOut>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PoolMember {
    pub run: u64,
    pub name: String,
    pub owner: Option<String>,
    pub state: State,
    /// Over all its games, from this pool or not. `None` without an SPRT.
    pub llr: Option<f64>,
    /// Those from this pool.
    pub games: u64,
    pub has_left: bool,
}

/// An active stage at a pool's limit that cannot be in it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LeftOut {
    pub run: u64,
    pub name: String,
    pub owner: Option<String>,
    pub reason: String,
}

/// An active stage that asks to share its games.
#[derive(Clone, Debug, Deserialize)]
pub struct Applicant {
    pub run: u64,
    pub name: String,
    pub owner: Option<String>,
    pub limit: String,
    pub standing: Standing,
}

impl PoolStatus {
    pub fn new(pool: u64, limit: String, base: String, members: Vec<PoolMember>, applicants: &[Applicant]) -> Self {
        // Each member has had the pool's games from the first on, so the last to leave has had them all.
        let games = members.iter().map(|member| member.games).max().unwrap_or(0);
        let games_saved = members.iter().map(|member| member.games).sum::<u64>() - games;
        let is_open = members.iter().any(|member| !member.has_left);
        let at_its_limit = applicants.iter().filter(|applicant| is_open && applicant.limit == limit);
        let left_out = at_its_limit.filter_map(|applicant| applicant.left_out_by(&members)).collect();
        Self { pool, is_open, limit, base, games, games_saved, members, left_out }
    }
}

impl Applicant {
    fn left_out_by(&self, members: &[PoolMember]) -> Option<LeftOut> {
        if members.iter().any(|member| member.run == self.run && !member.has_left) {
            return None;
        }
        let names: Vec<_> =
            members.iter().map(|member| RunName { run: member.run, name: member.name.clone() }).collect();
        let clashes = self.standing.parted.iter().filter(|parted| names.iter().any(|named| named.run == parted.run));
        let reason = self.standing.why_alone().unwrap_or_else(|| clashes_in_words(clashes, &names).join("; "));
        let (name, owner) = (self.name.clone(), self.owner.clone());
        (!reason.is_empty()).then_some(LeftOut { run: self.run, name, owner, reason })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ClashCause;
    use crate::status::{Alone, Parted};

    fn member(run: u64, games: u64, has_left: bool) -> PoolMember {
        PoolMember { run, name: format!("idea{run}"), owner: None, state: State::Running, llr: None, games, has_left }
    }

    fn applicant(run: u64, limit: &str, standing: Standing) -> Applicant {
        Applicant { run, name: format!("idea{run}"), owner: None, limit: limit.to_owned(), standing }
    }

    fn parted_from(run: u64) -> Standing {
        Standing { parted: vec![Parted { run, cause: ClashCause::Conflict, is_of_base: false }], ..Standing::default() }
    }

    #[test]
    fn a_pool_counts_each_game_once_and_says_whom_it_leaves_out() {
        let on_trial = Standing { is_on_trial: true, ..Standing::default() };
        let applicants = [
            applicant(1, "N=100", parted_from(2)),
            applicant(3, "N=100", Standing { alone: Some(Alone::FarOff), ..parted_from(1) }),
            applicant(4, "N=100", on_trial.clone()),
            applicant(5, "N=800", on_trial),
            applicant(6, "N=100", parted_from(2)),
            applicant(7, "N=100", parted_from(6)),
        ];
        let pool = |goes_on: bool| {
            let members = vec![member(1, 800, !goes_on), member(2, 800, !goes_on), member(3, 200, true)];
            PoolStatus::new(1, "N=100".to_owned(), "abc".to_owned(), members, &applicants)
        };
        let (open, ended) = (pool(true), pool(false));
        assert_eq!((open.is_open, open.games, open.games_saved), (true, 800, 1000));
        let reasons: Vec<_> = open.left_out.iter().map(|stage| (stage.run, stage.reason.as_str())).collect();
        assert_eq!(
            reasons,
            [
                (3, "it is so far from its base that it could distort the others"),
                (4, "its first games are a trial against its base"),
                (6, "it conflicts with idea2 (run 2)")
            ]
        );
        assert_eq!((ended.is_open, ended.games_saved, ended.left_out.len()), (false, 1000, 0));
    }
}
