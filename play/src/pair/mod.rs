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
mod policy;
mod seated;

pub use builtin::builtin_params;
pub(crate) use builtin::evaluator;
pub use departure::Departure;
pub(crate) use external::{ExternalPlayer, ExternalSetup};
pub use pair_player::PairPlayer;
