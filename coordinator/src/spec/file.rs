//! Reads a spec from TOML.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use opposition_optimiser::stats::Model;
use opposition_proto::{Adjudication, Draw, Resign};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use toml::{Spanned, Value};

use super::draft::{Draft, DraftLimit, EngineDraft, EngineKind, OptimiserName, SettingDraft, SprtBounds};
use super::error::{Source, SpecError, excerpt, suggestion};
use super::parameter_file::{read_parameters, read_values};
use super::parameters::{Number, NumberType, ParameterDraft};
use super::{MAX_GAMES, check_name};

/// The commented spec that `opposition init` writes.
pub const TEMPLATE: &str = include_str!("template.toml");

const FORMAT: u32 = 1;

type Table<T> = BTreeMap<Spanned<String>, T>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct SpecFile {
    format: Option<Spanned<u32>>,
    name: Option<Spanned<String>>,
    games: Option<Spanned<u64>>,
    verify: Option<u64>,
    sprt: Option<Spanned<SprtBounds>>,
    model: Option<Model>,
    #[serde(alias = "optimizer")]
    optimiser: Option<OptimiserName>,
    opposition: Option<bool>,
    history: Option<bool>,
    seed: Option<u64>,
    priority: Option<i32>,
    window: Option<Spanned<u64>>,
    from: Option<u64>,
    progress_matches: Option<bool>,
    preset: Option<Spanned<String>>,
    params: Option<Spanned<PathBuf>>,
    play: PlayTable,
    engine: EngineTable,
    opponent: Option<EngineTable>,
    parameters: Table<ParameterRow>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct PlayTable {
    nodes: Option<Spanned<u64>>,
    depth: Option<Spanned<u32>>,
    movetime: Option<Spanned<u32>>,
    tc: Option<Spanned<String>>,
    book: Option<Spanned<PathBuf>>,
    resign: Option<Spanned<Value>>,
    draw: Option<Spanned<Value>>,
    syzygy_pieces: u32,
    time_margin_ms: Option<u32>,
    reference_nps: Option<u64>,
    keep_all_games: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct EngineTable {
    name: Option<String>,
    command: Option<Spanned<PathBuf>>,
    git: Option<Spanned<String>>,
    rev: Option<Spanned<String>>,
    bench: Option<Spanned<u64>>,
    eval: Option<String>,
    net: Option<Spanned<PathBuf>>,
    values: Option<Spanned<PathBuf>>,
    restart: bool,
    options: Table<Value>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ParameterRow {
    start: Option<Number>,
    min: Option<Number>,
    max: Option<Number>,
    r#type: Option<NumberType>,
    c_end: Option<f64>,
    r_end: Option<f64>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ResignTable {
    moves: Option<u32>,
    score: Option<u32>,
    two_sided: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct DrawTable {
    from_move: Option<u32>,
    moves: Option<u32>,
    score: Option<u32>,
}

impl Draft {
    pub fn read(path: &Path) -> Result<Self, SpecError> {
        let source = Source::read(path)?;
        if source.text.trim().is_empty() {
            return Err(source.line(1).error("the spec is empty; `opposition init` writes an example"));
        }
        parse(&source)
    }
}

pub(super) fn parse(source: &Source) -> Result<Draft, SpecError> {
    let file: SpecFile = toml::from_str(&source.text).map_err(|error| {
        let offset = error.span().map_or(0, |span| span.start);
        let place = source.place_of(offset);
        let line = place.line().and_then(|line| source.text.lines().nth(line - 1)).unwrap_or_default();
        place.error(explain(error.message(), line))
    })?;
    let reader = Reader(source);
    reader.check(file.format, |format| match format {
        FORMAT => Ok(()),
        _ => Err(format!("this build reads format {FORMAT}, not {format}; upgrade opposition")),
    })?;
    let at_least_one = |number: u64| match number {
        1..=MAX_GAMES => Ok(number),
        _ => Err(format!("{number} is out of range; give 1 to {MAX_GAMES}")),
    };
    let mut parameters = reader.path(file.params)?.map(|path| read_parameters(&path)).transpose()?.unwrap_or_default();
    parameters.extend(in_file_order(file.parameters).map(|(name, row)| ParameterDraft {
        place: source.place_of(name.span().start),
        name: name.into_inner(),
        start: row.start,
        min: row.min,
        max: row.max,
        number_type: row.r#type,
        c_end: row.c_end,
        r_end: row.r_end,
    }));
    Ok(Draft {
        name: reader.check(file.name, |name| check_name(&name).map(|()| name))?,
        seed: file.seed,
        priority: file.priority,
        games: reader.check(file.games, at_least_one)?,
        sprt: reader.check(file.sprt, |bounds| bounds.test(file.model).map(|_| bounds))?,
        model: file.model,
        limit: reader.limit(&file.play)?,
        adjudication: Some(reader.adjudication(&file.play)?),
        book: reader.path(file.play.book)?,
        engine: reader.engine(file.engine)?,
        opponent: file.opponent.map(|opponent| reader.engine(opponent)).transpose()?,
        time_margin_ms: file.play.time_margin_ms,
        reference_nps: file.play.reference_nps,
        keep_all_games: file.play.keep_all_games,
        skip_preflight: false,
        is_self_play: false,
        preset: reader.check(file.preset, |preset| preset.parse())?,
        parameters,
        optimiser: file.optimiser,
        opposition: file.opposition,
        history: file.history,
        verify: file.verify,
        window: reader.check(file.window, at_least_one)?,
        from: file.from,
        progress_matches: file.progress_matches,
    })
}

/// Turns serde's "unknown field `a`, expected one of `b`, `c`" into a suggestion, and quotes the line otherwise.
fn explain(message: &str, line: &str) -> String {
    let mut quoted = message.split('`').skip(1).step_by(2);
    match quoted.next() {
        Some(key) if message.starts_with("unknown field") => {
            format!("unknown key `{}`{}", excerpt(key), suggestion(key, quoted))
        }
        _ => {
            let message = message.replace("struct ParameterRow", "a table such as { min = 100, max = 900 }");
            format!("{}, in `{}`; `opposition init` writes an example", excerpt_message(&message), excerpt(line.trim()))
        }
    }
}

fn excerpt_message(message: &str) -> String {
    message.lines().next().unwrap_or_default().chars().take(300).collect()
}

fn in_file_order<T>(table: Table<T>) -> impl Iterator<Item = (Spanned<String>, T)> {
    let mut rows: Vec<_> = table.into_iter().collect();
    rows.sort_by_key(|(key, _)| key.span().start);
    rows.into_iter()
}

/// Checks values whose errors should name their line.
struct Reader<'a>(&'a Source);

impl Reader<'_> {
    fn check<T, U, E: ToString>(
        &self,
        value: Option<Spanned<T>>,
        convert: impl FnOnce(T) -> Result<U, E>,
    ) -> Result<Option<U>, SpecError> {
        let Some(value) = value else { return Ok(None) };
        let place = self.0.place_of(value.span().start);
        convert(value.into_inner()).map(Some).map_err(|error| place.error(error.to_string()))
    }

    fn path(&self, path: Option<Spanned<PathBuf>>) -> Result<Option<PathBuf>, SpecError> {
        self.check(path, |path| match self.0.folder().join(path) {
            path if path.exists() => Ok(path),
            path => Err(format!("there is no file {}; paths are relative to the spec", path.display())),
        })
    }

    fn limit(&self, play: &PlayTable) -> Result<DraftLimit, SpecError> {
        let none = DraftLimit::default();
        self.check(play.nodes.clone(), |nodes| DraftLimit { nodes: Some(nodes), ..none }.resolve())?;
        self.check(play.depth.clone(), |depth| DraftLimit { depth: Some(depth), ..none }.resolve())?;
        self.check(play.movetime.clone(), |time| DraftLimit { move_time_ms: Some(time), ..none }.resolve())?;
        Ok(DraftLimit {
            nodes: play.nodes.clone().map(Spanned::into_inner),
            depth: play.depth.clone().map(Spanned::into_inner),
            move_time_ms: play.movetime.clone().map(Spanned::into_inner),
            clock: self.check(play.tc.clone(), |clock| clock.parse())?,
        })
    }

    fn adjudication(&self, play: &PlayTable) -> Result<Adjudication, SpecError> {
        let usual = Draft::USUAL_ADJUDICATION;
        let resign = self.rule::<ResignTable>(&play.resign)?.zip(usual.resign).map(|(table, usual)| Resign {
            moves: table.moves.unwrap_or(usual.moves),
            score: table.score.unwrap_or(usual.score),
            two_sided: table.two_sided.unwrap_or(usual.two_sided),
        });
        let draw = self.rule::<DrawTable>(&play.draw)?.zip(usual.draw).map(|(table, usual)| Draw {
            from_move: table.from_move.unwrap_or(usual.from_move),
            moves: table.moves.unwrap_or(usual.moves),
            score: table.score.unwrap_or(usual.score),
        });
        Ok(Adjudication {
            resign: resign.filter(|resign| resign.moves > 0),
            draw: draw.filter(|draw| draw.moves > 0),
            syzygy_pieces: play.syzygy_pieces,
        })
    }

    /// A rule is on unless it is `false`; a table changes some of its numbers.
    fn rule<T: DeserializeOwned + Default>(&self, value: &Option<Spanned<Value>>) -> Result<Option<T>, SpecError> {
        let rule = self.check(value.clone(), |value| match value {
            Value::Boolean(is_on) => Ok(is_on.then(T::default)),
            table => (table.clone().try_into().map(Some))
                .map_err(|error: toml::de::Error| explain(error.message(), &table.to_string())),
        })?;
        Ok(rule.unwrap_or_else(|| Some(T::default())))
    }

    fn engine(&self, table: EngineTable) -> Result<EngineDraft, SpecError> {
        let needs_git = |_| if table.git.is_some() { Ok(()) } else { Err("this key belongs with `git`; add that") };
        self.check(table.rev.clone(), |_| needs_git(()))?;
        self.check(table.bench.clone(), |_| needs_git(()))?;
        let command = self.check(table.command, |command| match (&table.git, self.0.folder().join(&command)) {
            (Some(_), _) => Err("an engine has `command` or `git`, not both; remove one"),
            // A bare name that is not beside the spec is looked for on the PATH.
            (None, beside) if !beside.exists() && command.components().count() == 1 => Ok(command),
            (None, beside) => Ok(beside),
        })?;
        let git = table.git.map(|url| {
            let (url, beside) = (url.get_ref(), self.0.folder().join(url.get_ref()));
            EngineKind::Git {
                url: if beside.is_dir() { beside.display().to_string() } else { url.clone() },
                revision: table.rev.map(Spanned::into_inner).unwrap_or_default(),
                bench: table.bench.map_or(0, Spanned::into_inner),
            }
        });
        let mut settings = self.path(table.values)?.map(|path| read_values(&path)).transpose()?.unwrap_or_default();
        for (name, value) in in_file_order(table.options) {
            let place = self.0.place_of(name.span().start);
            let value = match value {
                Value::String(text) => text,
                Value::Integer(_) | Value::Float(_) | Value::Boolean(_) => value.to_string(),
                _ => return Err(place.error("an option's value is text, a number, true or false")),
            };
            settings.push(SettingDraft { name: name.into_inner(), value, place });
        }
        Ok(EngineDraft {
            kind: command.map(EngineKind::Command).or(git).unwrap_or_default(),
            name: table.name,
            evaluator: table.eval,
            network: self.path(table.net)?,
            restart: table.restart,
            limit: DraftLimit::default(),
            settings,
        })
    }
}
