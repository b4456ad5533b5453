//! Players, pairs and files for the tests. The worker's tests use them too.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use opposition_model::{
    Artefact, Binary, Engine, Evaluator, Git, Limit, Matchup, Opening, Pair, Player, Setting, Source, Tuned, Uci,
    ValueKind,
};
use opposition_play::preflight::{Candidate, PreflightError};
use opposition_play::uci::{Identity, Launch};
use opposition_play::{LocalFiles, PairPlayer, PlayerFiles};
use tempfile::TempDir;

use crate::misbehaving;

/// Far longer than anything should take, even on a busy machine.
pub(crate) const AGES: Duration = Duration::from_secs(60);

pub(crate) fn nodes(nodes: u64) -> Option<Limit> {
    Some(Limit::of_nodes(nodes))
}

pub(crate) fn clock(text: &str) -> Option<Limit> {
    Some(Limit { clock: Some(text.parse().unwrap()), ..Limit::default() })
}

pub(crate) fn builtin_with(evaluator: Evaluator) -> Player {
    Player::new("builtin", Engine::Builtin { evaluator, signature: opposition_play::core().signature })
}

pub(crate) fn builtin() -> Player {
    builtin_with(Evaluator::Classical)
}

/// A binary that only names a file, since tests give its program themselves.
pub(crate) fn external(options: &[(&str, &str)]) -> Player {
    let engine = Engine::Uci(Uci::new(Source::Binary(stored_binary(Artefact::of(b"")))));
    let options = options.iter().map(|&(name, value)| Setting::new(name, value)).collect();
    Player { options, ..Player::new("external", engine) }
}

pub(crate) fn stored_binary(file: Artefact) -> Binary {
    Binary { file, path: String::new(), dir: None, system: None }
}

pub(crate) fn matchup(first: Player, second: Player) -> Matchup {
    Matchup::new([first, second], Limit::of_nodes(100))
}

pub(crate) fn integer(name: &str) -> Tuned {
    Tuned { name: name.into(), kind: ValueKind::Integer }
}

pub(crate) fn real(name: &str) -> Tuned {
    Tuned { name: name.into(), kind: ValueKind::Real }
}

pub(crate) fn pair(number: u64) -> Pair {
    Pair::new(number, Opening::Generated { seed: 7, index: number })
}

pub(crate) fn pair_from(fen: &str) -> Pair {
    Pair { keep_moves: true, ..Pair::new(0, Opening::Fen(fen.into())) }
}

pub(crate) fn with_values(pair: Pair, first: &[f64], second: &[f64]) -> Pair {
    Pair { values: [first.to_vec(), second.to_vec()], ..pair }
}

pub(crate) fn files(program: &Path) -> LocalFiles {
    let files = PlayerFiles::new(Some(program), None);
    LocalFiles { players: [files.clone(), files], tablebases: None }
}

/// Its UCI players are the misbehaving engine.
pub(crate) fn pair_player(matchup: &Matchup) -> PairPlayer {
    PairPlayer::new(matchup, &files(misbehaving::engine())).unwrap()
}

pub(crate) fn identify(program: &Path) -> Result<Identity, PreflightError> {
    Ok(Candidate::start(Launch::new(program))?.identity().clone())
}

pub(crate) fn wait_until(what: &str, condition: impl Fn() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < AGES, "waited in vain until {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// A process that has died and has not been reaped counts as gone.
pub(crate) fn is_alive(pid: &str) -> bool {
    // SAFETY: signal 0 only asks whether the process exists.
    let exists = unsafe { libc::kill(pid.parse().unwrap(), 0) } == 0;
    exists && !fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| stat.contains(") Z "))
}

/// A temporary folder, with a space in its name.
pub(crate) struct Scratch(TempDir);

impl Scratch {
    pub(crate) fn new() -> Self {
        Self(TempDir::with_prefix("worker test").unwrap())
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn text(&self, name: &str) -> String {
        self.path(name).display().to_string()
    }

    /// A shell script, in which `$ENGINE` is the misbehaving engine and `$SCRATCH` this folder.
    pub(crate) fn script(&self, name: &str, body: &str) -> PathBuf {
        let engine = misbehaving::engine().display();
        let scratch = self.0.path().display();
        let path = self.path(name);
        let _ = fs::remove_file(&path);
        fs::write(&path, format!("#!/bin/sh\nENGINE='{engine}'\nSCRATCH='{scratch}'\n{body}\n")).unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path
    }

    /// Two engines that know no chess. `moves` has a `MOVE:SCORE` for each ply.
    pub(crate) fn scripted_engines(&self, moves: &str) -> LocalFiles {
        let body = format!("MOVES='{moves}'\n{}", include_str!("scripted_engine.sh"));
        let players = ["first", "second"].map(|name| PlayerFiles::new(Some(&self.script(name, &body)), None));
        LocalFiles { players, tablebases: None }
    }

    /// The commands that the scripted engine `first` or `second` has got.
    pub(crate) fn heard_by(&self, engine: &str) -> Vec<String> {
        fs::read_to_string(self.path(&format!("{engine}.log"))).unwrap().lines().map(str::to_owned).collect()
    }

    /// The process ids and commands in the file `log`.
    pub(crate) fn log(&self) -> Vec<(String, String)> {
        let log = fs::read_to_string(self.path("log")).unwrap_or_default();
        log.lines().filter_map(|line| line.split_once(' ')).map(|(pid, command)| (pid.into(), command.into())).collect()
    }

    /// The process that got each logged command starting with `prefix`.
    pub(crate) fn receivers_of(&self, prefix: &str) -> Vec<String> {
        self.log().into_iter().filter(|(_, command)| command.starts_with(prefix)).map(|(pid, _)| pid).collect()
    }

    pub(crate) fn git(&self, arguments: &[&str]) -> String {
        let mut git = Command::new("git");
        git.current_dir(self.path("repository")).args([
            "-c",
            "user.name=Test",
            "-c",
            "user.email=test@example.invalid",
        ]);
        let output = git.args(arguments).env("GIT_CONFIG_GLOBAL", "/dev/null").env_remove("GIT_DIR").output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    /// Commits an engine that benches `bench` nodes. Its build runs `recipe`, then adds a line to the file `builds`.
    pub(crate) fn commit_engine(&self, bench: u64, recipe: &str) -> Git {
        let builds = self.text("builds");
        let makefile =
            format!("all:\n\t{recipe}\n\techo \"network=$(EVALFILE)\" >> '{builds}'\n\tcp engine.sh $(EXE)\n");
        self.commit(bench, &[("Makefile", &makefile)], "Change the engine")
    }

    /// Commits these files, and the script `engine.sh`, which benches `bench` nodes.
    pub(crate) fn commit(&self, bench: u64, files: &[(&str, &str)], message: &str) -> Git {
        if fs::create_dir(self.path("repository")).is_ok() {
            self.git(&["init", "--quiet", "--initial-branch=main"]);
        }
        let body = format!("[ \"$1\" = bench ] && echo '{bench} nodes 1000 nps' && exit\nexec \"$ENGINE\"");
        self.script("repository/engine.sh", &body);
        for (name, text) in files {
            let path = self.path("repository").join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        self.git(&["add", "."]);
        self.git(&["commit", "--quiet", "--message", message]);
        let bench = Some(bench).filter(|&nodes| nodes > 0);
        Git { url: self.text("repository"), commit: self.git(&["rev-parse", "HEAD"]), bench, ..Git::default() }
    }

    pub(crate) fn builds(&self) -> Vec<String> {
        fs::read_to_string(self.path("builds")).unwrap_or_default().lines().map(str::to_owned).collect()
    }
}
