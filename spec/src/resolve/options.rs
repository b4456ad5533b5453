//! Completes and checks parameters and settings against the options that their engine declares.

use std::collections::HashMap;

use opposition_core::{Params, Preset};
use opposition_model::{MAX_PARAMETERS, Setting, Tunable, playable};
use opposition_optimiser::{Parameter, Scale};
use opposition_play::uci::{EngineOption, Identity, OptionKind, asks_for_one_thread};

use super::engines::Declarations;
use super::scales;
use crate::draft::SettingDraft;
use crate::draft::parameter::{Number, NumberType, ParameterDraft};
use crate::error::{Place, SpecError, check_name, ensure};

/// Past this size, whole numbers are no longer exact.
const LARGEST: f64 = 1e15;

/// What an engine can be told.
pub(crate) struct Options {
    identity: Identity,
    /// The options by their names in lower case. `None` if the engine was not asked, so that any name must be believed.
    by_name: Option<HashMap<String, usize>>,
    /// Intervals for parameters that are given without one, where the declared bounds are too wide or not whole.
    usual_ranges: HashMap<String, (f64, f64)>,
    is_built_in: bool,
}

impl Options {
    /// `engine` is what messages call it.
    pub(crate) fn new(engine: &str, declarations: Option<Declarations>) -> Self {
        let was_asked = declarations.is_some();
        let Declarations { mut identity, real_ranges } = declarations.unwrap_or_default();
        engine.clone_into(&mut identity.name);
        let names = identity.options.iter().map(|option| option.name.to_lowercase());
        let by_name = was_asked.then(|| names.zip(0..).collect());
        Self { identity, by_name, usual_ranges: real_ranges, is_built_in: false }
    }

    pub(crate) fn of_builtin_engine() -> Self {
        let identity = Identity::of_builtin_engine();
        let rows = Preset::ALL.into_iter().flat_map(Preset::parameters);
        Self {
            usual_ranges: rows.map(|row| (row.name.to_owned(), (row.min.into(), row.max.into()))).collect(),
            is_built_in: true,
            ..Self::new(&identity.name.clone(), Some(Declarations { identity, ..Declarations::default() }))
        }
    }

    /// Whether the built-in engine accepts this name and ignores it.
    pub(crate) fn is_retired(&self, name: &str) -> bool {
        self.is_built_in && Params::is_retired(name)
    }

    /// Whether the engine was asked, and has no such option.
    pub(crate) fn lacks(&self, name: &str) -> bool {
        self.by_name.as_ref().is_some_and(|by_name| !by_name.contains_key(&name.to_lowercase()))
    }

    fn find(&self, name: &str) -> Result<EngineOption, SpecError> {
        check_name(name)?;
        let Some(by_name) = &self.by_name else {
            return Ok(EngineOption { name: name.to_owned(), kind: OptionKind::String { default: String::new() } });
        };
        match by_name.get(&name.to_lowercase()) {
            Some(&index) => Ok(self.identity.options[index].clone()),
            None => self.identity.require(name).cloned().map_err(SpecError::from_other),
        }
    }

    /// The settings in the engine's own spelling. A later one overrides a file's, but never one that was typed.
    pub(crate) fn settings(&self, drafts: &[SettingDraft]) -> Result<Vec<Setting>, SpecError> {
        SettingDraft::refuse_contradictions(drafts.iter().filter(|draft| draft.place.file().is_none()))?;
        let mut settings: Vec<Setting> = Vec::new();
        let mut positions = HashMap::new();
        let is_in_force = |draft: &&SettingDraft| draft.place.file().is_none() || !self.is_retired(&draft.name);
        let goes_without_saying =
            |draft: &&SettingDraft| asks_for_one_thread(&draft.name, &draft.value) && self.lacks(&draft.name);
        for draft in drafts.iter().filter(is_in_force).filter(|draft| !goes_without_saying(draft)) {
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
        let option = self.find(&draft.name)?;
        let is_a_word = draft.may_be_rounded && draft.value.parse::<f64>().is_err();
        if is_a_word && self.by_name.is_some() && option.choices().is_none() {
            return Err(scales::not_a_number(&option.name, &draft.value));
        }
        let to_round = draft.value.parse::<f64>().ok().filter(|_| draft.may_be_rounded && option.range().is_some());
        if let Some(value) = to_round.filter(|&value| seems_to_be_in_thousands(value, &option)) {
            return Err(SpecError::new(format!(
                "{}: {value:.3} may hold a thousands separator, since the default is far larger; write a whole number",
                option.name
            )));
        }
        let value = to_round.map_or_else(|| draft.value.clone(), |value| value.round().to_string());
        Ok(Setting { value: option.accept(&value).map_err(SpecError::from_other)?, name: option.name })
    }

    pub(crate) fn parameters(
        &self,
        drafts: &[ParameterDraft],
        settings: &[Setting],
    ) -> Result<Vec<Tunable>, SpecError> {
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
            let option = self.find(&draft.name);
            let parameter = option.and_then(|option| self.tunable(draft, &option, given.get(&option.name).copied()));
            parameters.push(parameter.map_err(|error| error.at(&draft.place))?);
        }
        Ok(parameters)
    }

