//! Every word of a file or a player takes effect, or is reported.

use serde_json::json;

use super::*;
use crate::definition::Definition;
use crate::export::{self, Format};
use crate::status::RunStatus;

/// A name, a start and a `c_end`.
type ReadRow = (String, Option<f64>, Option<f64>);

/// The rows and the warnings.
fn read(text: &str) -> (Vec<ReadRow>, Vec<String>) {
    let mut warnings = Vec::new();
    let drafts = parameter_file::parse(&Source::new(Path::new("f"), text.into()), &mut warnings);
    let drafts = drafts.unwrap_or_else(|error| panic!("{text}\n{error}"));
    (
        drafts.into_iter().map(|draft| (draft.name, draft.start.map(|start| start.value), draft.c_end)).collect(),
        warnings,
    )
}

#[test]
fn other_tuners_results_give_the_value_that_was_reached() {
    for text in [
        "Name,Curr,Start,Min,Max,C,C_end,R,R_end\nRazor Margin,211.4,140,1,300,17.2,15,0.0021,0.002",
        "param\tvalue\tstart\tmin\tmax\tc\tc_end\tr\tr_end\nRazor Margin\t211.4\t140\t1\t300\t17.2\t15\t2.1e-3\t2e-3",
        r#"{"t": 9, "spsa_params": {"a": 1.0}, "uci_params": [
            {"name": "Razor Margin", "value": 211.4, "min_value": 1, "max_value": 300, "step": 15}]}"#,
    ] {
        assert_eq!(read(text), (vec![("Razor Margin".into(), Some(211.4), Some(15.0))], vec![]), "{text}");

        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("result"), text).unwrap();
        let player: EngineDraft = format!("cmd=toy,values={}", folder.path().join("result").display()).parse().unwrap();
        assert_eq!(toy_options().settings(&player.settings).unwrap()[0].value, "211");
    }
}

#[test]
fn a_header_is_obeyed_and_what_is_unknown_in_it_is_named() {
    assert_eq!(read("value,name\n7,A"), (vec![("A".into(), Some(7.0), None)], vec![]));
    assert_eq!(read("name,min,max\nA,1,9"), (vec![("A".into(), None, None)], vec![]));
    assert_eq!(read("name,value,uncertainty\nA,7,0.5"), (vec![("A".into(), Some(7.0), None)], vec![]));
    let (rows, warnings) = read("name,start,from,to\nA,7,1,9");
    assert_eq!(rows, [("A".into(), Some(7.0), None)]);
    assert_eq!(warnings[0], "f:1: the title `from` is unknown, so its column is read as min");
    assert!(read("name,start,min,max\nA,int,7,1,9").1[0].starts_with("f:2: this row does not fit the header"));
}

fn status_with(names: &[String]) -> RunStatus {
    let parameter = |name| json!({ "name": name, "integer": true, "start": 1.0, "min": 0.0, "max": 9.0, "value": 5.0 });
    serde_json::from_value(json!({
        "run": 1, "name": "", "state": "finished", "kind": "tune", "priority": 0, "generation": 0, "games": 0,
        "games_total": 0, "games_per_second": 0.0, "seconds": 0.0, "faults": [0, 0], "players": [], "limits": [],
        "seed": 1, "start": {}, "tainted_by": [],
        "values": names.iter().map(|name| (name.clone(), json!(5))).collect::<serde_json::Map<_, _>>(),
        "parameters": names.iter().map(parameter).collect::<Vec<_>>(),
    }))
    .unwrap()
}

#[test]
fn every_export_reads_back_whole_whatever_the_names() {
    const PIECES: [&str; 22] = [
        "#",
        "# ",
        "//",
        ",",
        ";",
        "\"",
        "'",
        "=",
        "-",
        "@",
        "{",
        "```",
        "sep=",
        "int",
        "name",
        " ",
        "a",
        "7",
        "é",
        "\\",
        "setoption name ",
        "hash",
    ];
    let mut random = rand_pcg::Pcg64::seed_from_u64(2);
    for _ in 0..2000 {
        let pieces = (0..random.random_range(1..5)).map(|_| PIECES[random.random_range(0..PIECES.len())]);
        let name = pieces.collect::<String>().trim().to_owned();
        if name.is_empty() {
            continue;
        }
        let names = [name, "last".to_owned()];
        for format in [Format::Values, Format::Json, Format::Csv, Format::OpenBench, Format::Fishtest, Format::Uci] {
            let text = export::render(&status_with(&names), format);
            let read: Vec<_> = read(&text).0.into_iter().map(|(name, value, _)| (name, value)).collect();
            assert_eq!(read, names.clone().map(|name| (name, Some(5.0))), "{text}");
        }
    }
}

#[test]
fn names_stay_text_in_a_spreadsheet() {
    let csv =
        export::render(&status_with(&["Razor Margin", "=1+1", "@SUM(A1)", "a,\"b\""].map(String::from)), Format::Csv);
    let cells: Vec<_> = csv.lines().skip(1).map(|line| line.split(",5,").next().unwrap()).collect();
    assert_eq!(cells, ["Razor Margin", "\"'=1+1\"", "\"'@SUM(A1)\"", "\"a,\"\"b\"\"\""]);
}

