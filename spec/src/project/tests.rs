use std::collections::HashSet;

use opposition_model::MatchupId;
use opposition_play::git::Commit;

use super::*;
use crate::{Machine, Resolved};

pub(super) const FILE: &str = r#"stages = ["stc", "ltc"]
[engine]
dir = "src"
make = "CC=gcc"
options = { Threads = 1, Hash = 1 }
[play]
nodes = 100
book = "book.epd"
[stage.stc]
tc = "8+0.08"
options = { Hash = 16 }
sprt = [0, 5]
beta = 0.1
[stage.ltc]
games = 40
draw = false
pool = false
[tune]
params = "spsa.txt"
make = "TUNE=1"
"#;

pub(super) fn project(text: &str) -> (tempfile::TempDir, Result<Project, SpecError>) {
    let folder = tempfile::tempdir().unwrap();
    let fens = (0..200).map(|index| opposition_core::openings::generate(1, index).fen() + "\n");
    std::fs::write(folder.path().join("book.epd"), fens.collect::<String>()).unwrap();
    std::fs::write(folder.path().join(FILE_NAME), text).unwrap();
    let project = Project::find(&folder.path().join("src/deep")).map(Option::unwrap);
    (folder, project)
}

fn resolved(project: &Project, stages: &[&str]) -> Vec<Resolved> {
    let revision = |name: &str, digit: &str| Revision {
        name: name.into(),
        side: Side { recipe: project.recipe.clone(), network: None },
        commit: Commit { id: digit.repeat(40), subject: format!("Of {name}"), bench: Some(7) },
    };
    let revisions = Revisions {
        url: "git@host:e".into(),
        candidate: revision("dev", "a"),
        base: revision("main", "b"),
        fork: None,
        warnings: Vec::new(),
    };
    let stages: Vec<String> = stages.iter().map(|&name| name.to_owned()).collect();
    let resolve =
        |draft: Draft| Draft { skip_preflight: true, ..draft }.resolve_on(&Machine::new("unused".into())).unwrap();
    project.test(&revisions, &stages).unwrap().into_iter().map(resolve).collect()
}

#[test]
fn a_stage_overrides_what_it_names_and_has_openings_of_its_own() {
    let (_folder, project) = project(FILE);
    let read = project.unwrap();
    let runs = resolved(&read, &[]);
    let [short, long] = [0, 1].map(|stage| runs[stage].run.clone());
    assert_eq!([&short, &long].map(|run| run.label(MatchupId::FIRST)), ["8+0.08", "N=100"]);
    assert_eq!(short.sprt().unwrap().error_rates(), (0.05, 0.1));
    assert!(long.sprt().is_none() && long.rules.adjudication.draw.is_none());
    assert_eq!([0, 1].map(|stage| read.stages[stage].1.sources.plays_alone), [false, true]);
    let tested = short.tested();
    assert!(tested.engines.iter().all(|engine| engine.options_in_words() == "Threads=1 Hash=16"), "{tested:?}");
    assert_eq!((tested.engines[1].subject.as_deref(), tested.book.as_deref()), (Some("Of main"), Some("book.epd")));
    assert_eq!(short.players[1].git().unwrap().dir.as_deref(), Some("src"));

    let books: Vec<String> = runs.iter().map(|run| String::from_utf8(run.files[0].clone()).unwrap()).collect();
    let openings: Vec<&str> = books.iter().flat_map(|book| book.lines()).collect();
    assert_eq!((openings.len(), openings.iter().collect::<HashSet<_>>().len()), (200, 200));
}

#[test]
fn a_stage_is_exported_as_a_spec_that_gives_the_same_run() {
    let (folder, project) = project(FILE);
    for mut stage in resolved(&project.unwrap(), &[]) {
        let path = folder.path().join("again.toml");
        std::fs::write(&path, crate::export::spec_file(&stage.run).unwrap()).unwrap();
        let draft = Draft { skip_preflight: true, ..Draft::read(&path).unwrap() };
        let again = draft.resolve_on(&Machine::new("unused".into())).unwrap();
        stage.run.origin.stage = None;
        stage.run.origin.is_unseeded = false;
        stage.run.origin.subjects = Default::default();
        assert_eq!((again.run, again.files), (stage.run, stage.files));
    }
}

