//! Names every setting that was given and has no effect on the run.
//!
//! The patterns here list every field, so a new setting does not compile until it says when it applies.

use super::{Draft, EngineDraft, EngineKind, OptimiserName, PlaySettings};

impl Draft {
    /// `is_timed` says whether the run plays any game by a clock or a time for each move.
    pub(crate) fn unused_settings(&self, is_timed: bool) -> Vec<String> {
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

        let mut unused = Unused::default();
        if !self.is_tune() {
            let of_a_tune = [
                ("optimiser", optimiser.is_some()),
                ("optimiser_revision", optimiser_revision.is_some()),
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
            unused.add(&of_a_tune, "a run with an opponent is a match, which tunes nothing");
        } else {
            if *optimiser != Some(OptimiserName::Classic) {
                let switches = [("opposition", opposition.is_some()), ("history", history.is_some())];
                unused.add(&switches, "only the optimiser `classic` has this switch");
            }
            let is_ladder = target.is_some() && optimiser.is_none_or(|name| name == OptimiserName::Guided);
            let of_one_limit = [("optimiser_revision", is_ladder && *optimiser_revision == Some(1))];
            unused.add(&of_one_limit, "the first revision could not tune `for` a limit");
            unused.add(&[("sprt", sprt.is_some() && *verify == Some(0))], "there is no verification to end");
        }
        if sprt.is_none() {
            unused.add(
                &[("model", model.is_some()), ("alpha", alpha.is_some()), ("beta", beta.is_some())],
                "there is no SPRT",
            );
        }
        unused.add(
            &[("book_part", book_part.is_some() && self.book.is_none() && self.stage.is_none())],
            "there is no book",
        );
        let is_overridden = limit.is_given() && self.players().all(|player| player.limit.is_given());
        unused.add(&[("the run's limit", is_overridden)], "every player has its own");
        if !is_timed {
            let of_clocks = [("time_margin_ms", time_margin_ms.is_some()), ("reference_nps", reference_nps.is_some())];
            unused.add(&of_clocks, "no game is timed");
        }
        for player in self.players() {
            unused.add_of_player(player, is_timed);
        }
        unused.0
    }
}

#[derive(Default)]
struct Unused(Vec<String>);

impl Unused {
    /// Each setting comes with whether it was given.
    fn add(&mut self, settings: &[(&str, bool)], why: &str) {
        let given: Vec<&str> = settings.iter().filter(|(_, is_given)| *is_given).map(|(name, _)| *name).collect();
        let warning = format!("ignoring {}: {why}", given.join(", "));
        if !given.is_empty() && !self.0.contains(&warning) {
            self.0.push(warning);
        }
    }

    fn add_of_player(&mut self, player: &EngineDraft, is_timed: bool) {
        let EngineDraft {
            // These always apply, or are refused.
            name: _,
            evaluator: _,
            network: _,
            limit: _,
            settings: _,
            written_options: _,
            subject: _,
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
            self.add(&of_a_process, "the built-in engine runs inside the worker");
        } else if !is_timed {
            self.add(&[("nps", nps.is_some())], "no game is timed");
        }
        if !matches!(kind, EngineKind::Git { .. }) {
            self.add(&[("make", !make.is_empty())], "only a git=URL player is built");
        }
    }
}
