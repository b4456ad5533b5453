//! A player as users describe it. On the command line that is `cmd=./stockfish,option.Hash=16,nodes=500`.

use std::collections::HashMap;
use std::path::PathBuf;
use std::str::FromStr;

use opposition_model::{Artefact, Engine, Limit, Setting};

use super::parameter_file::read_values;
use crate::error::{Place, SpecError, excerpt, suggestion};

const KEYS: [&str; 16] = [
    "name",
    "eval",
    "values",
    "net",
    "rev",
    "bench",
    "restart",
    "args",
    "dir",
    "make",
    "nps",
    "nodes",
    "depth",
    "movetime",
    "tc",
    "option.NAME",
];

/// What fastchess and cutechess set for each player, and how we say it.
const PEERS_KEYS: [(&str, &str); 5] = [
    ("timemargin", "give --time-margin MS, which holds for both players"),
    ("stderr", "`opposition logs RUN` shows an engine's standard error after a fault"),
    ("initstr", "set options with option.NAME=VALUE"),
    ("conf", "give the engine itself with cmd=PATH"),
    ("ponder", "engines never ponder here"),
];

#[derive(Clone, Debug, Default)]
pub struct EngineDraft {
    pub kind: EngineKind,
    pub name: Option<String>,
    /// The built-in engine's evaluator.
    pub evaluator: Option<String>,
    pub network: Option<PathBuf>,
    pub restart: bool,
    /// Takes the place of the run's limit.
    pub limit: Option<Limit>,
    /// A UCI engine's arguments.
    pub args: Vec<String>,
    /// A program's working folder, or the Makefile's folder in a repository.
    pub dir: Option<PathBuf>,
    /// Further targets and variables for `make`.
    pub make: Vec<String>,
    /// The speed of the engine's bench for which the clock is meant.
    pub nps: Option<u64>,
    pub(crate) settings: Vec<SettingDraft>,
    /// The options that were named in a written player, in lower case.
    pub(crate) written_options: Vec<String>,
    /// Of its commit, if that is known before it is built.
    pub(crate) subject: Option<String>,
    /// A network that comes with the commit, by its path from the top of the repository.
    pub(crate) committed_network: Option<String>,
    /// Its `network` takes the place of the commit's own, so the commit's message says nothing of its bench.
    pub(crate) replaces_network: bool,
    /// About the files that were read for it.
    pub(crate) warnings: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum EngineKind {
    #[default]
    Builtin,
    Policy,
    Command(PathBuf),
    Git {
        url: String,
        /// `None` for the repository's default branch.
        revision: Option<String>,
        bench: Option<u64>,
    },
    Stored(Box<StoredPlayer>),
}

/// A player of a stored run. The coordinator has its files, and it is neither built nor tried again.
#[derive(Clone, Debug, PartialEq)]
pub struct StoredPlayer {
    pub(crate) engine: Engine,
    pub(crate) options: Vec<Setting>,
    pub(crate) network: Option<Artefact>,
    pub(crate) network_path: Option<String>,
    pub(crate) committed_network_hash: Option<String>,
    pub(crate) nps: Option<u64>,
}

#[derive(Clone, Debug)]
pub(crate) struct SettingDraft {
    pub name: String,
    pub value: String,
    pub place: Place,
    /// A tuner's result has decimals even where the option takes whole numbers.
    pub may_be_rounded: bool,
}

impl SettingDraft {
    /// Refuses two values for one name, among settings of which none is meant to override another.
    pub(crate) fn refuse_contradictions<'a>(settings: impl IntoIterator<Item = &'a Self>) -> Result<(), SpecError> {
        let mut values = HashMap::new();
        for Self { name, value, place, .. } in settings {
            if let Some(earlier) = values.insert(name.to_lowercase(), value).filter(|&earlier| earlier != value) {
                return Err(given_twice(name, earlier, value).at(place));
            }
        }
        Ok(())
    }
}

