//! One JSON object that both Discord and Slack take: each reads its own keys, and skips the other's.

use opposition_spec::export;
use opposition_spec::status::Summary;
use serde_json::{Value, json};

use crate::store::Notice;

/// Discord takes 2,000 characters, and escaping may lengthen the text.
const MAX_CHARS: usize = 1800;

/// `run` is `None` if it is gone or cannot be read.
pub(super) fn body(notice: &Notice, run: Option<&Summary>) -> Value {
    let bare = || format!("run {} has {}", notice.run, notice.action);
    let text: String = run.map_or_else(bare, |run| text(&notice.action, run)).chars().take(MAX_CHARS).collect();
    json!({
        // In a code block, nothing is formatted, linked or mentioned, unless backticks end the block.
        "content": format!("```\n{}\n```", text.replace('`', "'")),
        "allowed_mentions": { "parse": [] },
        "text": text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"),
        "mrkdwn": false,
        "notice": notice.id,
        "event": notice.action,
        "run": notice.run.0,
        "verdict": run.and_then(Summary::verdict),
        "test_verdict": run.and_then(|run| run.background.test_verdict),
    })
}

fn text(action: &str, run: &Summary) -> String {
    let progress = &run.progress;
    let owner = run.background.owner.as_ref().map(|owner| format!(" by {owner}")).unwrap_or_default();
    let conclusion = run.findings.conclusion.as_ref().map(|conclusion| &conclusion.sentence);
    let remark = progress.message.as_ref().or(conclusion.filter(|_| action == "finished"));
    let remark = remark.map(|remark| format!(": {remark}")).unwrap_or_default();
    let result = export::block(run).filter(|_| progress.games > 0).unwrap_or_default();
    format!("run {}, {}{owner}, has {action}{remark}\n{result}", progress.run, progress.name).trim_end().to_owned()
}
