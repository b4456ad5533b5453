use std::fs;
use std::path::Path;

use clap::Parser;

use super::*;

#[derive(Parser)]
struct Command {
    #[command(flatten)]
    args: Args,
}

fn study(words: &str, files: &[(&str, &Path)]) -> Result<Report> {
    let files = files.iter().flat_map(|(flag, path)| [*flag, path.to_str().unwrap()]);
    run(Command::try_parse_from(["study"].into_iter().chain(words.split(' ')).chain(files))?.args)
}

#[test]
fn a_simulated_study_ranks_the_optimisers_and_plots_them() {
    let folder = tempfile::tempdir().unwrap();
    let plot = folder.path().join("plot.svg");
    let report = study("--problems bowl-5 --optimisers guided,spsa,spsa:x3", &[("--plot", &plot)]).unwrap();
    let [guided, spsa, longer_spsa] = &report.rows[..] else { panic!("{report}") };
    assert_eq!((spsa.games, longer_spsa.games), (3000, 9000));
    assert!(guided.elo > longer_spsa.elo && longer_spsa.elo > spsa.elo, "{report}");
    assert_eq!(fs::read_to_string(plot).unwrap().matches("<circle").count(), 3);
}

#[test]
fn a_study_cut_short_anywhere_carries_on_to_the_same_result() {
    let folder = tempfile::tempdir().unwrap();
    let journal = folder.path().join("journal");
    let words = "--problems flat --optimisers guided --games 100 --seeds 2 --threads 1";
    let resume = || study(words, &[("--journal", &journal)]).unwrap().to_string();
    let (expected, whole) = (resume(), fs::read(&journal).unwrap());
    for length in 0..=whole.len() {
        fs::write(&journal, &whole[..length]).unwrap();
        assert_eq!(resume(), expected);
        let mended = fs::read(&journal).unwrap();
        assert_eq!((resume(), fs::read(&journal).unwrap()), (expected.clone(), mended), "nothing is played twice");
    }
}

#[test]
fn another_file_is_not_taken_for_a_journal() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, "knight, 320\n").unwrap();
    assert!(study("--problems flat", &[("--journal", file.path())]).unwrap_err().to_string().contains(":1: not a"));
    assert_eq!(fs::read_to_string(&file).unwrap(), "knight, 320\n");
}

#[test]
fn real_games_give_the_same_result_on_any_number_of_threads() {
    let words = "--real --optimisers guided --games 50 --rating-games 20 --nodes 50 --seeds 1 --threads";
    let [one, two] = [1, 2].map(|threads| study(&format!("{words} {threads}"), &[]).unwrap());
    assert_eq!(one.rows.len(), 3);
    assert_eq!(one.to_string(), two.to_string());
}

#[test]
fn senseless_optimisers_are_refused() {
    for text in ["", "sgd", "guided:c=0.1", "spsa:c=NaN", "spsa:x0", "spsa:window=0", "guided:no-archive:no-history"] {
        assert!(text.parse::<Entrant>().is_err(), "{text}");
    }
}
