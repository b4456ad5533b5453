//! `backup` and `restore`, which also move runs between the embedded database and a server.

use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Result, bail};
use flate2::Compression;
use flate2::write::GzEncoder;
use opposition_coordinator::StoreError;
use serde_json::json;

use crate::failure::bad_input;
use crate::globals::Globals;
use crate::out_file::OutFile;
use crate::output::emit;
use crate::session::hold_database;

pub(crate) async fn backup(globals: &Globals, file: &Path) -> Result<()> {
    let out = OutFile::check(file)?;
    let (database, _lock) = hold_database(globals)?;
    let mut writer = out.open()?;
    let mut compressed = BufWriter::new(GzEncoder::new(writer.file(), Compression::fast()));
    let rows = opposition_coordinator::back_up(&database, &mut compressed).await?;
    compressed.flush()?;
    compressed.get_mut().try_finish()?;
    drop(compressed);
    writer.finish()?;
    emit(globals, &json!({ "rows": rows }), |_| format!("wrote {rows} rows to {}\n", file.display()))
}

pub(crate) async fn restore(globals: &Globals, file: &Path) -> Result<()> {
    let backup = opposition_core::text::open(file).map_err(bad_input)?;
    let (database, _lock) = hold_database(globals)?;
    match opposition_coordinator::restore(&database, backup).await {
        Ok(rows) => emit(globals, &json!({ "rows": rows }), |_| format!("restored {rows} rows\n")),
        Err(StoreError::Invalid(why)) => Err(bad_input(format!("{}:{why}", file.display()))),
        Err(error) => bail!(error),
    }
}
