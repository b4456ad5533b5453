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
