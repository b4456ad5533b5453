//! `init`: writes a spec or a project file to start from.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use opposition_spec::{TEMPLATE, project};
use serde_json::json;

use crate::failure::bad_input;
use crate::globals::Globals;
use crate::output::{emit, warn};

const EXAMPLES: &str = "Examples:
  opposition init --project
  opposition init --project --from Engines/Mine.json
  opposition init tune.toml";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct InitArgs {
    /// The spec to write
    #[arg(default_value = "tune.toml", conflicts_with = "project")]
    file: PathBuf,
    /// Write opposition.toml instead, at the top of the engine's repository
    #[arg(long)]
    project: bool,
    /// Take the project from an engine file of OpenBench
    #[arg(long, value_name = "Engine.json", requires = "project")]
    from: Option<PathBuf>,
}

pub(crate) fn init(globals: &Globals, args: &InitArgs) -> Result<()> {
    if !args.project {
        create(&args.file, TEMPLATE, "name another file")?;
        return announce(globals, &args.file, &format!("run it with `opposition tune {}`", args.file.display()));
    }
    let (file, mut text) = project::template(&std::env::current_dir()?);
    if let Some(engine_file) = &args.from {
        let (converted, warnings) = project::from_openbench(engine_file, file.parent().unwrap_or(Path::new(".")))?;
        warn(&warnings);
        text = converted;
    }
    create(&file, &text, "edit the one that is there, or move it away")?;
    announce(globals, &file, "look it over, commit a change on a branch, and run `opposition test`")
}

fn create(file: &Path, text: &str, remedy: &str) -> Result<()> {
    std::fs::File::create_new(file)
        .and_then(|mut file| file.write_all(text.as_bytes()))
        .map_err(|error| bad_input(format!("cannot create {}: {error}; {remedy}", file.display())))
}

fn announce(globals: &Globals, file: &Path, next_step: &str) -> Result<()> {
    let name = file.display().to_string();
    emit(globals, &json!({ "file": name }), |_| format!("wrote {name}; {next_step}\n"))
}
