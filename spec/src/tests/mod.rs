use std::path::Path;

use opposition_model::{Run, Tunable};
use opposition_play::uci::{EngineOption, Identity, OptionKind};
use rand::{RngExt, SeedableRng};

use crate::draft::{self, parameter_file};
use crate::error::Source;
use crate::resolve::engines::{Declarations, NoEngines};
use crate::resolve::options::Options;
use crate::*;

mod inputs;
mod limits;
mod reruns;

fn draft_of(text: &str) -> Result<Draft, SpecError> {
    draft::parse(&Source::new(Path::new("tune.toml"), text.into()))
}

fn resolve_draft(draft: &Draft) -> Result<Resolved, SpecError> {
    crate::resolve::resolve(draft, &NoEngines)
}

fn resolve_fully(text: &str) -> Result<Resolved, SpecError> {
    resolve_draft(&draft_of(text)?)
}

fn resolve(text: &str) -> Result<Run, SpecError> {
    Ok(resolve_fully(text)?.run)
}

fn spec(text: &str) -> Run {
    resolve(text).unwrap()
}

type Row = (String, bool, f64, f64, f64);

fn rows(parameters: &[Tunable]) -> Vec<Row> {
    parameters.iter().map(|p| (p.name.clone(), p.integer, p.start, p.min, p.max)).collect()
}

/// Reads a parameter file for an engine with a few typical options.
fn parameters(text: &str) -> Result<Vec<Tunable>, SpecError> {
    let drafts = parameter_file::parse(&Source::new(Path::new("spsa.txt"), text.into()), &mut Vec::new())?;
    toy_options().parameters(&drafts, &[])
}

fn toy_options() -> Options {
    let options = [
        ("Razor Margin", OptionKind::Spin { default: 200, min: 0, max: 1000 }),
        ("LmrBase", OptionKind::String { default: "0.75".into() }),
        ("Scale", OptionKind::String { default: "0.75".into() }),
        ("=Bonus 1", OptionKind::Spin { default: 3, min: 2, max: 5 }),
        ("Boundless", OptionKind::Spin { default: 100, min: -999_999_999, max: 999_999_999 }),
        ("Wide", OptionKind::Spin { default: 952, min: -20_000, max: 20_000 }),
        ("Ponder", OptionKind::Check { default: false }),
    ];
    let options = options.map(|(name, kind)| EngineOption { name: name.into(), kind }).into();
    let real_ranges = [("Scale".to_owned(), (0.0, 2.0))].into();
    Options::new("Toy", Some(Declarations { identity: Identity { name: String::new(), options }, real_ranges }))
}

#[test]
fn an_empty_spec_tunes_the_piece_values_from_one_interval() {
    let rows = rows(spec("").parameters());
    assert_eq!(rows.iter().map(|row| row.0.as_str()).collect::<Vec<_>>(), ["knight", "bishop", "rook", "queen"]);
    assert!(rows.iter().all(|row| (row.2, row.3, row.4) == (rows[0].2, rows[0].3, rows[0].4)));
}

#[test]
fn the_network_plays_unless_the_run_speaks_of_the_classical_evaluator() {
    for (text, expected) in [
        ("", ["builtin classical"; 2]),
        ("preset = 'search'", ["builtin moe"; 2]),
        ("[opponent]\noptions = { rook = 400 }", ["builtin classical A", "builtin classical B"]),
        ("[opponent]\neval = 'classical'\noptions = { rook = 400 }", ["builtin moe", "builtin classical"]),
    ] {
        assert_eq!(spec(text).players.iter().map(|player| &player.name).collect::<Vec<_>>(), expected, "{text}");
    }
    assert!(resolve("preset = 'eval'\n[engine]\neval = 'moe'").unwrap_err().to_string().contains("ignores"));
}

#[test]
fn the_search_preset_tunes_the_use_of_time_only_on_a_clock() {
    for (limit, expected) in [
        ("", false),
        ("for = 'N=5000'", false),
        ("play.movetime = 100", false),
        ("play.tc = '1+0.01'", true),
        ("for = '8+0.08'", true),
        ("engine.tc = '1+0.01'", true),
    ] {
        let run = spec(&format!("preset = 'search'\n{limit}"));
        assert_eq!(run.parameters().iter().any(|parameter| parameter.name == "time_share"), expected, "{limit}");
    }
}

