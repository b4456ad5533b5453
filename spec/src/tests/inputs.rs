//! Every word of a file or a player takes effect, or is refused or named.

use opposition_model::status::Status;
use opposition_model::{MatchupId, Setting};
use serde_json::json;

use super::*;
use crate::export::{self, Format};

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
    for text in ["knob,start,min,max\nA,7,1,9", "name,start,min,max\nA,int,7,1,9"] {
        assert_eq!(read(text), (vec![("A".into(), Some(7.0), None)], vec![]), "{text}");
    }
    assert_eq!(read("name,type,start,min,max\nA,,7,1,9").0, [("A".into(), Some(7.0), None)]);
    assert_eq!(read("name,min,max,value,elo\nA,1,9,7").0, [("A".into(), Some(7.0), None)]);
    assert_eq!(
        read("name,min,value,max,elo,c\nA,1,7,9,3,2").1,
        ["f:1: the title `elo` is unknown, so its column is skipped"]
    );
}

#[test]
fn an_extra_column_that_can_be_neither_a_start_nor_a_bound_is_skipped() {
    for (text, c_end) in [
        ("name,value,remark\nA,7,good", None),
        ("name,value,elo\nA,7,3", None),
        ("name,value,min,max,elo\nA,7,1,9,3", None),
        ("A,int,7,1,9,1,0.002,pruning", Some(1.0)),
    ] {
        let (rows, warnings) = read(text);
        assert_eq!(rows, [("A".into(), Some(7.0), c_end)], "{text}");
        assert!(matches!(&warnings[..], [warning] if warning.ends_with("is skipped")), "{text}: {warnings:?}");
    }
}

#[test]
fn no_number_gets_its_meaning_by_a_guess() {
    for (text, expected) in [
        ("name,value,delta,elo\nLmrBase,1,0,2", "spsa.txt:1: the title `delta` is unknown; call its column `min`"),
        ("name,value\n,1\n,2", "spsa.txt:2: this row has no name"),
        ("name,min,max,start\nLmrBase,float,1,2,3", "spsa.txt:2: this row does not fit the header"),
        ("name,value,min,max,Value\nLmrBase,1,0,3,2", "spsa.txt:1: two columns have the title `Value`"),
    ] {
        let refusal = parameters(text).unwrap_err().to_string();
        assert!(refusal.starts_with(expected), "{text}: {refusal}");
    }
}

/// The settings that a written player gets. `{N}` stands for the path of a file with the text `files[N]`.
fn settings_of(player: &str, files: &[&str]) -> Result<Vec<(String, String)>, SpecError> {
    let (folder, mut player) = (tempfile::tempdir().unwrap(), player.to_owned());
    for (index, text) in files.iter().enumerate() {
        let path = folder.path().join(index.to_string());
        std::fs::write(&path, text).unwrap();
        player = player.replace(&format!("{{{index}}}"), &path.display().to_string());
    }
    let settings = toy_options().settings(&player.parse::<EngineDraft>()?.settings)?;
    Ok(settings.into_iter().map(|setting| (setting.name, setting.value)).collect())
}

#[test]
fn two_values_for_one_thing_are_refused() {
    let files = ["Wide, 1", "Wide, 2", "Wide, 1\nScale, 2\nwide, 3"];
    for (player, expected) in [
        ("cmd=x,option.Wide=1,option.wide=2", "`option.wide` is given twice, as 1 and as 2"),
        ("cmd=x,name=a,name=b", "`name` is given twice"),
        ("cmd=x,nodes=5,tc=N=6", "the limits N=5 and N=6 contradict"),
        ("cmd=x,depth=5,plies=6", "contradict"),
        ("cmd=x,movetime=5,st=1", "contradict"),
        ("cmd=x,tc=\"N=5, N=6\"", "contradict"),
        ("cmd=x,values={2}", "2:3: `wide` is given twice, as 1 and as 3"),
        ("cmd=x,values={0},values={1}", "1:1: `Wide` is given twice"),
    ] {
        let refusal = settings_of(player, &files).unwrap_err().to_string();
        assert!(refusal.contains(expected), "{player}: {refusal}");
    }
    for player in
        ["cmd=x,option.Wide=7,option.Wide=7", "cmd=x,values={0},option.Wide=7", "cmd=x,option.Wide=7,values={0}"]
    {
        assert_eq!(settings_of(player, &files).unwrap(), [("Wide".into(), "7".into())], "{player}");
    }
    let limit = "cmd=x,nodes=5,depth=6".parse::<EngineDraft>().unwrap().limit.unwrap();
    assert_eq!((limit.nodes, limit.depth), (Some(5), Some(6)));
}

