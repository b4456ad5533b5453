//! A private PostgreSQL cluster, from the installed binaries.

use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

/// PostgreSQL refuses to run as root.
pub(crate) const NOBODY: u32 = 65_534;

pub(crate) struct Postgres {
    folder: tempfile::TempDir,
}

/// PgBouncer as it ships, in session mode.
pub(crate) struct Pooler {
    process: Child,
    pub url: String,
}

/// The server's processes, which go on when this is dropped.
pub(crate) struct Frozen(Vec<i32>);

/// In `OPPOSITION_TEST_POSTGRES`, where Debian keeps it, or on the PATH.
fn program(name: &str) -> PathBuf {
    if let Some(folder) = std::env::var_os("OPPOSITION_TEST_POSTGRES") {
        return PathBuf::from(folder).join(name);
    }
    let versions = std::fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
    let debian = versions.map(|version| version.path().join("bin").join(name)).filter(|path| path.exists()).max();
    debian.unwrap_or_else(|| name.into())
}

impl Postgres {
    /// It listens on a socket file alone, which reaches into every network namespace.
    pub(crate) fn start() -> Self {
        let folder = tempfile::tempdir_in("/tmp").unwrap();
        std::fs::set_permissions(folder.path(), std::fs::Permissions::from_mode(0o777)).unwrap();
        let server = Self { folder };
        assert!(server.run("initdb", &["-D", "data", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-sync"]));
        server.boot();
        server
    }

    /// Starts it again on a free port of loopback too, and returns that. Its socket file is then of no use to `url`.
    pub(crate) fn listen_on_a_port(&self, settings: &str) -> u16 {
        let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        assert!(self.stop());
        self.boot_with(&format!("-c listen_addresses=127.0.0.1 -p {port} {settings}"));
        port
    }

    /// Makes `data/server.crt` for this host name, with its key, and returns the certificate's path.
    pub(crate) fn certify(&self, name: &str) -> PathBuf {
        let arguments = format!(
            "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout data/server.key -out data/server.crt \
             -subj /CN={name} -addext subjectAltName=DNS:{name} -addext basicConstraints=critical,CA:FALSE"
        );
        let output = self.command("openssl".into()).args(arguments.split(' ')).output();
        assert!(output.expect("openssl is on the PATH").status.success());
        self.folder.path().join("data/server.crt")
    }

    fn boot(&self) {
        self.boot_with("-c listen_addresses=''");
    }

    fn boot_with(&self, settings: &str) {
        let options = format!("-k {} {settings}", self.folder.path().display());
        assert!(self.run("pg_ctl", &["start", "-w", "-D", "data", "-l", "log", "-o", &options]));
    }

    /// Ends it as a crash would, and starts it again.
    pub(crate) fn crash(&self) {
        assert!(self.stop());
        self.boot();
    }

    fn stop(&self) -> bool {
        self.run("pg_ctl", &["stop", "-w", "-m", "immediate", "-D", "data"])
    }

    fn run(&self, name: &str, arguments: &[&str]) -> bool {
        let status = self.command(program(name)).args(arguments).status();
        status.expect("PostgreSQL's server programs are installed").success()
    }

    fn command(&self, program: PathBuf) -> Command {
        let mut command = Command::new(program);
        // SAFETY: `geteuid` has no preconditions.
        if unsafe { libc::geteuid() } == 0 {
            command.uid(NOBODY).gid(NOBODY);
        }
        command.current_dir(self.folder.path()).stdout(Stdio::null());
        command
    }

    /// Silences it without closing any connection, as a failover that drops packets does.
    pub(crate) fn freeze(&self) -> Frozen {
        let pid_file = std::fs::read_to_string(self.folder.path().join("data/postmaster.pid")).unwrap();
        let backends = self.psql("select pid from pg_stat_activity where application_name = 'opposition'");
        let processes = pid_file.lines().take(1).chain(backends.lines()).map(|id| id.parse().unwrap());
        let frozen = Frozen(processes.collect());
        frozen.signal(libc::SIGSTOP);
        frozen
    }

    pub(crate) fn pooler(&self) -> Pooler {
        let folder = self.folder.path().display();
        let settings = format!(
            "[databases]\n* = host={folder} user=postgres\n\
             [pgbouncer]\nunix_socket_dir = {folder}\nlisten_port = 6432\nauth_type = any\n"
        );
        std::fs::write(self.folder.path().join("pooler.ini"), settings).unwrap();
        let process = self.command("pgbouncer".into()).args(["--quiet", "pooler.ini"]).spawn();
        let pooler = Pooler { process: process.expect("pgbouncer is on the PATH"), url: self.url() + "&port=6432" };
        super::wait_until("the pooler listens", || self.folder.path().join(".s.PGSQL.6432").exists());
        pooler
    }

    pub(crate) fn url(&self) -> String {
        self.url_of("postgres", "postgres")
    }

    pub(crate) fn url_of(&self, user: &str, database: &str) -> String {
        format!("postgres:///{database}?user={user}&host={}", self.folder.path().display())
    }

    /// What `psql` prints: a line for each row, with `|` between the columns.
    #[track_caller]
    pub(crate) fn psql(&self, query: &str) -> String {
        let output = Command::new(program("psql")).args([&self.url(), "-XAtc", query]).output().unwrap();
        assert!(output.status.success(), "{query}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    #[track_caller]
    pub(crate) fn number(&self, query: &str) -> u64 {
        self.psql(query).parse().unwrap()
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.stop();
    }
}

impl Drop for Pooler {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

impl Frozen {
    fn signal(&self, signal: i32) {
        for &process in &self.0 {
            // SAFETY: `kill` has no preconditions, and these are processes of our own server.
            unsafe { libc::kill(process, signal) };
        }
    }
}

impl Drop for Frozen {
    fn drop(&mut self) {
        self.signal(libc::SIGCONT);
    }
}
