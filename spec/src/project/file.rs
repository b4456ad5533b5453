//! Reads a project file. Each stage is put together as a spec, so that its keys mean what they mean there.

use std::path::Path;

use serde::Deserialize;
use toml::Spanned;
use toml::de::{DeString, DeTable, DeValue};

use super::tuning::TuneTable;
use super::{Project, Recipe, choose_stages};
use crate::draft::parse_document;
use crate::draft::toml_text::{as_table, check_keys, explain_toml, keys_of, parse_toml};
use crate::error::{Source, check_name};
use crate::{Draft, EngineKind, PlaySettings, SpecError};

const FORMAT: u32 = 1;
const MAX_STAGES: usize = 64;
const TOP_KEYS: &[&str] = &["format", "name", "stages", "engine", "play", "stage", "tune"];
const ENGINE_KEYS: &[&str] = &["git", "base", "dir", "make", "nps", "args", "net", "restart", "options"];
const LIMIT_KEYS: &[&str] = &["tc", "nodes", "depth", "movetime"];
const PLAY_KEYS: &[&str] = &["book", "resign", "draw", "syzygy_pieces"];
/// These keys of a stage are at the top of a spec.
pub(super) const TEST_KEYS: &[&str] = &["sprt", "model", "alpha", "beta", "games", "priority"];

/// What is not handed on to a spec.
#[derive(Default, Deserialize)]
#[serde(default)]
struct OwnKeys {
    format: Option<Spanned<u32>>,
    name: Option<Spanned<String>>,
    stages: Option<Spanned<Vec<String>>>,
    engine: OwnEngineKeys,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct OwnEngineKeys {
    git: Option<String>,
    base: Option<String>,
}

impl Project {
    pub fn read(path: &Path) -> Result<Self, SpecError> {
        let path = std::path::absolute(path).map_err(SpecError::from_other)?;
        let source = &Source::read(&path)?;
        let document = parse_toml(source)?;
        let own = OwnKeys::deserialize(toml::Deserializer::from(document.clone()));
        let own = own.map_err(|error| explain_toml(source, &error))?;
        if let Some(format) = own.format.filter(|format| *format.get_ref() != FORMAT) {
            let why = format!("this build reads format {FORMAT}, not {}; upgrade opposition", format.get_ref());
            return Err(source.place_of(format.span().start).error(why));
        }
        if let Some(name) = &own.name {
            check_name(name.get_ref()).map_err(|error| error.at(&source.place_of(name.span().start)))?;
        }

        let tables = Tables::split(source, document.get_ref())?;
        let common = tables.draft(source, &DeTable::new())?;
        let stages = tables.stages(source)?;
        let known: Vec<&str> = stages.iter().map(|(name, _)| name.as_str()).collect();
        let usual_stages = match own.stages {
            Some(named) => {
                let place = source.place_of(named.span().start);
                choose_stages(named.get_ref(), &[], &known).map_err(|error| error.at(&place))?;
                named.into_inner()
            }
            None => known.iter().map(|&name| name.to_owned()).collect(),
        };
        let tune = TuneTable::read(source, tables.tune, &known)?;
        let url = match &common.engine.kind {
            EngineKind::Git { url, .. } if own.engine.git.is_some() => Some(url.clone()),
            _ => None,
        };
        let base = own.engine.base;
        let recipe = Recipe::parse(&source.text)?;
        let name = own.name.map(Spanned::into_inner);
        Ok(Self { path, name, url, base, recipe, usual_stages, common, stages, tune })
    }
}

struct Tables<'a> {
    engine: DeTable<'a>,
    play: DeTable<'a>,
    stage: DeTable<'a>,
    tune: DeTable<'a>,
}

impl<'a> Tables<'a> {
    fn split(source: &Source, top: &DeTable<'a>) -> Result<Self, SpecError> {
        check_keys(source, top, TOP_KEYS)?;
        let table = |key: &str| top.get(key).map_or_else(|| Ok(DeTable::new()), |value| as_table(source, key, value));
        let mut engine = table("engine")?;
        check_keys(source, &engine, ENGINE_KEYS)?;
        engine.remove("base");
        // With a repository, `dir` is a folder within it.
        if engine.get("git").is_none() {
            engine.insert(key("git"), Spanned::new(0..0, DeValue::String(".".into())));
        }
        Ok(Self { engine, play: table("play")?, stage: table("stage")?, tune: table("tune")? })
    }

    /// In the order of the file.
    fn stages(&self, source: &Source) -> Result<Vec<(String, Draft)>, SpecError> {
        let allowed = [LIMIT_KEYS, PLAY_KEYS, TEST_KEYS, &["options", "pool"], keys_of::<PlaySettings>()].concat();
        let mut named: Vec<_> = self.stage.iter().collect();
        named.sort_by_key(|(name, _)| name.span().start);

        let mut stages = Vec::new();
        for (name, value) in named {
            let place = source.place_of(name.span().start);
            let name = name.get_ref().to_string();
            check_name(&name).map_err(|error| error.at(&place))?;
            if stages.len() == MAX_STAGES || name.contains(',') {
                return Err(
                    place.error(format!("a project has up to {MAX_STAGES} stages, without commas in their names"))
                );
            }
            let mut table = as_table(source, &format!("stage.{name}"), value)?;
            check_keys(source, &table, &allowed)?;
            let pool = table.remove("pool");
            let mut draft = self.draft(source, &table)?;
            if let Some(pool) = pool {
                let not_a_flag = || source.place_of(pool.span().start).error("`pool` is true or false, without quotes");
                draft.sources.plays_alone = !pool.get_ref().as_bool().ok_or_else(not_a_flag)?;
            }
            if draft.limit.is_none() {
                return Err(place.error(format!("the stage `{name}` has no limit; add one, such as tc = \"8+0.08\"")));
            }
            stages.push((name, draft));
        }
        Ok(stages)
    }

    /// A stage's keys take the place of those in `[play]`, and its options are added to the engine's.
    fn draft(&self, source: &Source, stage: &DeTable<'a>) -> Result<Draft, SpecError> {
        let mut spec = DeTable::new();
        let mut engine = self.engine.clone();
        let mut play = self.play.clone();
        if LIMIT_KEYS.iter().any(|&limit| stage.get(limit).is_some()) {
            for &limit in LIMIT_KEYS {
                play.remove(limit);
            }
        }
        for (name, value) in stage {
            let name_text: &str = name.get_ref();
            if name_text == "options" {
                let own = engine.get("options").map(|own| as_table(source, "engine.options", own)).transpose()?;
                let mut options = own.unwrap_or_default();
                options.extend(as_table(source, "options", value)?);
                engine.insert(name.clone(), Spanned::new(value.span(), DeValue::Table(options)));
            } else if TEST_KEYS.contains(&name_text) {
                spec.insert(name.clone(), value.clone());
            } else {
                play.insert(name.clone(), value.clone());
            }
        }
        spec.insert(key("engine"), Spanned::new(0..0, DeValue::Table(engine)));
        spec.insert(key("play"), Spanned::new(0..0, DeValue::Table(play)));
        let mut draft = parse_document(source, Spanned::new(0..0, spec))?;
        draft.sources.spec_file = source.line(1).file().map(Path::to_owned);
        Ok(draft)
    }
}

fn key(name: &'static str) -> Spanned<DeString<'static>> {
    Spanned::new(0..0, name.into())
}
