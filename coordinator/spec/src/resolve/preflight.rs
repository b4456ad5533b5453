//! Gives each player its limit, and has every UCI engine tried under it.

use opposition_optimiser::{Ladder, Parameter};
use opposition_play::preflight::{Findings, Range};
use opposition_play::restart_for_every_game;
use opposition_proto::{Clock, Limit};

use super::engines::{Conditions, Engines, Subject};
use super::player::Prepared;
use crate::error::ensure;
use crate::stored::Rung;
use crate::{Draft, SpecError, limit};

const BUILTIN_NODES: u64 = 1000;
const UCI_NODES: u64 = 5000;
/// For an engine that was given no limit and does not obey a node limit.
const FALLBACK_CLOCK: Clock = Clock { base_ms: 1000, increment_ms: 10, moves: 0 };

/// No rung is shorter than these, whatever a trial shows. Below them, a game's cost is mostly overhead, and a loaded
/// worker would lose games on time.
const FEWEST_BUILTIN_NODES: u64 = 100;
const FEWEST_UCI_NODES: u64 = 500;
const LEAST_DEPTH: u32 = 3;
const LEAST_SECONDS_A_MOVE: f64 = 0.02;

/// What is known of the players before the first game.
pub(super) struct Preflight {
    pub is_deterministic: bool,
    pub is_built_in: bool,
    /// On this machine, if a UCI engine was tried.
    pub seconds_per_game: Option<f64>,
    /// In a tune for a target: the target, and each cheaper limit at which the engine still plays sensibly.
    pub rungs: Vec<Rung>,
}

impl Draft {
    pub(super) fn limit_and_try(
        &self,
        sides: &mut [Prepared],
        parameters: &[Parameter],
        chess960: bool,
        engines: &dyn Engines,
        warnings: &mut Vec<String>,
    ) -> Result<Preflight, SpecError> {
        let given = self.given_limits()?;
        let range =
            |p: &Parameter| Range { name: p.name.clone(), start: p.start, min: p.min, max: p.max, integer: p.integer };
        let ranges: Vec<Range> = parameters.iter().map(range).collect();
        let mut try_with = |default: Limit| {
            for (side, given) in sides.iter_mut().zip(&given) {
                side.player.limit = Some(given.unwrap_or(default));
            }
            self.try_engines(sides, &ranges, chess960, engines)
        };

        let has_uci_engine = self.players().any(|player| player.kind.is_uci());
        let mut default = Limit { nodes: if has_uci_engine { UCI_NODES } else { BUILTIN_NODES }, ..Limit::default() };
        let uses_default = given.contains(&None);
        ensure(
            !(uses_default && has_uci_engine && self.is_tune()),
            "values suit the limit that they are tuned for, and none was given; name the one that your engine plays \
             at, such as --for 8+0.08",
        )?;
        let (preflight, found) = match try_with(default) {
            Err(why) if uses_default => {
                default = Limit { clock: Some(FALLBACK_CLOCK), ..Limit::default() };
                let tried = try_with(default)?;
                warnings.push(format!("playing at {FALLBACK_CLOCK}, since a node limit failed: {why}"));
                tried
            }
            tried => tried?,
        };
        warnings.extend(found);
        if uses_default && has_uci_engine && !default.is_timed() && !self.is_self_play {
            warnings.push(format!(
                "no limit was given, so this plays at {}, where speed and the use of time count for nothing; \
                 a clock such as --tc 8+0.08 counts them",
                limit::label(&default)
            ));
        }
        Ok(preflight)
    }

    /// For each player; `None` where the user has named none.
    fn given_limits(&self) -> Result<Vec<Option<Limit>>, SpecError> {
        let Some(target) = self.target.filter(|_| self.is_tune()) else {
            return self.players().map(|player| player.limit.or(self.limit).resolve()).collect();
        };
        ensure(
            [self.limit, self.engine.limit].into_iter().all(|limit| !limit.is_given() || limit == target),
            "a tune `for` a limit chooses by itself what to play at; remove `for`, or the other limit",
        )?;
        Ok(vec![target.resolve()?])
    }

