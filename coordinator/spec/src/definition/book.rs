//! How far a book goes. Without a clock, an opening that comes round again gives the same game, which is no evidence.

use std::collections::HashSet;

use opposition_proto::Artefact;

use super::{Definition, Kind, LimitId, Search};
use crate::SpecError;
use crate::error::ensure;

impl Definition {
    /// Even an engine that the preflight did not find deterministic repeats most of such a game.
    pub(super) fn repeats_games_at(&self, limit: LimitId) -> bool {
        // Training data must not repeat itself even in part.
        matches!(self.kind, Kind::SelfPlay) || !self.limit(limit).is_timed && self.cores_per_game == 1
    }

    /// The most pairs that two fixed players can play at a limit without repeating a game, if there is such a number.
    pub fn most_distinct_pairs(&self, limit: LimitId) -> Option<u64> {
        self.book().filter(|_| self.repeats_games_at(limit)).map(|book| book.reserved)
    }

    /// The budget that a request for `games` gives, which the book may cut short.
    pub fn playable_budget(&self, games: u64) -> u64 {
        let games = self.round_games(games);
        match (&self.kind, self.most_distinct_pairs(LimitId::OWN)) {
            (Kind::Match(_) | Kind::SelfPlay, Some(pairs)) => games.min(2 * pairs),
            _ => games,
        }
    }

    /// What the user should know about the book when the run is given a budget of `games`.
    pub fn book_warnings(&self, games: u64) -> Vec<String> {
        let Some(book) = self.book() else { return Vec::new() };
        let repeats = |what: &str, openings: u64| {
            format!("the book has only {openings} openings for {what}, so they may come round again; use a larger one")
        };
        let mut warnings = Vec::new();
        match &self.kind {
            Kind::Tune(tune) => {
                let cheapest_ratio = match &tune.search {
                    Search::AtOneLimit => 1,
                    Search::Ladder { ratios } => ratios.last().copied().unwrap_or(1),
                };
                let for_tuning = book.positions - book.reserved;
                if games / 2 * u64::from(cheapest_ratio) > for_tuning {
                    warnings.push(repeats("tuning", for_tuning));
                }
                if tune.verifications.iter().any(|test| test.most_pairs > book.reserved) {
                    warnings.push(repeats("the verification", book.reserved));
                }
            }
            _ if self.playable_budget(games) < games => {
                warnings.push(cut_warning("match", self.playable_budget(games), games));
            }
            _ if games / 2 > book.reserved => warnings.push(repeats("this match", book.reserved)),
            _ => {}
        }
        warnings
    }

    /// The same run, with every test cut to the games that do not repeat, and a warning for each cut.
    pub(crate) fn cut_to_book(self, warnings: &mut Vec<String>) -> Result<Self, SpecError> {
        let mut spec = self.spec.clone();
        let mut cut = |games: &mut u64, limit: LimitId, what: &str| {
            let most_games = self.most_distinct_pairs(limit).map_or(u64::MAX, |pairs| 2 * pairs);
            if *games > most_games {
                warnings.push(cut_warning(what, most_games, *games));
                *games = most_games;
            }
        };
        match &mut spec.tuning {
            Some(tuning) => {
                cut(&mut tuning.verify_games, LimitId::OWN, "verification");
                for (further, test) in spec.additions.further_verifications.iter_mut().zip(&self.tests()[1..]) {
                    cut(&mut further.games, test.limit, "further verification");
                }
                let most_pairs = self.most_distinct_pairs(LimitId::OWN).unwrap_or(u64::MAX);
                tuning.progress_pairs = tuning.progress_pairs.min(most_pairs);
            }
            None => cut(&mut spec.games, LimitId::OWN, "match"),
        }
        Self::new(spec)
    }

    /// Lists the book's openings that earlier runs have had. None of them is given to a fresh game.
    pub fn tuned_on_before(&self) -> Option<&Artefact> {
        self.spec.additions.tuned_on_before.as_ref()
    }

    /// The same run, with no opening of `forbidden` among its fresh ones. `book` is the text of its book.
    ///
    /// It gets none of `stale` either, unless that would leave it short: to go round a few openings would be worse.
    ///
    /// Also returns the text of [`Self::tuned_on_before`], which must be stored.
    pub fn avoiding(self, book: &str, forbidden: &[String], stale: &[String]) -> Result<(Self, String), SpecError> {
        let among = |lists: &[&[String]]| -> Vec<&str> {
            let known: HashSet<&str> = lists.iter().copied().flatten().map(|fen| position_of(fen)).collect();
            book.lines().filter(|fen| known.contains(position_of(fen))).collect()
        };
        let positions = self.book().map_or(0, |book| book.positions);
        let enough = (self.games() / 2).min(positions.div_ceil(2));
        let mut used = among(&[forbidden, stale]);
        if positions.saturating_sub(used.len() as u64) < enough {
            used = among(&[forbidden]);
        }
        let text: String = used.iter().flat_map(|fen| [fen, "\n"]).collect();
        let needs_fresh = self.tune().is_none() || self.tests().iter().any(|test| test.most_pairs > 0);
        let mut spec = self.spec;
        spec.additions.tuned_on_before = None;
        if let Some(book) = spec.book.as_mut() {
            let wanted = if spec.tuning.is_some() { book.reserved } else { book.positions };
            book.reserved = wanted.min(book.positions.saturating_sub(used.len() as u64));
            ensure(
                book.reserved > 0 || !needs_fresh,
                "earlier runs have had every opening of the book, so none is fresh; use another book, or in a tune --verify 0",
            )?;
            spec.additions.tuned_on_before = (!used.is_empty()).then(|| Artefact::of(text.as_bytes()));
        }
        Ok((Self::new(spec)?.cut_to_book(&mut Vec::new())?, text))
    }
}

/// A FEN without its two counters, in which books of the same openings often differ.
fn position_of(fen: &str) -> &str {
    fen.rsplitn(3, ' ').last().unwrap_or(fen)
}

fn cut_warning(what: &str, playable_games: u64, wanted_games: u64) -> String {
    format!(
        "the book has only {} openings for this {what}, and a repeated game is no new evidence, so it plays \
         {playable_games} games instead of {wanted_games}; use a larger book for more",
        playable_games / 2
    )
}
