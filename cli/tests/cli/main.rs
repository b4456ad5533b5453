//! The commands as users run them: real processes, real games and real databases.

mod access;
mod branches;
mod chaos;
mod data;
mod engines;
mod evidence;
mod finishing;
mod fleet;
mod formats;
mod limits;
mod local;
mod manual;
#[path = "../../../worker/play/tests/play/misbehaving.rs"]
mod misbehaving;
mod offline;
mod queue;
mod recovery;
mod repository;
mod server;
#[path = "../support/mod.rs"]
mod support;
mod webhook_server;
