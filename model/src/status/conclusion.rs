//! The one sentence that says what a run has shown. Commands and pages print it, and never work it out themselves.

use serde::Serialize;

use super::{Caveat, Claim, State};
use crate::stats::{Strength, Verdict};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Conclusion {
    pub outcome: Outcome,
    #[serde(rename = "conclusion")]
    pub sentence: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    /// The tuned values, or the first player, are stronger at every limit that was tried.
    Gain,
    /// At one limit at least they are weaker, or fail through their faults.
    Loss,
    /// The games have ended, and show neither.
    Unclear,
    /// The games are still to come or to be finished, or the run makes no claim.
    Unknown,
}

/// What one claim shows.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Evidence {
    Gain,
    Loss,
    TooManyFaults,
    /// Neither, for this reason.
    None(&'static str),
}

impl Conclusion {
    fn new(outcome: Outcome, sentence: impl Into<String>) -> Self {
        Self { outcome, sentence: sentence.into() }
    }

    pub(super) fn of_self_play() -> Self {
        Self::new(Outcome::Unknown, "these games are training data, and make no claim")
    }

    pub(super) fn of_match(state: State, claim: Option<&Claim>) -> Self {
        let Some(claim) = claim.filter(|_| state == State::Finished) else {
            return Self::new(Outcome::Unknown, "the match is not complete");
        };
        let limit = &claim.limit;
        match evidence(claim) {
            Evidence::Gain => Self::new(Outcome::Gain, format!("the first player is stronger at {limit}")),
            Evidence::Loss => Self::new(Outcome::Loss, format!("the first player is weaker at {limit}")),
            Evidence::TooManyFaults => {
                let faults = claim.fault_kinds;
                Self::new(Outcome::Loss, format!("the first player fails through its faults at {limit}: {faults}"))
            }
            Evidence::None(why) => Self::new(Outcome::Unclear, format!("no gain is shown at {limit}: {why}")),
        }
    }

    /// `verifications` are those that have begun, in the order in which they are played.
    pub(super) fn of_tune(state: State, verifications: &[&Claim]) -> Self {
        let Some((first, further)) = verifications.split_first() else {
            return Self::new(Outcome::Unknown, "not verified: no match has shown that these values gain");
        };
        if state != State::Finished {
            return Self::new(Outcome::Unknown, "the verification is not complete");
        }
        let gains = verifications.iter().filter(|claim| evidence(claim) == Evidence::Gain);
        let gains_at = gains.map(|claim| claim.limit.as_str()).collect::<Vec<_>>().join(" and ");

        // The worst news comes first, and a further limit's before that of the limit that was tuned at.
        let in_order = || further.iter().chain([first]);
        if let Some(Claim { limit, fault_kinds, .. }) = in_order().find(|claim| claim.fails_by_faults) {
            let [tuned, start] = fault_kinds.0;
            return Self::of_faults(limit, &format!("{tuned} with them, {start} with the start"));
        }
        if let Some(claim) = in_order().find(|claim| evidence(claim) == Evidence::Loss) {
            let loss = format!("no gain: the tuned values are weaker than the start at {}", claim.limit);
            return Self::new(Outcome::Loss, with_gains(loss, &gains_at));
        }
        let unclear = [first].into_iter().chain(further).find_map(|claim| match evidence(claim) {
            Evidence::None(why) => Some(format!("no gain is shown at {}: {why}", claim.limit)),
            Evidence::Gain | Evidence::Loss | Evidence::TooManyFaults => None,
        });
        match unclear {
            Some(unclear) => Self::new(Outcome::Unclear, with_gains(unclear, &gains_at)),
            None => Self::new(Outcome::Gain, format!("the gain is verified at {gains_at}")),
        }
    }

