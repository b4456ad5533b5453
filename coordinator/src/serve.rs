//! Runs the gRPC services and the pages on the connections of a listener.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::serve::ListenerExt;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;
use tonic::service::Routes;
use tonic::transport::Server;
use tonic::transport::server::Connected;
use tonic_health::ServingStatus;

use crate::app::{App, Endpoint};
use crate::gate::Gate;
use crate::leader::Leadership;
use crate::listen::{Connections, Listener};
use crate::tls::Certificates;

const KEEPALIVE: Duration = Duration::from_secs(60);
const CALLS_ON_A_CONNECTION: u32 = 64;
const SHUTDOWN_GRACE: Duration = Duration::from_secs(2);
const FLEET_SERVICE: &str = "opposition.v1.Fleet";

/// All that a coordinator runs in the background.
#[derive(Default)]
pub(crate) struct Tasks {
    pub stop: CancellationToken,
    pub running: JoinSet<()>,
}

/// The gates of one listener.
pub(crate) struct Gates {
    pub encrypted: Arc<Gate>,
    pub plain: Arc<Gate>,
}

impl Gates {
    /// Where plain connections are not allowed, they still reach the probes, and are told why they get no further.
    pub(crate) fn new(gate: Gate, allows_plain: bool) -> Self {
        let encrypted = Arc::new(gate);
        Self { plain: if allows_plain { Arc::clone(&encrypted) } else { Arc::new(Gate::closed()) }, encrypted }
    }
}

impl Tasks {
    pub(crate) fn spawn_until_stopped(&mut self, task: impl Future<Output = ()> + Send + 'static) {
        let stop = self.stop.clone();
        self.running.spawn(async move { stop.run_until_cancelled(task).await.unwrap_or_default() });
    }

    /// Lets the calls under way end.
    pub(crate) async fn shut_down(mut self) {
        self.stop.cancel();
        let _ = tokio::time::timeout(SHUTDOWN_GRACE, async { while self.running.join_next().await.is_some() {} }).await;
        self.running.shutdown().await;
    }

    pub(crate) fn serve_grpc(&mut self, listener: Listener, certificates: Certificates, gates: Gates, app: &App) {
        let (plain, encrypted, accepting) = listener.split(Some(certificates.acceptor("h2")));
        self.spawn_until_stopped(accepting);
        self.serve_grpc_on(plain, Endpoint { app: app.clone(), gate: gates.plain });
        self.serve_grpc_on(encrypted, Endpoint { app: app.clone(), gate: gates.encrypted });
    }

    fn serve_grpc_on<Io>(&mut self, connections: Connections<Io>, endpoint: Endpoint)
    where
        Io: AsyncRead + AsyncWrite + Connected + Unpin + Send + 'static,
    {
        let leadership = endpoint.app.leader().leadership.clone();
        let routes = self.with_standard_services(crate::grpc::routes(endpoint), leadership);
        let mut server =
            Server::builder().http2_keepalive_interval(Some(KEEPALIVE)).max_concurrent_streams(CALLS_ON_A_CONNECTION);
        let (server, stop) = (server.add_routes(routes), self.stop.clone());
        self.running.spawn(async move {
            if let Err(error) = server.serve_with_incoming_shutdown(connections.into_stream(), stop.cancelled()).await {
                tracing::error!("the gRPC server failed: {error}");
            }
        });
    }

    /// Adds health and reflection.
    fn with_standard_services(&mut self, routes: Routes, mut leadership: watch::Receiver<Leadership>) -> Routes {
        let (health, health_service) = tonic_health::server::health_reporter();
        self.spawn_until_stopped(async move {
            loop {
                let is_leading = *leadership.borrow_and_update() == Leadership::Leading;
                let status = if is_leading { ServingStatus::Serving } else { ServingStatus::NotServing };
                health.set_service_status(FLEET_SERVICE, status).await;
                if leadership.changed().await.is_err() {
                    return std::future::pending().await;
                }
            }
        });
        let reflection = || {
            tonic_reflection::server::Builder::configure()
                .register_encoded_file_descriptor_set(opposition_proto::FILE_DESCRIPTOR_SET)
                .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
        };
        routes
            .add_service(health_service)
            .add_service(reflection().build_v1().expect("the descriptors are compiled in"))
            .add_service(reflection().build_v1alpha().expect("the descriptors are compiled in"))
    }

    pub(crate) fn serve_pages(
        &mut self,
        listener: Listener,
        certificates: Option<Certificates>,
        gates: Gates,
        router_behind: impl Fn(Arc<Gate>) -> Router,
    ) {
        let (plain, encrypted, accepting) = listener.split(certificates.map(|shown| shown.acceptor("http/1.1")));
        self.spawn_until_stopped(accepting);
        self.serve_pages_on(plain, router_behind(gates.plain));
        self.serve_pages_on(encrypted, router_behind(gates.encrypted));
    }

    fn serve_pages_on<Io>(&mut self, connections: Connections<Io>, router: Router)
    where
        Io: AsyncRead + AsyncWrite + Unpin + Send + 'static,
    {
        let pages = router.into_make_service_with_connect_info::<SocketAddr>();
        // Only through `tap_io` does axum pass on the peers of a listener that is not its own.
        self.spawn_until_stopped(async move { drop(axum::serve(connections.tap_io(|_| {}), pages).await) });
    }
}
