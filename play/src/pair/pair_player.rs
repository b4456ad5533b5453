//! Two players who meet again and again.

use std::sync::atomic::AtomicBool;
use std::time::Duration;

use opposition_core::{Board, Tablebases, openings};
use opposition_model::{Blame, Game, Limit, Matchup, Opening, Pair, PairResult, Refusal, Rules};

use super::arbiter::{Arbiter, Verdict};
use super::departure::Departure;
use super::digest::Digest;
use super::external::ExternalPlayer;
use super::seated::{MAX_FAULT_BYTES, Seated};
use crate::LocalFiles;
use crate::budget::{Budget, scaled_limit};
use crate::error::{one_line, refuse};
use crate::os::NEVER_STOP;
use crate::uci::{EngineError, EngineLog};

/// Plays the pairs of a matchup on the calling thread.
///
/// Without a time limit, a pair of built-in players depends on nothing but the matchup and the pair.
///
/// ```
/// use opposition_model::{Engine, Evaluator, Limit, Matchup, Opening, Pair, Player};
/// use opposition_play::{LocalFiles, PairPlayer};
///
/// let engine = Engine::Builtin { evaluator: Evaluator::Classical, signature: opposition_play::core().signature };
/// let player = Player::new("classical", engine);
/// let matchup = Matchup::new([player.clone(), player], Limit::of_nodes(200));
/// let pair = Pair::new(0, Opening::Generated { seed: 1, index: 0 });
/// let result = PairPlayer::new(&matchup, &LocalFiles::default())?.play(&pair)?;
/// assert_eq!(result.score(), 2, "equal players play the same game twice");
/// # Ok::<(), opposition_model::Refusal>(())
/// ```
pub struct PairPlayer {
    players: [Seated; 2],
    limits: [Limit; 2],
    rules: Rules,
    tablebases: Option<Tablebases>,
    tuned_count: usize,
    clock_scale: f64,
    departure: Option<Departure>,
}

/// What both games of a pair start from.
struct PairStart<'a> {
    opening: Board,
    values: &'a [Vec<f64>; 2],
    budgets: [Budget; 2],
}

impl PairPlayer {
    /// Starts the UCI engines, if any, and checks their options.
    pub fn new(matchup: &Matchup, files: &LocalFiles) -> Result<Self, Refusal> {
        let mut pair_player = Self::unstarted(matchup, files, None)?;
        pair_player.start(&NEVER_STOP)?;
        Ok(pair_player)
    }

    /// Engines start with their first game, which they lose if they cannot.
    pub fn unstarted(matchup: &Matchup, files: &LocalFiles, log: Option<&EngineLog>) -> Result<Self, Refusal> {
        if let Some(pieces) = matchup.rules.adjudication.syzygy_pieces
            && files.tablebases.as_ref().map_or(0, Tablebases::max_pieces) < pieces
        {
            refuse!(Worker, "the run needs Syzygy tables of {pieces} pieces; give this worker their folder");
        }
        let seat = |index: usize| Seated::new(matchup, index, &files.players[index], log);
        Ok(Self {
            players: [seat(0)?, seat(1)?],
            limits: matchup.limits(),
            rules: matchup.rules.clone(),
            tablebases: files.tablebases.clone(),
            tuned_count: matchup.tuned.len(),
            clock_scale: 1.0,
            departure: None,
        })
    }

    /// Tries the UCI engines out. They start side by side, since loading a network takes a while.
    pub fn start(&mut self, stop: &AtomicBool) -> Result<(), Refusal> {
        std::thread::scope(|scope| {
            let threads: Vec<_> = self.externals().map(|external| scope.spawn(|| try_out(external, stop))).collect();
            threads.into_iter().try_for_each(|thread| thread.join().expect("starting an engine does not panic"))
        })
    }

    /// The following pairs are played exactly as in a matchup with these limits. No engine is restarted for it.
    pub fn set_limits(&mut self, limits: [Limit; 2]) {
        self.limits = limits;
    }

    /// Sets what the times of the following pairs are multiplied by.
    pub fn set_clock_scale(&mut self, clock_scale: f64) {
        self.clock_scale = clock_scale;
    }

    /// Once this has begun, an engine's fault breaks its pair off, and loses no game.
    pub fn set_departure(&mut self, departure: Departure) {
        self.departure = Some(departure);
    }

    /// Sets how long an engine may be silent beyond what its limit explains, in place of `OPPOSITION_ENGINE_PATIENCE`.
    pub fn set_patience(&mut self, patience: Duration) {
        for external in self.externals() {
            external.patience = patience;
        }
    }

    /// Those of the UCI engines that are running.
    pub fn process_ids(&mut self) -> Vec<u32> {
        self.externals().filter_map(|external| external.process_id()).collect()
    }

