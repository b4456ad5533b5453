//! What the board has in common with the coordinator's other pages: their guard, refusals and shared files.

mod assets;
mod guard;
mod refusal;

pub use assets::Assets;
pub use guard::{HostNames, protect};
pub use refusal::Refusal;
