//! Gives each player its limit, and has every UCI engine tried under it.

use opposition_model::{Clock, Limit, Rung, Tunable};
use opposition_optimiser::Ladder;
use opposition_play::preflight::{Findings, Range};

use super::engines::{Conditions, Engines, Subject};
use super::player::Prepared;
use crate::error::ensure;
use crate::{Draft, SpecError};

/// For runs that are given no limit.
pub const SELF_PLAY_NODES: u64 = 5000;
const BUILTIN_NODES: u64 = 1000;
const UCI_NODES: u64 = 5000;
/// For an engine that was given no limit and does not obey a node limit.
const FALLBACK_CLOCK: Clock = Clock { base_ms: 1000, increment_ms: 10, moves: None };

/// No rung is shorter than these, whatever a trial shows. Below them, a game's cost is mostly overhead, and a loaded
/// worker would lose games on time.
const FEWEST_BUILTIN_NODES: u64 = 100;
const FEWEST_UCI_NODES: u64 = 500;
const LEAST_DEPTH: u32 = 3;
const LEAST_SECONDS_A_MOVE: f64 = 0.02;

/// What is known of the players before the first game.
pub(super) struct Preflight {
    /// For each side.
    pub limits: Vec<Limit>,
    pub is_deterministic: bool,
    pub is_built_in: bool,
    /// On this machine, if a UCI engine was tried.
    pub seconds_per_game: Option<f64>,
    /// In a tune for a target: each cheaper limit at which the engine still plays sensibly.
    pub cheaper_rungs: Vec<Rung>,
    /// A UCI engine's own value of each tuned parameter, if it was asked.
    pub defaults: Option<Vec<f64>>,
}

