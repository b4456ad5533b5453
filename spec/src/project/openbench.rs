//! Turns one of OpenBench's engine files into a project file. Every key is carried over, or named in a warning.

use std::path::Path;

use opposition_model::Limit;
use serde::Deserialize;
use serde_json::{Map, Value};
use toml::Table;

use super::file::TEST_KEYS;
use crate::SpecError;
use crate::error::{Source, excerpt};

type Object = Map<String, Value>;
/// Keys of a project file, with their values.
type Settings = Vec<(&'static str, toml::Value)>;

/// How far OpenBench lets every engine overrun its clock.
const TIME_MARGIN_MS: i64 = 250;

/// The text of the project file, and warnings. `top` is the folder that it is meant for.
pub fn from_openbench(path: &Path, top: &Path) -> Result<(String, Vec<String>), SpecError> {
    let source = Source::read(path)?;
    let advice = "give an engine's file from OpenBench's folder Engines";
    let unreadable = |error: serde_json::Error| source.line(error.line()).error(format!("{error}; {advice}"));
    let mut file: Object = serde_json::from_str(&source.text).map_err(unreadable)?;
    let mut presets = take_object(&mut file, "test_presets");
    let defaults = take_object(&mut presets, "default");
    if presets.is_empty() {
        return Err(source.line(1).error(format!("it has no `test_presets`; {advice}")));
    }

    let mut converter = Converter { top, warnings: Vec::new() };
    let mut play = Table::from_iter([("time_margin_ms".to_owned(), TIME_MARGIN_MS.into())]);
    let mut engine = converter.engine(&mut file, &mut play);
    let tune_presets = take_object(&mut file, "tune_presets");
    converter.leave_out("", file);
    let mut stages = Table::new();
    for (title, preset) in presets {
        let mut keys = with_defaults(&preset, &defaults);
        if let Some(base) = keys.remove("base_branch").as_ref().and_then(Value::as_str) {
            engine.entry("base").or_insert(base.into());
        }
        let name = stage_name(&title);
        match converter.stage("test_presets", keys) {
            _ if stages.contains_key(&name) => {
                return Err(source.line(1).error(format!("two presets would be the stage `{name}`; rename one")));
            }
            stage if stage.contains_key("tc") => drop(stages.insert(name, stage.into())),
            _ => converter.leave_out_preset(&title),
        }
    }
    let usual: Vec<&str> = ["stc", "ltc"].into_iter().filter(|&name| stages.contains_key(name)).collect();
    let usual = if usual.is_empty() { stages.keys().take(1).map(String::as_str).collect() } else { usual };
    let usual: Vec<String> = usual.into_iter().map(str::to_owned).collect();
    let tuned_for = converter.tune_stages(tune_presets, usual.last(), &mut stages);

    let mut project = Table::new();
    project.insert("format".into(), 1.into());
    project.insert("stages".into(), usual.into());
    project.extend([
        ("engine".to_owned(), engine.into()),
        ("play".to_owned(), play.into()),
        ("stage".to_owned(), stages.into()),
    ]);
    let tune = tuned_for.map(|stage| Table::from_iter([("for".to_owned(), stage.into())]));
    project.extend(tune.map(|tune| ("tune".to_owned(), tune.into())));
    Ok((project.to_string(), converter.warnings))
}

struct Converter<'a> {
    top: &'a Path,
    warnings: Vec<String>,
}

