//! `sql`: one query on the views.

use anyhow::Result;
use opposition_model::status::QueryResult;
use serde_json::Value;

use crate::globals::Globals;
use crate::output::emit;
use crate::render;
use crate::session::Session;

pub(crate) async fn query(globals: &Globals, query: String) -> Result<()> {
    let table = Session::ask(globals, async |session| session.query(&query).await).await?;
    emit(globals, &table, |QueryResult { columns, rows }| {
        let cell = |value: &Value| match value {
            Value::Null => String::new(),
            Value::String(text) => text.clone(),
            other => other.to_string(),
        };
        render::table(columns, &rows.iter().map(|row| row.iter().map(cell).collect()).collect::<Vec<_>>())
    })
}

/// The process in which the embedded database has a query run.
#[cfg(feature = "embedded")]
pub(crate) async fn query_snapshot(snapshot: &std::path::Path) -> Result<()> {
    let query = std::io::read_to_string(std::io::stdin())?;
    crate::output::print(&opposition_coordinator::answer_on_snapshot(snapshot, &query).await)
}