    /// Values that beat their start may still be weaker than the engine was. `claim` is the match that tells.
    #[must_use]
    pub(super) fn against_defaults(self, claim: Option<&Claim>) -> Self {
        let Some(claim @ Claim { limit, fault_kinds, .. }) = claim else { return self };
        match (self.outcome, evidence(claim)) {
            (Outcome::Unknown | Outcome::Loss, _) | (Outcome::Unclear, Evidence::Gain | Evidence::None(_)) => self,
            (_, Evidence::Gain) => {
                Self::new(Outcome::Gain, format!("{}, and over the engine's defaults too", self.sentence))
            }
            (_, Evidence::None(why)) => Self::new(
                Outcome::Unclear,
                format!("no gain over the engine's defaults is shown at {limit}: {why}. Only the start is beaten"),
            ),
            (_, Evidence::Loss) => Self::new(
                Outcome::Loss,
                format!(
                    "no gain: the tuned values are weaker than the engine's defaults at {limit}, which were not \
                     their start; check the starts and the ranges"
                ),
            ),
            (_, Evidence::TooManyFaults) => {
                let [tuned, defaults] = fault_kinds.0;
                Self::of_faults(limit, &format!("{tuned} with them, {defaults} with the engine's defaults"))
            }
        }
    }

    fn of_faults(limit: &str, faults: &str) -> Self {
        Self::new(Outcome::Loss, format!("the tuned values fail through their faults at {limit}: {faults}"))
    }
}

fn with_gains(bad_news: String, gains_at: &str) -> String {
    if gains_at.is_empty() {
        return bad_news;
    }
    format!("{bad_news}. A gain is shown only at {gains_at}; tune --for the limit that the engine plays at")
}

