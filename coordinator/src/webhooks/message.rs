//! One JSON object that both Discord and Slack take: each reads its own keys, and skips the other's.

use opposition_model::status::{State, Status};
use opposition_spec::export;
use serde_json::{Value, json};

use crate::store::Notice;

/// Discord takes 2,000 characters, and escaping may lengthen the text.
const MAX_CHARS: usize = 1800;

/// `run` is `None` if it is gone or cannot be read.
pub(super) fn body(notice: &Notice, run: Option<&Status>) -> Value {
    let bare = || format!("run {} has {}", notice.run, what_happened(notice));
    let text: String = run.map_or_else(bare, |run| text(notice, run)).chars().take(MAX_CHARS).collect();
    json!({
        // In a code block, nothing is formatted, linked or mentioned, unless backticks end the block.
        "content": format!("```\n{}\n```", text.replace('`', "'")),
        "allowed_mentions": { "parse": [] },
        "text": text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"),
        "mrkdwn": false,
        "notice": notice.id,
        "event": notice.event,
        "run": notice.run.0,
        "verdict": run.and_then(Status::verdict),
        "test_verdict": run.and_then(|run| run.test_verdict),
    })
}

/// Completes "the run has".
fn what_happened(notice: &Notice) -> &str {
    if notice.is_of_a_wait() { "been held up" } else { &notice.event }
}

/// The run may have gone on since the notice.
fn text(notice: &Notice, run: &Status) -> String {
    let reached = what_happened(notice);
    let owner = run.owner.as_ref().map(|owner| format!(" by {owner}")).unwrap_or_default();
    let conclusion = (notice.event == State::Finished.name()).then(|| run.conclusion().sentence);
    let remark = run.message.clone().or(conclusion).map(|remark| format!(": {remark}")).unwrap_or_default();
    let result = export::block(run).filter(|_| run.games > 0).unwrap_or_default();
    format!("run {}, {}{owner}, has {reached}{remark}\n{result}", run.run, run.name).trim_end().to_owned()
}
