//! The commands that the manual shows.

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

/// They run as written, but with few and short games.
#[test]
fn the_commands_of_the_readme_work() {
    let place = Place::new();
    for name in ["my-engine", "dev", "base"] {
        std::os::unix::fs::symlink(ENGINE, place.path(name)).unwrap();
    }
    place.write("spsa.txt", "rfp_margin, int, 75, 30, 150, 6, 0.002\n");
    place.write("worker.token", "secret\n");
    let coordinator = place.coordinator("--token-file worker.token");

    let commands = commands(include_str!("../../../README.md"));
    assert_eq!(commands[0], "tune");
    for command in commands {
        let command = command.replace("HOST:7171", &coordinator.address).replace("8+0.08", "0.2+0.01");
        match command.split(' ').next().unwrap() {
            "tune" => assert!(place.text(&format!("{command} --games 50 --verify 4 --nodes 100")).contains("finished")),
            "match" => assert!(place.text(&format!("{command} --games 2")).contains("SPRT")),
            "sql" => assert!(place.text(&command).contains("finished")),
            "worker" => {
                let worker = place.spawn(&format!("{command} --name lent"));
                wait_until("it has joined", || coordinator.process.log().contains("lent"));
                drop(worker);
            }
            "play" => assert!(place.spawn(&format!("{command} --port 0")).first_line().contains("/board/")),
            other => panic!("this test does not know `{other}`"),
        }
    }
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
