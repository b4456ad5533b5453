//! Completes and checks parameters and settings against the options that their engine declares.

use std::collections::HashMap;
use std::fmt;
use std::str::FromStr;

use opposition_core::{Params, Preset};
use opposition_optimiser::Parameter;
use opposition_proto::Setting;
use serde::Deserialize;

use super::draft::SettingDraft;
use super::engine::DeclaredOption;
use super::error::{Place, SpecError, excerpt, suggestion};
use super::{MAX_PARAMETERS, check_name, check_one_line};

/// Past this size, whole numbers are no longer exact.
const LARGEST: f64 = 1e15;

#[derive(Clone, Debug, Default)]
pub(super) struct ParameterDraft {
    pub name: String,
    pub start: Option<Number>,
    pub min: Option<Number>,
    pub max: Option<Number>,
    pub number_type: Option<NumberType>,
    pub c_end: Option<f64>,
    pub r_end: Option<f64>,
    pub place: Place,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum NumberType {
    Int,
    Float,
}

impl FromStr for NumberType {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        match text.to_lowercase().as_str() {
            "int" | "integer" => Ok(Self::Int),
            "float" | "double" | "real" => Ok(Self::Float),
            _ => Err(()),
        }
    }
}

/// A number that remembers whether it was written with a fraction.
#[derive(Clone, Copy, Debug)]
pub(super) struct Number {
    pub value: f64,
    is_whole: bool,
}

impl From<i32> for Number {
    fn from(value: i32) -> Self {
        Self { value: value.into(), is_whole: true }
    }
}

impl FromStr for Number {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.replace('−', "-");
        if let Some((whole, fraction)) = text.split_once(',')
            && fraction.len() == 3
            && whole.parse::<i32>().is_ok_and(|whole| whole != 0 && whole.abs() < 1000)
        {
            return Err("may hold a decimal comma or a thousands separator; write a point, or neither");
        }
        let value = text.replacen(',', ".", 1).parse().map_err(|_| "is not a number; write one such as 240 or 0.5")?;
        Ok(Self { value, is_whole: text.parse::<i64>().is_ok() })
    }
}

impl<'de> Deserialize<'de> for Number {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;
        impl serde::de::Visitor<'_> for Visitor {
            type Value = Number;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a number")
            }

            fn visit_i64<E>(self, value: i64) -> Result<Number, E> {
                Ok(Number { value: value as f64, is_whole: true })
            }

            fn visit_u64<E>(self, value: u64) -> Result<Number, E> {
                Ok(Number { value: value as f64, is_whole: true })
            }

            fn visit_f64<E>(self, value: f64) -> Result<Number, E> {
                Ok(Number { value, is_whole: false })
            }
        }
        deserializer.deserialize_any(Visitor)
    }
}

/// The rows of a preset, with those of `own` in their place or after them.
pub(super) fn with_preset(preset: Preset, own: Vec<ParameterDraft>, settings: &[SettingDraft]) -> Vec<ParameterDraft> {
    let mut rows: Vec<ParameterDraft> = Vec::new();
    for row in preset.parameters() {
        // A value that the engine is given, such as an earlier tune's, is where this one starts.
        let given = settings.iter().rfind(|setting| setting.name.eq_ignore_ascii_case(row.name));
        let start = given.and_then(|setting| setting.value.parse().ok()).unwrap_or(row.start);
        rows.push(ParameterDraft {
            name: row.name.to_owned(),
            start: Some(start.into()),
            min: Some(row.min.min(start).into()),
            max: Some(row.max.max(start).into()),
            ..ParameterDraft::default()
        });
    }
    rows.retain(|row| own.iter().all(|own| !own.name.eq_ignore_ascii_case(&row.name)));
    rows.extend(own);
    rows
}

/// What an engine can be told, by name without regard to case.
pub(super) struct Options {
    engine: String,
    /// `None` if the engine was not asked, so that any name must be believed.
    declared: Option<HashMap<String, DeclaredOption>>,
    /// Narrower intervals for parameters that are given by name alone.
    usual_ranges: HashMap<&'static str, (f64, f64)>,
}

impl Options {
    pub fn new(engine: &str, declared: Option<Vec<DeclaredOption>>) -> Self {
        let by_name =
            |declared: Vec<DeclaredOption>| declared.into_iter().map(|o| (o.name.to_lowercase(), o)).collect();
        Self { engine: engine.to_owned(), declared: declared.map(by_name), usual_ranges: HashMap::new() }
    }

    pub fn of_builtin_engine() -> Self {
        let declared = Params::tunables().iter().map(|tunable| DeclaredOption {
            name: tunable.name.to_owned(),
            default: Some(tunable.default.to_string()),
            range: Some((tunable.min.into(), tunable.max.into())),
        });
        let rows = Preset::ALL.into_iter().flat_map(Preset::parameters);
        Self {
            usual_ranges: rows.map(|row| (row.name, (row.min.into(), row.max.into()))).collect(),
            ..Self::new("the built-in engine", Some(declared.collect()))
        }
    }

    fn find(&self, name: &str) -> Result<DeclaredOption, SpecError> {
        check_name(name)?;
        let Some(declared) = &self.declared else {
            return Ok(DeclaredOption { name: name.to_owned(), default: Some(String::new()), range: None });
        };
        declared.get(&name.to_lowercase()).cloned().ok_or_else(|| {
            let mut names: Vec<_> = declared.values().map(|option| option.name.as_str()).collect();
            names.sort_unstable();
            SpecError::new(format!("{} has no option `{}`{}", self.engine, excerpt(name), suggestion(name, names)))
        })
    }

