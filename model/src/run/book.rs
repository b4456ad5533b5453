//! How far a book goes. Without a clock, an opening that comes round again gives the same game, which is no evidence.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::check::ensure;
use super::{Kind, PROGRESS_MATCHES, Run, RunError};
use crate::{Artefact, MatchupId};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Openings {
    /// Workers make them from the run's seed.
    Generated,
    Book(Book),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Book {
    /// One FEN a line, all different.
    pub file: Artefact,
    pub positions: u64,
    /// How many of them are for fresh games, and so kept out of tuning.
    pub reserved: u64,
    /// Lists the openings that earlier runs have had and that no fresh game gets, one FEN a line.
    pub avoided: Option<Artefact>,
}

impl Run {
    pub fn book(&self) -> Option<&Book> {
        match &self.openings {
            Openings::Book(book) => Some(book),
            Openings::Generated => None,
        }
    }

    /// Gives the run a book of so many `positions`. A tune's fresh games get at most half, unless tuning needs less.
    ///
    /// Further verifications play the same fresh openings at another limit, so asking for one changes no tuning game.
    pub fn set_book(&mut self, file: Artefact, positions: u64) {
        let reserved = self.tune().map_or(positions, |tune| {
            let left_by_tuning = positions.saturating_sub(self.most_tuning_pairs(self.games));
            let own_pairs = tune.verify_games / 2 + PROGRESS_MATCHES * tune.progress_pairs;
            let further_pairs = tune.further_verifications.iter().map(|further| further.games / 2);
            let wanted = if own_pairs > 0 { own_pairs } else { further_pairs.max().unwrap_or(0) };
            wanted.min(left_by_tuning.max(positions / 2))
        });
        // Two books may overlap, so what a rerun must avoid outlasts its book.
        let avoided = self.book().and_then(|book| book.avoided.clone());
        self.openings = Openings::Book(Book { file, positions, reserved, avoided });
    }

    /// What a budget of `games` buys at the cheapest rung.
    fn most_tuning_pairs(&self, games: u64) -> u64 {
        let cheapest = self.tune().and_then(|tune| tune.cheaper_rungs().last());
        games / 2 * cheapest.map_or(1, |rung| rung.ratio.into())
    }

    /// Even an engine that the preflight did not find deterministic repeats most of such a game.
    pub(super) fn repeats_games_at(&self, matchup: MatchupId) -> bool {
        // Training data must not repeat itself even in part.
        matches!(self.kind, Kind::SelfPlay(_)) || !self.is_timed(matchup) && self.cores_per_game() == 1
    }

    /// The most pairs that two fixed players can play without repeating a game, if there is such a number.
    pub fn most_distinct_pairs(&self, matchup: MatchupId) -> Option<u64> {
        self.book().filter(|_| self.repeats_games_at(matchup)).map(|book| book.reserved)
    }

    /// The budget that a request for `games` gives, which the book may cut short.
    pub fn playable_budget(&self, games: u64) -> u64 {
        let games = self.round_games(games);
        match (&self.kind, self.most_distinct_pairs(MatchupId::FIRST)) {
            (Kind::Match(_) | Kind::SelfPlay(_), Some(pairs)) => games.min(2 * pairs),
            (Kind::Parts(_), Some(pairs)) => games.min(2 * pairs - 2 * pairs % self.round_games(1)),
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
        if self.tune().is_some() {
            let for_tuning = book.positions - book.reserved;
            if self.most_tuning_pairs(games) > for_tuning {
                warnings.push(repeats("tuning", for_tuning));
            }
            if self.fresh_matches().iter().any(|fresh| fresh.most_pairs > book.reserved) {
                warnings.push(repeats("the verification", book.reserved));
            }
        } else if self.playable_budget(games) < games {
            warnings.push(cut_warning("match", self.playable_budget(games), games));
        } else if games / 2 > book.reserved {
            warnings.push(repeats("this match", book.reserved));
        }
        warnings
    }

    /// The same run, checked, with every match cut to the games that do not repeat and a warning for each cut.
    pub fn cut_to_book(self, warnings: &mut Vec<String>) -> Result<Self, RunError> {
        let uncut = self.checked()?;
        let most_pairs = |matchup| uncut.most_distinct_pairs(matchup).unwrap_or(u64::MAX);
        let mut cut = |games: &mut u64, matchup: MatchupId, what: &str| {
            let most_games = most_pairs(matchup).saturating_mul(2);
            if *games > most_games {
                warnings.push(cut_warning(what, most_games, *games));
                *games = most_games;
            }
        };
        let mut run = uncut.clone();
        match &mut run.kind {
            Kind::Tune(tune) => {
                cut(&mut tune.verify_games, MatchupId::FIRST, "verification");
                for (further, fresh) in tune.further_verifications.iter_mut().zip(&uncut.fresh_matches()[1..]) {
                    cut(&mut further.games, fresh.matchup, "further verification");
                }
                tune.progress_pairs = tune.progress_pairs.min(most_pairs(MatchupId::FIRST));
            }
            Kind::Match(_) | Kind::SelfPlay(_) => cut(&mut run.games, MatchupId::FIRST, "match"),
            Kind::Parts(_) => {
                cut(&mut run.games, MatchupId::FIRST, "match");
                run.games = uncut.playable_budget(uncut.games);
            }
        }
        Ok(run)
    }

    /// The same run, with no opening of `forbidden` among its fresh ones. `text` is that of its book.
    ///
    /// It gets none of `stale` either, unless that would leave it short: to go round a few openings would be worse.
    ///
    /// Also returns the text of [`Book::avoided`], which must be stored.
    pub fn avoiding(mut self, text: &str, forbidden: &[String], stale: &[String]) -> Result<(Self, String), RunError> {
        let is_tune = self.tune().is_some();
        let needs_fresh = !is_tune || self.fresh_matches().iter().any(|fresh| fresh.most_pairs > 0);
        let Openings::Book(book) = &mut self.openings else { return Ok((self, String::new())) };

        let among = |lists: &[&[String]]| -> Vec<&str> {
            let known: HashSet<&str> = lists.iter().copied().flatten().map(|fen| position_of(fen)).collect();
            text.lines().filter(|fen| known.contains(position_of(fen))).collect()
        };
        let enough = (self.games / 2).min(book.positions.div_ceil(2));
        let mut used = among(&[forbidden, stale]);
        if book.positions.saturating_sub(used.len() as u64) < enough {
            used = among(&[forbidden]);
        }
        let list: String = used.iter().flat_map(|fen| [fen, "\n"]).collect();

        let wanted = if is_tune { book.reserved } else { book.positions };
        book.reserved = wanted.min(book.positions.saturating_sub(used.len() as u64));
        ensure(
            book.reserved > 0 || !needs_fresh,
            "earlier runs have had every opening of the book, so none is fresh; use another book, or in a tune --verify 0",
        )?;
        book.avoided = (!used.is_empty()).then(|| Artefact::of(list.as_bytes()));
        Ok((self.cut_to_book(&mut Vec::new())?, list))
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
