//! A tune's values and verifications as text for people.

use std::fmt::Write;

use opposition_model::status::{Detail, Drift, ParameterStatus, ProgressMatch, RungStatus, Status};

use super::{claim, count, progress_match, significant, table};

pub(super) fn tune(status: &Status, detail: &Detail) -> String {
    let limit = status.limit();
    let is_verified = status.result().is_some();
    let mut text = format!("\n{}\n", values(&detail.parameters));
    if !detail.drew_on.is_empty() {
        let runs: Vec<String> = detail.drew_on.iter().map(|run| format!("run {run}")).collect();
        let _ = writeln!(text, "it drew on what earlier tunes had learnt: {}", runs.join(", "));
    }
    if detail.rungs.len() > 1 {
        text += &ladder(&detail.rungs, &detail.drifts);
    }
    for verification in status.verifications() {
        text += &claim(&format!("tuned against start, on fresh openings at {}", verification.limit), verification);
    }
    if let Some(verification) = status.against_defaults() {
        text += &claim(&format!("tuned against the engine's defaults, at {}", verification.limit), verification);
    }
    if !is_verified && let Some(latest @ ProgressMatch { after_games, games, .. }) = &detail.progress_match {
        let elo = progress_match(latest);
        let _ = writeln!(text, "after {after_games} games: {elo}, on {games} fresh games against the start at {limit}");
    }
    let _ = writeln!(text, "{}", status.conclusion().sentence);
    if is_verified && let Some(elo) = detail.forecast {
        let _ = writeln!(text, "as much tuning again should add about {elo:.0} Elo at {limit}");
    }
    text
}

/// Where the CPU time went, and what the rungs disagreed about.
fn ladder(rungs: &[RungStatus], drifts: &[Drift]) -> String {
    let share = |rung: &RungStatus| {
        format!("{:.0}% at {} ({})", 100.0 * rung.cost_share, rung.limit, count(rung.games, "game"))
    };
    let mut text = format!("the tuning time went: {}\n", rungs.iter().map(share).collect::<Vec<_>>().join(", "));
    let drift = |drift: &Drift| {
        let sign = if drift.per_doubling > 0.0 { "+" } else { "" };
        format!("{} {sign}{}", drift.name, significant(drift.per_doubling, 2))
    };
    if rungs.iter().filter(|rung| rung.games > 0).count() < 2 {
        text += "without games at two limits, it is not known which values depend on the limit\n";
    } else if drifts.is_empty() {
        text += "no parameter is shown to depend on the limit\n";
    } else {
        let drifts = drifts.iter().map(drift).collect::<Vec<_>>().join(", ");
        let _ = writeln!(text, "best values that depend on the limit, for each doubling of it: {drifts}");
    }
    text
}

fn values(parameters: &[ParameterStatus]) -> String {
    let row = |parameter: &ParameterStatus| {
        let (start, value) = if parameter.integer {
            (parameter.start_text(), parameter.value_text())
        } else {
            (significant(parameter.start, 4), significant(parameter.value, 4))
        };
        vec![
            parameter.name.clone(),
            start,
            value,
            parameter.uncertainty.map(|sigma| format!("± {}", significant(sigma, 2))).unwrap_or_default(),
            if parameter.is_choice() { String::new() } else { format!("{}..{}", parameter.min, parameter.max) },
            importance(parameter).unwrap_or_default(),
            parameter.note.clone().unwrap_or_default(),
        ]
    };
    let stake = if parameters.iter().any(|parameter| importance(parameter).is_some()) { "Elo at stake" } else { "" };
    table(&["parameter", "start", "value", "", "interval", stake, ""], &parameters.iter().map(row).collect::<Vec<_>>())
}

fn importance(parameter: &ParameterStatus) -> Option<String> {
    Some(format!("{:.0} ± {:.0}", parameter.importance?, parameter.importance_error?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn games_at_one_limit_say_nothing_of_what_depends_on_it() {
        let text_with = |cheap_games: u64| {
            let rung = |games| RungStatus { limit: "N=1".into(), games, cost_share: 0.5 };
            ladder(&[rung(100), rung(cheap_games)], &[])
        };
        assert!(text_with(0).contains("not known") && !text_with(0).contains("no parameter"));
        assert!(text_with(200).contains("no parameter is shown"));
    }
}