#[test]
fn the_template_resolves_with_and_without_its_commented_keys() {
    let expected = [("knight".into(), true, 500.0, 100.0, 900.0), ("bishop".into(), true, 330.0, 250.0, 450.0)];
    assert_eq!(rows(spec(TEMPLATE).parameters()), expected);
    let needs_no_file = |line: &&str| {
        !["params", "book", "command", "options", "hours", "for", "Margin", "UseNullMove"]
            .iter()
            .any(|key| line.starts_with(key))
    };
    let uncomment = |line: &'static str| {
        line.strip_prefix("# ").filter(|rest| rest.contains(" = ")).filter(needs_no_file).unwrap_or(line)
    };
    let full = spec(&TEMPLATE.lines().map(uncomment).collect::<Vec<_>>().join("\n"));
    assert!(full.parameters().len() >= 190 && full.sprt().is_some());
    assert_eq!(Run::from_json(&full.to_json()).unwrap(), full);
}

#[test]
fn a_bad_spec_is_refused_with_its_line_and_the_remedy() {
    for (text, expected) in [
        ("name = 'x'\ngmaes = 10", "tune.toml:2: unknown key `gmaes`; did you mean `games`?"),
        ("[play]\nnodez = 10", "tune.toml:2: unknown key `nodez`; did you mean `nodes`?"),
        ("[opponent]\nnmae = 'x'", "tune.toml:2: unknown key `nmae`; did you mean `name`?"),
        ("[parameters]\nrook = { strat = 3 }", "tune.toml:2: unknown key `strat`; did you mean `start`?"),
        ("[parameters]\nrook = 3", "tune.toml:2: invalid type: integer `3`, expected a table such as { min"),
        ("[play]\nresign = { scor = 3 }", "tune.toml:2: unknown key `scor`; did you mean `score`?"),
        (
            "[parameters]\n\nknigt = { min = 1, max = 9 }",
            "tune.toml:3: the built-in engine has no option `knigt`; did you mean `knight`?",
        ),
        ("[parameters]\nrook = { min = 900, max = 100 }", "tune.toml:2: rook: min 900 must be less than max 100"),
        (
            "[parameters]\nrook = { start = 50, min = 100, max = 200 }",
            "tune.toml:2: rook: start 50 is outside 100..=200",
        ),
        ("[parameters]\nrook = { min = nan, max = 200 }", "tune.toml:2: rook: NaN cannot be used"),
        ("[parameters]\nrook = { min = 1, max = 999999 }", "tune.toml:2: rook: the built-in engine accepts only"),
        ("[parameters]\nrook = {}\nrook = {}", "tune.toml:3: duplicate key, in `rook = {}`"),
        ("[parameters]\nrook = {}\nRook = {}", "tune.toml:3: duplicate parameter `Rook`, first on line 2"),
        ("\nname = \"a\\nb\"", "tune.toml:2: \"a\\nb\" holds a line break"),
        ("games = 0", "tune.toml:1: 0 is out of range"),
        ("format = 2", "tune.toml:1: this build reads format 1, not 2"),
        ("[play]\ntc = 'fast'", "tune.toml:2: `fast` is not a time control"),
        ("[play]\nnodes = 0", "tune.toml:2: a limit of 0"),
        ("[play]\nbook = 'absent.epd'", "tune.toml:2: there is no file absent.epd"),
        ("[engine]\noptions = { pawn = 1.5 }", "tune.toml:2: pawn = 1.5 is not accepted"),
        ("preset = 'eval'\nwindow = 900000", "with "),
    ] {
        let error = resolve(text).unwrap_err().to_string();
        assert!(error.starts_with(expected), "{text}\n{error}");
    }
}

#[test]
fn a_spec_may_hold_the_key_that_has_no_effect() {
    for text in ["seed = 1", "seed = 1\n[opponent]"] {
        assert_eq!(spec(&format!("optimiser_revision = 1\n{text}")), spec(text));
    }
}