fn evidence(claim: &Claim) -> Evidence {
    let Strength { low, high, .. } = claim.strength;
    if claim.fails_by_faults {
        return Evidence::TooManyFaults;
    }
    if claim.caveat == Some(Caveat::Tainted) {
        return Evidence::None("a quarantined worker played some of the games");
    }
    if claim.caveat == Some(Caveat::RepeatedGames) {
        return Evidence::None("games were repeated");
    }
    // An SPRT has error rates of its own, so its verdict has the last word on a gain.
    match claim.sprt.as_ref().map(|sprt| (sprt.verdict, sprt.elo0)) {
        Some((Verdict::H1, elo0)) if elo0 >= 0.0 => Evidence::Gain,
        _ if claim.caveat == Some(Caveat::TooFewGames) => Evidence::None("the match is too short to tell"),
        Some((Verdict::H1, _)) if low <= 0.0 => Evidence::None("the SPRT passed, but its bounds allow a small loss"),
        Some((Verdict::H1, _)) => Evidence::Gain,
        _ if high < 0.0 => Evidence::Loss,
        Some((Verdict::H0, _)) => Evidence::None("the SPRT failed"),
        Some(_) => Evidence::None("the SPRT is undecided"),
        None if low > 0.0 => Evidence::Gain,
        None => Evidence::None("the interval includes 0, so the match is too short to tell or there is none"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::{Model, Pentanomial, Sprt};
    use crate::status::{Faults, PlayerFaults};

    const GAIN: [u64; 5] = [5, 20, 50, 80, 45];
    const LOSS: [u64; 5] = [45, 80, 50, 20, 5];
    const LEVEL: [u64; 5] = [5, 20, 50, 20, 5];

    fn claim(limit: &str, counts: [u64; 5], bounds: Option<(f64, f64)>) -> Claim {
        let sprt = bounds.map(|(elo0, elo1)| Sprt::new(elo0, elo1, Model::Normalised).unwrap());
        Claim::new(limit.to_owned(), Pentanomial(counts), sprt)
    }

    fn of_tune(own: [u64; 5], further: [u64; 5]) -> Conclusion {
        Conclusion::of_tune(State::Finished, &[&claim("N=5000", own, None), &claim("N=40000", further, None)])
    }

    #[test]
    fn a_gain_is_verified_only_if_it_holds_at_every_limit_and_the_bad_news_comes_first() {
        for (own, further, outcome, start) in [
            (GAIN, GAIN, Outcome::Gain, "the gain is verified at N=5000 and N=40000"),
            (GAIN, LOSS, Outcome::Loss, "no gain: the tuned values are weaker than the start at N=40000. A gain is"),
            (GAIN, LEVEL, Outcome::Unclear, "no gain is shown at N=40000: the interval includes 0"),
            (GAIN, [0, 0, 0, 0, 3], Outcome::Unclear, "no gain is shown at N=40000: the match is too"),
            (LEVEL, LOSS, Outcome::Loss, "no gain: the tuned values are weaker than the start at N=40000"),
            (LOSS, GAIN, Outcome::Loss, "no gain: the tuned values are weaker than the start at N=5000"),
        ] {
            let conclusion = of_tune(own, further);
            assert!(conclusion.outcome == outcome && conclusion.sentence.starts_with(start), "{conclusion:?}");
            assert_eq!(conclusion.sentence.contains("verified"), outcome == Outcome::Gain);
        }
    }

    #[test]
    fn a_gain_over_the_start_is_none_unless_it_holds_over_the_engines_defaults() {
        for (over_start, over_defaults, outcome, start) in [
            (GAIN, GAIN, Outcome::Gain, "the gain is verified at N=5000 and N=40000, and over the engine's defaults"),
            (GAIN, LEVEL, Outcome::Unclear, "no gain over the engine's defaults is shown at N=5000: the interval"),
            (GAIN, LOSS, Outcome::Loss, "no gain: the tuned values are weaker than the engine's defaults at N=5000"),
            (LEVEL, LOSS, Outcome::Loss, "no gain: the tuned values are weaker than the engine's defaults"),
            (LEVEL, GAIN, Outcome::Unclear, "no gain is shown at N=5000"),
            (LOSS, GAIN, Outcome::Loss, "no gain: the tuned values are weaker than the start"),
        ] {
            let conclusion =
                of_tune(over_start, over_start).against_defaults(Some(&claim("N=5000", over_defaults, None)));
            assert!(conclusion.outcome == outcome && conclusion.sentence.starts_with(start), "{conclusion:?}");
        }
    }

    #[test]
    fn a_failed_sprt_verifies_nothing_even_if_the_interval_is_above_zero() {
        let slight_gain = claim("8+0.08", [100, 400, 1000, 480, 130], Some((100.0, 150.0)));
        assert!(slight_gain.estimate.elo > slight_gain.estimate.elo_error);
        let conclusion = Conclusion::of_tune(State::Finished, &[&slight_gain]);
        assert_eq!(conclusion, Conclusion::new(Outcome::Unclear, "no gain is shown at 8+0.08: the SPRT failed"));
    }

    #[test]
    fn a_lopsided_match_is_judged_by_the_true_ends_of_its_interval() {
        for (counts, outcome) in [([0, 0, 3, 0, 7], Outcome::Gain), ([7, 0, 3, 0, 0], Outcome::Loss)] {
            let lopsided = claim("N=100", counts, None);
            assert!(lopsided.estimate.elo_error > lopsided.estimate.elo.abs(), "the plain interval would include 0");
            assert_eq!(Conclusion::of_match(State::Finished, Some(&lopsided)).outcome, outcome);
            assert_eq!(Conclusion::of_tune(State::Finished, &[&lopsided]).outcome, outcome);
        }
    }

    #[test]
    fn values_that_crash_are_not_verified_however_well_they_score() {
        let faults = Faults([PlayerFaults { crashes: 3, ..PlayerFaults::default() }, PlayerFaults::default()]);
        let crashing = |is_over| claim("N=40000", GAIN, Some((0.0, 10.0))).with_faults(faults, is_over);
        assert_eq!([false, true].map(|is_over| crashing(is_over).fails_by_faults), [false, true]);
        let conclusion = Conclusion::of_tune(State::Finished, &[&claim("N=5000", GAIN, None), &crashing(true)]);
        let sentence =
            "the tuned values fail through their faults at N=40000: 3 crashes with them, none with the start";
        assert_eq!(conclusion, Conclusion::new(Outcome::Loss, sentence));
    }

    #[test]
    fn nothing_is_concluded_before_the_end_or_from_repeated_games() {
        let gain = claim("N=100", GAIN, None);
        for state in [State::Verifying, State::Paused, State::Stopped] {
            assert_eq!(Conclusion::of_tune(state, &[&gain]).outcome, Outcome::Unknown);
            assert_eq!(Conclusion::of_match(state, Some(&gain)).outcome, Outcome::Unknown);
        }
        assert_eq!(Conclusion::of_match(State::Finished, Some(&gain)).outcome, Outcome::Gain);
        let passed = claim("N=100", GAIN, Some((0.0, 10.0)));
        let repeated = passed.clone().voided_by(Caveat::RepeatedGames);
        assert_eq!((passed.verdict(), repeated.verdict()), (Some(Verdict::H1), Some(Verdict::Undecided)));
        assert_eq!(Conclusion::of_match(State::Finished, Some(&repeated)).outcome, Outcome::Unclear);
    }
}
