//! A spec that arrives as text from a page. It can make the coordinator neither read a file nor run a program.

use std::path::{Path, PathBuf};

use opposition_optimiser::Parameter;
use opposition_proto::{Core, Git, Player};
use toml::de::{DeTable, DeValue};

use super::error::{Source, excerpt, suggestion};
use super::{DeclaredOption, EngineChecker, Findings, Resolved, SpecError, file};

// These list what is allowed, so that a key added to specs later stays refused until it is known to be harmless.
const TOP_KEYS: &[&str] = &[
    "format",
    "name",
    "games",
    "verify",
    "sprt",
    "model",
    "optimiser",
    "optimizer",
    "opposition",
    "history",
    "seed",
    "priority",
    "window",
    "from",
    "progress_matches",
    "preset",
    "play",
    "engine",
    "opponent",
    "parameters",
];
const PLAY_KEYS: &[&str] = &[
    "nodes",
    "depth",
    "movetime",
    "tc",
    "resign",
    "draw",
    "syzygy_pieces",
    "time_margin_ms",
    "reference_nps",
    "keep_all_games",
];
const ENGINE_KEYS: &[&str] = &["name", "eval", "options"];

const NEEDS_FILES: &[&str] = &["command", "git", "rev", "bench", "restart", "book", "params", "values", "net"];
const BUILTIN_ONLY: &str = "a page submits runs of the built-in engine only, without files; use `opposition submit`";

pub(crate) fn resolve_pasted(text: &str, core: &Core) -> Result<Resolved, SpecError> {
    let source = Source::new(Path::new("spec"), text.trim_start_matches('\u{feff}').to_owned());
    // Reading a spec looks at its paths, so the keys are checked before that.
    let top = DeTable::parse(&source.text)
        .map_err(|error| source.place_of(error.span().map_or(0, |span| span.start)).error(error.message()))?;
    check_keys(&source, top.get_ref(), TOP_KEYS)?;
    file::parse(&source)?.resolve(&NoEngines(core))
}

fn check_keys(source: &Source, table: &DeTable<'_>, allowed: &[&str]) -> Result<(), SpecError> {
    for (key, value) in table {
        let place = source.place_of(key.span().start);
        let key: &str = key.get_ref();
        if NEEDS_FILES.contains(&key) {
            return Err(place.error(format!("`{key}` is not allowed here: {BUILTIN_ONLY}")));
        }
        if !allowed.contains(&key) {
            let nearest = suggestion(key, allowed.iter().copied());
            return Err(place.error(format!("unknown key `{}`{nearest}", excerpt(key))));
        }
        let inner_keys = match key {
            "play" => PLAY_KEYS,
            "engine" | "opponent" => ENGINE_KEYS,
            _ => continue,
        };
        // An array would fill the same fields by position, without naming any.
        let DeValue::Table(inner) = value.get_ref() else {
            return Err(place.error(format!("`{key}` is a table; write [{key}] above its keys")));
        };
        check_keys(source, inner, inner_keys)?;
    }
    Ok(())
}

struct NoEngines<'a>(&'a Core);

impl EngineChecker for NoEngines<'_> {
    fn core(&self) -> Core {
        self.0.clone()
    }

    /// The submitter's machine is unknown, so clocks are not scaled unless the spec gives a speed.
    fn nps(&self) -> u64 {
        0
    }

    fn pin(&self, _: &str, _: &str) -> Result<String, String> {
        Err(BUILTIN_ONLY.to_owned())
    }

    fn build(&self, _: &Git, _: Option<&Path>) -> Result<(PathBuf, u64), String> {
        Err(BUILTIN_ONLY.to_owned())
    }

    fn identify(&self, _: &Path) -> Result<(String, Vec<DeclaredOption>), String> {
        Err(BUILTIN_ONLY.to_owned())
    }

    fn preflight(&self, _: &Path, _: Option<&Path>, _: &Player, _: &[Parameter], _: bool) -> Result<Findings, String> {
        Err(BUILTIN_ONLY.to_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(text: &str) -> String {
        resolve_pasted(text, &Core::default()).err().expect("the spec is refused").to_string()
    }

    #[test]
    fn the_template_is_accepted_however_it_was_saved() {
        let resolve = |text: &str| resolve_pasted(text, &Core::default()).unwrap().spec;
        let clean = resolve(file::TEMPLATE);
        assert_eq!(clean.parameters().len(), 2);
        assert_eq!(resolve(&format!("\u{feff}{}", file::TEMPLATE.replace('\n', " \r\n"))), clean);
    }

    #[test]
    fn a_path_is_refused_alike_whether_or_not_it_exists() {
        let folder = tempfile::tempdir().unwrap();
        let (present, absent) = (folder.path().join("present"), folder.path().join("absent"));
        std::fs::write(&present, "knight, 300\n").unwrap();
        for form in [
            "params = PATH",
            "[play]\nbook = PATH",
            "play.book = PATH",
            "[engine]\ncommand = PATH",
            "[engine]\n\"\\u0063ommand\" = PATH",
            "engine = { git = PATH }",
            "[engine]\nvalues = PATH",
            "[opponent]\nnet = PATH",
            "[opponent]\ncommand = PATH",
        ] {
            let [present, absent] =
                [&present, &absent].map(|path| refusal(&form.replace("PATH", &format!("{path:?}"))));
            assert!(present.contains(BUILTIN_ONLY), "{form}: {present}");
            assert_eq!(present, absent);
        }
    }

    #[test]
    fn an_engine_cannot_be_given_by_position() {
        assert_eq!(refusal("engine = ['x', 'y']"), "spec:1: `engine` is a table; write [engine] above its keys");
        assert!(refusal("[[opponent]]\ncommand = 'y'").contains("is a table"));
    }

    #[test]
    fn mistakes_name_their_line() {
        assert_eq!(refusal("\n[play]\nnode = 5"), "spec:3: unknown key `node`; did you mean `nodes`?");
        assert!(refusal("games = 10\nname = ").starts_with("spec:2: "));
    }
}