#[test]
fn every_tuners_parameter_lines_give_the_same_parameter() {
    for text in [
        "Razor Margin, int, 240, 100, 400, 15, 0.002",
        "razor margin, int, 240.0, 100.0, 400.0, 15.0, 0.002",
        "Razor Margin,240,100,400,15,0.002",
        "# pasted\n\nname, type, start, min, max, c_end, r_end\n  Razor Margin ,\tint,\t240, 100, 400, 15, 2e-3,  // note\n",
        "Razor Margin\tint\t240\t100\t400\t15\t0.002",
        "name  type start min max c_end r_end\nRazor Margin  int  240  100  400  15  0.002",
        "sep=;\n\"Razor Margin\";240;100;400;15,0;0,002\n;;;;;",
        "```\nr_end,c_end,max,min,start,type,name\n0.002,15,400,100,240,int,Razor Margin\n```",
        "// pasted\n{\"Razor Margin\": {\"value\": 240, // now\n\"min_value\": 100, \"max_value\": 400, \"step\": 15}}",
        "param,min,max,start,c_end\nRazor Margin,100,400,240,15",
        r#"{"Razor Margin": {"value": 240, "min_value": 100, "max_value": 400, "step": 15}}"#,
    ] {
        let read = parameters(text).unwrap_or_else(|error| panic!("{text}: {error}"));
        assert_eq!(rows(&read), [("Razor Margin".into(), true, 240.0, 100.0, 400.0)], "{text}");
        assert_eq!((read[0].c_end, read[0].r_end.unwrap_or(0.002)), (Some(15.0), 0.002), "{text}");
    }
}

#[test]
fn names_alone_take_start_and_range_from_the_engine() {
    let read = parameters("razor margin\n=Bonus 1\nLmrBase, float, 1, 0, 2\nscale").unwrap();
    let expected = [
        ("Razor Margin".into(), true, 200.0, 0.0, 1000.0),
        ("=Bonus 1".into(), true, 3.0, 2.0, 5.0),
        ("LmrBase".into(), false, 1.0, 0.0, 2.0),
        ("Scale".into(), false, 0.75, 0.0, 2.0),
    ];
    assert_eq!(rows(&read), expected);
}

#[test]
fn bad_parameter_lines_are_refused_with_their_line() {
    for (text, expected) in [
        ("# nothing", "spsa.txt:1: the file names no parameter"),
        ("\nRazorMargin, 240, 100, 400", "spsa.txt:2: Toy has no option `RazorMargin`; did you mean `Razor Margin`?"),
        ("Razor Margin, 240, 100, 4000", "spsa.txt:1: Razor Margin: Toy accepts only 0..=1000"),
        ("Razor Margin, int, NaN, 100, 400, 15, 0.002", "spsa.txt:1: Razor Margin: NaN cannot be used"),
        ("Razor Margin, 240, 100, 4OO", "spsa.txt:1: `4OO` is not a number"),
        ("Razor Margin; 240; 100; 1,000", "spsa.txt:1: `1,000` may hold a decimal comma"),
        ("Razor Margin, 240, 100", "spsa.txt:1: `Razor Margin` has only one bound"),
        ("Razor Margin, 1, 0, 2, 0, 0.002", "spsa.txt:1: Razor Margin: c_end and r_end"),
        ("Razor Margin\nRAZOR MARGIN", "spsa.txt:2: duplicate parameter"),
        ("LmrBase", "spsa.txt:1: LmrBase: Toy gives no useful range"),
        ("Boundless, 100", "spsa.txt:1: Boundless: Toy gives no useful range"),
        ("start, min, max\n1, 2, 3", "spsa.txt:1: no column of this header holds the names"),
        ("Ponder", "spsa.txt:1: Ponder: this option says how the games are played"),
        ("{\n\"Razor Margin\": 1,\n\"Razor Margin\": 2}", "spsa.txt:3: duplicate parameter"),
        ("{\n\"Razor Margin\": {\"valu\": 1}}", "spsa.txt:2: unknown field `valu`"),
    ] {
        let error = parameters(text).unwrap_err().to_string();
        assert!(error.starts_with(expected), "{text}\n{error}");
    }
}