#[test]
fn an_option_for_both_players_is_refused_if_each_has_its_own() {
    let set_rook = |second: &str| {
        let mut draft = Draft::of_match("builtin,option.rook=400".parse()?, second.parse()?);
        draft.set_option_of_all("Rook", "600")?;
        Ok::<_, SpecError>(resolve_draft(&draft)?.run.players.map(|player| player.options[0].value.clone()))
    };
    assert_eq!(set_rook("builtin").unwrap(), ["400", "600"]);
    assert!(set_rook("builtin,option.rook=500").unwrap_err().to_string().contains("would have no effect"));
}

#[test]
fn a_values_file_may_name_a_retired_parameter_but_nobody_may_type_one() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("values");
    std::fs::write(&path, "history_threats, 0\nrook, 444\n").unwrap();
    let against_default = |first: &str| resolve_draft(&Draft::of_match(first.parse()?, EngineDraft::default()));
    let resolved = against_default(&format!("builtin,values={}", path.display())).unwrap();
    assert_eq!(resolved.run.players[0].options, [Setting::new("rook", "444")]);
    assert_eq!(resolved.warnings, ["ignoring history_threats: the built-in engine has no such parameter"]);
    assert!(against_default("builtin,option.history_threats=0").err().unwrap().to_string().contains("has no option"));
}

#[test]
fn the_flags_of_a_tune_override_a_spec_unless_that_has_an_opponent() {
    let flags = || TuneDraft { verify: Some(8), target: Some("N=400".parse().unwrap()), ..TuneDraft::default() };
    let mut draft = draft_of("verify = 4\nwindow = 25\nplay.nodes = 9\nparameters.rook = {}").unwrap();
    draft.override_tune(flags()).unwrap();
    let run = resolve_draft(&draft).unwrap().run;
    let tune = run.tune().unwrap();
    assert_eq!((run.limit.nodes, tune.verify_games, tune.window, tune.parameters.len()), (Some(400), 8, 25, 1));
    let refusal = draft_of("[opponent]").unwrap().override_tune(flags()).unwrap_err().to_string();
    assert!(refusal.starts_with("verify, for would have no effect"), "{refusal}");
}

#[test]
fn an_option_that_is_tuned_is_the_start_unless_there_is_another() {
    let tune = |row: &str| resolve(&format!("engine.options.knight = 333\nparameters.knight = {{ {row} }}"));
    for row in ["", "min = 100, max = 900", "start = 333, min = 100, max = 900"] {
        assert_eq!(tune(row).unwrap().parameters()[0].start, 333.0, "{row}");
    }
    let refusal = tune("start = 300, min = 100, max = 900").unwrap_err().to_string();
    assert_eq!(refusal, "tune.toml:2: knight has a start of its own here, and is also set to 333; remove one");
}