    /// The settings in the engine's own spelling. Of two with one name, the later holds.
    pub fn settings(&self, drafts: &[SettingDraft]) -> Result<Vec<Setting>, SpecError> {
        let mut settings: Vec<Setting> = Vec::new();
        let mut positions = HashMap::new();
        for draft in drafts {
            let setting = self.setting(draft).map_err(|error| error.at(&draft.place))?;
            let position = *positions.entry(setting.name.clone()).or_insert(settings.len());
            match settings.get_mut(position) {
                Some(earlier) => *earlier = setting,
                None => settings.push(setting),
            }
        }
        Ok(settings)
    }

    fn setting(&self, draft: &SettingDraft) -> Result<Setting, SpecError> {
        let DeclaredOption { name, range, .. } = self.find(&draft.name)?;
        check_one_line(&draft.value)?;
        let Some((min, max)) = range else { return Ok(Setting { name, value: draft.value.clone() }) };
        match draft.value.parse::<f64>() {
            Ok(value) if value.fract() == 0.0 && (min as f64..=max as f64).contains(&value) => {
                Ok(Setting { name, value: (value as i64).to_string() })
            }
            _ => Err(SpecError::new(format!(
                "{name} = {} is not accepted; give a whole number in {min}..={max}",
                excerpt(&draft.value)
            ))),
        }
    }

    pub fn parameters(&self, drafts: &[ParameterDraft], settings: &[Setting]) -> Result<Vec<Parameter>, SpecError> {
        if let Some(extra) = drafts.get(MAX_PARAMETERS) {
            return Err(extra.place.error(format!("a tune takes at most {MAX_PARAMETERS} parameters; split it")));
        }
        let given: HashMap<_, _> = settings.iter().map(|setting| (&setting.name, &setting.value)).collect();
        let mut seen: HashMap<String, &Place> = HashMap::new();
        let mut parameters = Vec::new();
        for draft in drafts {
            if let Some(first) = seen.insert(draft.name.to_lowercase(), &draft.place) {
                let first = first.line().map(|line| format!(", first on line {line}")).unwrap_or_default();
                return Err(draft.place.error(format!("duplicate parameter `{}`{first}; remove one", draft.name)));
            }
            let parameter = self.find(&draft.name).and_then(|mut option| {
                if let (Some(default), Some(&value)) = (&mut option.default, given.get(&option.name)) {
                    default.clone_from(value);
                }
                self.parameter(draft, &option)
            });
            parameters.push(parameter.map_err(|error| error.at(&draft.place))?);
        }
        Ok(parameters)
    }

    fn parameter(&self, draft: &ParameterDraft, option: &DeclaredOption) -> Result<Parameter, SpecError> {
        let name = &option.name;
        let refuse = |why: String| Err(SpecError::new(format!("{name}: {why}")));
        let Some(default) = option.default.as_ref().map(|default| default.parse::<Number>().ok()) else {
            return refuse("this option is not a number, so it cannot be tuned; remove it".to_owned());
        };
        let given = || [draft.start, draft.min, draft.max].into_iter().flatten();
        if let Some(number) = given().find(|number| number.value.is_nan() || number.value.abs() > LARGEST) {
            return refuse(format!("{} cannot be used; give a number between -1e15 and 1e15", number.value));
        }
        if ![draft.c_end, draft.r_end].into_iter().flatten().all(|rate| rate > 0.0 && rate <= LARGEST) {
            return refuse("c_end and r_end must be numbers above 0".to_owned());
        }

        let own_start = draft.start.or(default.filter(|_| draft.min.is_none() || draft.max.is_none()));
        let own_start = own_start.map(|start| start.value);
        let declared = option.range.map(|(min, max)| (min as f64, max as f64));
        let holds_start = |(min, max): &(f64, f64)| own_start.is_none_or(|start| (*min..=*max).contains(&start));
        let usual = self.usual_ranges.get(name.as_str()).copied().filter(holds_start).or(declared).unzip();
        let (Some(min), Some(max)) = (draft.min.map(|n| n.value).or(usual.0), draft.max.map(|n| n.value).or(usual.1))
        else {
            return refuse(format!("{} gives no range for this option; add min and max", self.engine));
        };
        if min >= max {
            return refuse(format!("min {min} must be less than max {max}; swap or widen them"));
        }
        if let Some((least, most)) = declared.filter(|&(least, most)| min < least || max > most) {
            return refuse(format!(
                "{} accepts only {least}..={most}, not {min}..={max}; narrow the range",
                self.engine
            ));
        }
        let start = own_start.unwrap_or(f64::midpoint(min, max));
        if !(min..=max).contains(&start) {
            return refuse(format!("start {start} is outside {min}..={max}; move it or widen the range"));
        }

        // UCI has no type for real numbers, so engines declare them as text.
        let looks_whole = || given().chain(default).all(|number| number.is_whole);
        let integer = declared.is_some() || draft.number_type.map_or_else(looks_whole, |t| t == NumberType::Int);
        let (min, max) = if integer { (min.ceil(), max.floor()) } else { (min, max) };
        if min >= max {
            return refuse("the option takes whole numbers, and its range must hold two; widen it".to_owned());
        }
        let mut parameter =
            Parameter { name: name.clone(), start, min, max, integer, c_end: draft.c_end, r_end: draft.r_end };
        parameter.start = super::playable(&parameter, start);
        Ok(parameter)
    }
}
