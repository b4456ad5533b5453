//! An engine with branches to merge. The worker's tests use it too.

use std::cell::Cell;
use std::fs;

use opposition_model::{Git, Patch};

use crate::support::Scratch;

/// Its file `terms` has eight terms, and its bench is their sum plus 1000. It does not build if that is over 9999.
/// Every commit also has a version of its own, in the same file.
pub(crate) struct Branches<'a> {
    scratch: &'a Scratch,
    pub base: Git,
    version: Cell<u32>,
}

impl<'a> Branches<'a> {
    pub(crate) fn new(scratch: &'a Scratch) -> Self {
        let terms: String = (1..=8).map(|term| format!("\nterm{term} 0\n")).collect();
        let terms = format!("#define UCI_VERSION \"0\"\n{terms}");
        let (builds, engine) = (scratch.text("builds"), scratch.text("engine"));
        let makefile = format!(
            "SUM = $(shell awk '/^term/ {{ sum += $$2 }} END {{ print sum + 1000 }}' terms)\n\
             all:\n\
             \ttest $(SUM) -le 9999\n\
             \thead -n 1 terms >> '{builds}'\n\
             \tsed s/@SUM@/$(SUM)/ '{engine}' > $(EXE) && chmod +x $(EXE)\n"
        );
        let bench = r#"echo >> "$SCRATCH/benches"; echo @SUM@ nodes 1000 nps"#;
        scratch.script("engine", &format!("[ \"$1\" = bench ] || exec \"$ENGINE\"\n{bench}"));
        let base = scratch.commit(0, &[("Makefile", &makefile), ("terms", &terms), ("data/net", "\0")], "Begin");
        Self { scratch, base, version: Cell::new(0) }
    }

    /// A commit on the base that gives these terms these values.
    pub(crate) fn set(&self, terms: &[(u32, u32)]) -> Patch {
        self.set_on(&self.base.commit, terms)
    }

    pub(crate) fn set_on(&self, parent: &str, terms: &[(u32, u32)]) -> Patch {
        self.branch(parent, || {
            for (term, value) in terms {
                self.replace_line(&format!("term{term} "), &value.to_string());
            }
        })
    }

    /// A commit with what `change` does to the files. It is on no branch.
    pub(crate) fn branch(&self, parent: &str, change: impl FnOnce()) -> Patch {
        self.scratch.git(&["checkout", "--quiet", "--detach", parent]);
        change();
        self.version.set(self.version.get() + 1);
        self.replace_line("#define UCI_VERSION ", &format!("\"{}\"", self.version.get()));
        self.scratch.git(&["add", "."]);
        self.scratch.git(&["commit", "--quiet", "--message", "Change the engine"]);
        Patch::between(parent, self.scratch.git(&["rev-parse", "HEAD"]))
    }

    fn replace_line(&self, start: &str, rest: &str) {
        let path = self.scratch.path("repository/terms");
        let replaced =
            |line: &str| if line.starts_with(start) { format!("{start}{rest}\n") } else { format!("{line}\n") };
        fs::write(&path, fs::read_to_string(&path).unwrap().lines().map(replaced).collect::<String>()).unwrap();
    }

    /// How often any of its builds has run its bench.
    pub(crate) fn benches(&self) -> usize {
        fs::read_to_string(self.scratch.path("benches")).unwrap_or_default().lines().count()
    }
}
