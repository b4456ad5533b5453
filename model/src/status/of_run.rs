//! The parts of a status that follow from the run itself and from its bare counts.

use std::path::Path;

use super::tested::NetworkInfo;
use super::{Caveat, Claim, EngineInfo, RungStatus, Tested};
use crate::stats::Pentanomial;
use crate::{Book, Fork, FreshMatch, Kind, MatchupId, Origin, PartInfo, Player, Run};

impl Run {
    /// `results` follow [`Self::fresh_matches`]; those that are missing have not begun. Self-play has one result too.
    pub fn claims(&self, results: &[Pentanomial]) -> Vec<Claim> {
        let results_of = |index: usize| results.get(index).copied().unwrap_or_default();
        if let Kind::SelfPlay(_) = self.kind {
            return vec![Claim::new(self.label(MatchupId::FIRST), results_of(0), None)];
        }
        if let Some(parts) = self.parts() {
            let claim = |part| Claim::new(self.label(MatchupId::FIRST), results_of(part), None);
            return (0..parts.changes.len()).map(claim).collect();
        }
        let matches = self.fresh_matches().into_iter().enumerate();
        matches.map(|(index, fresh)| self.claim(fresh, results_of(index))).collect()
    }

    fn claim(&self, FreshMatch { matchup, sprt, .. }: FreshMatch, results: Pentanomial) -> Claim {
        let against_defaults = self.defaults_in(matchup).is_some();
        let claim = Claim { against_defaults, ..Claim::new(self.label(matchup), results, sprt) };
        // An engine that is not deterministic may have played other games on the same openings.
        let most_pairs = self.most_distinct_pairs(matchup).filter(|_| self.is_deterministic_at(matchup));
        match most_pairs {
            Some(most_pairs) if results.pairs() > most_pairs => claim.voided_by(Caveat::RepeatedGames),
            _ => claim,
        }
    }

    /// `pairs` are the tuning pairs of each rung.
    pub fn rung_statuses(&self, pairs: &[u64]) -> Vec<RungStatus> {
        let rungs = || self.matchup_ids().zip(pairs.iter().copied());
        let whole_cost: f64 = rungs().map(|(rung, pairs)| self.cost(rung) * pairs as f64).sum();
        rungs()
            .map(|(rung, pairs)| RungStatus {
                limit: self.label(rung),
                games: 2 * pairs,
                cost_share: if whole_cost > 0.0 { self.cost(rung) * pairs as f64 / whole_cost } else { 0.0 },
            })
            .collect()
    }

    pub fn tested(&self) -> Tested {
        let origin = &self.origin;
        Tested {
            engines: [0, 1].map(|side| engine_info(&self.players[side], origin, side)).into(),
            book: self.book().map(|book| book_name(book, origin.book.as_deref())),
            stage: origin.stage.as_deref().map(one_line),
            fork: origin.fork.clone().map(|fork| Fork { base_branch: one_line(&fork.base_branch), ..fork }),
            is_round_robin: origin.is_round_robin,
            parts: origin.parts.iter().map(fit_to_show).collect(),
        }
    }
}

fn fit_to_show(part: &PartInfo) -> PartInfo {
    let [commits, subjects] =
        [&part.commits, &part.subjects].map(|texts| texts.iter().map(|text| one_line(text)).collect());
    PartInfo { name: one_line(&part.name), commits, subjects, is_idle: part.is_idle }
}

/// The name of its file or, where its path is not known, the start of its hash.
fn book_name(book: &Book, path: Option<&str>) -> String {
    path.and_then(file_name).unwrap_or_else(|| format!("{:.12}", book.file.sha256))
}

fn file_name(path: &str) -> Option<String> {
    Path::new(path).file_name()?.to_str().map(one_line)
}

fn network_info(player: &Player, origin: &Origin, side: usize) -> Option<NetworkInfo> {
    let (path, sha256) = match &player.network {
        Some(file) => (origin.networks[side].as_ref(), Some(&file.sha256)),
        None => (Some(player.git()?.committed_network.as_ref()?), origin.committed_network_hashes[side].as_ref()),
    };
    let name = path.and_then(|path| file_name(path)).unwrap_or_else(|| "unnamed".to_owned());
    Some(NetworkInfo { name, sha256: sha256.map(|hash| one_line(hash)) })
}

/// `side` is 0 for the first player.
fn engine_info(player: &Player, origin: &Origin, side: usize) -> EngineInfo {
    let git = player.git();
    let options = player.options.iter().map(|option| (option.name.clone(), one_line(&option.value).into()));
    EngineInfo {
        name: player.name.clone(),
        commit: git.map(|git| one_line(&git.commit)),
        subject: origin.subjects[side].as_deref().map(one_line),
        bench: git.and_then(|git| git.bench),
        options: options.collect(),
        network: network_info(player, origin, side),
    }
}

/// A run may come from any client, and this text goes to terminals and into `jsonb`, which refuses NUL.
fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}
