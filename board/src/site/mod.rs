//! What the board has in common with the coordinator's other pages: their guard, entrance, refusals and shared files.

mod assets;
mod entrance;
mod guard;
mod refusal;

pub use assets::Assets;
pub use entrance::Entrance;
pub use guard::{HostNames, protect};
pub use refusal::Refusal;
