//! A git repository of a made-up engine, whose strength depends on its knight value.

use std::process::Command;

use crate::misbehaving::engine;
use crate::support::Place;

/// Commits a Makefile that builds the test engine with this knight value and bench count.
pub(crate) fn commit_engine(place: &Place, branch: &str, knight: u32, bench: u32) {
    let script = format!(
        "#!/bin/sh\nif [ \"$1\" = bench ]; then echo '{bench} nodes 1000 nps'; else exec '{}' Knight={knight}; fi\n",
        engine().display()
    );
    place.write("engine.sh", script);
    let log = place.path("builds.log");
    place.write(
        "Makefile",
        format!("all:\n\tcp engine.sh $(EXE)\n\tchmod +x $(EXE)\n\techo {branch} >> {}\n", log.display()),
    );
    let commit = format!("commit -q -m Knight={knight} -m Bench:{bench}");
    for step in ["init -q", &format!("checkout -q -B {branch}"), "add Makefile engine.sh", &commit] {
        git(place, step);
    }
}

/// Returns what it printed.
pub(crate) fn git(place: &Place, words: &str) -> String {
    let mut git = Command::new("git");
    git.args(["-c", "user.name=Test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"]);
    let output = git.args(words.split(' ')).current_dir(place.path("")).output().unwrap();
    assert!(output.status.success(), "git {words}: {output:?}");
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

/// Commits all that is in the place, on a branch that starts where the place is.
pub(crate) fn commit_all(place: &Place, branch: &str, message: &str) {
    place.write(".gitignore", "data\n*.log\n*.token\n");
    for step in ["init -q", &format!("checkout -q -B {branch}"), "add ."] {
        git(place, step);
    }
    place.write("message.log", message);
    git(place, "commit -q --allow-empty -F message.log");
}

/// Writes a Makefile whose engine runs the shell command `bench` for its bench. Make's variables are filled in.
pub(crate) fn write_engine_with_bench(place: &Place, bench: &str) {
    let script = format!("[ \"$$1\" = bench ] && {{ {bench}; exit; }}; exec {}", engine().display());
    place.write("Makefile", format!("all:\n\tprintf '#!/bin/sh\\n%s\\n' '{script}' > $(EXE)\n\tchmod +x $(EXE)\n"));
}

/// The same fact about the candidate and the base, from the JSON of a test.
pub(crate) fn of_both_sides(test: &serde_json::Value, key: &str) -> serde_json::Value {
    [0, 1].iter().map(|&side| test["stages"][0]["engines"][side][key].clone()).collect()
}

/// One stage of two very short games.
pub(crate) const TINY_STAGE: &str = "[stage.tiny]\nnodes = 20\ngames = 2\n";
