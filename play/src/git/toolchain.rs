//! What a build takes from this machine besides its source: compilers, and variables of the environment.
//!
//! All of it is in the cache's key, or a candidate could meet a base that was built in another way.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::{env, fs};

use opposition_model::Refusal;

use super::compile::HIDDEN_VARIABLES;
use super::compiler;
use super::repository::Repository;

/// The files in which a build may name a variable or a compiler.
const BUILD_FILES: [&str; 9] =
    ["*[Mm]akefile*", "*.mk", "*.make", "*.cmake", "*CMakeLists.txt", "*.sh", "*build.rs", "*build.zig", "*Cargo.toml"];

/// Make, compilers and linkers read these unasked. So they do all that end in `FLAGS`.
const TOOLS_VARIABLES: [&str; 15] = [
    "AR",
    "AS",
    "CC",
    "CCC_OVERRIDE_OPTIONS",
    "COMPILER_PATH",
    "CPATH",
    "CPLUS_INCLUDE_PATH",
    "CPP",
    "CXX",
    "C_INCLUDE_PATH",
    "GCC_EXEC_PREFIX",
    "LDLIBS",
    "LIBRARY_PATH",
    "MAKEFILES",
    "SDKROOT",
];
const TOOLS_PREFIXES: [&str; 5] = ["CARGO_BUILD_", "CARGO_PROFILE_", "CARGO_TARGET_", "RUSTC", "RUSTUP_TOOLCHAIN"];
/// The build's own shell sets these anew.
const SHELLS_VARIABLES: [&str; 4] = ["PWD", "OLDPWD", "SHLVL", "_"];

/// Make's own defaults, which a Makefile need not name, and which stand in for a compiler that is missing.
const USUAL_COMPILERS: [&str; 3] = ["cc", "gcc", "g++"];
const OTHER_COMPILERS: [&str; 10] = ["dmd", "dotnet", "gdc", "go", "icpx", "icx", "ldc2", "nim", "rustc", "zig"];

/// The words of a commit's build files. Any of them may be a variable that the build reads, or a compiler.
pub(super) struct Mentions(BTreeSet<String>);

impl Mentions {
    /// `make` are the author's further words.
    pub(crate) fn find(repository: &Repository, make: &[String]) -> Result<Self, Refusal> {
        let files = repository.paths(&[&["ls-files", "--recurse-submodules", "--"], &BUILD_FILES[..]].concat())?;
        let mut text = make.join(" ");
        for file in &files {
            let bytes = fs::read(repository.folder().join(file)).unwrap_or_default();
            text.extend(["\n", &String::from_utf8_lossy(&bytes)]);
            if file.ends_with("Cargo.toml") {
                text.push_str("\nrustc");
            }
        }
        Ok(Self::from_text(&text))
    }

    pub(crate) fn from_text(text: &str) -> Self {
        let variables = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let programs = text.split(|c: char| !c.is_ascii_alphanumeric() && !"_+-./".contains(c));
        let words = variables.chain(programs.filter(|word| is_compiler(word)));
        Self(words.filter(|word| !word.is_empty()).map(str::to_owned).collect())
    }

    /// One word a line, as [`Self::from_text`] reads it.
    pub(crate) fn to_text(&self) -> String {
        self.0.iter().flat_map(|word| [word, "\n"]).collect()
    }

    /// Differs whenever this machine would now build the commit in another way.
    pub(crate) fn toolchain(&self, stop: &AtomicBool) -> String {
        let is_read = |name: &str| {
            let is_ours = SHELLS_VARIABLES.contains(&name) || HIDDEN_VARIABLES.contains(&name);
            !is_ours && (self.0.contains(name) || is_read_by_tools(name))
        };
        let all = env::vars_os().map(|(name, value)| [name, value].map(|text| text.to_string_lossy().into_owned()));
        let variables: BTreeSet<[String; 2]> = all.filter(|[name, _]| is_read(name)).collect();

        let named = self.0.iter().map(String::as_str).chain(variables.iter().flat_map(|[_, value]| value.split(' ')));
        let compilers: BTreeSet<&str> = named.filter(|word| is_compiler(word)).chain(USUAL_COMPILERS).collect();
        let versions: Vec<_> = compilers.iter().map(|program| compiler::version(program, stop)).collect();
        let cargo_settings = compilers.contains("rustc").then(cargo_settings);
        format!("{variables:?} {versions:?} {cargo_settings:?}")
    }
}

fn is_read_by_tools(name: &str) -> bool {
    let has_prefix = TOOLS_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
    has_prefix || name.ends_with("FLAGS") || TOOLS_VARIABLES.contains(&name)
}

/// A compiler's name or whole path, perhaps with a target before it or a version after it.
fn is_compiler(word: &str) -> bool {
    let path = Path::new(word);
    let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    let is_known = |part: &str| compiler::is_c_compiler(part) || OTHER_COMPILERS.contains(&part);
    (path.is_absolute() || name == word) && !name.starts_with('-') && name.split('-').any(is_known)
}

/// The user's own settings of cargo, which often hold `rustflags`.
fn cargo_settings() -> Option<String> {
    let home = env::var_os("CARGO_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cargo")))?;
    fs::read_to_string(home.join("config.toml")).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn variables_and_compilers_are_found_and_kept() {
        let found =
            Mentions::from_text("CXX ?= clang++-17\nall:\n\t/opt/bin/gcc $(ARCH) -o src/cc a.cc -static-libgcc");
        let compilers: Vec<_> = found.0.iter().filter(|word| word.contains(['+', '/', '-'])).collect();
        assert_eq!(compilers, ["/opt/bin/gcc", "clang++-17"]);
        assert!(found.0.contains("ARCH"));
        assert_eq!(Mentions::from_text(&found.to_text()).0, found.0);
    }
}
