//! Starts and stops a coordinator: its store, its scheduler and its listeners.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use axum::serve::ListenerExt;
use opposition_proto::Core;
use serde::{Deserialize, Serialize};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio_stream::Stream;
use tokio_stream::wrappers::ReceiverStream;
use tokio_util::sync::CancellationToken;
use tonic::transport::{Identity, Server, ServerTlsConfig};
use tonic_health::ServingStatus;

use crate::access::new_token;
use crate::app::{App, Endpoint};
use crate::chores::{follow_up_stages, pause_uncollected, refresh_tokens};
use crate::gate::{Gate, StoredTokens};
use crate::leader::{Leader, Standing};
use crate::listen::{self, TlsListener};
use crate::metrics::Metrics;
use crate::store::{Database, Store, StoreError};
use crate::webhooks::Webhook;

const KEEPALIVE: Duration = Duration::from_secs(60);
const CALLS_ON_A_CONNECTION: u32 = 64;
const USUAL_UNCOLLECTED_GAMES: u64 = 250_000;
const SHUTDOWN_GRACE: Duration = Duration::from_secs(2);
/// Pages ask for news every two seconds.
const PAGE_CATCH_UP: Duration = Duration::from_secs(3);
const FLEET_SERVICE: &str = "opposition.v1.Fleet";

pub struct Config {
    pub database: Database,
    /// This build's engine core.
    pub core: Core,
    /// The name of this machine.
    pub host: String,
    /// Without this, it answers commands and leaves the scheduling to others.
    pub schedules: bool,
    pub listeners: Listeners,
}

/// What a coordinator does besides its [`Config`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// They take the place of those that the database has known so far. `None` leaves those as they are.
    pub webhooks: Option<Vec<Webhook>>,
    /// Lets anyone read the pages, without a token.
    pub open_pages: bool,
    /// A self-play run pauses when more of its games than this are in no file yet. `None` for the usual number.
    pub uncollected_games: Option<u64>,
}

/// How other processes may reach a coordinator.
#[derive(Clone, Default)]
pub struct Listeners {
    pub grpc: Option<SocketAddr>,
    /// Addresses to try for the pages, in order.
    pub http: Vec<SocketAddr>,
    /// A token that may do everything. With one, callers on loopback need a token too.
    pub token: Option<String>,
    /// A certificate chain and its key, in PEM, for both.
    pub tls: Option<(Vec<u8>, Vec<u8>)>,
}

/// How a process on the same machine reaches a coordinator, whatever else it listens on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LocalAddress {
    pub url: String,
    /// Valid for the life of the process.
    pub token: String,
    pub host: String,
    pub process: u32,
}

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error("cannot listen on {0}: {1}; choose another address")]
    Listen(SocketAddr, io::Error),
    #[error(
        "{0} is beyond loopback, so callers need a token; \
         give one with --token, or make some first with `opposition token create`"
    )]
    NeedsToken(SocketAddr),
    #[error("the TLS certificate or key cannot be used ({0}); give both in PEM")]
    Tls(String),
}

pub struct Coordinator {
    pub door: LocalAddress,
    pub grpc_address: Option<SocketAddr>,
    pub http_address: Option<SocketAddr>,
    pub uses_tls: bool,
    store: Arc<Store>,
    pages_gate: Option<Arc<Gate>>,
    standing: watch::Receiver<Standing>,
    stop: CancellationToken,
    tasks: JoinSet<()>,
}

impl Coordinator {
    /// Returns once it leads or stands by. It needs the multi-threaded runtime.
    pub async fn start(config: Config) -> Result<Self, StartError> {
        Self::start_with(config, Options::default()).await
    }

    pub async fn start_with(config: Config, options: Options) -> Result<Self, StartError> {
        let store = Arc::new(Store::open(&config.database).await?);
        let started = Self::start_on(Arc::clone(&store), config, options).await;
        if started.is_err() {
            store.close().await;
        }
        started
    }

