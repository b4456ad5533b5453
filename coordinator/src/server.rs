//! Starts and stops a coordinator: its store, its scheduler and its listeners.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use opposition_proto::{Account, Fingerprint, Identity, token_for};
use opposition_site::{Entrance, HostNames};
use serde::{Deserialize, Serialize};
use tokio::sync::watch;

use crate::access::new_token;
use crate::app::{App, Endpoint};
use crate::chores::{pause_uncollected, refresh_tokens};
use crate::gate::{Gate, StoredTokens};
use crate::leader::{Leader, Leadership};
use crate::listen::{ListenAddress, Listener};
use crate::metrics::Metrics;
use crate::serve::{Gates, Tasks};
use crate::store::{Database, Store, StoreError};
use crate::tls::Certificates;
use crate::webhooks::Webhook;

const USUAL_UNCOLLECTED_GAMES: u64 = 250_000;
/// Pages ask for news every two seconds.
const PAGE_CATCH_UP: Duration = Duration::from_secs(3);

pub struct Config {
    pub database: Database,
    /// The name of this machine.
    pub host: String,
    /// Without this, it answers commands and leaves the scheduling to others.
    pub schedules: bool,
    pub listeners: Listeners,
    /// It posts to these while it leads. The database goes on owing posts to any others that it knows.
    pub webhooks: Vec<Webhook>,
    /// A self-play run pauses when more of its games than this are in no file yet. `None` for the usual number.
    pub uncollected_games: Option<u64>,
}

/// How other processes may reach a coordinator.
#[derive(Clone, Default)]
pub struct Listeners {
    pub grpc: Option<ListenAddress>,
    /// Addresses to try for the pages, in order.
    pub http: Vec<ListenAddress>,
    /// Lets anyone read the pages, without a token.
    pub open_pages: bool,
    /// A token that may do everything.
    pub token: Option<String>,
    /// The account whose commands and workers need no token.
    pub account: Option<Account>,
    /// A certificate chain and its key, in PEM, to show instead of the database's own.
    pub tls: Option<(Vec<u8>, Vec<u8>)>,
    /// Where the file of the pages' [`Entrance`] goes.
    pub data_folder: Option<PathBuf>,
}

impl Listeners {
    fn allows_plain_at(&self, address: ListenAddress) -> bool {
        address.is_plain || (address.is_loopback() && self.tls.is_none())
    }
}

/// How a process on the same machine reaches a coordinator, whatever else it listens on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LocalAddress {
    pub url: String,
    /// It and the certificate that it names are valid for the life of the process.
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
    pub local_address: LocalAddress,
    pub grpc_address: Option<SocketAddr>,
    pub http_address: Option<SocketAddr>,
    /// The certificate that it has made, if callers at one of those addresses are shown that.
    pub certificate: Option<Fingerprint>,
    /// Its token is an admin's for the life of the process.
    pub entrance: Option<Entrance>,
    store: Arc<Store>,
    pages_gate: Option<Arc<Gate>>,
    leadership: watch::Receiver<Leadership>,
    tasks: Tasks,
}

impl Coordinator {
    /// Returns once it leads or stands by. It needs the multi-threaded runtime.
    pub async fn start(config: Config) -> Result<Self, StartError> {
        let store = Arc::new(Store::open(&config.database).await?);
        let started = Self::start_on(Arc::clone(&store), config).await;
        if started.is_err() {
            store.close().await;
        }
        started
    }

    async fn start_on(store: Arc<Store>, config: Config) -> Result<Self, StartError> {
        let listeners = &config.listeners;
        let tokens = StoredTokens::default();
        tokens.replace(store.valid_tokens().await?);
        let exposed = listeners.grpc.iter().chain(&listeners.http).find(|address| !address.is_loopback());
        if let Some(address) = exposed.filter(|_| listeners.token.is_none() && tokens.is_empty()) {
            return Err(StartError::NeedsToken(address.socket));
        }
        let grpc = listeners.grpc.map(bind).transpose()?;
        let http = listeners.http.iter().fold(None, |tried, &address| match tried {
            Some(Ok(bound)) => Some(Ok(bound)),
            _ => Some(bind(address)),
        });
        let http = http.transpose()?;
        let (local, local_identity) = (bind(SocketAddr::from((Ipv4Addr::LOCALHOST, 0)).into())?, Identity::generate());

        if !config.webhooks.is_empty() {
            store.add_webhooks(&config.webhooks.iter().map(Webhook::hash).collect::<Vec<_>>()).await?;
        }

        let metrics = Arc::new(Metrics::new());
        let (leader, handle) = Leader::new(Arc::clone(&store), Arc::clone(&metrics));
        let app = App::new(Arc::clone(&store), handle.clone(), tokens.clone());
        let mut this = Self {
            local_address: LocalAddress {
                url: local.address.socket.to_string(),
                token: token_for(&new_token(), local_identity.fingerprint()),
                host: config.host,
                process: std::process::id(),
            },
            grpc_address: grpc.as_ref().map(|listener| listener.address.socket),
            http_address: http.as_ref().map(|listener| listener.address.socket),
            certificate: None,
            entrance: None,
            store: Arc::clone(&store),
            pages_gate: None,
            leadership: handle.leadership.clone(),
            tasks: Tasks::default(),
        };
        if config.schedules {
            let whereabouts = serde_json::to_string(&this.local_address).expect("an address is plain data");
            this.tasks.running.spawn(leader.run(whereabouts, this.tasks.stop.clone()));
            let _ = this.leadership.wait_for(|leadership| *leadership != Leadership::Starting).await;
            let most_games = config.uncollected_games.unwrap_or(USUAL_UNCOLLECTED_GAMES);
            this.tasks.spawn_until_stopped(pause_uncollected(app.clone(), most_games));
            for webhook in config.webhooks {
                this.tasks.spawn_until_stopped(webhook.serve(Arc::clone(&store), handle.leadership.clone()));
            }
        }
        let gates = Gates::new(Gate::new([&this.local_address.token], tokens.clone()), false);
        this.tasks.serve_grpc(local, Certificates::of(&local_identity).map_err(unusable)?, gates, &app);
        if let Some(listener) = grpc {
            this.serve_grpc(listener, listeners, tokens.clone(), &app).await?;
        }
        if let Some(listener) = http {
            // Any site can point a name of its own at 127.0.0.1, which only matters for what needs no token.
            let is_for_this_machine =
                listeners.open_pages && listener.address.is_loopback() && listeners.token.is_none();
            let names = if is_for_this_machine { HostNames::Loopback } else { HostNames::Any };
            let router_behind =
                |gate| crate::web::router(Endpoint { app: app.clone(), gate }, names, Arc::clone(&metrics));
            this.serve_pages(listener, listeners, tokens, router_behind).await?;
        }
        if matches!(config.database, Database::Server { .. }) {
            this.tasks.spawn_until_stopped(refresh_tokens(app));
        }
        Ok(this)
    }

