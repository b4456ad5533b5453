//! A status as scripts and pages read it. The manual documents these keys, so they are only added to.

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::{Claim, Detail, RunList, Status};
use crate::KindName;

type Object = Map<String, Value>;

impl Status {
    /// One flat object, with all that follows from the claims spelt out.
    pub fn to_json(&self) -> Value {
        let mut object = object_of(self);
        object.shift_remove("claims");
        object.shift_remove("detail");
        object.insert("waiting".to_owned(), json!(self.waiting.as_ref().map(ToString::to_string)));
        object.insert("expected_eta".to_owned(), json!(self.expected_eta()));
        object.insert("shared_games".to_owned(), self.sharing.games().into());
        object.insert("plays_alone".to_owned(), json!(self.why_alone()));
        object.extend(self.result_keys());
        object.extend(object_of(&self.conclusion()));
        if let Some(detail) = &self.detail {
            object.extend(self.detail_keys(detail));
        }
        object.into()
    }

    /// A tune has the figures of its own limit under `verification`. Other runs have them at the top,
    /// unless each of their parts has its own.
    fn result_keys(&self) -> Object {
        let own = self.claims.first().filter(|_| self.kind != KindName::Parts);
        let mut keys = object_of(&json!({
            "verification": null,
            "verifications": self.verifications(),
            "against_defaults": self.against_defaults(),
            "limit": self.limit(),
            "caveat": self.result().and_then(|claim| claim.caveat),
            "wdl": own.and_then(|claim| claim.wdl),
            "fault_kinds": own.map(|claim| claim.fault_kinds).unwrap_or_default(),
            "fails_by_faults": self.fails_by_faults(),
        }));
        if self.kind == KindName::Parts {
            keys.extend(self.keys_of_parts());
        } else if self.kind != KindName::Tune {
            keys.extend(own.map(figures).unwrap_or_default());
        } else if let Some(claim) = self.result() {
            let mut verification = figures(claim);
            verification.insert("games".to_owned(), claim.games.into());
            keys["verification"] = verification.into();
        }
        keys
    }

    fn detail_keys(&self, detail: &Detail) -> Object {
        let mut keys = object_of(detail);
        let parameters = detail.parameters.iter();
        let start: Object = parameters.map(|each| (each.name.clone(), each.shown(each.start))).collect();
        keys.insert("start".to_owned(), start.into());
        keys.insert("values".to_owned(), self.values().into());
        if let Some(family) = keys.get_mut("family") {
            *family = detail.family.iter().map(Status::to_json).collect();
        }
        keys
    }
}

impl RunList {
    pub fn to_json(&self) -> Value {
        let runs: Value = self.runs.iter().map(Status::to_json).collect();
        json!({ "runs": runs, "unlisted": self.unlisted, "pools": self.pools })
    }
}

fn figures(claim: &Claim) -> Object {
    let mut figures = object_of(&claim.estimate);
    figures.insert("strength".to_owned(), json!(claim.strength));
    figures.insert("pentanomial".to_owned(), json!(claim.pentanomial));
    figures.extend(claim.sprt.as_ref().map(object_of).unwrap_or_default());
    figures
}

fn object_of(fields: &impl Serialize) -> Object {
    match serde_json::to_value(fields) {
        Ok(Value::Object(object)) => object,
        other => unreachable!("a struct of plain data is an object, not {other:?}"),
    }
}

/// `value` as JSON, without a fraction if it is whole.
///
/// ```
/// use opposition_model::status::number;
///
/// assert_eq!([number(3.0), number(0.5)].map(|json| json.to_string()), ["3", "0.5"]);
/// ```
pub fn number(value: f64) -> Value {
    if value.fract() == 0.0 && value.abs() < 1e15 { (value as i64).into() } else { value.into() }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::{Model, Pentanomial, Sprt};
    use crate::status::{ParameterStatus, State, Waiting};

    fn claim(limit: &str, counts: [u64; 5]) -> Claim {
        Claim::new(limit.to_owned(), Pentanomial(counts), Sprt::new(0.0, 10.0, Model::Normalised).ok())
    }

    /// As a command prints it, after it has come from the coordinator.
    fn printed(status: &Status) -> Value {
        let sent = serde_json::to_string(status).unwrap();
        serde_json::from_str::<Status>(&sent).unwrap().to_json()
    }

    #[test]
    fn a_match_has_its_figures_at_the_top_and_its_reasons_in_words() {
        let mut status = Status::sample(KindName::Match, State::Queued, vec![claim("N=100", [0, 1, 2, 1, 0])]);
        status.waiting = Some(Waiting::Behind { run: 7 });
        let json = printed(&status);
        assert_eq!(json["waiting"], "waiting behind run 7, which has a higher priority");
        assert_eq!(json["caveat"], "not enough games for an Elo");
        assert_eq!([&json["limit"], &json["verdict"], &json["outcome"]], ["N=100", "undecided", "unknown"]);
        assert_eq!((&json["games"], &json["pentanomial"]), (&json!(20), &json!([0, 1, 2, 1, 0])));
        assert_eq!((&json["verification"], &json["verifications"]), (&Value::Null, &json!([])));
        assert!(json.get("claims").is_none() && json.get("parameters").is_none());
    }

    #[test]
    fn only_an_sprt_is_expected_to_end_before_its_budget() {
        let expected = |claim, eta| {
            let status = Status { eta, ..Status::sample(KindName::Match, State::Running, vec![claim]) };
            printed(&status)["expected_eta"].as_f64()
        };
        let gain = claim("N=100", [5, 5, 15, 15, 10]);
        let soon = expected(gain.clone(), Some(24_000.0)).unwrap();
        assert!((100.0..1000.0).contains(&soon), "{soon}");
        assert_eq!([expected(gain.clone(), Some(7.0)), expected(gain.clone(), None)], [Some(7.0), None]);
        assert_eq!(expected(Claim { sprt: None, ..gain }, Some(24_000.0)), Some(24_000.0));
    }

    #[test]
    fn a_tune_lists_the_verifications_that_have_begun_and_names_its_choices() {
        let claims = vec![claim("N=100", [5, 20, 50, 80, 45]), claim("N=800", [0; 5])];
        let mut status = Status::sample(KindName::Tune, State::Verifying, claims);
        let words = Some(vec!["Solid".to_owned(), "Risky".to_owned()]);
        let style = ParameterStatus { name: "Style".to_owned(), value: 1.0, words, ..ParameterStatus::default() };
        let margin = ParameterStatus { name: "Margin".to_owned(), value: 80.0, ..ParameterStatus::default() };
        status.detail = Some(Detail { parameters: vec![style, margin], ..Detail::default() });
        let json = printed(&status);
        assert_eq!(json["start"], json!({ "Style": "Solid", "Margin": 0 }));
        assert_eq!(json["values"], json!({ "Style": "Risky", "Margin": 80 }));
        assert_eq!((&json["verification"]["games"], &json["verification"]["verdict"]), (&json!(400), &json!("H1")));
        assert_eq!(json["verifications"].as_array().unwrap().len(), 1);
        assert!(json.get("elo").is_none() && json.get("detail").is_none());
    }
}
