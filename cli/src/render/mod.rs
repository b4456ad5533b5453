//! Results as text for people.

mod claim;
mod lists;
mod logs;
mod parts;
mod pools;
mod run;
mod tested;
mod tune;
mod workers;

use std::fmt::Write;

pub(crate) use claim::{claim, progress_match};
pub(crate) use lists::{elo, gauntlet, llr, runs, test};
pub(crate) use logs::logs;
pub(crate) use run::{status, time_left};

/// Columns of numbers are aligned to the right, others to the left.
pub(crate) fn table<S: AsRef<str>>(titles: &[S], rows: &[Vec<String>]) -> String {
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

pub(crate) fn duration(seconds: f64) -> String {
    match seconds.round() as u64 {
        s @ ..100 => format!("{s} s"),
        s @ ..6000 => format!("{} min", (s + 30) / 60),
        ..172_800 => format!("{:.1} h", seconds / 3600.0),
        _ => format!("{:.1} days", seconds / 86_400.0),
    }
}

pub(crate) fn speed(games_per_second: f64) -> String {
    if games_per_second >= 10.0 { format!("{games_per_second:.0}") } else { format!("{games_per_second:.2}") }
}

pub(crate) fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// With its sign. What rounds to nothing is no loss, so it is never `-0`.
pub(crate) fn signed(number: f64, decimals: usize) -> String {
    let scale = 10_f64.powi(decimals as i32);
    let shown = if (number * scale).round() == 0.0 { 0.0 } else { number };
    format!("{shown:+.decimals$}")
}

/// An Elo and the ends of its interval, which need not be equally far from it.
pub(crate) fn elo_within(elo: f64, low: f64, high: f64, decimals: usize) -> String {
    format!("{} [{}, {}]", signed(elo, decimals), signed(low, decimals), signed(high, decimals))
}

/// The games that each player has lost through faults, if there are any.
pub(crate) fn faults([first, second]: [u64; 2]) -> Option<String> {
    (first + second > 0).then(|| format!("{first} to {second}"))
}

fn significant(value: f64, digits: i32) -> String {
    let magnitude = if value == 0.0 { 0 } else { value.abs().log10().floor() as i32 };
    format!("{value:.*}", (digits - 1 - magnitude).clamp(0, 15) as usize)
}

/// An option and its value, after a space, for a command that the user may paste into a shell.
pub(crate) fn option_words(option: &str, value: &str) -> String {
    // A value that begins with a dash would be taken for another option.
    let separator = if value.starts_with('-') { '=' } else { ' ' };
    format!(" {option}{separator}{}", shlex::try_quote(value).unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_level_match_is_not_shown_as_a_loss() {
        assert_eq!([-0.04, -0.06, 0.04, 12.34].map(|elo| signed(elo, 1)), ["+0.0", "-0.1", "+0.0", "+12.3"]);
        assert_eq!(signed(-0.4, 0), "+0");
    }
}