#[test]
fn a_player_takes_the_peers_words_and_commas_in_quotes() {
    let text =
        r#"git=u,bench=6,035,984,dir=src,make="tunable CC='ccache gcc'",args=--uci,option.Path="a,b",st=0.5,proto=uci"#;
    let player: EngineDraft = text.parse().unwrap();
    assert_eq!(player.kind, EngineKind::Git { url: "u".into(), revision: String::new(), bench: 6_035_984 });
    assert_eq!((player.dir, player.args), (Some("src".into()), vec!["--uci".to_owned()]));
    assert_eq!(player.make, ["tunable", "CC=ccache gcc"]);
    assert_eq!((player.settings[0].value.as_str(), player.limit.move_time_ms), ("a,b", Some(500)));
    assert_eq!("builtin,tc=N=50".parse::<EngineDraft>().unwrap().limit.nodes, Some(50));

    let refusal = |text: &str| text.parse::<EngineDraft>().unwrap_err().to_string();
    assert!(refusal("builtin,timemargin=50").contains("--time-margin"));
    assert!(refusal("builtin,colour=red").contains("choose from name, eval"));
    assert!(refusal("cmd=x,args='open").contains("every quote closed"));
}

#[test]
fn a_written_player_keeps_what_the_spec_said_of_the_engine() {
    let mut draft =
        draft::parse(&Source::new(Path::new("f"), "[engine]\nname = 'mine'\noptions.Hash = 3".into())).unwrap();
    draft.engine.set_all("cmd=./other,restart").unwrap();
    assert_eq!((draft.engine.name.as_deref(), draft.engine.settings.len()), (Some("mine"), 1));
    assert_eq!((draft.engine.kind, draft.engine.restart), (EngineKind::Command("./other".into()), true));
}

#[test]
fn a_setting_without_effect_is_named() {
    let warnings = |text: &str| resolve_fully(&format!("play.nodes = 50\n{text}")).unwrap().warnings;
    assert_eq!(warnings(""), [""; 0]);
    for (text, expected) in [
        (
            "verify = 5\nfrom = 9\noptimiser = 'spsa'\n[opponent]",
            "ignoring optimiser, verify, from: a run with an opponent",
        ),
        ("history = false", "ignoring history: only the optimiser `classic`"),
        ("model = 'logistic'", "ignoring model: there is no SPRT"),
        ("verify = 0\nsprt = [0, 5]", "ignoring sprt: there is no verification"),
        ("play.time_margin_ms = 5", "ignoring time_margin_ms: no game is timed"),
        ("engine.restart = true\nengine.args = 'x'", "ignoring restart, args: the built-in engine"),
        (
            "optimiser = 'spsa'\nparameters.pawn = { min = 98, max = 103, c_end = 0.2 }",
            "pawn takes whole numbers and its step",
        ),
    ] {
        let warnings = warnings(text);
        assert!(warnings.len() == 1 && warnings[0].starts_with(expected), "{text}: {warnings:?}");
    }
}

#[test]
fn a_flag_overrides_one_setting_of_play_and_leaves_the_others() {
    let text = "[play]\ntc = '1+0'\ntime_margin_ms = 7\ncpu_features = ['avx2']";
    let mut draft = draft::parse(&Source::new(Path::new("f"), text.into())).unwrap().with_released_fields();
    assert_eq!(draft.time_margin_ms, Some(7));
    draft.play = PlaySettings { time_margin_ms: Some(9), ..PlaySettings::default() }.or(&draft.play);
    let spec = draft.resolve_with(&NoEngines(Core::default())).unwrap().spec;
    assert_eq!(spec.rules.time_margin_ms, 9);
    assert_eq!(Definition::new(spec).unwrap().needs.features, ["cpu:avx2"]);

    let refusal = |text| resolve(text).unwrap_err().to_string();
    assert!(refusal("\n[play]\ntime_margin_ms = 'long'").starts_with("tune.toml:3: "));
    assert!(!refusal("[engine]\ntime_margin_ms = 5").contains("did you mean `time_margin_ms`"));
    assert!(refusal("[play]\ntime_margin = 5").contains("did you mean `time_margin_ms`"));
    assert!(refusal("[play]\ncpu_features = ['avx22']").contains("did you mean `avx2`"));
}

#[test]
fn self_play_keeps_the_players_own_limit() {
    let draft = Draft::self_play(&"builtin,depth=2".parse().unwrap(), 100);
    let spec = draft.resolve_with(&NoEngines(Core::default())).unwrap().spec;
    assert_eq!(Definition::new(spec).unwrap().limits[0].label, "D=2 against D=3");
}

#[test]
fn the_opening_lines_name_the_limit_and_every_difference() {
    let text = "play.nodes = 50\nengine.options = { rook = 400, knight = 300 }\nopponent.options = { knight = 300, pawn = 90 }";
    assert_eq!(
        Definition::new(spec(text)).unwrap().describe(),
        [
            "builtin classical A against builtin classical B, at N=50",
            "they differ in: option.rook 400 against default; option.pawn default against 90"
        ]
    );
}
