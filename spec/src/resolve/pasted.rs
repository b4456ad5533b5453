//! A spec that arrives as text from a page. It can make the coordinator neither read a file nor run a program.

use std::path::Path;

use toml::de::DeTable;

use super::engines::{BUILTIN_ONLY, NoEngines};
use super::{Resolved, resolve};
use crate::draft::toml_text::{as_table, check_key, keys_of, parse_toml};
use crate::error::Source;
use crate::{PlaySettings, SpecError, draft};

// These list what is allowed, so that a key added to specs later stays refused until it is known to be harmless.
const TOP_KEYS: &[&str] = &[
    "format",
    "name",
    "games",
    "hours",
    "for",
    "verify",
    "verify_at",
    "sprt",
    "model",
    "alpha",
    "beta",
    "optimiser",
    "optimizer",
    "optimiser_revision",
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
/// Besides those of [`PlaySettings`].
const PLAY_KEYS: &[&str] = &["nodes", "depth", "movetime", "tc", "resign", "draw", "syzygy_pieces"];
const ENGINE_KEYS: &[&str] = &["name", "eval", "tc", "options"];

const NEEDS_FILES: &[&str] =
    &["command", "git", "rev", "bench", "restart", "book", "params", "values", "net", "args", "dir", "make", "nps"];

pub fn resolve_pasted(text: &str) -> Result<Resolved, SpecError> {
    let source = Source::new(Path::new("spec"), text.trim_start_matches('\u{feff}').to_owned());
    // Reading a spec looks at its paths, so the keys are checked before that.
    check_keys(&source, parse_toml(&source)?.get_ref(), TOP_KEYS)?;
    resolve(&draft::parse(&source)?, &NoEngines)
}

fn check_keys(source: &Source, table: &DeTable<'_>, allowed: &[&str]) -> Result<(), SpecError> {
    for (written, value) in table {
        let key: &str = written.get_ref();
        if NEEDS_FILES.contains(&key) {
            return Err(source
                .place_of(written.span().start)
                .error(format!("`{key}` is not allowed here: {BUILTIN_ONLY}")));
        }
        check_key(source, written, allowed)?;
        let inner_keys = match key {
            "play" => [PLAY_KEYS, keys_of::<PlaySettings>()].concat(),
            "engine" | "opponent" => ENGINE_KEYS.to_vec(),
            _ => continue,
        };
        // An array would fill the same fields by position, without naming any.
        check_keys(source, &as_table(source, key, value)?, &inner_keys)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(text: &str) -> String {
        resolve_pasted(text).err().expect("the spec is refused").to_string()
    }

    #[test]
    fn the_template_is_accepted_however_it_was_saved() {
        let resolve = |text: &str| resolve_pasted(text).unwrap().run;
        let clean = resolve(draft::TEMPLATE);
        assert_eq!(clean.parameters().len(), 2);
        assert_eq!(resolve(&format!("\u{feff}{}", draft::TEMPLATE.replace('\n', " \r\n"))), clean);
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