    async fn start_on(store: Arc<Store>, config: Config, options: Options) -> Result<Self, StartError> {
        let Listeners { grpc, http, token, tls } = config.listeners;
        let tokens = StoredTokens::default();
        tokens.replace(store.valid_tokens().await?);
        let exposed = grpc.iter().chain(&http).find(|address| !address.ip().is_loopback());
        if let Some(&address) = exposed.filter(|_| token.is_none() && tokens.is_empty()) {
            return Err(StartError::NeedsToken(address));
        }
        let grpc = grpc.map(bind).transpose()?;
        let http = http.into_iter().fold(None, |tried, address| match tried {
            Some(Ok(bound)) => Some(Ok(bound)),
            _ => Some(bind(address)),
        });
        let http = http.transpose()?;
        let (local, local_address) = bind((Ipv4Addr::LOCALHOST, 0).into())?;

        if let Some(webhooks) = &options.webhooks {
            store.set_webhooks(&webhooks.iter().map(Webhook::hash).collect::<Vec<_>>()).await?;
        }

        let metrics = Arc::new(Metrics::new());
        let (leader, handle) = Leader::new(Arc::clone(&store), Arc::clone(&metrics));
        let app = App::new(Arc::clone(&store), handle.clone(), tokens.clone());
        let gate = |address, token: Option<&str>| Gate::new(address, token, tokens.clone());
        let endpoint = |gate| Endpoint { app: app.clone(), gate: Arc::new(gate) };
        let url = format!("http://{local_address}");
        let mut this = Self {
            door: LocalAddress { url, token: new_token(), host: config.host, process: std::process::id() },
            grpc_address: grpc.as_ref().map(|(_, address)| *address),
            http_address: http.as_ref().map(|(_, address)| *address),
            uses_tls: tls.is_some(),
            store: Arc::clone(&store),
            pages_gate: None,
            standing: handle.standing.clone(),
            stop: CancellationToken::new(),
            tasks: JoinSet::new(),
        };
        if config.schedules {
            let door = serde_json::to_string(&this.door).expect("an address is plain data");
            this.tasks.spawn(leader.run(door, this.stop.clone()));
            let _ = this.standing.wait_for(|standing| *standing != Standing::Starting).await;
            this.spawn_until_stopped(follow_up_stages(app.clone()));
            let most_games = options.uncollected_games.unwrap_or(USUAL_UNCOLLECTED_GAMES);
            this.spawn_until_stopped(pause_uncollected(app.clone(), most_games));
            for webhook in options.webhooks.unwrap_or_default() {
                this.spawn_until_stopped(webhook.serve(Arc::clone(&store), handle.standing.clone()));
            }
        }
        this.serve_grpc(local, endpoint(gate(local_address, Some(&this.door.token))), None)?;
        if let Some((listener, address)) = grpc {
            this.serve_grpc(listener, endpoint(gate(address, token.as_deref())), tls.clone())?;
        }
        if let Some((listener, address)) = http {
            let endpoint = endpoint(gate(address, token.as_deref()).open_to_readers(options.open_pages));
            this.pages_gate = Some(Arc::clone(&endpoint.gate));
            this.serve_http(listener, crate::web::router(endpoint, metrics, config.core), tls)?;
        }
        if matches!(config.database, Database::Server { .. }) {
            this.spawn_until_stopped(refresh_tokens(app));
        }
        Ok(this)
    }

