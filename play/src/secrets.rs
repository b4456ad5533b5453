//! Keeps this process's secrets from the programs that it starts.
//!
//! A child inherits the environment, since compilers, engines and git's credential helpers need theirs. It does not
//! inherit the variables that set up this program or its database, nor any other that holds one of our secrets.

use std::collections::BTreeSet;
use std::process::Command;
use std::sync::{LazyLock, Mutex, MutexGuard};

use crate::uci::TUNABLES_VARIABLE;

/// Our own engine reads these.
const FOR_ENGINES: [&str; 2] = [TUNABLES_VARIABLE, "OPPOSITION_SIMD"];
/// A variable of ours holds a secret if its name ends so.
const SECRET_ENDINGS: [&str; 4] = ["TOKEN", "PASSWORD", "DATABASE_URL", "WEBHOOK"];
/// A shorter secret, such as `postgres`, may be part of a path by chance.
const SHORTEST_UNMISTAKABLE: usize = 12;

static SECRETS: LazyLock<Mutex<Secrets>> = LazyLock::new(|| Mutex::new(Secrets::among(variables())));

/// Notes a token, a database URL or a webhook that has come from elsewhere than the environment.
pub fn keep(secret: &str) {
    secrets().add(secret);
}

/// Whether a text holds one of this process's secrets.
pub fn is_in(text: &str) -> bool {
    secrets().is_in(text)
}

/// Takes from a command all that it must not inherit. What the caller has set on it stays.
pub fn withhold_from(command: &mut Command) {
    let secrets = secrets();
    for (name, value) in variables() {
        let is_inherited = command.get_envs().all(|(given, _)| given != name.as_str());
        if is_inherited && (is_ours(&name) || secrets.is_in(&value)) {
            command.env_remove(name);
        }
    }
}

fn secrets() -> MutexGuard<'static, Secrets> {
    SECRETS.lock().expect("no thread panics while it holds the secrets")
}

fn variables() -> impl Iterator<Item = (String, String)> {
    std::env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value.to_string_lossy().into())))
}

/// Whether a variable sets up this program or its connection to PostgreSQL.
fn is_ours(name: &str) -> bool {
    // Windows ignores the case of these names.
    let name = name.to_ascii_uppercase();
    // Makefiles ask for profile-guided optimisation by `PGO`, `PGO_FLAGS` and the like.
    let is_for_compilers = name.starts_with("PGO") && name != "PGOPTIONS";
    let is_for_postgres = name.starts_with("PG") && !is_for_compilers;
    is_for_postgres || (name.starts_with("OPPOSITION_") && !FOR_ENGINES.contains(&name.as_str()))
}

#[derive(Default)]
struct Secrets(BTreeSet<String>);

impl Secrets {
    fn among(variables: impl Iterator<Item = (String, String)>) -> Self {
        let mut secrets = Self::default();
        for (name, value) in variables {
            if is_ours(&name) && SECRET_ENDINGS.iter().any(|ending| name.to_ascii_uppercase().ends_with(ending)) {
                secrets.add(&value);
            }
        }
        secrets
    }

    /// One text may list several URLs, and a URL's password is a secret by itself.
    fn add(&mut self, text: &str) {
        let urls = text.split_whitespace().filter(|word| word.contains("://"));
        let parts = urls.clone().chain(urls.filter_map(password_of)).chain([text.trim()]);
        self.0.extend(parts.filter(|part| !part.is_empty()).map(str::to_owned));
    }

    fn is_in(&self, text: &str) -> bool {
        self.0.iter().any(|secret| {
            let is_part = secret.len() >= SHORTEST_UNMISTAKABLE && text.contains(secret);
            is_part || text.trim() == secret || password_of(text) == Some(secret)
        })
    }
}

/// As in `postgres://USER:PASSWORD@HOST` or `postgres://HOST?password=PASSWORD`.
fn password_of(url: &str) -> Option<&str> {
    let (_, after_scheme) = url.split_once("://")?;
    let in_query = after_scheme.split(['?', '&']).find_map(|pair| pair.strip_prefix("password="));
    in_query.or_else(|| Some(after_scheme.rsplit_once('@')?.0.split_once(':')?.1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn variables_are_ours_by_their_prefix_unless_engines_or_compilers_read_them() {
        for name in ["PGPASSWORD", "PGPASSFILE", "PGSSLKEY", "PGOPTIONS", "pgpassword", "OPPOSITION_TOKEN_FILE"] {
            assert!(is_ours(name), "{name}");
        }
        for name in ["PGO", "PGO_FLAGS", "OPPOSITION_SIMD", "PATH", "GIT_ASKPASS", "SSH_AUTH_SOCK", "CC"] {
            assert!(!is_ours(name), "{name}");
        }
    }

    #[test]
    fn a_secret_is_found_in_other_texts_and_a_short_one_not_by_chance() {
        let variables = [
            ("OPPOSITION_DATABASE_URL", "postgres://ann:postgres@host/runs"),
            ("OPPOSITION_WEBHOOK", "https://one.test/first-path https://two.test/second-path"),
            ("OPPOSITION_WORKER_TOKEN", "a-long-random-token\n"),
            ("OPPOSITION_TOKEN", ""),
            ("OPPOSITION_DATA_DIR", "/home/ann/a-long-folder"),
        ];
        let secrets = Secrets::among(variables.into_iter().map(|(name, value)| (name.into(), value.into())));
        for text in
            ["postgres", "pg://bob:postgres@other", "https://two.test/second-path", "Bearer a-long-random-token"]
        {
            assert!(secrets.is_in(text), "{text}");
        }
        for text in ["", "/usr/lib/postgresql/bin", "/home/ann/a-long-folder", "https://two.test/"] {
            assert!(!secrets.is_in(text), "{text}");
        }
    }
}
