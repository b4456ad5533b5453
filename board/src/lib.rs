//! The board page and its server: play the predictor or the engine, teach the predictor, and replay a run's games.
//!
//! [`serve`] gives the board alone. A server that has runs implements [`Runs`], and mounts [`router`].
//!
//! The server keeps nothing between requests. The page sends the whole game each time, and every move is checked.
//!
//! ```no_run
//! # async fn example() -> std::io::Result<()> {
//! let listener = tokio::net::TcpListener::bind("127.0.0.1:7173").await?;
//! let network = opposition_core::policy::Network::built_in().clone();
//! opposition_board::serve(listener, network, None).await
//! # }
//! ```

#![warn(missing_docs)]

mod engine;
mod game;
mod host;
mod import;
mod predictor;
mod request;
mod routes;
mod runs;
mod standalone;

pub use engine::Engine;
pub use routes::router;
pub use runs::{GamesPage, KeptGame, Runs};
pub use standalone::{TunedEngine, serve};
