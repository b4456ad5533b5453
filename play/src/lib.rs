//! Plays pairs of games between engines, and builds and checks the engines. It makes no calls to a coordinator.
//!
//! A [`PairPlayer`] plays the pairs of a matchup. [`git`] builds an author's own engine, [`preflight`] checks it, and
//! [`uci`] talks to it. [`replay`] and [`write_pgn`] read what was played.

mod bench;
mod bounded_log;
mod budget;
mod cache;
mod cpu;
mod error;
mod files;
mod genfens;
pub mod git;
mod os;
mod pair;
mod pgn;
pub mod preflight;
mod replay;
pub mod secrets;
mod speed;
mod system;
mod tool;
pub mod uci;

pub use cache::{Cache, CacheEntry, hash_file};
pub use cpu::{cpu_feature_names, cpu_features};
pub use files::{LocalFiles, Original, PlayerFiles};
pub use genfens::generate_openings;
pub use os::{allow_open_files, host_name, is_executable, lower_thread_priority, make_executable};
pub use pair::{Departure, PairPlayer, builtin_params};
pub use pgn::{PgnTags, write_pgn};
pub use replay::{ReplayError, replay};
pub use speed::{core, measure_clock_scale, measure_nps, measure_nps_for};
pub use system::{system_of, systems_offered};
