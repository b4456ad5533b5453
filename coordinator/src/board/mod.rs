//! Mounts the board, which is the crate `opposition-board`, and gives it this coordinator's runs.

mod games;
mod tuned;

use axum::Router;
use axum::http::HeaderMap;
use opposition_board::{GamesPage, Runs};
use opposition_model::KindName;
use opposition_site::Refusal;
pub(crate) use tuned::is_playable;
pub use tuned::tuned_engine;

use crate::access::{Caller, Role};
use crate::app::Endpoint;
use crate::scheduler::RunId;
use crate::store::Store;
use crate::web::guard;

/// The board of a coordinator, which puts its own guard around it.
pub(crate) fn router(endpoint: Endpoint) -> Router {
    opposition_board::router(StoredRuns(endpoint))
}

struct StoredRuns(Endpoint);

impl StoredRuns {
    /// The board has admitted the request as a reader's before it asks for anything.
    fn store(&self) -> Result<&Store, Refusal> {
        Ok(self.0.app.reader(&Caller::nameless(Role::Reader))?)
    }
}

impl Runs for StoredRuns {
    fn has_pages(&self) -> bool {
        true
    }

    fn admit(&self, headers: &HeaderMap) -> Result<(), Refusal> {
        Ok(guard::caller(&self.0, headers)?.require(Role::Reader)?)
    }

    async fn tunes(&self) -> Result<Vec<(u64, String)>, Refusal> {
        let store = self.store()?;
        let mut tunes = Vec::new();
        for run in store.summaries().await?.runs {
            if run.kind == KindName::Tune && is_playable(&*store.definition(RunId(run.run)).await?) {
                tunes.push((run.run, run.name));
            }
        }
        Ok(tunes)
    }

    async fn engine(&self, number: u64) -> Result<opposition_board::Engine, Refusal> {
        let run = self.store()?.definition(RunId(number)).await?;
        let status = self.store()?.status(RunId(number)).await?;
        tuned_engine(&run, &status).map_err(Refusal::bad_request)
    }

    async fn games(&self, run: u64, from_pair: u64) -> Result<GamesPage, Refusal> {
        Ok(games::read_page(self.store()?, RunId(run), from_pair).await?)
    }
}
