//! Plays pairs of games between engines, and builds and checks the engines. It makes no calls to a coordinator.
//!
//! A [`PairPlayer`] plays the pairs of a run. [`git`] builds an author's own engine, [`preflight`] checks it, and
//! [`uci`] talks to it. [`replay`] and [`write_pair_pgn`] read what was played.

mod bench;
mod bounded_log;
mod budget;
mod cache;
mod cpu;
mod error;
mod features;
mod files;
mod genfens;
pub mod git;
mod os;
mod pair;
mod pgn;
pub mod preflight;
mod replay;
mod revision;
pub mod secrets;
mod speed;
mod system;
mod tool;
pub mod uci;

pub use error::SetupError;
pub use features::{FEATURES, cpu_feature_names, features_needed, features_offered};
pub use files::{LocalFiles, PlayerFiles};
pub use genfens::generate_openings;
pub use os::allow_open_files;
pub use pair::{PairPlayer, PlayedPair, builtin_params, cores_per_game, restart_for_every_game};
pub use pgn::{PgnTags, write_pair_pgn, write_played_pgn, write_tagged_pgn};
pub use replay::{ReplayError, replay};
pub use revision::{ARBITERS, LATEST_ARBITER};
pub use speed::{core, measure_nps};
pub use system::system_of;

/// What `opposition-worker` needs besides the above. Any release may change it.
#[doc(hidden)]
pub mod for_worker {
    pub use crate::cache::{Cache, Entry, hash_file};
    pub use crate::files::Original;
    pub use crate::git::cached_build::build_commit;
    pub use crate::os::{host_name, is_executable, lower_thread_priority, make_executable};
    pub use crate::pair::Departure;
    pub use crate::speed::{measure_clock_scale, measure_nps_for, states_a_speed};
}
