//! Fills in a draft's defaults, and checks all that can be checked before a game is played.

use std::collections::HashSet;
use std::path::Path;

use opposition_core::{Board, Preset};
use opposition_optimiser::{Method, Parameter};
use opposition_proto::{Artefact, Clock, Limit, Rules, Tuned};

use super::draft::{Draft, EngineDraft, EngineKind, OptimiserName};
use super::engine::{EngineChecker, Findings, ParameterNames, Prepared, prepare};
use super::error::SpecError;
use super::parameters::with_preset;
use super::{Book, FORMAT, MAX_GAMES, PROGRESS_MATCHES, Spec, Tuning, ensure};

const BUILTIN_NODES: u64 = 1000;
const FOREIGN_NODES: u64 = 5000;
/// For an engine that was given no limit and does not obey a node limit.
const FALLBACK_CLOCK: Clock = Clock { base_ms: 1000, increment_ms: 10, moves: 0 };
const TEST_GAMES: u64 = 1000;
const MOST_SPRT_GAMES: u64 = 100_000;
const TIME_MARGIN_MS: u32 = 100;
const WINDOWS_IN_A_BUDGET: u64 = 5;
/// Each progress match costs this share of the budget.
const PROGRESS_DIVISOR: u64 = 160;
/// A smaller match would tell nothing, and a larger one more than is needed.
const PROGRESS_PAIRS: std::ops::RangeInclusive<u64> = 12..=1000;

/// A run that is ready to submit.
pub struct Resolved {
    pub spec: Spec,
    /// The contents of the spec's artefacts.
    pub files: Vec<Vec<u8>>,
    pub warnings: Vec<String>,
    /// One core's time for the whole run, where a preflight has measured it.
    pub core_seconds: Option<f64>,
}

impl Draft {
    pub fn resolve(self, checker: &dyn EngineChecker) -> Result<Resolved, SpecError> {
        ensure(
            self.games.is_none_or(|games| (1..=MAX_GAMES).contains(&games)) && self.verify.unwrap_or(0) <= MAX_GAMES,
            format!("a run plays 1 to {MAX_GAMES} games"),
        )?;
        let sprt = self.sprt.map(|bounds| bounds.test(self.model)).transpose()?;
        let mut warnings = Vec::new();
        let book = self.book.as_deref().map(|path| BookText::read(path, &mut warnings)).transpose()?;
        let chess960 = book.as_ref().is_some_and(|book| book.is_chess960);

        let drafts: Vec<&EngineDraft> = std::iter::once(&self.engine).chain(&self.opponent).collect();
        let preset = self.effective_preset().map(Preset::parameters).unwrap_or_default();
        let undecided = drafts.iter().filter(|draft| draft.kind == EngineKind::Builtin && draft.evaluator.is_none());
        let names = ParameterNames {
            tuned: preset.iter().map(|p| p.name).chain(self.parameters.iter().map(|p| &*p.name)).collect(),
            set: undecided.flat_map(|draft| &draft.settings).map(|setting| &*setting.name).collect(),
        };
        let prepare = |draft: &&EngineDraft| prepare(draft, &names, !self.skip_preflight, checker);
        let mut sides = drafts.iter().map(prepare).collect::<Result<Vec<_>, _>>()?;
        let parameters = self.parameters_of(&mut sides[0])?;
        let findings = self.limit_and_check(&drafts, &mut sides, &parameters, chess960, checker)?;
        warnings.extend(findings.warnings);

        let mut players: Vec<_> = sides.iter().map(|side| side.player.clone()).collect();
        if let [first, second] = &mut players[..]
            && first.name == second.name
        {
            (first.name, second.name) = (format!("{} A", first.name), format!("{} B", second.name));
        }
        let is_timed = players.iter().any(|player| player.limit.is_some_and(|limit| limit.is_timed()));
        let test_games = if sprt.is_some() { MOST_SPRT_GAMES } else { TEST_GAMES };
        let games = self.games.unwrap_or(if self.opponent.is_some() { test_games } else { tuning_games(&parameters) });
        let mut spec = Spec {
            format: FORMAT,
            name: self.name.clone().unwrap_or_else(|| self.default_name(&players, &parameters)),
            seed: self.seed.unwrap_or(1),
            priority: self.priority.unwrap_or(0),
            games,
            core: checker.core(),
            rules: Rules {
                first: players.first().cloned(),
                second: players.last().cloned(),
                tuned: parameters.iter().map(|p| Tuned { name: p.name.clone(), integer: p.integer }).collect(),
                adjudication: Some(self.adjudication.unwrap_or(Self::USUAL_ADJUDICATION)),
                chess960,
                reference_nps: if is_timed { self.reference_nps.unwrap_or_else(|| checker.nps()) } else { 0 },
                time_margin_ms: self.time_margin_ms.unwrap_or(TIME_MARGIN_MS),
            },
            book: None,
            deterministic: findings.deterministic && !is_timed,
            keep_all_games: self.keep_all_games.unwrap_or(self.opponent.is_some()),
            is_self_play: self.is_self_play,
            sprt,
            tuning: self.opponent.is_none().then(|| self.tuning(parameters, games / 2, test_games)),
        };
        spec.games = spec.round_games(games);

        let mut files: Vec<_> = sides.into_iter().flat_map(|side| side.files).collect();
        if let Some(book) = book {
            book.share_out(&mut spec, &mut warnings);
            files.push(book.text.into_bytes());
        }
        spec.validate()?;
        if self.window.is_some_and(|window| window.saturating_mul(WINDOWS_IN_A_BUDGET) > spec.games / 2) {
            warnings.push(format!(
                "a window of over 1/{WINDOWS_IN_A_BUDGET} of the budget's pairs asks many of them before anything \
                 is learnt, which costs Elo; narrow it, or play more games"
            ));
        }
        let all_games = spec.games + spec.tuning.as_ref().map_or(0, |tuning| 2 * fresh_pairs(tuning));
        let core_seconds = findings.seconds_per_game.map(|s| s * (all_games * u64::from(spec.cores_per_game())) as f64);
        Ok(Resolved { spec, files, warnings, core_seconds })
    }

