//! `report`: a run's page as one file to share.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use serde_json::json;

use crate::globals::Globals;
use crate::out_file::OutFile;
use crate::output::{emit, remark};
use crate::session::{Purpose, Session};

#[derive(Args)]
pub struct ReportArgs {
    run: u64,
    /// Where to write the page [default: run-RUN.html]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

pub async fn report(globals: &Globals, ReportArgs { run, out }: ReportArgs) -> Result<()> {
    let path = out.unwrap_or_else(|| format!("run-{run}.html").into());
    let file = OutFile::check(&path)?;
    file.write(&Session::with(globals, Purpose::Ask, async |session| session.report_page(run).await).await?)?;
    remark(format!("wrote {}", path.display()));
    emit(globals, &json!({ "run": run, "out": path.to_string_lossy() }), |_| String::new())
}
