//! Two players who meet again and again.

use std::sync::atomic::AtomicBool;
use std::time::Duration;

use opposition_core::{Board, Game, openings};
use opposition_proto::pair::Opening;
use opposition_proto::player::Engine;
use opposition_proto::{GameResult, Limit, Pair, PairResult, Rules};

use super::builtin::BuiltinPlayer;
use super::clock::Budget;
use super::external::ExternalPlayer;
use super::game::{Arbiter, Conditions, Verdict};
use super::player::Player;
use super::{LocalFiles, PlayerFiles};
use crate::SetupError;
use crate::error::refuse;
use crate::uci::NEVER_STOP;

/// Plays the pairs of one run on the calling thread.
///
/// Without a time limit, a pair of built-in players depends on nothing but the rules and the pair.
///
/// ```
/// use opposition_proto::{Builtin, GeneratedOpening, Limit, Pair, Player, Rules, pair::Opening, player::Engine};
/// use opposition_worker::{LocalFiles, Table};
///
/// let player = Player {
///     limit: Some(Limit { nodes: 200, ..Limit::default() }),
///     engine: Some(Engine::Builtin(Builtin { evaluator: "classical".into() })),
///     ..Player::default()
/// };
/// let rules = Rules { first: Some(player.clone()), second: Some(player), ..Rules::default() };
/// let pair = Pair { opening: Some(Opening::Generated(GeneratedOpening { seed: 1, index: 0 })), ..Pair::default() };
/// let result = Table::new(&rules, &LocalFiles::default())?.play(&pair)?;
/// assert_eq!(result.score(), 2, "equal players play the same game twice");
/// # Ok::<(), opposition_worker::SetupError>(())
/// ```
pub struct Table {
    players: [Player; 2],
    names: [String; 2],
    limits: [Limit; 2],
    conditions: Conditions,
    tuned_count: usize,
    time_margin_ms: u32,
    clock_scale: f64,
}

impl Table {
    /// Starts the UCI engines, if any, and checks their options.
    pub fn new(rules: &Rules, files: &LocalFiles) -> Result<Self, SetupError> {
        let mut table = Self::unstarted(rules, files)?;
        table.start(&NEVER_STOP)?;
        Ok(table)
    }

    /// Engines start with their first game, which they lose if they cannot.
    pub(crate) fn unstarted(rules: &Rules, files: &LocalFiles) -> Result<Self, SetupError> {
        let (Some(first), Some(second)) = (&rules.first, &rules.second) else { refuse!("the rules need two players") };
        let adjudication = rules.adjudication.unwrap_or_default();
        let pieces = adjudication.syzygy_pieces;
        let tablebases = files.tablebases.clone().filter(|_| pieces > 0);
        if tablebases.as_ref().map_or(0, |tablebases| tablebases.max_pieces()) < pieces {
            refuse!("the run needs Syzygy tables of {pieces} pieces; give this worker their folder");
        }
        Ok(Self {
            players: [seat(first, &files.first, rules)?, seat(second, &files.second, rules)?],
            names: [first, second].map(|player| player.name.clone()),
            limits: [first, second].map(|player| player.limit.unwrap_or_default()),
            conditions: Conditions { adjudication, tablebases, chess960: rules.chess960 },
            tuned_count: rules.tuned.len(),
            time_margin_ms: rules.time_margin_ms,
            clock_scale: 1.0,
        })
    }

    pub(crate) fn start(&mut self, stop: &AtomicBool) -> Result<(), SetupError> {
        for (player, name) in self.players.iter_mut().zip(&self.names) {
            if let Player::External(external) = player {
                external.try_out(stop).map_err(|error| SetupError(format!("{name}: {error}")))?;
                external.end_game();
            }
        }
        Ok(())
    }

    pub(crate) fn with_clock_scale(self, clock_scale: f64) -> Self {
        Self { clock_scale, ..self }
    }

    /// Sets how long an engine may be silent beyond what its limit explains, in place of `OPPOSITION_ENGINE_PATIENCE`.
    pub fn set_patience(&mut self, patience: Duration) {
        for player in &mut self.players {
            if let Player::External(external) = player {
                external.patience = patience;
            }
        }
    }

