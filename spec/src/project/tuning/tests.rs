use serde_json::{Value, json};

use super::*;
use crate::project::from_openbench;
use crate::project::tests::{FILE, project};

/// The target, the last value of `Hash`, and whether games are drawn by adjudication.
fn conditions(text: &str, aim: Aim) -> (Option<String>, String, bool) {
    let draft = project(text).1.unwrap().conditions(aim).unwrap();
    let hash = draft.engine.settings.iter().rfind(|setting| setting.name == "Hash").unwrap().value.clone();
    (draft.tune().unwrap().target.map(|limit| limit.label()), hash, draft.adjudication.unwrap().draw.is_some())
}

#[test]
fn a_tune_plays_as_the_stage_that_it_is_for() {
    for (key, aim, target, hash, draws) in [
        ("", Aim::Usual, Some("N=100"), "1", false),
        ("for = 'stc'", Aim::Usual, Some("8+0.08"), "16", true),
        ("for = '60+0.6'", Aim::Usual, Some("60+0.6"), "1", true),
        ("for = 'ltc'", Aim::For("stc"), Some("8+0.08"), "16", true),
        ("for = 'stc'", Aim::For("N=500"), Some("N=500"), "1", true),
        ("for = 'stc'", Aim::AtOneLimit, None, "1", true),
    ] {
        let expected = (target.map(str::to_owned), hash.to_owned(), draws);
        assert_eq!(conditions(&format!("{FILE}{key}"), aim), expected, "{key}");
    }
    let other = project(FILE).1.unwrap().tune_of_another_engine("stc").unwrap();
    assert!(other.book.is_some() && other.engine.make.is_empty() && other.engine.settings.len() == 2);
}

#[test]
fn only_a_tune_misses_the_parameter_file() {
    let (folder, read) = project(FILE);
    let read = read.unwrap();
    let error = read.parameters().unwrap_err().to_string();
    assert!(error.contains("opposition.toml:19: there is no file") && error.contains("spsa.txt"), "{error}");
    std::fs::write(folder.path().join("spsa.txt"), "Knight\nRook").unwrap();
    assert_eq!(read.parameters().unwrap().rows.len(), 2);

    let error = project("").1.unwrap().parameters().unwrap_err().to_string();
    assert!(error.contains("`params` under [tune]"), "{error}");
}

#[test]
fn openbenchs_tune_presets_become_stages_unless_one_plays_like_them() {
    let converted = |tune_presets: Value| {
        let (folder, _) = project("");
        let test = |clock, hash| json!({ "both_time_control": clock, "both_options": format!("Hash={hash}") });
        let default = json!({ "test_bounds": "[0, 5]", "draw_adj": "None" });
        let test_presets = json!({ "default": default, "STC": test("8+0.08", 8), "LTC": test("40+0.4", 64) });
        let path = folder.path().join("Engine.json");
        std::fs::write(&path, json!({ "test_presets": test_presets, "tune_presets": tune_presets }).to_string())
            .unwrap();
        let (text, warnings) = from_openbench(&path, folder.path()).unwrap();
        let read = project(&text).1.unwrap();
        assert_eq!(read.usual_stages, ["stc", "ltc"]);
        let added: Vec<&str> = read.stages[2..].iter().map(|(name, _)| name.as_str()).collect();
        let (target, hash, draws) = conditions(&text, Aim::Usual);
        (format!("{added:?} {} Hash={hash} {draws}", target.unwrap()), warnings)
    };
    let tune = |clock, hash| json!({ "dev_time_control": clock, "dev_options": format!("Hash={hash}") });
    let (alike, drawing) = (json!({ "draw_adj": "None" }), json!({ "draw_adj": "movecount=8 score=10" }));
    for (presets, expected) in [
        (json!({ "default": alike }), "[] 40+0.4 Hash=64 false"),
        (json!({ "default": drawing }), r#"["tune"] 40+0.4 Hash=64 true"#),
        (json!({ "default": alike, "STC": tune("8+0.08", 8) }), "[] 8+0.08 Hash=8 false"),
        (
            json!({ "default": alike, "STC": tune("8+0.08", 8), "LTC": tune("30+0.3", 32), "VLTC": tune("90+1", 99) }),
            r#"["tune-ltc", "tune-vltc"] 30+0.3 Hash=32 false"#,
        ),
    ] {
        assert_eq!(converted(presets), (expected.to_owned(), Vec::new()));
    }
    let (_, warnings) = converted(json!({ "default": { "spsa_iterations": 5000 }, "Odd": {} }));
    assert!(warnings[0].contains("tune_presets.*.spsa_iterations") && warnings[1].contains("`Odd`"), "{warnings:?}");
}