    /// The preset in force: with nothing to tune, the built-in engine tunes its piece values or its network's.
    fn effective_preset(&self) -> Option<Preset> {
        let is_bare = self.parameters.is_empty() && self.opponent.is_none() && self.engine.kind == EngineKind::Builtin;
        let wants_network = self.engine.evaluator.as_deref() == Some("moe") || self.engine.network.is_some();
        self.preset.or(is_bare.then_some(if wants_network { Preset::Moe } else { Preset::Material }))
    }

    fn parameters_of(&self, tuned: &mut Prepared) -> Result<Vec<Parameter>, SpecError> {
        let drafts = match self.effective_preset() {
            Some(preset) => with_preset(preset, self.parameters.clone(), &self.engine.settings),
            None => self.parameters.clone(),
        };
        if self.opponent.is_some() {
            ensure(drafts.is_empty(), "a match tunes nothing; remove the parameters or the opponent")?;
        } else {
            ensure(!drafts.is_empty(), "there is nothing to tune; name the engine's options with --params FILE")?;
        }
        let parameters = tuned.options.parameters(&drafts, &tuned.player.settings)?;
        let names: HashSet<_> = parameters.iter().map(|parameter| &parameter.name).collect();
        tuned.player.settings.retain(|setting| !names.contains(&setting.name));
        Ok(parameters)
    }

    /// Gives each side its limit, and has every UCI engine tried under it.
    fn limit_and_check(
        &self,
        drafts: &[&EngineDraft],
        sides: &mut [Prepared],
        parameters: &[Parameter],
        chess960: bool,
        checker: &dyn EngineChecker,
    ) -> Result<Findings, SpecError> {
        let limits = drafts.iter().map(|draft| draft.limit.or(self.limit).resolve()).collect::<Result<Vec<_>, _>>()?;
        let mut try_with = |default: Limit| {
            let mut all = Findings { deterministic: true, ..Findings::default() };
            for ((side, draft), limit) in sides.iter_mut().zip(drafts).zip(&limits) {
                side.player.limit = Some(limit.unwrap_or(default));
                let Some(program) = &side.program else {
                    all.deterministic &= matches!(draft.kind, EngineKind::Builtin | EngineKind::Policy);
                    continue;
                };
                let own = checker.preflight(program, draft.network.as_deref(), &side.player, parameters, chess960)?;
                all.deterministic &= own.deterministic;
                all.seconds_per_game =
                    own.seconds_per_game.map(|own| all.seconds_per_game.map_or(own, |other| own.midpoint(other)));
                all.warnings.extend(own.warnings);
            }
            Ok::<_, String>(all)
        };
        let is_builtin = drafts.iter().all(|draft| matches!(draft.kind, EngineKind::Builtin | EngineKind::Policy));
        let nodes = if is_builtin { BUILTIN_NODES } else { FOREIGN_NODES };
        match try_with(Limit { nodes, ..Limit::default() }) {
            Err(why) if limits.contains(&None) => {
                let mut findings =
                    try_with(Limit { clock: Some(FALLBACK_CLOCK), ..Limit::default() }).map_err(SpecError::new)?;
                findings.warnings.push(format!("playing at {FALLBACK_CLOCK}, since a node limit failed: {why}"));
                Ok(findings)
            }
            findings => findings.map_err(SpecError::new),
        }
    }