    /// An error means a malformed pair. An engine that misbehaves only loses the game.
    pub fn play(&mut self, pair: &Pair) -> Result<PairResult, SetupError> {
        Ok(self.play_unless_stopped(pair, &NEVER_STOP)?.expect("nobody can stop this pair"))
    }

    pub(crate) fn play_unless_stopped(
        &mut self,
        pair: &Pair,
        stop: &AtomicBool,
    ) -> Result<Option<PairResult>, SetupError> {
        let (opening, values) = (opening(pair)?, pair.values());
        for values in &values {
            if values.len() != self.tuned_count || !values.iter().all(|value| value.is_finite()) {
                refuse!("pair {} does not give a number for each of {} parameters", pair.number, self.tuned_count);
            }
        }
        let mut digest = Digest::default();
        let Some(as_white) = self.play_game(pair, &values, &opening, 0, &mut digest, stop)? else { return Ok(None) };
        let Some(as_black) = self.play_game(pair, &values, &opening, 1, &mut digest, stop)? else { return Ok(None) };
        Ok(Some(PairResult {
            number: pair.number,
            opening: opening.fen(),
            as_white: Some(as_white),
            as_black: Some(as_black),
            digest: digest.0,
        }))
    }

    fn play_game(
        &mut self,
        pair: &Pair,
        values: &[Vec<f64>; 2],
        opening: &Board,
        white: usize,
        digest: &mut Digest,
        stop: &AtomicBool,
    ) -> Result<Option<GameResult>, SetupError> {
        let budgets = self.limits.map(|limit| Budget::new(&limit, self.time_margin_ms, self.clock_scale));
        let mut arbiter = Arbiter::new(&self.conditions, opening, white, budgets, pair.keep_moves);
        let mut failure = None;
        // White is readied first, so that two engines that both fail lose a game each.
        for index in [white, 1 - white] {
            match &mut self.players[index] {
                Player::Builtin(builtin) => builtin.new_game(&values[index])?,
                Player::Policy(_) => {}
                Player::External(external) => {
                    if let Err(error) = external.new_game(&values[index], stop) {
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
        for (index, player) in self.players.iter_mut().enumerate() {
            let is_at_fault = |verdict: &Verdict| verdict.termination.is_fault() && verdict.loser == Some(index);
            player.end_game(verdict.as_ref().is_none_or(is_at_fault));
        }
        digest.add(&arbiter.game);
        Ok(verdict.map(|verdict| arbiter.into_result(verdict)))
    }
}

fn seat(player: &opposition_proto::Player, files: &PlayerFiles, rules: &Rules) -> Result<Player, SetupError> {
    let limit = player.limit.unwrap_or_default();
    if limit == Limit::default() {
        refuse!("{} has no limit; give it nodes, a depth or a clock", player.name);
    }
    Ok(match &player.engine {
        Some(Engine::Builtin(builtin)) => {
            let budget = Budget::new(&limit, 0, 1.0);
            Player::Builtin(Box::new(BuiltinPlayer::new(player, builtin, files, &rules.tuned, &budget)?))
        }
        Some(Engine::Policy(_)) => Player::Policy(Box::new(super::policy::PolicyPlayer::new(files)?)),
        Some(Engine::Uci(uci)) => {
            Player::External(Box::new(ExternalPlayer::new(player, uci, files, &rules.tuned, rules.chess960)))
        }
        None => refuse!("{} is a kind of player that this worker does not know; update the worker", player.name),
    })
}

fn opening(pair: &Pair) -> Result<Board, SetupError> {
    match &pair.opening {
        Some(Opening::Fen(fen)) => {
            Board::from_fen(fen).map_err(|error| SetupError(format!("the opening of pair {}: {error}", pair.number)))
        }
        Some(Opening::Generated(generated)) => Ok(openings::generate(generated.seed, generated.index)),
        None => refuse!("pair {} has no opening", pair.number),
    }
}

/// FNV-1a over the moves. Workers compare it, so it must never change.
struct Digest(u64);

impl Default for Digest {
    fn default() -> Self {
        Self(0xcbf2_9ce4_8422_2325)
    }
}

impl Digest {
    fn add(&mut self, game: &Game) {
        // No move is 0, so that marks the end of a game.
        for byte in game.moves().iter().map(|played| played.to_bits()).chain([0]).flat_map(u16::to_le_bytes) {
            self.0 = (self.0 ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
        }
    }
}
