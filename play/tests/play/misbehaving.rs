//! Finds the `misbehaving_engine` example. Other crates' tests may include this file by its path.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

/// A plain `cargo test` has built it; after a narrower command it is built here.
pub(crate) fn engine() -> &'static Path {
    static PATH: LazyLock<PathBuf> = LazyLock::new(|| {
        let test = std::env::current_exe().unwrap();
        let profile = test.ancestors().nth(2).unwrap();
        let path = profile.join("examples/misbehaving_engine");
        if !path.exists() {
            let mut cargo = Command::new(env!("CARGO"));
            cargo.args(["build", "--package", "opposition-play", "--example", "misbehaving_engine"]);
            cargo.args(profile.ends_with("release").then_some("--release"));
            assert!(cargo.status().unwrap().success());
        }
        path
    });
    &PATH
}
