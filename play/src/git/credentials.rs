//! Keeps within this process what lets an author read a private repository.
//!
//! A run stores only the bare URL. This process's own git commands are still given what was taken off it, and the
//! settings by which the author's clone reaches its origin.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, MutexGuard};

use opposition_model::{host_and_credentials, without_credentials};

/// A key of git's configuration, and its value.
pub(super) type Setting = (String, String);

struct SetAside {
    /// For each host, as `https://host/`, the same with its credentials.
    hosts: BTreeMap<String, String>,
    /// By the top of each clone.
    clones: BTreeMap<PathBuf, Vec<Setting>>,
}

fn set_aside() -> MutexGuard<'static, SetAside> {
    static SET_ASIDE: Mutex<SetAside> = Mutex::new(SetAside { hosts: BTreeMap::new(), clones: BTreeMap::new() });
    SET_ASIDE.lock().expect("no thread panics while it holds the credentials")
}

/// Returns the URL without its credentials, and keeps those for the git commands of this process.
pub fn set_credentials_aside(url: &str) -> String {
    set_aside().hosts.extend(host_and_credentials(url));
    without_credentials(url)
}

pub(super) fn set_settings_aside(clone: &Path, settings: Vec<Setting>) {
    set_aside().clones.insert(clone.to_owned(), settings);
}

/// Has a git that runs in `folder` use them. They go into its environment, which other users cannot read.
pub(super) fn lend_to(git: &mut Command, folder: &Path) {
    let SetAside { hosts, clones } = &*set_aside();
    let of_hosts = hosts.iter().map(|(bare, full)| (format!("url.{full}.insteadOf"), bare.clone()));
    // A clone reads its own settings, and a host refuses a header that comes twice.
    let of_clones = clones.iter().filter(|(clone, _)| *clone != folder).flat_map(|(_, settings)| settings.clone());
    let inherited: usize = std::env::var("GIT_CONFIG_COUNT").ok().and_then(|count| count.parse().ok()).unwrap_or(0);
    for ((key, value), index) in of_hosts.chain(of_clones).zip(inherited..) {
        git.env(format!("GIT_CONFIG_KEY_{index}"), key);
        git.env(format!("GIT_CONFIG_VALUE_{index}"), value);
        git.env("GIT_CONFIG_COUNT", (index + 1).to_string());
    }
}
