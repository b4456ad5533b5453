//! `apply`: which files it changes, what they keep, and when it fails.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};

use serde_json::{Value, json};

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