    /// An error means a malformed pair. An engine that misbehaves only loses the game.
    pub fn play(&mut self, pair: &Pair) -> Result<PairResult, Refusal> {
        Ok(self.play_unless_stopped(pair, &NEVER_STOP)?.expect("nobody can stop this pair"))
    }

    /// `None` if the pair was broken off, by `stop` or by the departure.
    pub fn play_unless_stopped(&mut self, pair: &Pair, stop: &AtomicBool) -> Result<Option<PairResult>, Refusal> {
        let start = self.check_pair(pair)?;
        let mut digest = Digest::default();
        let Some(as_white) = self.play_game(&start, 0, &mut digest, stop)? else { return Ok(None) };
        let Some(as_black) = self.play_game(&start, 1, &mut digest, stop)? else { return Ok(None) };
        let is_timed = self.limits.iter().any(Limit::is_timed);
        let mut result = PairResult {
            number: pair.number,
            opening: start.opening.fen(),
            games: [as_white, as_black],
            digest: digest.0,
            played_limits: is_timed.then(|| self.limits.map(|limit| scaled_limit(&limit, self.clock_scale))),
            warnings: self.externals().filter_map(take_warning).collect(),
        };
        if !pair.keep_moves && !result.has_fault() {
            for game in &mut result.games {
                game.moves = Vec::new();
            }
        }
        Ok(Some(result))
    }

    fn externals(&mut self) -> impl Iterator<Item = &mut ExternalPlayer> {
        self.players.iter_mut().filter_map(Seated::external)
    }

    fn check_pair<'a>(&self, pair: &'a Pair) -> Result<PairStart<'a>, Refusal> {
        let number = pair.number;
        let opening = match pair.opening {
            Opening::Fen(ref fen) => Board::from_fen(fen)
                .map_err(|error| Refusal::of_run(format!("the opening of pair {number}: {error}")))?,
            Opening::Generated { seed, index } => openings::generate(seed, index),
        };
        for values in &pair.values {
            if values.len() != self.tuned_count || !values.iter().all(|value| value.is_finite()) {
                refuse!(Run, "pair {number} does not give a number for each of {} parameters", self.tuned_count);
            }
        }
        if !self.limits.iter().all(Limit::is_given) {
            refuse!(Run, "pair {number} has an empty limit; give it nodes, a depth or a clock");
        }
        let budgets = self.limits.map(|limit| Budget::new(&limit, self.rules.time_margin_ms, self.clock_scale));
        Ok(PairStart { opening, values: &pair.values, budgets })
    }

    /// `white` is the player with White. `None` if the game was broken off.
    fn play_game(
        &mut self,
        start: &PairStart,
        white: usize,
        digest: &mut Digest,
        stop: &AtomicBool,
    ) -> Result<Option<Game>, Refusal> {
        let mut arbiter = Arbiter::new(&self.rules, self.tablebases.as_ref(), &start.opening, white, start.budgets);
        let mut failure = None;
        // White is readied first, so that two engines that both fail lose a game each.
        for index in [white, 1 - white] {
            match &mut self.players[index] {
                Seated::Builtin(builtin) => builtin.new_game(&start.values[index], &start.budgets[index])?,
                Seated::Policy(_) => {}
                Seated::External(external) => {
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
        digest.add(&arbiter.game);
        let game = verdict.map(|verdict| arbiter.into_result(verdict));
        let game = game.and_then(|game| self.look_into_fault(game));
        match game {
            Some(_) => self.externals().for_each(ExternalPlayer::end_game),
            None => self.externals().for_each(ExternalPlayer::discard),
        }
        Ok(game)
    }

    /// Adds a faulty engine's logs to its game, and kills it. `None` if the worker's departure may be the cause.
    fn look_into_fault(&mut self, mut game: Game) -> Option<Game> {
        let loser = &mut self.players[game.loser()];
        if let Some((fault, engine)) = game.fault.as_mut().zip(loser.external()) {
            if let Some(departure) = &self.departure
                && departure.explains_fault(engine.may_have_been_told_to_end())
            {
                return None;
            }
            engine.describe_fault(fault);
            engine.discard();
        }
        Some(game)
    }
}

fn try_out(external: &mut ExternalPlayer, stop: &AtomicBool) -> Result<(), Refusal> {
    if let Err(error) = external.try_out(stop) {
        let blame =
            if matches!(error, EngineError::Option(_) | EngineError::Crash(_)) { Blame::Run } else { Blame::Worker };
        return Err(Refusal::new(blame, format!("{}: {error}", external.setup.player.name)));
    }
    external.end_game();
    Ok(())
}

fn take_warning(external: &mut ExternalPlayer) -> Option<String> {
    let line = external.stray_move.take()?;
    let name = &external.setup.player.name;
    Some(one_line(&format!("{name:.100} sent `{line:.30}` without being asked; it was dropped"), MAX_FAULT_BYTES))
}
