//! Follows runs until they end, with or without a worker of this process playing them.

mod bar;
mod ending;
mod family;
mod follow;
mod follow_families;
mod local_worker;
mod play;
mod whole_queue;

pub(crate) use ending::{
    path_option, require_end, require_end_of, require_end_of_tests, require_pass, resume_option, same_place,
};
pub(crate) use family::{FamilyStart, run_families, run_family};
pub(crate) use follow::{ignore_progress, wait};
pub(crate) use play::{Start, run};
pub(crate) use whole_queue::play_queue;
