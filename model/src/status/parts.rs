//! What each part of a range of commits is worth, and which of them are shown to gain or to lose.

use serde_json::{Map, Value, json};

use super::{Caveat, Claim, Conclusion, Outcome, State, Status};
use crate::PartInfo;

/// The chance that any part at all is named by mistake.
const FALSE_ALARMS: f64 = 0.05;

#[derive(Clone, Debug)]
pub struct PartResult<'a> {
    pub part: &'a PartInfo,
    /// `None` if it changes nothing, and so needs no games.
    pub claim: Option<&'a Claim>,
    pub outcome: Outcome,
}

impl Status {
    /// The oldest first. Empty unless the run measures parts.
    pub fn parts(&self) -> Vec<PartResult<'_>> {
        let mut measured = self.claims.iter().zip(outcomes(self.state, &self.claims));
        let result = |part| match Some(part).filter(|part: &&PartInfo| !part.is_idle).and_then(|_| measured.next()) {
            Some((claim, outcome)) => PartResult { part, claim: Some(claim), outcome },
            None => PartResult { part, claim: None, outcome: Outcome::Unclear },
        };
        self.tested.parts.iter().map(result).collect()
    }

    /// The keys of [`Status::to_json`] that only a run of parts has.
    pub(super) fn keys_of_parts(&self) -> Map<String, Value> {
        let parts = self.parts().iter().map(PartResult::to_json).collect();
        Map::from_iter([("parts".to_owned(), parts), ("games_played".to_owned(), self.games.into())])
    }

    pub(super) fn conclusion_of_parts(&self) -> Conclusion {
        let conclude = |outcome, sentence: String| Conclusion { outcome, sentence };
        let limit = self.limit();
        if self.state != State::Finished {
            return conclude(Outcome::Unknown, "the games are not complete, so no part is judged".to_owned());
        }
        if let Some(caveat) = self.claims.iter().find_map(bar_to_judging) {
            return conclude(Outcome::Unclear, format!("no part is judged: {caveat}"));
        }
        let parts = self.parts();
        let named = |outcome, verb: &str| {
            let shown = parts.iter().filter(|result| result.outcome == outcome);
            let names: Vec<&str> = shown.map(|result| result.part.name.as_str()).collect();
            (!names.is_empty()).then(|| format!("{verb} at {limit}: {}", names.join(", ")))
        };
        let (losses, gains) = (named(Outcome::Loss, "shown to lose"), named(Outcome::Gain, "shown to gain"));
        let outcome = match (&losses, &gains) {
            (Some(_), _) => Outcome::Loss,
            (None, Some(_)) => Outcome::Gain,
            (None, None) => return conclude(Outcome::Unclear, format!("no part is shown to gain or lose at {limit}")),
        };
        let is_any_open = parts.iter().any(|result| result.claim.is_some() && result.outcome == Outcome::Unclear);
        let others = is_any_open.then(|| "no other part can be told from 0".to_owned());
        conclude(outcome, [losses, gains, others].into_iter().flatten().collect::<Vec<_>>().join("; "))
    }
}

impl PartResult<'_> {
    fn to_json(&self) -> Value {
        let Self { part, claim, outcome } = self;
        json!({
            "name": part.name,
            "commits": part.commits,
            "subjects": part.subjects,
            "is_idle": part.is_idle,
            "elo": claim.map_or(0.0, |claim| claim.estimate.elo),
            "elo_error": claim.map_or(0.0, |claim| claim.estimate.elo_error),
            "strength": claim.map(|claim| claim.strength),
            "pentanomial": claim.map(|claim| claim.pentanomial),
            "caveat": claim.and_then(|claim| claim.caveat),
            "outcome": outcome,
        })
    }
}

fn bar_to_judging(claim: &Claim) -> Option<Caveat> {
    claim.caveat.filter(|caveat| matches!(caveat, Caveat::TooFewGames | Caveat::RepeatedGames | Caveat::Tainted))
}

/// By Holm's method: the clearest of n parts must pass at 1/n of the level, the next at 1/(n - 1), and so on.
fn outcomes(state: State, claims: &[Claim]) -> Vec<Outcome> {
    if state != State::Finished {
        return vec![Outcome::Unknown; claims.len()];
    }
    let chance = |place: usize| chance_if_worthless(&claims[place]);
    let mut clearest_first: Vec<usize> = (0..claims.len()).collect();
    clearest_first.sort_by(|&one, &other| chance(one).total_cmp(&chance(other)));

    let mut outcomes = vec![Outcome::Unclear; claims.len()];
    for (place, left) in clearest_first.into_iter().zip((1..=claims.len()).rev()) {
        if bar_to_judging(&claims[place]).is_some() || chance(place) > FALSE_ALARMS / left as f64 {
            break;
        }
        outcomes[place] = if claims[place].estimate.elo > 0.0 { Outcome::Gain } else { Outcome::Loss };
    }
    outcomes
}