    async fn serve_grpc(
        &mut self,
        listener: Listener,
        listeners: &Listeners,
        tokens: StoredTokens,
        app: &App,
    ) -> Result<(), StartError> {
        let mut certificates = self.certificates(listeners).await?;
        if let Some(account) = &listeners.account {
            certificates = certificates.with_account(account).map_err(unusable)?;
        }
        let of_account = listeners.account.as_ref().map(Account::token);
        let gate = Gate::new(listeners.token.iter().chain(&of_account), tokens);
        let gates = Gates::new(gate, listeners.allows_plain_at(listener.address));
        self.tasks.serve_grpc(listener, certificates, gates, app);
        Ok(())
    }

    async fn serve_pages(
        &mut self,
        listener: Listener,
        listeners: &Listeners,
        tokens: StoredTokens,
        router_behind: impl Fn(Arc<Gate>) -> axum::Router,
    ) -> Result<(), StartError> {
        let is_plain = listeners.allows_plain_at(listener.address);
        let certificates = if is_plain { None } else { Some(self.certificates(listeners).await?) };
        // A tab keeps sending its token to this port, whoever has that next. So the token ends with the process.
        let token = new_token();
        let page = format!("{}://{}/", if is_plain { "http" } else { "https" }, reachable(listener.address.socket));
        self.entrance = Some(Entrance::new(page, &token, listeners.data_folder.as_deref()));
        let gate = Gate::new(listeners.token.iter().chain([&token]), tokens).open_to_readers(listeners.open_pages);
        let gates = Gates::new(gate, is_plain);
        self.pages_gate = Some(Arc::clone(&gates.encrypted));
        self.tasks.serve_pages(listener, certificates, gates, router_behind);
        Ok(())
    }

    /// The user's, or else the one that the coordinators of this database share.
    async fn certificates(&mut self, listeners: &Listeners) -> Result<Certificates, StartError> {
        if let Some((chain, key)) = &listeners.tls {
            return Certificates::from_pem(chain, key).map_err(unusable);
        }
        let identity = self.store.identity().await?;
        self.certificate = Some(identity.fingerprint());
        Certificates::of(&identity).map_err(unusable)
    }

    /// The address of the coordinator that schedules this one's database.
    pub async fn leader(&self) -> Result<Option<LocalAddress>, StoreError> {
        if *self.leadership.borrow() == Leadership::Leading {
            return Ok(Some(self.local_address.clone()));
        }
        Ok(self.store.leader_whereabouts().await?.and_then(|json| serde_json::from_str(&json).ok()))
    }

    /// Whether one of its tasks has ended, which only a bug can bring about.
    pub fn has_failed(&mut self) -> bool {
        self.tasks.running.try_join_next().is_some()
    }

    /// If a page is open, stays long enough for it to fetch the latest state.
    pub async fn let_pages_catch_up(&self) {
        if self.pages_gate.as_ref().is_some_and(|gate| gate.had_page_request_within(PAGE_CATCH_UP)) {
            tokio::time::sleep(PAGE_CATCH_UP).await;
        }
    }

    /// Lets the calls under way end, and closes the database.
    pub async fn shut_down(self) {
        self.tasks.shut_down().await;
        self.store.close().await;
    }
}

fn bind(address: ListenAddress) -> Result<Listener, StartError> {
    Listener::bind(address).map_err(|error| StartError::Listen(address.socket, error))
}

fn unusable(certificate: impl std::fmt::Display) -> StartError {
    StartError::Tls(certificate.to_string())
}

/// Browsers refuse 0.0.0.0, so loopback stands for a listener on all interfaces.
fn reachable(mut address: SocketAddr) -> SocketAddr {
    if address.ip().is_unspecified() {
        address.set_ip(if address.is_ipv4() { Ipv4Addr::LOCALHOST.into() } else { Ipv6Addr::LOCALHOST.into() });
    }
    address
}
