//! Results as text for people.

use std::fmt::Write;

use opposition_coordinator::status::{
    ParameterStatus, Progress, ProgressMatch, Rating, RunList, RunStatus, SprtStatus, State,
};
use opposition_optimiser::stats::Model;

/// With fewer pairs, the Elo figures are artefacts of the formulas.
pub const FEWEST_PAIRS: u64 = 10;
/// So are they, unless the weaker side took something from this many.
const FEWEST_UNSWEPT_PAIRS: u64 = 5;

/// Columns of numbers are aligned to the right, others to the left.
pub fn table<S: AsRef<str>>(titles: &[S], rows: &[Vec<String>]) -> String {
    let titles: Vec<String> = titles.iter().map(|title| title.as_ref().to_owned()).collect();
    // A cell may come from anyone, and must not steer the terminal.
    let clean = |row: &Vec<String>| row.iter().map(|cell| cell.replace(char::is_control, " ")).collect::<Vec<_>>();
    let lines: Vec<_> = std::iter::once(&titles).chain(rows).map(clean).collect();
    let layout: Vec<(usize, bool)> = (0..titles.len())
        .map(|column| {
            let width = lines.iter().map(|line| line[column].chars().count()).max().unwrap_or(0);
            let is_number = |cell: &str| cell.is_empty() || cell.trim_start_matches(['±', ' ']).parse::<f64>().is_ok();
            (width.min(200), rows.iter().all(|row| is_number(&row[column])))
        })
        .collect();
    let mut text = String::new();
    for line in &lines {
        let pad = |(cell, &(width, right)): (&String, _)| {
            if right { format!("{cell:>width$}") } else { format!("{cell:width$}") }
        };
        let _ = writeln!(text, "{}", line.iter().zip(&layout).map(pad).collect::<Vec<_>>().join("  ").trim_end());
    }
    text
}

pub fn duration(seconds: f64) -> String {
    match seconds.round() as u64 {
        s @ ..100 => format!("{s} s"),
        s @ ..6000 => format!("{} min", (s + 30) / 60),
        ..172_800 => format!("{:.1} h", seconds / 3600.0),
        _ => format!("{:.1} days", seconds / 86_400.0),
    }
}

pub fn speed(games_per_second: f64) -> String {
    if games_per_second >= 10.0 { format!("{games_per_second:.0}") } else { format!("{games_per_second:.2}") }
}

pub fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub fn runs(list: &RunList) -> String {
    if list.runs.is_empty() {
        return "no runs yet; start one with `opposition tune`\n".to_owned();
    }
    let row = |run: &Progress| {
        let result = run.result().filter(|rating| rating.pairs() >= FEWEST_PAIRS);
        vec![
            run.run.to_string(),
            run.name.clone(),
            run.state.to_string(),
            format!("{}/{}", run.games, run.games_total),
            speed(run.games_per_second),
            run.eta.map(duration).unwrap_or_default(),
            result.map(|rating| format!("{:+.1} ± {:.1}", rating.elo, rating.elo_error)).unwrap_or_default(),
            run.message.clone().unwrap_or_default(),
        ]
    };
    let rows: Vec<_> = list.runs.iter().map(row).collect();
    table(&["run", "name", "state", "games", "games/s", "left", "Elo", ""], &rows)
}

pub fn status(status: &RunStatus) -> String {
    let Progress { run, name, state, games, games_total, .. } = &status.progress;
    let mut limits = status.limits.clone();
    limits.dedup();
    let mut text = format!(
        "run {run}, {name}: {state}, {games} of {games_total} games at {}, {} games/s",
        limits.join(" against "),
        speed(status.progress.games_per_second)
    );
    text += &status.progress.eta.map(|eta| format!(", {} left", duration(eta))).unwrap_or_default();
    text += "\n";
    text += &status.progress.message.as_ref().map(|message| format!("{message}\n")).unwrap_or_default();
    match &status.progress.rating {
        Some(result) => text += &rating(&status.players.join(" against "), result),
        None => text += &format!("\n{}\n{}", values(&status.parameters), claim(status)),
    }
    if let [first, second] = status.progress.faults
        && first + second > 0
    {
        let _ = writeln!(text, "games lost through faults: {first} by the first player, {second} by the second");
    }
    if !status.tainted_by.is_empty() {
        let workers = status.tainted_by.join(", ");
        let _ = writeln!(text, "warning: it counts results of the quarantined {workers}; run `opposition redo {run}`");
    }
    text
}