    fn default_name(&self, players: &[opposition_proto::Player], parameters: &[Parameter]) -> String {
        match (players, self.effective_preset()) {
            _ if self.is_self_play => "self-play".to_owned(),
            ([first, second], _) => format!("{} vs {}", first.name, second.name),
            (_, Some(preset)) => preset.name().to_owned(),
            _ if parameters.len() == 1 => format!("1 parameter of {}", players[0].name),
            _ => format!("{} parameters of {}", parameters.len(), players[0].name),
        }
    }

    fn tuning(&self, parameters: Vec<Parameter>, pairs: u64, test_games: u64) -> Tuning {
        let method = match self.optimiser.unwrap_or(OptimiserName::Guided) {
            OptimiserName::Guided => Method::Guided,
            OptimiserName::Spsa => Method::Spsa,
            OptimiserName::Classic => {
                Method::Classic { opposition: self.opposition.unwrap_or(true), history: self.history.unwrap_or(true) }
            }
        };
        let verify_games = self.verify.unwrap_or(test_games).next_multiple_of(2);
        let progress_pairs = (pairs / PROGRESS_DIVISOR).min(*PROGRESS_PAIRS.end());
        let has_progress =
            self.progress_matches.unwrap_or(verify_games > 0) && PROGRESS_PAIRS.contains(&progress_pairs);
        Tuning {
            method,
            parameters,
            window: self.window.unwrap_or_else(|| method.default_window(pairs)),
            verify_games,
            from: self.from,
            progress_pairs: if has_progress { progress_pairs } else { 0 },
        }
    }
}

/// 4,000 games for 4 parameters, 11,000 for 30, and 28,000 for 200.
fn tuning_games(parameters: &[Parameter]) -> u64 {
    1000 * (2.0 * (parameters.len() as f64).sqrt()).round() as u64
}

fn fresh_pairs(tuning: &Tuning) -> u64 {
    tuning.verify_games / 2 + PROGRESS_MATCHES * tuning.progress_pairs
}

/// A book as it is stored.
struct BookText {
    name: String,
    text: String,
    positions: u64,
    is_chess960: bool,
}

impl BookText {
    fn read(path: &Path, warnings: &mut Vec<String>) -> Result<Self, SpecError> {
        let boards = opposition_core::book::read(path).map_err(|error| SpecError::new(error.to_string()))?;
        let (name, mut text, mut seen) = (path.display().to_string(), String::new(), HashSet::new());
        for board in boards.iter().filter(|board| seen.insert(board.key())) {
            text.push_str(&board.fen());
            text.push('\n');
        }
        if seen.len() < boards.len() {
            warnings.push(format!("{name}: {} repeated openings are left out", boards.len() - seen.len()));
        }
        Ok(Self { name, text, positions: seen.len() as u64, is_chess960: boards.iter().any(Board::is_chess960) })
    }

    /// Sets openings aside for fresh games, and cuts a claim's games to what they can support.
    fn share_out(&self, spec: &mut Spec, warnings: &mut Vec<String>) {
        let Self { name, positions, .. } = self;
        let tuning_pairs = spec.games / 2;
        let reserved = spec.tuning.as_ref().map_or(*positions, |tuning| {
            fresh_pairs(tuning).min(positions.saturating_sub(tuning_pairs).max(positions / 2))
        });
        spec.book = Some(Book { file: Artefact::of(self.text.as_bytes()), positions: *positions, reserved });
        let (games, what) = match &mut spec.tuning {
            Some(tuning) => (&mut tuning.verify_games, "verification"),
            None => (&mut spec.games, "match"),
        };
        if spec.deterministic && reserved > 0 && *games > 2 * reserved {
            warnings.push(format!(
                "{name}: the book has only {reserved} openings for this {what}, and a repeated game is no new \
                 evidence, so it plays {} games instead of {games}; use a larger book for more",
                2 * reserved
            ));
            *games = 2 * reserved;
        }
    }
}