    fn serve_grpc(
        &mut self,
        listener: TcpListener,
        endpoint: Endpoint,
        tls: Option<(Vec<u8>, Vec<u8>)>,
    ) -> Result<(), StartError> {
        let mut server =
            Server::builder().http2_keepalive_interval(Some(KEEPALIVE)).max_concurrent_streams(CALLS_ON_A_CONNECTION);
        if let Some((certificate, key)) = tls {
            let tls =
                ServerTlsConfig::new().identity(Identity::from_pem(certificate, key)).timeout(listen::HANDSHAKE_TIME);
            server = server.tls_config(tls).map_err(|error| StartError::Tls(format!("{error:?}")))?;
        }
        let (health, health_service) = tonic_health::server::health_reporter();
        let mut standing = self.standing.clone();
        self.spawn_until_stopped(async move {
            loop {
                let is_leading = *standing.borrow_and_update() == Standing::Leading;
                let status = if is_leading { ServingStatus::Serving } else { ServingStatus::NotServing };
                health.set_service_status(FLEET_SERVICE, status).await;
                if standing.changed().await.is_err() {
                    return std::future::pending().await;
                }
            }
        });
        let reflection = || {
            tonic_reflection::server::Builder::configure()
                .register_encoded_file_descriptor_set(opposition_proto::FILE_DESCRIPTOR_SET)
                .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
        };
        let routes = crate::grpc::routes(endpoint)
            .add_service(health_service)
            .add_service(reflection().build_v1().expect("the descriptors are compiled in"))
            .add_service(reflection().build_v1alpha().expect("the descriptors are compiled in"));
        let (connections, stop) = (self.accept(listener), self.stop.clone());
        self.tasks.spawn(async move {
            let served = server.add_routes(routes).serve_with_incoming_shutdown(connections, stop.cancelled());
            if let Err(error) = served.await {
                tracing::error!("the gRPC server failed: {error}");
            }
        });
        Ok(())
    }

    fn serve_http(
        &mut self,
        listener: TcpListener,
        router: axum::Router,
        tls: Option<(Vec<u8>, Vec<u8>)>,
    ) -> Result<(), StartError> {
        let pages = router.into_make_service_with_connect_info::<SocketAddr>();
        let Some((chain, key)) = tls else {
            self.spawn_until_stopped(async move { drop(axum::serve(listener, pages).await) });
            return Ok(());
        };
        let listener = TlsListener::new(listener, &chain, &key).map_err(|error| StartError::Tls(error.to_string()))?;
        // Only through `tap_io` does axum pass on the peers of a listener that is not its own.
        self.spawn_until_stopped(async move { drop(axum::serve(listener.tap_io(|_| {}), pages).await) });
        Ok(())
    }

    fn accept(&mut self, listener: TcpListener) -> impl Stream<Item = io::Result<TcpStream>> + use<> {
        let (sender, connections) = tokio::sync::mpsc::channel(1);
        self.spawn_until_stopped(
            async move { while sender.send(Ok(listen::accept(&listener).await.0)).await.is_ok() {} },
        );
        ReceiverStream::new(connections)
    }

    fn spawn_until_stopped(&mut self, task: impl Future<Output = ()> + Send + 'static) {
        let stop = self.stop.clone();
        self.tasks.spawn(async move { stop.run_until_cancelled(task).await.unwrap_or_default() });
    }

    /// The address of the coordinator that schedules this one's database.
    pub async fn leader(&self) -> Result<Option<LocalAddress>, StoreError> {
        if *self.standing.borrow() == Standing::Leading {
            return Ok(Some(self.door.clone()));
        }
        Ok(self.store.leader_whereabouts().await?.and_then(|door| serde_json::from_str(&door).ok()))
    }

    /// Whether one of its tasks has ended, which only a bug can bring about.
    pub fn has_failed(&mut self) -> bool {
        self.tasks.try_join_next().is_some()
    }

    /// If a page is open, stays long enough for it to fetch the latest state.
    pub async fn let_pages_catch_up(&self) {
        if self.pages_gate.as_ref().is_some_and(|gate| gate.had_page_request_within(PAGE_CATCH_UP)) {
            tokio::time::sleep(PAGE_CATCH_UP).await;
        }
    }

    /// Lets the calls under way end, and closes the database.
    pub async fn shut_down(mut self) {
        self.stop.cancel();
        let _ = tokio::time::timeout(SHUTDOWN_GRACE, async { while self.tasks.join_next().await.is_some() {} }).await;
        self.tasks.shutdown().await;
        self.store.close().await;
    }
}

fn bind(address: SocketAddr) -> Result<(TcpListener, SocketAddr), StartError> {
    listen::bind(address).map_err(|error| StartError::Listen(address, error))
}
