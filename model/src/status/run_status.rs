//! All that is known of one run at one moment.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{
    Claim, Conclusion, Detail, FEWEST_PAIRS, Faults, Outcome, ParameterStatus, Sharing, State, Tested, Waiting,
};
use crate::KindName;
use crate::stats::{Sprt, Verdict, expected_pairs_left};

/// Serde carries it from a coordinator to a command. Scripts and pages get [`Status::to_json`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Status {
    pub run: u64,
    pub name: String,
    pub state: State,
    pub kind: KindName,
    /// Only a tune has one.
    pub optimiser: Option<String>,
    pub priority: i32,
    pub generation: u64,
    /// A tune's tuning games, or all of a match's.
    pub games: u64,
    pub games_total: u64,
    pub games_per_second: f64,
    /// Seconds left, verification included.
    pub eta: Option<f64>,
    /// The time for which workers have played it.
    pub seconds: f64,
    /// Games that each side lost through a crash, hang, flood, illegal move or its clock.
    pub faults: [u64; 2],
    /// Why the run is paused, failed, waiting or slow.
    pub message: Option<String>,
    pub waiting: Option<Waiting>,
    /// One for each of a tune's verifications, begun or not, one for each of its parts, or else one for the whole run.
    /// The first is at the run's own limit.
    pub claims: Vec<Claim>,
    /// The user of the token that submitted it.
    pub owner: Option<String>,
    pub note: Option<String>,
    /// In UTC, as `2026-01-31T12:00:00Z`.
    pub created_at: String,
    /// When it finished, failed or was stopped.
    pub finished_at: Option<String>,
    #[serde(flatten)]
    pub tested: Tested,
    /// The run of a test's next stage, once that is queued.
    pub next_stage: Option<u64>,
    /// How many stages are still to be queued if this one passes.
    pub stages_left: u64,
    /// The verdict of all stages together, if the run is a stage of a test.
    pub test_verdict: Option<Verdict>,
    /// The quarantined workers whose pairs it has dropped, to play them again.
    pub replayed_for: Vec<String>,
    #[serde(flatten)]
    pub sharing: Sharing,
    /// Lists and polls leave it out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub detail: Option<Detail>,
}

impl Status {
    /// The name of its stage, or else its own.
    pub fn title(&self) -> &str {
        self.tested.stage.as_deref().unwrap_or(&self.name)
    }

    /// The run's own limit, at which its result and its progress matches were measured.
    pub fn limit(&self) -> &str {
        self.claims.first().map_or("", |claim| &claim.limit)
    }

    /// What the fresh games at its own limit show: those of a match, or of a tune's verification once that has begun.
    pub fn result(&self) -> Option<&Claim> {
        match self.kind {
            KindName::Match => self.claims.first(),
            KindName::Tune => self.claims.first().filter(|claim| claim.games > 0),
            KindName::SelfPlay | KindName::Parts => None,
        }
    }

    /// A tune's verifications against its start that have begun, in the order in which they are played.
    pub fn verifications(&self) -> Vec<&Claim> {
        match self.kind {
            KindName::Tune => self.claims.iter().filter(|claim| claim.games > 0 && !claim.against_defaults).collect(),
            KindName::Match | KindName::SelfPlay | KindName::Parts => Vec::new(),
        }
    }

    /// A tune's last verification, if it did not start from its engine's defaults, once that has begun.
    pub fn against_defaults(&self) -> Option<&Claim> {
        self.claims.iter().find(|claim| claim.games > 0 && claim.against_defaults)
    }

    /// The faults in the games of its result.
    pub fn fault_kinds(&self) -> Faults {
        self.result().map(|claim| claim.fault_kinds).unwrap_or_default()
    }

    pub fn fails_by_faults(&self) -> bool {
        self.result().is_some_and(|claim| claim.fails_by_faults)
    }

    pub fn conclusion(&self) -> Conclusion {
        match self.kind {
            KindName::Tune => {
                Conclusion::of_tune(self.state, &self.verifications()).against_defaults(self.against_defaults())
            }
            KindName::Match => Conclusion::of_match(self.state, self.result()),
            KindName::SelfPlay => Conclusion::of_self_play(),
            KindName::Parts => self.conclusion_of_parts(),
        }
    }

    /// `None` without an SPRT.
    pub fn verdict(&self) -> Option<Verdict> {
        self.result()?.verdict()
    }

    /// That of its SPRT, or else what its conclusion amounts to.
    pub fn verdict_of_match(&self) -> Verdict {
        self.verdict().unwrap_or_else(|| match self.conclusion().outcome {
            Outcome::Gain => Verdict::H1,
            Outcome::Loss => Verdict::H0,
            Outcome::Unclear | Outcome::Unknown => Verdict::Undecided,
        })
    }

    /// Whether a test may go on to its next stage. A stage without an SPRT passes unless it shows a loss.
    pub fn has_passed(&self) -> bool {
        let least = if self.verdict().is_some() { Verdict::H1 } else { Verdict::Undecided };
        self.state == State::Finished && self.verdict_of_match() >= least
    }

    /// The stage that its test has gone on to. A command for this run is meant for that one.
    pub fn succeeded_by(&self) -> Option<u64> {
        self.next_stage.filter(|_| self.has_passed())
    }

    /// The seconds that it will probably take yet. An SPRT mostly ends long before its budget of games does.
    pub fn expected_eta(&self) -> Option<f64> {
        let until_verdict = self.result().filter(|_| self.kind == KindName::Match).and_then(expected_games_left);
        let until_verdict = until_verdict.map_or(f64::INFINITY, |games| games / self.games_per_second);
        self.eta.map(|until_budget| until_budget.min(until_verdict))
    }

    /// Empty without the detail.
    pub fn parameters(&self) -> &[ParameterStatus] {
        self.detail.as_ref().map_or(&[], |detail| &detail.parameters)
    }

    /// A tune's values by name. Empty without the detail.
    pub fn values(&self) -> Map<String, Value> {
        self.parameters().iter().map(|parameter| (parameter.name.clone(), parameter.shown(parameter.value))).collect()
    }

    /// See [`Detail::family`]. Empty without the detail.
    pub fn family(&self) -> &[Status] {
        self.detail.as_ref().map_or(&[], |detail| &detail.family)
    }
}

/// `None` without an SPRT, or before its ratio has a drift worth reading.
fn expected_games_left(claim: &Claim) -> Option<f64> {
    let shown = claim.sprt.as_ref().filter(|_| claim.pairs() >= FEWEST_PAIRS)?;
    let sprt = Sprt::new(shown.elo0, shown.elo1, shown.model).ok()?;
    Some(2.0 * expected_pairs_left(&sprt, shown.llr_bounds, &claim.pentanomial))
}

#[cfg(test)]
impl Status {
    /// A run named `stc` that has played 20 games.
    pub(super) fn sample(kind: KindName, state: State, claims: Vec<Claim>) -> Self {
        let json = serde_json::json!({
            "run": 1, "name": "stc", "state": state, "kind": kind, "priority": 0, "generation": 0,
            "games": 20, "games_total": 20, "games_per_second": 1, "seconds": 20, "faults": [0, 0],
            "claims": claims, "created_at": "2026-01-31T12:00:00Z", "stages_left": 0, "replayed_for": [],
        });
        serde_json::from_value(json).unwrap()
    }
}
