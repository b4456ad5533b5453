//! Every word that users give takes effect, or is refused.

use opposition_spec::project::Aim;
use opposition_spec::project::{Audience, Project};
use serde_json::json;

use crate::repository::commit_engine;
use crate::support::*;

#[test]
fn words_that_would_be_dropped_are_refused_before_any_game() {
    let place = Place::new();
    place.write("twice.csv", "knight, 320\nknight, 340\n");
    place.write("spsa.txt", "knight, 320, 100, 900\n");
    for (command, expected) in [
        ("match builtin,values=twice.csv builtin", "twice.csv:2: `knight` is given twice"),
        ("match builtin,option.knight=1,option.knight=2 builtin", "given twice"),
        ("match builtin builtin --option knight=300 --option Knight=400", "given twice"),
        ("tune --engine builtin,option.rook=400 --option rook=500 --preset search", "given twice"),
        ("tune --params spsa.txt --option knight=300", "spsa.txt:1: knight has a start of its own"),
        ("data generate --out games --player builtin,depth=2 --nodes 50", "would have no effect"),
        ("data generate --out games --player builtin,option.rook=400 --option rook=500", "given twice"),
        ("stats 1,2,3,4,5 --alpha 0.1", "add --sprt"),
    ] {
        let (_, error) = place.exits(2, command);
        assert!(error.contains(expected), "{command}: {error}");
    }
}

#[test]
fn a_project_from_openbench_resigns_and_flags_as_openbench_does() {
    let place = Place::new();
    commit_engine(&place, "main", 320, 111);
    let preset = |win_adj| json!({ "both_time_control": "8.0+0.08", "win_adj": win_adj });
    let presets =
        json!({ "STC": preset("movecount=3 score=400"), "LTC": preset("movecount=3 score=500 twosided=true") });
    place.write("Engine.json", json!({ "test_presets": presets }).to_string());
    let (_, warnings) = place.exits(0, "init --project --from Engine.json");
    assert_eq!(warnings, "");

    let project = Project::read(&place.path("opposition.toml")).unwrap();
    let (draft, _) = project.tune(Aim::AtOneLimit, Audience::ThisMachine).unwrap();
    assert_eq!(draft.play.time_margin_ms, Some(250));
    let text = place.read("opposition.toml");
    let rule =
        |stage: &str| text.split(&format!("[stage.{stage}.resign]\n")).nth(1).unwrap().split("\n[").next().unwrap();
    assert!(rule("stc").contains("two_sided = false") && rule("ltc").contains("two_sided = true"), "{text}");
}
