//! The lines that authors paste into a commit message, laid out as OpenBench's are.

use opposition_model::status::{FEWEST_PAIRS, SprtStatus, Status};

/// The result of a match or of a tune's verification, and then the first player's bench. `None` without such games.
pub fn block(run: &Status) -> Option<String> {
    Some(result_lines(run)? + &bench_line(run))
}

/// The result of each stage under its name, and then the bench once.
pub fn test_block(stages: &[Status]) -> String {
    let titled = |stage: &Status| Some(format!("{}:\n{}\n", stage.title(), result_lines(stage)?));
    stages.iter().filter_map(titled).chain(stages.first().map(bench_line)).collect()
}

fn result_lines(run: &Status) -> Option<String> {
    let claim = run.result()?;
    let options = run.tested.engines.first().map(|engine| engine.options_in_words()).unwrap_or_default();
    let conditions = format!("{} {options}", claim.limit);
    let conditions = conditions.trim_end();

    let elo = format!("{:.2} +- {:.2} (95%)", claim.estimate.elo, claim.estimate.elo_error);
    let mut lines = vec![match claim.caveat {
        Some(caveat) if claim.pairs() < FEWEST_PAIRS => format!("Elo   | {caveat}"),
        Some(caveat) => format!("Elo   | {elo}; {caveat}"),
        None => format!("Elo   | {elo}"),
    }];
    match &claim.sprt {
        Some(SprtStatus { llr, llr_bounds: (lower, upper), elo0, elo1, .. }) => {
            lines.push(format!("SPRT  | {conditions}"));
            lines.push(format!("LLR   | {llr:.2} ({lower:.2}, {upper:.2}) [{elo0:.2}, {elo1:.2}]"));
        }
        None => lines.push(format!("Conf  | {conditions}")),
    }
    let wdl = claim.wdl.map(|[wins, draws, losses]| format!(" W: {wins} L: {losses} D: {draws}"));
    lines.push(format!("Games | N: {}{}", claim.games, wdl.unwrap_or_default()));
    lines.push(format!("Penta | {:?}", claim.pentanomial.0));
    if !claim.fault_kinds.is_empty() {
        let consequence = if claim.fails_by_faults { "; the first player fails" } else { "" };
        lines.push(format!("Fault | {}{consequence}", claim.fault_kinds));
    }
    Some(lines.join("\n") + "\n")
}

fn bench_line(run: &Status) -> String {
    let bench = run.tested.engines.first().and_then(|engine| engine.bench);
    bench.map(|bench| format!("Bench: {bench}\n")).unwrap_or_default()
}
