//! Turns a checked-out source into a program: by its Makefile, or without one by cargo.

use std::env::consts::EXE_EXTENSION;
use std::path::{Component, Path, PathBuf};
use std::process::Command;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use opposition_proto::PlayerTerms;

use super::compiler;
use super::repository::REPOSITORY_VARIABLES;
use crate::error::refuse;
use crate::{SetupError, tool};

const TIMEOUT: Duration = Duration::from_secs(3600);
/// A relative name, since Makefiles break on paths with spaces, and one that no source folder has.
pub(super) const EXE: &str = "engine-under-test";
/// In the order in which make looks for them.
const MAKEFILES: [&str; 3] = ["GNUmakefile", "makefile", "Makefile"];

pub(super) struct Compiled {
    pub program: PathBuf,
    pub log: String,
}

/// `name` names the source in messages.
pub(super) fn compile(
    source: &Path,
    terms: &PlayerTerms,
    network: Option<&Path>,
    name: &str,
    stop: &AtomicBool,
) -> Result<Compiled, SetupError> {
    let dir = Path::new(&terms.dir);
    if !dir.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
        refuse!(Run, "`dir={}` is not within {name}; give a path from the top of the repository", terms.dir);
    }
    let folders =
        if terms.dir.is_empty() { vec![source.to_owned(), source.join("src")] } else { vec![source.join(dir)] };
    let with_makefile = folders.iter().find_map(|folder| Some((folder, makefile_in(folder)?)));
    let (folder, command) = match with_makefile {
        Some((folder, makefile)) => (folder, make(folder, makefile, &terms.make, network, stop)),
        None if folders[0].join("Cargo.toml").is_file() => (&folders[0], cargo(&folders[0], &terms.make, network)),
        None if terms.dir.is_empty() => {
            refuse!(Run, "{name} has no Makefile at its top or in src/; give its folder as `dir=`")
        }
        None => refuse!(Run, "{name} has no Makefile or Cargo.toml in {}; correct `dir=`", terms.dir),
    };
    let log = tool::run(command, &format!("build {name}"), TIMEOUT, stop)?;
    let places = [folder.join(EXE), source.join(EXE)].map(|path| [path.with_extension(EXE_EXTENSION), path]);
    match places.into_iter().flatten().find(|program| program.is_file()) {
        Some(program) => Ok(Compiled { program, log }),
        None => {
            let remedy = "name a target that writes to $(EXE), as in `make=build`";
            Err(SetupError::of_run(format!("`make EXE={EXE}` left no such file in {name}; {remedy}")).with_log(log))
        }
    }
}

fn makefile_in(folder: &Path) -> Option<&'static str> {
    MAKEFILES.into_iter().find(|name| folder.join(name).is_file())
}

fn make(folder: &Path, makefile: &str, words: &[String], network: Option<&Path>, stop: &AtomicBool) -> Command {
    let mut variables = vec![format!("EXE={EXE}")];
    variables.extend(network.map(|network| format!("EVALFILE={}", network.display())));
    let mut inquiry = command_in(folder, "make");
    inquiry.args(["-f", makefile]).args(&variables).args(words.iter().filter(|word| word.contains('=')));
    variables.extend(compiler::replacements(inquiry, stop));

    let jobs = std::thread::available_parallelism().map_or(1, usize::from);
    let mut command = command_in(folder, "make");
    // Of two values for a variable the later holds, so the author's words come last.
    command.arg(format!("-j{jobs}")).args(variables).args(words);
    command
}

/// This is the command that the Makefiles of most Rust engines wrap.
fn cargo(folder: &Path, words: &[String], network: Option<&Path>) -> Command {
    let mut command = command_in(folder, "cargo");
    command.args(["rustc", "--release"]).args(words);
    command.args(["--", "-C", "target-cpu=native", "--emit"]).arg(format!("link={}", folder.join(EXE).display()));
    command.envs(network.map(|network| ("EVALFILE", network)));
    command
}

fn command_in(folder: &Path, program: &str) -> Command {
    let mut command = Command::new(program);
    command.current_dir(folder);
    // A Makefile that wraps cargo looks for the binary in its own target folder.
    for variable in ["MAKEFLAGS", "CARGO_TARGET_DIR"].into_iter().chain(REPOSITORY_VARIABLES) {
        command.env_remove(variable);
    }
    command
}
