//! Reads a spec from TOML.

use std::path::{Path, PathBuf};

use opposition_model::stats::Model;
use opposition_model::{Adjudication, BookPart, Draw, Limit, MAX_GAMES, Memory, Resign};
use serde::de::DeserializeOwned;
use toml::de::DeTable;
use toml::{Spanned, Value};

use super::parameter::ParameterDraft;
use super::parameter_file::read_values;
use super::player::shell_words;
use super::tables::{DrawTable, EngineTable, ParameterRow, PlayTable, ResignTable, Table, read_tables};
use super::toml_text::{parse_toml, quoting};
use super::{
    Draft, EngineDraft, EngineKind, KindDraft, ParameterList, SettingDraft, Sources, SprtBounds, SprtDraft, TuneDraft,
    USUAL_ADJUDICATION, VerifyAt, check_hours, unused,
};
use crate::error::{Source, SpecError, check_name};

/// The commented spec that `opposition init` writes.
pub const TEMPLATE: &str = include_str!("template.toml");

const FORMAT: u32 = 1;

pub(crate) fn read_spec(path: &Path) -> Result<Draft, SpecError> {
    let source = Source::read(path)?;
    if source.text.trim().is_empty() {
        return Err(source.line(1).error("the spec is empty; `opposition init` writes an example"));
    }
    let mut draft = parse(&source)?;
    draft.sources.spec_file = Some(path.to_owned());
    Ok(draft)
}

pub(crate) fn parse(source: &Source) -> Result<Draft, SpecError> {
    parse_document(source, parse_toml(source)?)
}

/// The spans of `document` are places in `source`.
pub(crate) fn parse_document(source: &Source, document: Spanned<DeTable<'_>>) -> Result<Draft, SpecError> {
    let (file, play) = read_tables(source, document)?;
    let reader = Reader(source);
    reader.check(file.format, |format| match format {
        FORMAT => Ok(()),
        _ => Err(format!("this build reads format {FORMAT}, not {format}; upgrade opposition")),
    })?;
    let tune = TuneDraft {
        preset: reader.check(file.preset, |preset| preset.parse())?,
        parameters: reader.parameters(file.params, file.parameters)?,
        optimiser: file.optimiser,
        opposition: file.opposition,
        history: file.history,
        verify: file.verify,
        verify_at: reader.check(file.verify_at, limits_or_none)?.unwrap_or_default(),
        window: reader.check(file.window, check_count)?,
        from: file.from,
        memory: reader.check(file.memory, memory)?,
        progress_matches: file.progress_matches,
        target: reader.check(file.r#for, |limit| limit.parse())?,
        hours: reader.check(file.hours, check_hours)?,
    };
    let kind = match file.opponent {
        Some(opponent) => {
            unused::refuse_in_a_match(&tune)?;
            KindDraft::Match { opponent: Box::new(reader.engine(opponent)?) }
        }
        None => KindDraft::Tune(tune),
    };
    let sprt = SprtDraft {
        bounds: reader.check(file.sprt, |bounds| check_bounds(bounds, file.model))?,
        model: file.model,
        alpha: reader.check(file.alpha, check_error_rate)?,
        beta: reader.check(file.beta, check_error_rate)?,
    };
    Ok(Draft {
        name: reader.check(file.name, |name| check_name(&name).map(|()| name))?,
        seed: file.seed,
        priority: file.priority,
        games: reader.check(file.games, check_count)?,
        sprt,
        limit: reader.limit(&file.play)?,
        adjudication: Some(reader.adjudication(&file.play)?),
        book: reader.path(file.play.book)?,
        play,
        skip_preflight: false,
        engine: reader.engine(file.engine)?,
        kind,
        sources: Sources { book_part: reader.check(file.book_part, check_book_part)?, ..Sources::default() },
    })
}

fn check_count(count: u64) -> Result<u64, String> {
    match count {
        1..=MAX_GAMES => Ok(count),
        _ => Err(format!("{count} is out of range; give 1 to {MAX_GAMES}")),
    }
}

fn check_book_part(part: BookPart) -> Result<BookPart, &'static str> {
    let BookPart(number, parts) = part;
    if (1..=parts).contains(&number) { Ok(part) } else { Err("write the first of two parts as [1, 2]") }
}

fn check_bounds(bounds: SprtBounds, model: Option<Model>) -> Result<SprtBounds, SpecError> {
    SprtDraft { bounds: Some(bounds), model, ..SprtDraft::default() }.resolve().map(|_| bounds)
}

fn check_error_rate(rate: f64) -> Result<f64, SpecError> {
    SprtDraft { bounds: Some(SprtBounds(0.0, 1.0)), alpha: Some(rate), ..SprtDraft::default() }.resolve().map(|_| rate)
}

fn memory(value: Value) -> Result<Memory, String> {
    let memory = match value {
        Value::Boolean(true) => Memory::Wanted,
        Value::Boolean(false) => Memory::Nothing,
        table => Memory::Drawn(table.try_into().map_err(|error: toml::de::Error| {
            format!("{}; `memory` is true, false, or the table that `export --format spec` writes", error.message())
        })?),
    };
    memory.check().map(|()| memory)
}

fn limits_or_none(value: Value) -> Result<Vec<VerifyAt>, SpecError> {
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

    /// Those of the file that `params` names, and then the spec's own.
    fn parameters(&self, file: Option<Spanned<PathBuf>>, own: Table<ParameterRow>) -> Result<ParameterList, SpecError> {
        let mut list = self.path(file)?.map(|path| ParameterList::read(&path)).transpose()?.unwrap_or_default();
        for (name, row) in in_file_order(own) {
            let parameter = ParameterDraft {
                place: self.0.place_of(name.span().start),
                name: name.into_inner(),
                min: row.min,
                max: row.max,
                number_type: row.r#type,
                c_end: row.c_end,
                r_end: row.r_end,
                scale: row.scale,
                ..ParameterDraft::default()
            };
            list.rows.push(parameter.starting_at(row.start));
        }
        Ok(list)
    }

    fn limit(&self, play: &PlayTable) -> Result<Option<Limit>, SpecError> {
        let none = Limit::default();
        let parts = [
            self.check(play.nodes.clone(), |nodes| Limit::of_nodes(nodes).checked())?,
            self.check(play.depth.clone(), |depth| Limit { depth: Some(depth), ..none }.checked())?,
            self.check(play.movetime.clone(), |time| Limit { move_time_ms: Some(time), ..none }.checked())?,
        ];
        let by_keys = parts.into_iter().flatten().flatten().fold(none, Limit::with);
        let whole = self.check(play.tc.clone(), |limit| by_keys.and(limit.parse()?))?.unwrap_or(by_keys);
        Ok(Some(whole).filter(Limit::is_given))
    }

    fn adjudication(&self, play: &PlayTable) -> Result<Adjudication, SpecError> {
        let usual = USUAL_ADJUDICATION;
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
            syzygy_pieces: Some(play.syzygy_pieces).filter(|&pieces| pieces > 0),
        })
    }

    /// A rule is on unless it is `false`; a table changes some of its numbers.
    fn rule<T: DeserializeOwned + Default>(&self, value: &Option<Spanned<Value>>) -> Result<Option<T>, SpecError> {
        let rule = self.check(value.clone(), |value| match value {
            Value::Boolean(is_on) => Ok(is_on.then(T::default)),
            table => table.clone().try_into().map(Some).map_err(|error| quoting(&error, &table.to_string())),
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
                revision: table.rev.map(Spanned::into_inner),
                bench: table.bench.map(Spanned::into_inner),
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
            limit: self.check(table.tc, |limit| limit.parse())?,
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
