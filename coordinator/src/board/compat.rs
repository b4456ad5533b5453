//! The board's items, under the names that they were released with.

use opposition_core::policy::Network;
use opposition_spec::Spec;
use opposition_spec::definition::Definition;
use opposition_spec::status::RunStatus;
use tokio::net::TcpListener;

/// The engine with its values.
#[derive(Clone)]
pub struct Engine(opposition_board::Engine);

impl Engine {
    /// The engine that a run tunes, with the values that it has reached.
    pub fn of_run(spec: &Spec, status: &RunStatus) -> Result<Engine, String> {
        let definition = Definition::new(spec.clone()).map_err(|error| error.to_string())?;
        super::tuned::engine(&definition, status).map(Engine)
    }
}

/// Serves the board alone, to this machine only. `tuned` is a run's number, its engine, and the token that it needs.
pub async fn serve(
    listener: TcpListener,
    network: Network,
    tuned: Option<(u64, Engine, String)>,
) -> std::io::Result<()> {
    let tuned = tuned.map(|(run, Engine(engine), token)| opposition_board::TunedEngine { run, engine, token });
    opposition_board::serve(listener, network, tuned).await
}
