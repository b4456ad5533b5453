//! Runs, players, pairs, results and their statistics, free of I/O.
//!
//! A [`Run`] has [`Matchup`]s, whose [`Pair`]s workers play. [`stats`] judges the results, and [`status`] tells what a
//! run has shown.

mod play;
mod run;
pub mod stats;
pub mod status;

pub use play::*;
pub use run::*;