impl EngineKind {
    pub(crate) fn is_uci(&self) -> bool {
        match self {
            Self::Builtin | Self::Policy => false,
            Self::Command(_) | Self::Git { .. } => true,
            Self::Stored(stored) => matches!(stored.engine, Engine::Uci(_)),
        }
    }

    pub(super) fn is_stored(&self) -> bool {
        matches!(self, Self::Stored(_))
    }
}

impl FromStr for EngineDraft {
    type Err = SpecError;

    fn from_str(text: &str) -> Result<Self, SpecError> {
        let mut player = Self::default();
        player.set_all(text)?;
        Ok(player)
    }
}

impl EngineDraft {
    /// Takes the engine and the settings of a written player, and keeps whatever that does not mention.
    pub fn set_all(&mut self, text: &str) -> Result<(), SpecError> {
        let mut words = split_words(text).into_iter();
        let (key, value) = words.next().unwrap_or_default();
        self.kind = match (key, value.as_deref()) {
            ("builtin", None) => EngineKind::Builtin,
            ("policy", None) => EngineKind::Policy,
            ("cmd", Some(path)) => EngineKind::Command(path.into()),
            ("git", Some(url)) => EngineKind::Git { url: url.to_owned(), revision: None, bench: None },
            _ => {
                return Err(SpecError::new(format!(
                    "`{}` is not a player; begin with builtin, policy, cmd=PATH or git=URL",
                    excerpt(text.split(',').next().unwrap_or_default().trim())
                )));
            }
        };
        let (mut given, mut limit, mut values) = (HashMap::new(), Limit::default(), Vec::new());
        let settings_before = self.settings.len();
        for (key, value) in words {
            let value = value.unwrap_or_default();
            let adds_up = matches!(key, "values" | "args" | "arg" | "make");
            let earlier = given.insert(key.to_lowercase(), value.clone());
            if let Some(earlier) = earlier.filter(|earlier| !adds_up && *earlier != value) {
                return Err(given_twice(key, &earlier, &value));
            }
            match (key, limit_of(key, &value)?) {
                (_, Some(further)) => limit = limit.and(further)?,
                ("values", _) => values.extend(read_values(value.as_ref(), &mut self.warnings)?),
                _ => self.set(key, &value)?,
            }
        }
        self.limit = Some(self.limit.unwrap_or_default().with(limit)).filter(Limit::is_given);
        SettingDraft::refuse_contradictions(&values)?;
        // An `option.NAME` overrides a file's value wherever it stands.
        self.settings.splice(settings_before..settings_before, values);
        Ok(())
    }

    /// Sets an option of a UCI engine, or a parameter of the built-in one.
    pub fn set_option(&mut self, name: &str, value: &str) {
        let (name, value) = (name.to_owned(), value.to_owned());
        self.settings.push(SettingDraft { name, value, place: Place::default(), may_be_rounded: false });
    }

    /// Like [`Self::set_option`], but an option for all players does not override it.
    pub(super) fn set_own_option(&mut self, name: &str, value: &str) {
        self.written_options.push(name.to_lowercase());
        self.set_option(name, value);
    }

    pub(super) fn has_written_option(&self, name: &str) -> bool {
        self.written_options.contains(&name.to_lowercase())
    }

    fn set(&mut self, key: &str, value: &str) -> Result<(), SpecError> {
        match (key, &mut self.kind) {
            ("name", _) => self.name = Some(value.to_owned()),
            ("eval", _) => self.evaluator = Some(value.to_owned()),
            ("net", _) => self.network = Some(value.into()),
            ("rev", EngineKind::Git { revision, .. }) => *revision = Some(value.to_owned()),
            ("bench", EngineKind::Git { bench, .. }) => *bench = Some(whole_number(key, value)?),
            ("rev" | "bench", _) => return Err(SpecError::new(format!("`{key}` belongs to a git=URL player"))),
            ("restart", _) => {
                self.restart = match value {
                    "" | "on" | "true" => true,
                    "off" | "false" | "auto" => false,
                    _ => return Err(invalid(key, value, "on or off")),
                };
            }
            ("args", _) => self.args.extend(shell_words(key, value)?),
            ("arg", _) => self.args.push(value.to_owned()),
            ("dir", _) => self.dir = Some(value.into()),
            ("make", _) => self.make.extend(shell_words(key, value)?),
            ("nps", _) => self.nps = Some(whole_number(key, value)?),
            ("proto", _) if value.eq_ignore_ascii_case("uci") => {}
            ("proto", _) => return Err(invalid(key, value, "uci, the only protocol that is spoken")),
            _ => {
                let name = key.strip_prefix("option.").ok_or_else(|| unknown_key(key))?;
                self.set_own_option(name, value);
            }
        }
        Ok(())
    }
}

