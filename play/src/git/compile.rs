//! Turns a checked-out source into a program: by its Makefile, or without one by cargo.

use std::env::consts::EXE_EXTENSION;
use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf};
use std::process::Command;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use opposition_model::{Git, Refusal};

use super::cargo_target::CargoTarget;
use super::compiler;
use super::repository::REPOSITORY_VARIABLES;
use crate::cache::Cache;
use crate::error::refuse;
use crate::tool::{Exit, Tool};

const TIMEOUT: Duration = Duration::from_secs(3600);
/// A relative name, since Makefiles break on paths with spaces, and one that no source folder has.
pub(super) const EXE: &str = "engine-under-test";
/// MinGW has GNU make under a name of its own.
const MAKES: [&str; 2] = ["make", "mingw32-make"];
/// In the order in which make looks for them.
const MAKEFILES: [&str; 3] = ["GNUmakefile", "makefile", "Makefile"];

/// A Makefile that wraps cargo looks for the binary in its own target folder. A build folder or an `EVALFILE` of the
/// environment could give two commits the same program or network.
pub(super) const HIDDEN_VARIABLES: [&str; 4] = ["MAKEFLAGS", "CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR", "EVALFILE"];

pub(super) struct Compiled {
    pub program: PathBuf,
    pub log: String,
    pub core_time: Duration,
}

/// `name` names the source in messages. Builds with the same `dependencies_key` may share what is not in their source.
pub(super) fn compile(
    source: &Path,
    git: &Git,
    network: Option<&Path>,
    cache: &Cache,
    dependencies_key: &str,
    name: &str,
    stop: &AtomicBool,
) -> Result<Compiled, Refusal> {
    let is_within =
        |dir| Path::new(dir).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
    let folders = match &git.dir {
        None => vec![source.to_owned(), source.join("src")],
        Some(dir) if is_within(dir) => vec![source.join(dir)],
        Some(dir) => refuse!(Run, "`dir={dir}` is not within {name}; give a path from the top of the repository"),
    };
    let build = Task { words: &git.make, network, threads: cache.build_threads, name, stop };
    if let Some((folder, makefile)) = folders.iter().find_map(|folder| Some((folder, makefile_in(folder)?))) {
        return build.by_make(source, folder, makefile);
    }
    if folders[0].join("Cargo.toml").is_file() {
        let target = CargoTarget::take(cache, dependencies_key, source)?;
        return build.by_cargo(&folders[0], &target.path()).inspect(|_| target.give_back());
    }
    match &git.dir {
        None => refuse!(Run, "{name} has no Makefile at its top or in src/; give its folder as `dir=`"),
        Some(dir) => refuse!(Run, "{name} has no Makefile or Cargo.toml in {dir}; correct `dir=`"),
    }
}

fn makefile_in(folder: &Path) -> Option<&'static str> {
    MAKEFILES.into_iter().find(|name| folder.join(name).is_file())
}

struct Task<'a> {
    /// The author's `make=`.
    words: &'a [String],
    network: Option<&'a Path>,
    threads: usize,
    name: &'a str,
    stop: &'a AtomicBool,
}

impl Task<'_> {
    fn by_make(&self, source: &Path, folder: &Path, makefile: &str) -> Result<Compiled, Refusal> {
        let mut variables = vec![format!("EXE={EXE}")];
        // A Makefile's shell would take the backslashes of Windows for escapes.
        let network = self.network.map(|network| network.display().to_string().replace(MAIN_SEPARATOR, "/"));
        variables.extend(network.map(|network| format!("EVALFILE={network}")));
        let make = MAKES.into_iter().find(|make| compiler::is_installed(make, self.stop)).unwrap_or(MAKES[0]);
        let mut inquiry = command_in(folder, make);
        inquiry.args(["-f", makefile]).args(&variables).args(self.words.iter().filter(|word| word.contains('=')));
        variables.extend(compiler::replacements(inquiry, self.stop));

        let mut make = command_in(folder, make);
        // Of two values for a variable the later holds, so the author's words come last.
        make.arg(format!("-j{}", self.threads)).args(variables).args(self.words);
        let Exit { log, core_time, .. } = self.run(make)?;
        let places = [folder.join(EXE), source.join(EXE)].map(|path| [path.with_extension(EXE_EXTENSION), path]);
        let Some(program) = places.into_iter().flatten().find(|program| program.is_file()) else {
            let remedy = "name a target that writes to $(EXE), as in `make=build`";
            let message = format!("`make EXE={EXE}` left no such file in {}; {remedy}", self.name);
            return Err(Refusal::of_run(message).with_log(log));
        };
        Ok(Compiled { program, log, core_time })
    }

    /// `cargo install` puts the programs in a folder of our choice, whatever their names and the project's layout.
    fn by_cargo(&self, folder: &Path, target: &Path) -> Result<Compiled, Refusal> {
        let root = folder.join(EXE);
        let mut cargo = command_in(folder, "cargo");
        cargo.args(["install", "--locked", "--no-track", "--path", ".", "--root"]).arg(&root).args(self.words);
        cargo.env("CARGO_TARGET_DIR", target);
        cargo.envs(self.network.map(|network| ("EVALFILE", network)));
        let Exit { log, core_time, .. } = self.run(cargo)?;
        let programs: Vec<_> = root.join("bin").read_dir().into_iter().flatten().flatten().collect();
        let [program] = &programs[..] else {
            let remedy = "choose one, as in `make=--bin NAME`";
            let message = format!("cargo built {} programs in {}; {remedy}", programs.len(), self.name);
            return Err(Refusal::of_run(message).with_log(log));
        };
        Ok(Compiled { program: program.path(), log, core_time })
    }

    fn run(&self, mut command: Command) -> Result<Exit, Refusal> {
        // A Makefile that wraps cargo does not pass its `-j` on.
        command.env("CARGO_BUILD_JOBS", self.threads.to_string());
        let task = format!("build {}", self.name);
        Tool::new(&task, TIMEOUT, self.stop).run(command)?.successful(&task)
    }
}

fn command_in(folder: &Path, program: &str) -> Command {
    let mut command = Command::new(program);
    command.current_dir(folder);
    for variable in HIDDEN_VARIABLES.into_iter().chain(REPOSITORY_VARIABLES) {
        command.env_remove(variable);
    }
    command
}
