//! Finds every setting that was given and has no effect on the run.
//!
//! One is refused if the run would be another than was asked for. The others are only named: a file that serves several
//! runs may hold them, or what they ask for is so anyway.
//!
//! The patterns here list every field, so a new setting does not compile until it says when it applies.

use super::{Draft, EngineDraft, EngineKind, KindDraft, OptimiserName, PlaySettings, SprtDraft, TuneDraft};
use crate::SpecError;
use crate::error::ensure;

#[derive(Clone, Copy, PartialEq)]
enum Response {
    Refuse,
    Name,
}

pub(crate) fn refuse(draft: &Draft) -> Result<(), SpecError> {
    // No refusal depends on the clocks, so this can come before any engine is built.
    Unused::of(draft, true).refuse()
}

/// `is_timed` says whether the run plays any game by a clock or a time for each move.
pub(crate) fn warnings(draft: &Draft, is_timed: bool) -> Vec<String> {
    let named = Unused::of(draft, is_timed).with(Response::Name);
    named.map(|Finding { settings, why, .. }| format!("ignoring {settings}: {why}")).collect()
}

pub(super) fn refuse_in_a_match(tune: &TuneDraft) -> Result<(), SpecError> {
    let TuneDraft {
        preset: _,
        parameters: _,
        optimiser,
        opposition,
        history,
        verify,
        verify_at,
        window,
        from,
        memory,
        progress_matches,
        target,
        hours,
    } = tune;
    let of_a_tune = [
        ("optimiser", optimiser.is_some()),
        ("opposition", opposition.is_some()),
        ("history", history.is_some()),
        ("verify", verify.is_some()),
        ("verify_at", !verify_at.is_empty()),
        ("window", window.is_some()),
        ("from", from.is_some()),
        ("memory", memory.is_some()),
        ("progress_matches", progress_matches.is_some()),
        ("for", target.is_some()),
        ("hours", hours.is_some()),
    ];
    let mut unused = Unused::default();
    unused.add(Response::Refuse, &of_a_tune, "a run with an opponent is a match, which tunes nothing");
    unused.refuse()?;
    ensure(!tune.names_parameters(), "a match tunes nothing; remove the parameters or the opponent")
}

#[derive(PartialEq)]
struct Finding {
    response: Response,
    settings: String,
    why: &'static str,
}

#[derive(Default)]
struct Unused(Vec<Finding>);

impl Unused {
    fn of(draft: &Draft, is_timed: bool) -> Self {
        let Draft {
            // These always apply, or are refused.
            name: _,
            seed: _,
            priority: _,
            games: _,
            engine: _,
            adjudication: _,
            skip_preflight: _,
            book,
            limit,
            sprt: SprtDraft { bounds, model, alpha, beta },
            play: PlaySettings { time_margin_ms, reference_nps, keep_all_games: _, cpu_features: _ },
            kind,
            sources,
        } = draft;
        let (is_stage, is_stored) = (sources.stage.is_some(), sources.stored.is_some());

        // Options may override a file in a way that leaves some of its settings idle.
        let is_all_typed = sources.spec_file.is_none() && !is_stage;
        let if_typed = if is_all_typed { Response::Refuse } else { Response::Name };
        let mut unused = Self::default();
        match kind {
            KindDraft::Tune(tune) => unused.add_of_tune(if_typed, tune, bounds.is_some()),
            KindDraft::SelfPlay(_) => {
                unused.add(Response::Refuse, &[("sprt", bounds.is_some())], "self-play makes no claim");
            }
            KindDraft::Match { .. } | KindDraft::StoredTune(_) => {}
        }
        let is_of_parts = sources.range.is_some();
        unused.add(Response::Refuse, &[("sprt", is_of_parts && bounds.is_some())], "parts get a fixed number of games");
        if bounds.is_none() {
            let of_an_sprt = [("model", model.is_some()), ("alpha", alpha.is_some()), ("beta", beta.is_some())];
            // A test's options go to all its stages, of which another may have an SPRT.
            if is_stage {
                unused.add(Response::Name, &of_an_sprt, "there is no SPRT");
            } else {
                unused.add(Response::Refuse, &of_an_sprt, "there is no SPRT unless you add --sprt");
            }
        }
        let lacks_book = book.is_none() && !is_stage && !is_stored;
        unused.add(Response::Refuse, &[("book_part", sources.book_part.is_some() && lacks_book)], "there is no book");
        let is_overridden = limit.is_some() && !is_stored && draft.players().all(|player| player.limit.is_some());
        unused.add(Response::Refuse, &[("the run's limit", is_overridden)], "every player has its own");
        // A project says how its clocks work once, for all its runs with or without them.
        let is_of_project = draft.engine.subject.is_some();
        if !is_timed && !is_of_project && !is_stored {
            let of_clocks = [("time_margin_ms", time_margin_ms.is_some()), ("reference_nps", reference_nps.is_some())];
            unused.add(Response::Name, &of_clocks, "no game is timed");
        }
        for player in draft.players() {
            unused.add_of_player(if_typed, player);
        }
        unused
    }

    fn refuse(self) -> Result<(), SpecError> {
        match self.with(Response::Refuse).next() {
            Some(Finding { settings, why, .. }) => {
                Err(SpecError::new(format!("{settings} would have no effect: {why}; remove what is not meant")))
            }
            None => Ok(()),
        }
    }

    fn with(self, response: Response) -> impl Iterator<Item = Finding> {
        self.0.into_iter().filter(move |finding| finding.response == response)
    }

    /// Each setting comes with whether it was given.
    fn add(&mut self, response: Response, settings: &[(&str, bool)], why: &'static str) {
        let given: Vec<&str> = settings.iter().filter(|(_, is_given)| *is_given).map(|(name, _)| *name).collect();
        let finding = Finding { response, settings: given.join(", "), why };
        if !given.is_empty() && !self.0.contains(&finding) {
            self.0.push(finding);
        }
    }

    fn add_of_tune(&mut self, if_typed: Response, tune: &TuneDraft, has_sprt: bool) {
        if tune.optimiser != Some(OptimiserName::Classic) {
            let switches = [("opposition", tune.opposition.is_some()), ("history", tune.history.is_some())];
            let response = if tune.optimiser.is_none() { Response::Refuse } else { if_typed };
            self.add(response, &switches, "only the optimiser `classic` has this switch");
        }
        let memory = [("memory", tune.memory.as_ref().is_some_and(|memory| !memory.is_nothing()))];
        if tune.optimiser.is_some_and(|optimiser| optimiser != OptimiserName::Guided) {
            self.add(if_typed, &memory, "only the optimiser `guided` draws on earlier tunes");
        } else if tune.from.is_some() {
            self.add(if_typed, &memory, "a tune that starts from another draws on that one alone");
        }
        self.add(if_typed, &[("sprt", has_sprt && tune.verify == Some(0))], "there is no verification to end");
    }

    fn add_of_player(&mut self, response: Response, player: &EngineDraft) {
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
            replaces_network: _,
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
            self.add(response, &of_a_process, "the built-in engine runs inside the worker");
        }
        if !matches!(kind, EngineKind::Git { .. }) {
            self.add(response, &[("make", !make.is_empty())], "only a git=URL player is built");
        }
    }
}
