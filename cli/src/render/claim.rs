//! The figures of a match as text for people.

use opposition_model::stats::{Model, Strength, Verdict};
use opposition_model::status::{Caveat, Claim, FEWEST_PAIRS, ProgressMatch, SprtStatus};

use super::{count, elo_within, signed};

/// `subject` says whose Elo it is, and at which limit.
pub(crate) fn claim(subject: &str, claim: &Claim) -> String {
    let Strength { elo, low, high, nelo, los } = claim.strength;
    let (elo, nelo) = (elo_within(elo, low, high, 1), signed(nelo, 1));
    let allowance = if claim.sprt.is_some() { ", allowing for the SPRT's stop" } else { "" };
    let games = count(claim.games, "game");
    let pentanomial = claim.pentanomial.0;
    let mut text = if claim.pairs() < FEWEST_PAIRS {
        format!("{subject}: {} ({games}); pentanomial {pentanomial:?}\n", Caveat::TooFewGames)
    } else {
        format!(
            "{subject}: {elo} Elo (logistic, 95%{allowance}) over {games}\n\
             normalised Elo {nelo}, LOS {:.1}%, pentanomial {pentanomial:?}\n{}",
            100.0 * los,
            claim.caveat.map(|caveat| format!("{caveat}\n")).unwrap_or_default()
        )
    };
    text.extend(claim.sprt.as_ref().map(sprt));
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

/// A small match that one side nearly swept has no Elo worth reading.
pub(crate) fn progress_match(&ProgressMatch { elo, elo_error, low, high, .. }: &ProgressMatch) -> String {
    match elo {
        _ if elo.abs() < 400.0 || elo_error < 100.0 => format!("{} Elo", elo_within(elo, low, high, 0)),
        0.0.. => "well ahead".to_owned(),
        _ => "well behind".to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_nearly_swept_progress_match_shows_no_figure() {
        let shown = |(elo, low, high): (f64, f64, f64)| {
            progress_match(&ProgressMatch {
                after_games: 500,
                games: 24,
                elo,
                elo_error: (high - low) / 2.0,
                low,
                high,
            })
        };
        assert_eq!(
            [(1200.0, 854.0, 1200.0), (-416.0, -1200.0, -254.0), (466.0, 427.0, 513.0), (-30.0, -176.0, 104.0)]
                .map(shown),
            ["well ahead", "well behind", "+466 [+427, +513] Elo", "-30 [-176, +104] Elo"]
        );
    }
}
