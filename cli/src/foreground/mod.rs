//! Follows a run until it ends, with or without a worker of this process playing it.

mod bar;
mod ending;
mod family;
mod follow;
mod local_worker;
mod play;
mod whole_queue;

pub(crate) use ending::{path_option, require_end, require_end_of, require_pass, same_place};
pub(crate) use family::{FamilyStart, run_family};
pub(crate) use follow::{ignore_progress, wait};
pub(crate) use play::{Start, run};
pub(crate) use whole_queue::play_queue;
