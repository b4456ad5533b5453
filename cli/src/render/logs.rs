//! What `logs` prints.

use std::fmt::Write;

use opposition_model::status::{FaultLog, RunLogs};

use super::count;

pub(crate) fn logs(logs: &RunLogs) -> String {
    if logs.messages.is_empty() && logs.faults.is_empty() {
        return format!("run {} has had no fault, and no worker has refused it\n", logs.run);
    }
    let mut text = String::new();
    for message in &logs.messages {
        let _ = writeln!(text, "== {} from {}: {}", message.kind, message.worker, message.summary);
        text += &section("the log", &message.log);
    }
    if logs.unlisted_faults > 0 {
        let _ = writeln!(
            text,
            "== {} not shown; the view `run_faults` lists all",
            count(logs.unlisted_faults, "earlier fault")
        );
    }
    text.extend(logs.faults.iter().map(fault));
    // All of it comes from workers and engines, and must not steer the terminal.
    text.replace(|character: char| character.is_control() && !matches!(character, '\n' | '\t'), " ")
}

fn fault(fault: &FaultLog) -> String {
    let FaultLog { pair, worker, player, side, cause, limit, .. } = fault;
    let side = if side.is_empty() { String::new() } else { format!(" with {side}") };
    let values: String = fault.values.iter().map(|(name, value)| format!("{name}, {value}\n")).collect();
    [
        format!("== pair {pair} on {worker}, at {limit}: {player}{side} lost by {cause}\n"),
        section("its values", &values),
        section("its standard error", &fault.standard_error),
        section("to repeat it, start", &fault.start_command),
        section("and send", &fault.commands),
        section("the games", &fault.pgn),
    ]
    .concat()
}

fn section(title: &str, body: &str) -> String {
    if body.trim().is_empty() { String::new() } else { format!("-- {title}\n{}\n", body.trim_end()) }
}
