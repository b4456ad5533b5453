//! `apply`: which files it changes, what they keep, and when it fails.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};

use serde_json::{Value, json};

use crate::misbehaving::engine;
use crate::repository::{commit_all, git};
use crate::support::*;

/// Run 1 tunes the knight and the rook, from 100. Returns the values that they reach.
fn tune(place: &Place) -> [Value; 2] {
    place.write("spsa.txt", "knight, 100, 50, 900\nrook, 100, 50, 900\n");
    let tuned = place.json("tune --params spsa.txt --games 400 --seed 1 --verify 0 --nodes 30");
    assert_eq!(place.json("export 1 --at 0")["values"], tuned["start"]);
    let values = ["knight", "rook"].map(|name| tuned["values"][name].clone());
    assert!(!values.contains(&json!(100)));
    values
}

#[test]
fn tuned_values_reach_the_source_and_one_that_is_left_out_is_a_failure() {
    let place = Place::new();
    let _holder = place.coordinator("");
    let [knight, rook] = tune(&place);
    let source = "// rook = 1\r\nconstexpr int rook = 100;  // caf\u{e9}\r\n";
    place.write("rook.h", source);
    let applied = |command: &str| serde_json::from_str::<Value>(&place.exits(1, command).0).unwrap();
    let expected = json!({ "changed": ["rook"], "unchanged": [], "not_found": ["knight"], "ambiguous": [] });
    assert_eq!(applied("apply 1 rook.h --dry-run --json"), expected);
    assert_eq!(place.read("rook.h"), source);
    assert_eq!(applied("apply 1 rook.h --json"), expected);
    assert_eq!(place.read("rook.h"), source.replace("100", &rook.to_string()));

    place.write("knight.h", "int knight = 100;\nint knight = 200;\n");
    assert_eq!(applied("apply 1 rook.h knight.h --json")["ambiguous"], json!(["knight"]));
    place.write("knight.h", "\nint knight = 100;\n");
    assert_eq!(place.text("apply 1 rook.h knight.h"), format!("knight.h:2: knight 100 -> {knight}\n1 value changed\n"));

    assert!(place.exits(2, "apply 1").1.contains("in no git repository"));
    for file in ["src/deep/pieces.hpp", "src/.old/pieces.hpp", "src/pieces.txt"] {
        fs::create_dir_all(place.path(file).parent().unwrap()).unwrap();
        place.write(file, "int knight = 100, rook = 100;");
    }
    assert_eq!(place.json("apply 1 src")["changed"], json!(["knight", "rook"]));
    assert_eq!(place.read("src/deep/pieces.hpp"), format!("int knight = {knight}, rook = {rook};"));
}

#[test]
fn all_files_change_or_none_and_they_keep_their_owners_modes_and_links() {
    let place = Place::new();
    let _holder = place.coordinator("");
    let [knight, rook] = tune(&place);
    let set_mode = |name, mode| fs::set_permissions(place.path(name), Permissions::from_mode(mode)).unwrap();
    place.write("knight.h", "int knight = 100;");
    place.write("rook.h", "int rook = 100; // A longer line.");
    symlink("knight.h", place.path("soft.h")).unwrap();
    fs::hard_link(place.path("rook.h"), place.path("hard.h")).unwrap();
    // Only root can give a file away. For anyone else the owner that must stay is their own.
    let _ = std::os::unix::fs::chown(place.path("knight.h"), Some(4321), Some(4321));
    set_mode("knight.h", 0o640);

    set_mode("rook.h", 0o444);
    assert!(place.exits(2, "apply 1 soft.h rook.h").1.contains("rook.h is read-only"));
    assert!(place.exits(2, "apply 1 soft.h /dev/zero").1.contains("not a plain file"));
    assert_eq!(place.read("knight.h"), "int knight = 100;");

    set_mode("rook.h", 0o755);
    let attributes = || {
        let of = |name| place.path(name).symlink_metadata().map(|it| (it.uid(), it.gid(), it.mode(), it.nlink()));
        ["knight.h", "rook.h", "soft.h"].map(|name| of(name).unwrap())
    };
    let before = attributes();
    place.text("apply 1 soft.h knight.h rook.h");
    assert_eq!(place.read("knight.h"), format!("int knight = {knight};"));
    assert_eq!(place.read("hard.h"), format!("int rook = {rook}; // A longer line."));
    assert_eq!(attributes(), before);
}

#[test]
fn values_that_were_shown_to_lose_need_force() {
    let place = Place::new();
    // This learning rate throws the value to one end of its interval, and both are absurd.
    place.write("spsa.txt", "knight, int, 320, 0, 3000, 300, 100\n");
    let tuned = place.json("tune --params spsa.txt --optimiser spsa --games 20 --seed 1 --verify 200 --nodes 30");
    assert_eq!(tuned["outcome"], "loss", "{tuned}");
    place.write("knight.h", "int knight = 320;");
    assert!(place.exits(2, "apply 1 knight.h").1.contains("give --force"));
    assert_eq!(place.read("knight.h"), "int knight = 320;");
    place.text("apply 1 knight.h --force");
    assert_eq!(place.read("knight.h"), format!("int knight = {};", tuned["values"]["knight"]));
}