#[test]
fn a_player_is_read_or_refused_by_its_faulty_part() {
    let player: EngineDraft = "git=../e,rev=dev,bench=42,option.Skill Level=3,nodes=500,restart".parse().unwrap();
    assert_eq!(player.kind, EngineKind::Git { url: "../e".into(), revision: Some("dev".into()), bench: Some(42) });
    assert_eq!((player.limit.unwrap().nodes, player.restart), (Some(500), true));
    assert_eq!((player.settings[0].name.as_str(), player.settings[0].value.as_str()), ("Skill Level", "3"));
    for (text, expected) in
        [("./engine", "is not a player"), ("builtin,node=5", "did you mean `nodes`"), ("builtin,rev=x", "git=URL")]
    {
        assert!(text.parse::<EngineDraft>().unwrap_err().to_string().contains(expected), "{text}");
    }
}

#[test]
fn damaged_files_never_panic() {
    let mut random = rand_pcg::Pcg64::seed_from_u64(1);
    let lines = "name, type, start, min, max\nRazor Margin, int, 240, 100, 400, 15, 0.002 # é\n\"LmrBase\";0,5;0;2";
    let json = r#"{"Razor Margin": {"value": 240, "min_value": 100, "max_value": 400, "step": 15}, "LmrBase": 1}"#;
    let (mut accepted, mut refused) = (0, 0);
    for round in 0..3000 {
        let mut text: Vec<char> =
            [lines, json, TEMPLATE][if round % 10 == 0 { 2 } else { round % 2 }].chars().collect();
        for _ in 0..random.random_range(1..4) {
            let at = random.random_range(0..text.len());
            text[at] =
                [',', ';', '"', '\n', '\t', '#', '-', '9', 'e', '.', '{', '−', '\0', ' '][random.random_range(0..14)];
        }
        let text: String = text.into_iter().collect();
        let is_accepted = if round % 10 == 0 { resolve(&text).is_ok() } else { parameters(&text).is_ok() };
        *(if is_accepted { &mut accepted } else { &mut refused }) += 1;
    }
    assert!(accepted > 100 && refused > 100, "{accepted} {refused}");
}

#[test]
fn a_range_too_wide_to_assume_is_taken_when_asked_for_and_only_classic_warns() {
    assert!(parameters("Wide").is_err());
    assert_eq!(parameters("Wide, int, 952, -20000, 20000, 200, 0.002").unwrap()[0].max, 20_000.0);
    let warnings_with = |optimiser: &str, step: u32| {
        let parameter = format!("[parameters]\nknight = {{ min = 0, max = 3000, c_end = {step} }}");
        resolve_fully(&format!("optimiser = '{optimiser}'\n{parameter}")).unwrap().warnings.concat()
    };
    assert!(warnings_with("classic", 20).contains("over 100 times its c_end"));
    assert!(!warnings_with("classic", 150).contains("c_end") && !warnings_with("guided", 20).contains("c_end"));
}

#[test]
fn a_range_that_leaves_out_the_default_gets_a_warning() {
    let warnings_with = |max: u32| {
        resolve_fully(&format!("[parameters]\nknight = {{ min = 2, max = {max} }}")).unwrap().warnings.concat()
    };
    assert!(warnings_with(5).contains("is 320, outside 2..=5") && !warnings_with(500).contains("outside"));
}

#[test]
fn a_decimal_is_rounded_for_a_whole_option_unless_its_point_may_part_thousands() {
    let setting = |value: &str| {
        let (name, value) = ("Wide".to_owned(), value.to_owned());
        let draft = draft::SettingDraft { name, value, place: Default::default(), may_be_rounded: true };
        toy_options().settings(&[draft]).map(|settings| settings[0].value.clone())
    };
    assert_eq!(setting("951.625").unwrap(), "952");
    assert!(setting("1.25").unwrap_err().to_string().contains("1.250 may hold a thousands separator"));
}
