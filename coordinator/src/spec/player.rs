//! Reads a player from the command line, such as `cmd=./stockfish,option.Hash=16,nodes=500`.

use std::str::FromStr;

use super::draft::{EngineDraft, EngineKind, SettingDraft};
use super::error::{Place, SpecError, excerpt, suggestion};
use super::parameter_file::read_values;

const KEYS: [&str; 12] =
    ["name", "eval", "values", "net", "rev", "bench", "restart", "nodes", "depth", "movetime", "tc", "option.NAME"];

impl FromStr for EngineDraft {
    type Err = SpecError;

    fn from_str(text: &str) -> Result<Self, SpecError> {
        let mut parts = text.split(',').map(str::trim).filter(|part| !part.is_empty());
        let first = parts.next().unwrap_or_default();
        let kind = match first.split_once('=') {
            None if first == "builtin" => EngineKind::Builtin,
            None if first == "policy" => EngineKind::Policy,
            Some(("cmd", path)) => EngineKind::Command(path.into()),
            Some(("git", url)) => EngineKind::Git { url: url.to_owned(), revision: String::new(), bench: 0 },
            _ => {
                return Err(SpecError::new(format!(
                    "`{}` is not a player; begin with builtin, policy, cmd=PATH or git=URL",
                    excerpt(first)
                )));
            }
        };
        let mut player = Self { kind, ..Self::default() };
        for part in parts {
            let (key, value) = part.split_once('=').unwrap_or((part, ""));
            player.set(key.trim(), value.trim())?;
        }
        Ok(player)
    }
}

impl EngineDraft {
    /// Sets an option of a UCI engine, or a parameter of the built-in one.
    pub fn set_option(&mut self, name: &str, value: &str) {
        self.settings.push(SettingDraft { name: name.to_owned(), value: value.to_owned(), place: Place::default() });
    }

    fn set(&mut self, key: &str, value: &str) -> Result<(), SpecError> {
        match (key, &mut self.kind) {
            ("name", _) => self.name = Some(value.to_owned()),
            ("eval", _) => self.evaluator = Some(value.to_owned()),
            ("values", _) => self.settings.extend(read_values(value.as_ref())?),
            ("net", _) => self.network = Some(value.into()),
            ("rev", EngineKind::Git { revision, .. }) => value.clone_into(revision),
            ("bench", EngineKind::Git { bench, .. }) => *bench = parse(key, value, "a whole number")?,
            ("rev" | "bench", _) => return Err(SpecError::new(format!("`{key}` belongs to a git=URL player"))),
            ("restart", _) => {
                self.restart = matches!(value, "" | "on") || value != "off" && parse(key, value, "on or off")?
            }
            ("nodes", _) => self.limit.nodes = Some(parse(key, value, "a whole number")?),
            ("depth", _) => self.limit.depth = Some(parse(key, value, "a whole number")?),
            ("movetime", _) => self.limit.move_time_ms = Some(parse(key, value, "whole milliseconds")?),
            ("tc", _) => self.limit.clock = Some(parse(key, value, "a time control such as 8+0.08")?),
            _ => {
                let unknown = || format!("a player has no setting `{}`{}", excerpt(key), suggestion(key, KEYS));
                self.set_option(key.strip_prefix("option.").ok_or_else(|| SpecError::new(unknown()))?, value);
            }
        }
        Ok(())
    }
}

fn parse<T: FromStr>(key: &str, value: &str, expected: &str) -> Result<T, SpecError> {
    value.parse().map_err(|_| SpecError::new(format!("`{key}={}` is not valid; give {expected}", excerpt(value))))
}
