//! A git repository of a made-up engine, whose strength depends on its knight value.

use std::process::Command;

use crate::misbehaving::engine;
use crate::support::Place;

/// Commits a Makefile that builds the test engine with this knight value and bench count.
pub fn commit_engine(place: &Place, branch: &str, knight: u32, bench: u32) {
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
pub fn git(place: &Place, words: &str) -> String {
    let mut git = Command::new("git");
    git.args(["-c", "user.name=Test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"]);
    let output = git.args(words.split(' ')).current_dir(place.path("")).output().unwrap();
    assert!(output.status.success(), "git {words}: {output:?}");
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}
