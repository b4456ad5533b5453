//! Runs the queries of docs/sql.md and of the Grafana dashboard on real tunes, and holds the manual to the views.

use std::path::Path;

use serde_json::Value;

use crate::support::Place;
use crate::support::postgres::Postgres;

const COLUMNS: &str = "select relname || '.' || attname from pg_class join pg_attribute on attrelid = pg_class.oid
                       where relkind = 'v' and relnamespace = 'public'::regnamespace and attnum > 0";

/// The shortest tune that has progress matches, with games that are cut short.
const SPEC: &str = "games = 5150
verify = 100
[play]
depth = 1
resign = { moves = 1, score = 150 }
draw = { from_move = 1, moves = 8, score = 150 }
[parameters]
knight = { start = 100, min = 100, max = 900 }
bishop = { start = 100, min = 100, max = 900 }";

fn read(name: &str) -> String {
    std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(name)).unwrap()
}

fn manual_blocks(language: &str) -> Vec<String> {
    let block = |rest: &str| rest.split_once("```").unwrap().0.to_owned();
    read("docs/sql.md").split(&format!("```{language}\n")).skip(1).map(block).collect()
}

/// As `view.column`, from the table under each view's heading.
fn documented_columns() -> Vec<String> {
    let mut columns = Vec::new();
    for section in read("docs/sql.md").split("\n### `").skip(1) {
        let (view, text) = section.split_once('`').unwrap();
        let rows = text.lines().filter_map(|line| line.strip_prefix("| `")?.split_once('`'));
        columns.extend(rows.map(|(column, _)| format!("{view}.{column}")));
    }
    columns.sort();
    columns
}

fn dashboard_queries() -> Vec<String> {
    let dashboard: Value = serde_json::from_str(&read("deploy/grafana/dashboard.json")).unwrap();
    let items = |list: &Value| list.as_array().unwrap().clone();
    let variables = items(&dashboard["templating"]["list"]).into_iter().filter(|variable| variable["type"] == "query");
    let targets = items(&dashboard["panels"]).into_iter().flat_map(|panel| items(&panel["targets"]));
    (variables.map(|variable| variable["query"].clone()).chain(targets.map(|target| target["rawSql"].clone())))
        .map(|query| query.as_str().unwrap().replace("$run", "1").replace("${parameter:sqlstring}", "'knight'"))
        .collect()
}

fn all_queries() -> Vec<String> {
    let (manual, dashboard) = (manual_blocks("sql"), dashboard_queries());
    assert!(manual.len() >= 12 && !dashboard.is_empty());
    [manual, dashboard].concat()
}

fn tune(place: &Place, options: &str) {
    place.write("tune.toml", SPEC);
    place.text(&format!("tune tune.toml --threads 1 {options}"));
}

#[test]
fn every_query_runs_on_the_embedded_database_and_every_column_is_documented() {
    let place = Place::new();
    tune(&place, "--games 100");

    // Each call copies the embedded database, so one call asks everything.
    let cells: Vec<_> = all_queries().iter().map(|query| format!("(select json_agg(q) from ({query}) q)")).collect();
    let mut row = place.sql(&format!("select array({COLUMNS}), {}", cells.join(", ")))[0].take();
    assert_eq!(row[1][0]["state"], "finished");
    let mut columns: Vec<String> = serde_json::from_value(row[0].take()).unwrap();
    columns.sort();
    assert_eq!(documented_columns(), columns);
}

#[test]
#[ignore = "needs PostgreSQL's server programs"]
fn the_documented_login_gets_rows_from_every_query_and_changes_nothing() {
    let server = Postgres::start();
    let place = Place::new().with("OPPOSITION_DATABASE_URL", &server.url());
    tune(&place, "");
    tune(&place, "--games 50 --verify 0");
    server.psql(&manual_blocks("psql").concat());
    let as_login = |statement: &str| format!("set session authorization grafana; {statement}");

    for query in all_queries() {
        // From version 15, `psql` prints the answer to each statement.
        assert!(server.psql(&as_login(&query)).lines().any(|line| line != "SET"), "no rows came of: {query}");
    }
    let unreadable = "select count(*) from pg_class where relkind = 'v' and relnamespace = 'public'::regnamespace
                      and not has_table_privilege('grafana', oid, 'select')";
    assert_eq!(server.number(unreadable), 0);
    for statement in ["select from private.tokens", "delete from progress_matches", "drop view game_pairs"] {
        let attempt = format!("execute '{statement}'; raise 'it was allowed'");
        server.psql(&as_login(&format!("do $$ begin {attempt}; exception when insufficient_privilege then end $$")));
    }
    // A member of a role may drop whatever that role owns.
    server.psql(&as_login("drop owned by opposition_reader"));
    assert_eq!(place.sql("select count(*) from run_progress")[0][0], 2);
}
