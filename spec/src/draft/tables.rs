//! The tables and keys of a spec file.

use std::collections::BTreeMap;
use std::path::PathBuf;

use opposition_model::BookPart;
use opposition_model::stats::Model;
use opposition_optimiser::Scale;
use serde::Deserialize;
use toml::de::{DeTable, DeValue};
use toml::{Spanned, Value};

use super::parameter::{Number, NumberType, Start};
use super::toml_text::{check_keys, explain_toml, keys_of};
use super::{OptimiserName, PlaySettings, SprtBounds};
use crate::error::{Source, SpecError};

/// A spec may hold this key, which has no effect.
const IDLE_KEY: &str = "optimiser_revision";

pub(super) type Table<T> = BTreeMap<Spanned<String>, T>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct SpecFile {
    pub format: Option<Spanned<u32>>,
    pub name: Option<Spanned<String>>,
    pub games: Option<Spanned<u64>>,
    pub hours: Option<Spanned<f64>>,
    pub r#for: Option<Spanned<String>>,
    pub verify: Option<u64>,
    pub verify_at: Option<Spanned<Value>>,
    pub sprt: Option<Spanned<SprtBounds>>,
    pub model: Option<Model>,
    pub alpha: Option<Spanned<f64>>,
    pub beta: Option<Spanned<f64>>,
    pub book_part: Option<Spanned<BookPart>>,
    #[serde(alias = "optimizer")]
    pub optimiser: Option<OptimiserName>,
    pub opposition: Option<bool>,
    pub history: Option<bool>,
    pub seed: Option<u64>,
    pub priority: Option<i32>,
    pub window: Option<Spanned<u64>>,
    pub from: Option<u64>,
    pub memory: Option<Spanned<Value>>,
    pub progress_matches: Option<bool>,
    pub preset: Option<Spanned<String>>,
    pub params: Option<Spanned<PathBuf>>,
    pub play: PlayTable,
    pub engine: EngineTable,
    pub opponent: Option<EngineTable>,
    pub parameters: Table<ParameterRow>,
}

/// The keys of `[play]` that are not [`PlaySettings`].
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct PlayTable {
    pub nodes: Option<Spanned<u64>>,
    pub depth: Option<Spanned<u32>>,
    pub movetime: Option<Spanned<u32>>,
    pub tc: Option<Spanned<String>>,
    pub book: Option<Spanned<PathBuf>>,
    pub resign: Option<Spanned<Value>>,
    pub draw: Option<Spanned<Value>>,
    pub syzygy_pieces: u32,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct EngineTable {
    pub name: Option<String>,
    pub command: Option<Spanned<PathBuf>>,
    pub git: Option<Spanned<String>>,
    pub rev: Option<Spanned<String>>,
    pub bench: Option<Spanned<u64>>,
    pub eval: Option<String>,
    pub net: Option<Spanned<PathBuf>>,
    pub committed_net: Option<Spanned<String>>,
    pub values: Option<Spanned<PathBuf>>,
    pub restart: bool,
    pub args: Option<Spanned<Value>>,
    pub dir: Option<PathBuf>,
    pub make: Option<Spanned<Value>>,
    pub nps: Option<u64>,
    pub tc: Option<Spanned<String>>,
    pub options: Table<Value>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table such as { min = 100, max = 900 }")]
pub(super) struct ParameterRow {
    pub start: Option<Start>,
    pub min: Option<Number>,
    pub max: Option<Number>,
    pub r#type: Option<NumberType>,
    pub scale: Option<Scale>,
    pub c_end: Option<f64>,
    pub r_end: Option<f64>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct ResignTable {
    pub moves: Option<u32>,
    pub score: Option<u32>,
    pub two_sided: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct DrawTable {
    pub from_move: Option<u32>,
    pub moves: Option<u32>,
    pub score: Option<u32>,
}

/// The spans of `document` are places in `source`.
pub(super) fn read_tables(
    source: &Source,
    mut document: Spanned<DeTable<'_>>,
) -> Result<(SpecFile, PlaySettings), SpecError> {
    document.get_mut().remove(IDLE_KEY);
    check_all_keys(source, document.get_ref())?;

    // `[play]` fills two structs, and serde gives no lines in a flattened one.
    let mut settings = DeTable::new();
    if let Some(DeValue::Table(play)) = document.get_mut().get_mut("play").map(Spanned::get_mut) {
        settings.extend(keys_of::<PlaySettings>().iter().filter_map(|&key| play.remove_entry(key)));
    }
    let settings = Spanned::new(document.span(), settings);
    let explain = |error| explain_toml(source, &error);
    let file = SpecFile::deserialize(toml::Deserializer::from(document)).map_err(explain)?;
    Ok((file, PlaySettings::deserialize(toml::Deserializer::from(settings)).map_err(explain)?))
}

/// Refuses an unknown key in any table, with the nearest known one.
fn check_all_keys(source: &Source, top: &DeTable<'_>) -> Result<(), SpecError> {
    let check = |table: Option<&DeTable<'_>>, keys: &[&str]| table.map_or(Ok(()), |it| check_keys(source, it, keys));
    check_keys(source, top, keys_of::<SpecFile>())?;
    check(table_in(top, "engine"), keys_of::<EngineTable>())?;
    check(table_in(top, "opponent"), keys_of::<EngineTable>())?;
    if let Some(play) = table_in(top, "play") {
        check_keys(source, play, &[keys_of::<PlayTable>(), keys_of::<PlaySettings>()].concat())?;
        check(table_in(play, "resign"), keys_of::<ResignTable>())?;
        check(table_in(play, "draw"), keys_of::<DrawTable>())?;
    }
    let mut rows = table_in(top, "parameters").into_iter().flat_map(DeTable::values);
    rows.try_for_each(|row| check(row.get_ref().as_table(), keys_of::<ParameterRow>()))
}

fn table_in<'a, 'text>(table: &'a DeTable<'text>, key: &str) -> Option<&'a DeTable<'text>> {
    table.get(key)?.get_ref().as_table()
}