#[test]
fn a_mistake_names_its_line_and_the_remedy() {
    for (good, bad, expected) in [
        ("\"ltc\"]", "\"lct\"]", ":1: there is no stage `lct`"),
        ("dir =", "folder =", ":3: unknown key `folder`"),
        ("nodes = 100", "", ":14: the stage `ltc` has no limit"),
        ("book.epd", "none.epd", ":8: there is no file"),
        ("8+0.08", "fast", ":10: `fast` is not a time control"),
        ("beta = 0.1", "beta = 10.0", ":13: alpha and beta are chances"),
        ("beta =", "betta =", ":13: unknown key `betta`; did you mean `beta`?"),
        ("pool = false", "pool = 'no'", ":17: `pool` is true or false"),
        ("params =", "param =", ":19: unknown key `param`; did you mean `params`?"),
        ("\"spsa.txt\"", "5", ":19: invalid type"),
        ("\"TUNE=1\"", "1", ":20: give text in quotes"),
        ("make = \"TUNE=1\"", "for = 'LTC'", ":20: `LTC` is neither a stage nor a limit such as 40+0.4; did you"),
        ("make = \"TUNE=1\"", "for = '40+'", ":20: `40+` is not a time control"),
        ("stages = [\"stc\", \"ltc\"]", "format = 2", ":1: this build reads format 1"),
    ] {
        let error = project(&FILE.replace(good, bad)).1.err().expect(bad).to_string();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn the_template_is_a_project() {
    let (_folder, project) = project(&template(Path::new("/nowhere")).1);
    assert_eq!(resolved(&project.unwrap(), &["ltc"])[0].run.name, "dev ltc");
}

#[test]
fn openbenchs_engine_file_becomes_a_project_and_what_is_left_out_is_named() {
    let (folder, _) = project("");
    let path = folder.path().join("Engine.json");
    let presets = serde_json::json!({
        "default": { "base_branch": "trunk", "book_name": "book.epd", "test_bounds": "[0.00, 3.00]",
                     "test_confidence": "[0.10, 0.05]", "win_adj": "movecount=3\u{a0}score=400", "draw_adj": "None" },
        "STC": { "both_options": "Threads=1 Hash=8", "both_time_control": "8.0+0.08", "workload_size": 32 },
        "Fixed Nodes": { "both_time_control": "N=40000", "test_max_games": 60, "book_name": "absent.epd" },
        "Odds": { "dev_time_control": "1+0" },
        "Many": { "both_time_control": "1+0", "test_max_games": "lots" },
    });
    let build = serde_json::json!({ "path": "src", "compilers": ["gcc"], "cpuflags": ["AVX2", "POPCNT"] });
    let file = serde_json::json!({ "nps": 900.0, "source": "https://host/me/engine", "build": build, "test_presets": presets });
    std::fs::write(&path, file.to_string()).unwrap();

    let (text, warnings) = from_openbench(&path, folder.path()).unwrap();
    for named in ["build.compilers", "workload_size", "absent.epd", "`Odds`", "test_max_games"] {
        assert!(warnings.iter().any(|warning| warning.contains(named)), "{named}: {warnings:?}");
    }
    let (_folder, project) = project(&text);
    let project = project.unwrap();
    assert_eq!((project.base_branch().as_str(), project.url.as_deref()), ("trunk", Some("https://host/me/engine")));
    let [short] = &resolved(&project, &[])[..] else { panic!("{text}") };
    let rules = short.run.rules.adjudication;
    assert_eq!((rules.resign.unwrap().score, rules.draw), (400, None));
    assert_eq!(short.run.sprt().map(|sprt| (sprt.elo1(), sprt.error_rates())), Some((3.0, (0.05, 0.1))));
    assert_eq!(
        (short.run.rules.cpu_features.join(","), short.run.players[0].nps.unwrap()),
        ("avx2,popcnt".to_owned(), 900)
    );
    let fixed = &resolved(&project, &["fixed-nodes"])[0].run;
    assert_eq!((fixed.games, fixed.sprt()), (60, None));
}
