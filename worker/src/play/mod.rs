//! Plays pairs, without any network.

mod adjudication;
mod builtin;
mod clock;
mod external;
mod files;
mod game;
mod player;
mod policy;
mod table;

pub(crate) use clock::Budget;
pub(crate) use external::{ExternalPlayer, Go, cores_needed, threads};
pub(crate) use files::Original;
pub use files::{LocalFiles, PlayerFiles};
pub(crate) use player::PositionCommand;
pub use table::Table;
