//! How an engine's process is started.

use std::path::{Path, PathBuf};
use std::process::Command;

use opposition_model::Player;

use super::EngineLog;

/// A program with its arguments and its working folder.
#[derive(Clone, Debug)]
pub struct Launch {
    /// Names the engine in messages and in the log.
    pub name: String,
    pub program: PathBuf,
    pub args: Vec<String>,
    /// `None` is this process's own folder.
    pub dir: Option<PathBuf>,
    /// Where to record the conversation.
    pub log: Option<EngineLog>,
}

impl Launch {
    pub fn new(program: &Path) -> Self {
        Self { name: program.display().to_string(), program: program.into(), args: Vec::new(), dir: None, log: None }
    }

    /// Starts `program` as the games of this player do.
    pub fn of_player(program: &Path, player: &Player) -> Self {
        Self {
            name: player.name.clone(),
            args: player.uci().map(|uci| uci.args.clone()).unwrap_or_default(),
            dir: player.binary().and_then(|binary| binary.dir.clone()).map(PathBuf::from),
            ..Self::new(program)
        }
    }

    pub(crate) fn command(&self) -> Command {
        let mut command = Command::new(self.program_from_any_folder());
        command.args(&self.args);
        if let Some(dir) = &self.dir {
            command.current_dir(dir);
        }
        command
    }

    /// A line that starts the engine in the same way from a POSIX shell.
    pub(crate) fn shell_line(&self) -> String {
        let program = self.program_from_any_folder().display().to_string();
        let words: Vec<_> = [&program].into_iter().chain(&self.args).map(|word| quoted(word)).collect();
        let start = format!("{}=1 {}", super::TUNABLES_VARIABLE, words.join(" "));
        match &self.dir {
            Some(dir) => format!("cd {} && {start}", quoted(&dir.display().to_string())),
            None => start,
        }
    }

    /// A relative path would mean another file in `dir`. A bare name is left for the search of `PATH`.
    fn program_from_any_folder(&self) -> PathBuf {
        let is_path = self.program.components().count() > 1;
        let absolute = std::path::absolute(&self.program).ok().filter(|_| is_path && self.dir.is_some());
        absolute.unwrap_or_else(|| self.program.clone())
    }
}

fn quoted(word: &str) -> String {
    shlex::try_quote(&word.replace('\0', "")).expect("only NUL cannot be quoted").into_owned()
}
