//! A test of a branch: its stages, and the one verdict that they give together.

use super::{State, Status};
use crate::stats::Verdict;

/// The stages that have been queued, in their order. There is at least one.
#[derive(Clone, Debug)]
pub struct Test {
    stages: Vec<Status>,
}

impl Test {
    /// `None` without a stage. A match on its own is a test of one stage.
    pub fn new(stages: Vec<Status>) -> Option<Self> {
        (!stages.is_empty()).then_some(Self { stages })
    }

    /// `None` unless these runs were submitted as the stages of a test.
    pub fn of(family: &[Status]) -> Option<Self> {
        family.first()?.test_verdict.and_then(|_| Self::new(family.to_vec()))
    }

    pub fn stages(&self) -> &[Status] {
        &self.stages
    }

    pub fn last_stage(&self) -> &Status {
        &self.stages[self.stages.len() - 1]
    }

    /// The first stage that has not passed. No stage after it may play.
    pub fn current_stage(&self) -> Option<&Status> {
        self.stages.iter().find(|stage| !stage.has_passed())
    }

    /// Whether all stages so far have passed, and another is to be queued.
    pub fn needs_next_stage(&self) -> bool {
        self.current_stage().is_none() && self.last_stage().stages_left > 0
    }

    /// The stage that has yet to end, unless the test has failed whatever that shows.
    pub fn unended_stage(&self) -> Option<&Status> {
        let has_ended = |stage: &Status| matches!(stage.state, State::Finished | State::Stopped);
        self.current_stage().filter(|stage| !has_ended(stage) && self.failed_stage().is_none())
    }

    pub fn verdict(&self) -> Verdict {
        if self.failed_stage().is_some() {
            Verdict::H0
        } else if self.current_stage().is_some() || self.needs_next_stage() {
            Verdict::Undecided
        } else {
            self.last_stage().verdict_of_match()
        }
    }

    /// The verdict in words, with every fault.
    pub fn sentence(&self) -> String {
        let verdict = match (self.verdict(), self.failed_stage()) {
            (_, Some(stage)) if stage.fails_by_faults() => "the test has failed through its faults",
            (Verdict::H0, _) => "the test has failed",
            (Verdict::H1, _) => "the test has passed",
            (Verdict::Undecided, _) => "the test is undecided",
        };
        let faulty_stages = self.stages.iter().filter(|stage| !stage.fault_kinds().is_empty());
        let faults = faulty_stages.map(|stage| format!("; in stage {}, {}", stage.title(), stage.fault_kinds()));
        std::iter::once(verdict.to_owned()).chain(faults).collect()
    }

    fn failed_stage(&self) -> Option<&Status> {
        self.stages.iter().find(|stage| stage.verdict_of_match() == Verdict::H0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::KindName;
    use crate::stats::{Model, Pentanomial, Sprt};
    use crate::status::{Claim, Faults, PlayerFaults};

    const GAIN: [u64; 5] = [5, 20, 50, 80, 45];
    const LOSS: [u64; 5] = [45, 80, 50, 20, 5];
    const LEVEL: [u64; 5] = [5, 20, 50, 20, 5];

    fn claim(counts: [u64; 5], has_sprt: bool) -> Claim {
        let sprt = has_sprt.then(|| Sprt::new(0.0, 10.0, Model::Normalised).unwrap());
        Claim::new("N=100".to_owned(), Pentanomial(counts), sprt)
    }

    fn stage(state: State, claim: Claim) -> Status {
        Status { test_verdict: Some(Verdict::Undecided), ..Status::sample(KindName::Match, state, vec![claim]) }
    }

    fn crashing(crashes: u64) -> Claim {
        let faults = Faults([PlayerFaults { crashes, ..PlayerFaults::default() }, PlayerFaults::default()]);
        claim(GAIN, true).with_faults(faults, true)
    }

    #[test]
    fn a_test_passes_only_if_every_stage_does_and_fails_if_any_does() {
        // Each has the verdict that it brings about beside stages that pass.
        let kinds = [
            (stage(State::Finished, claim(GAIN, true)), Verdict::H1),
            (stage(State::Finished, claim(GAIN, false)), Verdict::H1),
            (stage(State::Finished, crashing(1)), Verdict::H1),
            (stage(State::Finished, claim(LOSS, true)), Verdict::H0),
            (stage(State::Finished, claim(LOSS, false)), Verdict::H0),
            (stage(State::Finished, crashing(2)), Verdict::H0),
            (stage(State::Finished, claim(LEVEL, true)), Verdict::Undecided),
            (stage(State::Running, claim(GAIN, false)), Verdict::Undecided),
            (stage(State::Queued, claim(GAIN, true).tainted()), Verdict::Undecided),
            (stage(State::Stopped, claim(LOSS, true).tainted()), Verdict::Undecided),
        ];
        for code in 0..kinds.len().pow(3) {
            let chosen = [0, 1, 2].map(|place| kinds[code / kinds.len().pow(place) % kinds.len()].clone());
            let (mut stages, verdicts): (Vec<Status>, Vec<Verdict>) = chosen.into_iter().unzip();
            let worst = verdicts.into_iter().min().unwrap();
            assert_eq!(Test::of(&stages).unwrap().verdict(), worst, "{code}");

            stages[2].stages_left = 1;
            let unfinished = Test::of(&stages).unwrap();
            assert_eq!(unfinished.verdict(), worst.min(Verdict::Undecided), "{code}");
            assert_eq!(unfinished.needs_next_stage(), worst == Verdict::H1, "{code}");
        }
    }

    #[test]
    fn the_verdict_names_every_fault() {
        let sentence = |crashes| Test::of(&[stage(State::Finished, crashing(crashes))]).unwrap().sentence();
        assert_eq!(sentence(0), "the test has passed");
        assert_eq!(sentence(1), "the test has passed; in stage stc, 1 crash by the first player, none by the second");
        assert!(sentence(5).starts_with("the test has failed through its faults; in stage stc, 5 crashes by"));
    }
}
