//! A tune's plan of the first release, which has no format, becomes one of format 2.
//!
//! No run of that release is played on, so only its optimiser is read again: by a tune that continues it.

use serde_json::{Value, json};

pub(super) fn of_first_release(plan: &Value) -> Option<Value> {
    let tuner = plan.get("tuner").filter(|tuner| tuner.is_object())?;
    Some(json!({
        "format": 2,
        "stages": [{ "tune": {
            "optimiser": { "at_one_limit": tuner },
            "spent_by_last_generation": 0,
            "progress_is_due": false,
            "progress_matches": [],
            "ending": "with_its_budget",
        } }],
        "told": plan["told"],
        "told_cost": plan["told"],
        "pending": [],
        "fresh_openings": plan["fresh_openings"],
    }))
}
