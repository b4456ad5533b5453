//! Players, pairs and files for the tests. The worker's tests use them too.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use opposition_play::{LATEST_ARBITER, LocalFiles, PairPlayer, PlayerFiles};
use opposition_proto::pair::Opening;
use opposition_proto::player::Engine;
use opposition_proto::{Builtin, GeneratedOpening, Git, Limit, Pair, Player, Rules, Setting, Terms, Uci};
use tempfile::TempDir;

use crate::misbehaving;

/// Far longer than anything should take, even on a busy machine.
pub const AGES: Duration = Duration::from_secs(60);

pub fn nodes(nodes: u64) -> Option<Limit> {
    Some(Limit { nodes, ..Limit::default() })
}

pub fn clock(text: &str) -> Option<Limit> {
    Some(Limit { clock: Some(text.parse().unwrap()), ..Limit::default() })
}

pub fn builtin() -> Player {
    let engine = Some(Engine::Builtin(Builtin { evaluator: "classical".into() }));
    Player { name: "builtin".into(), limit: nodes(100), engine, ..Player::default() }
}

pub fn external(settings: &[(&str, &str)]) -> Player {
    let settings = settings.iter().map(|&(name, value)| Setting { name: name.into(), value: value.into() }).collect();
    Player {
        name: "external".into(),
        limit: nodes(100),
        settings,
        engine: Some(Engine::Uci(Uci::default())),
        network: None,
    }
}

pub fn rules(first: Player, second: Player) -> Rules {
    Rules { first: Some(first), second: Some(second), ..Rules::default() }
}

pub fn terms(arbiter: u32, rules: Rules) -> Terms {
    let mut terms = Terms::default();
    terms.rules = Some(rules);
    terms.arbiter = arbiter;
    terms
}

pub fn pair(number: u64) -> Pair {
    Pair { number, opening: Some(Opening::Generated(GeneratedOpening { seed: 7, index: number })), ..Pair::default() }
}

pub fn pair_from(fen: &str) -> Pair {
    Pair { opening: Some(Opening::Fen(fen.into())), keep_moves: true, ..Pair::default() }
}

pub fn files(program: &Path) -> LocalFiles {
    let files = PlayerFiles::new(Some(program), None);
    LocalFiles { first: files.clone(), second: files, tablebases: None }
}

/// Its UCI players are the misbehaving engine.
pub fn pair_player(rules: &Rules) -> PairPlayer {
    PairPlayer::new(rules, &files(misbehaving::engine())).unwrap()
}

/// Like [`pair_player`], by the latest arbiter.
pub fn latest_pair_player(rules: Rules) -> PairPlayer {
    PairPlayer::with_terms(&terms(LATEST_ARBITER, rules), &files(misbehaving::engine())).unwrap()
}

pub fn wait_until(what: &str, condition: impl Fn() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < AGES, "waited in vain until {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// A process that has died and has not been reaped counts as gone.
pub fn is_alive(pid: &str) -> bool {
    // SAFETY: signal 0 only asks whether the process exists.
    let exists = unsafe { libc::kill(pid.parse().unwrap(), 0) } == 0;
    exists && !fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| stat.contains(") Z "))
}

/// A temporary folder, with a space in its name.
pub struct Scratch(TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(TempDir::with_prefix("worker test").unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn text(&self, name: &str) -> String {
        self.path(name).display().to_string()
    }

    /// A shell script, in which `$ENGINE` is the misbehaving engine and `$SCRATCH` this folder.
    pub fn script(&self, name: &str, body: &str) -> PathBuf {
        let engine = misbehaving::engine().display();
        let scratch = self.0.path().display();
        let path = self.path(name);
        let _ = fs::remove_file(&path);
        fs::write(&path, format!("#!/bin/sh\nENGINE='{engine}'\nSCRATCH='{scratch}'\n{body}\n")).unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path
    }

    /// Two engines that know no chess. `moves` has a `MOVE:SCORE` for each ply.
    pub fn scripted_engines(&self, moves: &str) -> LocalFiles {
        let body = format!("MOVES='{moves}'\n{}", include_str!("scripted_engine.sh"));
        let [first, second] = ["first", "second"].map(|name| PlayerFiles::new(Some(&self.script(name, &body)), None));
        LocalFiles { first, second, tablebases: None }
    }

    /// The commands that the scripted engine `first` or `second` has got.
    pub fn heard_by(&self, engine: &str) -> Vec<String> {
        fs::read_to_string(self.path(&format!("{engine}.log"))).unwrap().lines().map(str::to_owned).collect()
    }

    /// The process ids and commands in the file `log`.
    pub fn log(&self) -> Vec<(String, String)> {
        let log = fs::read_to_string(self.path("log")).unwrap_or_default();
        log.lines().filter_map(|line| line.split_once(' ')).map(|(pid, command)| (pid.into(), command.into())).collect()
    }

    /// The process that got each logged command starting with `prefix`.
    pub fn receivers_of(&self, prefix: &str) -> Vec<String> {
        self.log().into_iter().filter(|(_, command)| command.starts_with(prefix)).map(|(pid, _)| pid).collect()
    }

    pub fn git(&self, arguments: &[&str]) -> String {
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
    pub fn commit_engine(&self, bench: u64, recipe: &str) -> Git {
        let builds = self.text("builds");
        let makefile =
            format!("all:\n\t{recipe}\n\techo \"network=$(EVALFILE)\" >> '{builds}'\n\tcp engine.sh $(EXE)\n");
        self.commit(bench, &[("Makefile", &makefile)], "Change the engine")
    }

    /// Commits these files, and the script `engine.sh`, which benches `bench` nodes.
    pub fn commit(&self, bench: u64, files: &[(&str, &str)], message: &str) -> Git {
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
        Git { url: self.text("repository"), revision: self.git(&["rev-parse", "HEAD"]), bench }
    }

    pub fn builds(&self) -> Vec<String> {
        fs::read_to_string(self.path("builds")).unwrap_or_default().lines().map(str::to_owned).collect()
    }
}
