//! Two players who meet again and again.

use std::sync::atomic::AtomicBool;
use std::time::Duration;

use opposition_core::{Board, openings};
use opposition_proto::pair::Opening;
use opposition_proto::player::Engine;
use opposition_proto::{Blame, Fault, GameResult, Limit, Pair, PairDetails, PairResult, Rules, Terms};

use super::arbiter::{Arbiter, Conditions, Verdict};
use super::builtin::{BuiltinPlayer, edition};
use super::departure::Departure;
use super::digest::Digest;
use super::external::{ExternalPlayer, ExternalSetup};
use super::player::{MAX_FAULT_BYTES, Player};
use super::policy::PolicyPlayer;
use crate::budget::{Budget, scaled_limit};
use crate::error::{one_line, refuse};
use crate::os::NEVER_STOP;
use crate::revision::Revision;
use crate::uci::{EngineError, EngineLog};
use crate::{LocalFiles, SetupError};

/// Plays the pairs of one run on the calling thread.
///
/// Without a time limit, a pair of built-in players depends on nothing but the rules and the pair.
///
/// ```
/// use opposition_proto::{Builtin, GeneratedOpening, Limit, Pair, Player, Rules, pair::Opening, player::Engine};
/// use opposition_play::{LocalFiles, PairPlayer};
///
/// let player = Player {
///     limit: Some(Limit { nodes: 200, ..Limit::default() }),
///     engine: Some(Engine::Builtin(Builtin { evaluator: "classical".into() })),
///     ..Player::default()
/// };
/// let rules = Rules { first: Some(player.clone()), second: Some(player), ..Rules::default() };
/// let pair = Pair { opening: Some(Opening::Generated(GeneratedOpening { seed: 1, index: 0 })), ..Pair::default() };
/// let result = PairPlayer::new(&rules, &LocalFiles::default())?.play(&pair)?;
/// assert_eq!(result.score(), 2, "equal players play the same game twice");
/// # Ok::<(), opposition_play::SetupError>(())
/// ```
pub struct PairPlayer {
    players: [Player; 2],
    names: [String; 2],
    limits: [Limit; 2],
    conditions: Conditions,
    tuned_count: usize,
    time_margin_ms: u32,
    clock_scale: f64,
    departure: Option<Departure>,
}

/// A pair's result, and what is worth knowing of how it came about.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PlayedPair {
    pub result: PairResult,
    /// `None` for a pair without a clock, a fault or a warning.
    pub details: Option<PairDetails>,
}

/// What both games of a pair start from.
struct PairStart {
    opening: Board,
    values: [Vec<f64>; 2],
    budgets: [Budget; 2],
}

impl PairPlayer {
    /// Starts the UCI engines, if any, and checks their options. It plays by the first revision of the arbiter.
    pub fn new(rules: &Rules, files: &LocalFiles) -> Result<Self, SetupError> {
        let mut terms = Terms::default();
        terms.rules = Some(rules.clone());
        Self::with_terms(&terms, files)
    }

    /// Like [`PairPlayer::new`], by the arbiter and with the players' arguments and folders that the terms name.
    pub fn with_terms(terms: &Terms, files: &LocalFiles) -> Result<Self, SetupError> {
        let mut pair_player = Self::unstarted(terms, files, None)?;
        pair_player.start(&NEVER_STOP)?;
        Ok(pair_player)
    }

    /// Engines start with their first game, which they lose if they cannot.
    #[doc(hidden)]
    pub fn unstarted(terms: &Terms, files: &LocalFiles, log: Option<&EngineLog>) -> Result<Self, SetupError> {
        let Some(rules @ Rules { first: Some(first), second: Some(second), .. }) = &terms.rules else {
            refuse!(Run, "the rules need two players")
        };
        let revision = Revision::numbered(terms.arbiter)?;
        let adjudication = rules.adjudication.unwrap_or_default();
        let pieces = adjudication.syzygy_pieces;
        let tablebases = files.tablebases.clone().filter(|_| pieces > 0);
        if tablebases.as_ref().map_or(0, |tablebases| tablebases.max_pieces()) < pieces {
            refuse!(Worker, "the run needs Syzygy tables of {pieces} pieces; give this worker their folder");
        }
        let choices = || terms.choices.iter().map(|choices| (choices.name.clone(), choices.words.clone())).collect();
        let sides = [(first, &terms.first, &files.first), (second, &terms.second, &files.second)];
        let [first_player, second_player] = sides.map(|(player, player_terms, files)| {
            if player.limit.unwrap_or_default() == Limit::default() {
                refuse!(Run, "{} has no limit; give it nodes, a depth or a clock", player.name);
            }
            Ok(match &player.engine {
                Some(Engine::Builtin(builtin)) => {
                    Player::Builtin(Box::new(BuiltinPlayer::new(player, builtin, files, &rules.tuned, edition(terms))?))
                }
                Some(Engine::Policy(_)) => Player::Policy(Box::new(PolicyPlayer::new(files)?)),
                Some(Engine::Uci(_)) => {
                    let setup = ExternalSetup {
                        player: player.clone(),
                        terms: player_terms.clone().unwrap_or_default(),
                        files: files.clone(),
                        tuned: rules.tuned.clone(),
                        choices: choices(),
                        chess960: rules.chess960,
                        revision,
                        log: log.cloned(),
                    };
                    Player::External(Box::new(ExternalPlayer::new(setup, None)))
                }
                None => {
                    refuse!(Worker, "{} is a kind of player that this worker does not know; update it", player.name)
                }
            })
        });
        Ok(Self {
            players: [first_player?, second_player?],
            names: [first, second].map(|player| player.name.clone()),
            limits: [first, second].map(|player| player.limit.unwrap_or_default()),
            conditions: Conditions { adjudication, tablebases, chess960: rules.chess960, revision },
            tuned_count: rules.tuned.len(),
            time_margin_ms: rules.time_margin_ms,
            clock_scale: 1.0,
            departure: None,
        })
    }