    /// Also returns the warnings.
    fn try_engines(
        &self,
        sides: &mut [Prepared],
        ranges: &[Range],
        chess960: bool,
        engines: &dyn Engines,
    ) -> Result<(Preflight, Vec<String>), SpecError> {
        let is_built_in = self.players().all(|player| !player.kind.is_uci());
        let is_timed = sides.iter().any(|side| side.player.limit.is_some_and(|limit| limit.is_timed()));
        let rungs = self.possible_rungs(&sides[0].player.limit.unwrap_or_default(), is_built_in);
        let mut preflight =
            Preflight { is_deterministic: is_built_in && !is_timed, is_built_in, seconds_per_game: None, rungs };

        let subjects = sides.iter().zip(self.players()).filter_map(|(side, draft)| {
            Some(Subject { launch: side.launch.as_ref()?, player: &side.player, network: draft.network.as_deref() })
        });
        let subjects: Vec<Subject> = subjects.collect();
        if subjects.is_empty() {
            // No trial says whether an engine keeps state. Beside a test or a clock, new processes cost little.
            if is_timed || self.stage.is_some() {
                sides.iter_mut().for_each(|side| restart_for_every_game(&mut side.player));
            }
            return Ok((preflight, Vec::new()));
        }
        let cheaper_limits: Vec<Limit> = preflight.rungs.iter().skip(1).map(|rung| rung.limit).collect();
        let examination = engines.examine(
            &subjects,
            &Conditions { ranges, chess960, cheaper_limits: &cheaper_limits, needs_scores: self.is_self_play },
        )?;
        let findings = examination.findings;
        let mut warnings = apply_remedies(sides, &findings);
        preflight.rungs.truncate(1 + examination.sensible_limits);
        preflight.is_deterministic = !is_timed && findings.iter().all(|findings| findings.deterministic);
        let seconds = findings.iter().map(|findings| findings.seconds_per_game);
        preflight.seconds_per_game =
            Some(seconds.sum::<f64>() / findings.len() as f64).filter(|&seconds| seconds > 0.0);

        for warning in findings.into_iter().flat_map(|findings| findings.warnings).chain(examination.warning) {
            if !warnings.contains(&warning) {
                warnings.push(warning);
            }
        }
        Ok((preflight, warnings))
    }

    /// Empty unless this is a tune for a target.
    fn possible_rungs(&self, target: &Limit, is_built_in: bool) -> Vec<Rung> {
        if !(self.is_tune() && self.target.is_some()) {
            return Vec::new();
        }
        let fewest_nodes = if is_built_in { FEWEST_BUILTIN_NODES } else { FEWEST_UCI_NODES };
        let is_long_enough = |Rung { limit, .. }: &Rung| {
            (limit.nodes == 0 || limit.nodes >= fewest_nodes)
                && (limit.depth == 0 || limit.depth >= LEAST_DEPTH)
                && limit::seconds_for_a_move(limit).is_none_or(|seconds| seconds >= LEAST_SECONDS_A_MOVE)
        };
        let rung = |&ratio: &u32| Rung { limit: limit::scaled(target, 1.0 / f64::from(ratio)), ratio };
        let cheaper = Ladder::RATIOS[1..].iter().map(rung).take_while(is_long_enough);
        std::iter::once(Rung { limit: *target, ratio: 1 }).chain(cheaper).collect()
    }
}

/// Has the run do what the trials call for, and returns what to tell the user. `findings` are of the sides that were tried.
fn apply_remedies(sides: &mut [Prepared], findings: &[Findings]) -> Vec<String> {
    let mut remarks = Vec::new();
    for (side, Findings { remedies, .. }) in sides.iter_mut().filter(|side| side.launch.is_some()).zip(findings) {
        let name = &side.player.name;
        side.terms.centipawns_from_white = remedies.centipawns_from_white;
        side.terms.mates_from_white = remedies.mates_from_white;
        if remedies.centipawns_from_white {
            remarks.push(format!("{name} gives scores from White's side, so they are turned to the mover's"));
        }
        if remedies.restart {
            remarks.push(format!("{name} keeps state despite `ucinewgame`, so every game gets new processes"));
        }
    }
    // A new process has cold caches, so one side alone would be at a disadvantage.
    if findings.iter().any(|findings| findings.remedies.restart) {
        sides.iter_mut().for_each(|side| restart_for_every_game(&mut side.player));
    }
    remarks.sort();
    remarks.dedup();
    remarks
}
