//! The commands as users run them: real processes, real games and real databases.

mod access;
mod applying;
mod bases;
mod branches;
mod builds;
mod chaos;
mod data;
mod data_folders;
mod databases;
mod encryption;
mod engines;
mod evidence;
mod fair_play;
mod finishing;
mod fleet;
mod formats;
mod git_host;
mod laptop;
mod limits;
mod local;
mod manual;
mod memory;
#[path = "../../../play/tests/play/misbehaving.rs"]
mod misbehaving;
mod offline;
mod pools;
mod queue;
mod ranges;
mod recovery;
mod repositories;
mod repository;
mod secrets;
mod seeds;
mod server;
mod several;
mod sides;
mod stuck;
#[path = "../support/mod.rs"]
mod support;
mod upgrades;
mod verdicts;
mod webhook_server;
mod words;
