//! A run's JSON as it is today: the first release's types, with the later keys beside their own.

use serde::{Deserialize, Serialize};

use super::{
    Background, Claim, Conclusion, Faults, KindName, Outcome, Progress, RunStatus, State, Verdict, Verification,
};

/// One run of a list.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Summary {
    #[serde(flatten)]
    pub progress: Progress,
    #[serde(flatten)]
    pub findings: Findings,
    #[serde(flatten)]
    pub background: Background,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SummaryList {
    /// The newest first.
    pub runs: Vec<Summary>,
    /// How many older runs are left out.
    #[serde(default)]
    pub unlisted: u64,
}

/// All about one run.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    #[serde(flatten)]
    pub status: RunStatus,
    #[serde(flatten)]
    pub findings: Findings,
    #[serde(flatten)]
    pub background: Background,
    /// The stages of its test, or the matches of its gauntlet, in order and with itself among them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub family: Vec<Summary>,
    /// In a tune: the games after which it had `values`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub values_after_games: Option<u64>,
    /// In a tune for a target limit: where its games were played, the target first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rungs: Vec<RungStatus>,
    /// In such a tune: the parameters whose best value clearly depends on the limit.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub drifts: Vec<Drift>,
}

/// What a run has shown so far. A coordinator of the first release sends none of it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Findings {
    /// The run's own limit, at which its Elo, its `verification` and its progress matches were measured.
    pub limit: String,
    /// Why the Elo figures at that limit must not be taken as they stand.
    pub caveat: Option<String>,
    /// The wins, draws and losses at that limit.
    pub wdl: Option<[u64; 3]>,
    /// The faults in those games.
    pub fault_kinds: Faults,
    /// Whether the first player fails through them.
    pub fails_by_faults: bool,
    /// A tune's verifications that have begun, in the order in which they are played.
    pub verifications: Vec<Claim>,
    #[serde(flatten)]
    pub conclusion: Option<Conclusion>,
    /// Why none of an active run's games is being played.
    pub waiting: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RungStatus {
    pub limit: String,
    /// Tuning games played at it.
    pub games: u64,
    /// Its share of the tuning games' nominal cost, from 0 to 1.
    pub cost_share: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Drift {
    pub name: String,
    /// How far the best value rises when the limit is doubled.
    pub per_doubling: f64,
}

impl Summary {
    /// Fills in the results of `progress` from `claims`: one for a match, and one for each of a tune's verifications.
    pub fn new(
        mut progress: Progress,
        mut claims: Vec<Claim>,
        waiting: Option<String>,
        background: Background,
    ) -> Self {
        let mut findings = Findings { waiting, ..Findings::default() };
        let Some(own) = claims.first().cloned() else { return Self { progress, findings, background } };
        findings.limit.clone_from(&own.limit);
        findings.wdl = own.wdl;
        findings.fault_kinds = own.fault_kinds;
        findings.fails_by_faults = own.fails_by_faults;
        findings.conclusion = Some(match progress.kind_name() {
            KindName::Tune => {
                if own.games > 0 {
                    findings.caveat = own.caveat;
                    progress.verification = Some(Verification { games: own.games, rating: own.rating });
                }
                claims.retain(|claim| claim.games > 0);
                findings.verifications = claims;
                Conclusion::of_tune(progress.state, &findings.verifications)
            }
            KindName::Match => {
                findings.caveat.clone_from(&own.caveat);
                progress.rating = Some(own.rating.clone());
                Conclusion::of_match(progress.state, &own)
            }
            KindName::Data | KindName::Unknown => {
                progress.rating = Some(own.rating);
                Conclusion::of_self_play()
            }
        });
        Self { progress, findings, background }
    }

    /// The name of its stage, or else its own.
    pub fn title(&self) -> &str {
        self.background.tested.stage.as_deref().unwrap_or(&self.progress.name)
    }

    /// `None` without an SPRT.
    pub fn verdict(&self) -> Option<Verdict> {
        self.progress.result()?.verdict()
    }

    /// That of its SPRT, or else what its conclusion amounts to.
    pub fn verdict_of_match(&self) -> Verdict {
        self.verdict().unwrap_or(match self.findings.conclusion.as_ref().map(|conclusion| conclusion.outcome) {
            Some(Outcome::Gain) => Verdict::H1,
            Some(Outcome::Loss) => Verdict::H0,
            _ => Verdict::Undecided,
        })
    }

    /// Whether a test may go on to its next stage. A stage without an SPRT passes unless it shows a loss.
    pub fn has_passed(&self) -> bool {
        let least = if self.verdict().is_some() { Verdict::H1 } else { Verdict::Undecided };
        self.progress.state == State::Finished && self.verdict_of_match() >= least
    }
}

impl SummaryList {
    pub fn new(runs: Vec<Summary>, unlisted: u64) -> Self {
        Self { runs, unlisted }
    }
}

impl Report {
    pub fn new(status: RunStatus, findings: Findings, background: Background) -> Self {
        let (family, rungs, drifts) = Default::default();
        Self { status, findings, background, family, values_after_games: None, rungs, drifts }
    }

    pub fn summary(&self) -> Summary {
        let progress = self.status.progress.clone();
        Summary { progress, findings: self.findings.clone(), background: self.background.clone() }
    }
}

impl RungStatus {
    pub fn new(limit: String, games: u64, cost_share: f64) -> Self {
        Self { limit, games, cost_share }
    }
}

impl Drift {
    pub fn new(name: String, per_doubling: f64) -> Self {
        Self { name, per_doubling }
    }
}
