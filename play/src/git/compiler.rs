//! Gives a Makefile a compiler that this machine has, where the one that it names is missing.

use std::io::Write;
use std::process::Command;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use crate::tool;

const TIMEOUT: Duration = Duration::from_secs(60);
const C_COMPILERS: [&str; 3] = ["gcc", "clang", "cc"];
const CPP_COMPILERS: [&str; 3] = ["g++", "clang++", "c++"];

/// Read after the engine's own Makefile, this prints its compilers and builds nothing.
const INQUIRY: &str = "\
$(info opposition-compiler CC $(CC))
$(info opposition-compiler CXX $(CXX))
opposition-inquiry: ;
";

/// Words such as `CC=gcc`, as OpenBench passes them. `make` is a command that reads the engine's Makefile.
///
/// A compiler that the Makefile names and the machine has is left alone. If the Makefile cannot be read, there are no
/// words, and the build will say why.
pub(super) fn replacements(make: Command, stop: &AtomicBool) -> Vec<String> {
    let answer = ask(make, stop).unwrap_or_default();
    let replacement = |line: &str| {
        let mut words = line.strip_prefix("opposition-compiler ")?.split_whitespace();
        let variable = words.next()?;
        let named = words.next().filter(|named| is_c_compiler(named) && !is_installed(named, stop))?;
        // Some Makefiles keep a C++ compiler in `CC`.
        let candidates = if named.contains("++") { CPP_COMPILERS } else { C_COMPILERS };
        let installed = candidates.into_iter().find(|candidate| is_installed(candidate, stop))?;
        tracing::info!("building with {variable}={installed}, since this machine has no {named}");
        Some(format!("{variable}={installed}"))
    };
    answer.lines().filter_map(replacement).collect()
}

fn ask(mut make: Command, stop: &AtomicBool) -> Option<String> {
    let mut inquiry = tempfile::NamedTempFile::new().ok()?;
    inquiry.write_all(INQUIRY.as_bytes()).ok()?;
    make.arg("-f").arg(inquiry.path()).arg("opposition-inquiry");
    tool::run(make, "read the Makefile", TIMEOUT, stop).ok()
}

/// Whether this is a usual compiler, perhaps with a version, and not the author's own script or another language's.
pub(super) fn is_c_compiler(program: &str) -> bool {
    let without_version = program.split('-').next().unwrap_or(program);
    C_COMPILERS.contains(&without_version) || CPP_COMPILERS.contains(&without_version)
}

pub(super) fn is_installed(program: &str, stop: &AtomicBool) -> bool {
    version(program, stop).is_some()
}

/// What a program says of its version, if this machine has it.
pub(super) fn version(program: &str, stop: &AtomicBool) -> Option<String> {
    let mut command = Command::new(program);
    // The folder that we were started in may pin a toolchain of its own.
    command.current_dir(std::env::temp_dir());
    command.arg(if ["go", "zig"].contains(&program) { "version" } else { "--version" });
    tool::run(command, "try a tool", TIMEOUT, stop).ok()
}
