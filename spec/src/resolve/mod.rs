//! The one way from a draft to a run: fills in the defaults, and checks all that can be checked before a game.

mod book;
mod budget;
pub(crate) mod engines;
mod evaluator;
mod machine;
pub(crate) mod options;
mod parameters;
mod pasted;
mod player;
mod preflight;
mod scales;
mod seed;
mod tuning;

use std::path::Path;

use book::BookText;
use engines::Engines;
pub use machine::Machine;
use opposition_model::{
    ARBITER, Kind, Limit, MAX_GAMES, Match, Openings, Origin, PROGRESS_MATCHES, Player, Run, SelfPlay, Tunable,
};
pub use pasted::resolve_pasted;
use player::Prepared;
use preflight::Preflight;
pub use preflight::SELF_PLAY_NODES;
pub use seed::draw_seed;

use crate::draft::unused;
use crate::draft::{MATCH_GAMES, MOST_SPRT_GAMES};
use crate::error::{SpecError, ensure};
use crate::{Draft, KindDraft};

/// A run that is ready to submit.
pub struct Resolved {
    pub run: Run,
    /// The contents of those of its artefacts that the coordinator may lack.
    pub files: Vec<Vec<u8>>,
    pub warnings: Vec<String>,
    /// One core's time for the whole run, where a preflight has measured it.
    pub core_seconds: Option<f64>,
}

impl Draft {
    /// Builds and tries the engines on `machine`, and fills in all that was left out.
    pub fn resolve_on(self, machine: &Machine) -> Result<Resolved, SpecError> {
        resolve(&self, machine)
    }
}

/// The stored run `number` again, on new openings. It reads no file and runs no program.
pub fn resolve_rerun(number: u64, earlier: &Run) -> Result<Resolved, SpecError> {
    resolve(&Draft::rerun(number, earlier), &engines::NoEngines)
}

pub(crate) fn resolve(draft: &Draft, engines: &dyn Engines) -> Result<Resolved, SpecError> {
    check_sizes(draft)?;
    unused::refuse(draft)?;
    let sprt = draft.sprt.resolve()?;
    let seed = seed::seed_of(draft);
    let games = draft.games.unwrap_or(usual_match_games(draft)).next_multiple_of(2);
    let mut warnings = warnings_about_files(draft);

    // A mistake in the book should show before an engine is built.
    let book = engines.book(draft, &mut warnings)?;
    let mut sides = player::prepare(draft, engines, &mut warnings)?;
    let book = BookText::of_engine(draft, &sides[0], book.as_ref(), games / 2, seed)?.or(book);
    if let Some(book) = &book {
        book.require_playable_by(&sides)?;
    }
    let stored = draft.sources.stored.as_ref();
    let chess960 =
        book.as_ref().map_or(stored.is_some_and(|stored| stored.chess960), |book| book.chess960_source.is_some());
    let rules = draft.play.rules(draft.adjudication, chess960)?;
    let parameters = parameters::take(draft, &mut sides[0], &mut warnings)?;
    let preflight = preflight::limit_and_try(draft, &mut sides, &parameters, chess960, engines, &mut warnings)?;

    // The parts of a range are merged onto its start, which is the second side.
    let range = draft.sources.range.as_ref();
    let first_seated = usize::from(range.is_some());
    let (players, limit) = seat(&sides[first_seated..], &preflight.limits[first_seated..]);
    let name = draft.name.clone().unwrap_or_else(|| default_name(draft, &players, &parameters));
    let (kind, games) = match &draft.kind {
        KindDraft::Match { .. } => {
            (range.map_or(Kind::Match(Match { sprt }), |range| Kind::Parts(range.measured.clone())), games)
        }
        KindDraft::SelfPlay(self_play) => {
            (Kind::SelfPlay(SelfPlay { data_format: self_play.data_format.unwrap_or_default() }), games)
        }
        KindDraft::Tune(tune) => {
            let planner = tuning::Planner { draft, tune, player: &players[0], preflight: &preflight };
            planner.plan(parameters, sprt, &mut warnings)?
        }
        KindDraft::StoredTune(tune) => (tuning::again(draft, tune, parameters, sprt)?, games),
    };
    let mut run = Run {
        format: Run::FORMAT,
        name,
        seed,
        priority: draft.priority.unwrap_or(0),
        games,
        players,
        limit,
        rules,
        arbiter_version: ARBITER,
        openings: stored.and_then(|stored| stored.book.clone()).map_or(Openings::Generated, Openings::Book),
        deterministic: preflight.is_deterministic,
        keep_all_games: draft.play.keep_all_games.unwrap_or(!matches!(kind, Kind::Tune(_))),
        kind,
        pooling: draft.sources.pooling.clone(),
        origin: origin(draft, &sides[first_seated..], engines),
    };
    run.games = run.round_games(run.games);
    run.rules.reference_nps = reference_nps(draft, &run, engines);
    if let Some(book) = &book {
        run.set_book(book.artefact(), book.positions);
    }
    let run = run.cut_to_book(&mut warnings)?;
    ensure(run.games > 0, "the book has too few openings for every part to meet every other; use a larger one")?;
    warnings.extend(run.book_warnings(run.games));
    warnings.extend(unused::warnings(draft, run.has_timed_games()));

    let mut files: Vec<Vec<u8>> = sides.into_iter().flat_map(|side| side.files).collect();
    files.dedup();
    files.extend(book.map(|book| book.text.into_bytes()));
    Ok(Resolved { core_seconds: core_seconds(&run, &preflight), run, files, warnings })
}

