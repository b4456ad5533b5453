//! A project's tunes: its `[tune]` table, and the engine, parameters and stage that a tune starts from.

use std::path::{Path, PathBuf};

use opposition_model::Limit;
use serde::Deserialize;
use toml::Spanned;
use toml::de::DeTable;

use super::{Audience, Project, player};
use crate::draft::toml_text::{check_keys, explain_toml, keys_of};
use crate::draft::words;
use crate::error::{Place, Source, excerpt, suggestion};
use crate::{Draft, EngineDraft, KindDraft, ParameterList, SpecError, TuneDraft};

/// `[tune]`, as it is written.
#[derive(Deserialize)]
struct TuneKeys {
    params: Option<Spanned<PathBuf>>,
    make: Option<Spanned<toml::Value>>,
    r#for: Option<Spanned<String>>,
}

pub(super) struct TuneTable {
    /// With the line that names it. Only a tune needs the file to be there.
    params: Option<(PathBuf, Place)>,
    /// They follow the engine's own.
    make: Vec<String>,
    target: Option<Target>,
}

/// What a tune's values are meant for.
#[derive(Clone, Copy)]
enum Target {
    /// By its place among the stages.
    Stage(usize),
    Limit(Limit),
}

/// What the command line says about the limit of a tune.
#[derive(Clone, Copy)]
pub enum Aim<'a> {
    /// Nothing, so the project decides.
    Usual,
    /// A stage's name, or a limit.
    For(&'a str),
    /// It is to be played at one limit, which the caller sets.
    AtOneLimit,
}

impl TuneTable {
    pub(super) fn read(source: &Source, table: DeTable<'_>, stages: &[&str]) -> Result<Self, SpecError> {
        check_keys(source, &table, keys_of::<TuneKeys>())?;
        let keys = TuneKeys::deserialize(toml::Deserializer::from(Spanned::new(0..0, table)));
        let TuneKeys { params, make, r#for } = keys.map_err(|error| explain_toml(source, &error))?;
        let place = |span: std::ops::Range<usize>| source.place_of(span.start);
        let make = make.map(|make| words("make", make.get_ref().clone()).map_err(|why| why.at(&place(make.span()))));
        let target = r#for.map(|text| Target::named(text.get_ref(), stages).map_err(|why| why.at(&place(text.span()))));
        Ok(Self {
            params: params.map(|path| (source.folder().join(path.get_ref()), place(path.span()))),
            make: make.transpose()?.unwrap_or_default(),
            target: target.transpose()?,
        })
    }
}

impl Target {
    fn named(text: &str, stages: &[&str]) -> Result<Self, SpecError> {
        if let Some(index) = stages.iter().position(|&stage| stage == text.trim()) {
            return Ok(Self::Stage(index));
        }
        text.parse().map(Self::Limit).map_err(|not_a_limit| {
            if stages.is_empty() || !is_like_a_name(text) {
                return SpecError::from_other(not_a_limit);
            }
            let remedy = suggestion(text, stages.iter().copied());
            SpecError::new(format!("`{}` is neither a stage nor a limit such as 40+0.4{remedy}", excerpt(text)))
        })
    }
}

/// Whether a word for `--for` is more likely meant as a stage than as a limit.
pub fn is_like_a_name(text: &str) -> bool {
    text.trim_start().starts_with(char::is_alphabetic) && text.parse::<Limit>().is_err() && !text.contains('=')
}

impl Project {
    /// The start of a tune of the commit that is checked out, without its parameters. It also returns warnings.
    pub fn tune(&self, aim: Aim, audience: Audience) -> Result<(Draft, Vec<String>), SpecError> {
        let mut draft = self.conditions(aim)?;
        let (engine, warnings) = self.checked_out(&draft.engine, audience)?;
        draft.engine = engine;
        draft.engine.make.extend_from_slice(&self.tune.make);
        Ok((draft, warnings))
    }

    /// The start of a tune of some other engine, with a stage's limit, options and book.
    pub fn tune_of_another_engine(&self, stage: &str) -> Result<Draft, SpecError> {
        let draft = self.conditions(Aim::For(stage))?;
        Ok(Draft { engine: EngineDraft { settings: draft.engine.settings, ..EngineDraft::default() }, ..draft })
    }

    /// The commit that is checked out, as the player of a self-play run. It also returns warnings.
    pub fn player(&self, audience: Audience) -> Result<(EngineDraft, Vec<String>), SpecError> {
        self.require_committed(&[], "")?;
        self.checked_out(&self.common.engine, audience)
    }

    /// The one that `[tune]` names.
    pub fn parameter_file(&self) -> Option<&Path> {
        self.tune.params.as_ref().map(|(path, _)| path.as_path())
    }

    /// What is tuned unless the command line says.
    pub fn parameters(&self) -> Result<ParameterList, SpecError> {
        let Some((path, place)) = &self.tune.params else {
            return Err(SpecError::new(format!(
                "there is nothing to tune; list the engine's options in a file, and name it as `params` under [tune] \
                 in {}, or with --params FILE",
                self.path.display()
            )));
        };
        if !path.is_file() {
            return Err(place.error(format!(
                "there is no file {}; list the parameters there, or correct this path, which starts from the project \
                 file",
                path.display()
            )));
        }
        ParameterList::read(path)
    }