pub(super) fn limit_and_try(
    draft: &Draft,
    sides: &mut [Prepared],
    parameters: &[Tunable],
    chess960: bool,
    engines: &dyn Engines,
    warnings: &mut Vec<String>,
) -> Result<Preflight, SpecError> {
    let given = given_limits(draft)?;
    let range =
        |p: &Tunable| Range { name: p.name.clone(), start: p.start, min: p.min, max: p.max, integer: p.integer };
    let ranges: Vec<Range> = parameters.iter().map(range).collect();
    let mut try_with = |default: Limit| {
        let limits = given.iter().map(|limit| limit.unwrap_or(default)).collect();
        try_engines(draft, sides, limits, &ranges, chess960, engines)
    };

    let has_uci_engine = draft.players().any(|player| player.kind.is_uci());
    let mut default = Limit::of_nodes(if has_uci_engine { UCI_NODES } else { BUILTIN_NODES });
    let uses_default = given.contains(&None);
    ensure(
        !(uses_default && has_uci_engine && draft.tune().is_some()),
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
    if uses_default && has_uci_engine && !default.is_timed() {
        warnings.push(format!(
            "no limit was given, so this plays at {}, where speed and the use of time count for nothing; \
             a clock such as --tc 8+0.08 counts them",
            default.label()
        ));
    }
    Ok(Preflight { defaults: sides[0].options.defaults_of(parameters), ..preflight })
}

/// For each side; `None` where the user has named none.
fn given_limits(draft: &Draft) -> Result<Vec<Option<Limit>>, SpecError> {
    if let Some(target) = draft.tune().and_then(|tune| tune.target) {
        ensure(
            [draft.limit, draft.engine.limit].into_iter().flatten().all(|limit| limit == target),
            "a tune `for` a limit chooses by itself what to play at; remove `for`, or the other limit",
        )?;
        return Ok(vec![target.checked()?]);
    }
    let mut limits = Vec::new();
    for player in draft.players() {
        limits.push(player.limit.or(draft.limit).unwrap_or_default().checked()?);
    }
    if draft.is_self_play() {
        let own = limits[0].unwrap_or(Limit::of_nodes(SELF_PLAY_NODES));
        return Ok(vec![Some(own), a_little_longer(own).checked()?]);
    }
    Ok(limits)
}

/// For the second side of self-play. Equal players would play the same game with both colours.
fn a_little_longer(limit: Limit) -> Limit {
    Limit {
        nodes: limit.nodes.map(|nodes| nodes.saturating_add(nodes.div_ceil(4))),
        depth: limit.depth.map(|depth| depth.saturating_add(1)),
        ..limit
    }
}

/// Also returns the warnings.
fn try_engines(
    draft: &Draft,
    sides: &mut [Prepared],
    limits: Vec<Limit>,
    ranges: &[Range],
    chess960: bool,
    engines: &dyn Engines,
) -> Result<(Preflight, Vec<String>), SpecError> {
    let is_built_in = draft.players().all(|player| !player.kind.is_uci());
    let is_timed = limits.iter().any(Limit::is_timed);
    let stored = draft.sources.stored.as_ref();
    let target = draft.tune().and_then(|tune| tune.target);
    let mut preflight = Preflight {
        limits,
        is_deterministic: !is_timed && (is_built_in || stored.is_some_and(|stored| stored.deterministic)),
        is_built_in,
        seconds_per_game: None,
        cheaper_rungs: target.map(|target| possible_rungs(target, is_built_in)).unwrap_or_default(),
        defaults: None,
    };

    let mut subjects = Vec::new();
    for ((side, player), &limit) in sides.iter().zip(draft.players()).zip(&preflight.limits) {
        let network = player.network.as_deref();
        subjects.extend(side.launch.as_ref().map(|launch| Subject { launch, player: &side.player, limit, network }));
    }
    if subjects.is_empty() {
        // No trial says whether a new engine keeps state. Beside a test or a clock, new processes cost little.
        if stored.is_none() && (is_timed || draft.sources.stage.is_some()) {
            restart_for_every_game(sides);
        }
        return Ok((preflight, Vec::new()));
    }
    let cheaper_limits: Vec<Limit> = preflight.cheaper_rungs.iter().map(|rung| rung.limit).collect();
    let conditions =
        Conditions { ranges, chess960, cheaper_limits: &cheaper_limits, needs_scores: draft.is_self_play() };
    let examination = engines.examine(&subjects, &conditions)?;
    let findings = examination.findings;
    let mut warnings = apply_remedies(sides, &findings);
    preflight.cheaper_rungs.truncate(examination.sensible_limits);
    preflight.is_deterministic = !is_timed && findings.iter().all(|findings| findings.deterministic);
    let seconds = findings.iter().map(|findings| findings.seconds_per_game);
    preflight.seconds_per_game = Some(seconds.sum::<f64>() / findings.len() as f64).filter(|&seconds| seconds > 0.0);

    for warning in findings.into_iter().flat_map(|findings| findings.warnings).chain(examination.warning) {
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }
    Ok((preflight, warnings))
}

fn possible_rungs(target: Limit, is_built_in: bool) -> Vec<Rung> {
    let fewest_nodes = if is_built_in { FEWEST_BUILTIN_NODES } else { FEWEST_UCI_NODES };
    let is_long_enough = |Rung { limit, .. }: &Rung| {
        limit.nodes.is_none_or(|nodes| nodes >= fewest_nodes)
            && limit.depth.is_none_or(|depth| depth >= LEAST_DEPTH)
            && limit.seconds_for_a_move().is_none_or(|seconds| seconds >= LEAST_SECONDS_A_MOVE)
    };
    let rung = |&ratio: &u32| Rung { limit: target.scaled(1.0 / f64::from(ratio)), ratio };
    Ladder::RATIOS[1..].iter().map(rung).take_while(is_long_enough).collect()
}

/// Has the run do what the trials call for, and returns what to tell the user. `findings` are of the sides that were tried.
fn apply_remedies(sides: &mut [Prepared], findings: &[Findings]) -> Vec<String> {
    let mut remarks = Vec::new();
    for (side, Findings { remedies, .. }) in sides.iter_mut().filter(|side| side.launch.is_some()).zip(findings) {
        if let Some(uci) = side.player.uci_mut() {
            uci.centipawns_from_white = remedies.centipawns_from_white;
            uci.mates_from_white = remedies.mates_from_white;
        }
        let name = &side.player.name;
        if remedies.centipawns_from_white {
            remarks.push(format!("{name} gives scores from White's side, so they are turned to the mover's"));
        }
        if remedies.restart {
            remarks.push(format!("{name} keeps state despite `ucinewgame`, so every game gets new processes"));
        }
    }
    // A new process has cold caches, so one side alone would be at a disadvantage.
    if findings.iter().any(|findings| findings.remedies.restart) {
        restart_for_every_game(sides);
    }
    remarks.sort();
    remarks.dedup();
    remarks
}

fn restart_for_every_game(sides: &mut [Prepared]) {
    for uci in sides.iter_mut().filter_map(|side| side.player.uci_mut()) {
        uci.restart = true;
    }
}
