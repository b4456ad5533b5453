//! `report`: a run's page as one file to share.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use opposition_proto::RunRef;
use serde_json::json;

use crate::globals::Globals;
use crate::out_file::OutFile;
use crate::output::{emit, remark};
use crate::session::Session;

#[derive(Args)]
pub(crate) struct ReportArgs {
    run: u64,
    /// Where to write the page [default: run-RUN.html]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

pub(crate) async fn report(globals: &Globals, ReportArgs { run, out }: ReportArgs) -> Result<()> {
    let path = out.unwrap_or_else(|| format!("run-{run}.html").into());
    let file = OutFile::check(&path)?;
    let read = async |session: &mut Session| session.call(async |client| client.get_report(RunRef { run }).await).await;
    file.write(&Session::ask(globals, read).await?.html)?;
    remark(format!("wrote {}", path.display()));
    emit(globals, &json!({ "run": run, "out": path.to_string_lossy() }), |_| String::new())
}