const PROJECT: &str = "[stage.short]\nnodes = 20\ngames = 2\n\
                       [stage.long]\nnodes = 60\ngames = 2\noptions = { Hash = 2 }\n\
                       [tune]\nparams = 'spsa.txt'\nmake = 'TUNE=9'\n";

fn parameter_line(knight: impl std::fmt::Display) -> String {
    format!("Knight, int, {knight}, 100, 900, 40, 0.002  # from 800\r\n")
}

/// Its engine has the knight of src/search.c. Its bench is that value and then `$(TUNE)`, and broken.log fails its build.
fn commit_project(place: &Place) {
    let script = "#!/bin/sh\n[ \"$1\" = bench ] && { echo @$TUNE nodes 1000 nps; exit; }\n";
    let play = format!("'{}' Knight=@ | sed -u 's/default 320/default @/'\n", engine().display());
    place.write("engine.sh", script.to_owned() + &play);
    let recipe = [
        &format!("test ! -e {}", place.path("broken.log").display()),
        "sed \"s/@/`tr -dc 0-9 < src/search.c`/g; s/.TUNE/$(TUNE)/\" engine.sh > $(EXE)",
        "chmod +x $(EXE)",
    ];
    place.write("Makefile", format!("all:\n\t{}\n", recipe.join("\n\t")));
    fs::create_dir(place.path("src")).unwrap();
    place.write("src/search.c", "int knight = 800;\n");
    place.write("spsa.txt", parameter_line(800));
    place.write("opposition.toml", PROJECT);
    commit_all(place, "main", "Begin");
}

#[test]
fn a_project_is_tuned_applied_and_tested_without_a_path() {
    let place = Place::new();
    commit_project(&place);
    let _holder = place.coordinator("");
    let tuned = place.json("tune --games 200 --verify 0 --seed 1");
    let (engine, knight) = (&tuned["engines"][0], &tuned["values"]["Knight"]);
    assert_eq!(json!([tuned["limit"], engine["options"], engine["bench"]]), json!(["N=60", { "Hash": "2" }, 8009]));

    // Meanwhile main goes on, and the author is at work on something else.
    place.write("notes.txt", "");
    commit_all(&place, "main", "Go on");
    commit_all(&place, "idea", "Try something");
    place.write("notes.txt", "staged");
    git(&place, "add notes.txt");
    place.write("src/search.c", "int knight = 800; // Not staged.\n");
    place.write("src/untracked.c", "int knight = 800;\n");
    let own_work = || ["status --short --branch", "diff", "diff --cached"].map(|words| git(&place, words));
    let (work_before, names_before) = (own_work(), git(&place, "for-each-ref"));

    place.write("broken.log", "");
    assert!(place.exits(2, "apply 1 --branch tuned").1.contains("could not build"));
    fs::remove_file(place.path("broken.log")).unwrap();
    assert!(place.exits(1, "apply 1 notes.txt --branch tuned").1.contains("there is no branch"));
    assert!(place.exits(2, "apply 1 --branch main").1.contains("already"));
    assert!(place.exits(2, "apply 1 --branch a..b").1.contains("git allows no branch"));
    assert_eq!(place.json("apply 1 --branch tuned --dry-run")["changed"], json!(["Knight"]));
    assert_eq!(git(&place, "for-each-ref"), names_before);

    let applied = place.json("apply 1 --branch tuned");
    assert_eq!((&applied["commit"], &applied["bench"]), (&json!(git(&place, "rev-parse tuned")), knight));
    assert_eq!(own_work(), work_before);
    assert_eq!(git(&place, "rev-parse tuned~"), git(&place, "rev-parse main"));
    assert_eq!(git(&place, "diff --name-only main tuned"), "spsa.txt\nsrc/search.c");
    assert_eq!(git(&place, "show tuned:spsa.txt"), parameter_line(knight).trim());
    assert!(git(&place, "log -1 --format=%B tuned").ends_with(&format!("\n\nBench: {knight}")));
    let test = place.json("test tuned --stages short");
    assert_eq!(crate::repository::of_both_sides(&test, "bench"), json!([knight, 800]));

    place.text("apply 1");
    assert_eq!(place.read("src/search.c"), format!("int knight = {knight}; // Not staged.\n"));
    assert_eq!((place.read("spsa.txt"), place.read("src/untracked.c").contains("800")), (parameter_line(knight), true));

    // Where main has changed a value itself, the branch starts from the commit that was tuned.
    place.write("src/search.c", "int knight = 801;\n");
    commit_all(&place, "main", "Guess");
    place.text("apply 1 --branch older");
    assert_eq!(git(&place, "rev-parse older~"), engine["commit"]);
}