fn check_sizes(draft: &Draft) -> Result<(), SpecError> {
    let verify = draft.tune().and_then(|tune| tune.verify).unwrap_or(0);
    ensure(
        draft.games.is_none_or(|games| (1..=MAX_GAMES).contains(&games)) && verify <= MAX_GAMES,
        format!("a run plays 1 to {MAX_GAMES} games"),
    )
}

/// Of a match or a verification.
fn usual_match_games(draft: &Draft) -> u64 {
    if draft.sprt.bounds.is_some() { MOST_SPRT_GAMES } else { MATCH_GAMES }
}

fn warnings_about_files(draft: &Draft) -> Vec<String> {
    let of_parameters = draft.tune().into_iter().flat_map(|tune| &tune.parameters.warnings);
    of_parameters.chain(draft.players().flat_map(|player| &player.warnings)).cloned().collect()
}

/// The run's two players, and its limit, which is the first's. A tune has one side, which plays itself.
fn seat(sides: &[Prepared], limits: &[Limit]) -> ([Player; 2], Limit) {
    let last = sides.len() - 1;
    let [mut first, mut second] = [0, last].map(|side| sides[side].player.clone());
    if last > 0 && first.name == second.name {
        first.name += " A";
        second.name += " B";
    }
    second.own_limit = Some(limits[last]).filter(|&limit| limit != limits[0]);
    ([first, second], limits[0])
}

/// Clocks are meant for this machine's speed, unless the draft or a player states one.
fn reference_nps(draft: &Draft, run: &Run, engines: &dyn Engines) -> Option<u64> {
    match draft.play.reference_nps {
        _ if !run.has_timed_games() => None,
        Some(0) => None,
        Some(nps) => Some(nps),
        None if run.players.iter().any(|player| player.nps.is_some()) => None,
        None => Some(engines.reference_nps()),
    }
}

fn origin(draft: &Draft, sides: &[Prepared], engines: &dyn Engines) -> Origin {
    let (sources, stored) = (&draft.sources, draft.sources.stored.as_ref());
    let sides = [&sides[0], &sides[sides.len() - 1]];
    let (book, book_part) = match (&draft.book, stored) {
        // The engine has made the run's book from this one.
        (Some(_), _) if draft.genfens().is_some() => (None, None),
        (Some(path), None) => (Some(full_path(path)), sources.book_part),
        (Some(path), Some(_)) => (Some(full_path(path)), None),
        (None, Some(stored)) => (stored.book_path.clone(), sources.book_part),
        (None, None) => (None, None),
    };
    let verify_at = match draft.tune() {
        Some(tune) => tune.verify_at.iter().map(ToString::to_string).collect(),
        None => stored.map(|stored| stored.verify_at.clone()).unwrap_or_default(),
    };
    Origin {
        version: Some(engines.core().version),
        book,
        networks: sides.map(|side| side.network_path.clone()),
        committed_network_hashes: sides.map(|side| side.committed_network_hash.clone()),
        subjects: sides.map(|side| side.subject.clone()),
        stage: sources.stage.clone(),
        book_part,
        verify_at,
        given_seed: None,
        is_unseeded: draft.seed.is_none(),
        fork: sources.fork.clone(),
        rerun_of: stored.and_then(|stored| stored.number),
        is_round_robin: false,
        parts: sources.range.as_ref().map(|range| range.all.clone()).unwrap_or_default(),
    }
}

fn default_name(draft: &Draft, [first, second]: &[Player; 2], parameters: &[Tunable]) -> String {
    match (&draft.kind, parameters::preset(draft), parameters.len()) {
        (KindDraft::SelfPlay(_), ..) if draft.engine.kind.is_uci() => {
            format!("self-play of {}", first.name.strip_suffix(" A").unwrap_or(&first.name))
        }
        (KindDraft::SelfPlay(_), ..) => "self-play".to_owned(),
        (KindDraft::Match { .. }, ..) => format!("{} vs {}", first.name, second.name),
        (_, Some(preset), _) => preset.name().to_owned(),
        (_, None, 1) => format!("1 parameter of {}", first.name),
        (_, None, count) => format!("{count} parameters of {}", first.name),
    }
}

fn full_path(path: &Path) -> String {
    std::path::absolute(path).as_deref().unwrap_or(path).display().to_string()
}

fn core_seconds(run: &Run, preflight: &Preflight) -> Option<f64> {
    let mut games = run.games as f64;
    if let Some(tune) = run.tune() {
        games += (2 * PROGRESS_MATCHES * tune.progress_pairs) as f64;
        for verification in run.fresh_matches() {
            games += 2.0 * verification.most_pairs as f64 * run.cost(verification.matchup);
        }
    }
    Some(preflight.seconds_per_game? * games * f64::from(run.cores_per_game()))
}
