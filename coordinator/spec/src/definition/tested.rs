//! What a run says of its engines and its book.

use std::path::Path;

use opposition_proto::player::Engine;
use opposition_proto::{Player, Uci, uci};

use super::Definition;
use crate::project::Fork;
use crate::status::{EngineInfo, Tested};

impl Definition {
    pub fn tested(&self) -> Tested {
        let provenance = &self.spec.provenance;
        let players = self.players.iter().zip(&provenance.subjects);
        let file_name = provenance.book.as_ref().and_then(|path| Path::new(path).file_name()?.to_str());
        Tested {
            engines: players.map(|(player, subject)| engine_info(player, subject.as_deref())).collect(),
            // The first release kept only a book's hash.
            book: self.book().map(|book| file_name.map_or_else(|| format!("{:.12}", book.file.sha256), one_line)),
            stage: provenance.stage.as_deref().map(one_line),
            fork: provenance.fork.clone().map(|fork| Fork { base_branch: one_line(&fork.base_branch), ..fork }),
        }
    }
}

fn engine_info(player: &Player, subject: Option<&str>) -> EngineInfo {
    let (commit, bench) = match &player.engine {
        Some(Engine::Uci(Uci { source: Some(uci::Source::Git(git)), .. })) => {
            (Some(one_line(&git.revision)), git.bench)
        }
        _ => (None, 0),
    };
    let options = player.settings.iter().map(|setting| (setting.name.clone(), one_line(&setting.value).into()));
    EngineInfo {
        name: player.name.clone(),
        commit,
        subject: subject.map(one_line),
        bench: Some(bench).filter(|&bench| bench > 0),
        options: options.collect(),
    }
}

/// A spec may come from any client, and this text goes to terminals and into `jsonb`, which refuses NUL.
fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}
