use std::collections::HashSet;
use std::fs;
use std::path::Path;

use super::*;

/// One seed, and real games as short as can be.
fn study(problems: &str, entrants: &str) -> Study {
    let real_games = RealGames {
        nodes: 50,
        rating_games: 20,
        further_nodes: Vec::new(),
        book: None,
        engine: None,
        cache_folder: std::env::temp_dir(),
    };
    Study {
        prefers_real: false,
        problems: problems.split(',').map(|name| name.parse().unwrap()).collect(),
        entrants: entrants.split(',').map(|text| text.parse().unwrap()).collect(),
        first_seed: 1,
        seeds: Some(1),
        games: None,
        real_games,
        duel_games: None,
        earlier: None,
        threads: 2,
        journal: None,
        plot: None,
    }
}

fn run(study: &Study) -> Report {
    study.run(|_| {}).unwrap()
}

fn distinct_answers(journal: &Path) -> usize {
    let values = |line| serde_json::from_str::<serde_json::Value>(line).unwrap()["outcome"]["values"].to_string();
    fs::read_to_string(journal).unwrap().lines().map(values).collect::<HashSet<_>>().len()
}

#[test]
fn a_simulated_study_ranks_the_optimisers_and_plots_them() {
    let folder = tempfile::tempdir().unwrap();
    let plot = folder.path().join("plot.svg");
    let report = run(&Study { seeds: None, plot: Some(plot.clone()), ..study("bowl-5", "guided,spsa,spsa:x3") });
    let [guided, spsa, longer_spsa] = &report.rows[..] else { panic!("{report}") };
    assert_eq!((spsa.games, longer_spsa.games), (3000, 9000));
    assert!(guided.elo > longer_spsa.elo && longer_spsa.elo > spsa.elo, "{report}");
    assert!(guided.lead_of_first.is_none());
    assert!((spsa.lead_of_first.unwrap().elo - (guided.elo - spsa.elo)).abs() < 1e-9, "{report}");
    assert_eq!(fs::read_to_string(plot).unwrap().matches("<circle").count(), 3);
}

#[test]
fn the_ladder_is_charged_by_cost_and_meets_each_problems_drift() {
    let report = run(&Study { games: Some(1000), seeds: Some(3), ..study("drift-none,drift-against", "ladder") });
    let [none, against] = &report.rows[..] else { panic!("{report}") };
    for row in [none, against] {
        let cost: f64 = row.rung_games.iter().zip([1.0, 4.0, 16.0]).map(|(games, ratio)| games / ratio).sum();
        assert!((cost - 1000.0).abs() < 1e-6, "{report}");
    }
    assert!(none.elo > against.elo && none.rung_games[0] < against.rung_games[0], "{report}");
}

#[test]
fn a_study_cut_short_anywhere_carries_on_to_the_same_result() {
    let folder = tempfile::tempdir().unwrap();
    let journal = folder.path().join("journal");
    let study = Study {
        games: Some(100),
        seeds: Some(2),
        threads: 1,
        journal: Some(journal.clone()),
        ..study("flat", "guided")
    };
    let resume = || run(&study).to_string();
    let expected = resume();
    let whole = fs::read(&journal).unwrap();
    for length in 0..=whole.len() {
        fs::write(&journal, &whole[..length]).unwrap();
        assert_eq!(resume(), expected);
        let mended = fs::read(&journal).unwrap();
        assert_eq!((resume(), fs::read(&journal).unwrap()), (expected.clone(), mended), "nothing is played twice");
    }
}

#[test]
fn a_journals_runs_are_reused_only_under_the_same_conditions() {
    let core = opposition_play::core();
    let real = format!(
        "engine {} (bench {}), 50 nodes a move, generated openings, each answer rated on 20 fresh games",
        core.version, core.signature
    );
    let line = |problem: &str, optimiser: &str, conditions: &str| {
        let run = format!(
            r#"{{"problem":"{problem}","optimiser":"{optimiser}","games":400,"seed":1,"conditions":"{conditions}"}}"#
        );
        format!(r#"{{"version":1,"run":{run},"outcome":{{"elo":9999.0,"elo_error":0.0,"values":[],"forecast":null}}}}"#)
    };
    let file = tempfile::NamedTempFile::new().unwrap();
    let lines =
        [line("flat", "guided", "simulated"), line("flat", "spsa", "simulated"), line("material", "spsa", &real)];
    fs::write(&file, lines.join("\n")).unwrap();
    let report =
        run(&Study { games: Some(400), journal: Some(file.path().into()), ..study("flat,material", "guided,spsa") });
    assert_eq!(report.rows.iter().map(|row| row.elo == 9999.0).collect::<Vec<_>>(), [false, true, false, false]);
}

#[test]
fn another_file_is_not_taken_for_a_journal() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, "knight, 320\n").unwrap();
    let error = Study { journal: Some(file.path().into()), ..study("flat", "guided") }.run(|_| {}).unwrap_err();
    assert!(error.to_string().contains(":1: not a"));
    assert_eq!(fs::read_to_string(&file).unwrap(), "knight, 320\n");
}

#[test]
fn real_games_give_the_same_result_on_any_number_of_threads() {
    let problems = "material,scattered,eval,eval-wide,eval-off,search-off,low-pieces,queen,terms,margins";
    let study = Study { games: Some(50), ..study(problems, "guided") };
    let [one, two] = [1, 2].map(|threads| run(&Study { threads, ..study.clone() }));
    assert_eq!(one.rows.len(), 10);
    assert_eq!(one.to_string(), two.to_string());
}

