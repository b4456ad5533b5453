//! A run in the forms that authors paste elsewhere.

mod block;
mod pgn_tags;
mod spec_file;
mod values;

pub use block::{block, test_block, whole_block};
pub use pgn_tags::pgn_tags;
pub use spec_file::spec_file;
pub(crate) use values::looks_like_formula;
pub use values::{Format, render};
