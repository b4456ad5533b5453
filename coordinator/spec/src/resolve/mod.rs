//! Fills in a draft's defaults, and checks all that can be checked before a game is played.

mod book;
mod budget;
pub(crate) mod engines;
mod evaluator;
mod machine;
pub(crate) mod options;
mod pasted;
mod player;
mod preflight;
mod rerun;
mod scales;
mod seed;
mod terms;
mod tuning;

use book::BookText;
use engines::Engines;
pub use machine::Machine;
use opposition_core::Preset;
use opposition_optimiser::Parameter;
pub use pasted::resolve_pasted;
use player::Prepared;
use preflight::Preflight;
use scales::Tunable;
use seed::FIRST_TUNES_SEED;
pub(crate) use seed::fresh_seed;

use crate::definition::{Definition, PROGRESS_MATCHES};
use crate::error::{SpecError, ensure};
use crate::stored::{Additions, FORMAT, Provenance};
use crate::{Draft, EngineKind, FurtherVerification, MAX_GAMES, Spec};

const MOST_WARNINGS_OF_A_KIND: usize = 5;
const TEST_GAMES: u64 = 1000;
const MOST_SPRT_GAMES: u64 = 100_000;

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
    /// Builds and tries the engines on `machine`, and fills in all that was left out.
    pub fn resolve_on(self, machine: &Machine) -> Result<Resolved, SpecError> {
        self.resolve_with(machine)
    }

    pub(crate) fn resolve_with(self, engines: &dyn Engines) -> Result<Resolved, SpecError> {
        let is_unseeded = self.seed.is_none();
        // Only the coordinator knows whether a tune is the first, and gives any other a fresh seed too.
        let seed = self.seed.unwrap_or_else(|| if self.is_tune() { FIRST_TUNES_SEED } else { fresh_seed() });
        let mut resolved = Self { seed: Some(seed), ..self }.without_released_fields().resolve_checked(engines)?;
        resolved.spec.provenance.is_unseeded = is_unseeded;
        Ok(resolved)
    }

    fn resolve_checked(&self, engines: &dyn Engines) -> Result<Resolved, SpecError> {
        self.check_sizes()?;
        self.refuse_unused_settings()?;
        let sprt = self.sprt.map(|bounds| bounds.test_with(self.model, self.alpha, self.beta)).transpose()?;
        let of_players = self.players().flat_map(|player| &player.warnings);
        let mut warnings: Vec<String> = self.warnings.iter().chain(of_players).cloned().collect();

        let book = self.book.as_deref().map(|path| BookText::read(path, self.book_part, &mut warnings)).transpose()?;
        let mut sides = self.prepare_players(engines, &mut warnings)?;
        let games = self.games.unwrap_or(self.usual_test_games()).next_multiple_of(2);
        let book = self.generated_book(&sides[0], games / 2)?.or(book);
        let chess960 = book.as_ref().is_some_and(|book| book.is_chess960);
        let tunables = self.parameters_of(&mut sides[0], &mut warnings)?;
        let parameters: Vec<Parameter> = tunables.iter().map(|tunable| tunable.parameter.clone()).collect();
        let preflight = self.limit_and_try(&mut sides, &parameters, chess960, engines, &mut warnings)?;
        let mut spec = Spec {
            format: FORMAT,
            name: String::new(),
            seed: self.seed.unwrap_or(1),
            priority: self.priority.unwrap_or(0),
            games,
            core: engines.core(),
            rules: self.rules(&sides, &parameters, chess960),
            book: None,
            deterministic: preflight.is_deterministic,
            keep_all_games: self.play.keep_all_games.unwrap_or(!self.is_tune()),
            is_self_play: self.is_self_play,
            sprt,
            tuning: None,
            additions: Additions::default(),
            provenance: self.provenance(&sides)?,
        };
        spec.name = self.name.clone().unwrap_or_else(|| self.default_name(&spec));
        if self.is_tune() {
            scales::add_scales(&mut spec, &tunables);
            self.add_tuning(&mut spec, parameters, &preflight, &mut warnings)?;
        }
        spec.book = book.as_ref().map(|book| book.share_out(&spec));

        let is_timed = Definition::new(spec.clone())?.limits.iter().any(|limit| limit.is_timed);
        self.add_terms(&mut spec, &sides, is_timed, engines)?;
        let definition = Definition::new(spec)?.cut_to_book(&mut warnings)?;
        warnings.extend(definition.book_warnings(definition.games()));
        warnings.extend(self.unused_settings(is_timed));

        let mut files: Vec<Vec<u8>> = sides.into_iter().flat_map(|side| side.files).collect();
        files.dedup();
        files.extend(book.map(|book| book.text.into_bytes()));
        Ok(Resolved {
            spec: definition.spec().clone(),
            files,
            warnings,
            core_seconds: core_seconds(&definition, &preflight),
        })
    }

    fn provenance(&self, sides: &[Prepared]) -> Result<Provenance, SpecError> {
        let word = |further: &FurtherVerification| match further {
            FurtherVerification::At(limit) => Ok(crate::limit::label(&limit.resolve()?.unwrap_or_default())),
            FurtherVerification::NotTheUsual => Ok("none".to_owned()),
        };
        let players = [&self.engine, self.opponent.as_ref().unwrap_or(&self.engine)];
        Ok(Provenance {
            book: self.book.as_deref().map(full_path),
            networks: players.map(|player| player.network.as_deref().map(full_path)),
            subjects: [sides.first(), sides.last()].map(|side| side?.subject.clone()),
            stage: self.stage.as_ref().map(|stage| stage.name.clone()),
            fork: self.stage.as_ref().and_then(|stage| stage.fork.clone()),
            data_format: self.data_format,
            book_part: self.book_part.filter(|_| self.book.is_some()),
            verify_at: self.verify_at.iter().map(word).collect::<Result<_, SpecError>>()?,
            ..Provenance::default()
        })
    }

    fn check_sizes(&self) -> Result<(), SpecError> {
        ensure(
            self.games.is_none_or(|games| (1..=MAX_GAMES).contains(&games)) && self.verify.unwrap_or(0) <= MAX_GAMES,
            format!("a run plays 1 to {MAX_GAMES} games"),
        )
    }

    /// Of a match or a verification.
    fn usual_test_games(&self) -> u64 {
        if self.sprt.is_some() { MOST_SPRT_GAMES } else { TEST_GAMES }
    }

    /// The preset in force: with nothing to tune, the built-in engine tunes its piece values or its network's.
    fn effective_preset(&self) -> Option<Preset> {
        let is_bare = self.parameters.is_empty() && self.is_tune() && self.engine.kind == EngineKind::Builtin;
        let wants_network = self.engine.evaluator.as_deref() == Some("moe") || self.engine.network.is_some();
        self.preset.or(is_bare.then_some(if wants_network { Preset::Moe } else { Preset::Material }))
    }

    /// The tuned parameters. Their fixed settings become their starts, and are taken from the player.
    fn parameters_of(&self, tuned: &mut Prepared, warnings: &mut Vec<String>) -> Result<Vec<Tunable>, SpecError> {
        let drafts = match self.effective_preset() {
            Some(preset) => options::with_preset(preset, self.parameters.clone(), &tuned.player.settings),
            None => self.parameters.clone(),
        };
        if self.is_tune() {
            ensure(!drafts.is_empty(), "there is nothing to tune; name the engine's options with --params FILE")?;
        } else {
            ensure(drafts.is_empty(), "a match tunes nothing; remove the parameters or the opponent")?;
        }
        let tunables = tuned.options.parameters(&drafts, &tuned.player.settings)?;
        let outside = self.parameters.iter().filter_map(|draft| tuned.options.warning_of_default_outside(draft));
        warnings.extend(outside.take(MOST_WARNINGS_OF_A_KIND));
        let names: std::collections::HashSet<_> = tunables.iter().map(|tunable| &tunable.parameter.name).collect();
        tuned.player.settings.retain(|setting| !names.contains(&setting.name));
        Ok(tunables)
    }

    fn default_name(&self, spec: &Spec) -> String {
        let players: Vec<&str> = spec.players().map(|player| player.name.as_str()).collect();
        match (self.effective_preset(), spec.rules.tuned.len()) {
            _ if self.is_self_play && self.engine.kind.is_uci() => {
                format!("self-play of {}", players[0].strip_suffix(" A").unwrap_or(players[0]))
            }
            _ if self.is_self_play => "self-play".to_owned(),
            _ if !self.is_tune() => players.join(" vs "),
            (Some(preset), _) => preset.name().to_owned(),
            (None, 1) => format!("1 parameter of {}", players[0]),
            (None, count) => format!("{count} parameters of {}", players[0]),
        }
    }
}

fn full_path(path: &std::path::Path) -> String {
    std::path::absolute(path).as_deref().unwrap_or(path).display().to_string()
}

fn core_seconds(definition: &Definition, preflight: &Preflight) -> Option<f64> {
    let tuning_games =
        definition.tune().map_or(0, |tune| definition.games() + 2 * PROGRESS_MATCHES * tune.progress_pairs);
    let tests = definition.tests().iter().map(|test| 2.0 * test.most_pairs as f64 * definition.limit(test.limit).cost);
    let games = if definition.tests().is_empty() {
        definition.games() as f64
    } else {
        tuning_games as f64 + tests.sum::<f64>()
    };
    Some(preflight.seconds_per_game? * games * f64::from(definition.cores_per_game))
}