    /// A tune that lacks its commit.
    fn conditions(&self, aim: Aim) -> Result<Draft, SpecError> {
        let stages: Vec<&str> = self.stages.iter().map(|(name, _)| name.as_str()).collect();
        let last_stage = self.usual_stages.last().and_then(|last| stages.iter().position(|name| name == last));
        let target = match aim {
            Aim::Usual => self.tune.target.or(last_stage.map(Target::Stage)),
            Aim::For(text) => Some(Target::named(text, &stages)?),
            Aim::AtOneLimit => None,
        };
        let (like, target) = match target {
            Some(Target::Stage(index)) => (&self.stages[index].1, self.stages[index].1.limit),
            Some(Target::Limit(limit)) => (&self.common, Some(limit)),
            None => return Ok(self.common.clone()),
        };
        Ok(Draft {
            kind: KindDraft::Tune(TuneDraft { target, ..TuneDraft::default() }),
            limit: None,
            engine: like.engine.clone(),
            book: like.book.clone(),
            adjudication: like.adjudication,
            play: like.play.clone(),
            ..self.common.clone()
        })
    }

    fn checked_out(&self, engine: &EngineDraft, audience: Audience) -> Result<(EngineDraft, Vec<String>), SpecError> {
        let (url, mut revision, warnings) = self.head(audience)?;
        // A build for tuning often has other defaults, and so another bench than its commit promises.
        revision.commit.bench = None;
        Ok((player(engine, &url, &revision), warnings))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::project::from_openbench;
    use crate::project::tests::{FILE, project};

    /// The target, the last value of `Hash`, and whether games are drawn by adjudication.
    fn conditions(text: &str, aim: Aim) -> (Option<String>, String, bool) {
        let draft = project(text).1.unwrap().conditions(aim).unwrap();
        let hash = draft.engine.settings.iter().rfind(|setting| setting.name == "Hash").unwrap().value.clone();
        (draft.tune().unwrap().target.map(|limit| limit.label()), hash, draft.adjudication.unwrap().draw.is_some())
    }

    #[test]
    fn a_tune_plays_as_the_stage_that_it_is_for() {
        for (key, aim, target, hash, draws) in [
            ("", Aim::Usual, Some("N=100"), "1", false),
            ("for = 'stc'", Aim::Usual, Some("8+0.08"), "16", true),
            ("for = '60+0.6'", Aim::Usual, Some("60+0.6"), "1", true),
            ("for = 'ltc'", Aim::For("stc"), Some("8+0.08"), "16", true),
            ("for = 'stc'", Aim::For("N=500"), Some("N=500"), "1", true),
            ("for = 'stc'", Aim::AtOneLimit, None, "1", true),
        ] {
            let expected = (target.map(str::to_owned), hash.to_owned(), draws);
            assert_eq!(conditions(&format!("{FILE}{key}"), aim), expected, "{key}");
        }
        let other = project(FILE).1.unwrap().tune_of_another_engine("stc").unwrap();
        assert!(other.book.is_some() && other.engine.make.is_empty() && other.engine.settings.len() == 2);
    }

    #[test]
    fn only_a_tune_misses_the_parameter_file() {
        let (folder, read) = project(FILE);
        let read = read.unwrap();
        let error = read.parameters().unwrap_err().to_string();
        assert!(error.contains("opposition.toml:19: there is no file") && error.contains("spsa.txt"), "{error}");
        std::fs::write(folder.path().join("spsa.txt"), "Knight\nRook").unwrap();
        assert_eq!(read.parameters().unwrap().rows.len(), 2);

        let error = project("").1.unwrap().parameters().unwrap_err().to_string();
        assert!(error.contains("`params` under [tune]"), "{error}");
    }

    #[test]
    fn openbenchs_tune_presets_become_stages_unless_one_plays_like_them() {
        let converted = |tune_presets: Value| {
            let (folder, _) = project("");
            let test = |clock, hash| json!({ "both_time_control": clock, "both_options": format!("Hash={hash}") });
            let default = json!({ "test_bounds": "[0, 5]", "draw_adj": "None" });
            let test_presets = json!({ "default": default, "STC": test("8+0.08", 8), "LTC": test("40+0.4", 64) });
            let path = folder.path().join("Engine.json");
            std::fs::write(&path, json!({ "test_presets": test_presets, "tune_presets": tune_presets }).to_string())
                .unwrap();
            let (text, warnings) = from_openbench(&path, folder.path()).unwrap();
            let read = project(&text).1.unwrap();
            assert_eq!(read.usual_stages, ["stc", "ltc"]);
            let added: Vec<&str> = read.stages[2..].iter().map(|(name, _)| name.as_str()).collect();
            let (target, hash, draws) = conditions(&text, Aim::Usual);
            (format!("{added:?} {} Hash={hash} {draws}", target.unwrap()), warnings)
        };
        let tune = |clock, hash| json!({ "dev_time_control": clock, "dev_options": format!("Hash={hash}") });
        let (alike, drawing) = (json!({ "draw_adj": "None" }), json!({ "draw_adj": "movecount=8 score=10" }));
        for (presets, expected) in [
            (json!({ "default": alike }), "[] 40+0.4 Hash=64 false"),
            (json!({ "default": drawing }), r#"["tune"] 40+0.4 Hash=64 true"#),
            (json!({ "default": alike, "STC": tune("8+0.08", 8) }), "[] 8+0.08 Hash=8 false"),
            (
                json!({ "default": alike, "STC": tune("8+0.08", 8), "LTC": tune("30+0.3", 32), "VLTC": tune("90+1", 99) }),
                r#"["tune-ltc", "tune-vltc"] 30+0.3 Hash=32 false"#,
            ),
        ] {
            assert_eq!(converted(presets), (expected.to_owned(), Vec::new()));
        }
        let (_, warnings) = converted(json!({ "default": { "spsa_iterations": 5000 }, "Odd": {} }));
        assert!(
            warnings[0].contains("tune_presets.*.spsa_iterations") && warnings[1].contains("`Odd`"),
            "{warnings:?}"
        );
    }
}
