//! Plays pairs of games.
//!
//! [`PairPlayer`] holds two players, and has an `Arbiter` run each game between them. Arrays of two hold the first
//! player's item, then the second's.

mod adjudication;
mod arbiter;
mod builtin;
mod departure;
mod digest;
mod external;
mod pair_player;
mod player;
mod policy;

pub use builtin::builtin_params;
pub(crate) use builtin::evaluator;
pub use departure::Departure;
pub(crate) use external::{ExternalPlayer, ExternalSetup, threads};
pub use external::{cores_per_game, restart_for_every_game};
pub use pair_player::{PairPlayer, PlayedPair};
