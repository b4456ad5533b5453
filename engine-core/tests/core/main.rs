//! Tests of the public interface, in one program so that it is linked once.

mod allocation;
mod books;
mod evaluation;
mod garbage;
mod notation;
mod pgn;
mod rules;
mod search;
mod support;
mod syzygy;
mod text;
mod uci;
