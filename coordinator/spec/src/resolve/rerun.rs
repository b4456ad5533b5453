//! A stored run again, on other openings. Its engines are with the coordinator, so nothing is built or tried here.

use opposition_proto::player::Engine;
use opposition_proto::{Adjudication, Player, Setting};

use super::Resolved;
use super::book::BookText;
use super::engines::usual_reference_nps;
use super::options::Options;
use crate::definition::Definition;
use crate::draft::{SettingDraft, with_error_rates};
use crate::error::ensure;
use crate::{Draft, Spec, SpecError, SprtBounds};

impl Draft {
    /// The run `earlier` with a new seed, and with the options of play that this draft has in place of its own.
    #[doc(hidden)]
    pub fn rerun(&self, run: u64, earlier: &Definition) -> Result<Resolved, SpecError> {
        self.check_sizes()?;
        let mut spec = earlier.spec().clone();
        let mut warnings = Vec::new();
        spec.provenance.rerun_of = Some(run);
        spec.provenance.stage = None;
        spec.provenance.given_seed = None;
        match self.seed {
            Some(seed) => (spec.seed, spec.provenance.is_unseeded) = (seed, false),
            None => spec.draw_seed(),
        }
        spec.name = self.name.clone().unwrap_or(spec.name);
        spec.priority = self.priority.unwrap_or(spec.priority);
        spec.games = earlier.round_games(self.games.unwrap_or(spec.games));
        self.amend_sprt(&mut spec)?;
        self.amend_play(&mut spec, earlier)?;
        for setting in &self.engine.settings {
            let name = &setting.name;
            ensure(
                !spec.parameters().iter().any(|parameter| parameter.name.eq_ignore_ascii_case(name)),
                format!("run {run} tunes {name}, so --option cannot fix it; start a new tune without that parameter"),
            )?;
        }
        for player in spec.rules.first.iter_mut().chain(&mut spec.rules.second) {
            set_options(player, &self.engine.settings)?;
        }

        let book = self.book.as_deref().map(|path| BookText::read(path, None, &mut warnings)).transpose()?;
        if let Some(book) = &book {
            spec.book = Some(book.share_out(&spec));
            spec.rules.chess960 = book.is_chess960;
            spec.provenance.book = self.book.as_deref().map(super::full_path);
            spec.provenance.book_part = None;
        }
        let definition = Definition::new(spec)?.cut_to_book(&mut warnings)?;
        let files = book.map(|book| book.text.into_bytes()).into_iter().collect();
        Ok(Resolved { spec: definition.spec().clone(), files, warnings, core_seconds: None })
    }

    fn amend_sprt(&self, spec: &mut Spec) -> Result<(), SpecError> {
        let own = spec.sprt;
        let Some(bounds) = self.sprt.or(own.map(|sprt| SprtBounds(sprt.elo0(), sprt.elo1()))) else {
            let has_terms = self.model.is_some() || self.alpha.is_some() || self.beta.is_some();
            return ensure(
                !has_terms,
                "--model, --alpha and --beta belong to an SPRT, and the run has none; add --sprt",
            );
        };
        let (alpha, beta) = own.map(|sprt| sprt.error_rates()).unzip();
        let sprt = bounds.test(self.model.or(own.map(|sprt| sprt.model())))?;
        spec.sprt = Some(with_error_rates(sprt, self.alpha.or(alpha), self.beta.or(beta))?);
        Ok(())
    }

    fn amend_play(&self, spec: &mut Spec, earlier: &Definition) -> Result<(), SpecError> {
        if let Some(limit) = self.limit.resolve()? {
            ensure(earlier.limits.len() == 1, "this tune plays at several limits, which go together; start a new one")?;
            for player in spec.rules.first.iter_mut().chain(&mut spec.rules.second) {
                player.limit = Some(limit);
            }
            if limit.is_timed() {
                spec.deterministic = false;
                spec.additions.terms.arbiter = opposition_play::LATEST_ARBITER;
            }
            if spec.has_clocks_without_nps() && spec.rules.reference_nps == 0 {
                spec.rules.reference_nps = usual_reference_nps();
            }
        }
        if let Some(given) = self.adjudication {
            // Tablebases alone leave the run's other rules as they are.
            let is_off = given.resign.is_none() && given.draw.is_none();
            let rules = spec.rules.adjudication.filter(|_| !is_off).unwrap_or_default();
            spec.rules.adjudication = Some(Adjudication { syzygy_pieces: given.syzygy_pieces, ..rules });
        }
        spec.rules.time_margin_ms = self.play.time_margin_ms.unwrap_or(spec.rules.time_margin_ms);
        if let Some(features) = &self.play.cpu_features {
            features.iter().try_for_each(|name| super::terms::check_cpu_feature(name))?;
            spec.additions.terms.cpu_features.clone_from(features);
        }
        Ok(())
    }
}

/// A UCI engine's options are checked by the first worker that starts it.
fn set_options(player: &mut Player, drafts: &[SettingDraft]) -> Result<(), SpecError> {
    let is_built_in = matches!(player.engine, Some(Engine::Builtin(_)));
    let options = if is_built_in { Options::of_builtin_engine() } else { Options::new(&player.name, None) };
    for setting in options.settings(drafts)? {
        player.settings.retain(|own: &Setting| !own.name.eq_ignore_ascii_case(&setting.name));
        player.settings.push(setting);
    }
    Ok(())
}