    /// Tries the UCI engines out. They start side by side, since loading a network takes a while.
    #[doc(hidden)]
    pub fn start(&mut self, stop: &AtomicBool) -> Result<(), SetupError> {
        let try_out = |external: &mut ExternalPlayer| {
            external.try_out(stop).map_err(|error| {
                let blame = if matches!(error, EngineError::Option(_)) { Blame::Run } else { Blame::Worker };
                SetupError::new(blame, format!("{}: {error}", external.setup.player.name))
            })?;
            external.end_game();
            Ok(())
        };
        std::thread::scope(|scope| {
            let externals = self.players.iter_mut().filter_map(Player::external);
            let threads: Vec<_> = externals.map(|external| scope.spawn(move || try_out(external))).collect();
            threads.into_iter().try_for_each(|thread| thread.join().expect("starting an engine does not panic"))
        })
    }

    /// Sets what the times of the following pairs are multiplied by.
    #[doc(hidden)]
    pub fn set_clock_scale(&mut self, clock_scale: f64) {
        self.clock_scale = clock_scale;
    }

    /// Once this has begun, an engine's fault breaks its pair off, and loses no game.
    #[doc(hidden)]
    pub fn set_departure(&mut self, departure: Departure) {
        self.departure = Some(departure);
    }

    /// Sets how long an engine may be silent beyond what its limit explains, in place of `OPPOSITION_ENGINE_PATIENCE`.
    pub fn set_patience(&mut self, patience: Duration) {
        for external in self.players.iter_mut().filter_map(Player::external) {
            external.patience = patience;
        }
    }

    /// An error means a malformed pair. An engine that misbehaves only loses the game.
    pub fn play(&mut self, pair: &Pair) -> Result<PairResult, SetupError> {
        Ok(self.play_in_full(pair, None)?.result)
    }

    /// Plays the pair exactly as rules would in which both players had this limit. No engine is restarted for it.
    pub fn play_at(&mut self, pair: &Pair, limit: &Limit) -> Result<PairResult, SetupError> {
        Ok(self.play_in_full(pair, Some(limit))?.result)
    }

    /// Like [`PairPlayer::play`], or with a limit like [`PairPlayer::play_at`], and with the details of any fault.
    pub fn play_in_full(&mut self, pair: &Pair, limit: Option<&Limit>) -> Result<PlayedPair, SetupError> {
        Ok(self.play_unless_stopped(pair, limit, &NEVER_STOP)?.expect("nobody can stop this pair"))
    }

    /// `None` if the pair was broken off, by `stop` or by the departure.
    #[doc(hidden)]
    pub fn play_unless_stopped(
        &mut self,
        pair: &Pair,
        limit: Option<&Limit>,
        stop: &AtomicBool,
    ) -> Result<Option<PlayedPair>, SetupError> {
        let limits = limit.map_or(self.limits, |&limit| [limit; 2]);
        let start = self.check_pair(pair, limits)?;
        let mut digest = Digest::default();
        let mut faults = Vec::new();
        let Some(as_white) = self.play_game(&start, 0, &mut digest, &mut faults, stop)? else { return Ok(None) };
        let Some(as_black) = self.play_game(&start, 1, &mut digest, &mut faults, stop)? else { return Ok(None) };
        let mut result = PairResult {
            number: pair.number,
            opening: start.opening.fen(),
            as_white: Some(as_white),
            as_black: Some(as_black),
            digest: digest.0,
        };
        let details = self.details(&result, limits, faults);
        if !pair.keep_moves {
            for game in result.as_white.iter_mut().chain(&mut result.as_black) {
                game.moves = Vec::new();
            }
        }
        Ok(Some(PlayedPair { result, details }))
    }

