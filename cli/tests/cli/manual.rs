//! The commands that the manual shows.

use crate::repository::{commit_engine, git};
use crate::support::*;

/// The arguments of each line in a shell block that runs this program.
fn commands(page: &str) -> Vec<&str> {
    let blocks = page.split("```sh\n").skip(1).map(|block| block.split("```").next().unwrap());
    let lines = blocks.flat_map(str::lines).map(|line| line.split(" #").next().unwrap().trim());
    lines.filter_map(|line| line.strip_prefix("opposition ").or(line.strip_prefix("cargo run --release -- "))).collect()
}

#[test]
fn the_commands_of_the_tuning_guide_work() {
    let (place, commands) = (Place::new(), commands(include_str!("../../../docs/tuning.md")));
    let outputs: Vec<_> = commands.iter().map(|command| place.text(command)).collect();
    assert!(outputs.last().unwrap().contains("finished    600"), "{outputs:?}");
}

#[test]
fn the_commands_of_the_data_guide_work() {
    let (place, commands) = (Place::new(), commands(include_str!("../../../docs/data.md")));
    let outputs: Vec<_> = commands.iter().map(|command| place.text(command)).collect();
    assert!(outputs.last().unwrap().contains("finished, 40 games"), "{outputs:?}");
}

/// A repository in which the branch `reduce-less` is checked out, and is far stronger than `main`.
fn engine_repository() -> Place {
    let place = Place::new();
    commit_engine(&place, "main", 900, 111);
    commit_engine(&place, "reduce-less", 320, 222);
    place
}

/// The command as written, but with few and short games.
fn shortened(command: &str) -> String {
    match command {
        "test" => "test --nodes 100 --sprt 0,40".to_owned(),
        "test reduce-less --detach" => format!("{command} --nodes 20 --sprt none --games 2 --no-preflight"),
        "test 'idea/*'" => format!("{command} --stages stc --nodes 20 --sprt none --games 2"),
        "tune" => "tune --games 50 --verify 4 --nodes 100".to_owned(),
        _ => command.replace("--for 40+0.4 --hours 100", "--for N=100 --games 200 --verify 4"),
    }
}

#[test]
fn the_commands_of_the_testing_guide_work() {
    let (place, commands) = (engine_repository(), commands(include_str!("../../../docs/testing.md")));
    let outputs: Vec<_> = commands.iter().map(|command| place.text(&shortened(command))).collect();
    assert!(outputs[1].contains("the test has passed") && outputs[4].contains("reduce-less ltc"), "{outputs:?}");
    assert!(outputs[3].contains("reduce-less stc") && outputs[3].contains("finished"), "{outputs:?}");
}

#[test]
fn the_commands_of_the_readme_work() {
    let commands = commands(include_str!("../../../README.md"));
    assert_eq!(commands[0], "tune");
    assert!(Place::without_database().text(&shortened(commands[0])).contains("finished"));

    let place = engine_repository();
    for (branch, knight) in [("idea/a", 330), ("idea/b", 340)] {
        git(&place, "checkout -q main");
        commit_engine(&place, branch, knight, 333);
    }
    git(&place, "checkout -q reduce-less");
    place.write("spsa.txt", "Knight, int, 800, 100, 900, 40, 0.002\n");
    place.write("worker.token", "secret\n");
    std::fs::create_dir(place.path("src")).unwrap();
    place.write("src/search.c", "int knight = 800;\n");
    let coordinator = place.coordinator("--token-file worker.token");
    for command in &commands[1..] {
        if command.starts_with("worker") {
            let _worker = place.spawn(&(command.replace("HOST:7171", &coordinator.address) + " --name lent"));
            wait_until("it has joined", || coordinator.process.log().contains("lent"));
        } else {
            place.text(&shortened(command));
        }
    }
    assert_eq!(place.read("src/search.c"), format!("int knight = {};\n", place.json("status 5")["values"]["Knight"]));
    assert_ne!(place.read("src/search.c"), "int knight = 800;\n");
}

#[test]
fn the_example_of_tuned_values_sets_the_whole_eval_preset() {
    let place = Place::new();
    place.write("tuned.txt", include_str!("../../../examples/eval-tuned.txt"));
    let preset = place.json("params --preset eval")["parameters"].as_array().unwrap().len();
    assert_eq!(place.read("tuned.txt").lines().filter(|line| !line.starts_with('#')).count(), preset);
    let played = place.json("match builtin,values=tuned.txt builtin --games 2 --nodes 50");
    assert!(played["players"][0].as_str().unwrap().contains("classical"), "{played}");
}
