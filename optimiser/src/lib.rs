//! Optimisers, free of I/O, clocks and chess.
//!
//! The caller owns the loop: it asks a [`Tuner`] for pairs to play, and tells it their results in the same order.
//! A [`Ladder`] is driven in the same way, and plays part of its games at cheaper limits.
//!
//! ```
//! use opposition_optimiser::{Config, Method, Parameter, Tuner};
//!
//! let knight = Parameter { start: 500.0, min: 100.0, max: 900.0, integer: true, ..Default::default() };
//! let method = Method::Guided;
//! let mut tuner = Tuner::new(Config { method, parameters: vec![knight], pairs: 2000, window: 100, seed: 1 });
//! while let Some(trial) = tuner.ask() {
//!     // In place of two games: whoever is nearer to 320 wins both.
//!     let first_wins = (trial.first[0] - 320.0).abs() < (trial.second[0] - 320.0).abs();
//!     tuner.tell(trial.pair, if first_wins { 4 } else { 0 })?;
//! }
//! assert!((tuner.answer()[0].value - 320.0).abs() < 10.0);
//! # Ok::<(), opposition_optimiser::TellError>(())
//! ```

mod classic;
mod config;
mod guided;
mod lesson;
mod random;
mod report;
pub mod simulation;
mod space;
mod spsa;
mod trial;
mod tuner;
mod version;

pub use config::{Config, ConfigError, Method, Parameter};
pub use guided::{Ablation, Ladder};
pub use lesson::Lesson;
pub use report::{Answer, Archived, Member, Note, Origin};
pub use space::{Scale, Space};
pub use trial::{TellError, Trial};
pub use tuner::Tuner;

/// The version of the rules by which pairs are asked. A run records it, because its results mean nothing under others.
pub const VERSION: u32 = 3;