    fn check_pair(&self, pair: &Pair, limits: [Limit; 2]) -> Result<PairStart, SetupError> {
        let number = pair.number;
        let opening = match &pair.opening {
            Some(Opening::Fen(fen)) => Board::from_fen(fen)
                .map_err(|error| SetupError::of_run(format!("the opening of pair {number}: {error}")))?,
            Some(Opening::Generated(generated)) => openings::generate(generated.seed, generated.index),
            None => refuse!(Run, "pair {number} has no opening"),
        };
        let values = pair.values();
        for values in &values {
            if values.len() != self.tuned_count || !values.iter().all(|value| value.is_finite()) {
                refuse!(Run, "pair {number} does not give a number for each of {} parameters", self.tuned_count);
            }
        }
        if limits.contains(&Limit::default()) {
            refuse!(Run, "pair {number} has an empty limit; give it nodes, a depth or a clock");
        }
        let budget = |limit| Budget::new(&limit, self.time_margin_ms, self.clock_scale, self.conditions.revision);
        Ok(PairStart { opening, values, budgets: limits.map(budget) })
    }

    /// `white` is the player with White, and so also the number of the game in its pair.
    fn play_game(
        &mut self,
        start: &PairStart,
        white: usize,
        digest: &mut Digest,
        faults: &mut Vec<Fault>,
        stop: &AtomicBool,
    ) -> Result<Option<GameResult>, SetupError> {
        let mut arbiter = Arbiter::new(&self.conditions, &start.opening, white, start.budgets);
        let mut failure = None;
        // White is readied first, so that two engines that both fail lose a game each.
        for index in [white, 1 - white] {
            match &mut self.players[index] {
                Player::Builtin(builtin) => builtin.new_game(&start.values[index], &start.budgets[index])?,
                Player::Policy(_) => {}
                Player::External(external) => {
                    if let Err(error) = external.new_game(&start.values[index], stop) {
                        failure = Some((error.into(), index));
                        break;
                    }
                }
            }
        }
        let verdict = match failure {
            Some((failure, player)) => Verdict::after(failure, player),
            None => arbiter.play(&mut self.players, stop),
        };
        let departure = self.departure.as_ref();
        let Some(verdict) = verdict.filter(|verdict| !is_due_to(departure, verdict, &mut self.players)) else {
            self.players.iter_mut().filter_map(Player::external).for_each(ExternalPlayer::discard);
            return Ok(None);
        };
        if let Some(loser) = verdict.loser.filter(|_| verdict.termination.is_fault()) {
            let mut fault = Fault::default();
            fault.game = white as u32;
            fault.player = loser as u32;
            if let Some(external) = self.players[loser].external() {
                external.describe_fault(&mut fault);
                external.discard();
            }
            faults.push(fault);
        }
        self.players.iter_mut().filter_map(Player::external).for_each(ExternalPlayer::end_game);
        digest.add(&arbiter.game);
        Ok(Some(arbiter.into_result(verdict)))
    }

    fn details(&mut self, result: &PairResult, limits: [Limit; 2], faults: Vec<Fault>) -> Option<PairDetails> {
        let mut details = PairDetails::default();
        if limits.iter().any(Limit::is_timed) {
            details.first_limit = Some(scaled_limit(&limits[0], self.clock_scale));
            details.second_limit = Some(scaled_limit(&limits[1], self.clock_scale));
            details.clock_scale = self.clock_scale;
        }
        details.faulty_pair = (!faults.is_empty()).then(|| result.clone());
        details.faults = faults;
        for (player, name) in self.players.iter_mut().zip(&self.names) {
            if let Some(line) = player.external().and_then(|external| external.stray_move.take()) {
                let warning = format!("{name:.100} sent `{line:.30}` without being asked; it was dropped");
                details.warnings.push(one_line(&warning, MAX_FAULT_BYTES));
            }
        }
        if details == PairDetails::default() {
            return None;
        }
        details.number = result.number;
        Some(details)
    }
}

/// Whether a game has ended by an engine's fault that the worker's departure may have caused.
fn is_due_to(departure: Option<&Departure>, verdict: &Verdict, players: &mut [Player; 2]) -> bool {
    let at_fault = verdict.loser.filter(|_| verdict.termination.is_fault());
    match (departure, at_fault.and_then(|loser| players[loser].external())) {
        (Some(departure), Some(engine)) => departure.explains_fault(engine.may_have_been_told_to_end()),
        _ => false,
    }
}
