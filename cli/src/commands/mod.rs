//! One module for each family of commands.

pub mod backup;
pub mod bench;
pub mod chess;
pub mod export;
pub mod network;
pub mod play;
pub mod policy;
pub mod report;
pub mod runs;
pub mod serve;
pub mod sql;
pub mod tokens;
