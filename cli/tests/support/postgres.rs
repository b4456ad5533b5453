//! A private PostgreSQL cluster, from the installed binaries.

use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};

/// PostgreSQL refuses to run as root.
pub const NOBODY: u32 = 65_534;

pub struct Postgres {
    folder: tempfile::TempDir,
}

/// On the PATH, or where Debian keeps it.
fn program(name: &str) -> PathBuf {
    let versions = std::fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
    let debian = versions.map(|version| version.path().join("bin").join(name)).filter(|path| path.exists()).max();
    debian.unwrap_or_else(|| name.into())
}

impl Postgres {
    /// It listens on a socket file alone, which reaches into every network namespace.
    pub fn start() -> Self {
        let folder = tempfile::tempdir_in("/tmp").unwrap();
        std::fs::set_permissions(folder.path(), std::fs::Permissions::from_mode(0o777)).unwrap();
        let server = Self { folder };
        assert!(server.run("initdb", &["-D", "data", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-sync"]));
        server.boot();
        server
    }

    fn boot(&self) {
        let options = format!("-k {} -c listen_addresses=''", self.folder.path().display());
        assert!(self.run("pg_ctl", &["start", "-w", "-D", "data", "-l", "log", "-o", &options]));
    }

    /// Ends it as a crash would, and starts it again.
    pub fn crash(&self) {
        assert!(self.stop());
        self.boot();
    }

    fn stop(&self) -> bool {
        self.run("pg_ctl", &["stop", "-w", "-m", "immediate", "-D", "data"])
    }

    fn run(&self, name: &str, arguments: &[&str]) -> bool {
        let mut command = Command::new(program(name));
        // SAFETY: `geteuid` has no preconditions.
        if unsafe { libc::geteuid() } == 0 {
            command.uid(NOBODY).gid(NOBODY);
        }
        let status = command.args(arguments).current_dir(self.folder.path()).stdout(Stdio::null()).status();
        status.expect("PostgreSQL's server programs are installed").success()
    }

    pub fn url(&self) -> String {
        self.url_of("postgres", "postgres")
    }

    pub fn url_of(&self, user: &str, database: &str) -> String {
        format!("postgres:///{database}?user={user}&host={}", self.folder.path().display())
    }

    /// What `psql` prints: a line for each row, with `|` between the columns.
    #[track_caller]
    pub fn psql(&self, query: &str) -> String {
        let output = Command::new(program("psql")).args([&self.url(), "-XAtc", query]).output().unwrap();
        assert!(output.status.success(), "{query}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    #[track_caller]
    pub fn number(&self, query: &str) -> u64 {
        self.psql(query).parse().unwrap()
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.stop();
    }
}
