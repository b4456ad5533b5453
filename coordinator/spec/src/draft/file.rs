//! Reads a spec from TOML.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use opposition_optimiser::Scale;
use opposition_optimiser::stats::Model;
use opposition_proto::{Adjudication, Draw, Resign};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use toml::de::{DeTable, DeValue};
use toml::{Spanned, Value};

use super::parameter::{Number, NumberType, ParameterDraft, Start};
use super::parameter_file::{read_parameters, read_values};
use super::player::shell_words;
use super::toml_text::{explain, explain_toml, parse_toml};
use super::{Draft, EngineDraft, EngineKind, OptimiserName, PlaySettings, SettingDraft, SprtBounds};
use crate::error::{Source, SpecError, check_name};
use crate::stored::BookPart;
use crate::{DraftLimit, MAX_GAMES};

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
    hours: Option<Spanned<f64>>,
    r#for: Option<Spanned<String>>,
    verify: Option<u64>,
    verify_at: Option<Spanned<Value>>,
    sprt: Option<Spanned<SprtBounds>>,
    model: Option<Model>,
    alpha: Option<Spanned<f64>>,
    beta: Option<Spanned<f64>>,
    book_part: Option<Spanned<BookPart>>,
    #[serde(alias = "optimizer")]
    optimiser: Option<OptimiserName>,
    optimiser_revision: Option<Spanned<u32>>,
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

/// The keys of `[play]` that are not [`PlaySettings`].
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
    committed_net: Option<Spanned<String>>,
    values: Option<Spanned<PathBuf>>,
    restart: bool,
    args: Option<Spanned<Value>>,
    dir: Option<PathBuf>,
    make: Option<Spanned<Value>>,
    nps: Option<u64>,
    tc: Option<Spanned<String>>,
    options: Table<Value>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ParameterRow {
    start: Option<Start>,
    min: Option<Number>,
    max: Option<Number>,
    r#type: Option<NumberType>,
    scale: Option<Scale>,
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
        Ok(Self { spec_file: Some(path.to_owned()), ..parse(&source)? }.with_released_fields())
    }
}

pub(crate) fn parse(source: &Source) -> Result<Draft, SpecError> {
    parse_document(source, parse_toml(source)?)
}

