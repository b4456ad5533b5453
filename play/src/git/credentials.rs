//! Keeps the password or token in a git URL within this process.
//!
//! A run stores only the bare URL. This process's own git commands are still given what was taken off it.

use std::collections::BTreeMap;
use std::process::Command;
use std::sync::Mutex;

use opposition_model::{host_and_credentials, without_credentials};

/// For each host, as `https://host/`, the same with its credentials.
static SET_ASIDE: Mutex<BTreeMap<String, String>> = Mutex::new(BTreeMap::new());

/// Returns the URL without its credentials, and keeps those for the git commands of this process.
pub fn set_credentials_aside(url: &str) -> String {
    if let Some((bare, with_credentials)) = host_and_credentials(url) {
        SET_ASIDE.lock().expect("no thread panics while it holds the credentials").insert(bare, with_credentials);
    }
    without_credentials(url)
}

/// Has git put the credentials back by itself. They go into its environment, which other users cannot read.
pub(super) fn lend_to(git: &mut Command) {
    let set_aside = SET_ASIDE.lock().expect("no thread panics while it holds the credentials");
    let inherited: usize = std::env::var("GIT_CONFIG_COUNT").ok().and_then(|count| count.parse().ok()).unwrap_or(0);
    for ((bare, with_credentials), index) in set_aside.iter().zip(inherited..) {
        git.env(format!("GIT_CONFIG_KEY_{index}"), format!("url.{with_credentials}.insteadOf"));
        git.env(format!("GIT_CONFIG_VALUE_{index}"), bare);
        git.env("GIT_CONFIG_COUNT", (index + 1).to_string());
    }
}