fn values(parameters: &[ParameterStatus]) -> String {
    let row = |parameter: &ParameterStatus| {
        let number = |value: f64| if parameter.integer { value.to_string() } else { significant(value, 4) };
        vec![
            parameter.name.clone(),
            number(parameter.start),
            number(parameter.value),
            parameter.uncertainty.map(|sigma| format!("± {}", significant(sigma, 2))).unwrap_or_default(),
            format!("{}..{}", parameter.min, parameter.max),
            parameter.note.clone().unwrap_or_default(),
        ]
    };
    table(&["parameter", "start", "value", "", "interval", ""], &parameters.iter().map(row).collect::<Vec<_>>())
}

fn significant(value: f64, digits: i32) -> String {
    let magnitude = if value == 0.0 { 0 } else { value.abs().log10().floor() as i32 };
    format!("{value:.*}", (digits - 1 - magnitude).clamp(0, 15) as usize)
}

/// A small match that one side nearly swept has no Elo worth reading.
pub fn standing(&ProgressMatch { elo, elo_error, .. }: &ProgressMatch) -> String {
    match elo {
        _ if elo.abs() < 400.0 || elo_error < 100.0 => format!("{elo:+.0} ± {elo_error:.0} Elo"),
        0.0.. => "well ahead".to_owned(),
        _ => "well behind".to_owned(),
    }
}

/// What fresh games say of a tune's values.
fn claim(status: &RunStatus) -> String {
    let Some(verification) = &status.progress.verification else {
        let evidence = status.progress_match.as_ref().map(|evidence| {
            let ProgressMatch { after_games, games, .. } = evidence;
            format!("after {after_games} games: {}, on {games} fresh games against the start\n", standing(evidence))
        });
        return evidence.unwrap_or_default() + "not verified: no match has shown that these values gain\n";
    };
    let result = &verification.rating;
    let conclusion = match (result.elo - result.elo_error, result.elo + result.elo_error) {
        _ if status.progress.state != State::Finished => "the verification is not complete",
        _ if result.pairs() < FEWEST_PAIRS => "the verification is too short to tell",
        (low, _) if low > 0.0 => "the gain is verified",
        (_, high) if high < 0.0 => "no gain: the tuned values are weaker than the start",
        _ => "no gain is shown: the interval includes 0, so the verification is too short to tell or there is none",
    };
    let forecast = status.forecast.map(|elo| format!("as many tuning games again should add about {elo:.0} Elo\n"));
    format!(
        "{}{conclusion}\n{}",
        rating("tuned against start, on fresh openings", result),
        forecast.unwrap_or_default()
    )
}

/// `subject` says whose Elo it is.
pub fn rating(subject: &str, rating: &Rating) -> String {
    let Rating { elo, elo_error, nelo, los, pentanomial, .. } = rating;
    let games = count(2 * rating.pairs(), "game");
    let mut text = if rating.pairs() < FEWEST_PAIRS {
        format!("{subject}: not enough games for an Elo ({games}); pentanomial {pentanomial:?}\n")
    } else {
        format!(
            "{subject}: {elo:+.1} ± {elo_error:.1} Elo (logistic, 95%) over {games}\n\
             normalised Elo {nelo:+.1}, LOS {:.1}%, pentanomial {pentanomial:?}\n",
            100.0 * los
        )
    };
    if rating.pairs() >= FEWEST_PAIRS && rating.pairs() - pentanomial[0].max(pentanomial[4]) < FEWEST_UNSWEPT_PAIRS {
        text += "one side won nearly every game, so this Elo and its interval mean only that the gap is very large\n";
    }
    text += &rating.sprt.as_ref().map(sprt).unwrap_or_default();
    text
}

fn sprt(sprt: &SprtStatus) -> String {
    let SprtStatus { llr, llr_bounds: (lower, upper), elo0, elo1, .. } = sprt;
    let model = if sprt.model == Model::Logistic { "logistic" } else { "normalised" };
    let verdict = match sprt.verdict.as_str() {
        "H1" => "H1 accepted (passed)",
        "H0" => "H0 accepted (failed)",
        other => other,
    };
    format!("SPRT [{elo0}, {elo1}] in {model} Elo: LLR {llr:.2} ({lower:.2}, {upper:.2}), {verdict}\n")
}

/// `text` as one word of a command that the user may paste into a shell.
pub fn shell_word(text: &str) -> String {
    let is_plain = text.chars().all(|c| c.is_ascii_alphanumeric() || "/._-:".contains(c));
    if is_plain { text.to_owned() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_nearly_swept_progress_match_shows_no_figure() {
        let shown = |(elo, elo_error)| standing(&ProgressMatch { after_games: 500, games: 24, elo, elo_error });
        assert_eq!(
            [(1200.0, 173.0), (-416.0, 473.0), (466.0, 43.0), (-30.0, 140.0)].map(shown),
            ["well ahead", "well behind", "+466 ± 43 Elo", "-30 ± 140 Elo"]
        );
    }
}
