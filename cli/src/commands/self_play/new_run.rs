//! The options of a new self-play run, which a resumed one has already.

use anyhow::Result;
use clap::Args;
use opposition_model::DataFormat;
use opposition_spec::project::Project;
use opposition_spec::{Draft, EngineDraft, SelfPlayDraft, USUAL_ADJUDICATION};

use crate::globals::Globals;
use crate::output::{remark, warn};
use crate::resolve::{audience, current_project};
use crate::run_options::BasicOptions;

#[derive(Args, Clone, Default, PartialEq)]
pub(super) struct NewRun {
    /// Who plays and scores, written as for `match`; or `project`, for the commit that is checked out [default: project
    /// beside a project file, else builtin]
    #[arg(long, value_name = "PLAYER")]
    player: Option<String>,
    /// End games that are won or drawn early, as a match does
    #[arg(long)]
    adjudicate: bool,
    /// Have the engine make the openings by its `genfens` command, with these further words
    #[arg(long, value_name = "ARGS", num_args = 0..=1, default_missing_value = "")]
    genfens: Option<String>,
    #[command(flatten)]
    basic: BasicOptions,
}

impl NewRun {
    pub(super) fn into_draft(self, globals: &Globals, format: Option<DataFormat>) -> Result<Draft> {
        let (player, suitable_format) = self.player(globals)?;
        if self.genfens.is_some() {
            remark("the engine makes its openings first, on this machine");
        }
        let self_play = SelfPlayDraft { data_format: format.or(suitable_format), genfens: self.genfens };
        let mut draft = Draft::self_play(player, self_play);
        if self.adjudicate {
            draft.adjudication = Some(USUAL_ADJUDICATION);
        }
        self.basic.apply(&mut draft)?;
        Ok(draft)
    }

    /// Also returns the format that suits it, if none is asked for.
    fn player(&self, globals: &Globals) -> Result<(EngineDraft, Option<DataFormat>)> {
        let (project, format) = match self.player.as_deref() {
            Some("project") => (current_project()?, None),
            Some(player) => return Ok((player.parse()?, None)),
            None => match Project::find(&std::env::current_dir()?)? {
                Some(project) => (project, Some(DataFormat::Viriformat)),
                None => return Ok((EngineDraft::default(), None)),
            },
        };
        remark(format!("playing the engine of {}", project.path().display()));
        let (player, warnings) = project.player(audience(globals)?)?;
        warn(&warnings);
        Ok((player, format))
    }
}
