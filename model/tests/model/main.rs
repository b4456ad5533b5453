//! The statistics of matches.

mod stats;
mod strength;
