//! The client side of a connection to a coordinator.

use std::fmt;
use std::time::Duration;

use tonic::metadata::{Ascii, MetadataValue};
use tonic::service::Interceptor;
use tonic::service::interceptor::InterceptedService;
use tonic::transport::{Certificate, Channel, ClientTlsConfig, Endpoint};
use tonic::{Code, Request, Status};

use crate::MAX_MESSAGE_BYTES;
use crate::control_client::ControlClient;
use crate::fleet_client::FleetClient;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const KEEPALIVE: Duration = Duration::from_secs(10);

pub type Connection = InterceptedService<Channel, Bearer>;

/// Where a coordinator is, and the token to show it.
#[derive(Clone)]
pub struct Address {
    url: String,
    endpoint: Endpoint,
    bearer: Bearer,
}

#[derive(Debug, thiserror::Error)]
pub enum AddressError {
    #[error("`{0}` is not a coordinator's address; write it as http://HOST:PORT")]
    Url(String),
    #[error("the token must be one line of printable ASCII")]
    Token,
    #[error("TLS cannot be set up: {0}")]
    Tls(String),
}

impl Address {
    /// Takes `https://HOST:PORT`, `http://HOST:PORT` or just `HOST:PORT`.
    pub fn new(url: &str, token: Option<&str>) -> Result<Self, AddressError> {
        let full = if url.contains("://") { url.to_owned() } else { format!("http://{url}") };
        let endpoint = Endpoint::from_shared(full.clone())
            .ok()
            .filter(|endpoint| matches!(endpoint.uri().scheme_str(), Some("http" | "https")))
            .ok_or_else(|| AddressError::Url(url.to_owned()))?
            .connect_timeout(CONNECT_TIMEOUT)
            .tcp_nodelay(true)
            .http2_keep_alive_interval(KEEPALIVE)
            .keep_alive_timeout(KEEPALIVE);
        let mut header = token
            .map(|token| MetadataValue::try_from(format!("Bearer {token}")).map_err(|_| AddressError::Token))
            .transpose()?;
        if let Some(header) = &mut header {
            header.set_sensitive(true);
        }
        let address = Self { url: full, endpoint, bearer: Bearer(header) };
        if address.is_secure() { address.with_tls(ClientTlsConfig::new()) } else { Ok(address) }
    }

    /// Trusts the certificates in `pem` besides the system's.
    pub fn trusting(self, pem: &[u8]) -> Result<Self, AddressError> {
        if !self.is_secure() {
            return Err(AddressError::Tls(format!("{self} does not use it; begin the address with https://")));
        }
        self.with_tls(ClientTlsConfig::new().ca_certificate(Certificate::from_pem(pem)))
    }

    fn is_secure(&self) -> bool {
        self.endpoint.uri().scheme_str() == Some("https")
    }

    fn with_tls(self, tls: ClientTlsConfig) -> Result<Self, AddressError> {
        // The limit on connecting need not cover the handshake, and keepalives begin only after it.
        let tls = tls.timeout(CONNECT_TIMEOUT);
        // A small container image has no certificates of its own.
        let with_roots = self.endpoint.clone().tls_config(tls.clone().with_native_roots());
        let endpoint = with_roots.or_else(|_| self.endpoint.clone().tls_config(tls));
        Ok(Self { endpoint: endpoint.map_err(|error| AddressError::Tls(format!("{error:?}")))?, ..self })
    }

    /// A client that connects at its first call, and again after every break.
    pub fn fleet(&self) -> FleetClient<Connection> {
        FleetClient::new(self.connection()).max_decoding_message_size(MAX_MESSAGE_BYTES)
    }

    /// A client that connects at its first call, and again after every break.
    pub fn control(&self) -> ControlClient<Connection> {
        ControlClient::new(self.connection()).max_decoding_message_size(MAX_MESSAGE_BYTES)
    }

    /// A connection for several clients to share. It connects at its first call, and again after every break.
    pub fn connection(&self) -> Connection {
        InterceptedService::new(self.endpoint.connect_lazy(), self.bearer.clone())
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.url)
    }
}

/// Adds the token to every call.
#[derive(Clone)]
pub struct Bearer(Option<MetadataValue<Ascii>>);

impl Interceptor for Bearer {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        if let Some(header) = &self.0 {
            request.metadata_mut().insert("authorization", header.clone());
        }
        Ok(request)
    }
}

/// Whether the same call may succeed later. A dying server shows as any of these.
pub fn is_transient(status: &Status) -> bool {
    matches!(
        status.code(),
        Code::Unavailable | Code::Cancelled | Code::Unknown | Code::DeadlineExceeded | Code::Internal | Code::Aborted
    )
}