/// The spans of `document` are places in `source`.
pub(crate) fn parse_document(source: &Source, document: Spanned<DeTable<'_>>) -> Result<Draft, SpecError> {
    let (file, play) = read_tables(document).map_err(|error| explain_toml(source, &error))?;
    let reader = Reader(source);
    reader.check(file.format, |format| match format {
        FORMAT => Ok(()),
        _ => Err(format!("this build reads format {FORMAT}, not {format}; upgrade opposition")),
    })?;
    let at_least_one = |number: u64| match number {
        1..=MAX_GAMES => Ok(number),
        _ => Err(format!("{number} is out of range; give 1 to {MAX_GAMES}")),
    };
    let mut warnings = Vec::new();
    let from_file = reader.path(file.params)?.map(|path| read_parameters(&path, &mut warnings)).transpose()?;
    let mut parameters = from_file.unwrap_or_default();
    parameters.extend(in_file_order(file.parameters).map(|(name, row)| {
        ParameterDraft {
            place: source.place_of(name.span().start),
            name: name.into_inner(),
            min: row.min,
            max: row.max,
            number_type: row.r#type,
            c_end: row.c_end,
            r_end: row.r_end,
            scale: row.scale,
            ..ParameterDraft::default()
        }
        .starting_at(row.start)
    }));
    Ok(Draft {
        name: reader.check(file.name, |name| check_name(&name).map(|()| name))?,
        seed: file.seed,
        priority: file.priority,
        games: reader.check(file.games, at_least_one)?,
        sprt: reader.check(file.sprt, |bounds| bounds.test(file.model).map(|_| bounds))?,
        model: file.model,
        alpha: reader.check(file.alpha, check_error_rate)?,
        beta: reader.check(file.beta, check_error_rate)?,
        book_part: reader.check(file.book_part, |part @ BookPart(number, parts)| {
            if (1..=parts).contains(&number) { Ok(part) } else { Err("write the first of two parts as [1, 2]") }
        })?,
        limit: reader.limit(&file.play)?,
        adjudication: Some(reader.adjudication(&file.play)?),
        book: reader.path(file.play.book)?,
        engine: reader.engine(file.engine)?,
        opponent: file.opponent.map(|opponent| reader.engine(opponent)).transpose()?,
        play,
        warnings,
        preset: reader.check(file.preset, |preset| preset.parse())?,
        parameters,
        optimiser: file.optimiser,
        optimiser_revision: reader.check(file.optimiser_revision, check_revision)?,
        opposition: file.opposition,
        history: file.history,
        verify: file.verify,
        window: reader.check(file.window, at_least_one)?,
        from: file.from,
        progress_matches: file.progress_matches,
        target: reader.check(file.r#for, |limit| limit.parse())?,
        hours: reader.check(file.hours, check_hours)?,
        verify_at: reader.check(file.verify_at, limits_or_none)?.unwrap_or_default(),
        ..Draft::default()
    })
}

/// `[play]` fills two structs, and serde can neither refuse unknown keys nor give lines in a flattened one.
fn read_tables(mut document: Spanned<DeTable<'_>>) -> Result<(SpecFile, PlaySettings), toml::de::Error> {
    let mut settings = DeTable::new();
    if let Some(DeValue::Table(play)) = document.get_mut().get_mut("play").map(Spanned::get_mut) {
        settings.extend(PlaySettings::keys().iter().filter_map(|key| play.remove_entry(key.as_str())));
    }
    let settings = Spanned::new(document.span(), settings);
    let file = SpecFile::deserialize(toml::Deserializer::from(document))?;
    Ok((file, PlaySettings::deserialize(toml::Deserializer::from(settings))?))
}

pub(crate) fn check_revision(revision: u32) -> Result<u32, SpecError> {
    match revision {
        1 | 2 => Ok(revision),
        _ => Err(SpecError::new(format!("the optimisers have no revision {revision}; choose 1 or 2"))),
    }
}

fn check_error_rate(rate: f64) -> Result<f64, SpecError> {
    SprtBounds(0.0, 1.0).test_with(None, Some(rate), None).map(|_| rate)
}

pub(crate) fn check_hours(hours: f64) -> Result<f64, SpecError> {
    if hours.is_finite() && hours > 0.0 {
        Ok(hours)
    } else {
        Err(SpecError::new(format!("a tune cannot take {hours} hours; give a number above 0")))
    }
}

fn limits_or_none(value: Value) -> Result<Vec<super::FurtherVerification>, SpecError> {
    let words = match value {
        Value::String(word) => vec![word],
        list => list_of_text(list)?,
    };
    words.iter().map(|word| word.parse()).collect()
}

/// A list of words, or one text that is split as a shell would.
pub(crate) fn words(key: &str, value: Value) -> Result<Vec<String>, SpecError> {
    match value {
        Value::String(text) => shell_words(key, &text),
        list => list_of_text(list),
    }
}

fn list_of_text(value: Value) -> Result<Vec<String>, SpecError> {
    value.try_into().map_err(|_| SpecError::new("give text in quotes, or a list of such texts"))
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
        let by_keys = DraftLimit {
            nodes: play.nodes.clone().map(Spanned::into_inner),
            depth: play.depth.clone().map(Spanned::into_inner),
            move_time_ms: play.movetime.clone().map(Spanned::into_inner),
            clock: None,
        };
        Ok(self.check(play.tc.clone(), |limit| by_keys.and(limit.parse()?))?.unwrap_or(by_keys))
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
        let committed_network = self.check(table.committed_net, |path| match table.net {
            Some(_) => Err("an engine has `net` or `committed_net`, not both; remove one"),
            None => needs_git(()).map(|()| path),
        })?;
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
        let mut warnings = Vec::new();
        let from_file = self.path(table.values)?.map(|path| read_values(&path, &mut warnings)).transpose()?;
        let mut settings = from_file.unwrap_or_default();
        for (name, value) in in_file_order(table.options) {
            let place = self.0.place_of(name.span().start);
            let value = match value {
                Value::String(text) => text,
                Value::Integer(_) | Value::Float(_) | Value::Boolean(_) => value.to_string(),
                _ => return Err(place.error("an option's value is text, a number, true or false")),
            };
            settings.push(SettingDraft { name: name.into_inner(), value, place, may_be_rounded: false });
        }
        // A repository's folder is within the repository.
        let dir = table.dir.map(|dir| if git.is_some() { dir } else { self.0.folder().join(dir) });
        Ok(EngineDraft {
            kind: command.map(EngineKind::Command).or(git).unwrap_or_default(),
            name: table.name,
            evaluator: table.eval,
            network: self.path(table.net)?,
            committed_network,
            restart: table.restart,
            limit: self.check(table.tc, |limit| limit.parse())?.unwrap_or_default(),
            args: self.check(table.args, |args| words("args", args))?.unwrap_or_default(),
            dir,
            make: self.check(table.make, |make| words("make", make))?.unwrap_or_default(),
            nps: table.nps,
            settings,
            warnings,
            ..EngineDraft::default()
        })
    }
}