impl Converter<'_> {
    fn engine(&mut self, file: &mut Object, play: &mut Table) -> Table {
        let mut engine = Table::new();
        let mut build = take_object(file, "build");
        engine.extend(take_text(file, "source").map(|url| ("git".to_owned(), url.into())));
        engine.extend(
            take_text(&mut build, "path").filter(|path| !path.is_empty()).map(|path| ("dir".to_owned(), path.into())),
        );
        engine.extend(take(file, "nps", whole_number).map(|nps| ("nps".to_owned(), nps.into())));
        let flags = take(&mut build, "cpuflags", |flags| Vec::<String>::deserialize(flags).ok());
        let features: Vec<String> = flags.into_iter().flatten().map(|flag| flag.to_lowercase()).collect();
        if !features.is_empty() {
            play.insert("cpu_features".into(), features.into());
        }
        self.leave_out("build.", build);
        engine
    }

    /// Adds a stage for each preset that no stage plays like. Returns the one that tunes are for: the LTC or the first.
    fn tune_stages(&mut self, mut presets: Object, last_usual: Option<&String>, stages: &mut Table) -> Option<String> {
        let defaults = take_object(&mut presets, "default");
        // Most engines have only the defaults, and leave the clock and the options to each tune.
        let mut lacking = Table::new();
        if presets.is_empty() && !defaults.is_empty() {
            presets.insert(String::new(), Value::Null);
            lacking = stages.get(last_usual?)?.as_table()?.clone();
            lacking.retain(|key, _| ["tc", "options"].contains(&key));
        }
        let mut chosen = None;
        for (title, preset) in presets {
            let mut keys = with_defaults(&preset, &defaults);
            // In a tune, both sides are `dev`.
            for key in ["options", "time_control"] {
                if let Some(value) = keys.shift_remove(&format!("dev_{key}")) {
                    keys.insert(format!("both_{key}"), value);
                }
            }
            let mut stage = lacking.clone();
            stage.extend(self.stage("tune_presets", keys));
            if !stage.contains_key("tc") {
                self.leave_out_preset(&title);
                continue;
            }
            let mut names = last_usual.into_iter().chain(stages.keys());
            let name = names.find(|&name| plays_like(&stages[name], &stage)).cloned().unwrap_or_else(|| {
                let mut name = stage_name(format!("tune {title}").trim_end());
                while stages.contains_key(&name) {
                    name += "-2";
                }
                name
            });
            stages.entry(&name).or_insert(stage.into());
            if chosen.is_none() || title.eq_ignore_ascii_case("ltc") {
                chosen = Some(name);
            }
        }
        chosen
    }

    /// `group` is the key that the preset stands under.
    fn stage(&mut self, group: &str, mut keys: Object) -> Table {
        let mut stage = Table::new();
        let mut convert = |key: &str, read: &mut dyn FnMut(&str) -> Option<Settings>| {
            let Some(converted) = keys.get(key).and_then(Value::as_str).and_then(read) else { return };
            keys.remove(key);
            stage.extend(converted.into_iter().map(|(name, value)| (name.to_owned(), value)));
        };
        convert("both_time_control", &mut |text| text.parse::<Limit>().ok().map(|_| vec![("tc", text.into())]));
        convert("both_options", &mut |text| Some(vec![("options", options(text)?.into())]));
        convert("test_bounds", &mut |text| Some(vec![("sprt", two_numbers(text)?.to_vec().into())]));
        convert("test_confidence", &mut |text| {
            two_numbers(text).map(|[beta, alpha]| vec![("alpha", alpha.into()), ("beta", beta.into())])
        });
        convert("win_adj", &mut |text| Some(vec![("resign", resignation(text)?)]));
        convert("draw_adj", &mut |text| Some(vec![("draw", rule(text)?)]));
        convert("book_name", &mut |name| Some(self.book(name).map(|path| ("book", path.into())).into_iter().collect()));
        if let Some(games) = take(&mut keys, "test_max_games", whole_number) {
            // OpenBench plays such a preset for its games alone.
            stage.retain(|key, _| !["sprt", "alpha", "beta"].contains(&key));
            stage.insert("games".into(), games.into());
        }
        self.leave_out(&format!("{group}.*."), keys);
        stage
    }

    /// OpenBench downloads a book by its name. Here it must be a file.
    fn book(&mut self, name: &str) -> Option<String> {
        let found = [name.to_owned(), format!("books/{name}")].into_iter().find(|path| self.top.join(path).is_file());
        if found.is_none() {
            self.warn(format!(
                "the book {} is not here, so openings are generated; set `book` in [play] to use it",
                excerpt(name)
            ));
        }
        found
    }

    fn leave_out(&mut self, prefix: &str, keys: Object) {
        for key in keys.keys() {
            self.warn(format!(
                "`{prefix}{}` is left out, since a project has no such setting or cannot read it",
                excerpt(key)
            ));
        }
    }

    fn leave_out_preset(&mut self, title: &str) {
        self.warn(format!("the preset `{}` is left out, since it has no limit for both players", excerpt(title)));
    }

    fn warn(&mut self, warning: String) {
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }
}