#[test]
fn an_entrants_settings_reach_a_real_tune() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let entrants = "guided,guided:no-opposites,guided:window=1,spsa,spsa:c=0.3,spsa:r=0.5";
    run(&Study { games: Some(100), journal: Some(file.path().into()), ..study("material", entrants) });
    assert_eq!(distinct_answers(file.path()), 6);
}

#[test]
fn a_real_ladder_plays_cheap_games_and_is_rated_at_each_limit() {
    let mut study = Study { games: Some(200), ..study("eval-off", "ladder") };
    study.real_games.nodes = 600;
    study.real_games.further_nodes = vec![100];
    let report = run(&study);
    let [at_the_target, cheap] = report.rows[0].rung_games[..] else { panic!("{report}") };
    assert!(cheap >= 200.0 && at_the_target + cheap / 4.0 == 200.0, "{report}");
    assert_eq!(report.rows[0].further_ratings.iter().map(|rating| rating.nodes).collect::<Vec<_>>(), [100]);

    study.real_games.further_nodes = vec![600];
    assert!(study.run(|_| {}).unwrap_err().to_string().contains("named twice"));
}

#[test]
fn a_duel_finds_the_first_answers_lead_and_is_played_once() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let entrants = study("low-pieces", "guided,spsa:x0.01,guided");
    let study = Study { games: Some(600), duel_games: Some(100), journal: Some(file.path().into()), ..entrants };
    let report = run(&study);
    let [lead_over_the_start, lead_over_itself] = [1, 2].map(|row| report.rows[row].lead_of_first.unwrap());
    assert!(lead_over_the_start.elo > lead_over_the_start.elo_error, "{report}");
    assert_eq!(lead_over_itself.elo, 0.0, "{report}");

    let again = study.run(|line| panic!("{line} is played again")).unwrap();
    assert_eq!(again.to_string(), report.to_string());
}

#[test]
fn an_earlier_studys_lessons_reach_the_entrants_that_remember() {
    let [earlier, later] = [(); 2].map(|()| tempfile::NamedTempFile::new().unwrap());
    let entrants = study("terms", "guided,guided:memory,guided:wrong-memory");
    let second = Study { games: Some(200), journal: Some(later.path().into()), ..entrants };
    assert!(second.run(|_| {}).unwrap_err().to_string().contains("needs --earlier"));
    let second = Study { earlier: Some(earlier.path().into()), ..second };
    assert!(second.run(|_| {}).unwrap_err().to_string().contains("no real tune of terms by guided with seed 1"));

    run(&Study { games: Some(400), journal: Some(earlier.path().into()), ..study("terms", "guided") });
    run(&second);
    assert_eq!(distinct_answers(later.path()), 3);
}

#[test]
fn only_classics_best_individual_is_rated_beside_its_answer() {
    let report = run(&Study { games: Some(200), ..study("material", "classic,guided") });
    let [classic, guided] = &report.rows[..] else { panic!("{report}") };
    assert!(classic.best_individual.is_some_and(|best| best.elo != classic.elo && best.elo_error > 0.0), "{report}");
    assert!(guided.best_individual.is_none());
}

#[test]
fn a_book_that_would_cut_the_rating_short_is_refused() {
    let book = tempfile::Builder::new().suffix(".epd").tempfile().unwrap();
    let fens = (0..8).map(|index| opposition_core::openings::generate(1, index).fen() + "\n");
    fs::write(&book, fens.collect::<String>()).unwrap();
    let mut study = Study { games: Some(50), ..study("material", "guided") };
    study.real_games.book = Some(book.path().into());
    assert!(study.run(|_| {}).unwrap_err().to_string().contains("too few openings"));
}

#[test]
fn senseless_optimisers_are_refused() {
    let senseless = [
        "",
        "sgd",
        "guided:c=0.1",
        "spsa:c=NaN",
        "spsa:x0",
        "spsa:window=0",
        "guided:no-archive:no-history",
        "ladder:no-archive",
        "spsa:memory",
        "guided:memory:no-archive",
        "guided:no-archive:memory",
    ];
    for text in senseless {
        assert!(text.parse::<Entrant>().is_err(), "{text}");
    }
}

#[test]
fn a_calibration_counts_every_figure_of_every_tune() {
    let simulated = Study { seeds: Some(6), ..study("bowl-5", "guided") }.calibrate(|_| {}).unwrap();
    let [checks] = &simulated.problems[..] else { panic!("{simulated}") };
    let count = |verdicts: &calibration::Verdicts| verdicts.right + verdicts.wrong + verdicts.unknown;
    assert_eq!(count(&checks.important) + count(&checks.idle), 30);
    assert!(checks.important.right > 5 * checks.important.wrong, "{simulated}");
    assert!(checks.uncertainty.right > 2 * checks.uncertainty.wrong, "{simulated}");

    let real = Study { games: Some(50), ..study("material", "guided") }.calibrate(|_| {}).unwrap();
    let [checks] = &real.problems[..] else { panic!("{real}") };
    assert_eq!((checks.important.unknown + checks.idle.unknown, checks.forecast), (4, None), "{real}");
}

#[test]
fn a_calibration_of_very_many_parameters_checks_the_forecast_alone() {
    let calibration = Study { games: Some(2000), ..study("bowl-190", "guided") }.calibrate(|_| {}).unwrap();
    let text = calibration.to_string();
    assert!(text.contains("forecast +") && !text.contains("importance"), "{text}");
}
