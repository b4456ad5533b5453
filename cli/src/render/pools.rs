//! Pools, and the games that one run has shared, as text for people.

use opposition_model::status::{LeftOut, PoolMember, PoolStatus, RunName, Status};

use super::{count, table};

pub(super) fn pool(status: &PoolStatus) -> String {
    let PoolStatus { pool, limit, base, games, games_saved, .. } = status;
    let member = |member: &PoolMember| {
        let remark = match member.has_left {
            true if member.state.is_active() => "has left".to_owned(),
            true => member.state.to_string(),
            false => String::new(),
        };
        let llr = member.llr.map(|llr| format!("{llr:.2}")).unwrap_or_default();
        let owner = member.owner.clone().unwrap_or_default();
        vec![member.run.to_string(), member.name.clone(), owner, llr, member.games.to_string(), remark]
    };
    let left_out = |stage: &LeftOut| {
        let (owner, remark) = (stage.owner.clone().unwrap_or_default(), format!("left out: {}", stage.reason));
        vec![stage.run.to_string(), stage.name.clone(), owner, String::new(), String::new(), remark]
    };
    let rows: Vec<_> = status.members.iter().map(member).chain(status.left_out.iter().map(left_out)).collect();
    let table = table(&["run", "name", "owner", "LLR", "games", ""], &rows);
    format!("pool {pool}, at {limit} on {base:.10}: {} played, {games_saved} saved\n{table}", count(*games, "game"))
}

/// Empty for a run that has shared no games, and that nothing has kept from it.
pub(super) fn sharing(status: &Status, names: &[RunName]) -> String {
    let companions: Vec<String> = status.sharing.pooled_with.iter().map(|&run| RunName::among(names, run)).collect();
    let companions = (!companions.is_empty()).then(|| format!("it shared them with {}", companions.join(", ")));
    let lines = status.shared_games_in_words().into_iter().chain(companions).chain(status.hindrances_to_sharing(names));
    // These hold others' words, which must not steer the terminal.
    lines.map(|line| line.replace(char::is_control, " ") + "\n").collect()
}

#[cfg(test)]
mod tests {
    use opposition_model::status::State;

    use super::*;

    #[test]
    fn a_pool_lists_those_that_have_left_and_those_that_are_left_out() {
        let member = |run: u64, state, games, has_left| {
            let (name, owner) = (format!("idea{run}"), Some("ann".to_owned()));
            PoolMember { run, name, owner, state, llr: Some(1.5), games, has_left }
        };
        let members = vec![
            member(1, State::Running, 80, false),
            member(2, State::Finished, 48, true),
            member(3, State::Running, 8, true),
        ];
        let mut status = PoolStatus::new(2, "8+0.08".to_owned(), "a".repeat(40), members, &[]);
        status.left_out.push(LeftOut { run: 4, name: "idea4".to_owned(), owner: None, reason: "it is far".to_owned() });
        assert_eq!(
            pool(&status).lines().collect::<Vec<_>>(),
            [
                "pool 2, at 8+0.08 on aaaaaaaaaa: 80 games played, 56 saved",
                "run  name   owner   LLR  games",
                "  1  idea1  ann    1.50     80",
                "  2  idea2  ann    1.50     48  finished",
                "  3  idea3  ann    1.50      8  has left",
                "  4  idea4                      left out: it is far",
            ]
        );
    }
}
