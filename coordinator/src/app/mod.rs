//! All that commands and pages can do, and who may do it. The gRPC services and the HTTP routes only translate.

mod ancestry;
mod error;
mod files;
mod memory;
mod openings;
mod projects;
mod reading;
mod rerun;
mod steer;
mod submit;
mod tokens;
mod upkeep;

use std::sync::Arc;

pub(crate) use error::AppError;

use crate::gate::{Gate, StoredTokens};
use crate::leader::LeaderHandle;
use crate::store::Store;

type Result<T> = std::result::Result<T, AppError>;

#[derive(Clone)]
pub(crate) struct App {
    store: Arc<Store>,
    leader: LeaderHandle,
    tokens: StoredTokens,
    git_turns: Arc<projects::GitTurns>,
    /// Held from choosing a run's openings until it is stored, so that the next run sees them as taken.
    submission_turn: Arc<tokio::sync::Mutex<()>>,
}

/// All that a call, or a page's request, can reach from one listening address.
#[derive(Clone)]
pub(crate) struct Endpoint {
    pub app: App,
    pub gate: Arc<Gate>,
}

impl App {
    pub(crate) fn new(store: Arc<Store>, leader: LeaderHandle, tokens: StoredTokens) -> Self {
        Self { store, leader, tokens, git_turns: Arc::default(), submission_turn: Arc::default() }
    }

    pub(crate) fn leader(&self) -> &LeaderHandle {
        &self.leader
    }
}
