//! One run's status as text for people.

use std::fmt::Write;

use opposition_model::KindName;
use opposition_model::status::{Claim, Detail, Status};

use super::lists::relatives;
use super::pools::sharing;
use super::tested::{circumstances, replays};
use super::tune::tune;
use super::workers::workers;
use super::{claim, duration, parts, speed};

pub(crate) fn status(status: &Status) -> String {
    let no_detail = Detail::default();
    let detail = status.detail.as_ref().unwrap_or(&no_detail);
    let mut text = heading(status, detail);
    text += &circumstances(status);
    text.extend(status.message.as_ref().map(|message| format!("{message}\n")));
    if status.kind == KindName::Tune {
        text += &tune(status, detail);
    } else {
        text.extend(status.result().map(|result| match_result(&detail.players, result)));
        text += &parts::table(status);
        let _ = writeln!(text, "{}", status.conclusion().sentence);
    }
    let remarks = [faults(status), replays(status), taint(status, detail)];
    text.extend(remarks.into_iter().flatten().map(|remark| remark + "\n"));
    text += &sharing(status, &detail.run_names);
    text += &workers(&detail.workers, status.kind == KindName::Parts || status.sharing.games() > 0);
    text + &relatives(&detail.family)
}

pub(crate) fn time_left(status: &Status) -> Option<String> {
    let expected = status.expected_eta()?;
    let is_sprt = status.kind == KindName::Match && status.verdict().is_some();
    let qualifier = match is_sprt {
        true if Some(expected) == status.eta => "at most ",
        true => "about ",
        false => "",
    };
    Some(format!("{qualifier}{} left", duration(expected)))
}

fn heading(status: &Status, detail: &Detail) -> String {
    let Status { run, name, state, games, games_total, .. } = status;
    let mut limits = detail.limits.to_vec();
    limits.dedup();
    let spent = if detail.rungs.len() > 1 { "the cost of " } else { "" };
    let left = time_left(status).map(|left| format!(", {left}")).unwrap_or_default();
    format!(
        "run {run}, {name}: {state}, {spent}{games} of {games_total} games at {}, {} games/s{left}\n",
        limits.join(" against "),
        speed(status.games_per_second)
    )
}

fn match_result([first, second]: &[String; 2], result: &Claim) -> String {
    let mut text = claim(&format!("{first} against {second} at {}", result.limit), result);
    text.extend(result.wdl.map(|[wins, draws, losses]| format!("won {wins}, drew {draws}, lost {losses}\n")));
    text
}

fn faults(&Status { run, faults: [first, second], .. }: &Status) -> Option<String> {
    (first + second > 0).then(|| {
        format!(
            "games lost through faults: {first} by the first player, {second} by the second; \
             `opposition logs {run}` shows them"
        )
    })
}

/// `None` unless the run counts pairs of a quarantined worker.
fn taint(&Status { run, kind, .. }: &Status, detail: &Detail) -> Option<String> {
    let workers = detail.tainted_by.join(", ");
    (!workers.is_empty()).then(|| match kind {
        KindName::Match => format!("it has no verdict while it counts pairs of the quarantined {workers}"),
        KindName::Tune | KindName::SelfPlay | KindName::Parts => {
            format!("it counts pairs of the quarantined {workers}; `opposition redo {run}` plays it again")
        }
    })
}