fn status_with(names: &[String]) -> Status {
    let parameter = |name| json!({ "name": name, "integer": true, "start": 1.0, "min": 0.0, "max": 9.0, "value": 5.0 });
    serde_json::from_value(json!({
        "run": 1, "name": "", "state": "finished", "kind": "tune", "priority": 0, "generation": 0, "games": 0,
        "games_total": 0, "games_per_second": 0.0, "seconds": 0.0, "faults": [0, 0], "claims": [],
        "engines": [], "created_at": "", "stages_left": 0, "replayed_for": [],
        "detail": {
            "players": ["", ""], "limits": ["", ""], "seed": 1, "tainted_by": [],
            "parameters": names.iter().map(parameter).collect::<Vec<_>>(),
        },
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
    assert_eq!(player.kind, EngineKind::Git { url: "u".into(), revision: None, bench: Some(6_035_984) });
    assert_eq!((player.dir, player.args), (Some("src".into()), vec!["--uci".to_owned()]));
    assert_eq!(player.make, ["tunable", "CC=ccache gcc"]);
    assert_eq!((player.settings[0].value.as_str(), player.limit.unwrap().move_time_ms), ("a,b", Some(500)));
    assert_eq!("builtin,tc=N=50".parse::<EngineDraft>().unwrap().limit.unwrap().nodes, Some(50));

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

/// The warnings of a spec, as a file or as typed. Either is refused if its run would be another than it asks for.
fn warnings_of(text: &str, is_a_file: bool) -> Result<Vec<String>, SpecError> {
    let mut draft = draft::parse(&Source::new(Path::new("f"), format!("play.nodes = 50\n{text}")))?;
    draft.sources.spec_file = is_a_file.then(|| "f".into());
    Ok(resolve_draft(&draft)?.warnings)
}

#[test]
fn a_setting_without_effect_is_refused_unless_it_is_harmless_or_a_file_serves_other_runs_too() {
    let refusal = |text, is_a_file| warnings_of(text, is_a_file).unwrap_err().to_string();
    let warning = |text, is_a_file| warnings_of(text, is_a_file).unwrap().join("\n");
    assert_eq!(warning("", false), "");
    for (text, expected) in [
        ("verify = 5\nfrom = 9\noptimiser = 'spsa'\n[opponent]", "optimiser, verify, from would have no effect: a run"),
        ("history = false", "history would have no effect: only the optimiser `classic`"),
        ("model = 'logistic'", "model would have no effect: there is no SPRT"),
        ("book_part = [1, 2]", "book_part would have no effect"),
        ("engine.tc = 'D=2'", "the run's limit would have no effect"),
    ] {
        assert!(refusal(text, true).starts_with(expected) && refusal(text, false).starts_with(expected), "{text}");
    }
    for (text, settings) in [
        ("verify = 0\nsprt = [0, 5]", "sprt"),
        ("optimiser = 'spsa'\nhistory = false", "history"),
        ("engine.restart = true\nengine.args = 'x'", "restart, args"),
    ] {
        assert!(refusal(text, false).starts_with(&format!("{settings} would have no effect")), "{text}");
        assert!(warning(text, true).starts_with(&format!("ignoring {settings}: ")), "{text}");
    }
    assert_eq!(warning("play.time_margin_ms = 5", false), "ignoring time_margin_ms: no game is timed");
    let small_step = "optimiser = 'spsa'\nparameters.pawn = { min = 98, max = 103, c_end = 0.2 }";
    assert!(warning(small_step, false).starts_with("pawn takes whole numbers and its step"));
}

#[test]
fn a_flag_overrides_one_setting_of_play_and_leaves_the_others() {
    let text = "[play]\ntc = '1+0'\ntime_margin_ms = 7\ncpu_features = ['avx2']";
    let mut draft = draft::parse(&Source::new(Path::new("f"), text.into())).unwrap();
    assert_eq!(draft.play.time_margin_ms, Some(7));
    draft.play = PlaySettings { time_margin_ms: Some(9), ..PlaySettings::default() }.or(&draft.play);
    let run = resolve_draft(&draft).unwrap().run;
    assert_eq!(run.rules.time_margin_ms, 9);
    assert_eq!(run.needs().cpu_features, ["avx2"]);

    let refusal = |text| resolve(text).unwrap_err().to_string();
    assert!(refusal("\n[play]\ntime_margin_ms = 'long'").starts_with("tune.toml:3: "));
    assert!(!refusal("[engine]\ntime_margin_ms = 5").contains("did you mean `time_margin_ms`"));
    assert!(refusal("[play]\ntime_margin = 5").contains("did you mean `time_margin_ms`"));
    assert!(refusal("[play]\ncpu_features = ['avx22']").contains("did you mean `avx2`"));
}

#[test]
fn self_play_keeps_the_players_own_limit() {
    let draft = Draft::self_play("builtin,depth=2".parse().unwrap(), SelfPlayDraft::default());
    let run = resolve_draft(&draft).unwrap().run;
    assert_eq!(run.label(MatchupId::FIRST), "D=2 against D=3");
}

#[test]
fn the_opening_lines_name_the_limit_and_every_difference() {
    let text = "play.nodes = 50\nengine.options = { rook = 400, knight = 300 }\nopponent.options = { knight = 300, pawn = 90 }";
    assert_eq!(
        spec(text).describe(),
        [
            "builtin classical A against builtin classical B, at N=50",
            "they differ in: option.rook 400 against default; option.pawn default against 90"
        ]
    );
}
