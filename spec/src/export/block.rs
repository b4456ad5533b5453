//! The lines that authors paste into a commit message, laid out as OpenBench's are.

use opposition_model::status::{EngineInfo, FEWEST_PAIRS, SprtStatus, Status, Test, Tested};

/// The result of a match or of a tune's verification, and then the first player's bench. `None` without such games.
pub fn block(run: &Status) -> Option<String> {
    Some(result_lines(run)? + &bench_line(run))
}

/// That of the run's test, or else its own.
pub fn whole_block(run: &Status, family: &[Status]) -> Option<String> {
    Test::of(family).map(|test| test_block(test.stages())).or_else(|| block(run))
}

/// The result of each stage under its name, and then the bench once.
pub fn test_block(stages: &[Status]) -> String {
    let titled = |stage: &Status| Some(format!("{}:\n{}\n", stage.title(), result_lines(stage)?));
    stages.iter().filter_map(titled).chain(stages.first().map(bench_line)).collect()
}

fn result_lines(run: &Status) -> Option<String> {
    let claim = run.result()?;
    let conditions = format!("{} {}", claim.limit, settings(&run.tested));
    let company = run.sharing.company().map(|company| format!("; {company}")).unwrap_or_default();
    let conditions = conditions.trim_end().to_owned() + &company;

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

/// The first player's options and network. In a test, or where networks meet, the second's follow if they differ.
fn settings(tested: &Tested) -> String {
    let of_engine = |engine: &EngineInfo| {
        let network = engine.network.as_ref().map(|network| format!("Net={network}")).unwrap_or_default();
        format!("{} {network}", engine.options_in_words()).trim().to_owned()
    };
    let [first, second] = [0, 1].map(|side| tested.engines.get(side).map(of_engine).unwrap_or_default());
    let names_both = tested.stage.is_some() || tested.engines.iter().any(|engine| engine.network.is_some());
    if first == second || !names_both {
        return first;
    }
    [first, second].map(|words| if words.is_empty() { "defaults".to_owned() } else { words }).join(" against ")
}

fn bench_line(run: &Status) -> String {
    let bench = run.tested.engines.first().and_then(|engine| engine.bench);
    bench.map(|bench| format!("Bench: {bench}\n")).unwrap_or_default()
}
