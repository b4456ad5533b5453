//! The lines that authors paste into a commit message, laid out as OpenBench's are.

use crate::status::{FEWEST_PAIRS, KindName, Summary};

/// The result of a match or of a tune's verification, and then the first player's bench. `None` without such games.
pub fn block(run: &Summary) -> Option<String> {
    Some(result_lines(run)? + &bench_line(run))
}

/// The result of each stage under its name, and then the bench once.
pub fn test_block(stages: &[Summary]) -> String {
    let titled = |stage: &Summary| Some(format!("{}:\n{}\n", stage.title(), result_lines(stage)?));
    stages.iter().filter_map(titled).chain(stages.first().map(bench_line)).collect()
}

fn result_lines(run: &Summary) -> Option<String> {
    let rating = run.progress.result().filter(|_| run.progress.kind_name() != KindName::Data)?;
    let options = run.background.tested.engines.first().map(|engine| engine.options_in_words()).unwrap_or_default();
    let conditions = format!("{} {options}", run.findings.limit);
    let conditions = conditions.trim_end();

    let elo = format!("{:.2} +- {:.2} (95%)", rating.elo, rating.elo_error);
    let mut lines = vec![match &run.findings.caveat {
        Some(caveat) if rating.pairs() < FEWEST_PAIRS => format!("Elo   | {caveat}"),
        Some(caveat) => format!("Elo   | {elo}; {caveat}"),
        None => format!("Elo   | {elo}"),
    }];
    match &rating.sprt {
        Some(sprt) => {
            let (lower, upper) = sprt.llr_bounds;
            lines.push(format!("SPRT  | {conditions}"));
            lines
                .push(format!("LLR   | {:.2} ({lower:.2}, {upper:.2}) [{:.2}, {:.2}]", sprt.llr, sprt.elo0, sprt.elo1));
        }
        None => lines.push(format!("Conf  | {conditions}")),
    }
    let wdl = run.findings.wdl.map(|[wins, draws, losses]| format!(" W: {wins} L: {losses} D: {draws}"));
    lines.push(format!("Games | N: {}{}", 2 * rating.pairs(), wdl.unwrap_or_default()));
    lines.push(format!("Penta | {:?}", rating.pentanomial));
    if !run.findings.fault_kinds.is_empty() {
        let consequence = if run.findings.fails_by_faults { "; the first player fails" } else { "" };
        lines.push(format!("Fault | {}{consequence}", run.findings.fault_kinds));
    }
    Some(lines.join("\n") + "\n")
}

fn bench_line(run: &Summary) -> String {
    let bench = run.background.tested.engines.first().and_then(|engine| engine.bench);
    bench.map(|bench| format!("Bench: {bench}\n")).unwrap_or_default()
}