fn stage_name(title: &str) -> String {
    title.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "-")
}

fn with_defaults(preset: &Value, defaults: &Object) -> Object {
    let mut keys = defaults.clone();
    keys.extend(preset.as_object().cloned().unwrap_or_default());
    keys
}

/// Whether a stage has the games of a tune's, whatever ends them.
fn plays_like(stage: &toml::Value, of_tune: &Table) -> bool {
    let mut conditions = stage.as_table().cloned().unwrap_or_default();
    conditions.retain(|key, _| !TEST_KEYS.contains(&key));
    conditions == *of_tune
}

/// A value that cannot be read stays, and so is named among those that are left out.
fn take<T>(object: &mut Object, key: &str, read: impl FnOnce(&Value) -> Option<T>) -> Option<T> {
    let value = read(object.get(key)?)?;
    object.shift_remove(key);
    Some(value)
}

fn take_object(object: &mut Object, key: &str) -> Object {
    take(object, key, |value| value.as_object().cloned()).unwrap_or_default()
}

fn take_text(object: &mut Object, key: &str) -> Option<String> {
    take(object, key, |value| value.as_str().map(str::to_owned))
}

/// From `900`, `900.0` or `"900"`.
fn whole_number(value: &Value) -> Option<i64> {
    let number = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok())?;
    (number.fract() == 0.0).then_some(number as i64)
}

/// From `[0.00, 5.00]`.
fn two_numbers(text: &str) -> Option<[f64; 2]> {
    serde_json::from_str(text).ok()
}

/// From `Threads=1 Hash=16`.
fn options(text: &str) -> Option<Table> {
    let option = |word: &String| {
        let (name, value) = word.split_once('=')?;
        Some((name.to_owned(), value.parse::<i64>().map_or_else(|_| value.into(), Into::into)))
    };
    let words = shlex::split(text)?;
    let options: Table = words.iter().map(option).collect::<Option<_>>()?;
    // Of an option that is given twice, neither value is known to be meant.
    (options.len() == words.len()).then_some(options)
}

/// OpenBench's rule asks the loser alone, unless it has `twosided=true`.
fn resignation(text: &str) -> Option<toml::Value> {
    let mut rule = rule(text)?;
    if let Some(settings) = rule.as_table_mut() {
        settings.entry("two_sided").or_insert(false.into());
    }
    Some(rule)
}

/// From `movenumber=40 movecount=8 score=10`, or `None`.
fn rule(text: &str) -> Option<toml::Value> {
    if text.trim().eq_ignore_ascii_case("none") {
        return Some(false.into());
    }
    let setting = |word: &str| {
        let (name, value) = word.split_once('=')?;
        let names =
            [("movenumber", "from_move"), ("movecount", "moves"), ("score", "score"), ("twosided", "two_sided")];
        let (_, ours) = names.into_iter().find(|(theirs, _)| *theirs == name)?;
        let value =
            if ours == "two_sided" { value.parse::<bool>().ok()?.into() } else { value.parse::<i64>().ok()?.into() };
        Some((ours.to_owned(), value))
    };
    text.split_whitespace().map(setting).collect::<Option<Table>>().map(Into::into)
}
