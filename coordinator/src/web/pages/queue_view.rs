//! The first page: one entry for each test, and for each run that is no stage of a test.

use std::collections::HashMap;

use opposition_model::status::{Status, Test};
use opposition_proto::FindRunsRequest;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::situation::{Situation, present_stage};
use crate::scheduler::RunId;
use crate::store::{Store, StoreError};

const MOST_ENTRIES: usize = 1000;
/// The scheduler may share the one connection, so it gets a turn after this many.
const READ_AT_ONCE: usize = 128;

#[derive(Deserialize)]
pub(super) struct Filter {
    user: Option<String>,
    search: Option<String>,
    situation: Option<Situation>,
    limit: Option<usize>,
}

#[derive(Serialize)]
pub(super) struct QueueView {
    /// Those that have not ended come first, and then the newest.
    entries: Vec<Entry>,
    has_more: bool,
    /// Each tune's latest match against its start, by its run.
    gains: Value,
}

#[derive(Serialize)]
struct Entry {
    situation: Situation,
    /// The run that its figures are from.
    present: u64,
    /// A test's stages so far, or the one run.
    runs: Vec<Value>,
}

impl QueueView {
    pub(super) async fn read(store: &Store, filter: Filter) -> Result<Self, StoreError> {
        let Filter { user, search, situation, limit } = filter;
        let limit = limit.unwrap_or(MOST_ENTRIES).min(MOST_ENTRIES);
        let mut found = store.find_entries(&FindRunsRequest { user, search, ..Default::default() }).await?;
        if let Some(wanted) = situation {
            // Nearly all entries are tests that have passed or failed, and need not be read to tell which.
            found.retain(|entry| !entry.has_ended || wanted.may_be_the_end_of(entry.test_verdict.map(|json| json.0)));
        }

        let mut entries = Vec::new();
        for some in found.chunks(READ_AT_ONCE) {
            let numbers: Vec<RunId> = some.iter().map(|entry| entry.number).collect();
            let mut runs: HashMap<u64, Vec<Status>> = store.runs_of_entries(&numbers).await?;
            let read = numbers.iter().filter_map(|number| Some((*number, Entry::of(&runs.remove(&number.0)?))));
            entries.extend(read.filter(|(_, entry)| situation.is_none_or(|wanted| entry.situation == wanted)));
            if entries.len() > limit {
                break;
            }
        }
        let has_more = entries.len() > limit;
        entries.truncate(limit);
        let oldest = entries.iter().map(|(number, _)| *number).min();
        let gains = match oldest {
            Some(oldest) => store.latest_progress_matches(oldest).await?,
            None => Default::default(),
        };
        let mut entries: Vec<Entry> = entries.into_iter().map(|(_, entry)| entry).collect();
        entries.sort_by_key(|entry| entry.situation.min(Situation::Passed));
        Ok(Self { entries, has_more, gains: serde_json::json!(gains) })
    }
}

impl Entry {
    /// There is at least one run.
    fn of(runs: &[Status]) -> Self {
        let (situation, present) = match Test::of(runs) {
            Some(test) => (Situation::of_test(&test), present_stage(&test).run),
            None => (Situation::of_run(&runs[0]), runs[0].run),
        };
        Self { situation, present, runs: runs.iter().map(Status::to_json).collect() }
    }
}