/// Of a score so far from level. The spread is taken around a level score: around the mean, a few pairs that happen to
/// agree would look like strong evidence.
fn chance_if_worthless(claim: &Claim) -> f64 {
    let [lost, nearly_lost, _, nearly_won, won] = claim.pentanomial.0.map(|pairs| pairs as f64);
    let lead = 2.0 * (won - lost) + nearly_won - nearly_lost;
    let variance = 4.0 * (won + lost) + nearly_won + nearly_lost;
    libm::erfc(lead.abs() / (2.0 * variance.max(1.0)).sqrt())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::KindName;
    use crate::stats::Pentanomial;

    const LEVEL: [u64; 5] = [50, 200, 500, 200, 50];
    const LOSS: [u64; 5] = [90, 260, 500, 140, 10];
    const GAIN: [u64; 5] = [10, 140, 500, 260, 90];
    /// Its own 95% interval just leaves out 0.
    const SLIGHT_LOSS: [u64; 5] = [50, 232, 500, 168, 50];

    /// `None` is a part that changes nothing. They are named `p0`, `p1` and so on.
    fn status(state: State, parts: &[Option<[u64; 5]>]) -> Status {
        let claim = |counts: &[u64; 5]| Claim::new("N=100".to_owned(), Pentanomial(*counts), None);
        let mut status = Status::sample(KindName::Parts, state, parts.iter().flatten().map(claim).collect());
        let part = |(place, counts): (usize, &Option<_>)| PartInfo {
            name: format!("p{place}"),
            is_idle: counts.is_none(),
            ..PartInfo::default()
        };
        status.tested.parts = parts.iter().enumerate().map(part).collect();
        status
    }

    #[test]
    fn losses_and_gains_are_named_in_the_order_of_the_range_and_only_at_the_end() {
        let parts = [Some(GAIN), None, Some(LOSS), Some(LEVEL), Some(LOSS)];
        let finished = status(State::Finished, &parts);
        let sentence = "shown to lose at N=100: p2, p4; shown to gain at N=100: p0; no other part can be told from 0";
        assert_eq!(finished.conclusion(), Conclusion { outcome: Outcome::Loss, sentence: sentence.to_owned() });
        let json = finished.to_json();
        assert_eq!([&json["parts"][1]["elo"], &json["parts"][1]["elo_error"]], [0.0, 0.0]);
        assert!(json["parts"][2]["elo"].as_f64().unwrap() < -40.0 && json.get("elo").is_none(), "{json}");

        let stopped = status(State::Stopped, &parts);
        assert_eq!((stopped.conclusion().outcome, stopped.parts()[0].outcome), (Outcome::Unknown, Outcome::Unknown));
    }

    #[test]
    fn what_would_be_a_loss_alone_is_no_surprise_among_sixteen() {
        let outcome_among = |count| {
            let mut parts = vec![Some(LEVEL); count];
            parts[0] = Some(SLIGHT_LOSS);
            status(State::Finished, &parts).conclusion().outcome
        };
        assert_eq!([1, 16].map(outcome_among), [Outcome::Loss, Outcome::Unclear]);
    }

    /// Every result of 12 pairs, each with its exact chance.
    #[test]
    fn a_worthless_part_passes_the_level_for_sixteen_no_more_often_than_it_should() {
        const PAIRS: u64 = 12;
        const CHANCES: [f64; 5] = [0.1, 0.2, 0.4, 0.2, 0.1];
        let factorial = |count: u64| (1..=count).product::<u64>() as f64;
        let mut false_alarms = 0.0;
        for code in 0..(PAIRS + 1).pow(5) {
            let counts = [0, 1, 2, 3, 4].map(|digit| code / (PAIRS + 1).pow(digit) % (PAIRS + 1));
            let claim = || Claim::new(String::new(), Pentanomial(counts), None);
            if counts.iter().sum::<u64>() == PAIRS && chance_if_worthless(&claim()) <= FALSE_ALARMS / 16.0 {
                let shares =
                    counts.iter().zip(CHANCES).map(|(&count, chance)| chance.powi(count as i32) / factorial(count));
                false_alarms += factorial(PAIRS) * shares.product::<f64>();
            }
        }
        assert!(0.0 < false_alarms && false_alarms <= FALSE_ALARMS / 16.0, "{false_alarms}");
    }

    #[test]
    fn too_few_games_and_those_of_a_quarantined_worker_judge_nothing() {
        let mut tainted = status(State::Finished, &[Some(LOSS)]);
        tainted.claims[0] = tainted.claims[0].clone().tainted();
        for status in [tainted, status(State::Finished, &[Some([4, 0, 0, 0, 0])])] {
            assert!(status.conclusion().sentence.starts_with("no part is judged"));
            assert_eq!(status.parts()[0].outcome, Outcome::Unclear);
        }
    }
}
