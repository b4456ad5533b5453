//! The commands as users run them: real processes, real games and real databases.

mod access;
mod chaos;
mod data;
mod engines;
mod evidence;
mod fleet;
mod formats;
mod limits;
mod local;
mod manual;
#[path = "../../../worker/play/tests/play/misbehaving.rs"]
mod misbehaving;
mod offline;
mod server;
#[path = "../support/mod.rs"]
mod support;
