//! A run's result as text for people.

use std::fmt::Write;

use opposition_optimiser::stats::{Model, Strength};
use opposition_spec::status::{
    Caveat, Drift, FEWEST_PAIRS, Findings, KindName, ParameterStatus, Progress, ProgressMatch, Rating, Report,
    RunStatus, RungStatus, SprtStatus, Verdict,
};

use super::background::{background, relatives, replays};
use super::{count, duration, elo_within, signed, significant, speed, table};

pub fn report(report: &Report) -> String {
    let Report { status, findings, .. } = report;
    let progress = &status.progress;
    let mut text = heading(report);
    text += &background(report);
    text.extend(progress.message.as_ref().map(|message| format!("{message}\n")));
    match (progress.kind_name(), &progress.rating) {
        (KindName::Tune, _) => text += &tune(report),
        (KindName::Match, Some(result)) => {
            let subject = at_limit(&status.players.join(" against "), &findings.limit);
            text += &rating(&subject, result, findings.caveat.as_deref());
            text.extend(findings.wdl.map(|[wins, draws, losses]| format!("won {wins}, drew {draws}, lost {losses}\n")));
            text += &conclusion(findings);
        }
        _ => text += &conclusion(findings),
    }
    if let [first, second] = progress.faults
        && first + second > 0
    {
        let _ = writeln!(
            text,
            "games lost through faults: {first} by the first player, {second} by the second; `opposition logs {}` shows them",
            progress.run
        );
    }
    text.extend(replays(&report.background).map(|replays| replays + "\n"));
    if !status.tainted_by.is_empty() {
        let (run, workers) = (progress.run, status.tainted_by.join(", "));
        let _ = match progress.kind_name() {
            KindName::Match => writeln!(text, "it has no verdict while it counts pairs of the quarantined {workers}"),
            _ => writeln!(text, "it counts pairs of the quarantined {workers}; `opposition redo {run}` plays it again"),
        };
    }
    text + &relatives(report)
}

fn heading(Report { status, rungs, .. }: &Report) -> String {
    let Progress { run, name, state, games, games_total, games_per_second, .. } = &status.progress;
    let mut limits = status.limits.clone();
    limits.dedup();
    let spent = if rungs.len() > 1 { "the cost of " } else { "" };
    let left = time_left(&status.progress).map(|left| format!(", {left}")).unwrap_or_default();
    format!(
        "run {run}, {name}: {state}, {spent}{games} of {games_total} games at {}, {} games/s{left}\n",
        limits.join(" against "),
        speed(*games_per_second)
    )
}

/// An SPRT mostly ends long before its budget of games does.
pub fn time_left(progress: &Progress) -> Option<String> {
    let is_sprt = progress.rating.as_ref().is_some_and(|rating| rating.sprt.is_some());
    progress.eta.map(|eta| format!("{}{} left", if is_sprt { "at most " } else { "" }, duration(eta)))
}

