//! The options that describe a run, and override its spec.

mod basic;
mod sides;
mod tune;

use anyhow::Result;
pub(crate) use basic::{BasicOptions, split_option};
use clap::Args;
use opposition_model::Adjudication;
use opposition_model::stats::Model;
use opposition_spec::{Draft, PlaySettings, SprtChoice, SprtDraft};
pub(crate) use sides::SideOptions;
pub(crate) use tune::TuneOptions;

use crate::failure::bad_input;

/// What tunes and matches share.
#[derive(Args, Clone, Default, PartialEq)]
#[command(next_help_heading = "Run options")]
pub(crate) struct RunOptions {
    /// Tuning games, rounded up to the optimiser's step; or the most games of a match
    #[arg(long, value_name = "N")]
    pub games: Option<u64>,
    /// Stop a match or a verification as soon as one of two Elo hypotheses is accepted; none plays all its games
    #[arg(long, value_name = "ELO0,ELO1", allow_hyphen_values = true)]
    sprt: Option<SprtChoice>,
    #[command(flatten)]
    sprt_terms: SprtTerms,
    #[command(flatten)]
    pub basic: BasicOptions,
    /// Play every game to its end by the rules
    #[arg(long)]
    no_adjudication: bool,
    #[command(flatten)]
    play: PlaySettings,
    /// Do not build or try the engines on this machine first
    #[arg(long)]
    no_preflight: bool,
}

/// What goes with every `--sprt`.
#[derive(Args, Clone, Copy, Default, PartialEq)]
pub(crate) struct SprtTerms {
    /// The unit of the SPRT's bounds: normalised (the default) or logistic
    #[arg(long)]
    pub model: Option<Model>,
    /// The SPRT's chance of passing a change that is worth only ELO0 [default: 0.05]
    #[arg(long, value_name = "CHANCE")]
    pub alpha: Option<f64>,
    /// Its chance of failing a change that is worth ELO1 [default: 0.05]
    #[arg(long, value_name = "CHANCE")]
    pub beta: Option<f64>,
}

impl RunOptions {
    pub(crate) fn apply(self, draft: &mut Draft) -> Result<()> {
        let bounds = match self.sprt {
            Some(SprtChoice::Between(bounds)) => Some(bounds),
            Some(SprtChoice::FixedGames) => {
                draft.remove_sprt();
                None
            }
            None => None,
        };
        if let Some(games) = self.games {
            draft.set_games(games);
        }
        let SprtTerms { model, alpha, beta } = self.sprt_terms;
        draft.sprt = SprtDraft { bounds, model, alpha, beta }.or(draft.sprt);
        draft.play = self.play.or(&draft.play);
        draft.skip_preflight = self.no_preflight;
        if self.no_adjudication {
            draft.adjudication = Some(Adjudication::default());
        }
        self.basic.apply(draft)
    }
}

/// For `--resume`.
pub(crate) fn refuse_options_of_a_new_run(are_any_given: bool) -> Result<()> {
    if are_any_given {
        return Err(bad_input(
            "a resumed run keeps its spec; give `--resume RUN` with no run option but --games, or use `rerun`",
        ));
    }
    Ok(())
}
