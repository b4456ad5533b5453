//! The optimisers, on simulated engines.

mod evidence;
mod guesses;
mod guided;
mod ladder;
mod support;
mod tuner;