fn tune(Report { status, findings, rungs, drifts, .. }: &Report) -> String {
    let mut text = format!("\n{}\n", values(status));
    if rungs.len() > 1 {
        text += &ladder(rungs, drifts);
    }
    for claim in &findings.verifications {
        let subject = at_limit("tuned against start, on fresh openings", &claim.limit);
        text += &rating(&subject, &claim.rating, claim.caveat.as_deref());
    }
    match (&status.progress.verification, &status.progress_match) {
        // A coordinator of the first release sends only this one.
        (Some(verification), _) if findings.verifications.is_empty() => {
            text += &rating("tuned against start, on fresh openings", &verification.rating, None);
        }
        (None, Some(evidence @ ProgressMatch { after_games, games, .. })) => {
            let fresh_games = at_limit(&format!("{games} fresh games against the start"), &findings.limit);
            let _ = writeln!(text, "after {after_games} games: {}, on {fresh_games}", standing(evidence));
        }
        _ => {}
    }
    text += &conclusion(findings);
    if let Some(elo) = status.forecast.filter(|_| status.progress.verification.is_some()) {
        let _ = writeln!(
            text,
            "{}",
            at_limit(&format!("as much tuning again should add about {elo:.0} Elo"), &findings.limit)
        );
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
    if drifts.is_empty() {
        text += "no parameter is shown to depend on the limit\n";
    } else {
        let drifts = drifts.iter().map(drift).collect::<Vec<_>>().join(", ");
        let _ = writeln!(text, "best values that depend on the limit, for each doubling of it: {drifts}");
    }
    text
}

fn at_limit(claim: &str, limit: &str) -> String {
    if limit.is_empty() { claim.to_owned() } else { format!("{claim} at {limit}") }
}

fn conclusion(findings: &Findings) -> String {
    findings.conclusion.as_ref().map(|conclusion| format!("{}\n", conclusion.sentence)).unwrap_or_default()
}

fn values(status: &RunStatus) -> String {
    let row = |parameter: &ParameterStatus| {
        let (start, value) = if parameter.integer {
            (status.start_text(parameter), status.value_text(parameter))
        } else {
            (significant(parameter.start, 4), significant(parameter.value, 4))
        };
        vec![
            parameter.name.clone(),
            start,
            value,
            parameter.uncertainty.map(|sigma| format!("± {}", significant(sigma, 2))).unwrap_or_default(),
            if status.is_choice(parameter) { String::new() } else { format!("{}..{}", parameter.min, parameter.max) },
            parameter.note.clone().unwrap_or_default(),
        ]
    };
    table(&["parameter", "start", "value", "", "interval", ""], &status.parameters.iter().map(row).collect::<Vec<_>>())
}

/// A small match that one side nearly swept has no Elo worth reading.
pub fn standing(&ProgressMatch { elo, elo_error, low, high, .. }: &ProgressMatch) -> String {
    match elo {
        _ if elo.abs() < 400.0 || elo_error < 100.0 => format!("{} Elo", elo_within(elo, low, high, 0)),
        0.0.. => "well ahead".to_owned(),
        _ => "well behind".to_owned(),
    }
}

/// `subject` says whose Elo it is, and at which limit.
pub fn rating(subject: &str, rating: &Rating, caveat: Option<&str>) -> String {
    let Rating { strength: Strength { elo, low, high, nelo, los }, pentanomial, .. } = *rating;
    let (elo, nelo) = (elo_within(elo, low, high, 1), signed(nelo, 1));
    let allowance = if rating.sprt.is_some() { ", allowing for the SPRT's stop" } else { "" };
    let games = count(2 * rating.pairs(), "game");
    let mut text = if rating.pairs() < FEWEST_PAIRS {
        format!("{subject}: {} ({games}); pentanomial {pentanomial:?}\n", Caveat::TooFewGames.text())
    } else {
        format!(
            "{subject}: {elo} Elo (logistic, 95%{allowance}) over {games}\n\
             normalised Elo {nelo}, LOS {:.1}%, pentanomial {pentanomial:?}\n{}",
            100.0 * los,
            caveat.map(|caveat| format!("{caveat}\n")).unwrap_or_default()
        )
    };
    text.extend(rating.sprt.as_ref().map(sprt));
    text
}

fn sprt(sprt: &SprtStatus) -> String {
    let SprtStatus { llr, llr_bounds: (lower, upper), elo0, elo1, .. } = sprt;
    let model = if sprt.model == Model::Logistic { "logistic" } else { "normalised" };
    let verdict = match sprt.verdict {
        Verdict::H1 => "H1 accepted (passed)",
        Verdict::H0 if llr > lower => "failed through faults",
        Verdict::H0 => "H0 accepted (failed)",
        Verdict::Undecided => "undecided",
    };
    format!("SPRT [{elo0}, {elo1}] in {model} Elo: LLR {llr:.2} ({lower:.2}, {upper:.2}), {verdict}\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_nearly_swept_progress_match_shows_no_figure() {
        let shown = |(elo, low, high): (f64, f64, f64)| {
            standing(&ProgressMatch { after_games: 500, games: 24, elo, elo_error: (high - low) / 2.0, low, high })
        };
        assert_eq!(
            [(1200.0, 854.0, 1200.0), (-416.0, -1200.0, -254.0), (466.0, 427.0, 513.0), (-30.0, -176.0, 104.0)]
                .map(shown),
            ["well ahead", "well behind", "+466 [+427, +513] Elo", "-30 [-176, +104] Elo"]
        );
    }
}