    /// The value that a UCI engine declares for each, or the start where that is no number.
    ///
    /// The built-in engine has none to beat, since its presets start badly on purpose.
    pub(crate) fn defaults_of(&self, parameters: &[Tunable]) -> Option<Vec<f64>> {
        let declared = |tunable: &Tunable| {
            let default = self.find(&tunable.name).ok()?.check_tunable().ok()?;
            match &tunable.words {
                Some(words) => words.iter().position(|word| word.eq_ignore_ascii_case(&default)).map(|at| at as f64),
                None => default.parse().ok().filter(|number: &f64| number.abs() <= LARGEST),
            }
        };
        let defaults = parameters.iter().map(|tunable| declared(tunable).unwrap_or(tunable.start));
        (self.by_name.is_some() && !self.is_built_in).then(|| defaults.collect())
    }

    /// Says so if an interval leaves out the engine's own default, as one on the wrong scale does.
    pub(crate) fn warning_of_default_outside(&self, draft: &ParameterDraft) -> Option<String> {
        let option = self.find(&draft.name).ok()?;
        let default: f64 = option.check_tunable().ok()?.parse().ok()?;
        let (min, max) = (draft.min?.value, draft.max?.value);
        (!(min..=max).contains(&default)).then(|| {
            format!(
                "{}: the default of {} is {default}, outside {min}..={max}; check the scale",
                option.name, self.identity.name
            )
        })
    }

    /// `setting` is the value that the engine is given for this option, which is then where it starts.
    fn tunable(
        &self,
        draft: &ParameterDraft,
        option: &EngineOption,
        setting: Option<&String>,
    ) -> Result<Tunable, SpecError> {
        let own_default = option.check_tunable().map_err(SpecError::from_other)?;
        let default = setting.unwrap_or(&own_default);
        if let Some((min, max)) = draft.min.zip(draft.max).filter(|_| option.choices().is_some()) {
            self.identity.check_range(option, min.value, max.value).map_err(SpecError::from_other)?;
        }
        let tunable_from = |draft: &ParameterDraft| match (option.choices(), &draft.start_word) {
            (Some(words), _) => scales::choice(draft, &option.name, words, default),
            (None, Some(word)) => Err(scales::not_a_number(&option.name, word)),
            (None, None) => scales::number(self.number(draft, option, default)?, draft.scale.unwrap_or(Scale::Linear)),
        };
        let Some(setting) = setting else { return tunable_from(draft) };

        let number = setting.parse().ok().filter(|_| option.choices().is_none());
        let start_word = number.is_none().then(|| setting.clone());
        let as_set = tunable_from(&ParameterDraft { start: number, start_word, ..draft.clone() })?;
        if draft.start.is_none() && draft.start_word.is_none() {
            return Ok(as_set);
        }
        let own = tunable_from(draft)?;
        let refusal = format!("{} has a start of its own here, and is also set to {setting}; remove one", option.name);
        ensure(own.parameter.start == as_set.parameter.start, refusal).map(|()| own)
    }

    fn number(&self, draft: &ParameterDraft, option: &EngineOption, default: &str) -> Result<Parameter, SpecError> {
        let name = &option.name;
        let refuse = |why: String| Err(SpecError::new(format!("{name}: {why}")));
        let default = default.parse::<Number>().ok();
        let given = || [draft.start, draft.min, draft.max].into_iter().flatten();
        if let Some(number) = given().find(|number| number.value.is_nan() || number.value.abs() > LARGEST) {
            return refuse(format!("{} cannot be used; give a number between -1e15 and 1e15", number.value));
        }
        if ![draft.c_end, draft.r_end].into_iter().flatten().all(|rate| rate > 0.0 && rate <= LARGEST) {
            return refuse("c_end and r_end must be numbers above 0".to_owned());
        }

        let own_start = draft.start.or(default.filter(|_| draft.min.is_none() || draft.max.is_none()));
        let own_start = own_start.map(|start| start.value);
        let declared = option.tuning_range().map(|(min, max)| (min as f64, max as f64));
        let holds_start = |(min, max): &(f64, f64)| own_start.is_none_or(|start| (*min..=*max).contains(&start));
        let usual = self.usual_ranges.get(name.as_str()).copied().filter(holds_start).or(declared).unzip();
        let (Some(min), Some(max)) = (draft.min.map(|n| n.value).or(usual.0), draft.max.map(|n| n.value).or(usual.1))
        else {
            return refuse(format!("{} gives no useful range for this option; add min and max", self.identity.name));
        };
        if min >= max {
            return refuse(format!("min {min} must be less than max {max}; swap or widen them"));
        }
        self.identity.check_range(option, min, max).map_err(SpecError::from_other)?;
        let start = own_start.unwrap_or(f64::midpoint(min, max));
        if !(min..=max).contains(&start) {
            return refuse(format!("start {start} is outside {min}..={max}; move it or widen the range"));
        }

        // UCI has no type for real numbers, so engines declare them as text.
        let looks_whole = || given().chain(default).all(|number| number.is_whole);
        let integer = option.range().is_some() || draft.number_type.map_or_else(looks_whole, |t| t == NumberType::Int);
        let (min, max) = if integer { (min.ceil(), max.floor()) } else { (min, max) };
        if min >= max {
            return refuse("the option takes whole numbers, and its range must hold two; widen it".to_owned());
        }
        let mut parameter =
            Parameter { name: name.clone(), start, min, max, integer, c_end: draft.c_end, r_end: draft.r_end };
        parameter.start = playable(&parameter, start);
        Ok(parameter)
    }
}

/// Some spreadsheets write 1250 as `1.250`, which must not be rounded to 1 where the default is 1100.
fn seems_to_be_in_thousands(value: f64, option: &EngineOption) -> bool {
    let OptionKind::Spin { default, .. } = option.kind else { return false };
    let distance = |value: f64| (value - default as f64).abs();
    value.fract() != 0.0 && value.abs() > 1.0 && distance(1000.0 * value) < distance(value)
}