/// `None` if the key is not that of a limit.
fn limit_of(key: &str, value: &str) -> Result<Option<Limit>, SpecError> {
    let mut limit = Limit::default();
    match key {
        "nodes" => limit.nodes = Some(whole_number(key, value)?),
        "depth" | "plies" => limit.depth = Some(whole_number(key, value)?),
        "movetime" => limit.move_time_ms = Some(whole_number(key, value)?),
        "st" => limit = format!("st={value}").parse()?,
        "tc" => limit = value.parse()?,
        _ => return Ok(None),
    }
    Ok(Some(limit))
}

fn given_twice(name: &str, one: &str, other: &str) -> SpecError {
    let [name, one, other] = [name, one, other].map(excerpt);
    SpecError::new(format!("`{name}` is given twice, as {one} and as {other}; remove one"))
}

/// Each `key` or `key=value` between commas. A value in double quotes may hold commas, and so may a long number.
fn split_words(text: &str) -> Vec<(&str, Option<String>)> {
    let mut words: Vec<(&str, Option<String>)> = Vec::new();
    let mut rest = text;
    while !rest.is_empty() {
        let (word, after_word) = rest.split_once(',').unwrap_or((rest, ""));
        match word.split_once('=') {
            Some((key, value)) => {
                let from_value = &rest[key.len() + 1..];
                let (value, after_value) = split_quoted(from_value).unwrap_or((value.trim(), after_word));
                words.push((key.trim(), Some(value.to_owned())));
                rest = after_value;
            }
            None => {
                let word = word.trim();
                match words.last_mut() {
                    Some(("bench" | "nps" | "nodes", Some(number))) if is_group_of_digits(word) => {
                        number.push_str(word)
                    }
                    _ if word.is_empty() => {}
                    _ => words.push((word, None)),
                }
                rest = after_word;
            }
        }
    }
    words
}

/// The text inside opening quotes, up to the first quote that ends a word, and what follows that word's comma.
fn split_quoted(text: &str) -> Option<(&str, &str)> {
    let inside = text.trim_start().strip_prefix('"')?;
    inside.match_indices('"').find_map(|(at, _)| match inside[at + 1..].trim_start() {
        "" => Some((&inside[..at], "")),
        after => Some((&inside[..at], after.strip_prefix(',')?)),
    })
}

fn is_group_of_digits(word: &str) -> bool {
    word.len() == 3 && word.bytes().all(|byte| byte.is_ascii_digit())
}

fn whole_number<T: FromStr>(key: &str, value: &str) -> Result<T, SpecError> {
    value.replace('_', "").parse().map_err(|_| invalid(key, value, "a whole number"))
}

/// Splits as a shell does, so that a word in single quotes may hold spaces.
pub(super) fn shell_words(key: &str, value: &str) -> Result<Vec<String>, SpecError> {
    shlex::split(value).ok_or_else(|| invalid(key, value, "words as for a shell, with every quote closed"))
}

fn invalid(key: &str, value: &str, expected: &str) -> SpecError {
    SpecError::new(format!("`{key}={}` is not valid; give {expected}", excerpt(value)))
}

fn unknown_key(key: &str) -> SpecError {
    let remedy = match PEERS_KEYS.iter().find(|(peers, _)| *peers == key) {
        Some((_, ours)) => format!("; {ours}"),
        None => suggestion(key, KEYS),
    };
    SpecError::new(format!("a player has no setting `{}`{remedy}", excerpt(key)))
}
