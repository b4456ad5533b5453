//! Finds every setting that was given and has no effect on the run.
//!
//! One is refused if the run would be another than was asked for. The others are only named: a file that serves several
//! runs may hold them, or what they ask for is so anyway.
//!
//! The patterns here list every field, so a new setting does not compile until it says when it applies.

use super::{Draft, EngineDraft, EngineKind, OptimiserName, PlaySettings};
use crate::SpecError;

#[derive(Clone, Copy, PartialEq)]
enum Outcome {
    Refused,
    Named,
}

impl Draft {
    pub(crate) fn refuse_unused_settings(&self) -> Result<(), SpecError> {
        // No refusal depends on the clocks, so this can come before any engine is built.
        match self.unused(true).with(Outcome::Refused).next() {
            Some(Finding { settings, why, .. }) => {
                Err(SpecError::new(format!("{settings} would have no effect: {why}; remove what is not meant")))
            }
            None => Ok(()),
        }
    }

    /// The warnings. `is_timed` says whether the run plays any game by a clock or a time for each move.
    pub(crate) fn unused_settings(&self, is_timed: bool) -> Vec<String> {
        let named = self.unused(is_timed).with(Outcome::Named);
        named.map(|Finding { settings, why, .. }| format!("ignoring {settings}: {why}")).collect()
    }

    fn unused(&self, is_timed: bool) -> Unused {
        let Self {
            // These always apply, or are refused.
            name: _,
            seed: _,
            priority: _,
            games: _,
            book: _,
            engine: _,
            opponent: _,
            adjudication: _,
            skip_preflight: _,
            is_self_play: _,
            data_format: _,
            genfens: _,
            stage: _,
            spec_file: _,
            warnings: _,
            preset: _,
            parameters: _,
            // These have been moved into `play`.
            time_margin_ms: _,
            reference_nps: _,
            keep_all_games: _,
            limit,
            sprt,
            model,
            alpha,
            beta,
            book_part,
            optimiser,
            optimiser_revision,
            opposition,
            history,
            verify,
            window,
            from,
            progress_matches,
            target,
            hours,
            verify_at,
            play: PlaySettings { time_margin_ms, reference_nps, keep_all_games: _, cpu_features: _ },
        } = self;

        // Options may override a file in a way that leaves some of its settings idle.
        let is_all_typed = self.spec_file.is_none() && self.stage.is_none();
        let if_typed = if is_all_typed { Outcome::Refused } else { Outcome::Named };
        let mut unused = Unused::default();
        if !self.is_tune() {
            let of_a_tune = [
                ("optimiser", optimiser.is_some()),
                ("opposition", opposition.is_some()),
                ("history", history.is_some()),
                ("verify", verify.is_some()),
                ("verify_at", !verify_at.is_empty()),
                ("window", window.is_some()),
                ("from", from.is_some()),
                ("progress_matches", progress_matches.is_some()),
                ("for", target.is_some()),
                ("hours", hours.is_some()),
            ];
            let why = "a run with an opponent is a match, which tunes nothing";
            unused.add(Outcome::Refused, &of_a_tune, why);
            // The environment may set it for all runs.
            unused.add(Outcome::Named, &[("optimiser_revision", optimiser_revision.is_some())], why);
        } else {
            if *optimiser != Some(OptimiserName::Classic) {
                let switches = [("opposition", opposition.is_some()), ("history", history.is_some())];
                let outcome = if optimiser.is_none() { Outcome::Refused } else { if_typed };
                unused.add(outcome, &switches, "only the optimiser `classic` has this switch");
            }
            let is_ladder = target.is_some() && optimiser.is_none_or(|name| name == OptimiserName::Guided);
            let of_one_limit = [("optimiser_revision", is_ladder && *optimiser_revision == Some(1))];
            unused.add(Outcome::Named, &of_one_limit, "the first revision could not tune `for` a limit");
            let of_a_verification = [("sprt", sprt.is_some() && *verify == Some(0))];
            unused.add(if_typed, &of_a_verification, "there is no verification to end");
        }
        if sprt.is_none() {
            let of_an_sprt = [("model", model.is_some()), ("alpha", alpha.is_some()), ("beta", beta.is_some())];
            // A test's options go to all its stages, of which another may have an SPRT.
            let outcome = if self.stage.is_none() { Outcome::Refused } else { Outcome::Named };
            unused.add(outcome, &of_an_sprt, "there is no SPRT");
        }
        let of_a_book = [("book_part", book_part.is_some() && self.book.is_none() && self.stage.is_none())];
        unused.add(Outcome::Refused, &of_a_book, "there is no book");
        let is_overridden = limit.is_given() && self.players().all(|player| player.limit.is_given());
        unused.add(Outcome::Refused, &[("the run's limit", is_overridden)], "every player has its own");
        // A project says how its clocks work once, for all its runs with or without them.
        let is_of_project = self.engine.subject.is_some();
        if !is_timed && !is_of_project {
            let of_clocks = [("time_margin_ms", time_margin_ms.is_some()), ("reference_nps", reference_nps.is_some())];
            unused.add(Outcome::Named, &of_clocks, "no game is timed");
        }
        for player in self.players() {
            unused.add_of_player(if_typed, player);
        }
        unused
    }
}

#[derive(PartialEq)]
struct Finding {
    outcome: Outcome,
    settings: String,
    why: &'static str,
}

#[derive(Default)]
struct Unused(Vec<Finding>);

impl Unused {
    fn with(self, outcome: Outcome) -> impl Iterator<Item = Finding> {
        self.0.into_iter().filter(move |finding| finding.outcome == outcome)
    }

    /// Each setting comes with whether it was given.
    fn add(&mut self, outcome: Outcome, settings: &[(&str, bool)], why: &'static str) {
        let given: Vec<&str> = settings.iter().filter(|(_, is_given)| *is_given).map(|(name, _)| *name).collect();
        let finding = Finding { outcome, settings: given.join(", "), why };
        if !given.is_empty() && !self.0.contains(&finding) {
            self.0.push(finding);
        }
    }

    fn add_of_player(&mut self, outcome: Outcome, player: &EngineDraft) {
        let EngineDraft {
            // These always apply, or are refused.
            name: _,
            evaluator: _,
            network: _,
            limit: _,
            settings: _,
            written_options: _,
            subject: _,
            committed_network: _,
            warnings: _,
            kind,
            restart,
            args,
            dir,
            make,
            nps,
        } = player;
        if !kind.is_uci() {
            let of_a_process =
                [("restart", *restart), ("args", !args.is_empty()), ("dir", dir.is_some()), ("nps", nps.is_some())];
            self.add(outcome, &of_a_process, "the built-in engine runs inside the worker");
        }
        if !matches!(kind, EngineKind::Git { .. }) {
            self.add(outcome, &[("make", !make.is_empty())], "only a git=URL player is built");
        }
    }
}
