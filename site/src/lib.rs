//! What the board and the coordinator's pages share: their guard, entrance, refusals, scripts and styles.

#![warn(missing_docs)]

mod assets;
mod entrance;
mod guard;
mod refusal;

pub use assets::Assets;
pub use entrance::Entrance;
pub use guard::{HostNames, protect};
pub use refusal::Refusal;
